/*
 * held.h
 *		The rows of a model's SELECT, held for those that read it.
 */
#ifndef DBT_STATE_PREVIEW_HELD_H
#define DBT_STATE_PREVIEW_HELD_H

#include "diff/encode/digest.h"
#include "impact/lineage.h"
#include "utils/queryenvironment.h"
#include "utils/resowner.h"
#include "utils/tuplestore.h"

/* All the results of one preview.  They share dbt_state.work_mem, and the rest is on disk. */
typedef struct Holdings
{
	MemoryContext context;
	QueryEnvironment *environment; /* in which a query finds each by its name */
	int64 bytes_in_memory;
	int names_given; /* for making the next name */

	/* A foreign server that a SELECT has read, and that sorts text otherwise.  Or InvalidOid.
	 */
	Oid server_of_other_locale;
} Holdings;

typedef struct HeldResult
{
	MemoryContext context;
	const char *name; /* by which a query reads it, with no schema */
	Tuplestorestate *store;
	ResourceOwner owner; /* of the store's file */
	TupleDesc columns;
	int64 row_count;
	int64 bytes_in_memory;	 /* an estimate; 0 if the rows went to disk */
	bool row_security_hides; /* a policy applied to something that the SELECT read */

	/* Digests of the rows' bytes, in which 1.0 is not 1.00. */
	Digest any_order;
	Digest this_order;
	bool has_order; /* was this_order asked for? */
} HeldResult;

/* What runs between these two sees the database at one moment, also from the engine. */
extern void begin_reading(void);
extern void end_reading(void);

/* Lives in the memory context and the resource owner that are current here. */
extern Holdings *holdings_create(void);

/*
 * Runs one SELECT in the active snapshot, so that it can change nothing, and holds its rows. If
 * "contract" is not NULL, the columns get its types.  Returns NULL and sets "error" if it
 * fails.
 */
extern HeldResult *hold_select(Holdings *holdings, const char *sql, const NodeLineage *contract,
							   bool order_matters, const ErrorData **error);

/* Frees its memory and its file. */
extern void release_held(Holdings *holdings, HeldResult *held);

/* Do they have the same columns and the same bytes, so that no reader can tell them apart? */
extern bool are_interchangeable(const HeldResult *a, const HeldResult *b, bool order_matters);

/* As hold_select, but it keeps only the columns and the digests, in that memory context. */
extern const HeldResult *digest_select(const char *sql, bool order_matters,
									   MemoryContext context);

#endif
