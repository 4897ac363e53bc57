/*
 * evaluate.c
 *		From a selector to the nodes that it selects.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "select/evaluate.h"
#include "select/indirect.h"
#include "select/methods.h"
#include "select/wildcard.h"
#include "util/alloc.h"

/* One of the manifest's selectors.  Its nodes are kept, however often it is referred to. */
typedef struct NamedSelector
{
	bool in_progress;
	NodeSet nodes; /* without marks until it has been evaluated */
} NamedSelector;

typedef struct Evaluation
{
	Scope *scope;
	const Graph *graph;
	Json definitions;
	NamedSelector *named; /* by position in definitions */
	int open_definitions; /* how many named selectors are being evaluated */
	int nesting;		  /* of the levels inside those; the command line cannot nest */
} Evaluation;

static NodeSet evaluate(Evaluation *evaluation, const Selector *selector);

/* Drops the nodes of other resource types, and the tests that are still pending. */
static void
keep_wanted_kinds(const Scope *scope, NodeSet set)
{
	foreach_dbt_node(node, scope->manifest, NK_ANY)
		if (!node_set_has(set, node->index) || !(node->kind & scope->kinds))
			set.marks[node->index].membership = NOT_SELECTED;
}

/* Names an entry of "selectors" for errors.  Raises unless it is an object. */
static Identity
identity_of_definition(const Evaluation *evaluation, const JsonCursor *entry)
{
	Identity identity = {psprintf("the selectors of %s",
								  evaluation->scope->manifest->artifact.identity.argument),
						 entry->key};

	require_json(&identity, "", entry->value, JK_OBJECT);
	return identity;
}

static void
name_selector_in_error(void *name)
{
	errcontext("selector \"%.*s\"", STR_ARGS(*(const Str *) name));
}

/* The result is shared by all references to the selector, so the caller must not change it. */
static NodeSet
evaluate_named(Evaluation *evaluation, const JsonCursor *entry)
{
	NamedSelector *named = &evaluation->named[entry->index];
	Identity identity = identity_of_definition(evaluation, entry);
	ErrorContextCallback callback = {error_context_stack, name_selector_in_error,
									 &identity.unique_id};
	NodeSet nodes;

	if (named->in_progress)
		bad_argument(
			errmsg("selector \"%.*s\" has a circular definition", STR_ARGS(entry->key)));
	if (named->nodes.marks)
		return named->nodes;

	error_context_stack = &callback;
	named->in_progress = true;
	evaluation->open_definitions++;
	nodes =
		evaluate(evaluation, parse_definition(&identity, json_get(entry->value, "definition"),
											  evaluation->scope->indirect));
	evaluation->open_definitions--;
	named->in_progress = false;
	error_context_stack = callback.previous;

	/* dbt filters by resource type here already, before any graph operator on the reference. */
	keep_wanted_kinds(evaluation->scope, nodes);
	named->nodes = nodes;
	named->nodes.marks =
		MemoryContextAllocHuge(evaluation->scope->context, nodes.size * sizeof(Mark));
	memcpy(named->nodes.marks, nodes.marks, nodes.size * sizeof(Mark));
	return named->nodes;
}

/* The union of the named selectors that match the pattern.  Raises if none does. */
static NodeSet
match_named(Evaluation *evaluation, Str pattern)
{
	NodeSet set = node_set_create(evaluation->scope->manifest);
	Suggestion suggestion = {.word = pattern};
	bool found = false;

	foreach_json(entry, evaluation->definitions)
	{
		if (!wildcard_match(pattern, entry.key))
			continue;
		node_set_unite(set, evaluate_named(evaluation, &entry));
		found = true;
	}
	if (found)
		return set;

	foreach_json(entry, evaluation->definitions)
		suggestion_consider(&suggestion, entry.key);
	bad_argument(errmsg("%s has no selector named \"%.*s\"",
						evaluation->scope->manifest->artifact.identity.argument,
						STR_ARGS(pattern)),
				 suggestion.found ?
					 errhint("Did you mean \"selector:%.*s\"?", STR_ARGS(suggestion.best)) :
					 0);
}

/* The nodes that a term's method matches, before graph operators and tests. */
static NodeSet
match_method(Scope *scope, const Selector *selector)
{
	const Method *method = selector->term.method;
	TermSearch search = {.scope = scope,
						 .term = &selector->term,
						 .kinds = method->kinds,
						 .value = selector->term.value};
	NodeSet set = node_set_create(scope->manifest);

	if (method->prepare)
		method->prepare(&search);
	foreach_dbt_node(node, scope->manifest, search.kinds)
		if (method->matches == NULL || method->matches(&search, node))
			set.marks[node->index] = (Mark){SELECTED, AS_MATCH, node->index, 0};

	if (selector->text.len > 0 && !method->may_match_nothing && node_set_is_empty(set))
		ereport(NOTICE, errmsg("selector term \"%.*s\" matches no enabled node",
							   STR_ARGS(selector->text)));
	return set;
}

/*
 * The "@" operator.  A descendant may also be the parent of a nearer one, but is still shown
 * as a descendant.
 */
static NodeSet
walk_down_then_up(const Graph *graph, NodeSet matched)
{
	NodeSet descendants = graph_walk(graph, matched, AS_DOWNSTREAM, UNLIMITED_DEPTH);
	NodeSet ancestors = graph_walk(graph, descendants, AS_UPSTREAM, UNLIMITED_DEPTH);

	node_set_subtract(ancestors, descendants);
	node_set_unite(descendants, ancestors);
	return descendants;
}

/* May change the matched set, and return it. */
static NodeSet
apply_graph_operators(const Graph *graph, const Term *term, NodeSet matched)
{
	NodeSet set = matched;

	if (term->childrens_parents)
		set = walk_down_then_up(graph, matched);
	else if (term->children_depth > 0)
		set = graph_walk(graph, matched, AS_DOWNSTREAM, term->children_depth);
	if (term->parents_depth > 0)
		node_set_unite(set, graph_walk(graph, matched, AS_UPSTREAM, term->parents_depth));
	return set;
}

static NodeSet
evaluate_term(Evaluation *evaluation, const Selector *selector)
{
	const Term *term = &selector->term;
	NodeSet set;

	/* A named selector has settled its tests, and those it excluded must stay out. */
	if (strcmp(term->method->name, "selector") == 0)
		return apply_graph_operators(evaluation->graph, term,
									 match_named(evaluation, term->value));

	set = apply_graph_operators(evaluation->graph, term,
								match_method(evaluation->scope, selector));
	add_tests(evaluation->graph, set, selector->indirect);
	return set;
}

/* Each operand's memory is freed before the next, so a long selector needs no more. */
static NodeSet
evaluate_group(Evaluation *evaluation, const Selector *group)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "dbt_state operand",
												  ALLOCSET_DEFAULT_SIZES);
	NodeSet set = node_set_create(evaluation->scope->manifest);
	int subselectors = 0;
	bool subselector_matched = false;
	ListCell *cell;

	foreach(cell, group->operands)
	{
		const Selector *operand = lfirst(cell);
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		NodeSet nodes = evaluate(evaluation, operand);

		if (foreach_current_index(cell) == 0 || group->kind == SELECTOR_UNION)
			node_set_unite(set, nodes);
		else if (group->kind == SELECTOR_INTERSECTION)
			node_set_intersect(set, nodes);
		else
			node_set_subtract(set, nodes);

		if (is_state_subselector(&operand->term))
		{
			subselectors++;
			subselector_matched |= !node_set_is_empty(nodes);
		}
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
	settle_tests(evaluation->graph, set, group->indirect);

	if (group->text.len > 0 && subselectors > 1 && subselector_matched &&
		node_set_is_empty(set))
		ereport(
			WARNING,
			errmsg("the commas in \"%.*s\" leave nothing selected", STR_ARGS(group->text)),
			errdetail(
				"Some nodes changed in one of these ways, but a comma asks for those that changed in all of them."),
			errhint("Separate the terms with spaces to select either kind of change."));
	return set;
}

/* Returns a new set, which may hold pending tests. */
static NodeSet
evaluate(Evaluation *evaluation, const Selector *selector)
{
	int outer_nesting = evaluation->nesting;
	NodeSet set;

	if (evaluation->open_definitions > 0)
		check_nesting(++evaluation->nesting);
	set = selector->kind == SELECTOR_TERM ? evaluate_term(evaluation, selector) :
											evaluate_group(evaluation, selector);
	evaluation->nesting = outer_nesting;
	return set;
}

/* With neither --select nor --exclude, dbt takes the selector marked "default", if any. */
static NodeSet
evaluate_default(Evaluation *evaluation, const Selector *otherwise)
{
	foreach_json(entry, evaluation->definitions)
	{
		Identity identity = identity_of_definition(evaluation, &entry);

		if (checked_member(&identity, entry.value, "default", JK_BOOLEAN).kind == JK_TRUE)
			return evaluate_named(evaluation, &entry);
	}
	return evaluate(evaluation, otherwise);
}

Selection
select_nodes(Scope *scope, const char *select, const char *exclude)
{
	Selector *selector = parse_selection(select, exclude, scope->indirect);
	Selection selection = {.scope = scope, .graph = graph_build(scope->manifest)};
	Evaluation evaluation = {.scope = scope,
							 .graph = &selection.graph,
							 .definitions = manifest_collection(scope->manifest, "selectors")};

	scope->context = CurrentMemoryContext;
	evaluation.named = alloc_array(NamedSelector, json_size(evaluation.definitions));
	selection.set = select || exclude ? evaluate(&evaluation, selector) :
										evaluate_default(&evaluation, selector);
	keep_wanted_kinds(scope, selection.set);

	foreach_dbt_node(node, scope->manifest, NK_ANY)
		if (node_set_has(selection.set, node->index))
			selection.nodes = lappend(selection.nodes, unconstify(DbtNode *, node));
	sort_by_id(selection.nodes);
	return selection;
}
