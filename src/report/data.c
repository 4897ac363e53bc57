/*
 * data.c
 *		The overview of the compared models, and the list of what was not checked.
 */
#include "postgres.h"

#include "report/report.h"

#define OVERVIEW_HEAD \
	"\n### Data\n\n| Model | Status | Rows in prod | Rows in CI | Modified | Added | Removed |\n" \
	"|---|---|--:|--:|--:|--:|--:|\n"

typedef struct Collector
{
	DataReport *report;
	MemoryContext context;

	/* What needs a look comes first, so that it is the last to be left out. */
	Listing notable;
	Listing unremarkable;
	Listing gaps;
	Listing caveats;
} Collector;

static char *
overview_line(const ModelResult *result)
{
	const DiffSummary *summary = &result->summary;
	const char *id = code_in_table(result->node->owner.id);

	if (result->status != MODEL_COMPARED)
		return psprintf("| %s | %s | | | | | |", id, status_name(result));
	return psprintf("| %s | %s | %s | %s | %s | %s | %s |", id, status_name(result),
					figure(summary->rows[PROD]), figure(summary->rows[CI]),
					percentage(summary->rows_by_status[ROW_MODIFIED], summary->rows[PROD]),
					percentage(summary->rows_by_status[ROW_ADDED], summary->rows[CI]),
					percentage(summary->rows_by_status[ROW_REMOVED], summary->rows[PROD]));
}

static void
list_notes(Listing *listing, const ModelResult *result)
{
	List *sentences = NIL;
	ListCell *cell;

	if (result->status == MODEL_COMPARED && result->summary.status == DIFF_NO_OVERLAP)
		sentences = list_make1("the two sides have no event times in common");
	foreach(cell, result->notes)
	{
		const Note *note = lfirst(cell);

		sentences =
			lappend(sentences,
					psprintf("%s%s%s", note->phrase ? note->phrase : "the comparison failed:",
							 note->subject ? " " : "",
							 note->subject ? code(str_from(note->subject)) : ""));
	}
	if (sentences != NIL)
		listing_add(listing, psprintf("- %s: %s.", code(result->node->owner.id),
									  join_words(sentences, "; ")));
}

static void
keep_details(Collector *collector, const ModelResult *result)
{
	DataReport *report = collector->report;
	const char *text = report->detail_bytes < REPORT_BUDGET ? describe_model(result) : NULL;
	MemoryContext caller = MemoryContextSwitchTo(collector->context);

	if (text == NULL)
		report->omitted_details++;
	else if (text[0] != '\0')
	{
		report->details = lappend(report->details, pstrdup(text));
		report->detail_bytes += (int) strlen(text);
	}
	MemoryContextSwitchTo(caller);
}

static void
collect(const ModelResult *result, void *argument)
{
	Collector *collector = argument;
	DataReport *report = collector->report;
	DiffStatus status = result->summary.status;
	bool is_compared = result->status == MODEL_COMPARED && status != DIFF_NO_OVERLAP;
	bool differs = is_compared && status != DIFF_IDENTICAL;
	bool is_one_sided = result->status == MODEL_NEW || result->status == MODEL_REMOVED;
	bool is_unchecked = !is_compared && !is_one_sided && result->status != MODEL_EPHEMERAL;

	report->new_or_removed += is_one_sided;
	report->compared += is_compared;
	report->different += differs;
	report->unchecked += is_unchecked;
	listing_add(differs || is_unchecked ? &collector->notable : &collector->unremarkable,
				overview_line(result));
	list_notes(is_unchecked ? &collector->gaps : &collector->caveats, result);
	if (differs || (result->status == MODEL_COMPARED && result->event_time))
		keep_details(collector, result);
}

static void
list_unselected(Collector *collector, const Review *review, NodeSet changed)
{
	NodeSet affected =
		graph_walk(&review->selection.graph, changed, AS_DOWNSTREAM, UNLIMITED_DEPTH);
	ListCell *cell;

	foreach(cell, nodes_by_id(review->comparison->pr, NK_BUILT))
	{
		const DbtNode *node = lfirst(cell);

		if (!node_set_has(affected, node->index) ||
			node_set_has(review->selection.set, node->index) || node_is_ephemeral(node) ||
			comparison_verdict(review->comparison, node).is_new)
			continue;
		*(node_set_has(changed, node->index) ? &collector->report->unchecked :
											   &collector->report->downstream) += 1;
		listing_add(&collector->gaps,
					psprintf("- %s: it %s, but was not selected.", code(node->owner.id),
							 node_set_has(changed, node->index) ? "changed" :
																  "is downstream of a change"));
	}
}

static void
append_joined(StringInfo out, Listing *first, const Listing *second)
{
	str_append(&first->lines, str_of_buffer(&second->lines));
	first->omitted += second->omitted;
	append_listing(out, first, "`dbt_state_compare`");
}

DataReport
report_data(const Review *review, NodeSet changed)
{
	DataReport report = {0};
	Collector collector = {&report,
						   CurrentMemoryContext,
						   listing_create(OVERVIEW_HEAD, LISTING_BUDGET),
						   listing_create("", LISTING_BUDGET / 2),
						   listing_create("\n### Not checked\n\n", LISTING_BUDGET),
						   listing_create("", LISTING_BUDGET / 2)};

	review_models(review, collect, &collector);
	list_unselected(&collector, review, changed);

	initStringInfo(&report.overview);
	initStringInfo(&report.gaps);
	append_joined(&report.overview, &collector.notable, &collector.unremarkable);
	append_joined(&report.gaps, &collector.gaps, &collector.caveats);
	return report;
}
