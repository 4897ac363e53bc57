/*
 * report.h
 *		The review of a pull request as Markdown.
 */
#ifndef DBT_STATE_REPORT_H
#define DBT_STATE_REPORT_H

#include "report/markdown.h"
#include "review/review.h"

/*
 * GitHub takes 65,536 characters in a comment.  Each part may use so many bytes, and the
 * details of the models get what the others leave.
 */
#define REPORT_BUDGET 65000
#define LISTING_BUDGET 6000
#define GRAPH_BUDGET 10000

/* What the manifests say. */
typedef struct NodeReport
{
	NodeSet changed;
	int added;
	int modified;
	int removed;
	int breaking;
	int missed;
	StringInfoData text;
} NodeReport;

/* What the relations say. */
typedef struct DataReport
{
	int compared;
	int different;
	int new_or_removed;
	int unchecked;	/* changed or selected, and not compared although there is something to
					   compare */
	int downstream; /* of a change, and not selected */
	StringInfoData overview;
	StringInfoData gaps;
	List *details; /* a C string for each model */
	int detail_bytes;
	int omitted_details;
} DataReport;

/* nodes.c */
extern NodeReport report_nodes(Comparison *comparison);

/* graph.c */
extern void append_graph(StringInfo out, const Review *review, NodeSet changed);

/* data.c */
extern DataReport report_data(const Review *review, NodeSet changed);

/* model.c */
/* Empty if the overview says it all. */
extern const char *describe_model(const ModelResult *result);

#endif
