/*
 * rules_modeling.c
 *		The rules on the shape of the graph.  Each looks at an edge a fixed number of times.
 */
#include "postgres.h"

#include "audit/hard_coded.h"
#include "audit/rule_functions.h"
#include "util/alloc.h"

/* So that a thousand sources of one relation do not make a million related items. */
#define MAX_DUPLICATES_LISTED 10

/*
 * Reports the node if that many items are related.  Their number is the size of the finding, so
 * against a baseline one item in place of another is nothing new.
 */
static void
report_at_least(Check *check, const DbtNode *node, List *related, int threshold)
{
	if (list_length(related) >= threshold)
		report_finding(check, node, related)->size = list_length(related);
	else
		list_free(related);
}

static bool
is_in_layer(const AuditedProject *project, int index, LayerRole role)
{
	const Layer *layer = project->facts[index].layer;

	return layer && layer->role == role;
}

/* The node's parents of these kinds whose layer has this role, as a related list. */
static List *
parents_in_layer(const AuditedProject *project, const DbtNode *node, NodeKinds kinds,
				 LayerRole role)
{
	List *related = NIL;

	foreach_neighbor(parent, &project->parents, node->index)
		if (is_in_layer(project, *parent, role) && (node_at(project, *parent)->kind & kinds))
			related = relate_node(related, node_at(project, *parent));
	return related;
}

static int
count_neighbors(const AuditedProject *project, const Adjacency *edges, int index,
				NodeKinds kinds)
{
	int count = 0;

	foreach_neighbor(neighbor, edges, index)
		if (node_at(project, *neighbor)->kind & kinds)
			count++;
	return count;
}

void
examine_direct_join_to_source(Check *check, const DbtNode *model)
{
	const AuditedProject *project = check->project;

	if (count_neighbors(project, &project->parents, model->index, NK_MODEL) > 0)
		report_if_related(check, model, related_parents(check, model, NK_SOURCE));
}

/* The state is a list for each source, by node index, of all that name its relation. */
void
prepare_duplicate_sources(Check *check)
{
	const AuditedProject *project = check->project;
	List **namesakes = alloc_array(List *, project->manifest->node_count);
	StrMap *first_sources = strmap_create(0);
	ListCell *cell;

	foreach(cell, project->resources)
	{
		DbtNode *source = lfirst(cell);
		int first;

		CHECK_FOR_INTERRUPTS();
		if (source->kind != NK_SOURCE)
			continue;
		first = strmap_add(first_sources, full_relation_name(source), source->index);

		/* Appending to a list that is not empty leaves its address as it is. */
		namesakes[first] = lappend(namesakes[first], source);
		namesakes[source->index] = namesakes[first];
	}
	check->state = namesakes;
}

void
examine_duplicate_sources(Check *check, const DbtNode *source)
{
	const List *namesakes = ((List **) check->state)[source->index];
	List *others = NIL;

	for (int i = 0; i < list_length(namesakes) && list_length(others) < MAX_DUPLICATES_LISTED;
		 i++)
		if (list_nth(namesakes, i) != source)
			others = relate_node(others, list_nth(namesakes, i));
	report_if_related(check, source, others);
}

void
examine_hard_coded_references(Check *check, const DbtNode *model)
{
	List *relations = find_hard_coded_relations(node_str(model, FIELD_RAW_CODE));

	if (relations != NIL && !str_is(json_str(node_get(model, "language", JK_STRING)), "python"))
		report_finding(check, model, sorted_once(relations));
}

void
examine_downstream_reads_source(Check *check, const DbtNode *model)
{
	if (is_in_layer(check->project, model->index, LAYER_DOWNSTREAM))
		report_if_related(check, model, related_parents(check, model, NK_SOURCE));
}

/* The state says, by node index, whether it is a model on which nothing is built. */
void
prepare_model_fanout(Check *check)
{
	const AuditedProject *project = check->project;
	bool *is_leaf = alloc_array(bool, project->manifest->node_count);

	foreach_dbt_node(model, project->manifest, NK_MODEL)
		is_leaf[model->index] =
			count_neighbors(project, &project->children, model->index, NK_BUILT) == 0;
	check->state = is_leaf;
}

void
examine_model_fanout(Check *check, const DbtNode *node)
{
	const bool *is_leaf = check->state;
	List *leaves = NIL;

	foreach_neighbor(child, &check->project->children, node->index)
		if (is_leaf[*child])
			leaves = relate_node(leaves, node_at(check->project, *child));
	if (leaves != NIL)
		report_at_least(check, node, leaves, count_setting(check, "threshold"));
}

void
examine_multiple_sources_joined(Check *check, const DbtNode *node)
{
	report_at_least(check, node, related_parents(check, node, NK_SOURCE), 2);
}

/* The check's state. */
typedef struct Rejoining
{
	bool *has_one_reader;	 /* by node index */
	const DbtNode **read_by; /* by node index: the last node examined that reads it directly */
} Rejoining;

void
prepare_rejoining(Check *check)
{
	const AuditedProject *project = check->project;
	Rejoining *state = palloc(sizeof(Rejoining));

	state->has_one_reader = alloc_array(bool, project->manifest->node_count);
	state->read_by = alloc_array(const DbtNode *, project->manifest->node_count);
	foreach_dbt_node(node, project->manifest, NK_MODEL | NK_SNAPSHOT)
		state->has_one_reader[node->index] =
			count_neighbors(project, &project->children, node->index, NK_BUILT) == 1;
	check->state = state;
}

/*
 * Finds each parent that the node also reads through another parent, and relates both.  The
 * parent in between has one reader, so its own parents are gone through only once.
 */
void
examine_rejoining(Check *check, const DbtNode *node)
{
	const AuditedProject *project = check->project;
	Rejoining *state = check->state;
	List *related = NIL;

	foreach_neighbor(parent, &project->parents, node->index)
		state->read_by[*parent] = node;
	foreach_neighbor(between, &project->parents, node->index)
	{
		CHECK_FOR_INTERRUPTS();
		if (!state->has_one_reader[*between])
			continue;
		foreach_neighbor(upstream, &project->parents, *between)
			if (state->read_by[*upstream] == node &&
				(node_at(project, *upstream)->kind & NK_READABLE))
				related = relate_node(relate_node(related, node_at(project, *upstream)),
									  node_at(project, *between));
	}
	report_if_related(check, node, sorted_once(related));
}

/* A parent in another project is not in the graph, so this also looks for an unknown id. */
void
examine_root_models(Check *check, const DbtNode *model)
{
	const AuditedProject *project = check->project;

	if (count_neighbors(project, &project->parents, model->index, NK_READABLE) > 0)
		return;
	foreach_json(id, node_parent_ids(model))
		if (manifest_node(project->manifest, json_str(id.value)) == NULL)
			return;
	if (!is_time_spine(model))
		report_finding(check, model, NIL);
}

void
examine_source_fanout(Check *check, const DbtNode *source)
{
	report_at_least(check, source, related_children(check, source, NK_MODEL), 2);
}

void
examine_staging_reads_downstream(Check *check, const DbtNode *model)
{
	if (is_in_layer(check->project, model->index, LAYER_STAGING))
		report_if_related(check, model,
						  parents_in_layer(check->project, model, NK_MODEL, LAYER_DOWNSTREAM));
}

void
examine_staging_reads_staging(Check *check, const DbtNode *node)
{
	if (is_in_layer(check->project, node->index, LAYER_STAGING))
		report_if_related(check, node,
						  parents_in_layer(check->project, node, NK_BUILT, LAYER_STAGING));
}

void
examine_too_many_joins(Check *check, const DbtNode *model)
{
	report_at_least(check, model, related_parents(check, model, NK_READABLE),
					count_setting(check, "threshold"));
}

void
examine_unused_sources(Check *check, const DbtNode *source)
{
	if (!has_children(check->project, source))
		report_finding(check, source, NIL);
}
