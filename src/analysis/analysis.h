/*
 * analysis.h
 *		What a SELECT's columns and rows are made of.  It runs nothing, and keeps no lock.
 */
#ifndef DBT_STATE_ANALYSIS_H
#define DBT_STATE_ANALYSIS_H

#include "analysis/statement.h"

typedef struct AnalysisRequest
{
	Statement *statement; /* the analysis changes its tree, so it serves only once */

	/* Tells this query's clock and chance from those of any other. */
	Fingerprint identity;

	/* Stands for whatever a function could read by itself, or if it is handed a query. */
	Fingerprint reachable_data;

	/* The warehouse has never run it, so on the engine even a success must be confirmed. */
	bool is_untried;
} AnalysisRequest;

/* A relation that the query reads.  The members of the result's Reads point to these. */
typedef struct QueryInput
{
	const SqlName *written;
	Shape *shape;
} QueryInput;

typedef struct Analysis
{
	const Failure *failure; /* if set, the rest is not */
	Shape *shape;
	List *inputs;				/* QueryInputs */
	bool depends_on_order;		/* something in it can tell in which order rows come */
	bool draws_by_chance;		/* as with random(), each run gives other values */
	bool calls_user_function;	/* one that does not come with Postgres */
	bool has_stand_in_row_type; /* a column of type record may really be of a table's type */
} Analysis;

/*
 * SQL that fails gives an Analysis with a failure.  It raises only if it is cancelled or runs
 * out of memory.  It leaves much garbage in the current memory context.
 */
extern Analysis analyze_statement(const AnalysisRequest *request);

/*
 * Call it around any number of analyses, with restore_settings after them.  It silences the
 * parser's notices, and keeps the session's time zone from making two literals equal.
 */
extern int pin_analysis_settings(void);

#endif
