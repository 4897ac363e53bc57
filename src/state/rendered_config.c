/*
 * rendered_config.c
 *		Comparing configs as they came out, and what a change to each can do.
 *
 * dbt compares configs as they are written, and keeps only the most specific level of each.
 * So it misses a var in a config, and the project's hooks, grants and column types beneath a
 * folder's.  The rendered config has all of that.
 */
#include "postgres.h"

#include "artifact/jinja.h"
#include "artifact/renderings.h"
#include "state/written_config.h"
#include "state/rendered_config.h"
#include "state/unseen.h"
#include "util/spelling.h"

static bool
is_table_or_view(const DbtNode *node)
{
	return str_is(node_materialization(node), "table") ||
		   str_is(node_materialization(node), "view");
}

/* A config that no list here has can change data. */
ConfigEffect
effect_of_config(const DbtNode *before, const DbtNode *after, Str key)
{
	static const char *const labels[] = {"access",			"docs",	 "enabled", "freshness",
										 "grants",			"group", "meta",	"persist_docs",
										 "static_analysis", "tags",	 NULL};
	static const char *const for_the_build[] = {"alias",  "contract", "database", "indexes",
												"schema", "unlogged", NULL};

	/* A first build uses these just as a later one does, or dbt's own code never reads them. */
	static const char *const for_every_run[] = {
		"pre-hook", "post-hook",		  "sql_header", "quoting",	  "column_types",
		"packages", "concurrent_batches", "begin",		"event_time", NULL};

	if (choice_index(labels, key) != NOT_FOUND)
		return CONFIG_IS_LABEL;
	if (choice_index(for_the_build, key) != NOT_FOUND ||
		(str_is(key, "materialized") && is_table_or_view(before) && is_table_or_view(after)))
		return CONFIG_SHAPES_BUILD;
	if (!node_keeps_rows(before) && !node_keeps_rows(after))
		return CONFIG_CHANGES_DATA;
	if (choice_index(for_every_run, key) != NOT_FOUND &&
		!(str_is(key, "event_time") && node_is_microbatch(after)))
		return CONFIG_CHANGES_DATA;
	return CONFIG_STEERS_LATER_RUNS;
}

Str
config_key_of(const Difference *difference)
{
	Str path = str_from(difference->field);

	if (str_starts_with(path, str_from("config.")))
		path = str_rest(path, strlen("config."));
	return as_config_key(str_slice(path, 0, str_find(path, '.')));
}

/* A hook that config() put together may hold "this", as each target names it. */
static bool
equal_but_for_relations(const NodePair *pair, Json prod, Json pr)
{
	check_stack_depth();
	if (is_blank_value(prod) && is_blank_value(pr))
		return true;
	if (prod.kind != pr.kind || (prod.kind == JK_ARRAY && json_size(prod) != json_size(pr)))
		return false;
	if (prod.kind == JK_STRING)
		return json_same_bytes(prod, pr) ||
			   str_equal(json_str(prod),
						 with_relations_of(pair->manifests->prod, pair->manifests->pr, pair->pr,
										   json_str(pr)));
	foreach_json_pair(member, prod, pr)
		if (!equal_but_for_relations(pair, member.left, member.right))
			return false;
	if (prod.kind == JK_ARRAY)
		foreach_json(item, prod)
			if (!equal_but_for_relations(pair, item.value, json_value_at(pr, item.index)))
				return false;
	return (prod.kind & JK_CONTAINER) || json_equal(prod, pr);
}

bool
config_comes_out_alike(const NodePair *pair, Str key)
{
	Json prod = json_member(node_field(pair->prod, FIELD_CONFIG), key);
	Json pr = json_member(node_field(pair->pr, FIELD_CONFIG), key);

	return json_same_bytes(prod, pr) || same_rendered_config(pair, key, prod, pr) ||
		   equal_but_for_relations(pair, prod, pr);
}

static Json
written_config(const DbtNode *node, Str key)
{
	return json_member(node_field(node, FIELD_UNRENDERED_CONFIG), key);
}

/*
 * Each release of dbt fills in defaults of its own, so across releases only what the project
 * is likely to have set is compared.
 */
static bool
is_comparable(const NodePair *pair, Str key)
{
	return is_compared_config(pair->pr->kind, key) &&
		   (is_from_one_release(pair->manifests) || is_hook_key(key) || str_is(key, "grants") ||
			str_is(key, "column_types") || json_is_set(written_config(pair->pr, key)));
}

/*
 * Is the value chosen by something in which the two compiles may differ anyway, such as the
 * user?  Only the node's own level shows that, so what dbt merges from several is never
 * excused. The member is empty for the whole config.
 */
static bool
differs_by_itself(const NodePair *pair, Str key, Str member)
{
	ConditionSet unlike = unshown_conditions(pair) | CONDITION_CLOCK;
	Json written = written_config(pair->pr, key);
	Str argument = as_argument_name(key);

	if (is_hook_key(key) || hides_versions_config(pair))
		return false;
	if (member.len > 0 && written.kind == JK_OBJECT)
		written = json_member(written, member);
	if (can_ask_for(pair->facts->conditions, unlike,
					mentions_in_json(written, node_str(pair->pr, FIELD_PACKAGE_NAME))))
		return true;
	return member.len == 0 &&
		   (config_argument(node_str(pair->pr, FIELD_RAW_CODE), argument).spelling ||
			is_set_by_macro(pair, argument)) &&
		   can_ask_for(pair->facts->conditions, unlike, mentions_in_code(pair->pr));
}

static void
note_setting(NodePair *pair, Str key, Str member, Json prod, Json pr)
{
	if (!differs_by_itself(pair, key, member))
		note_difference(pair,
						psprintf("config.%.*s%s%.*s", STR_ARGS(key), member.len > 0 ? "." : "",
								 STR_ARGS(member)),
						prod, pr);
}

/* Does state:modified count the config already? */
static bool
is_modified_config(const NodePair *pair, Str key)
{
	ListCell *cell;

	if (!pair->is_modified)
		return false;
	foreach(cell, list_concat(differences_by(pair, compare_configs),
							  differences_by(pair, compare_relation_configs)))
		if (str_equal(config_key_of(lfirst(cell)), key))
			return true;
	return false;
}

static bool
is_object_or_unset(Json value)
{
	return value.kind == JK_OBJECT || !json_is_set(value);
}

void
compare_rendered_configs(NodePair *pair)
{
	Json prod = node_field(pair->prod, FIELD_CONFIG);
	Json pr = node_field(pair->pr, FIELD_CONFIG);

	if (json_same_bytes(prod, pr))
		return;
	foreach_json_pair(config, prod, pr)
	{
		if (json_same_bytes(config.left, config.right) ||
			config_comes_out_alike(pair, config.key) || !is_comparable(pair, config.key) ||
			is_modified_config(pair, config.key))
			continue;
		if (!is_object_or_unset(config.left) || !is_object_or_unset(config.right))
		{
			note_setting(pair, config.key, (Str){"", 0}, config.left, config.right);
			continue;
		}
		foreach_json_pair(member, config.left, config.right)
			if (!equal_but_for_relations(pair, member.left, member.right))
				note_setting(pair, config.key, member.key, member.left, member.right);
	}
}
