/*
 * branches.c
 *		Which parts of a template run only under some condition, and whether those were edited.
 *
 * A template is compared as a row of words, from its Jinja and its SQL, each with its zone.
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "state/branches.h"
#include "state/zones.h"
#include "util/alloc.h"
#include "util/words.h"

#define IN_ZONE(zone) (1 << (zone))
#define IN_BRANCHES (IN_ZONE(ZONE_BRANCH) | IN_ZONE(ZONE_DELEGATED))

/* A token of Jinja, or a piece of SQL: a name, a number, a symbol or the rest of a string. */
typedef struct Word
{
	Str text;
	JinjaTokenKind kind; /* JINJA_TEXT for SQL */
	Zone zone;
	Str cte;	   /* the name of the outermost common table expression that it lies in */
	int opened_at; /* for a closing parenthesis, where its partner is; else NOT_FOUND */
} Word;

struct SplitTemplate
{
	List *words;
	List *mentions_in_branches;
	StrMap *ctes; /* their names, and the empty name for the final query */
};

/* A string or a comment in the SQL may go on after a tag. */
typedef enum SqlState
{
	IN_SQL,
	IN_LINE_COMMENT,
	IN_BLOCK_COMMENT,
	IN_STRING,
	IN_QUOTED_NAME,
	IN_DOUBT /* after a backslash or a dollar quote: from here on, every byte counts */
} SqlState;

static void
add_word(SplitTemplate *template, Str text, JinjaTokenKind kind, Zone zone)
{
	Word *word = palloc(sizeof(Word));

	*word = (Word){text, kind, zone, {"", 0}, NOT_FOUND};
	template->words = lappend(template->words, word);
}

/* How much of the text belongs to the string or comment, which ends if the text has its end. */
static int
length_through(Str text, const char *end, SqlState *state)
{
	int position = str_search(text, str_from(end));

	if (position < 0)
		return text.len;
	*state = IN_SQL;
	return position + (int) strlen(end);
}

/* The length of the next word.  Sets the state if that opens a string or a comment. */
static int
read_plain_sql(Str text, SqlState *state)
{
	int length = 1;

	if (str_starts_with(text, str_from("--")) || str_starts_with(text, str_from("/*")))
	{
		*state = text.data[0] == '-' ? IN_LINE_COMMENT : IN_BLOCK_COMMENT;
		return 2;
	}
	if (text.data[0] == '\'')
		*state = IN_STRING;
	else if (text.data[0] == '"')
		*state = IN_QUOTED_NAME;
	else if (text.data[0] == '$')
		*state = IN_DOUBT;
	else if (is_word_character(text.data[0]))
		while (length < text.len && is_word_character(text.data[length]))
			length++;
	return length;
}

/* Takes one word off the SQL, and adds it unless it is a comment or a space. */
static Str
read_sql_word(SplitTemplate *template, Str text, Zone zone, SqlState *state)
{
	bool counts = true;
	int length = text.len;

	switch (*state)
	{
		case IN_SQL:
			length = read_plain_sql(text, state);
			counts = !scanner_isspace(text.data[0]) && *state != IN_LINE_COMMENT &&
					 *state != IN_BLOCK_COMMENT;
			break;
		case IN_LINE_COMMENT:
		case IN_BLOCK_COMMENT:
			length = length_through(text, *state == IN_LINE_COMMENT ? "\n" : "*/", state);
			counts = false;
			break;
		case IN_STRING:
		case IN_QUOTED_NAME:
			length = length_through(text, *state == IN_STRING ? "'" : "\"", state);
			if (length >= 2 && text.data[length - 2] == '\\')
				*state = IN_DOUBT;
			break;
		case IN_DOUBT:
			break;
	}
	if (counts)
		add_word(template, str_slice(text, 0, length), JINJA_TEXT, zone);
	return str_rest(text, length);
}

/* Fills in the template's words.  Each takes the zone of the token that it comes from. */
static void
read_words(SplitTemplate *template, JinjaTokens tokens, const Zone *zones)
{
	SqlState state = IN_SQL;

	for (int at = 0; at < tokens.count; at++)
	{
		Str text = tokens.items[at].text;

		CHECK_FOR_INTERRUPTS();
		if (tokens.items[at].kind == JINJA_TEXT)
		{
			while (text.len > 0)
			{
				CHECK_FOR_INTERRUPTS();
				text = read_sql_word(template, text, zones[at], &state);
			}
			continue;
		}

		/* Putting "--" before a tag is an edit too. */
		if (tokens.items[at].kind == JINJA_OPEN &&
			(state == IN_LINE_COMMENT || state == IN_BLOCK_COMMENT))
			add_word(template, str_from("--"), JINJA_SYMBOL, zones[at]);
		add_word(template, text, tokens.items[at].kind, zones[at]);
	}
}

static Word *
word_at(const SplitTemplate *template, int position)
{
	return list_nth(template->words, position);
}

/* Is the word this SQL, in any case?  Takes any position. */
static bool
is_sql(const SplitTemplate *template, int position, const char *text)
{
	return position >= 0 && position < list_length(template->words) &&
		   word_at(template, position)->kind == JINJA_TEXT &&
		   str_equal_nocase(word_at(template, position)->text, str_from(text));
}

/* The word as SQL compares names: in lower case, and without the quote that may close it. */
static Str
name_at(const SplitTemplate *template, int position)
{
	Str text = word_at(template, position)->text;

	if (text.len > 1 && text.data[text.len - 1] == '"')
		text.len--;
	return lower_case(text);
}

/*
 * The name of the CTE that this parenthesis opens, as in "name (a, b) as not materialized (".
 * Empty if it opens something else.  The parentheses before it must have been matched.
 */
static Str
cte_opened_at(const SplitTemplate *template, int position)
{
	int keyword = position - 1;
	int name;

	if (is_sql(template, keyword, "materialized"))
		keyword -= is_sql(template, keyword - 1, "not") ? 2 : 1;
	if (!is_sql(template, keyword, "as"))
		return (Str){"", 0};
	name = keyword - 1;
	if (is_sql(template, name, ")"))
		name = word_at(template, name)->opened_at - 1;
	return name >= 0 ? name_at(template, name) : (Str){"", 0};
}

/* Matches the parentheses, and tells each word which outermost CTE it lies in. */
static void
find_ctes(SplitTemplate *template)
{
	Str cte = {"", 0};
	List *open = NIL; /* the positions of the parentheses that are not closed yet */

	template->ctes = strmap_create(8);
	strmap_add(template->ctes, cte, 0);
	for (int at = 0; at < list_length(template->words); at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_sql(template, at, "("))
		{
			if (open == NIL)
			{
				cte = cte_opened_at(template, at);
				strmap_add(template->ctes, cte, 0);
			}
			open = lappend_int(open, at);
		}
		word_at(template, at)->cte = cte;
		if (is_sql(template, at, ")") && open != NIL)
		{
			word_at(template, at)->opened_at = llast_int(open);
			open = list_delete_last(open);
			if (open == NIL)
				cte.len = 0;
		}
	}
}

/* Does the word stand where a query names a table, or is it a string as ref() takes one? */
static bool
may_name_table(const SplitTemplate *template, int position)
{
	int before = position - (is_sql(template, position - 1, "\"") ? 2 : 1);

	return word_at(template, position)->kind == JINJA_STRING ||
		   is_sql(template, before, "from") || is_sql(template, before, "join");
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

	if (uses->depth == 0 || !may_be_dropped || !is_sql(template, position - 1, "as") ||
		!(is_sql(template, position + 1, ",") || is_sql(template, position + 1, "from")) ||
		strmap_get(uses->in_branch, name_at(template, position)) == NOT_FOUND ||
		strmap_get(uses->outside_branches, name_at(template, position)) != NOT_FOUND)
		return NOT_FOUND;

	while (start > 0 && !is_sql(template, start - 1, ",") &&
		   !is_sql(template, start - 1, "select"))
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
	Str name = name_at(template, position);

	if (word->opened_at != NOT_FOUND)
		uses->depth++;
	else if (is_sql(template, position, "(") && uses->depth > 0)
		uses->depth--;

	if (word->zone == ZONE_BRANCH)
	{
		strmap_add(uses->in_branch, name, 0);
		return;
	}
	strmap_add(uses->outside_branches, name, 0);
	if (may_name_table(template, position))
		strmap_add(uses->tables_outside_branches, name, 0);
	if (is_sql(template, position, "select") && !is_sql(template, position + 1, "*") &&
		!(is_sql(template, position + 2, ".") && is_sql(template, position + 3, "*")))
		uses->has_column_list = true;
}

/*
 * A CTE or a column that only a branch reads is a part of that branch.  Its readers follow it,
 * so this goes backward, and knows them all when it comes to the definition's last word.
 */
static void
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
	read_words(template, tokens, zones);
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
