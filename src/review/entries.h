/*
 * entries.h
 *		What a review keeps of each model once it has compared and judged it.
 */
#ifndef DBT_STATE_ENTRIES_H
#define DBT_STATE_ENTRIES_H

#include "review/judge.h"

typedef struct ModelEntry
{
	const DbtNode *node;
	Json result;  /* from model_result_to_json */
	Json preview; /* the result of a rerun; missing if there was none */
	Standing standing;
	List *findings;
	const char *columns_in_ci;	/* their names and types as one text; NULL if not compared */
	bool is_compared;			/* or known to be identical */
	bool left_rows_out;			/* of the comparison, by its window */
	bool was_run;				/* as in a ModelResult, or both sides were */
	bool needs_rerun;			/* a preview could change its standing */
	bool is_built_otherwise;	/* so only a preview can give it a standing */
	bool awaits_rerun;			/* it would pass, but was built under other settings */
	bool has_overlooked_effect; /* see blame.h */
	int64 rows_only_in_prod;	/* of the built tables, in the window or not; or NOT_COUNTED */

	/* The share of its rows that differ, or SIZE_OF_COLUMN_CHANGE if only its columns do. */
	float8 size;
} ModelEntry;

/* Judges the result.  The entry is in the judgement's memory context. */
extern ModelEntry *entry_of_result(const Judgement *judgement, const ModelResult *result);

/* Sorts the entries by id, and gives the "models" of a review's document. */
extern Json entries_to_json(const Judgement *judgement, List *entries);

#endif
