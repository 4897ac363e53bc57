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

static bool
has_hook_that_writes(const MacroFacts *macros, const DbtNode *node)
{
	Str package = node_str(node, FIELD_PACKAGE_NAME);
	Str header = json_str(json_get(node_field(node, FIELD_CONFIG), "sql_header"));
	ListCell *cell;

	/* dbt runs no hook of what it does not build. */
	if (!node_builds_relation(node))
		return false;
	foreach(cell, node_hooks(node))
		if (hook_can_write(macros->hooks, str_from(lfirst(cell)), package))
			return true;
	return header.len > 0 && hook_can_write(macros->hooks, header, package);
}

static bool
has_if(Str code)
{
	JinjaTokens tokens = jinja_tokens(code);

	for (int at = 0; at < tokens.count; at++)
		if (jinja_token_is(tokens, at, "if"))
			return true;
	return false;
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
							 (depends_on(conditions, CONDITION_MOMENT, mentions) &&
							  has_if(node_str(node, FIELD_RAW_CODE))),
		.asks_warehouse = depends_on(conditions, CONDITION_WAREHOUSE, mentions),
		.reads_project = depends_on(conditions, CONDITION_PROJECT, mentions),
		.may_be_rewritten = has_own_machinery(node) || has_hook_that_writes(macros, node),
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

void
add_words_of_hooks(StrMap *words, const MacroFacts *macros, const DbtNode *node, HookTime time)
{
	static const char *const keys[] = {"sql_header", "pre-hook", "post-hook"};

	for (int i = 0; i < (time == HOOKS_BEFORE ? 2 : 3); i++)
	{
		Json hooks = json_get(node_field(node, FIELD_CONFIG), keys[i]);
		List *mentions = mentions_in_json(hooks, node_str(node, FIELD_PACKAGE_NAME));
		ListCell *cell;

		add_words_in_json(words, hooks);
		foreach(cell, macros_found(macros->own_macros, mentions))
			add_words(words, ((const Macro *) lfirst(cell))->code);
	}
}

/* A star that stands for columns, unlike those in count(*) and a * b. */
static bool
has_column_star(Str sql)
{
	for (int at = str_find(sql, '*'); at < sql.len;
		 at += 1 + str_find(str_rest(sql, at + 1), '*'))
	{
		Str before = str_trim(str_slice(sql, 0, at));
		Str keyword = str_rest(before, Max(0, before.len - (int) strlen("select")));

		CHECK_FOR_INTERRUPTS();
		if (before.len == 0 || str_has_any(str_rest(before, before.len - 1), ",.") ||
			str_equal_nocase(keyword, str_from("select")))
			return true;
	}
	return false;
}

static bool
reads_unnamed_columns(Str sql)
{
	static const char *const keywords[] = {"distinct", "except", "intersect", "natural",
										   "table",	   "union",	 NULL};
	Str rest = lower_case(sql);
	Str previous = {"", 0};

	for (Str word = take_word(&rest); word.len > 0; previous = word, word = take_word(&rest))
		if (choice_index(keywords, word) != NOT_FOUND && !str_is(previous, "is"))
			return true;
	return has_column_star(sql);
}

/* As in WHERE {{ var('cursor') }}, and unlike a var in quotes or after an operator. */
static bool
outputs_var_as_name(JinjaTokens tokens, int open)
{
	JinjaToken previous = jinja_token(tokens, open - 1);
	Str before = str_trim(previous.text);

	if (!jinja_token_is(tokens, open + 1, "var") &&
		!jinja_token_is(tokens, open + 1, "env_var"))
		return false;
	return previous.kind != JINJA_TEXT || before.len == 0 ||
		   !str_has_any(str_rest(before, before.len - 1), "'<=>+-*/");
}

static bool
has_branch_that_reads_unnamed(Str code)
{
	JinjaTokens tokens = jinja_tokens(code);
	int depth = 0;

	for (int at = 0; at < tokens.count; at++)
	{
		JinjaToken token = tokens.items[at];

		if (token.kind == JINJA_OPEN && depth > 0 && outputs_var_as_name(tokens, at))
			return true;
		if (token.kind == JINJA_OPEN)
			depth +=
				jinja_token_is(tokens, at + 1, "if") - jinja_token_is(tokens, at + 1, "endif");
		else if (depth > 0 && (token.kind == JINJA_TEXT || token.kind == JINJA_STRING) &&
				 reads_unnamed_columns(token.text))
			return true;
	}
	return false;
}

bool
branch_reads_unnamed_columns(const MacroFacts *macros, const DbtNode *node)
{
	ListCell *cell;

	foreach(cell, macros_found(macros->own_macros, mentions_in_code(node)))
		if (has_branch_that_reads_unnamed(((const Macro *) lfirst(cell))->code))
			return true;
	return has_branch_that_reads_unnamed(node_str(node, FIELD_RAW_CODE));
}
