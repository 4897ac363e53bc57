/*
 * masks.c
 *		The columns whose values a review hides: personal data, and what is made from it.
 *
 * A sample shows rows of both sides, so the marks and the lineage of both manifests count.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "artifact/personal_data.h"
#include "review/masks.h"
#include "util/alloc.h"
#include "util/json_builder.h"
#include "util/topological_order.h"

#define PLACEHOLDER "(masked)"

typedef struct NodeMask
{
	bool is_near;	 /* it, or something above it, is marked */
	bool is_traced;	 /* its mask is complete, because its lineage has been followed */
	bool covers_all; /* every column is masked */
	StrMap *columns; /* by folded_name; NULL if there are none */
} NodeMask;

/* One manifest's nodes, by their index. */
typedef struct SideMasks
{
	const Manifest *manifest;
	NodeMask *nodes;
} SideMasks;

struct Masks
{
	SideMasks prod;
	SideMasks pr;
};

/* YAML spells a column in any case, with or without quotes.  Matching too much is safe. */
static Str
folded_name(Str name)
{
	name = str_trim(name);
	if (name.len >= 2 && name.data[0] == '"')
		name = str_slice(name, 1, name.len - 1);
	return str_from(asc_tolower(name.data, Min(name.len, NAMEDATALEN - 1)));
}

static void
mask_column(NodeMask *mask, Str name)
{
	if (mask->columns == NULL)
		mask->columns = strmap_create(0);
	strmap_add(mask->columns, folded_name(name), true);
	mask->is_near = true;
}

static bool
covers(const NodeMask *mask, const char *column)
{
	return mask->covers_all ||
		   (mask->columns &&
			strmap_get(mask->columns, folded_name(str_from(column))) != NOT_FOUND);
}

/* Adds what the node's own tags and meta mark.  The node may be NULL. */
static void
add_marks(NodeMask *mask, const DbtNode *node)
{
	if (node == NULL || !(node->kind & (NK_BUILT | NK_SOURCE)))
		return;
	if (node_personal_mark(node) == MARKED_PERSONAL)
		mask->covers_all = mask->is_near = true;
	foreach_json(column, node_columns(node))
		if (column_personal_mark(node, column.value) == MARKED_PERSONAL)
			mask_column(mask, column.key);
}

/* The same for all the nodes that name one relation, as a source and the seed behind it do. */
static Str
relation_key(const DbtNode *node)
{
	Str relation = json_str(node_get(node, "relation_name", JK_STRING));
	StringInfoData key;

	if (relation.len == 0)
		return node->identity.unique_id;
	initStringInfo(&key);
	for (int i = 0; i < relation.len; i++)
		if (relation.data[i] != '"')
			appendStringInfoChar(&key,
								 (char) pg_ascii_tolower((unsigned char) relation.data[i]));
	return str_of_buffer(&key);
}

/*
 * Starts a side's masks with what either manifest marks.  Nodes that name one relation share
 * their marks.  Returns false if nothing is marked.
 */
static bool
read_marks(SideMasks *side, const Manifest *manifest, const Manifest *other)
{
	StrMap *first_nodes = strmap_create(manifest->node_count);
	int *firsts = alloc_array(int, manifest->node_count);
	bool has_marks = false;

	*side = (SideMasks){manifest, alloc_array(NodeMask, manifest->node_count)};
	foreach_dbt_node(node, manifest, NK_BUILT | NK_SOURCE)
	{
		NodeMask *mask;

		firsts[node->index] = strmap_add(first_nodes, relation_key(node), node->index);
		mask = &side->nodes[firsts[node->index]];
		add_marks(mask, node);
		add_marks(mask, manifest_node(other, node->identity.unique_id));
		has_marks |= mask->is_near;
	}
	foreach_dbt_node(node, manifest, NK_BUILT | NK_SOURCE)
		side->nodes[node->index] = side->nodes[firsts[node->index]];
	return has_marks;
}

/* NULL if this side has no such node. */
static const NodeMask *
mask_of(const SideMasks *side, Str unique_id)
{
	const DbtNode *node = manifest_node(side->manifest, unique_id);

	return node ? &side->nodes[node->index] : NULL;
}

/* A node that is read without ref() may come later in the order, and is then masked whole. */
static bool
is_made_of_masked(const SideMasks *side, const ColumnLineage *column)
{
	ListCell *cell;

	foreach(cell, column->sources)
	{
		const ParentColumn *source = lfirst(cell);
		const NodeMask *parent = mask_of(side, source->parent_id);

		CHECK_FOR_INTERRUPTS();
		if (parent &&
			(covers(parent, source->column) || (parent->is_near && !parent->is_traced)))
			return true;
	}
	return false;
}

/* Is a parent near personal data, or a node that the SQL reads without ref()? */
static bool
reads_personal_data(const SideMasks *side, const Graph *graph, const DbtNode *node,
					const NodeLineage *lineage)
{
	ListCell *cell;

	foreach_neighbor(parent, &graph->parents, node->index)
		if (side->nodes[*parent].is_near)
			return true;
	foreach(cell, lineage->relations)
	{
		const ReadRelation *relation = lfirst(cell);
		const NodeMask *mask = mask_of(side, relation->id);

		CHECK_FOR_INTERRUPTS();
		if (mask && mask->is_near && !str_equal(relation->id, node->identity.unique_id))
			return true;
	}
	return false;
}

/* Masks the columns that are made from masked ones, or all if the lineage is in doubt. */
static void
trace_node(SideMasks *side, const Graph *graph, Project *project, const DbtNode *node)
{
	NodeMask *mask = &side->nodes[node->index];
	const NodeLineage *lineage = node_lineage(project, node);

	mask->is_traced = true;
	if (!reads_personal_data(side, graph, node, lineage))
		return;
	mask->is_near = true;
	if (lineage->unknown_reason || lineage->may_read_more)
		mask->covers_all = true;
	for (int i = 0; i < lineage->column_count && !mask->covers_all; i++)
		if (is_made_of_masked(side, &lineage->columns[i]))
			mask_column(mask, str_from(lineage->columns[i].name));
}

/*
 * Follows the marks downstream.  Only the selected nodes and their ancestors are analysed.  Any
 * other node that is near personal data counts as masked whole for those that read it.
 */
static void
trace_side(SideMasks *side, Project *project, const Selection *selection)
{
	const Manifest *manifest = side->manifest;
	Graph graph = graph_build(manifest);
	const int *order = topological_order(&graph.children, manifest->node_count);
	bool *is_needed = alloc_array(bool, manifest->node_count);
	bool *is_near = alloc_array(bool, manifest->node_count);
	List *selected = NIL;
	List *marked = NIL;
	ListCell *cell;

	foreach_dbt_node(node, manifest, NK_ANY)
		if (side->nodes[node->index].is_near)
			marked = lappend_int(marked, node->index);
	adjacency_spread(&graph.children, marked, is_near);
	foreach_dbt_node(node, manifest, NK_ANY)
		side->nodes[node->index].is_near = is_near[node->index];

	foreach(cell, selection->nodes)
	{
		const DbtNode *node =
			manifest_node(manifest, ((DbtNode *) lfirst(cell))->identity.unique_id);

		if (node && (node->kind & NK_BUILT))
			selected = lappend_int(selected, node->index);
	}
	adjacency_spread(&graph.parents, selected, is_needed);

	for (int i = 0; i < manifest->node_count; i++)
	{
		const DbtNode *node = &manifest->nodes[order[i]];

		CHECK_FOR_INTERRUPTS();
		if (node->kind & (NK_SOURCE | NK_SEED))
			side->nodes[node->index].is_traced = true;
		else if (is_needed[node->index] && node->enabled && (node->kind & NK_BUILT))
			trace_node(side, &graph, project, node);
	}
}

const Masks *
find_masks(ManifestPair *manifests, const Impact *impact, const Selection *selection)
{
	Masks *masks = palloc(sizeof(Masks));
	bool prod_has_marks = read_marks(&masks->prod, manifests->prod, manifests->pr);
	bool pr_has_marks = read_marks(&masks->pr, manifests->pr, manifests->prod);

	if (!prod_has_marks && !pr_has_marks)
		return NULL;
	trace_side(&masks->prod, impact_prod(impact), selection);
	trace_side(&masks->pr, impact_pr(impact), selection);
	return masks;
}

bool
is_masked(const Masks *masks, const DbtNode *node, const char *column)
{
	const NodeMask *in_prod = masks ? mask_of(&masks->prod, node->identity.unique_id) : NULL;

	return masks && (covers(&masks->pr.nodes[node->index], column) ||
					 (in_prod && covers(in_prod, column)));
}

bool
is_near_personal_data(const Masks *masks, const DbtNode *node)
{
	const NodeMask *in_prod = masks ? mask_of(&masks->prod, node->identity.unique_id) : NULL;

	return masks && (masks->pr.nodes[node->index].is_near || (in_prod && in_prod->is_near));
}

Json
mask_row(const Masks *masks, const DbtNode *node, Json row)
{
	JsonBuilder masked = {0};

	if (row.kind != JK_OBJECT || !is_near_personal_data(masks, node))
		return row;
	json_begin_object(&masked);
	foreach_json(member, row)
	{
		char *column = str_to_cstring(member.key);

		json_add_member(&masked, column,
						is_masked(masks, node, column) ? json_of_str(str_from(PLACEHOLDER)) :
														 member.value);
	}
	return json_end(&masked);
}
