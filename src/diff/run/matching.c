/*
 * matching.c
 *		The plain SQL that matches up the rows of two sides, where they are.
 *
 * Keys that each side has at most once are matched by a FULL JOIN.  The rows of any other key
 * are grouped, so that equal ones pair off.  The forms of the columns are named c0, c1 and so
 * on, with the key first.
 */
#include "postgres.h"

#include "diff/run/matching.h"
#include "engine/packing.h"
#include "util/alloc.h"

#define IS_IN_DOUBT "strpos(outcome, '" VALUES_IN_DOUBT "') > 0"

static int
column_count(const Matching *matching)
{
	return list_length(matching->plan->rows.columns);
}

static int
key_width(const Matching *matching)
{
	return rowspec_key_width(&matching->plan->rows);
}

static bool
has_key(const Matching *matching)
{
	return matching->plan->rows.key_count > 0;
}

Matching
matching_begin(const DiffPlan *plan)
{
	Matching matching = {.plan = plan};

	matching.allows_null_keys = matching.allows_repeated_keys = !has_key(&matching);
	matching.forms = alloc_array(ColumnForm, column_count(&matching));
	for (int i = 0; i < column_count(&matching); i++)
		matching.forms[i] = form_of_column(plan, i);
	return matching;
}

/* Repeats the pattern for each of these columns, with its number in place of every "#". */
static char *
for_columns(int start, int end, const char *pattern, const char *separator)
{
	StringInfoData sql;

	initStringInfo(&sql);
	for (int i = start; i < end; i++)
	{
		appendStringInfoString(&sql, i > start ? separator : "");
		for (const char *c = pattern; *c; c++)
			appendStringInfo(&sql, *c == '#' ? "%d" : "%c", *c == '#' ? i : *c);
	}
	return sql.data;
}

static char *
for_keys(const Matching *matching, const char *pattern)
{
	return for_columns(0, key_width(matching), pattern, ", ");
}

/* Arrays take two NULLs for equal, and unlike IS NOT DISTINCT FROM they can be hashed. */
static char *
same_key(const Matching *matching)
{
	return for_columns(0, key_width(matching),
					   matching->allows_null_keys ? "ARRAY[a.c#] = ARRAY[b.c#]" : "a.c# = b.c#",
					   " AND ");
}

bool
has_exact_forms(const Matching *matching, int count)
{
	for (int i = 0; i < count; i++)
		if (!matching->forms[i].is_exact)
			return false;
	return true;
}

/* The side's rows in the window, with one more output before the forms. */
static char *
side_sql(const Matching *matching, Side side, const char *first_output)
{
	const DiffPlan *plan = matching->plan;
	const Source *source = plan->columns->sources[side];
	List *outputs = list_make1(unconstify(char *, first_output));

	for (int i = 0; i < column_count(matching); i++)
		outputs = lappend(outputs, psprintf("%s AS c%d", matching->forms[i].sql[side], i));
	return source_select_text(
		source, (Select){.outputs = join_words(outputs, ", "),
						 .condition = rowspec_condition(&plan->rows, source->columns)});
}

static char *
tagged_side_sql(const Matching *matching, Side side)
{
	return side_sql(matching, side, psprintf("%d AS side", side));
}

char *
census_sql(const Matching *matching, Side side)
{
	return psprintf("SELECT count(*), count(*) FILTER (WHERE %s) FROM (%s) AS a",
					for_columns(0, key_width(matching), "c# IS NULL", " OR "),
					tagged_side_sql(matching, side));
}

/* A WITH that has the repeated keys, for rows_by_key_sql.  It is empty if they are not needed.
 */
static char *
with_repeated_keys(const Matching *matching)
{
	const char *keys = for_keys(matching, "c#");
	List *selects = NIL;

	if (!has_key(matching) || !matching->allows_repeated_keys)
		return pstrdup("");
	foreach_side(side)
		selects = lappend(selects,
						  psprintf("SELECT %s FROM (%s) AS a GROUP BY %s HAVING count(*) > 1",
								   keys, tagged_side_sql(matching, side), keys));
	return psprintf("WITH repeated AS MATERIALIZED (%s)", join_words(selects, " UNION "));
}

/* The side's rows whose keys repeat, or those whose keys do not. */
static char *
rows_by_key_sql(const Matching *matching, Side side, bool repeats)
{
	if (!has_key(matching) || !matching->allows_repeated_keys)
		return tagged_side_sql(matching, side);
	return psprintf(
		"SELECT * FROM (%s) AS a WHERE %s EXISTS (SELECT FROM repeated AS b WHERE %s)",
		tagged_side_sql(matching, side), repeats ? "" : "NOT", same_key(matching));
}

/* The outcome of two rows with one key, or NULL if they are identical.  Most are. */
static char *
outcome_of_pair(const Matching *matching)
{
	List *marks = NIL;

	if (key_width(matching) == column_count(matching))
		return pstrdup("");
	for (int i = key_width(matching); i < column_count(matching); i++)
		marks = lappend(marks, verdict_on_forms(&matching->forms[i], psprintf("a.c%d", i),
												psprintf("b.c%d", i)));
	return psprintf("WHEN %s THEN rtrim(array_to_string(ARRAY[%s], ''), '" VALUES_EQUAL "')",
					for_columns(key_width(matching), column_count(matching),
								"a.c# IS DISTINCT FROM b.c#", " OR "),
					join_words(marks, ", "));
}

/*
 * Gives the key and the outcome, for each key that does not repeat.  The outcome is NULL in
 * place of '', and for a row with no partner it ends in a space and the hash of its key.  That
 * makes it the only thing to group by, and cheap to hash for most rows.
 */
static char *
joined_keys_sql(const Matching *matching, bool wants_keys)
{
	const char *never_null = matching->allows_null_keys ? "side" : "c0";

	return psprintf(
		"SELECT %s CASE WHEN b.%s IS NULL THEN '- ' || hash_record_extended(ROW(%s), 0) "
		"WHEN a.%s IS NULL THEN '+ ' || hash_record_extended(ROW(%s), 0) %s END AS outcome "
		"FROM (%s) AS a FULL JOIN (%s) AS b ON %s %s",
		wants_keys ? psprintf("%s,", for_keys(matching, "coalesce(a.c#, b.c#) AS c#")) : "",
		never_null, for_keys(matching, "a.c#"), never_null, for_keys(matching, "b.c#"),
		outcome_of_pair(matching), rows_by_key_sql(matching, PROD, false),
		rows_by_key_sql(matching, CI, false), same_key(matching),
		matching->allows_repeated_keys ? "" :
										 psprintf("LIMIT " INT64_FORMAT, matching->most_pairs));
}

/*
 * Whether a group of equal rows may be another spelling of some other group.  Without a key the
 * two would then be one row that repeats, even if each has its partners.
 */
static char *
may_have_other_spelling(const Matching *matching)
{
	List *exact_columns = NIL;

	if (has_key(matching) || has_exact_forms(matching, column_count(matching)))
		return pstrdup("false");
	for (int i = 0; i < column_count(matching); i++)
		if (matching->forms[i].is_exact)
			exact_columns = lappend(exact_columns, psprintf("c%d", i));
	return psprintf("count(*) OVER (%s %s) > 1", exact_columns ? "PARTITION BY" : "",
					join_words(exact_columns, ", "));
}

/* Gives the key, prod_rows, ci_rows, pairs and the outcome, for each key that may repeat. */
static char *
grouped_keys_sql(const Matching *matching)
{
	const char *keys = for_keys(matching, "c#");
	const char *columns = for_columns(0, column_count(matching), "c#", ", ");
	const char *by_row =
		psprintf("SELECT %s, count(*) - sum(side) AS prod_rows, sum(side) AS ci_rows, "
				 "least(count(*) - sum(side), sum(side)) AS pairs "
				 "FROM (%s UNION ALL %s) AS a GROUP BY %s",
				 keys, rows_by_key_sql(matching, PROD, true),
				 rows_by_key_sql(matching, CI, true), columns);
	const char *by_key =
		psprintf("SELECT %s, sum(prod_rows) AS prod_rows, sum(ci_rows) AS ci_rows, "
				 "sum(pairs) AS pairs FROM (%s) AS a GROUP BY %s",
				 keys, by_row, keys);

	return psprintf("SELECT *, CASE WHEN %s THEN '" VALUES_IN_DOUBT "' "
					"WHEN prod_rows = pairs AND ci_rows = pairs THEN '' "
					"ELSE CASE WHEN ci_rows = pairs THEN '-' WHEN prod_rows = pairs THEN '+' "
					"ELSE '-+' END || '%s' END AS outcome FROM (%s) AS a",
					may_have_other_spelling(matching),
					has_exact_forms(matching, column_count(matching)) ? "" : VALUES_IN_DOUBT,
					has_key(matching) ? by_key : by_row);
}

/*
 * A key that repeats on one side and is not on the other multiplies no rows, so its hash has to
 * show it.  Where such keys are set apart, two equal hashes are only chance.
 */
static char *
count_joined_keys_sql(const Matching *matching)
{
	return psprintf(
		"SELECT outcome, sum(n) * (outcome <> '+')::int, sum(n) * (outcome <> '-')::int, "
		"sum(n) * (outcome NOT IN ('+', '-'))::int, "
		"count(*) FILTER (WHERE %s AND outcome IN ('+', '-') AND n > 1) "
		"FROM (SELECT split_part(coalesce(outcome, ''), ' ', 1) AS outcome, count(*) AS n "
		"FROM (%s) AS a GROUP BY a.outcome) AS a GROUP BY outcome",
		matching->allows_repeated_keys ? "false" : "true", joined_keys_sql(matching, false));
}

static char *
count_grouped_keys_sql(const Matching *matching)
{
	return psprintf("SELECT outcome, sum(prod_rows), sum(ci_rows), sum(pairs), "
					"count(*) FILTER (WHERE prod_rows > 1 OR ci_rows > 1) "
					"FROM (%s) AS a GROUP BY outcome",
					grouped_keys_sql(matching));
}

/* The union of those of the two queries that the matching needs. */
static char *
joined_and_grouped(const Matching *matching, char *joined, char *grouped)
{
	if (!matching->allows_repeated_keys)
		return joined;
	return has_key(matching) ? psprintf("%s UNION ALL %s", joined, grouped) : grouped;
}

char *
counting_sql(const Matching *matching)
{
	return psprintf("%s %s", with_repeated_keys(matching),
					joined_and_grouped(matching, count_joined_keys_sql(matching),
									   count_grouped_keys_sql(matching)));
}

/* The keys in doubt, and the first so many with each other kind of difference. */
static char *
wanted_keys_sql(const Matching *matching, int64 keys_of_each_kind)
{
	const char *keys = for_keys(matching, "c#");
	const char *outcomes = joined_and_grouped(
		matching,
		psprintf("SELECT %s, outcome FROM (%s) AS a", keys, joined_keys_sql(matching, true)),
		psprintf("SELECT %s, outcome FROM (%s) AS a", keys, grouped_keys_sql(matching)));

	if (keys_of_each_kind == 0)
		return psprintf("%s SELECT %s FROM (%s) AS a WHERE " IS_IN_DOUBT,
						with_repeated_keys(matching), keys, outcomes);
	return psprintf("%s SELECT %s FROM (SELECT *, row_number() OVER (PARTITION BY " IS_IN_DOUBT
					", substring(outcome FROM '^[-+]*') ORDER BY %s) AS place "
					"FROM (%s) AS a WHERE outcome <> '') AS a "
					"WHERE place <= " INT64_FORMAT " OR " IS_IN_DOUBT,
					with_repeated_keys(matching), keys, keys, outcomes, keys_of_each_kind);
}

char *
fetching_sql(const Matching *matching, int64 keys_of_each_kind)
{
	List *selects = NIL;

	foreach_side(side)
	{
		const char *packed = psprintf("decode('0%d', 'hex') || %s AS packed", side,
									  packed_row_sql(matching->plan->readings[side]->shown));

		selects = lappend(
			selects,
			psprintf(
				"SELECT packed FROM (%s) AS a WHERE EXISTS (SELECT FROM wanted AS b WHERE %s)",
				side_sql(matching, side, packed), same_key(matching)));
	}
	return psprintf("WITH wanted AS MATERIALIZED (%s) %s",
					wanted_keys_sql(matching, keys_of_each_kind),
					join_words(selects, " UNION ALL "));
}
