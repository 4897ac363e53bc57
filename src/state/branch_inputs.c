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
	bool
		has_column_list; /* a SELECT outside the branches has no "*", so it may drop a column */
	int depth;			 /* in parentheses, at that point */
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

/* The same if it ends "expression AS name" in a CTE or subquery, and only a branch names it. */
static int
start_of_branch_column(const SplitTemplate *template, const LaterUses *uses, int position)
{
	bool may_be_dropped = uses->has_column_list || word_at(template, position)->cte.len == 0;
	int start = position;

	if (uses->depth == 0 || !may_be_dropped || !is_sql_word(template, position - 1, "as") ||
		!(is_sql_word(template, position + 1, ",") ||
		  is_sql_word(template, position + 1, "from")) ||
		strmap_get(uses->in_branch, sql_name_at(template, position)) == NOT_FOUND ||
		strmap_get(uses->outside_branches, sql_name_at(template, position)) != NOT_FOUND)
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
