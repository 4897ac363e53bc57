/*
 * defaults.c
 *		What dbt reads for a field that a manifest leaves out.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "artifact/defaults.h"
#include "util/spelling.h"

/* JSON, without the noise of escaped quotes. */
#define JSON_TEXT(...) #__VA_ARGS__

typedef struct JsonConstant
{
	const char *text;
	Json parsed;
} JsonConstant;

/* clang-format off */
#define BUILT_CONFIG(...) {.text = JSON_TEXT({ \
	__VA_ARGS__, "enabled": true, "lookback": 1, "on_schema_change": "ignore", \
	"on_configuration_change": "apply", "docs": {"show": true}, \
	"contract": {"enforced": false, "alias_types": true} \
})}

static JsonConstant model_config = BUILT_CONFIG("materialized": "view", "access": "protected");
static JsonConstant seed_config = BUILT_CONFIG("materialized": "seed", "delimiter": ",");
static JsonConstant snapshot_config = BUILT_CONFIG("materialized": "snapshot");
static JsonConstant analysis_config = BUILT_CONFIG("materialized": "view");
static JsonConstant function_config = BUILT_CONFIG("materialized": "function");
static JsonConstant other_config = {.text = JSON_TEXT({"enabled": true})};
static JsonConstant test_config = {.text = JSON_TEXT({
	"enabled": true, "materialized": "test", "schema": "dbt_test__audit", "severity": "ERROR",
	"fail_calc": "count(*)", "warn_if": "!= 0", "error_if": "!= 0"
})};

/* By field name, at any depth.  The default of every other field is null. */
static JsonConstant record_defaults = {.text = JSON_TEXT({
	"access": "protected", "description": "", "raw_code": "",
	"enabled": true, "warn_unenforced": true, "warn_unsupported": true,
	"join_to_timespine": false, "is_private": false, "input_measures": [], "order_by": [],
	"create_metric": false, "is_end": false, "is_partition": false, "is_start": false,
	"use_approximate_percentile": false, "use_discrete_percentile": false,
	"arguments": [], "columns": [], "constraints": [], "dimensions": [], "entities": [],
	"fqn": [], "group_by": [], "measures": [], "metrics": [], "tags": [], "to_columns": [],
	"format": "dict", "given": [], "show": true, "docs": {}, "source_description": "", "loader": "",
	"cache": {"enabled": false}, "error_after": {}, "meta": {}, "quoting": {}, "warn_after": {}
})};
/* clang-format on */

/* Parses the text on first use, and keeps the result for the life of the backend. */
static Json
constant_value(JsonConstant *constant)
{
	if (constant->parsed.kind == JK_MISSING)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		constant->parsed = json_parse(constant->text);
		MemoryContextSwitchTo(caller);
	}
	return constant->parsed;
}

Json
default_config(NodeKind kind)
{
	switch (kind)
	{
		case NK_MODEL:
			return constant_value(&model_config);
		case NK_SEED:
			return constant_value(&seed_config);
		case NK_SNAPSHOT:
			return constant_value(&snapshot_config);
		case NK_FUNCTION:
			return constant_value(&function_config);
		case NK_ANALYSIS:
		case NK_OPERATION:
			return constant_value(&analysis_config);
		case NK_SINGULAR_TEST:
		case NK_GENERIC_TEST:
			return constant_value(&test_config);
		default:
			return constant_value(&other_config);
	}
}

/* Puts the default of the named field in the place of a value that is null or missing. */
static Json
or_default(Str name, Json value)
{
	return json_is_set(value) ? value : json_member(constant_value(&record_defaults), name);
}

bool
records_equal(Str name, Json a, Json b)
{
	/* A user writes the keys in these, so dbt fills in nothing there. */
	static const char *const users_own[] = {"meta",		"default_value", "rows", "vars",
											"env_vars", "macros",		 NULL};

	check_stack_depth();
	if (json_same_bytes(a, b))
		return true;

	a = or_default(name, a);
	b = or_default(name, b);
	if (a.kind != b.kind || !(a.kind & JK_CONTAINER) ||
		choice_index(users_own, name) != NOT_FOUND)
		return json_equal(a, b);

	if (a.kind == JK_ARRAY)
	{
		JsonCursor other = json_cursor(b);

		foreach_json(item, a)
			if (!json_next(&other) || !records_equal(item.key, item.value, other.value))
				return false;
		return json_size(a) == json_size(b);
	}

	foreach_json_pair(member, a, b)
		if (!records_equal(member.key, member.left, member.right))
			return false;
	return true;
}
