/*
 * plan.c
 *		What the deploy will do beyond the usual.
 */
#include "postgres.h"

#include "report/report.h"

/* For each line.  The findings have the rest. */
#define MAX_NAMES 12

/* The lines in their order.  Kinds that follow one another may share a label. */
static const struct
{
	FindingKind kind;
	const char *label;
} plan_lines[] = {
	{FINDING_REFRESHED, "Refreshed, once"},
	{FINDING_HISTORY_LOST, "Old rows or values dropped from"},
	{FINDING_VIEW_DROPPED, "Views outside dbt dropped with"},
	{FINDING_MODEL_REMOVED, "Left behind in production"},
	{FINDING_MODEL_NOW_EPHEMERAL, "Left behind in production"},
	{FINDING_MODEL_MOVED, "Left behind in production"},
	{FINDING_DEFAULT_SELECTOR, "Left behind in production"},
	{FINDING_CHANGE_IGNORED, "Left without the change"},
	{FINDING_OLD_ROWS_KEPT, "Left with the rows that the old code made"},
};

bool
is_only_in_plan(FindingKind kind)
{
	return kind == FINDING_REFRESHED || kind == FINDING_OLD_ROWS_KEPT;
}

/* Adds the name of each node that has such a finding.  Those of one node follow one another. */
static List *
add_names(List *names, const Document *document, FindingKind kind)
{
	ListCell *cell;

	foreach(cell, document->findings)
	{
		const Finding *finding = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (finding->kind == kind && finding->name &&
			(names == NIL || strcmp(llast(names), finding->name) != 0))
			names = lappend(names, unconstify(char *, finding->name));
	}
	return names;
}

void
append_plan(StringInfo out, const Document *document)
{
	const char *title = "\n### The deploy\n\n";
	List *names = NIL;

	for (size_t i = 0; i < lengthof(plan_lines); i++)
	{
		const char *label = plan_lines[i].label;

		names = add_names(names, document, plan_lines[i].kind);
		if (names == NIL ||
			(i + 1 < lengthof(plan_lines) && strcmp(plan_lines[i + 1].label, label) == 0))
			continue;
		appendStringInfo(out, "%s- **%s:** %s.\n", title, label, code_spans(names, MAX_NAMES));
		title = "";
		names = NIL;
	}
}
