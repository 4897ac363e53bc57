/*
 * origins.c
 *		Which edit each difference goes back to.
 */
#include "postgres.h"

#include "review/document.h"
#include "state/rules.h"
#include "util/alloc.h"
#include "util/json_builder.h"
#include "util/topological_order.h"

#define NK_ORIGIN (NK_BUILT | NK_SOURCE | NK_FUNCTION)

/* A node, and the edit that its difference goes back to. */
typedef struct Trace
{
	const DbtNode *node;
	struct Trace *origin; /* itself if it was edited; NULL if no edit that matters reaches it */
	int edits_above;	  /* on the longest path to it */
	int distance;		  /* from the origin */
	bool is_cleared;	  /* no data differs in it or, if it has none itself, in its readers */
	float8 size;		  /* as in an AssessedModel */

	/* Only for an origin.  Its heirs are the models that differ only because it does. */
	float8 largest_heir; /* the largest size among them */
	List *heirs;		 /* Traces */
	List *exposures;	 /* their names */
} Trace;

/* Is it known that no edit reaches the node's readers through it? */
static bool
passes_nothing_on(const Assessment *assessment, const DbtNode *node)
{
	if (node_is_ephemeral(node))
		return !is_affected(assessment->review->impact, node);
	return keeps_its_data(standing_of(assessment, node));
}

/* To read an edited ephemeral model, source or function is no edit. */
static bool
is_edited(const Assessment *assessment, const DbtNode *node)
{
	Reasons reasons = change_reasons(assessment->review->manifests, node);

	return (node->kind & NK_ORIGIN) &&
		   (node->kind == NK_SOURCE ? reasons : reasons & ~REASONS_INHERITED);
}

/* Of several edits above a node, the nearest is named, and of those the largest. */
static void
inherit(Trace *trace, const Trace *parent)
{
	int distance = parent->distance + 1;

	trace->edits_above =
		Max(trace->edits_above, parent->edits_above + (parent->origin == parent));
	if (trace->origin == NULL || distance < trace->distance ||
		(distance == trace->distance && parent->origin->size > trace->origin->size))
	{
		trace->origin = parent->origin;
		trace->distance = distance;
	}
}

/*
 * The edit above that the analysis holds responsible for all the effects on the node.  NULL if
 * it knows of none, or if one of them may come from the node's own edit.
 */
static Trace *
origin_by_analysis(const Assessment *assessment, Trace *traces, const DbtNode *node)
{
	const Review *review = assessment->review;
	const NodeImpact *impact = node_impact(review->impact, node);
	Trace *found = NULL;
	ListCell *cell;

	/* An edit to its code may have an effect that the analysis did not get to see. */
	if (impact && (impact->kinds & (EFFECT_UNKNOWN | EFFECT_BROKEN)) &&
		(change_reasons(review->manifests, node) & ~REASON_CONFIGS))
		return NULL;
	foreach(cell, impact ? impact->effects : NIL)
	{
		const DbtNode *edited =
			manifest_node(review->manifests->pr, ((Effect *) lfirst(cell))->origin.id);

		CHECK_FOR_INTERRUPTS();
		if (edited == node)
			return NULL;
		if (found == NULL && edited && traces[edited->index].origin == &traces[edited->index])
			found = &traces[edited->index];
	}
	return found;
}

/* Goes up the graph.  "order" has parents first. */
static void
find_cleared(const Assessment *assessment, Trace *traces, const int *order)
{
	const Graph *graph = &assessment->review->selection.graph;

	for (int i = graph->manifest->node_count - 1; i >= 0; i--)
	{
		Trace *trace = &traces[order[i]];

		CHECK_FOR_INTERRUPTS();
		trace->is_cleared = passes_nothing_on(assessment, trace->node);
		if (trace->is_cleared || !shows_only_in_readers(trace->node))
			continue;
		trace->is_cleared = true;
		foreach_neighbor(child, &graph->children, order[i])
			if (traces[*child].node->kind & NK_ORIGIN)
				trace->is_cleared &= traces[*child].is_cleared;
	}
}

/* Returns a Trace for each node of pr, by index. */
static Trace *
trace_nodes(const Assessment *assessment)
{
	const Graph *graph = &assessment->review->selection.graph;
	int count = graph->manifest->node_count;
	Trace *traces = alloc_array(Trace, count);
	const int *order = topological_order(&graph->children, count);

	for (int i = 0; i < count; i++)
	{
		Trace *trace = &traces[order[i]];
		Trace *blamed;

		CHECK_FOR_INTERRUPTS();
		trace->node = &graph->manifest->nodes[order[i]];
		if (!trace->node->enabled || passes_nothing_on(assessment, trace->node))
			continue;
		trace->size = assessment->by_node[order[i]].size;
		foreach_neighbor(parent, &graph->parents, order[i])
			if (traces[*parent].origin)
				inherit(trace, &traces[*parent]);

		blamed = origin_by_analysis(assessment, traces, trace->node);
		if (blamed)
			trace->origin = blamed;
		if (blamed == NULL && is_edited(assessment, trace->node))
		{
			trace->origin = trace;
			trace->distance = 0;
		}
		else if (trace->origin && trace->size > 0)
		{
			trace->origin->heirs = lappend(trace->origin->heirs, trace);
			trace->origin->largest_heir = Max(trace->origin->largest_heir, trace->size);
		}
		else if (trace->origin && trace->node->kind == NK_EXPOSURE)
			trace->origin->exposures =
				lappend(trace->origin->exposures,
						display_name(assessment->review, trace->node->identity.unique_id));
	}
	find_cleared(assessment, traces, order);
	return traces;
}

/* The larger difference comes first. */
static int
compare_by_size(const Trace *first, const Trace *second)
{
	CHECK_FOR_INTERRUPTS();
	if (first->size != second->size)
		return first->size > second->size ? -1 : 1;
	return str_compare(first->node->identity.unique_id, second->node->identity.unique_id);
}

/* The nearest to the edit comes first. */
static int
compare_heirs(const ListCell *a, const ListCell *b)
{
	const Trace *first = lfirst(a);
	const Trace *second = lfirst(b);

	return first->distance != second->distance ? first->distance - second->distance :
												 compare_by_size(first, second);
}

/* The order in which a review lists the edits. */
typedef enum Urgency
{
	CHANGES_ROWS, /* its own, or those of a model below it */
	CHANGES_COLUMNS_ONLY,
	MAY_CHANGE_DATA,
	CHANGES_NOTHING
} Urgency;

static Urgency
urgency_of(const Trace *origin)
{
	float8 largest = Max(origin->size, origin->largest_heir);

	if (origin->origin != origin)
		return CHANGES_NOTHING;
	if (largest > SIZE_OF_COLUMN_CHANGE)
		return CHANGES_ROWS;
	return largest > 0 ? CHANGES_COLUMNS_ONLY : MAY_CHANGE_DATA;
}

/* Among edits that are equally urgent, the one further upstream comes first. */
static int
compare_origins(const ListCell *a, const ListCell *b)
{
	const Trace *first = lfirst(a);
	const Trace *second = lfirst(b);

	if (urgency_of(first) != urgency_of(second))
		return (int) urgency_of(first) - (int) urgency_of(second);
	return first->edits_above != second->edits_above ?
			   first->edits_above - second->edits_above :
			   compare_by_size(first, second);
}

/* A node with no rows of its own stands by its readers. */
static Standing
standing_of_origin(const Assessment *assessment, const Trace *origin)
{
	if (!shows_only_in_readers(origin->node))
		return standing_of(assessment, origin->node);
	return origin->is_cleared && version_in_prod(assessment->review, origin->node) ?
			   STANDING_SPARED :
			   STANDING_ONE_SIDED;
}

static Json
origin_to_json(const Assessment *assessment, Trace *origin)
{
	JsonBuilder heirs = {0};
	JsonBuilder object = {0};
	ListCell *cell;

	list_sort(origin->heirs, compare_heirs);
	json_begin_array(&heirs);
	foreach(cell, origin->heirs)
		json_add_element(&heirs,
						 json_of_str(((Trace *) lfirst(cell))->node->identity.unique_id));

	json_begin_object(&object);
	json_add_member(&object, "unique_id", json_of_str(origin->node->identity.unique_id));
	json_add_text(&object, "standing", standing_names[standing_of_origin(assessment, origin)]);
	if (origin->origin && origin->origin != origin)
		json_add_text(
			&object, "caused_by",
			display_name(assessment->review, origin->origin->node->identity.unique_id));
	json_add_member(&object, "inherited_by", json_end(&heirs));
	json_add_member(&object, "exposures", json_of_cstrings(origin->exposures));
	return json_end(&object);
}

Json
origins_to_json(const Assessment *assessment)
{
	Trace *traces = trace_nodes(assessment);
	List *origins = NIL;
	JsonBuilder array = {0};
	ListCell *cell;

	foreach_dbt_node(node, assessment->review->manifests->pr, NK_ORIGIN)
		if (is_edited(assessment, node))
			origins = lappend(origins, &traces[node->index]);
	list_sort(origins, compare_origins);

	json_begin_array(&array);
	foreach(cell, origins)
		json_add_element(&array, origin_to_json(assessment, lfirst(cell)));
	return json_end(&array);
}
