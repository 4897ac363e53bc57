/*
 * functions.c
 *		The SQL functions that compare, preview and review the models of a pull request.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "review/assessment.h"
#include "review/document.h"
#include "review/error_text.h"
#include "review/models.h"
#include "review/needs.h"
#include "util/json_builder.h"

/* The most rows that a document samples for each status of a model.  No report fits more. */
#define MAX_REVIEW_SAMPLE 200

/* Of dbt_state_review. */
#define REVIEW_ARGUMENT_COUNT 11

/*
 * All these functions take the arguments of dbt_state_review, in its order.  A preview has no
 * run_results and no rerun, and those that give only rows end before accept.
 */
static ReviewRequest
read_request(FunctionCallInfo fcinfo, ReviewMethod method)
{
	ReviewRequest request = {.method = method};
	int next = 0;

	request.prod = optional_jsonb(fcinfo, next++);
	request.pr = optional_jsonb(fcinfo, next++);
	request.selector = optional_text(fcinfo, next++);
	request.exclude = optional_text(fcinfo, next++);
	request.schema_map = optional_jsonb(fcinfo, next++);
	request.sample = optional_count(fcinfo, next++, "sample", NO_LIMIT);
	if (method != REVIEW_PREVIEW)
		request.run_results = optional_jsonb(fcinfo, next++);
	request.given.start = optional_time(fcinfo, next++);
	request.given.end = optional_time(fcinfo, next++);
	if (next < PG_NARGS())
		request.accept = optional_text(fcinfo, next++);
	if (next < PG_NARGS() && bool_argument(fcinfo, next, "rerun"))
		request.method = REVIEW_BUILD_AND_RERUN;
	return request;
}

/* Adds the JSON value to the row, as the type that the SQL function declares. */
static void
add_declared_column(ResultRow *row, const FormData_pg_attribute *column, Json value)
{
	Oid input;
	Oid parameter;

	if (!json_is_set(value))
		row_add_null(row);
	else if (column->atttypid == JSONBOID)
		row_add_json(row, value);
	else if (column->atttypid == TEXTARRAYOID)
		row_add_cstrings(row, json_words(value));
	else
	{
		getTypeInputInfo(column->atttypid, &input, &parameter);
		row_add(row, OidInputFunctionCall(input, str_to_cstring(json_scalar_text(value)),
										  parameter, -1));
	}
}

/*
 * A ResultReader that returns the result as a row.  The columns are taken by name from its
 * JSON, so that a review's "models" cannot disagree with these rows.
 */
static void
emit_result(const ModelResult *result, void *argument)
{
	FunctionCallInfo fcinfo = argument;
	TupleDesc columns = ((ReturnSetInfo *) fcinfo->resultinfo)->setDesc;
	Json model = model_result_to_json(result);
	ResultRow row = {.count = 0};

	for (int i = 0; i < columns->natts; i++)
	{
		const FormData_pg_attribute *column = TupleDescAttr(columns, i);

		add_declared_column(&row, column, json_get(model, NameStr(column->attname)));
	}
	row_emit(&row, fcinfo);
}

static Datum
review_as_rows(FunctionCallInfo fcinfo, ReviewMethod method)
{
	const Review *review = review_begin(read_request(fcinfo, method));

	InitMaterializedSRF(fcinfo, 0);
	compare_models(review, emit_result, fcinfo);
	review_end(review);
	return (Datum) 0;
}

static Json
review_as_document(FunctionCallInfo fcinfo, ReviewMethod method)
{
	ReviewRequest request = read_request(fcinfo, method);
	const Review *review;
	Json document;

	request.wants_profiles = true;
	request.sample = Min(request.sample, MAX_REVIEW_SAMPLE);
	review = review_begin(request);
	document = review_document(assess_review(review));
	review_end(review);
	return document;
}

Json
review_of_call(FunctionCallInfo fcinfo)
{
	require_declared_arguments(fcinfo, REVIEW_ARGUMENT_COUNT);
	return review_as_document(fcinfo, REVIEW_BUILD);
}

SQL_FUNCTION(dbt_state_compare);

Datum
dbt_state_compare(PG_FUNCTION_ARGS)
{
	return review_as_rows(fcinfo, REVIEW_BUILD);
}

SQL_FUNCTION(dbt_state_preview);

Datum
dbt_state_preview(PG_FUNCTION_ARGS)
{
	return review_as_rows(fcinfo, REVIEW_PREVIEW);
}

SQL_FUNCTION(dbt_state_review_preview);

Datum
dbt_state_review_preview(PG_FUNCTION_ARGS)
{
	return json_to_datum(review_as_document(fcinfo, REVIEW_PREVIEW));
}

SQL_FUNCTION(dbt_state_review);

Datum
dbt_state_review(PG_FUNCTION_ARGS)
{
	return json_to_datum(review_of_call(fcinfo));
}

/* The nodes of pr with these unique_ids. */
static List *
read_nodes(const Review *review, const StrArray *ids)
{
	List *nodes = NIL;

	for (int i = 0; i < ids->count; i++)
	{
		const DbtNode *node = manifest_node(review->manifests->pr, ids->items[i]);

		CHECK_FOR_INTERRUPTS();
		if (node == NULL || !node->enabled)
			bad_argument(errmsg("pr has no node \"%.*s\"", STR_ARGS(ids->items[i])));
		nodes = lappend(nodes, unconstify(DbtNode *, node));
	}
	return sort_by_id(nodes);
}

SQL_FUNCTION(dbt_state_needs);

Datum
dbt_state_needs(PG_FUNCTION_ARGS)
{
	bool may_run = bool_argument(fcinfo, 5, "rerun");
	const StrArray *ids = optional_words(fcinfo, 2, "nodes");
	const Review *review;
	const Need *needs;
	List *nodes;
	ListCell *cell;

	require_argument(fcinfo, 2, "nodes");

	/* No rows would read as "nothing needs a build". */
	if (ids->count == 0)
		bad_argument(errmsg("nodes must not be empty"));
	review =
		review_begin((ReviewRequest){.method = may_run ? REVIEW_BUILD_AND_RERUN : REVIEW_BUILD,
									 .prod = optional_jsonb(fcinfo, 0),
									 .pr = optional_jsonb(fcinfo, 1),
									 .selector = "state:affected",
									 .run_results = optional_jsonb(fcinfo, 3),
									 .schema_map = optional_jsonb(fcinfo, 4)});
	nodes = read_nodes(review, ids);
	needs = find_needs(review, nodes, find_built_tables(review), NULL);

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, nodes)
	{
		const DbtNode *node = lfirst(cell);
		ResultRow row = {.count = 0};

		row_add_str(&row, node->identity.unique_id);
		row_add_cstring(&row, need_names[needs[node->index]]);
		row_emit(&row, fcinfo);
	}
	review_end(review);
	return (Datum) 0;
}

/* Reads the argument "findings".  It allows only the kinds that a review cannot find itself. */
static List *
read_outside_findings(const Jsonb *argument)
{
	static const char *const kinds[] = {"step_failed",	 "deferral_problem", "audit_error",
										"audit_warning", "old_baseline",	 NULL};
	const Identity identity = {"findings", {"", 0}};
	Json array = argument ? json_root(argument) : MISSING_JSON;
	List *findings = NIL;

	if (argument && array.kind != JK_ARRAY)
		bad_argument(errmsg("findings must be an array"));
	foreach_json(item, require_each(&identity, "findings", array, JK_OBJECT))
	{
		Str kind = json_str(required_member(&identity, item.value, "kind", JK_STRING));

		require_choice("the kind of a finding", kinds, kind);
		findings =
			lappend(findings, make_finding(finding_kind_named(kind),
										   json_str(checked_member(&identity, item.value,
																   "unique_id", JK_STRING)),
										   str_to_cstring(json_str(required_member(
											   &identity, item.value, "detail", JK_STRING)))));
	}
	return findings;
}

/* A Finding for each failure in the runs.  Their successes prove nothing here. */
static List *
read_later_failures(const Jsonb *argument, bool may_quote_errors)
{
	List *findings = NIL;
	ListCell *cell;

	foreach(cell, read_runs(argument))
	{
		const Outcomes *run = lfirst(cell);

		for (const Outcome *outcome = run->items; outcome < run->items + run->count; outcome++)
		{
			CHECK_FOR_INTERRUPTS();
			if (is_failure(outcome))
				findings = lappend(
					findings, make_finding(FINDING_NODE_FAILED, outcome->identity.unique_id,
										   describe_failed_outcome(outcome, may_quote_errors)));
		}
	}
	return findings;
}

SQL_FUNCTION(dbt_state_amend_review);

Datum
dbt_state_amend_review(PG_FUNCTION_ARGS)
{
	Json document;
	bool may_quote_errors;

	require_argument(fcinfo, 0, "review");
	document = json_root(PG_GETARG_JSONB_P(0));
	may_quote_errors = optional_count(fcinfo, 3, "sample", NO_LIMIT) > 0 &&
					   json_get(document, "has_personal_data").kind == JK_FALSE;
	return json_to_datum(amend_document(
		document,
		list_concat(read_outside_findings(optional_jsonb(fcinfo, 1)),
					read_later_failures(optional_jsonb(fcinfo, 2), may_quote_errors))));
}
