/*
 * template_words.h
 *		A template as a row of words, from its Jinja and its SQL.  Private to this folder.
 */
#ifndef DBT_STATE_TEMPLATE_WORDS_H
#define DBT_STATE_TEMPLATE_WORDS_H

#include "state/branches.h"
#include "state/zones.h"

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

/* template_words.c */

/* Fills in the template's words.  Each takes the zone of the token that it comes from. */
extern void read_template_words(SplitTemplate *template, JinjaTokens tokens, const Zone *zones);

/* Matches the parentheses, and tells each word which outermost CTE it lies in. */
extern void find_ctes(SplitTemplate *template);

extern Word *word_at(const SplitTemplate *template, int position);

/* Is the word this SQL, in any case?  Takes any position. */
extern bool is_sql_word(const SplitTemplate *template, int position, const char *text);

/* The word as SQL compares names: in lower case, and without the quote that may close it. */
extern Str sql_name_at(const SplitTemplate *template, int position);

/*
 * The name of the CTE that this parenthesis opens, as in "name (a, b) as not materialized (".
 * Empty if it opens something else.  The parentheses before it must have been matched.
 */
extern Str cte_opened_at(const SplitTemplate *template, int position);

/* branch_inputs.c */

/* Moves into ZONE_BRANCH each CTE and column whose value only a branch shows. */
extern void add_what_branches_read(SplitTemplate *template);

#endif
