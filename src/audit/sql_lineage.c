/*
 * sql_lineage.c
 *		The lineage of an audited project, which the rules on compiled SQL share.
 */
#include "postgres.h"

#include "audit/sql_lineage.h"
#include "impact/impact.h"

static bool
has_compiled_model(const AuditedProject *project)
{
	foreach_dbt_node(node, project->manifest, NK_MODEL | NK_SNAPSHOT)
		if (json_is_set(node_get(node, "compiled_code", JK_STRING)))
			return true;
	return false;
}

static bool
has_changed_node(const AuditedProject *project)
{
	foreach_dbt_node(node, project->manifest, NK_ANY)
		if (differs_from_counterpart(project, node))
			return true;
	return false;
}

/*
 * Sets the lineage of a project and of its baseline together.  A slim build compiles few nodes,
 * so each side borrows from the other the SQL of those that have not changed.
 */
static void
begin_both_sides(AuditedProject *project)
{
	const Impact *impact = impact_find(project->manifests, project->config->schema_map, NULL);

	Assert(!project->is_baseline);
	project->lineage = impact_pr(impact);
	project->other->lineage = impact_prod(impact);
}

bool
require_lineage(Check *check)
{
	AuditedProject *project = check->project;

	if (project->lineage)
		return true;
	if (!has_compiled_model(project) && !(project->other && has_compiled_model(project->other)))
	{
		/* If no node changed, no finding could be new, so no SQL is needed. */
		if (project->other && !has_changed_node(project) && !has_changed_node(project->other))
			check->is_moot = true;
		else
			check->lacks = "the manifest has no compiled SQL. Write it with dbt compile.";
		return false;
	}
	if (project->other)
		begin_both_sides(project);
	else
		project->lineage = project_begin(project->manifest, project->config->schema_map);
	return true;
}

const NodeLineage *
lineage_of(const AuditedProject *project, const DbtNode *node)
{
	Assert(project->lineage != NULL);
	return node_lineage(project->lineage, node);
}

void
leave_for_unknown_sql(Check *check, const DbtNode *node, const DbtNode *cause)
{
	const char *why = lineage_of(check->project, cause)->unknown_reason;
	Str name = name_in_dbt(cause);
	char *reason = cause == node ?
					   psprintf("its SQL is unknown (%s).", why) :
					   psprintf("the SQL of %.*s is unknown (%s).", STR_ARGS(name), why);

	leave_unexamined(check, node, reason)->cause = cause;
}
