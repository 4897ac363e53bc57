/*
 * markdown.h
 *		Writing GitHub's Markdown, with the user's text as text and within a budget.
 */
#ifndef DBT_STATE_MARKDOWN_H
#define DBT_STATE_MARKDOWN_H

#include "util/str.h"

/* A list or table that takes lines until its bytes run out, and counts the rest. */
typedef struct Listing
{
	const char *head; /* with its blank lines */
	int budget;
	StringInfoData lines;
	int omitted;
} Listing;

extern Listing listing_create(const char *head, int budget);
extern void listing_add(Listing *listing, const char *line);

/* Appends nothing for an empty one. */
extern void append_listing(StringInfo out, const Listing *listing, const char *where_to_look);

/* A code span, in which nothing is markup or a mention.  Long text is cut short. */
extern char *code(Str text);
extern char *code_in_table(Str text);

/* With separators between the thousands. */
extern char *figure(int64 count);
extern char *counted(int64 count, const char *singular);
extern char *percentage(int64 part, int64 whole);

#endif
