/*
 * reads.h
 *		The columns that something is made from.
 *
 * A set is a graph whose leaves are its members, so that a union costs the same however large
 * the sets are.  NULL is the empty set.
 */
#ifndef DBT_STATE_READS_H
#define DBT_STATE_READS_H

#include "nodes/pg_list.h"

/* The position of a member that stands for a relation's rows, and for none of its columns. */
#define ROWS_POSITION (-1)

typedef enum ReadsKind
{
	READS_UNION,
	READS_INPUT,	/* a member, whose relation is a QueryInput */
	READS_FUNCTION, /* a member, whose relation is the name of a function that may read tables
					 */
	READS_EARLIER_STEP /* a member, whose relation is the Shape of a recursive CTE */
} ReadsKind;

typedef struct Reads
{
	ReadsKind kind;
	struct Reads *parts[2]; /* of a union, or what a member implies */
	const void *relation;	/* of a member */
	int position;			/* of the column, from 0 */
	bool is_listed;			/* only while reads_members runs */
} Reads;

/* A set of one column.  The relation is only stored, and is what the kind says. */
extern Reads *reads_member(ReadsKind kind, const void *relation, int position);

/* Changes neither set, and may return one of them. */
extern Reads *reads_union(Reads *a, Reads *b);

/* Makes a member bring a set with it, even one that holds this member. */
extern void reads_imply(Reads *member, Reads *implied);

/* Each member of that kind once, as Reads. */
extern List *reads_members(Reads *set, ReadsKind kind);

#endif
