/*
 * nodes.c
 *		The parts of the report that come from the manifests alone.
 */
#include "postgres.h"

#include "report/report.h"
#include "state/changes.h"
#include "state/contract.h"

static void
append_breaking_changes(NodeReport *report, const Comparison *comparison)
{
	Listing listing = listing_create(
		"\n### Breaking changes\n\n| Model | Severity | Change |\n|---|---|---|\n",
		LISTING_BUDGET);
	ListCell *cell;
	ListCell *break_cell;

	foreach(cell, broken_contracts(comparison))
	{
		const BrokenContract *contract = lfirst(cell);

		report->breaking += list_length(contract->breaks);
		foreach(break_cell, contract->breaks)
			listing_add(
				&listing,
				psprintf("| %s | %s | %s |", code_in_table(contract->id),
						 contract->is_error ? "error" : "warning",
						 code_in_table(str_from(((Break *) lfirst(break_cell))->detail))));
	}
	append_listing(&report->text, &listing, "`dbt_state_breaking_changes`");
}

static void
list_changed(NodeReport *report, Listing *listing, Comparison *comparison, NodeKinds kinds)
{
	ListCell *cell;

	foreach(cell, removed_nodes(comparison, kinds))
	{
		report->removed++;
		listing_add(listing, psprintf("| %s | removed | |",
									  code_in_table(((DbtNode *) lfirst(cell))->owner.id)));
	}
	foreach(cell, nodes_by_id(comparison->pr, kinds))
	{
		const DbtNode *node = lfirst(cell);
		Reasons reasons = impact_on(comparison, node);
		bool is_new = reasons == REASON_NEW;

		CHECK_FOR_INTERRUPTS();
		if (reasons == 0)
			continue;
		*(is_new ? &report->added : &report->modified) += 1;
		report->changed.marks[node->index] = (Mark){SELECTED, AS_MATCH, node->index, 0};
		listing_add(listing, psprintf("| %s | %s | %s |", code_in_table(node->owner.id),
									  is_new ? "added" : "modified",
									  is_new ? "" : join_words(reason_names(reasons), ", ")));
	}
}

typedef struct Missed
{
	Comparison *comparison;
	Listing listing;
	int count;
} Missed;

static void
list_missed(Missed *missed, Str id, Reason reason, const char *field)
{
	missed->count++;
	listing_add(&missed->listing, psprintf("| %s | %s | %s |", code_in_table(id),
										   (char *) linitial(reason_names(reason)),
										   field ? code_in_table(str_from(field)) : ""));
}

/* A node that dbt selects anyway is not missed. */
static void
read_change(const Change *change, void *argument)
{
	Missed *missed = argument;

	if (change->kind != CHANGE_REMOVED &&
		comparison_verdict(missed->comparison,
						   manifest_node(missed->comparison->pr, change->id))
				.modified == 0)
		list_missed(missed, change->id, change->reason, change->field);
}

static void
append_missed(NodeReport *report, Comparison *comparison)
{
	Missed missed = {
		comparison,
		listing_create(
			"\n### Changes that `state:modified` misses\n\n| Node | Reason | Field |\n|---|---|---|\n",
			LISTING_BUDGET),
		0};

	foreach_dbt_node(seed, comparison->pr, NK_SEED)
		if (impact_on(comparison, seed) & REASON_UNVERIFIABLE)
			list_missed(&missed, seed->owner.id, REASON_UNVERIFIABLE, NULL);
	read_node_changes(comparison, read_change, &missed);
	report->missed = missed.count;
	append_listing(&report->text, &missed.listing, "`dbt_state_changes`");
}

NodeReport
report_nodes(Comparison *comparison)
{
	NodeReport report = {.changed = node_set_create(comparison->pr)};
	Listing changed = listing_create(
		"\n### Changed nodes\n\n| Node | Change | Reasons |\n|---|---|---|\n", LISTING_BUDGET);

	initStringInfo(&report.text);
	append_breaking_changes(&report, comparison);

	/* Tests are many, so they are the first to be left out. */
	list_changed(&report, &changed, comparison, NK_ANY & ~NK_TEST);
	list_changed(&report, &changed, comparison, NK_TEST);
	append_listing(&report.text, &changed, "`dbt_state_changes`");

	append_missed(&report, comparison);
	return report;
}
