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
	int budget;		  /* in bytes, for the lines alone */
	StringInfoData lines;
	int omitted; /* how many lines did not fit */
} Listing;

extern Listing listing_create(const char *head, int budget);

/* Adds the line and a newline.  Once one line has not fitted, all later ones are left out. */
extern void listing_add(Listing *listing, const char *line);

/* Appends nothing for an empty one. */
extern void append_listing(StringInfo out, const Listing *listing);

/* A code span, in which nothing is markup or a mention.  Long text is cut short. */
extern char *code_span(Str text);

/* The same for a cell of a table, where a "|" would end the cell. */
extern char *code_span_in_table(Str text);

/* Code spans for a list of C strings, with commas.  Past "limit" it counts the rest. */
extern char *code_spans(const List *texts, int limit);

/* A fenced block of C strings. */
extern char *code_block(const char *language, const List *lines);

/* Plain words as they are, and anything else, or anything in double quotes, in a code span. */
extern char *escaped_prose(Str text);

/* A block that shows only its summary until it is opened.  The summary is not escaped. */
extern char *folded_block(const char *summary, const char *body);

/* Empty for an empty listing. */
extern char *folded_listing(const char *summary, const Listing *listing);

#endif
