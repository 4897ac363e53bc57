/*
 * evaluator_seed.h
 *		The rows of dbt-project-evaluator's exceptions seed.
 *
 * A row names one of that package's tables, a column of it, and a LIKE pattern.  Here each
 * column stands for a property of a finding's node, or of the nodes related to it.
 */
#ifndef DBT_STATE_EVALUATOR_SEED_H
#define DBT_STATE_EVALUATOR_SEED_H

#include "audit/check.h"

typedef struct SeedException
{
	const AuditRule *rule;
	const struct SeedColumn *column;
	Datum pattern; /* text, for LIKE */
} SeedException;

/* Takes a member of "evaluator_exceptions".  Raises for an unknown table or column. */
extern SeedException *read_seed_exception(const Identity *identity, const JsonCursor *row);

/* Drops the findings, and the related items, that the config's rows excuse. */
extern void apply_seed_exceptions(Check *check);

#endif
