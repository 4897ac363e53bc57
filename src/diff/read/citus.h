/*
 * citus.h
 *		Finding the shards of a Citus table, and running SQL on its workers.
 */
#ifndef DBT_STATE_DIFF_CITUS_H
#define DBT_STATE_DIFF_CITUS_H

#include "nodes/pg_list.h"

typedef struct CitusNode
{
	const char *host;
	int port;
} CitusNode;

typedef struct Shard
{
	const char *name; /* qualified and quoted */
	CitusNode node;	  /* one that has a copy */
} Shard;

/* How Citus has split a table into shards. */
typedef struct Distribution
{
	List *shards;		/* in the order of their ranges */
	const char *column; /* whose hash chooses a row's shard, or NULL */
	int colocation_id;	/* tables that share one have matching shards on the same nodes */
} Distribution;

/* Has CREATE EXTENSION citus been run in this database? */
extern bool is_citus_installed(void);

/* NULL unless Citus keeps the table's rows in shards, and each shard is on an active node. */
extern Distribution *distribution_of(Oid relid);

/* Would new connections to the workers show this transaction the rows that it should see? */
extern bool workers_share_our_view(void);

extern bool is_same_node(CitusNode a, CitusNode b);

/*
 * Runs one query on each of these CitusNodes, all at once, as the current role and each in a
 * transaction of its own.  Each query gives one value, and these are returned in order as C
 * strings.  Raises if any query fails.
 */
extern List *ask_citus_nodes(const List *nodes, const List *queries);

#endif
