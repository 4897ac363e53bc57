/*
 * citus.c
 *		Finding the shards of a Citus table, and running SQL on its workers.
 *
 * All of it goes through Citus's SQL interface, so the extension builds without Citus.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "commands/extension.h"
#include "storage/lock.h"

#include "diff/read/citus.h"
#include "diff/read/query.h"
#include "util/str.h"

bool
is_citus_installed(void)
{
	return OidIsValid(get_extension_oid("citus", true));
}

Distribution *
distribution_of(Oid relid)
{
	Distribution *distribution = NULL;
	ListCell *cell;

	if (!is_citus_installed())
		return NULL;

	/* shard_name leaves out the schema "public". */
	foreach(
		cell,
		query_catalog(psprintf(
			"SELECT DISTINCT ON (s.shardminvalue, s.shardid) "
			"CASE WHEN cardinality(parse_ident(name)) = 1 THEN 'public.' ELSE '' END || name, "
			"n.nodename, n.nodeport::text, t.colocationid::text, "
			"CASE t.partmethod WHEN 'h' THEN column_to_column_name(t.logicalrelid, t.partkey) END "
			"FROM pg_dist_partition AS t JOIN pg_dist_shard AS s USING (logicalrelid) "
			"CROSS JOIN shard_name(s.logicalrelid, s.shardid) AS name "
			"LEFT JOIN pg_dist_placement AS p ON p.shardid = s.shardid AND p.shardstate = 1 "
			"LEFT JOIN pg_dist_node AS n ON n.groupid = p.groupid AND n.isactive "
			"AND n.noderole = 'primary' "
			"WHERE t.logicalrelid = %u::regclass "
			"ORDER BY s.shardminvalue, s.shardid, n.groupid DESC NULLS LAST",
			relid)))
	{
		const List *row = lfirst(cell);
		Shard *shard = palloc(sizeof(Shard));

		/* No node has this shard, which is for Citus to report. */
		if (lsecond(row) == NULL)
			return NULL;
		if (distribution == NULL)
			distribution = palloc0(sizeof(Distribution));
		*shard = (Shard){linitial(row), {lsecond(row), pg_strtoint32(lthird(row))}};
		distribution->shards = lappend(distribution->shards, shard);
		distribution->colocation_id = pg_strtoint32(lfourth(row));
		distribution->column = llast(row);
	}
	return distribution;
}

/*
 * New connections would see nothing that the transaction has written, and could wait for its
 * locks.  A write on a worker may leave no trace here but a lock, and may cascade to other
 * tables.  On a standby, Citus may be reading from other nodes than the primaries.
 */
bool
workers_share_our_view(void)
{
	const LockData *locks;

	if (IsolationUsesXactSnapshot() || RecoveryInProgress())
		return false;
	locks = GetLockStatusData();
	for (int i = 0; i < locks->nelements; i++)
	{
		const LockInstanceData *lock = &locks->locks[i];

		if (lock->pid == MyProcPid && lock->locktag.locktag_type == LOCKTAG_RELATION &&
			lock->holdMask >= LOCKBIT_ON(RowExclusiveLock) &&
			distribution_of(lock->locktag.locktag_field2))
			return false;
	}
	return true;
}

bool
is_same_node(CitusNode a, CitusNode b)
{
	return a.port == b.port && strcmp(a.host, b.host) == 0;
}

/* Guesses the SQLSTATE, because Citus passes on only the text of an error. */
static int
code_of_remote_error(const char *message)
{
	if (strstr(message, "out of memory") || strstr(message, "No space left") ||
		strstr(message, "temp_file_limit"))
		return ERRCODE_INSUFFICIENT_RESOURCES;
	return ERRCODE_FDW_ERROR;
}

List *
ask_citus_nodes(const List *nodes, const List *queries)
{
	List *hosts = NIL;
	List *ports = NIL;
	List *literals = NIL;
	List *answers = NIL;
	ListCell *node;
	ListCell *cell;

	Assert(list_length(nodes) == list_length(queries));
	forboth(node, nodes, cell, queries)
	{
		hosts = lappend(hosts, quote_literal_cstr(((CitusNode *) lfirst(node))->host));
		ports = lappend(ports, psprintf("%d", ((CitusNode *) lfirst(node))->port));
		literals = lappend(literals, quote_literal_cstr(lfirst(cell)));
	}
	foreach(cell,
			query_catalog(psprintf(
				"SELECT success::text, result, node_name || ':' || node_port "
				"FROM master_run_on_worker(ARRAY[%s], ARRAY[%s], ARRAY[%s], true)",
				join_words(hosts, ", "), join_words(ports, ", "), join_words(literals, ", "))))
	{
		const List *row = lfirst(cell);

		if (strcmp(linitial(row), "true") != 0)
			ereport(ERROR, errcode(code_of_remote_error(lsecond(row))),
					errmsg("the comparison failed on Citus node %s: %s", (char *) lthird(row),
						   (char *) lsecond(row)));
		answers = lappend(answers, lsecond(row));
	}
	return answers;
}
