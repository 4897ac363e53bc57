/*
 * differences.c
 *		How one compared model differs.
 */
#include "postgres.h"

#include "report/report.h"
#include "util/json_builder.h"

/* In bytes, for the parts of one model, so that a wide one cannot push out all the others. */
#define FACTS_BUDGET 2500
#define COLUMNS_BUDGET 4000
#define SAMPLES_BUDGET 6000
#define MAX_SAMPLE_VALUES 12
#define MAX_NAMED_COLUMNS 3

static bool
has_differing_status(Json model)
{
	return member_is(model, "status", "different") || member_is(model, "status", "ci_behind") ||
		   member_is(model, "status", "rows_left_out");
}

/*
 * The model's rerun if that found a difference, which is free of data that moved, and otherwise
 * the model itself.
 */
static Json
counts_to_show(Json model)
{
	return has_differing_status(json_get(model, "preview")) ? json_get(model, "preview") :
															  model;
}

bool
model_differs(Json model)
{
	return !member_is(model, "standing", "spared") &&
		   has_differing_status(counts_to_show(model));
}

typedef struct ChangedColumn
{
	Str name;
	int64 rows;
} ChangedColumn;

static int
compare_changed_columns(const ListCell *a, const ListCell *b)
{
	const ChangedColumn *first = lfirst(a);
	const ChangedColumn *second = lfirst(b);

	CHECK_FOR_INTERRUPTS();
	if (first->rows != second->rows)
		return first->rows > second->rows ? -1 : 1;
	return str_compare(first->name, second->name);
}

/* The column with the most changed rows comes first. */
static List *
changed_columns_of(Json model)
{
	Json counts = json_get(model, "changed_columns");
	List *columns = NIL;

	foreach_json(count, counts.kind == JK_OBJECT ? counts : MISSING_JSON)
	{
		ChangedColumn *column = palloc(sizeof(ChangedColumn));

		*column = (ChangedColumn){count.key, count_in(counts, str_to_cstring(count.key))};
		columns = lappend(columns, column);
	}
	list_sort(columns, compare_changed_columns);
	return columns;
}

/* Such as "217 (4.3%)". */
static char *
rows_and_share(int64 rows, int64 all)
{
	return psprintf("%s (%s)", format_count(rows),
					format_share((float8) rows / (float8) Max(all, 1)));
}

/* Appends a phrase such as "3 rows added (1.0%)", if any were.  Both names are of members. */
static List *
add_row_fact(List *facts, Json model, const char *status, const char *out_of)
{
	int64 rows = count_in(model, status);

	if (rows == 0)
		return facts;
	return lappend(facts, psprintf("%s %s (%s)", count_of(rows, "row"), status,
								   format_share((float8) rows /
												(float8) Max(count_in(model, out_of), 1))));
}

/* Appends a phrase such as "column `a` removed", if any was.  It names "limit" at most. */
static List *
add_column_fact(List *facts, Json model, const char *change, int limit)
{
	List *names = json_words(json_get(model, psprintf("columns_%s", change)));

	if (names == NIL)
		return facts;
	return lappend(facts, psprintf("%s %s %s", list_length(names) == 1 ? "column" : "columns",
								   code_spans(names, limit), change));
}

/* Takes ChangedColumns, at least one.  It says by how much the first of them changed. */
static char *
summarize_columns(Json model, const List *columns)
{
	const ChangedColumn *largest = linitial(columns);
	int64 rows = Max(count_in(model, "modified"), largest->rows);
	char *size = summarize_profile(profile_of_column(model, largest->name), model);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, columns)
		names = lappend(names, str_to_cstring(((ChangedColumn *) lfirst(cell))->name));
	if (size)
		size = list_length(names) == 1 ? psprintf(", %s", size) :
										 psprintf(" (%s: %s)", code_span(largest->name), size);
	return psprintf("%s changed in %s of the rows%s", code_spans(names, MAX_NAMED_COLUMNS),
					format_share((float8) rows / (float8) Max(count_in(model, "prod_rows"), 1)),
					size ? size : "");
}

char *
summarize_model(Json entry)
{
	Json model = counts_to_show(entry);
	List *columns = changed_columns_of(model);
	List *facts = NIL;

	if (json_is_set(json_get(model, "renumbered_key")))
		facts = lappend(facts, "the same rows under other ids");
	if (columns != NIL)
		facts = lappend(facts, summarize_columns(model, columns));

	/* With no key, a changed row is also one removed and one added. */
	if (columns == NIL || json_is_set(json_get(model, "key")) ||
		count_in(model, "prod_rows") != count_in(model, "ci_rows"))
	{
		facts = add_row_fact(facts, model, "removed", "prod_rows");
		facts = add_row_fact(facts, model, "added", "ci_rows");
	}
	facts = add_column_fact(facts, model, "removed", MAX_NAMED_COLUMNS);
	facts = add_column_fact(facts, model, "retyped", MAX_NAMED_COLUMNS);
	facts = add_column_fact(facts, model, "added", MAX_NAMED_COLUMNS);
	return facts ? join_words(facts, "; ") : "one side has rows beyond the other's event times";
}

/* "2026-01-17T00:00:00+00:00" becomes "2026-01-17 00:00:00". */
static char *
window_end_text(Json time, const char *if_open)
{
	char *text = str_to_cstring(json_str(time));
	char *separator = strchr(text, 'T');
	char *offset = strchr(text, '+');

	if (text[0] == '\0')
		return pstrdup(if_open);
	if (separator)
		*separator = ' ';
	if (offset)
		*offset = '\0';
	return code_span(str_from(text));
}

/* Empty if the review gives neither, as when they are personal data. */
static const char *
describe_window_ends(Json model)
{
	Json start = json_get(model, "window_start");
	Json end = json_get(model, "window_end");

	if (!json_is_set(start) && !json_is_set(end))
		return "";
	return psprintf(", from %s to %s UTC,", window_end_text(start, "the start"),
					window_end_text(end, "the end"));
}

char *
describe_comparison(Json model)
{
	int64 prod_outside = count_in(model, "prod_outside_window");
	int64 ci_outside = count_in(model, "ci_outside_window");
	List *ignored = json_words(json_get(model, "ignored_columns"));
	List *facts = NIL;

	if (prod_outside + ci_outside > 0)
		facts =
			lappend(facts, psprintf("the window on %s%s left out %s of prod and %s of CI",
									code_span(json_str(json_get(model, "event_time"))),
									describe_window_ends(model), count_of(prod_outside, "row"),
									format_count(ci_outside)));
	if (json_is_set(json_get(model, "key")) && count_in(model, "nonunique_keys") > 0)
		facts = lappend(facts, psprintf("**the key is not unique** for %s",
										count_of(count_in(model, "nonunique_keys"), "value")));
	if (ignored != NIL && !json_is_set(json_get(model, "renumbered_key")))
		facts = lappend(facts, psprintf("no two builds agree on %s, which %s left out",
										code_spans(ignored, MAX_SAMPLE_VALUES),
										list_length(ignored) == 1 ? "was" : "were"));
	if (json_is_set(json_get(model, "detail")))
		facts = lappend(facts, escaped_prose(json_str(json_get(model, "detail"))));
	return join_words(facts, "; ");
}

/* Capitalizes the phrase in place, and returns a copy with a full stop. */
static char *
as_sentence(char *phrase)
{
	phrase[0] = (char) pg_ascii_toupper((unsigned char) phrase[0]);
	return psprintf("%s.", phrase);
}

/* Appends a list of what happened to the rows and columns, and of how they were compared. */
static void
append_facts(StringInfo out, Json model, bool is_rerun)
{
	Listing facts = listing_create("\n", FACTS_BUDGET);
	List *key = json_words(json_get(model, "key"));
	char *comparison = describe_comparison(model);
	List *rows = NIL;
	List *columns = NIL;

	rows = add_row_fact(rows, model, "modified", "prod_rows");
	rows = add_row_fact(rows, model, "added", "ci_rows");
	rows = add_row_fact(rows, model, "removed", "prod_rows");
	if (rows != NIL)
		listing_add(
			&facts,
			psprintf(
				is_rerun ?
					"- Of %s from the old SQL and %s from the new, on today's data%s%s: %s." :
					"- Of %s in prod and %s in CI%s%s: %s.",
				count_of(count_in(model, "prod_rows"), "row"),
				format_count(count_in(model, "ci_rows")), key ? ", paired by " : "",
				code_spans(key, MAX_SAMPLE_VALUES), join_words(rows, ", ")));

	columns = add_column_fact(columns, model, "removed", MAX_SAMPLE_VALUES);
	columns = add_column_fact(columns, model, "added", MAX_SAMPLE_VALUES);
	if (columns != NIL)
		listing_add(&facts, psprintf("- %s", as_sentence(join_words(columns, "; "))));
	foreach_json(column, json_get(model, "column_types"))
		listing_add(&facts,
					psprintf("- Column %s retyped from %s to %s.", code_span(column.key),
							 code_span(json_str(json_value_at(column.value, 0))),
							 code_span(json_str(json_value_at(column.value, 1)))));
	if (comparison[0] != '\0')
		listing_add(&facts, psprintf("- %s", as_sentence(comparison)));
	append_listing(out, &facts);
}

/* Appends a table of the changed columns, and one of their values if the review has any. */
static void
append_columns(StringInfo out, Json model, Verbosity verbosity)
{
	List *columns = changed_columns_of(model);
	Listing values = listing_create(VALUES_TABLE_HEAD, COLUMNS_BUDGET);
	Listing table;
	bool has_histogram = false;
	bool is_estimated = false;
	ListCell *cell;

	foreach(cell, columns)
		has_histogram |= draw_histograms(profile_of_column(
							 model, ((ChangedColumn *) lfirst(cell))->name))[0] != '\0';
	table = listing_create(
		psprintf(
			"\n| Column | Rows changed | Total | NULLs | Distinct | Range |%s\n|---|--:|--:|---|---|---|%s\n",
			has_histogram ? " Prod, then CI |" : "", has_histogram ? "---|" : ""),
		COLUMNS_BUDGET);
	foreach(cell, columns)
	{
		const ChangedColumn *column = lfirst(cell);
		Json profile = profile_of_column(model, column->name);
		const char *name = code_span_in_table(column->name);

		listing_add(&table,
					psprintf("| %s | %s | %s |%s", name,
							 rows_and_share(column->rows, count_in(model, "prod_rows")),
							 profile_cells(profile, model),
							 has_histogram ? psprintf(" %s |", draw_histograms(profile)) : ""));
		if (verbosity == WITH_ILLUSTRATIONS)
			list_profiled_values(&values, name, profile);
		is_estimated |= json_get(profile, "estimated").kind == JK_TRUE;
	}
	append_listing(out, &table);
	append_listing(out, &values);
	if (is_estimated)
		appendStringInfoString(
			out,
			"\n*Distinct counts, histograms, medians and top values are estimated from a sample.*\n");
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

		if (item.index == MAX_SAMPLE_VALUES)
			return psprintf("%s and %d more", join_words(spans, " "), item.count - item.index);
		if (value.kind != JK_MISSING)
			spans = lappend(spans, code_span_in_table(str_from(psprintf(
									   "%.*s: %s", STR_ARGS(name), json_to_cstring(value)))));
	}
	return join_words(spans, " ");
}

/* Always one of our own words, so that it needs no escaping. */
static const char *
status_of_sample(Json sample)
{
	if (member_is(sample, "status", "modified"))
		return "modified";
	return member_is(sample, "status", "added") ? "added" : "removed";
}

static void
append_samples(StringInfo out, Json model)
{
	Listing table =
		listing_create("\n| Sample | Key | Prod | CI |\n|---|---|---|---|\n", SAMPLES_BUDGET);
	bool has_key = json_is_set(json_get(model, "key"));

	foreach_json(sample, json_get(model, "samples"))
	{
		Json changed = json_get(sample.value, "changed_columns");
		Json key = has_key ? json_get(sample.value, "row_key") : MISSING_JSON;

		listing_add(&table,
					psprintf("| %s | %s | %s | %s |", status_of_sample(sample.value),
							 describe_values(key, MISSING_JSON),
							 describe_values(json_get(sample.value, "prod_row"), changed),
							 describe_values(json_get(sample.value, "ci_row"), changed)));
	}
	append_listing(out, &table);
}

char *
describe_model(Json entry, Verbosity verbosity)
{
	Json model = counts_to_show(entry);
	Json preview = json_get(entry, "preview");
	StringInfoData out;

	initStringInfo(&out);
	if (member_is(preview, "status", "not_previewed") || member_is(preview, "status", "error"))
		appendStringInfo(&out,
						 "\nPart of this may be data that moved. It could not be rerun: %s.\n",
						 escaped_prose(json_str(json_get(preview, "detail"))));
	append_facts(&out, model, has_differing_status(preview));
	append_columns(&out, model, verbosity);
	if (verbosity == WITH_ILLUSTRATIONS)
		append_samples(&out, model);
	return pnstrdup(out.data, Max(0, out.len - 1));
}
