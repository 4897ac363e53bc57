/*
 * suspects.c
 *		The nodes that an edit might reach.  Only these, and what they read, are analysed.
 *
 * SQL can spell out a model's name without ref(), so a node is also taken to read each model
 * whose name is a word in its SQL.  That is far cheaper than parsing it.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "impact/hook_tables.h"
#include "impact/impact_internal.h"
#include "util/adjacency.h"
#include "util/alloc.h"
#include "util/words.h"

/* A vertex is a node of pr or, numbered after those, the first word of a relation's name. */
typedef struct ReaderGraph
{
	StrMap *word_vertices;
	int vertex_count;
	List *sources;
	List *targets;
} ReaderGraph;

/* The target may read the source. */
static void
add_edge(ReaderGraph *graph, int source, int target)
{
	graph->sources = lappend_int(graph->sources, source);
	graph->targets = lappend_int(graph->targets, target);
}

/* Links the node to the first word of the name that this side gives its relation. */
static void
add_name(ReaderGraph *graph, const Project *side, const DbtNode *node)
{
	const Location *location = location_on_side(side, node);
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

/* Links the node's parents to it, and each word in its SQL that begins a relation's name. */
static void
add_reader(ReaderGraph *graph, const Impact *impact, const DbtNode *node)
{
	Str sql;
	Str rest;

	foreach_json(id, node_parent_ids(node))
	{
		const DbtNode *parent = manifest_node(impact->pr->manifest, json_str(id.value));

		if (parent)
			add_edge(graph, parent->index, node->index);
	}
	if (!(node->kind & NK_WITH_SELECT))
		return;

	rest = sql = lower_case(sql_of_either_side(impact, node));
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

/* NULL unless the project's hook, which changed, can write on either side. */
static ChangedHook *
changed_project_hook(const Impact *impact, const DbtNode *node)
{
	ChangedHook *hook = palloc(sizeof(ChangedHook));
	bool wrote;

	*hook = (ChangedHook){.id = node->identity.unique_id,
						  .words = strmap_create(64),
						  .parent_ids = strmap_create(0),
						  .may_define_functions = true};
	wrote = read_project_hook(hook->words, impact->prod, node);
	return read_project_hook(hook->words, impact->pr, node) || wrote ? hook : NULL;
}

/*
 * Adds the words of the node's hooks and returns true, if they can write.  The node may be
 * NULL.
 */
static bool
read_node_hooks(StrMap *words, const Project *side, const DbtNode *node)
{
	if (node == NULL || !may_be_rewritten(&side->macros, node))
		return false;
	add_words_of_hooks(words, &side->macros, node);
	return true;
}

static bool
is_relaying_source(const Impact *impact, const Project *side, const char *name)
{
	foreach_dbt_node(source, side->manifest, NK_SOURCE)
	{
		const Location *location = location_on_side(side, source);

		if (location && str_equal_nocase(node_str(source, FIELD_NAME), str_from(name)) &&
			passes_writes_on(impact->catalog, location->schema, location->name))
			return true;
	}
	return false;
}

/* Why the tables that the node's hooks name are not all that they write on this side, or NULL.
 */
static const char *
why_more_is_written(const Impact *impact, const Project *side, const DbtNode *node,
					StrMap *words)
{
	HookTables tables = node ? find_hook_tables(&side->macros, node) : (HookTables){0};
	ListCell *cell;

	if (tables.computes_written_name && has_name(words, "var"))
		return "a var may name the table that they write";
	foreach(cell, tables.written)
	{
		const HookTable *table = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if ((table->spelling == SPELT_IN_SQL &&
			 passes_writes_on(impact->catalog, table->schema, table->name)) ||
			(table->spelling == SPELT_AS_SOURCE &&
			 is_relaying_source(impact, side, table->name)))
			return psprintf("a write to \"%s\" may reach other tables, as by a trigger",
							table->name);
	}
	return NULL;
}

/* No comparison would look where such a write goes.  The words are those of the hooks. */
static const char *
describe_hidden_write(const Impact *impact, const DbtNode *node, StrMap *words)
{
	const char *function = volatile_function_among(impact->catalog, words);
	const char *why = function ? psprintf("\"%s\" in them may write to any table", function) :
								 why_more_is_written(impact, impact->pr, node, words);

	if (why == NULL)
		why =
			why_more_is_written(impact, impact->prod, node_on_side(impact->prod, node), words);
	return why ? psprintf("its hooks changed, and %s", why) : NULL;
}

/* NULL unless the hooks of this node of pr changed, and can write on either side. */
static ChangedHook *
changed_node_hooks(const Impact *impact, const DbtNode *node)
{
	const DbtNode *prod = node_on_side(impact->prod, node);
	ChangedHook hook = {.id = node->identity.unique_id};
	bool wrote;

	if (prod ? !code_edit_of(impact->manifests, node).changes_hooks :
			   hook_templates(node) == NIL)
		return NULL;
	hook.words = strmap_create(64);
	wrote = read_node_hooks(hook.words, impact->prod, prod);
	if (!read_node_hooks(hook.words, impact->pr, node) && !wrote)
		return NULL;

	hook.may_define_functions =
		has_name(hook.words, "function") || has_name(hook.words, "aggregate");
	hook.hidden_write = describe_hidden_write(impact, node, hook.words);
	hook.parent_ids = strmap_create(4);
	foreach_json(id, node_parent_ids(node))
		strmap_add(hook.parent_ids, json_str(id.value), 0);
	return memcpy(palloc(sizeof(hook)), &hook, sizeof(hook));
}

List *
find_changed_hooks(const Impact *impact)
{
	List *hooks = NIL;
	ChangedHook *hook;
	ListCell *cell;

	foreach(cell, changed_project_hooks(impact->manifests))
		if ((hook = changed_project_hook(impact, lfirst(cell))) != NULL)
			hooks = lappend(hooks, hook);
	foreach_dbt_node(node, impact->pr->manifest, NK_BUILT)
		if (change_reasons(impact->manifests, node) != 0 &&
			(hook = changed_node_hooks(impact, node)) != NULL)
			hooks = lappend(hooks, hook);
	return hooks;
}

const ChangedHook *
changed_hook_of(const Impact *impact, const DbtNode *owner)
{
	ListCell *cell;

	foreach(cell, impact->changed_hooks)
	{
		const ChangedHook *hook = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (str_equal(hook->id, owner->identity.unique_id))
			return hook;
	}
	return NULL;
}

void
find_suspects(Impact *impact)
{
	const Manifest *manifest = impact->pr->manifest;
	ReaderGraph graph = {strmap_create(manifest->node_count), manifest->node_count, NIL, NIL};
	List *edited = NIL;
	Adjacency readers;
	bool *is_reached;

	foreach_dbt_node(node, manifest, NK_ANY)
		if (change_reasons(impact->manifests, node) != 0 || impact->changed_hooks != NIL ||
			impact->detour_doubts[node->index].detail)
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
		outlook_of(impact, node)->is_suspect = is_reached[node->index];
}
