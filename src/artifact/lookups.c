/*
 * lookups.c
 *		The macros that dbt looks up by name for a node, and that no code calls.
 */
#include "postgres.h"

#include "artifact/lookups.h"

static List *
append_lookup(List *mentions, const DbtNode *node, const char *name)
{
	return lappend(mentions, make_mention(MENTION_LOOKED_UP, str_from(name),
										  node_str(node, FIELD_PACKAGE_NAME)));
}

/* The default stands in for a config that is missing, empty or no string. */
static Str
config_str(const DbtNode *node, const char *key, const char *if_unset)
{
	Str value = json_str(json_get(node_field(node, FIELD_CONFIG), key));

	return value.len > 0 ? value : str_from(if_unset);
}

static List *
mentions_of_strategy(const DbtNode *node)
{
	Str strategy;
	char *name;

	if (node->kind == NK_SNAPSHOT)
	{
		/* It may be written with its package. */
		strategy = config_str(node, "strategy", "");
		strategy = str_rest(strategy, str_find_last(strategy, ".") + 1);
		return append_lookup(NIL, node, psprintf("snapshot_%.*s_strategy", STR_ARGS(strategy)));
	}
	if (!node_keeps_rows(node))
		return NIL;

	/* delete+insert is get_incremental_delete_insert_sql. */
	strategy = config_str(node, "incremental_strategy", "default");
	name = psprintf("get_incremental_%.*s_sql", STR_ARGS(strategy));
	for (char *plus = strchr(name, '+'); plus; plus = strchr(plus, '+'))
		*plus = '_';
	return append_lookup(NIL, node, name);
}

/* What the adapter's own code runs around a materialization. */
static List *
append_adapters_lookups(List *mentions, const DbtNode *node)
{
	Str package = node_str(node, FIELD_PACKAGE_NAME);

	mentions =
		lappend(mentions, make_mention(MENTION_NAME, str_from("create_schema"), package));
	mentions =
		lappend(mentions, make_mention(MENTION_NAME, str_from("list_relations_without_caching"),
									   package));
	if (node_keeps_rows(node))
		mentions = lappend(mentions,
						   make_mention(MENTION_NAME, str_from("alter_column_type"), package));
	return mentions;
}

List *
mentions_of_machinery(const Manifest *manifest, const DbtNode *node)
{
	Str materialization =
		node->kind == NK_UNIT_TEST ? str_from("unit") : node_materialization(node);
	List *mentions;
	ListCell *cell;

	if (!(node->kind & (NK_BUILT | NK_TEST | NK_FUNCTION)) || node_is_ephemeral(node))
		return NIL;

	mentions = mentions_of_strategy(node);
	foreach(cell, manifest->adapter_prefixes)
		mentions = append_lookup(mentions, node,
								 psprintf("materialization_%.*s_%s", STR_ARGS(materialization),
										  (char *) lfirst(cell)));
	if (node->kind == NK_FUNCTION)
	{
		Str type = config_str(node, "type", "scalar");
		Str language = json_str(node_get(node, "language", JK_STRING));

		mentions = append_lookup(
			mentions, node, psprintf("%.*s_function_%.*s", STR_ARGS(type), STR_ARGS(language)));
	}
	return node_builds_relation(node) ? append_adapters_lookups(mentions, node) : mentions;
}

static bool
package_defines(const Manifest *manifest, Str package, const char *name)
{
	return manifest_macro(manifest,
						  str_from(psprintf("macro.%.*s.%s", STR_ARGS(package), name))) != NULL;
}

/* A package's own naming macro is for its nodes alone, and wins over the project's. */
static Mention *
naming_macro(const Manifest *manifest, const DbtNode *node, const char *name)
{
	Mention *mention =
		make_mention(MENTION_NAME, str_from(name), node_str(node, FIELD_PACKAGE_NAME));

	if (package_defines(manifest, mention->package, name))
		mention->qualifier = mention->package;
	else if (package_defines(manifest, manifest->project_name, name))
		mention->qualifier = manifest->project_name;
	else if (manifest->project_name.len > 0)
		mention->qualifier = str_from("dbt");
	return mention;
}

List *
mentions_of_naming(const Manifest *manifest, const DbtNode *node)
{
	List *mentions;

	if (!node_builds_relation(node) && node->kind != NK_FUNCTION)
		return NIL;
	mentions = list_make3(naming_macro(manifest, node, "generate_database_name"),
						  naming_macro(manifest, node, "generate_schema_name"),
						  naming_macro(manifest, node, "generate_alias_name"));
	if (node_is_versioned(node))
		mentions = append_lookup(mentions, node, "generate_latest_version_pointer_alias");
	return mentions;
}
