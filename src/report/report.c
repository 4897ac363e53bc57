/*
 * report.c
 *		dbt_state_report: the verdict, and the order of the parts.
 */
#include "postgres.h"

#include "util/settings.h"
#include "report/report.h"

/* More would not fit. */
#define MAX_SAMPLE 200

/* pg_dbt_state reads the exit status off the opening words. */
static char *
verdict_of(const Review *review, const NodeReport *nodes, const DataReport *data)
{
	int changed = nodes->added + nodes->modified + nodes->removed;
	const char *headline = "No data differences";
	List *facts = NIL;

	if (data->different > 0 || data->new_or_removed > 0 || nodes->breaking > 0)
		headline = "Differences found";
	else if (data->unchecked > 0 || is_same_invocation(review->comparison))
		headline = "Not fully checked";
	else if (changed == 0 && nodes->missed == 0)
		headline = "No changes";
	else if (data->compared == 0)
		headline = "No models to compare";

	facts = lappend(facts,
					psprintf("%s added, %s modified, %s removed", counted(nodes->added, "node"),
							 figure(nodes->modified), figure(nodes->removed)));
	if (nodes->breaking > 0)
		facts = lappend(facts, counted(nodes->breaking, "breaking change"));
	if (data->compared > 0)
		facts = lappend(facts, psprintf("data differs in %s of %s", figure(data->different),
										counted(data->compared, "compared model")));
	if (data->unchecked > 0)
		facts = lappend(facts, psprintf("%s not compared", counted(data->unchecked, "model")));
	if (data->downstream > 0)
		facts = lappend(
			facts, psprintf("%s not selected", counted(data->downstream, "downstream model")));
	return psprintf("**%s:** %s.\n", headline, join_words(facts, "; "));
}

static void
append_details(StringInfo out, const DataReport *data, int budget)
{
	Listing details = listing_create("", budget);
	ListCell *cell;

	foreach(cell, data->details)
		listing_add(&details, lfirst(cell));
	details.omitted += data->omitted_details;
	append_listing(out, &details, "`dbt_state_compare`");
}

SQL_FUNCTION(dbt_state_report);

Datum
dbt_state_report(PG_FUNCTION_ARGS)
{
	Review *review = review_of_arguments(fcinfo);
	int level = pin_output_settings();
	NodeReport nodes = report_nodes(review->comparison);
	DataReport data;
	StringInfoData out;

	review->sample = Min(review->sample, MAX_SAMPLE);
	data = report_data(review, nodes.changed);

	initStringInfo(&out);
	appendStringInfoString(&out, verdict_of(review, &nodes, &data));
	if (is_same_invocation(review->comparison))
		appendStringInfoString(
			&out, "\n> [!WARNING]\n> Both manifests come from one invocation of dbt.\n");
	appendStringInfoString(&out, nodes.text.data);
	append_graph(&out, review, nodes.changed);
	appendStringInfoString(&out, data.overview.data);
	append_details(&out, &data, REPORT_BUDGET - out.len - data.gaps.len);
	appendStringInfoString(&out, data.gaps.data);
	restore_settings(level);
	return str_to_datum(str_of_buffer(&out));
}
