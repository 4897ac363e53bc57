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
} Document;

/* When space runs out, the details are written again without what only illustrates them. */
typedef enum Verbosity
{
	WITH_DECORATION,
	FACTS_ONLY
} Verbosity;

/* document.c */
extern Document read_document(Json root);
extern Json node_named(const Document *document, Str unique_id);
extern Json model_named(const Document *document, Str unique_id);
extern int64 count_of_json(Json number);
extern int64 count_in(Json object, const char *key);
extern bool member_is(Json object, const char *key, const char *text);
extern char *name_of(Json node_or_model);

/* headline.c */
extern void append_headline(StringInfo out, const Document *document);

/* findings.c: each appends one or more sections. */
extern void append_failures(StringInfo out, const Document *document);
extern void append_other_findings(StringInfo out, const Document *document);

/* origins.c */
extern void append_origin_lines(StringInfo out, const Document *document);
extern Listing list_differences(const Document *document, Verbosity verbosity, int budget,
								bool *is_complete);

/* model.c */
extern bool model_differs(Json model);
extern char *summarize_model(Json entry);
extern char *describe_model(Json entry, Verbosity verbosity);
extern char *describe_comparison(Json model);

/* profile.c: each takes a member of a model's "profiles", which may be missing. */
#define PROFILE_TABLE_HEAD \
	"\n| Column | Rows changed | Total | NULLs | Distinct | Range | Prod, then CI |\n|---|--:|--:|---|---|---|---|\n"
#define VALUES_TABLE_HEAD "\n| Column | Measure | Prod | CI |\n|---|---|---|---|\n"
extern Json profile_of_column(Json model, Str column);
extern char *summarize_profile(Json profile, Json model); /* NULL if nothing stands out */
extern char *profile_cells(Json profile, Json model);
extern void list_profiled_values(Listing *table, const char *column, Json profile);

/* appendix.c: each gives a folded block, or "" if it has nothing to say. */
extern char *list_identical_models(const Document *document, int budget);
extern char *list_changed_nodes(const Document *document, int budget);

/* graph.c */
extern char *draw_graph(const Document *document);

#endif
