/*
 * rules_governance.c
 *		The rules on what others may rely on: public models and exposures.
 */
#include "postgres.h"

#include "audit/rule_functions.h"

void
examine_public_contract(Check *check, const DbtNode *model)
{
	if (facts_of(check->project, model)->is_public && !node_enforces_contract(model))
		report_finding(check, model, NIL);
}

void
examine_public_documentation(Check *check, const DbtNode *model)
{
	const NodeFacts *facts = facts_of(check->project, model);
	List *gaps = NIL;

	if (!facts->is_public)
		return;
	if (!facts->is_described)
		gaps = relate_word(gaps, str_from("description"));
	if (json_size(node_columns(model)) == 0)
		gaps = relate_word(gaps, str_from("columns"));
	foreach_json(column, node_columns(model))
		if (!is_column_described(model, column.value))
			gaps = relate_word(
				gaps, str_from(psprintf("columns.%.*s.description", STR_ARGS(column.key))));
	report_if_related(check, model, sorted_once(gaps));
}

void
examine_exposure_access(Check *check, const DbtNode *exposure)
{
	const AuditedProject *project = check->project;
	List *hidden = NIL;

	foreach_neighbor(parent, &project->parents, exposure->index)
		if ((node_at(project, *parent)->kind & NK_READABLE) &&
			!project->facts[*parent].is_public)
			hidden = relate_node(hidden, node_at(project, *parent));
	report_if_related(check, exposure, hidden);
}
