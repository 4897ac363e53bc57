/*
 * profile.c
 *		By how much a column changed.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "report/report.h"
#include "util/json_builder.h"

#define MAX_BINS 16
#define MAX_TOP_VALUES 3

/* Two estimates that are nearer than this may be of one count. */
#define NOISE_OF_ESTIMATE 0.1

/* Of a pair in a profile. */
enum
{
	IN_PROD,
	IN_CI
};

/* It goes by the name alone: id, or one that ends in _id, _key or _sk. */
static bool
is_identifier(Str column)
{
	Str last_word = str_rest(column, str_find_last(column, "_") + 1);

	if (str_equal_nocase(last_word, str_from("id")))
		return true;
	return last_word.len < column.len && (str_equal_nocase(last_word, str_from("key")) ||
										  str_equal_nocase(last_word, str_from("sk")));
}

Json
profile_of_column(Json model, Str column)
{
	static const char *const quantities[] = {"sum",			"sum_change", "mean",
											 "mean_change", "median",	  NULL};
	Json profile = json_member(json_get(model, "profiles"), column);
	JsonBuilder kept = {0};

	if (profile.kind != JK_OBJECT || !is_identifier(column))
		return profile;
	json_begin_object(&kept);
	foreach_json(measure, profile)
		if (choice_index(quantities, measure.key) == NOT_FOUND)
			json_add_member(&kept, str_to_cstring(measure.key), measure.value);
	return json_end(&kept);
}

static float8
number_at(Json pair, int side)
{
	return json_to_float(json_value_at(pair, side));
}

/* Takes a member such as "sum_change".  NULL if it did not move, or was not measured. */
static char *
describe_move(Json move)
{
	if (json_get(move, "relative").kind == JK_NUMBER && !member_is(move, "direction", "same"))
		return format_change(json_to_float(json_get(move, "relative")));
	if (member_is(move, "direction", "up"))
		return "up";
	if (member_is(move, "direction", "down"))
		return "down";
	return member_is(move, "direction", "changed") ? "changed" : NULL;
}

/* How the column's total changed.  NULL if it has none. */
static char *
describe_total(Json profile)
{
	Json move = json_get(profile, "sum_change");
	Json mean = json_get(profile, "mean_change");
	char *total = describe_move(move);

	if (total == NULL)
		return member_is(move, "direction", "same") ? "the same" : NULL;

	/* The two part ways when the number of values changes. */
	if (mean.kind == JK_NUMBER && json_to_float(mean) != 0 &&
		strcmp(format_change(json_to_float(mean)), total) != 0)
		return psprintf("%s (mean %s)", total, format_change(json_to_float(mean)));
	return total;
}

static char *
share_of_nulls(Json profile, Json model, int side)
{
	return format_share(
		number_at(json_get(profile, "nulls"), side) /
		(float8) Max(count_in(model, side == IN_PROD ? "prod_rows" : "ci_rows"), 1));
}

static bool
has_other_nulls(Json profile)
{
	return number_at(json_get(profile, "nulls"), IN_PROD) !=
		   number_at(json_get(profile, "nulls"), IN_CI);
}

static char *
describe_nulls(Json profile, Json model)
{
	char *prod = share_of_nulls(profile, model, IN_PROD);

	return has_other_nulls(profile) ?
			   psprintf("%s to %s", prod, share_of_nulls(profile, model, IN_CI)) :
			   prod;
}

/* Estimates must differ by more than their noise. */
static bool
has_other_distinct_count(Json profile)
{
	float8 prod = number_at(json_get(profile, "distinct"), IN_PROD);
	float8 ci = number_at(json_get(profile, "distinct"), IN_CI);
	float8 noise = json_get(profile, "estimated").kind == JK_TRUE ? NOISE_OF_ESTIMATE : 0;

	return Max(prod, ci) > Min(prod, ci) * (1 + noise);
}

static char *
describe_distinct(Json profile)
{
	Json counts = json_get(profile, "distinct");
	const char *about = json_get(profile, "estimated").kind == JK_TRUE ? "about " : "";
	char *prod = format_count(count_of_json(json_value_at(counts, IN_PROD)));

	if (!has_other_distinct_count(profile))
		return psprintf("%s%s", about, prod);
	return psprintf("%s%s to %s", about, prod,
					format_count(count_of_json(json_value_at(counts, IN_CI))));
}

/* How the lowest and the highest value moved.  Empty if they were not measured. */
static char *
describe_range(Json profile)
{
	char *lowest = describe_move(json_get(profile, "min_change"));
	char *highest = describe_move(json_get(profile, "max_change"));

	if (lowest && highest)
		return psprintf("min %s, max %s", lowest, highest);
	if (lowest || highest)
		return psprintf("%s %s", lowest ? "min" : "max", lowest ? lowest : highest);
	return json_is_set(json_get(profile, "min_change")) ? "the same" : "";
}

/*
 * An empty bin gets the lowest bar, and any other a higher one.  Outside UTF-8, where the
 * blocks may not exist, ASCII stands in for them.
 */
static char *
draw_bars(Json bins, float8 tallest)
{
	static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	static const char *const letters[] = {"_", ".", ":", "-", "=", "+", "*", "#"};
	const char *const *bars = GetDatabaseEncoding() == PG_UTF8 ? blocks : letters;
	const int steps = lengthof(blocks) - 2;
	StringInfoData text;

	initStringInfo(&text);
	for (int bin = 0; bin < Min(json_size(bins), MAX_BINS); bin++)
	{
		float8 rows = (float8) count_of_json(json_value_at(bins, bin));

		appendStringInfoString(&text,
							   bars[rows > 0 ? 1 + (int) (steps * rows / tallest + 0.5) : 0]);
	}
	return code_span_in_table(str_of_buffer(&text));
}

char *
draw_histograms(Json profile)
{
	Json histograms = json_get(profile, "histogram");
	float8 tallest = 1;
	char *prod;
	char *ci;

	foreach_json(side, histograms)
		foreach_json(bin, side.value)
			tallest = Max(tallest, (float8) count_of_json(bin.value));
	prod = draw_bars(json_value_at(histograms, IN_PROD), tallest);
	ci = draw_bars(json_value_at(histograms, IN_CI), tallest);
	return strcmp(prod, ci) == 0 ? "" : psprintf("%s %s", prod, ci);
}

char *
summarize_profile(Json profile, Json model)
{
	char *total = describe_total(profile);

	if (has_other_nulls(profile) && strcmp(share_of_nulls(profile, model, IN_PROD),
										   share_of_nulls(profile, model, IN_CI)) != 0)
		return psprintf("NULLs from %s", describe_nulls(profile, model));
	if (total)
		return psprintf("total %s", total);
	return has_other_distinct_count(profile) ?
			   psprintf("distinct values from %s", describe_distinct(profile)) :
			   NULL;
}

char *
profile_cells(Json profile, Json model)
{
	char *total = describe_total(profile);

	if (profile.kind != JK_OBJECT)
		return " | | | ";
	return psprintf("%s | %s | %s | %s", total ? total : "", describe_nulls(profile, model),
					describe_distinct(profile), describe_range(profile));
}

/* Takes one side's value of a measure, or its array of top values. */
static char *
describe_value(Json value)
{
	List *top = NIL;

	if (value.kind != JK_ARRAY)
		return json_is_set(value) ? code_span_in_table(str_from(json_to_cstring(value))) : "";
	foreach_json(item, value)
		if (item.index < MAX_TOP_VALUES)
			top = lappend(top,
						  psprintf("%s (%s)",
								   code_span_in_table(json_str(json_get(item.value, "value"))),
								   format_count(count_in(item.value, "count"))));
	return join_words(top, ", ");
}

void
list_profiled_values(Listing *table, const char *column, Json profile)
{
	static const char *const measures[][2] = {
		{"sum", "total"}, {"mean", "mean"}, {"median", "median"},
		{"min", "min"},	  {"max", "max"},	{"top_values", "top values"}};

	for (Size i = 0; i < lengthof(measures); i++)
	{
		Json pair = json_get(profile, measures[i][0]);
		char *prod = describe_value(json_value_at(pair, IN_PROD));
		char *ci = describe_value(json_value_at(pair, IN_CI));

		if (strcmp(prod, ci) != 0)
			listing_add(table,
						psprintf("| %s | %s | %s | %s |", column, measures[i][1], prod, ci));
	}
}
