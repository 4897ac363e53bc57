/*
 * node.c
 *		One resource of a manifest, and checked access to its fields.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "artifact/node.h"
#include "util/spelling.h"

typedef struct FieldInfo
{
	Str name;
	JsonKinds kinds;
	Field field;
} FieldInfo;

#define FIELD_INFO(symbol, name, kinds) {{name, sizeof(name) - 1}, kinds, FIELD_##symbol},

static const FieldInfo field_infos[] = {NODE_FIELDS(FIELD_INFO)};

static const struct
{
	const char *name;
	NodeKinds kinds;
} resource_types[] = {
	{"test", NK_DATA_TEST},
	{"model", NK_MODEL},
	{"seed", NK_SEED},
	{"snapshot", NK_SNAPSHOT},
	{"analysis", NK_ANALYSIS},
	{"operation", NK_OPERATION},
	{"sql_operation", NK_SQL_OPERATION},
	{"function", NK_FUNCTION},
	{"unit_test", NK_UNIT_TEST},
	{"source", NK_SOURCE},
	{"exposure", NK_EXPOSURE},
	{"metric", NK_METRIC},
	{"semantic_model", NK_SEMANTIC_MODEL},
	{"saved_query", NK_SAVED_QUERY},
};

const char *
field_name(Field field)
{
	return field_infos[field].name.data;
}

const char *
resource_type_name(NodeKind kind)
{
	for (Size i = 0; i < lengthof(resource_types); i++)
		if (resource_types[i].kinds & kind)
			return resource_types[i].name;
	elog(ERROR, "unrecognized node kind: %d", (int) kind);
}

NodeKinds
resource_type_kinds(Str name)
{
	for (Size i = 0; i < lengthof(resource_types); i++)
		if (str_is(name, resource_types[i].name))
			return resource_types[i].kinds;
	return 0;
}

static int
compare_field_infos(const void *a, const void *b)
{
	return json_key_order(((const FieldInfo *) a)->name, ((const FieldInfo *) b)->name);
}

/* The known fields, sorted as jsonb sorts keys.  They are sorted once for each backend. */
static const FieldInfo *
fields_in_key_order(void)
{
	static FieldInfo sorted[FIELD_COUNT];

	if (sorted[0].name.data == NULL)
	{
		memcpy(sorted, field_infos, sizeof(sorted));
		qsort(sorted, FIELD_COUNT, sizeof(FieldInfo), compare_field_infos);
	}
	return sorted;
}

/* Checks the known fields and notes their positions, in one merge with the node's keys. */
static void
locate_fields(DbtNode *node)
{
	const FieldInfo *info = fields_in_key_order();
	const FieldInfo *end = info + FIELD_COUNT;

	if (json_size(node->json) > PG_UINT16_MAX)
		bad_argument(errmsg("\"%.*s\" in %s has more than %d fields",
							STR_ARGS(node->identity.unique_id), node->identity.argument,
							PG_UINT16_MAX));

	foreach_json(member, node->json)
	{
		int order = -1;

		while (info < end && (order = json_key_order(info->name, member.key)) < 0)
			info++;
		if (order != 0 || member.value.kind == JK_NULL)
			continue;
		require_json(&node->identity, info->name.data, member.value, info->kinds);
		node->positions[info->field] = member.index + 1;
	}
}

static Json
required_field(const DbtNode *node, Field field)
{
	return require_json(&node->identity, field_name(field), node_field(node, field),
						field_infos[field].kinds);
}

bool
node_read(DbtNode *node, Identity identity, Json json, NodeKinds expected)
{
	NodeKinds kinds;

	*node =
		(DbtNode){.identity = identity, .json = require_json(&identity, "", json, JK_OBJECT)};
	locate_fields(node);

	kinds = resource_type_kinds(json_str(required_field(node, FIELD_RESOURCE_TYPE))) & expected;
	if (kinds == 0)
		return false;
	if (kinds == NK_DATA_TEST)
		kinds = node->positions[FIELD_TEST_METADATA] ? NK_GENERIC_TEST : NK_SINGULAR_TEST;
	node->kind = (NodeKind) kinds;

	/* dbt keeps an exposure in the graph whatever its config says. */
	node->enabled = node_member(node, FIELD_CONFIG, "enabled", JK_BOOLEAN).kind != JK_FALSE ||
					node->kind == NK_EXPOSURE;
	return true;
}

Json
node_member(const DbtNode *node, Field field, const char *key, JsonKinds allowed)
{
	Json value = json_get(node_field(node, field), key);

	if (json_is_set(value) && !(value.kind & allowed))
		wrong_json_kind(&node->identity, str_from(psprintf("%s.%s", field_name(field), key)),
						value, allowed);
	return value;
}

Json
node_fqn(const DbtNode *node)
{
	return require_each(&node->identity, "fqn", node_field(node, FIELD_FQN), JK_STRING);
}

Json
node_parent_ids(const DbtNode *node)
{
	if (node->kind & (NK_SEED | NK_SOURCE))
		return MISSING_JSON;
	return require_each(&node->identity, "depends_on.nodes",
						node_member(node, FIELD_DEPENDS_ON, "nodes", JK_ARRAY), JK_STRING);
}

Json
node_tags(const DbtNode *node)
{
	if (node->kind == NK_UNIT_TEST)
		return require_each(&node->identity, "config.tags",
							node_member(node, FIELD_CONFIG, "tags", JK_STRING | JK_ARRAY),
							JK_STRING);
	return require_each(&node->identity, "tags", node_field(node, FIELD_TAGS), JK_STRING);
}

Json
node_columns(const DbtNode *node)
{
	return require_each(&node->identity, "columns", node_field(node, FIELD_COLUMNS), JK_OBJECT);
}

Json
column_type(const DbtNode *node, Json column)
{
	return checked_member(&node->identity, column, "columns.*.data_type", JK_STRING);
}

Json
column_constraints(const DbtNode *node, Json column)
{
	const char *field = "columns.*.constraints";

	return require_each(&node->identity, field,
						checked_member(&node->identity, column, field, JK_ARRAY), JK_OBJECT);
}

/* Where dbt has moved a property into "config", older releases have only the top level. */
static Json
from_config_or_top(const Identity *identity, Json resource, const char *field,
				   JsonKinds allowed)
{
	Json value = checked_member(identity, json_get(resource, "config"), field, allowed);

	return json_is_truthy(value) ? value : checked_member(identity, resource, field, allowed);
}

Json
column_tags(const DbtNode *node, Json column)
{
	const char *field = "columns.*.tags";
	Json tags = checked_member(&node->identity, column, field, JK_STRING | JK_ARRAY);

	if (!json_is_truthy(tags))
		tags = from_config_or_top(&node->identity, column, field, JK_STRING | JK_ARRAY);
	return require_each(&node->identity, field, tags, JK_STRING);
}

Json
meta_of(const Identity *identity, Json resource)
{
	return from_config_or_top(identity, resource, "meta", JK_OBJECT);
}

List *
node_hooks(const DbtNode *node)
{
	static const char *const keys[] = {"pre-hook", "post-hook"};
	List *hooks = NIL;

	for (Size i = 0; i < lengthof(keys); i++)
		foreach_json(hook, json_get(node_field(node, FIELD_CONFIG), keys[i]))
		{
			Json sql = hook.value.kind == JK_OBJECT ? json_get(hook.value, "sql") : hook.value;

			hooks = lappend(hooks, str_to_cstring(json_str(sql)));
		}
	return hooks;
}

Json
tested_node_id(const DbtNode *test)
{
	Json attached = node_get(test, "attached_node", JK_STRING);
	Json parents = node_parent_ids(test);

	return json_is_set(attached) || json_size(parents) != 1 ? attached :
															  json_value_at(parents, 0);
}

Str
node_materialization(const DbtNode *node)
{
	Json value = node_member(node, FIELD_CONFIG, "materialized", JK_STRING);

	if (!json_is_set(value))
		value = json_get(default_config(node->kind), "materialized");
	return json_str(value);
}

Str
node_access(const DbtNode *node)
{
	return node->positions[FIELD_ACCESS] ? node_str(node, FIELD_ACCESS) : str_from("protected");
}

bool
node_is_ephemeral(const DbtNode *node)
{
	return node->kind == NK_MODEL && str_is(node_materialization(node), "ephemeral");
}

bool
node_builds_relation(const DbtNode *node)
{
	if (node->kind & NK_DATA_TEST)
		return json_is_truthy(json_get(node_field(node, FIELD_CONFIG), "store_failures"));
	return (node->kind & NK_BUILT) && !node_is_ephemeral(node);
}

bool
node_has_custom_materialization(const DbtNode *node)
{
	static const char *const dbts[] = {
		"", "view", "table", "incremental", "ephemeral", "materialized_view", "snapshot", NULL};

	return (node->kind & (NK_MODEL | NK_SNAPSHOT)) &&
		   choice_index(dbts, node_materialization(node)) == NOT_FOUND;
}

bool
node_keeps_rows(const DbtNode *node)
{
	static const char *const rebuilt[] = {"view", "table", "ephemeral", "materialized_view",
										  NULL};

	return node->kind == NK_SNAPSHOT ||
		   (node->kind == NK_MODEL &&
			choice_index(rebuilt, node_materialization(node)) == NOT_FOUND);
}

bool
node_is_microbatch(const DbtNode *node)
{
	Json strategy = node_member(node, FIELD_CONFIG, "incremental_strategy", JK_STRING);

	return str_is(json_str(strategy), "microbatch") &&
		   str_is(node_materialization(node), "incremental");
}

bool
node_is_versioned(const DbtNode *node)
{
	return node->kind == NK_MODEL && node->positions[FIELD_VERSION] != 0;
}

bool
node_enforces_contract(const DbtNode *node)
{
	return node->kind == NK_MODEL &&
		   node_member(node, FIELD_CONTRACT, "enforced", JK_BOOLEAN).kind == JK_TRUE;
}

/* dbt writes a threshold that is not set as an object of nulls. */
static bool
has_threshold(const DbtNode *node, const char *key)
{
	Json threshold = node_member(node, FIELD_FRESHNESS, key, JK_OBJECT);

	return json_is_set(json_get(threshold, "count")) &&
		   json_is_set(json_get(threshold, "period"));
}

bool
node_has_freshness_check(const DbtNode *node)
{
	return node->kind == NK_SOURCE &&
		   (has_threshold(node, "warn_after") || has_threshold(node, "error_after"));
}
