/*
 * rules_catalog.c
 *		The rules that hold a node's documented columns against those of its relation.
 */
#include "postgres.h"

#include "nodes/bitmapset.h"

#include "audit/rule_functions.h"
#include "warehouse/live_columns.h"
#include "warehouse/location.h"

static Location
location_in(const AuditedProject *project, const DbtNode *node)
{
	return locate_node(node, project->config->schema_map);
}

/* A manifest that was rendered as production names prod's relations, and not those of its
 * build. */
static Oid
find_own_relation(const AuditedProject *project, const DbtNode *node)
{
	if (project->built && node->kind != NK_SOURCE)
		node = manifest_node(project->built, node->identity.unique_id);
	return node ? find_relation(location_in(project, node), NoLock) : InvalidOid;
}

/* The relation that shows a node's columns, or InvalidOid.  The location is the node's own. */
static Oid
find_built_relation(const AuditedProject *project, const DbtNode *node, Location location)
{
	const DbtNode *counterpart = counterpart_of(project, node);
	Oid relid = find_own_relation(project, node);

	if (counterpart == NULL || node_is_ephemeral(counterpart))
		return relid;
	if (project->is_baseline)
	{
		/* If the changed node was built in the same place, the baseline's relation is gone. */
		if (project->other->built == NULL &&
			is_same_location(location, location_in(project->other, counterpart)) &&
			differs_from_counterpart(project, node))
			return InvalidOid;
		return relid;
	}

	/* A slim build leaves an unchanged node in the baseline's schema. */
	if (!OidIsValid(relid) && !differs_from_counterpart(project, node))
		return find_relation(location_in(project->other, counterpart), NoLock);
	return relid;
}

/*
 * The node's relation, or InvalidOid.  A node that should have one and has none is left
 * unexamined.
 */
static Oid
relation_to_examine(Check *check, const DbtNode *node)
{
	Location location;
	Oid relid;

	if (!(node->kind & NK_READABLE) || node_is_ephemeral(node))
		return InvalidOid;
	location = location_in(check->project, node);
	relid = find_built_relation(check->project, node, location);
	if (!OidIsValid(relid))
		leave_unexamined(
			check, node,
			location.local_schema ?
				"its relation does not exist. Build it first." :
				"it is in another database. Run the audit there, or set schema_map.");
	return relid;
}

void
examine_missing_columns(Check *check, const DbtNode *node)
{
	Oid relid =
		json_size(node_columns(node)) > 0 ? relation_to_examine(check, node) : InvalidOid;
	List *missing = NIL;

	if (!OidIsValid(relid))
		return;
	foreach_json(column, node_columns(node))
		if (find_declared_column(relid, node, &column) == InvalidAttrNumber)
			missing = relate_word(missing, column.key);
	report_if_related(check, node, sorted_once(missing));
}

void
examine_undocumented_columns(Check *check, const DbtNode *node)
{
	Oid relid = relation_to_examine(check, node);
	Bitmapset *documented = NULL;
	List *undocumented = NIL;
	ListCell *cell;

	if (!OidIsValid(relid))
		return;
	foreach_json(column, node_columns(node))
		documented = bms_add_member(documented, find_declared_column(relid, node, &column));

	foreach(cell, live_columns(relid))
	{
		const LiveColumn *column = lfirst(cell);

		if (!bms_is_member(column->number, documented))
			undocumented = relate_word(undocumented, str_from(column->name));
	}
	report_if_related(check, node, sorted_once(undocumented));
}
