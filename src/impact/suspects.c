/*
 * suspects.c
 *		The nodes that an edit might reach.  Only these, and what they read, are analysed.
 *
 * SQL can spell out a model's name without ref(), so a node is also taken to read each model
 * whose name is a word in its SQL.  That is far cheaper than parsing it.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "impact/judge.h"
#include "util/words.h"
#include "util/adjacency.h"
#include "util/alloc.h"

/* A vertex is a node of pr or, numbered after those, the first word of a relation's name. */
typedef struct ReaderGraph
{
	StrMap *word_vertices;
	int vertex_count;
	List *sources;
	List *targets;
} ReaderGraph;

static void
add_edge(ReaderGraph *graph, int source, int target)
{
	graph->sources = lappend_int(graph->sources, source);
	graph->targets = lappend_int(graph->targets, target);
}

static void
add_name(ReaderGraph *graph, const Project *side, const DbtNode *node)
{
	const DbtNode *there = node_on_side(side, node);
	const Location *location = there ? side->locations[there->index] : NULL;
	Str name;
	int vertex;

	if (location == NULL)
		return;
	name = lower_case(str_from(location->name));
	vertex = strmap_add(graph->word_vertices, take_word(&name), graph->vertex_count);
	if (vertex == graph->vertex_count)
		graph->vertex_count++;
	add_edge(graph, node->index, vertex);
}

static void
add_reader(ReaderGraph *graph, const Impact *impact, const DbtNode *node)
{
	const DbtNode *prod = node_on_side(impact->prod, node);
	Str sql = compiled_sql(node);
	Str rest;

	foreach_json(id, node_parent_ids(node))
	{
		const DbtNode *parent = manifest_node(impact->pr->manifest, json_str(id.value));

		if (parent)
			add_edge(graph, parent->index, node->index);
	}
	if (!(node->kind & NK_WITH_SELECT))
		return;

	rest = sql = lower_case(sql.len == 0 && prod ? compiled_sql(prod) : sql);
	for (Str word = take_word(&rest); word.len > 0; word = take_word(&rest))
	{
		int vertex = strmap_get(graph->word_vertices, word);

		if (vertex != NOT_FOUND)
			add_edge(graph, vertex, node->index);
	}
	pfree(unconstify(char *, sql.data));
}

/* Adds the words of the hook as that side has it, and says whether it can write. */
static bool
read_project_hook(StrMap *words, const Project *side, const DbtNode *hook)
{
	hook = node_on_side(side, hook);
	if (hook == NULL)
		return false;
	add_words_of_code(words, &side->macros, hook);
	add_words(words, compiled_sql(hook));
	return hook_can_write(side->macros.hooks, node_str(hook, FIELD_RAW_CODE),
						  node_str(hook, FIELD_PACKAGE_NAME));
}

static void
find_writing_project_hooks(Impact *impact)
{
	ListCell *cell;

	foreach(cell, changed_project_hooks(impact->manifests))
	{
		const DbtNode *node = lfirst(cell);
		WritingHook *hook = palloc(sizeof(WritingHook));
		bool wrote;

		*hook =
			(WritingHook){node->identity.unique_id, strmap_create(64), strmap_create(0), true};
		wrote = read_project_hook(hook->words, impact->prod, node);
		if (read_project_hook(hook->words, impact->pr, node) || wrote)
			impact->writing_hooks = lappend(impact->writing_hooks, hook);
	}
}

static bool
read_node_hooks(StrMap *words, const Project *side, const DbtNode *node)
{
	if (node == NULL || !node_traits(&side->macros, node).may_be_rewritten)
		return false;
	add_words_of_hooks(words, &side->macros, node, HOOKS_BEFORE_AND_AFTER);
	return true;
}

static void
find_writing_node_hooks(Impact *impact, const DbtNode *node)
{
	const DbtNode *prod = node_on_side(impact->prod, node);
	WritingHook hook = {.id = node->identity.unique_id};
	bool wrote;

	if (prod ? !changes_hooks(impact->manifests, prod, node) : node_hooks(node) == NIL)
		return;
	hook.words = strmap_create(64);
	wrote = read_node_hooks(hook.words, impact->prod, prod);
	if (!read_node_hooks(hook.words, impact->pr, node) && !wrote)
		return;

	hook.may_define_functions =
		has_name(hook.words, "function") || has_name(hook.words, "aggregate");
	hook.only_read = strmap_create(4);
	foreach_json(id, node_parent_ids(node))
		strmap_add(hook.only_read, json_str(id.value), 0);
	impact->writing_hooks =
		lappend(impact->writing_hooks, memcpy(palloc(sizeof(hook)), &hook, sizeof(hook)));
}

void
find_suspects(Impact *impact)
{
	const Manifest *manifest = impact->pr->manifest;
	ReaderGraph graph = {strmap_create(manifest->node_count), manifest->node_count, NIL, NIL};
	List *edited = NIL;
	Adjacency readers;
	bool *is_reached;

	find_writing_project_hooks(impact);
	foreach_dbt_node(node, manifest, NK_BUILT)
		if (impact_on(impact->manifests, node) != 0)
			find_writing_node_hooks(impact, node);
	foreach_dbt_node(node, manifest, NK_ANY)
		if (impact_on(impact->manifests, node) != 0 || impact->writing_hooks != NIL)
			edited = lappend_int(edited, node->index);
	if (edited == NIL)
		return;

	foreach_dbt_node(node, manifest, NK_BUILT)
	{
		add_name(&graph, impact->prod, node);
		add_name(&graph, impact->pr, node);
	}
	foreach_dbt_node(node, manifest, NK_WITH_BODY)
		add_reader(&graph, impact, node);

	readers = adjacency_build(graph.vertex_count, graph.sources, graph.targets);
	is_reached = alloc_array(bool, graph.vertex_count);
	adjacency_spread(&readers, edited, is_reached);
	foreach_dbt_node(node, manifest, NK_ANY)
		judgement_of(impact, node)->is_suspect = is_reached[node->index];
}
