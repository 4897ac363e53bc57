/*
 * inherited.c
 *		The changes that a node takes from a parent whose rows dbt does not build.
 */
#include "postgres.h"

#include "state/body.h"
#include "state/fields.h"
#include "state/inherited.h"
#include "util/adjacency.h"
#include "util/alloc.h"

bool
is_judged_by_its_readers(const DbtNode *node)
{
	return (node->kind & (NK_SOURCE | NK_FUNCTION)) || node_is_ephemeral(node);
}

bool *
spread_inherited_changes(const Manifest *pr, List *changed)
{
	bool *passes_change_on = alloc_array(bool, pr->node_count);
	List *parents = NIL;
	List *readers = NIL;
	Adjacency readers_of;

	if (changed == NIL)
		return passes_change_on;
	foreach_dbt_node(reader, pr, NK_MODEL | NK_FUNCTION)
	{
		if (!is_judged_by_its_readers(reader))
			continue;
		foreach_json(id, node_parent_ids(reader))
		{
			const DbtNode *parent = manifest_node(pr, json_str(id.value));

			if (parent == NULL)
				continue;
			parents = lappend_int(parents, parent->index);
			readers = lappend_int(readers, reader->index);
		}
	}
	readers_of = adjacency_build(pr->node_count, parents, readers);
	adjacency_spread(&readers_of, changed, passes_change_on);
	return passes_change_on;
}

/* Notes each parent of this kind that passes a change on. */
static void
inherit_from(NodePair *pair, NodeKind kind)
{
	foreach_json(id, node_parent_ids(pair->pr))
	{
		const DbtNode *parent = manifest_node(pair->manifests->pr, json_str(id.value));

		if (parent && parent->kind == kind && pair->passes_change_on[parent->index])
			note_difference(pair, str_to_cstring(parent->identity.unique_id), MISSING_JSON,
							MISSING_JSON);
	}
}

void
inherit_from_ephemerals(NodePair *pair)
{
	inherit_from(pair, NK_MODEL);
}

void
inherit_from_sources(NodePair *pair)
{
	inherit_from(pair, NK_SOURCE);
}

void
inherit_from_functions(NodePair *pair)
{
	inherit_from(pair, NK_FUNCTION);
}

/* The same ref() may now mean another node.  If the code changed, that explains it. */
void
compare_parents_under_same_code(NodePair *pair)
{
	if (pair->pr->kind == NK_GENERIC_TEST || !code_differs(pair))
		compare_parents(pair);
}

static Json
event_time_of(const DbtNode *node)
{
	return json_get(node_field(node, FIELD_CONFIG), "event_time");
}

/* dbt filters each parent of a microbatch model by the parent's own event_time. */
void
compare_parents_event_times(NodePair *pair)
{
	if (!node_is_microbatch(pair->pr))
		return;
	foreach_json(id, node_parent_ids(pair->pr))
	{
		const DbtNode *prod = manifest_node(pair->manifests->prod, json_str(id.value));
		const DbtNode *pr = manifest_node(pair->manifests->pr, json_str(id.value));

		if (prod && pr &&
			!str_equal(json_str(event_time_of(prod)), json_str(event_time_of(pr))))
			note_difference(
				pair, psprintf("%.*s.config.event_time", STR_ARGS(pr->identity.unique_id)),
				event_time_of(prod), event_time_of(pr));
	}
}
