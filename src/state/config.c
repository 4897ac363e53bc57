/*
 * config.c
 *		Comparing the configs of two nodes, as the project spells them.
 *
 * dbt compares "unrendered_config", so that a config that depends on the target
 * is no change.  What it stores there for config(tags=['a'], post_hook=f()) in a
 * model depends on its release:
 *
 *	before 1.12			values			{"tags": ["a"], "post-hook": <result of f>}
 *	1.12.0 to 1.12.6	source text		{"tags": "['a']", "post_hook": "f()"}
 *	from 1.12.7			literals		{"tags": ["a"], "post_hook": "f()"}
 *
 * Across those lines the stored values say nothing, so the calls are compared.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "artifact/jinja.h"
#include "state/config.h"
#include "util/errors.h"

typedef enum ConfigStyle
{
	STYLE_VALUES,
	STYLE_SOURCE_TEXT,
	STYLE_LITERALS
} ConfigStyle;

static const char *const relation_keys[] = {"database", "schema", "alias", NULL};

static const char *const test_keys[] = {
	"severity",	  "where",	  "limit",			"fail_calc",
	"warn_if",	  "error_if", "store_failures", "store_failures_as",
	"sql_header", NULL,
};

static ConfigStyle
style_of(const Manifest *manifest)
{
	if (manifest->artifact.release < DBT_RELEASE(1, 12, 0))
		return STYLE_VALUES;
	return manifest->artifact.release < DBT_RELEASE(1, 12, 7) ? STYLE_SOURCE_TEXT :
																STYLE_LITERALS;
}

static bool
is_relation_key(Str key)
{
	return choice_index(relation_keys, key) != NOT_FOUND;
}

static bool
counts_as_config(NodeKind kind, Str key)
{
	if (kind & NK_DATA_TEST)
		return choice_index(test_keys, key) != NOT_FOUND;
	if (kind & NK_WITH_BODY)
		return !is_relation_key(key) && !str_is(key, "tags") && !str_is(key, "group");
	return kind != NK_METRIC || !str_is(key, "group");
}

/* A hook has an underscore as an argument, a hyphen in "config", and either in between. */
static Str
respell_hook(Str key, char separator)
{
	if (str_is(key, "pre-hook") || str_is(key, "pre_hook"))
		return str_from(separator == '-' ? "pre-hook" : "pre_hook");
	if (str_is(key, "post-hook") || str_is(key, "post_hook"))
		return str_from(separator == '-' ? "post-hook" : "post_hook");
	return key;
}

static bool
is_hook(Str key)
{
	return !str_equal(respell_hook(key, '-'), respell_hook(key, '_'));
}

static Json
rendered_value(const DbtNode *node, Str key)
{
	return json_member(node_field(node, FIELD_CONFIG), respell_hook(key, '-'));
}

static bool
renders_alike(const NodePair *pair, Str key)
{
	return records_equal(key, rendered_value(pair->prod, key), rendered_value(pair->pr, key));
}

static bool
holds_jinja(Json value)
{
	check_stack_depth();
	foreach_json(item, value)
		if (holds_jinja(item.value))
			return true;
	return has_jinja(json_str(value));
}

static bool
set_by_macro(const NodePair *pair, Str argument)
{
	foreach_json(id, node_member(pair->pr, FIELD_DEPENDS_ON, "macros", JK_ARRAY))
	{
		const Macro *macro = manifest_macro(pair->comparison->pr, json_str(id.value));

		if (macro && config_call_argument(macro->code, argument))
			return true;
	}
	return false;
}

/* With the flag turned off, a 1.12 project goes on storing values. */
static bool
stores_values(const NodePair *pair, Str key, Json prod, Json pr)
{
	return json_equal(prod, rendered_value(pair->prod, key)) &&
		   json_equal(pr, rendered_value(pair->pr, key));
}

/* Do two unequal values differ only in how their releases of dbt store them? */
static bool
differs_in_style_only(const NodePair *pair, Str key, Json prod, Json pr)
{
	Str argument = respell_hook(key, '_');
	const char *prod_call;
	const char *pr_call;

	if (style_of(pair->comparison->prod) == style_of(pair->comparison->pr))
		return false;

	prod_call = config_call_argument(node_str(pair->prod, FIELD_RAW_CODE), argument);
	pr_call = config_call_argument(node_str(pair->pr, FIELD_RAW_CODE), argument);
	if (prod_call && pr_call)
	{
		if (strcmp(prod_call, pr_call) != 0)
			return false;

		/* The project's own hooks hide under whichever spelling the call did not take. */
		return is_hook(key) ? renders_alike(pair, key) : !stores_values(pair, key, prod, pr);
	}

	/* 1.12 also keeps the Jinja of a YAML file, and forgets a config() call in a macro. */
	return !prod_call && !pr_call && renders_alike(pair, key) &&
		   (holds_jinja(prod) != holds_jinja(pr) ||
			((prod.kind == JK_MISSING || pr.kind == JK_MISSING) &&
			 set_by_macro(pair, argument)));
}

/*
 * A config counts for being set at all, even to null.  The exceptions are the keys of
 * the relation, and those of a source, where dbt itself adds the nulls.
 */
static bool
stored_alike(NodeKind kind, Str key, Json prod, Json pr)
{
	if (!json_is_set(prod) && !json_is_set(pr) && (kind == NK_SOURCE || is_relation_key(key)))
		return true;
	if (kind == NK_SOURCE && str_is(key, "freshness"))
		return records_equal(key, prod, pr);
	return json_equal(prod, pr);
}

static void
compare_keys(NodePair *pair, bool relation)
{
	Json prod = node_field(pair->prod, FIELD_UNRENDERED_CONFIG);
	Json pr = node_field(pair->pr, FIELD_UNRENDERED_CONFIG);

	if (json_same_bytes(prod, pr))
		return;
	foreach_json_pair(config, prod, pr)
	{
		if (!(relation ? is_relation_key(config.key) :
						 counts_as_config(pair->pr->kind, config.key)))
			continue;

		if (!stored_alike(pair->pr->kind, config.key, config.left, config.right) &&
			!differs_in_style_only(pair, config.key, config.left, config.right))
			note_difference(pair, psprintf("config.%.*s", STR_ARGS(config.key)), config.left,
							config.right);
	}
}

void
compare_configs(NodePair *pair)
{
	compare_keys(pair, false);
}

void
compare_relation_configs(NodePair *pair)
{
	compare_keys(pair, true);
}
