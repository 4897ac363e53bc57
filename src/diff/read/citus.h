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

typedef struct Distribution
{
	List *shards;		/* in the order of their ranges */
	const char *column; /* whose hash chooses a row's shard, or NULL */
	int colocation_id;
} Distribution;

extern bool is_citus_installed(void);

/* NULL unless Citus keeps the table's rows in shards. */
extern Distribution *distribution_of(Oid relid);

/* Would new connections to the workers show this transaction the rows that it should see? */
extern bool workers_share_our_view(void);

extern bool is_same_node(CitusNode a, CitusNode b);

/*
 * Runs a query that gives one value on each of these CitusNodes, all at once, as the current
 * role and each in a transaction of its own.  Returns the values as C strings.
 */
extern List *ask_citus_nodes(const List *nodes, const List *queries);

#endif
