/*
 * traits.c
 *		What a node's Jinja and config can do that its compiled SQL does not show.
 */
#include "postgres.h"

#include "impact/traits.h"
#include "util/words.h"
#include "util/alloc.h"
#include "util/spelling.h"

MacroFacts
macro_facts_find(const Manifest *manifest, const MacroGraph *graph,
				 const Conditions *conditions)
{
	bool *is_own = alloc_array(bool, manifest->macro_count);
	MacroFacts facts;

	for (int index = 0; index < manifest->macro_count; index++)
	{
		CHECK_FOR_INTERRUPTS();
		is_own[index] = !is_builtin_macro(manifest, &manifest->macros[index]);
	}
	facts.graph = graph ? graph : macro_graph_build(manifest);
	facts.conditions = conditions ? conditions : conditions_find(facts.graph);
	facts.own_macros = search_for_macros(facts.graph, is_own);
	facts.hooks = hook_reader_create(manifest, facts.graph);
	return facts;
}

/* Does a materialization or a strategy build it that is not one of dbt's? */
static bool
has_own_machinery(const DbtNode *node)
{
	static const char *const materializations[] = {
		"", "view", "table", "incremental", "ephemeral", "materialized_view", "snapshot", NULL};
	static const char *const strategies[] = {"",	  "default",	"append", "delete+insert",
											 "merge", "microbatch", "check",  "timestamp",
											 NULL};
	const char *key = node->kind == NK_SNAPSHOT ? "strategy" : "incremental_strategy";
	Str strategy = json_str(json_get(node_field(node, FIELD_CONFIG), key));

	return (node->kind & (NK_MODEL | NK_SNAPSHOT)) &&
		   (choice_index(materializations, node_materialization(node)) == NOT_FOUND ||
			(node_keeps_rows(node) && choice_index(strategies, strategy) == NOT_FOUND));
}

List *
hook_templates(const DbtNode *node)
{
	Str header;

	if (node->kind == NK_OPERATION)
		return list_make1(str_to_cstring(node_str(node, FIELD_RAW_CODE)));

	/* dbt runs no hook of what it does not build. */
	if (!node_builds_relation(node))
		return NIL;
	header = json_str(json_get(node_field(node, FIELD_CONFIG), "sql_header"));
	return header.len > 0 ? lappend(node_hooks(node), str_to_cstring(header)) :
							node_hooks(node);
}

bool
has_hook_that_writes(const MacroFacts *macros, const DbtNode *node)
{
	ListCell *cell;

	foreach(cell, hook_templates(node))
		if (hook_can_write(macros->hooks, str_from(lfirst(cell)),
						   node_str(node, FIELD_PACKAGE_NAME)))
			return true;
	return false;
}

/* Does any of its Jinja tags hold an "if"? */
static bool
has_if(Str code)
{
	JinjaTokens tokens = jinja_tokens(code);

	for (int at = 0; at < tokens.count; at++)
		if (jinja_token_is(tokens, at, "if"))
			return true;
	return false;
}

/* Most code that reads the clock only prints it.  Code that also has an "if" may go by it. */
static bool
may_branch_on_moment(const MacroFacts *macros, const DbtNode *node, const List *mentions)
{
	ListCell *cell;

	if (!depends_on(macros->conditions, CONDITION_MOMENT, mentions))
		return false;
	foreach(cell, macros_found(macros->conditions->searches[CONDITION_MOMENT], mentions))
		if (has_if(((const Macro *) lfirst(cell))->code))
			return true;
	return has_if(node_str(node, FIELD_RAW_CODE));
}

bool
asks_warehouse(const MacroFacts *macros, const DbtNode *node)
{
	return depends_on(macros->conditions, CONDITION_WAREHOUSE, mentions_in_code(node));
}

NodeTraits
node_traits(const MacroFacts *macros, const DbtNode *node)
{
	const Conditions *conditions = macros->conditions;
	List *mentions = mentions_in_code(node);

	return (NodeTraits){
		.has_hidden_branch = node_is_microbatch(node) ||
							 depends_on(conditions, CONDITION_EARLIER_RUN, mentions) ||
							 depends_on(conditions, CONDITION_TARGET, mentions) ||
							 may_branch_on_moment(macros, node, mentions),
		.asks_warehouse = depends_on(conditions, CONDITION_WAREHOUSE, mentions),
		.reads_project = depends_on(conditions, CONDITION_PROJECT, mentions),
		.may_be_rewritten = has_own_machinery(node) ||
							(node->kind != NK_OPERATION && has_hook_that_writes(macros, node)),
	};
}

void
add_words_of_code(StrMap *words, const MacroFacts *macros, const DbtNode *node)
{
	ListCell *cell;

	add_words(words, node_str(node, FIELD_RAW_CODE));
	add_words_in_json(words, json_get(node_field(node, FIELD_TEST_METADATA), "kwargs"));
	foreach(cell, macros_found(macros->own_macros, mentions_in_code(node)))
		add_words(words, ((const Macro *) lfirst(cell))->code);
}

/* Adds the words of the hooks under one key of the config, and those of their macros. */
static void
add_words_of_config(StrMap *words, const MacroFacts *macros, const DbtNode *node,
					const char *key)
{
	Json hooks = json_get(node_field(node, FIELD_CONFIG), key);
	List *mentions = mentions_in_json(hooks, node_str(node, FIELD_PACKAGE_NAME));
	ListCell *cell;

	add_words_in_json(words, hooks);
	foreach(cell, macros_found(macros->own_macros, mentions))
		add_words(words, ((const Macro *) lfirst(cell))->code);
}

void
add_words_of_early_hooks(StrMap *words, const MacroFacts *macros, const DbtNode *node)
{
	add_words_of_config(words, macros, node, "sql_header");
	add_words_of_config(words, macros, node, "pre-hook");
}

void
add_words_of_hooks(StrMap *words, const MacroFacts *macros, const DbtNode *node)
{
	add_words_of_early_hooks(words, macros, node);
	add_words_of_config(words, macros, node, "post-hook");
}
