/*
 * entries.h
 *		The models of a review while it is made: what is kept of each once it has been judged.
 */
#ifndef DBT_STATE_ENTRIES_H
#define DBT_STATE_ENTRIES_H

#include "review/judge.h"

typedef struct ModelEntry
{
	const DbtNode *node;
	Json result;
	Json preview; /* the result of a rerun; missing if there was none */
	Standing standing;
	List *findings;
	bool is_compared;
	bool needs_rerun;
	bool has_overlooked_effect; /* see blame.h */

	/* The share of its rows that differ: 0 if nothing does, and a little more if only columns
	 * do. */
	float8 size;
} ModelEntry;

/* Judges the result.  The entry is in the judgement's memory context. */
extern ModelEntry *entry_of_result(const Judgement *judgement, const ModelResult *result);

/* Sorts the entries by id, and gives the "models" of a review's document. */
extern Json entries_to_json(const Judgement *judgement, List *entries);

#endif
