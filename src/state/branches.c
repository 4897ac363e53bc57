/*
 * branches.c
 *		Which parts of a template run only under some condition, and whether those were edited.
 *
 * A template is compared as a row of words, from its Jinja and its SQL, each with its zone.
 */
#include "postgres.h"

#include "state/template_words.h"
#include "util/alloc.h"

#define IN_ZONE(zone) (1 << (zone))
#define IN_BRANCHES (IN_ZONE(ZONE_BRANCH) | IN_ZONE(ZONE_DELEGATED))

static bool
has_branch(const SplitTemplate *template)
{
	ListCell *cell;

	foreach(cell, template->words)
		if (((const Word *) lfirst(cell))->zone == ZONE_BRANCH)
			return true;
	return false;
}

SplitTemplate *
split_template(Str code, Str package, const Conditions *conditions, Condition condition)
{
	SplitTemplate *template = palloc0(sizeof(SplitTemplate));
	JinjaTokens tokens = jinja_tokens(code);
	List *mentions = mentions_in_tokens(tokens, package);
	const Zone *zones = find_zones(tokens, mentions, conditions, condition);
	bool *is_in_branch = alloc_array(bool, tokens.count);
	int position = 0;
	ListCell *cell;

	Assert(condition == CONDITION_EARLIER_RUN || condition == CONDITION_TARGET);
	read_template_words(template, tokens, zones);
	find_ctes(template);
	if (has_branch(template))
		add_what_branches_read(template);

	/* Each token of Jinja is a word, and they are in the same order. */
	foreach(cell, template->words)
	{
		const Word *word = lfirst(cell);

		while (position < tokens.count && tokens.items[position].kind == JINJA_TEXT)
			position++;
		if (position < tokens.count && word->text.data == tokens.items[position].text.data)
			is_in_branch[position++] = word->zone == ZONE_BRANCH;
	}
	foreach(cell, mentions)
		if (is_in_branch[((const Mention *) lfirst(cell))->position])
			template->mentions_in_branches =
				lappend(template->mentions_in_branches, lfirst(cell));
	return template;
}

List *
mentions_in_branches(const SplitTemplate *template)
{
	return template->mentions_in_branches;
}

bool
branches_hold_string(const SplitTemplate *template, Str text)
{
	ListCell *cell;

	foreach(cell, template->words)
	{
		const Word *word = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (word->zone == ZONE_BRANCH && word->kind == JINJA_STRING &&
			str_equal(word->text, text))
			return true;
	}
	return false;
}

/* The Words of some zones, which are given as IN_ZONE bits. */
static List *
words_in(const SplitTemplate *template, int zones)
{
	List *words = NIL;
	ListCell *cell;

	foreach(cell, template->words)
	{
		CHECK_FOR_INTERRUPTS();
		if (IN_ZONE(((const Word *) lfirst(cell))->zone) & zones)
			words = lappend(words, lfirst(cell));
	}
	return words;
}

/* Do those zones hold the same words in the same order? */
static bool
same_words(const SplitTemplate *prod, const SplitTemplate *pr, int zones)
{
	List *before = words_in(prod, zones);
	List *after = words_in(pr, zones);
	ListCell *left;
	ListCell *right;

	forboth(left, before, right, after)
	{
		const Word *a = lfirst(left);
		const Word *b = lfirst(right);

		CHECK_FOR_INTERRUPTS();
		if (a->kind != b->kind || !str_equal(a->text, b->text))
			return false;
	}
	return list_length(before) == list_length(after);
}

/*
 * Did a branch move into another CTE that was there before?  Renaming its own, or wrapping it,
 * is no move.
 */
static bool
branch_has_moved(const SplitTemplate *prod, const SplitTemplate *pr)
{
	List *before = words_in(prod, IN_BRANCHES);
	List *after = words_in(pr, IN_BRANCHES);
	ListCell *left;
	ListCell *right;

	forboth(left, before, right, after)
	{
		Str from = ((const Word *) lfirst(left))->cte;
		Str to = ((const Word *) lfirst(right))->cte;

		CHECK_FOR_INTERRUPTS();
		if (!str_equal(from, to) && strmap_get(prod->ctes, to) != NOT_FOUND &&
			strmap_get(pr->ctes, from) != NOT_FOUND)
			return true;
	}
	return false;
}

bool
branches_differ(const SplitTemplate *prod, const SplitTemplate *pr)
{
	/* Whatever else changed, all that runs along with the branches is as it was. */
	if (same_words(prod, pr, IN_ZONE(ZONE_ALWAYS) | IN_BRANCHES))
		return false;
	if (!same_words(prod, pr, IN_BRANCHES))
		return true;

	/* The same words in another order, or code that now runs only on a first build. */
	return same_words(prod, pr, IN_ZONE(ZONE_ALWAYS)) ||
		   !same_words(prod, pr, IN_ZONE(ZONE_FIRST_RUN)) || branch_has_moved(prod, pr);
}
