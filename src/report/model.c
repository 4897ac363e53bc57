/*
 * model.c
 *		The details of one compared model.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "report/report.h"
#include "util/json_builder.h"

/* So that one wide model does not push out all the others. */
#define FACTS_BUDGET 2500
#define SAMPLES_BUDGET 6000
#define MAX_SAMPLE_VALUES 12

static char *
code_list(const List *names)
{
	List *spans = NIL;
	ListCell *cell;

	foreach(cell, names)
		spans = lappend(spans, code(str_from(lfirst(cell))));
	return join_words(spans, ", ");
}

static const char *
describe_end(OptionalTime time, const char *if_open)
{
	if (!time.is_set)
		return if_open;
	return DatumGetCString(DirectFunctionCall1(timestamp_out, TimestampGetDatum(time.value)));
}

static void
list_window(Listing *facts, const ModelResult *result)
{
	const DiffSummary *summary = &result->summary;
	Span span = summary->window.span;
	const char *column = code(str_from(result->event_time));

	if (span.start.is_set || span.end.is_set)
		listing_add(facts, psprintf("- Window: %s from %s to %s UTC.", column,
									describe_end(span.start, "the start"),
									describe_end(span.end, "the end")));
	else
		listing_add(facts, psprintf("- Window: none, because %s.",
									summary->window.is_disjoint ?
										psprintf("the sides do not overlap in %s", column) :
										psprintf("one side has no %s", column)));
	if (summary->outside[PROD] + summary->outside[CI] > 0)
		listing_add(facts,
					psprintf("- Outside the window, and not compared: %s in prod and %s in CI.",
							 counted(summary->outside[PROD], "row"),
							 figure(summary->outside[CI])));
	if (summary->window.ci_is_behind)
		listing_add(facts, "- **Prod has later rows than CI.** The change may have lost them.");
}

static void
list_columns(Listing *facts, const DiffSummary *summary)
{
	ListCell *cell;

	foreach(cell, summary->columns->all)
	{
		const Column *column = lfirst(cell);
		ColumnChange change = column->is_chosen ? column_change(column) : COLUMN_UNCHANGED;
		const char *name = code(str_from(column->name));

		if (change == COLUMN_RETYPED)
			listing_add(facts, psprintf("- Column %s was retyped from %s to %s.", name,
										code(str_from(column->type_names[PROD])),
										code(str_from(column->type_names[CI]))));
		else if (change != COLUMN_UNCHANGED)
			listing_add(facts, psprintf("- Column %s was %s.", name,
										change == COLUMN_ADDED ? "added" : "removed"));
	}
	foreach(cell, summary->columns->compared)
	{
		int64 count = summary->modified_by_column[foreach_current_index(cell)];

		if (count > 0)
			listing_add(facts, psprintf("- Rows modified in %s: %s.",
										code(str_from(((Column *) lfirst(cell))->name)),
										percentage(count, summary->rows[PROD])));
	}
}

/* Shows the members that "names" lists, or all of them if it is not set. */
static char *
describe_values(Json row, Json names)
{
	List *spans = NIL;

	foreach_json(item, json_is_set(names) ? names : row)
	{
		Str name = json_is_set(names) ? json_str(item.value) : item.key;
		Json value = json_member(row, name);
		Jsonb *document = DatumGetJsonbP(json_to_datum(value));

		if (item.index == MAX_SAMPLE_VALUES)
			return psprintf("%s and %d more", join_words(spans, " "), item.count - item.index);
		if (value.kind != JK_MISSING)
			spans = lappend(spans, code_in_table(str_from(
									   psprintf("%.*s: %s", STR_ARGS(name),
												JsonbToCString(NULL, &document->root, 0)))));
	}
	return join_words(spans, " ");
}

static void
append_samples(StringInfo out, const ModelResult *result)
{
	Listing table =
		listing_create("\n| Sample | Key | Prod | CI |\n|---|---|---|---|\n", SAMPLES_BUDGET);

	foreach_json(sample, result->samples)
	{
		Json changed = json_get(sample.value, "changed_columns");

		listing_add(&table,
					psprintf("| %.*s | %s | %s | %s |",
							 STR_ARGS(json_str(json_get(sample.value, "status"))),
							 result->key ? describe_values(json_get(sample.value, "row_key"),
														   MISSING_JSON) :
										   "",
							 describe_values(json_get(sample.value, "prod_row"), changed),
							 describe_values(json_get(sample.value, "ci_row"), changed)));
	}
	append_listing(out, &table, "`dbt_state_diff`");
}

const char *
describe_model(const ModelResult *result)
{
	Listing facts = listing_create("\n", FACTS_BUDGET);
	const DiffSummary *summary = &result->summary;
	StringInfoData out;

	if (result->event_time)
		list_window(&facts, result);
	if (result->key)
		listing_add(&facts, psprintf("- Key: %s.", code_list(result->key)));
	if (result->key && summary->nonunique_keys > 0)
		listing_add(&facts, psprintf("- **The key is not unique** for %s.",
									 counted(summary->nonunique_keys, "value")));
	list_columns(&facts, summary);

	initStringInfo(&out);
	append_listing(&out, &facts, "`dbt_state_compare`");
	append_samples(&out, result);

	if (out.len == 0)
		return "";

	/* Whoever lists this adds the last newline. */
	return psprintf("\n#### %s\n%.*s", code(result->node->owner.id), out.len - 1, out.data);
}
