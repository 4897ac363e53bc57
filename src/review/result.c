/*
 * result.c
 *		What came of comparing one model, as JSON.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/json.h"

#include "review/result.h"
#include "util/json_builder.h"

void
add_model_note(ModelResult *result, const char *note)
{
	result->notes = lappend(result->notes, unconstify(char *, note));
}

char *
joined_notes(const ModelResult *result)
{
	return result->notes ? join_words(result->notes, "; ") : NULL;
}

static const char *
status_name(const ModelResult *result)
{
	static const char *const names[] = {
		[MODEL_NEW] = "new",
		[MODEL_REMOVED] = "removed",
		[MODEL_EPHEMERAL] = "ephemeral",
		[MODEL_NOT_BUILT] = "not_built",
		[MODEL_BUILT_OTHERWISE] = "built_otherwise",
		[MODEL_BUILD_FAILED] = "build_failed",
		[MODEL_MISSING_IN_PROD] = "missing_in_prod",
		[MODEL_SAME_RELATION] = "same_relation",
		[MODEL_OTHER_DATABASE] = "other_database",
		[MODEL_ERROR] = "error",
		[MODEL_NOT_PREVIEWED] = "not_previewed",
		[MODEL_AS_COMPARED] = "as_compared",
		[MODEL_KNOWN_IDENTICAL] = "identical",
	};

	return result->status == MODEL_COMPARED ? diff_status_names[result->summary.status] :
											  names[result->status];
}

/* Adds it in ISO 8601 and UTC, or as null. */
static void
add_time(JsonBuilder *object, const char *key, OptionalTime time)
{
	const int utc = 0;

	json_add_text(object, key,
				  time.is_set ? JsonEncodeDateTime(NULL, TimestampTzGetDatum(time.value),
												   TIMESTAMPTZOID, &utc) :
								NULL);
}

List *
names_of_modified_columns(const DiffSummary *summary)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, summary->columns->compared)
		if (summary->modified_by_column[foreach_current_index(cell)] > 0)
			names = lappend(names, pstrdup(((Column *) lfirst(cell))->name));
	return names;
}

Json
changed_column_counts(const ModelResult *result)
{
	const DiffSummary *summary = &result->summary;
	JsonBuilder counts = {0};
	ListCell *cell;

	if (json_is_set(result->unpaired_changes))
		return result->unpaired_changes;
	json_begin_object(&counts);
	foreach(cell, summary->columns->compared)
	{
		int64 count = summary->modified_by_column[foreach_current_index(cell)];

		if (count > 0)
			json_add_integer(&counts, ((Column *) lfirst(cell))->name, count);
	}
	return json_end(&counts);
}

/* For each retyped column, prod's type and CI's. */
static Json
types_by_column(const DiffSummary *summary)
{
	JsonBuilder types = {0};
	ListCell *cell;

	json_begin_object(&types);
	foreach(cell, summary->columns->all)
	{
		const Column *column = lfirst(cell);

		if (column->is_chosen && column_change(column) == COLUMN_RETYPED)
			json_add_member(
				&types, column->name,
				json_of_cstrings(list_make2(unconstify(char *, column->type_names[PROD]),
											unconstify(char *, column->type_names[CI]))));
	}
	return json_end(&types);
}

List *
names_of_differing_columns(const DiffSummary *summary)
{
	return list_concat(list_concat(names_of_modified_columns(summary),
								   columns_with_change(summary, COLUMN_ADDED)),
					   list_concat(columns_with_change(summary, COLUMN_REMOVED),
								   columns_with_change(summary, COLUMN_RETYPED)));
}

static Json
summary_to_json(const ModelResult *result)
{
	const DiffSummary *summary = &result->summary;
	Span window = result->hides_window ? UNBOUNDED : summary->window.span;
	JsonBuilder object = {0};

	json_begin_object(&object);
	json_add_integer(&object, "prod_rows", summary->rows[PROD]);
	json_add_integer(&object, "ci_rows", summary->rows[CI]);
	for (int status = 0; status <= ROW_IDENTICAL; status++)
		json_add_integer(&object, row_status_names[status], summary->rows_by_status[status]);
	json_add_integer(&object, "nonunique_keys", summary->nonunique_keys);
	json_add_member(&object, "changed_columns", changed_column_counts(result));
	json_add_member(&object, "columns_added",
					json_of_cstrings(columns_with_change(summary, COLUMN_ADDED)));
	json_add_member(&object, "columns_removed",
					json_of_cstrings(columns_with_change(summary, COLUMN_REMOVED)));
	json_add_member(&object, "columns_retyped",
					json_of_cstrings(columns_with_change(summary, COLUMN_RETYPED)));
	json_add_member(&object, "column_types", types_by_column(summary));
	add_time(&object, "window_start", window.start);
	add_time(&object, "window_end", window.end);
	json_add_integer(&object, "prod_outside_window", summary->outside[PROD]);
	json_add_integer(&object, "ci_outside_window", summary->outside[CI]);
	return json_end(&object);
}

Json
model_result_to_json(const ModelResult *result)
{
	static const char *const counted[] = {
		"prod_rows",	 "ci_rows",			"identical",		   "modified",
		"added",		 "removed",			"nonunique_keys",	   "changed_columns",
		"columns_added", "columns_removed", "columns_retyped",	   "column_types",
		"window_start",	 "window_end",		"prod_outside_window", "ci_outside_window"};
	bool is_compared = result->status == MODEL_COMPARED;
	Json summary = is_compared ? summary_to_json(result) : MISSING_JSON;
	JsonBuilder object = {0};

	/* It was not run, so its rows were not counted, but none of them differs. */
	if (result->status == MODEL_KNOWN_IDENTICAL)
		summary = json_parse(
			"{\"modified\": 0, \"added\": 0, \"removed\": 0, \"changed_columns\": {}}");
	json_begin_object(&object);
	json_add_member(&object, "unique_id", json_of_str(result->node->identity.unique_id));
	json_add_text(&object, "status", status_name(result));
	json_add_text(&object, "detail", joined_notes(result));
	json_add_member(&object, "key", result->key ? json_of_cstrings(result->key) : MISSING_JSON);
	json_add_text(&object, "event_time", result->event_time);

	/* They are null for a model that was not compared. */
	for (Size i = 0; i < lengthof(counted); i++)
		json_add_member(&object, counted[i], json_get(summary, counted[i]));
	json_add_member(&object, "samples", is_compared ? result->samples : MISSING_JSON);
	json_add_text(&object, "renumbered_key", is_compared ? result->renumbered_key : NULL);
	json_add_member(&object, "profiles", is_compared ? result->profiles : MISSING_JSON);
	json_add_member(&object, "ignored_columns",
					is_compared ? json_of_cstrings(result->ignored_columns) : MISSING_JSON);
	return json_end(&object);
}
