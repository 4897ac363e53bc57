/*
 * functions.c
 *		dbt_state_compare, and the arguments that dbt_state_report shares with it.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "review/review.h"
#include "warehouse/location.h"

enum
{
	ARG_PROD,
	ARG_PR,
	ARG_SELECTOR,
	ARG_EXCLUDE,
	ARG_SCHEMA_MAP,
	ARG_SAMPLE,
	ARG_RUN_RESULTS,
	ARG_SINCE,
	ARG_UNTIL
};

Review *
review_of_arguments(FunctionCallInfo fcinfo)
{
	Review *review = palloc0(sizeof(Review));

	review->comparison =
		compare_documents(optional_jsonb(fcinfo, ARG_PROD), optional_jsonb(fcinfo, ARG_PR));
	review->schema_map = read_schema_map(optional_jsonb(fcinfo, ARG_SCHEMA_MAP));
	review->sample = optional_count(fcinfo, ARG_SAMPLE, "sample", NO_LIMIT);
	review->given = (Span){optional_time(fcinfo, ARG_SINCE), optional_time(fcinfo, ARG_UNTIL)};
	check_given_span(review->given);
	review->extension_schema = get_func_namespace(fcinfo->flinfo->fn_oid);
	if (!PG_ARGISNULL(ARG_RUN_RESULTS))
		review->run_results = outcomes_read("run_results", PG_GETARG_JSONB_P(ARG_RUN_RESULTS),
											ARTIFACT_RUN_RESULTS);

	review->scope = (Scope){review->comparison->pr,
							NK_LISTED,
							INDIRECT_EAGER,
							ON_BREAK_WARN,
							.comparison = review->comparison,
							.run_results = review->run_results};
	review->selection = select_nodes(&review->scope, optional_text(fcinfo, ARG_SELECTOR),
									 optional_text(fcinfo, ARG_EXCLUDE));
	return review;
}

static char *
detail_of(const ModelResult *result)
{
	List *sentences = NIL;
	ListCell *cell;

	foreach(cell, result->notes)
	{
		const Note *note = lfirst(cell);

		sentences = lappend(sentences, psprintf("%s%s%s", note->phrase ? note->phrase : "",
												note->phrase && note->subject ? " " : "",
												note->subject ? note->subject : ""));
	}
	return sentences ? join_words(sentences, "; ") : NULL;
}

static void
emit_result(const ModelResult *result, void *fcinfo)
{
	Row row = {.count = 0};

	row_add_str(&row, result->node->owner.id);
	row_add_cstring(&row, status_name(result));
	row_add_cstring(&row, detail_of(result));
	if (result->key)
		row_add_cstrings(&row, result->key);
	else
		row_add_null(&row);
	row_add_cstring(&row, result->event_time);
	if (result->status == MODEL_COMPARED)
		row_add_summary(&row, &result->summary);
	else
		for (int i = 0; i < SUMMARY_COLUMN_COUNT; i++)
			row_add_null(&row);
	row_add_json(&row, result->samples);
	row_emit(&row, fcinfo);
}

SQL_FUNCTION(dbt_state_compare);

Datum
dbt_state_compare(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	review_models(review_of_arguments(fcinfo), emit_result, fcinfo);
	return (Datum) 0;
}
