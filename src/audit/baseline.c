/*
 * baseline.c
 *		Which findings are new.
 */
#include "postgres.h"

#include "audit/baseline.h"
#include "util/alloc.h"

/* The items of one related list that another does not have, in their order. */
static List *
related_not_in(const List *related, const List *known)
{
	StrMap *is_known = strmap_create(list_length(known));
	List *unknown = NIL;
	ListCell *cell;

	foreach(cell, known)
		strmap_add(is_known, *(Str *) lfirst(cell), 0);
	foreach(cell, related)
	{
		CHECK_FOR_INTERRUPTS();
		if (strmap_get(is_known, *(Str *) lfirst(cell)) == NOT_FOUND)
			unknown = lappend(unknown, lfirst(cell));
	}
	return unknown;
}

/* Cuts the finding down to what is new about it, and says whether anything is. */
static bool
reduce_to_new(AuditFinding *finding, const AuditFinding *old)
{
	if (finding->size > 0)
		return finding->size > old->size;
	finding->related = related_not_in(finding->related, old->related);
	return finding->related != NIL;
}

/*
 * Flags, by node index, the nodes that the baseline could not examine and that have not
 * changed. Whatever is wrong with one of those is taken to have been wrong before.
 */
static bool *
flag_presumed_old(const AuditedProject *project, const Check *baseline)
{
	bool *is_presumed_old = alloc_array(bool, project->manifest->node_count);
	ListCell *cell;

	foreach(cell, baseline->unexamined)
	{
		const DbtNode *node =
			counterpart_of(baseline->project, ((Unexamined *) lfirst(cell))->node);

		CHECK_FOR_INTERRUPTS();
		if (node)
			is_presumed_old[node->index] = !differs_from_counterpart(project, node);
	}
	return is_presumed_old;
}

/* The check's findings that are new, each cut down to what is new about it. */
static List *
new_findings(const Check *check, const Check *baseline, const bool *is_presumed_old)
{
	StrMap *positions = strmap_create(list_length(baseline->findings));
	List *findings = NIL;
	ListCell *cell;

	foreach(cell, baseline->findings)
		strmap_add(positions, ((AuditFinding *) lfirst(cell))->key,
				   foreach_current_index(cell));
	foreach(cell, check->findings)
	{
		AuditFinding *finding = lfirst(cell);
		int position = strmap_get(positions, finding->key);

		CHECK_FOR_INTERRUPTS();
		if (finding->node && is_presumed_old[finding->node->index])
			continue;
		if (position == NOT_FOUND ||
			reduce_to_new(finding, list_nth(baseline->findings, position)))
			findings = lappend(findings, finding);
	}
	return findings;
}

void
keep_only_new(Check *check, const Check *baseline)
{
	const bool *is_presumed_old = flag_presumed_old(check->project, baseline);
	List *unexamined = NIL;
	ListCell *cell;

	Assert(check->rule == baseline->rule && baseline->project->is_baseline);
	check->findings = new_findings(check, baseline, is_presumed_old);

	/* Nor is it new that such a node cannot be examined, unless what prevents that has changed.
	 */
	foreach(cell, check->unexamined)
	{
		Unexamined *gap = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (!is_presumed_old[gap->node->index] ||
			differs_from_counterpart(check->project, gap->cause))
			unexamined = lappend(unexamined, gap);
	}
	check->unexamined = unexamined;
}
