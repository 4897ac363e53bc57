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
	facts.graph = graph;
	facts.conditions = conditions;
	facts.own_macros = search_for_macros(facts.graph, is_own);
	facts.hooks = hook_reader_create(manifest, facts.graph);
	return facts;
}

/* Does a materialization or a strategy build it that is not one of dbt's? */
static bool
has_own_machinery(const DbtNode *node)
{
	static const char *const strategies[] = {"",	  "default",	"append", "delete+insert",
											 "merge", "microbatch", "check",  "timestamp",
											 NULL};
	const char *key = node->kind == NK_SNAPSHOT ? "strategy" : "incremental_strategy";
	Str strategy = json_str(json_get(node_field(node, FIELD_CONFIG), key));

	return node_has_custom_materialization(node) ||
		   (node_keeps_rows(node) && choice_index(strategies, strategy) == NOT_FOUND);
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

/* The template of the first hook that can write, or NULL. */
static const char *
hook_that_writes(const MacroFacts *macros, const DbtNode *node)
{
	ListCell *cell;

	foreach(cell, hook_templates(node))
		if (hook_can_write(macros->hooks, str_from(lfirst(cell)),
						   node_str(node, FIELD_PACKAGE_NAME)))
			return lfirst(cell);
	return NULL;
}

bool
has_hook_that_writes(const MacroFacts *macros, const DbtNode *node)
{
	return hook_that_writes(macros, node) != NULL;
}

bool
may_be_rewritten(const MacroFacts *macros, const DbtNode *node)
{
	return has_own_machinery(node) ||
		   (node->kind != NK_OPERATION && has_hook_that_writes(macros, node));
}

/* Only a hook's first word is quoted, because config() may have put a secret into the rest. */
char *
describe_writer(const MacroFacts *macros, const DbtNode *node)
{
	const char *hook = hook_that_writes(macros, node);
	Str rest = str_from(hook ? hook : "");
	Str first_word = take_word(&rest);

	if (hook == NULL)
		return psprintf("its materialization \"%.*s\" or its strategy",
						STR_ARGS(node_materialization(node)));
	return psprintf("its hook that begins with \"%.*s\"", STR_ARGS(first_word));
}

char *
describe_condition(const MacroFacts *macros, const DbtNode *node, ConditionSet conditions)
{
	return describe_dependence(macros->conditions, conditions, mentions_in_code(node));
}

NodeTraits
node_traits(const MacroFacts *macros, const DbtNode *node, ConditionSet unshown)
{
	const Conditions *conditions = macros->conditions;
	List *mentions = mentions_in_code(node);

	return (NodeTraits){
		.has_hidden_branch =
			node_is_microbatch(node) || can_ask_for(conditions, unshown, mentions),
		.asks_for_command = can_ask_for(conditions, CONDITION_COMMAND, mentions),
		.asks_warehouse = can_ask_for(conditions, CONDITION_WAREHOUSE, mentions),
		.reads_clock = can_ask_for(conditions, CONDITION_CLOCK, mentions),
		.reads_project = can_ask_for(conditions, CONDITION_PROJECT, mentions),
		.reads_properties = can_ask_for(conditions, CONDITION_PROPERTIES, mentions),
		.may_be_rewritten = may_be_rewritten(macros, node),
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
