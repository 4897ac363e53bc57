/*
 * relation.h
 *		One side of a comparison: its locks, its privileges and how it can be read.
 */
#ifndef DBT_STATE_RELATION_H
#define DBT_STATE_RELATION_H

#include "access/tupdesc.h"
#include "nodes/pg_list.h"
#include "storage/block.h"

typedef enum Side
{
	PROD,
	CI
} Side;

#define foreach_side(side) for (Side side = PROD; side <= CI; side++)

extern const char *const side_names[];

/* A relation that a query can name. */
typedef struct Part
{
	Oid relid;
	const char *name; /* qualified and quoted */
	bool is_foreign;
} Part;

typedef struct DiffRelation
{
	Part whole;
	char kind;
	TupleDesc columns;
	List *inputs; /* the OIDs of all that a scan of it reads */

	/* Its partitions if some are foreign and the caller may name them all; else itself. */
	List *parts;

	bool row_security_hides;

	/* A row can be found again by its tableoid and ctid. */
	bool has_row_addresses;

	/* Parallel workers can each read a range of blocks of all its tables. */
	bool can_split;
	BlockNumber longest_table;
	uint64 blocks;
} DiffRelation;

/* Locks the relation until the transaction ends. */
extern DiffRelation *diff_relation_open(Oid relid);

/* Takes the snapshot for both, now that they are locked.  The caller pops it. */
extern void push_snapshot_for(DiffRelation *const relations[2]);

extern void require_select(const DiffRelation *relation, AttrNumber column);

/* Does a B-tree index start with this column? */
extern bool has_index_on(const DiffRelation *relation, AttrNumber column);

extern char *qualified_relation_name(Oid relid);

#endif
