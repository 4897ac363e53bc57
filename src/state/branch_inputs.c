/*
 * branch_inputs.c
 *		The CTEs and columns that feed a branch, and that a first build does not show.
 *
 * No manifest has the compiled SQL of such a branch, so they are followed by their names.
 */
#include "postgres.h"

#include "state/template_words.h"

/* Does the word stand where a query names a table, or is it a string as ref() takes one? */
static bool
may_name_table(const SplitTemplate *template, int position)
{
	int before = position - (is_sql_word(template, position - 1, "\"") ? 2 : 1);

	return word_at(template, position)->kind == JINJA_STRING ||
		   is_sql_word(template, before, "from") || is_sql_word(template, before, "join");
}

/* What the words after some point of a template name. */
typedef struct LaterUses
{
	StrMap *in_branch;
	StrMap *outside_branches;
	StrMap *tables_outside_branches;
	int depth; /* in parentheses, at that point */

	/* A SELECT outside the branches has no "*", so it may drop a column. */
	bool has_column_list;

	/* The words in the last such list of a CTE or of the final query.  NULL if there is none.
	 */
	StrMap *last_column_list;
} LaterUses;

/* If this word closes a CTE that only a branch reads, where that starts.  Else NOT_FOUND. */
static int
start_of_branch_cte(const SplitTemplate *template, const LaterUses *uses, int position)
{
	int start = word_at(template, position)->opened_at;
	Str cte = start == NOT_FOUND ? (Str){"", 0} : cte_opened_at(template, start);

	if (cte.len > 0 && strmap_get(uses->in_branch, cte) != NOT_FOUND &&
		strmap_get(uses->tables_outside_branches, cte) == NOT_FOUND)
		return start;
	return NOT_FOUND;
}

/* Can the column that this word names be missing from the result of a first build? */
static bool
may_be_dropped(const SplitTemplate *template, const LaterUses *uses, int position)
{
	Str name = sql_name_at(template, position);
	bool is_in_cte = word_at(template, position)->cte.len > 0;

	/* Other CTEs may pass it on or filter by it, and still it does not come out. */
	if (is_in_cte && uses->last_column_list &&
		strmap_get(uses->last_column_list, name) == NOT_FOUND)
		return true;
	return (uses->has_column_list || !is_in_cte) &&
		   strmap_get(uses->outside_branches, name) == NOT_FOUND;
}

/*
 * If this word ends "expression AS name" in a CTE or subquery, and only a branch shows that
 * column, where the expression starts.  Else NOT_FOUND.
 */
static int
start_of_branch_column(const SplitTemplate *template, const LaterUses *uses, int position)
{
	int start = position;

	if (uses->depth == 0 || !is_sql_word(template, position - 1, "as") ||
		!(is_sql_word(template, position + 1, ",") ||
		  is_sql_word(template, position + 1, "from")) ||
		strmap_get(uses->in_branch, sql_name_at(template, position)) == NOT_FOUND ||
		!may_be_dropped(template, uses, position))
		return NOT_FOUND;

	while (start > 0 && !is_sql_word(template, start - 1, ",") &&
		   !is_sql_word(template, start - 1, "select"))
	{
		int opened_at = word_at(template, start - 1)->opened_at;

		CHECK_FOR_INTERRUPTS();
		start = opened_at == NOT_FOUND ? start - 1 : opened_at;
	}
	return start;
}

/* Is the word a "*" that stands for columns, and not one that multiplies or counts? */
static bool
is_star(const SplitTemplate *template, int position)
{
	return is_sql_word(template, position, "*") &&
		   (is_sql_word(template, position + 1, ",") ||
			is_sql_word(template, position + 1, "from"));
}

/* The names outside the branches between this SELECT and its FROM.  NULL if it has a star. */
static StrMap *
read_column_list(const SplitTemplate *template, int select)
{
	StrMap *names = strmap_create(8);
	int depth = 0;

	for (int at = select + 1; at < list_length(template->words) && depth >= 0; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_sql_word(template, at, "("))
			depth++;
		else if (is_sql_word(template, at, ")"))
			depth--;
		else if (depth == 0 && is_sql_word(template, at, "from"))
			break;
		else if (depth == 0 && is_star(template, at))
			return NULL;
		else if (word_at(template, at)->zone != ZONE_BRANCH)
			strmap_add(names, sql_name_at(template, at), 0);
	}
	return names;
}

static void
note_use(const SplitTemplate *template, LaterUses *uses, int position)
{
	const Word *word = word_at(template, position);
	Str name = sql_name_at(template, position);

	if (word->opened_at != NOT_FOUND)
		uses->depth++;
	else if (is_sql_word(template, position, "(") && uses->depth > 0)
		uses->depth--;

	if (word->zone == ZONE_BRANCH)
	{
		strmap_add(uses->in_branch, name, 0);
		return;
	}
	strmap_add(uses->outside_branches, name, 0);
	if (may_name_table(template, position))
		strmap_add(uses->tables_outside_branches, name, 0);
	if (is_sql_word(template, position, "select") &&
		!is_sql_word(template, position + 1, "*") &&
		!(is_sql_word(template, position + 2, ".") && is_sql_word(template, position + 3, "*")))
		uses->has_column_list = true;

	/* A deeper SELECT is a subquery, whose list need not decide what comes out. */
	if (is_sql_word(template, position, "select") && uses->last_column_list == NULL &&
		uses->depth == (word->cte.len > 0 ? 1 : 0))
		uses->last_column_list = read_column_list(template, position);
}

/*
 * The readers of a CTE or a column follow it, so this goes backward, and knows them all when it
 * comes to the definition's last word.
 */
void
add_what_branches_read(SplitTemplate *template)
{
	LaterUses uses = {.in_branch = strmap_create(8),
					  .outside_branches = strmap_create(8),
					  .tables_outside_branches = strmap_create(8)};
	int branch_start = list_length(template->words); /* of the last such part that was met */

	for (int at = list_length(template->words) - 1; at >= 0; at--)
	{
		int start = start_of_branch_cte(template, &uses, at);

		CHECK_FOR_INTERRUPTS();
		if (start == NOT_FOUND)
			start = start_of_branch_column(template, &uses, at);
		if (start != NOT_FOUND)
			branch_start = Min(branch_start, start);
		if (at >= branch_start)
			word_at(template, at)->zone = ZONE_BRANCH;
		note_use(template, &uses, at);
	}
}
