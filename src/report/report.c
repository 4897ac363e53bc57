/*
 * report.c
 *		dbt_state_render and dbt_state_report: the order of the parts, and their space.
 */
#include "postgres.h"

#include "report/report.h"
#include "review/document.h"
#include "util/call.h"

/* GitHub takes 65,536 characters in a comment, and whoever posts it adds a little. */
#define REPORT_BUDGET 64000

/* In bytes, for each of the two folded lists at the end. */
#define APPENDIX_BUDGET 5000

/* For the line that says how much a listing left out, and for a fold's tags. */
#define MARGIN 300

static int
space_left(const StringInfoData *out)
{
	return REPORT_BUDGET - MARGIN - out->len;
}

static void
append_if_it_fits(StringInfo out, const char *block)
{
	if ((int64) strlen(block) <= space_left(out))
		appendStringInfoString(out, block);
}

/* The parts come in the order of their worth, and each gets what the earlier ones leave. */
static Datum
render(Json review)
{
	Document document = read_document(review);
	Listing differences;
	bool is_complete;
	StringInfoData out;

	initStringInfo(&out);
	append_headline(&out, &document);
	append_failures(&out, &document);
	append_origin_lines(&out, &document);
	append_other_findings(&out, &document);
	append_plan(&out, &document);
	append_later_sql(&out, &document);

	differences =
		list_differences(&document, WITH_ILLUSTRATIONS, space_left(&out), &is_complete);
	if (!is_complete)
		differences = list_differences(&document, FACTS_ONLY, space_left(&out), &is_complete);
	append_listing(&out, &differences);

	append_if_it_fits(&out, list_identical_models(
								&document, Min(APPENDIX_BUDGET, space_left(&out) - MARGIN)));
	append_if_it_fits(
		&out, list_changed_nodes(&document, Min(APPENDIX_BUDGET, space_left(&out) - MARGIN)));
	if (is_complete && !verdict_passes(document.verdict))
		append_if_it_fits(&out, draw_graph(&document));
	return str_to_datum(str_of_buffer(&out));
}

SQL_FUNCTION(dbt_state_render);

Datum
dbt_state_render(PG_FUNCTION_ARGS)
{
	require_argument(fcinfo, 0, "review");
	return render(json_root(PG_GETARG_JSONB_P(0)));
}

SQL_FUNCTION(dbt_state_report);

Datum
dbt_state_report(PG_FUNCTION_ARGS)
{
	return render(review_of_call(fcinfo));
}
