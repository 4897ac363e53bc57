/*
 * headline.c
 *		The first line of a report: the verdict, and the counts behind it.
 */
#include "postgres.h"

#include "report/report.h"

/* By ReviewVerdict.  Scripts take a report that opens with "No " for a pass. */
static const char *const headlines[] = {"Build failed",		   "Differences found",
										"Not fully checked",   "Accepted differences only",
										"No data differences", "No models to compare",
										"No changes"};

StaticAssertDecl(lengthof(headlines) == VERDICT_NO_CHANGES + 1,
				 "each verdict needs a headline");

static int
count_findings(const Document *document, FindingKind kind)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, document->findings)
	{
		CHECK_FOR_INTERRUPTS();
		count += ((Finding *) lfirst(cell))->kind == kind;
	}
	return count;
}

/* Counts only the nodes that state:impacted selects, and those that are removed. */
static int
count_changes(const Document *document, const char *change)
{
	int count = 0;

	foreach_json(node, document->nodes)
		count += member_is(node.value, "change", change) &&
				 json_get(node.value, "impacted").kind == JK_TRUE;
	return count;
}

static int
count_models(const Document *document, const char *standing)
{
	int count = 0;

	foreach_json(model, document->models)
		count += member_is(model.value, "standing", standing);
	return count;
}

static int64
count_rows_left_out(const Document *document)
{
	int64 rows = 0;

	foreach_json(model, document->models)
		rows += count_in(model.value, "prod_outside_window") +
				count_in(model.value, "ci_outside_window");
	return rows;
}

/* Appends a phrase such as "2 nodes failed", unless the count is 0. */
static List *
add_fact(List *facts, int64 count, const char *noun, const char *predicate)
{
	return count > 0 ? lappend(facts, psprintf("%s%s", count_of(count, noun), predicate)) :
					   facts;
}

void
append_headline(StringInfo out, const Document *document)
{
	int different = count_models(document, "differs");
	int moved = count_models(document, "data_moved");
	int compared = different + moved + count_models(document, "same");
	List *facts = NIL;

	facts = add_fact(facts, count_findings(document, FINDING_NODE_FAILED), "node", " failed");
	facts = add_fact(facts, count_findings(document, FINDING_BROKEN), "node", " would fail");
	facts = add_fact(facts, count_findings(document, FINDING_STEP_FAILED), "step", " failed");
	facts = add_fact(facts, count_findings(document, FINDING_DEFERRAL_PROBLEM), "parent",
					 " cannot be read");
	if (document->nodes.kind == JK_ARRAY)
		facts = lappend(facts, psprintf("%s added, %s modified, %s removed",
										count_of(count_changes(document, "added"), "node"),
										format_count(count_changes(document, "modified")),
										format_count(count_changes(document, "removed"))));
	facts = add_fact(facts, count_findings(document, FINDING_CONTRACT_BROKEN),
					 "breaking change", "");
	if (compared > 0)
		facts = lappend(facts, psprintf("data differs in %s of %s", format_count(different),
										count_of(compared, "compared model")));
	facts = add_fact(facts, moved, "model", " with data that moved");
	facts = add_fact(facts, count_rows_left_out(document), "row", " left out by the window");
	facts = add_fact(facts,
					 count_models(document, "unchecked") +
						 count_findings(document, FINDING_NOT_SELECTED) +
						 count_findings(document, FINDING_DOWNSTREAM_NOT_COMPARED),
					 "model", " not checked");
	facts = add_fact(facts, json_size(json_get(document->root, "spared")), "model",
					 " spared a build");
	facts = add_fact(facts, count_findings(document, FINDING_CHECK_LOOSENED), "model",
					 " compared less strictly than before");
	facts =
		add_fact(facts, count_findings(document, FINDING_AUDIT_ERROR), "new audit error", "");
	if (count_findings(document, FINDING_ONLY_PREVIEWED) > 0)
		facts = lappend(facts, "a preview, so dbt's tests have not run");

	appendStringInfo(out, "**%s:** %s.\n", headlines[document->verdict],
					 join_words(facts, "; "));
}
