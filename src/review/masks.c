/*
 * masks.c
 *		The columns whose values a review hides: personal data, and what is made from it.
 *
 * A sample shows rows of both sides, so the marks and the lineage of both manifests count.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "utils/lsyscache.h"

#include "artifact/personal_data.h"
#include "review/masks.h"
#include "review/outside_masks.h"
#include "util/alloc.h"
#include "util/json_builder.h"
#include "warehouse/location.h"

typedef enum TraceState
{
	TRACE_NOT_BEGUN,
	TRACE_UNDER_WAY,
	TRACE_DONE
} TraceState;

/* One manifest's nodes.  The arrays go by their index. */
typedef struct SideMasks
{
	MemoryContext context;
	const Manifest *manifest;
	Project *project;
	OutsideMasks *outside;
	Mask *marks;  /* what the manifests say of its relation */
	Mask *traced; /* with all that it is made from, once it is TRACE_DONE */
	TraceState *states;
	Oid *relids;	  /* InvalidOid if it has no relation here */
	StrMap *by_relid; /* to the index of a node that names it, which dbt builds if any does */
} SideMasks;

struct Masks
{
	SideMasks *prod;
	SideMasks *pr;
};

static const Mask *mask_of_node(SideMasks *side, const DbtNode *node);

/* Adds what the node's own tags and meta mark.  The node may be NULL. */
static void
add_marks(Mask *mask, const DbtNode *node)
{
	if (node == NULL || !(node->kind & (NK_BUILT | NK_SOURCE)))
		return;
	if (node_personal_mark(node) == MARKED_PERSONAL)
		add_mask(mask, &whole_mask);
	foreach_json(column, node_columns(node))
		if (column_personal_mark(node, column.value) == MARKED_PERSONAL)
			mask_column(mask, column.key);
	mask->is_declared |= mask->is_near || node_personal_mark(node) == MARKED_NOT_PERSONAL;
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
 * Starts a side with what either manifest marks.  Nodes that name one relation share their
 * marks.  Sets has_marks if anything is marked.
 */
static SideMasks *
read_marks(const Manifest *manifest, const Manifest *other, bool *has_marks)
{
	SideMasks *side = palloc0(sizeof(SideMasks));
	StrMap *first_nodes = strmap_create(manifest->node_count);
	int *firsts = alloc_array(int, manifest->node_count);

	side->context = CurrentMemoryContext;
	side->manifest = manifest;
	side->marks = alloc_array(Mask, manifest->node_count);
	foreach_dbt_node(node, manifest, NK_BUILT | NK_SOURCE)
	{
		Mask *mask;

		firsts[node->index] = strmap_add(first_nodes, relation_key(node), node->index);
		mask = &side->marks[firsts[node->index]];
		add_marks(mask, node);
		add_marks(mask, manifest_node(other, node->identity.unique_id));
		*has_marks |= mask->is_near;
	}
	foreach_dbt_node(node, manifest, NK_BUILT | NK_SOURCE)
		side->marks[node->index] = side->marks[firsts[node->index]];
	return side;
}

static Str
key_of_relid(Oid relid)
{
	return str_from(psprintf("%u", relid));
}

static void
find_relations(SideMasks *side, NodeKinds kinds, Json schema_map)
{
	foreach_dbt_node(node, side->manifest, kinds)
	{
		if (node_is_ephemeral(node) || node_str(node, FIELD_SCHEMA).len == 0)
			continue;
		side->relids[node->index] = find_relation(locate_node(node, schema_map), NoLock);
		if (OidIsValid(side->relids[node->index]))
			strmap_add(side->by_relid, key_of_relid(side->relids[node->index]), node->index);
	}
}

static void
prepare_tracing(SideMasks *side, Project *project, OutsideMasks *outside, Json schema_map)
{
	int count = side->manifest->node_count;

	side->project = project;
	side->outside = outside;
	side->traced = alloc_array(Mask, count);
	side->states = alloc_array(TraceState, count);
	side->relids = alloc_array(Oid, count);
	side->by_relid = strmap_create(count);
	find_relations(side, NK_BUILT, schema_map);
	find_relations(side, NK_SOURCE, schema_map);
}

/* A MaskFromManifests. */
static bool
add_masks_of_nodes(Oid relid, Mask *mask, void *argument)
{
	const Masks *masks = argument;
	SideMasks *sides[] = {masks->prod, masks->pr};
	bool is_built = false;

	for (Size i = 0; i < lengthof(sides); i++)
	{
		int index = strmap_get(sides[i]->by_relid, key_of_relid(relid));
		const DbtNode *node = index == NOT_FOUND ? NULL : &sides[i]->manifest->nodes[index];

		if (node == NULL)
			continue;
		is_built |= node->kind != NK_SOURCE;
		add_mask(mask, node->kind == NK_SOURCE ? &sides[i]->marks[index] :
												 mask_of_node(sides[i], node));
	}
	return is_built;
}

/* Of what the reader's SQL names.  An incremental model also names itself. */
static const Mask *
mask_of_input(SideMasks *side, const DbtNode *reader, const ReadRelation *input)
{
	const DbtNode *node = input->is_node ? manifest_node(side->manifest, input->id) : NULL;

	if (node)
		return node == reader ? &side->marks[node->index] : mask_of_node(side, node);
	if (input->schema == NULL)
		return &whole_mask;
	return mask_of_relation(
		side->outside, get_relname_relid(input->name, get_namespace_oid(input->schema, true)));
}

/* "inputs" has the masks of the lineage's relations, at the positions that their ids give. */
static bool
is_made_of_masked(SideMasks *side, const ColumnLineage *column, const List *inputs,
				  StrMap *positions)
{
	ListCell *cell;

	foreach(cell, column->sources)
	{
		const ParentColumn *source = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (mask_covers(list_nth(inputs, strmap_get(positions, source->parent_id)),
						source->column))
			return true;
	}
	foreach(cell, column->functions)
		if (function_reads_personal_data(side->outside, lfirst(cell)))
			return true;
	return false;
}

/* Masks the columns that are made from masked ones, or all if the lineage is in doubt. */
static void
trace_lineage(SideMasks *side, const DbtNode *node, Mask *mask)
{
	const NodeLineage *lineage = node_lineage(side->project, node);
	StrMap *positions = strmap_create(list_length(lineage->relations));
	List *inputs = NIL;
	ListCell *cell;

	foreach(cell, lineage->relations)
	{
		const ReadRelation *relation = lfirst(cell);
		const Mask *input = mask_of_input(side, node, relation);

		CHECK_FOR_INTERRUPTS();
		strmap_add(positions, relation->id, list_length(inputs));
		inputs = lappend(inputs, unconstify(Mask *, input));
		mask->is_near |= input->is_near;
	}
	if ((lineage->unknown_reason || lineage->may_read_more) &&
		(mask->is_near ||
		 code_reads_personal_data(side->outside, words_beyond_lineage(side->project, node))))
		add_mask(mask, &whole_mask);

	for (int i = 0; i < lineage->column_count && !mask->covers_all; i++)
		if (is_made_of_masked(side, &lineage->columns[i], inputs, positions))
			mask_column(mask, str_from(lineage->columns[i].name));
	foreach(cell, lineage->row_functions)
		mask->is_near |= function_reads_personal_data(side->outside, lfirst(cell));
}

/* Takes a node whose parents have been traced.  Its own marks do not make it masked whole. */
static void
trace_node(SideMasks *side, const DbtNode *node, Mask *mask)
{
	Oid relid = side->relids[node->index];

	foreach_json(id, node_parent_ids(node))
	{
		const DbtNode *parent = manifest_node(side->manifest, json_str(id.value));

		if (parent && parent != node)
			mask->is_near |= mask_of_node(side, parent)->is_near;
	}
	if (node->kind == NK_SOURCE && OidIsValid(relid))
		add_mask(mask, mask_of_relation(side->outside, relid));
	else if ((node->kind & NK_WITH_BODY) && node->kind != NK_SEED && node->enabled)
		trace_lineage(side, node, mask);
	add_mask(mask, &side->marks[node->index]);
}

/*
 * Traces the node and all above it, with a stack of its own, since a chain can be long.
 * Whatever leads back to a node that is under way finds it masked whole.
 */
static const Mask *
mask_of_node(SideMasks *side, const DbtNode *node)
{
	List *stack =
		side->states[node->index] == TRACE_NOT_BEGUN ? list_make1_int(node->index) : NIL;

	check_stack_depth();
	while (stack != NIL)
	{
		const DbtNode *top = &side->manifest->nodes[llast_int(stack)];
		TraceState *state = &side->states[top->index];

		CHECK_FOR_INTERRUPTS();
		if (*state == TRACE_NOT_BEGUN)
		{
			*state = TRACE_UNDER_WAY;
			foreach_json(id, node_parent_ids(top))
			{
				const DbtNode *parent = manifest_node(side->manifest, json_str(id.value));

				if (parent && side->states[parent->index] == TRACE_NOT_BEGUN)
					stack = lappend_int(stack, parent->index);
			}
			continue;
		}
		if (*state == TRACE_UNDER_WAY)
		{
			Mask found = {0};
			MemoryContext caller;

			trace_node(side, top, &found);
			caller = MemoryContextSwitchTo(side->context);
			add_mask(&side->traced[top->index], &found);
			MemoryContextSwitchTo(caller);
		}
		*state = TRACE_DONE;
		stack = list_delete_last(stack);
	}
	return side->states[node->index] == TRACE_DONE ? &side->traced[node->index] : &whole_mask;
}

/* Takes a node of pr.  An empty mask if prod lacks it. */
static const Mask *
mask_in_prod(const Masks *masks, const DbtNode *node)
{
	static const Mask empty = {0};
	const DbtNode *previous = manifest_node(masks->prod->manifest, node->identity.unique_id);

	return previous ? mask_of_node(masks->prod, previous) : &empty;
}

const Masks *
find_masks(ManifestPair *manifests, const Impact *impact, const Selection *selection,
		   Json schema_map)
{
	Masks *masks = palloc(sizeof(Masks));
	bool has_marks = false;
	OutsideMasks *outside;
	ListCell *cell;

	masks->prod = read_marks(manifests->prod, manifests->pr, &has_marks);
	masks->pr = read_marks(manifests->pr, manifests->prod, &has_marks);
	if (!has_marks)
		return NULL;

	outside = outside_masks_begin(add_masks_of_nodes, masks);
	prepare_tracing(masks->prod, impact_prod(impact), outside, schema_map);
	prepare_tracing(masks->pr, impact_pr(impact), outside, schema_map);

	/* Their rows are masked while a query runs, when no analysis can begin. */
	foreach(cell, selection->nodes)
		if (((DbtNode *) lfirst(cell))->kind & NK_BUILT)
		{
			mask_of_node(masks->pr, lfirst(cell));
			mask_in_prod(masks, lfirst(cell));
		}
	return masks;
}

bool
is_masked(const Masks *masks, const DbtNode *node, const char *column)
{
	return masks && (mask_covers(mask_of_node(masks->pr, node), column) ||
					 mask_covers(mask_in_prod(masks, node), column));
}

bool
has_masked_column(const Masks *masks, const DbtNode *node)
{
	return masks && (mask_covers_any(mask_of_node(masks->pr, node)) ||
					 mask_covers_any(mask_in_prod(masks, node)));
}

bool
is_near_personal_data(const Masks *masks, const DbtNode *node)
{
	return masks &&
		   (mask_of_node(masks->pr, node)->is_near || mask_in_prod(masks, node)->is_near);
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
						is_masked(masks, node, column) ?
							json_of_str(str_from(MASK_PLACEHOLDER)) :
							member.value);
	}
	return json_end(&masked);
}
