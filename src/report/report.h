/*
 * report.h
 *		A review's document as Markdown.  Nothing here decides anything.
 *
 * The document is an argument like any other, so a member of the wrong type reads as empty.
 */
#ifndef DBT_STATE_REPORT_H
#define DBT_STATE_REPORT_H

#include "report/markdown.h"
#include "report/numbers.h"
#include "review/findings.h"

/* A review's document, with its arrays indexed by unique_id. */
typedef struct Document
{
	Json root;
	ReviewVerdict verdict;
	List *findings;
	Json nodes;
	Json models;
	StrMap *node_indexes;
	StrMap *model_indexes;
	StrMap *not_fully_checked; /* a set of unique_ids */
} Document;

/* When space runs out, the details are written again without what only illustrates them. */
typedef enum Verbosity
{
	WITH_ILLUSTRATIONS, /* diffs, samples and the values of profiles */
	FACTS_ONLY
} Verbosity;

/* ---- members.c ---- */

/* Raises unless the value has a known verdict and well-formed findings. */
extern Document read_document(Json root);

/* An element of "nodes" or of "models".  Missing if there is none. */
extern Json node_with_id(const Document *document, Str unique_id);
extern Json model_with_id(const Document *document, Str unique_id);

/* A number as a count: never negative, small enough to add up, and 0 if it is no number. */
extern int64 count_of_json(Json number);
extern int64 count_in(Json object, const char *key);

/* Is the object's member this very string? */
extern bool member_is(Json object, const char *key, const char *text);

/* Its "name", as a code span. */
extern char *name_span(Json node_or_model);

/* ---- headline.c ---- */

extern void append_headline(StringInfo out, const Document *document);

/* ---- finding_lists.c ---- */

/* The section "Failed", and then all the others.  A section with no finding is left out. */
extern void append_failures(StringInfo out, const Document *document);
extern void append_other_findings(StringInfo out, const Document *document);

/* The section "The deploy", unless there is nothing to say. */
extern void append_plan(StringInfo out, const Document *document);

/* ---- edit_sections.c ---- */

/* The section "What changed", with a line for each edit. */
extern void append_origin_lines(StringInfo out, const Document *document);

/* The diff of each model whose later runs get other SQL. */
extern void append_later_sql(StringInfo out, const Document *document);

/*
 * A section for each edit that changes data, and for each difference that no edit explains.
 * Sets "is_complete" to whether all of them, with all their models, fit in the budget.
 */
extern Listing list_differences(const Document *document, Verbosity verbosity, int budget,
								bool *is_complete);

/* ---- differences.c: each takes an element of "models" ---- */

/* Does it have a difference to show?  One that needs no build has none. */
extern bool model_differs(Json model);

/* Its difference as a phrase, for the line of its edit. */
extern char *summarize_model(Json entry);

/* Its difference in full.  The text begins with a blank line, and lacks its last newline. */
extern char *describe_model(Json entry, Verbosity verbosity);

/* A phrase on the window and whatever else limits what the comparison shows.  May be empty. */
extern char *describe_comparison(Json model);

/* ---- profile.c ---- */

#define VALUES_TABLE_HEAD "\n| Column | Measure | Prod | CI |\n|---|---|---|---|\n"

/*
 * The measures of a changed column, for the functions below.  Missing if it was not measured.
 * A column of ids has no total, mean or median, because they would mean nothing.
 */
extern Json profile_of_column(Json model, Str column);

/* A phrase on the measure that says most about the change.  NULL if none stands out. */
extern char *summarize_profile(Json profile, Json model);

/* Prod's and then CI's, on one scale.  Empty if the change is too small to see in them. */
extern char *draw_histograms(Json profile);

/* Four cells of a table: the total, the NULLs, the distinct values and the range. */
extern char *profile_cells(Json profile, Json model);

/* Adds a row under VALUES_TABLE_HEAD for each measure whose two values differ. */
extern void list_profiled_values(Listing *table, const char *column, Json profile);

/* ---- appendix.c and flowchart.c ---- */

/* Each gives a folded block, or "" if it has nothing to say. */
extern char *list_identical_models(const Document *document, int budget);
extern char *list_changed_nodes(const Document *document, int budget);
extern char *draw_graph(const Document *document);

#endif
