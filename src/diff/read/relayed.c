/*
 * relayed.c
 *		On the engine: reading a side whose rows are in the warehouse.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "diff/read/catalog_queries.h"
#include "diff/read/relayed.h"
#include "diff/read/source.h"
#include "engine/packing.h"
#include "engine/relay.h"
#include "util/str.h"

/* Plain SQL cannot lock every kind of relation before it takes its snapshot, so it tries again.
 */
#define SNAPSHOT_ATTEMPTS 3

typedef struct RowDelivery
{
	Unpacker *unpacker;
	RowReader reader;
	void *argument;
	MemoryContext scratch;
} RowDelivery;

/* A ValueReader that passes the packed row to a RowReader. */
static void
deliver_row(StringInfo value, void *argument)
{
	const RowDelivery *delivery = argument;
	MemoryContext caller = MemoryContextSwitchTo(delivery->scratch);

	delivery->reader(unpack_row(delivery->unpacker, value), delivery->argument);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(delivery->scratch);
}

void
relayed_query(const char *sql, TupleDesc row_type, RowReader reader, void *argument)
{
	TupleDesc numbered = CreateTupleDescCopy(row_type);
	List *names = NIL;
	RowDelivery delivery = {
		unpacker_create(row_type), reader, argument,
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES)};

	/* The outputs of a query need not have different names. */
	for (int i = 0; i < numbered->natts; i++)
	{
		names = lappend(names, psprintf("c%d", i));
		namestrcpy(&TupleDescAttr(numbered, i)->attname, llast(names));
	}
	relay_query(psprintf("SELECT %s FROM (%s) AS relayed %s", packed_row_sql(numbered), sql,
						 names ? psprintf("(%s)", join_words(names, ", ")) : ""),
				deliver_row, &delivery);
	MemoryContextDelete(delivery.scratch);
}

/* A ValueReader that appends the value to a list of C strings. */
static void
keep_text(StringInfo value, void *argument)
{
	List **texts = argument;

	*texts = lappend(*texts, pstrdup(value->data));
}

List *
relayed_texts(const char *sql)
{
	List *texts = NIL;

	relay_query(psprintf("SELECT pg_catalog.textsend(line) FROM (%s) AS lines (line)", sql),
				keep_text, &texts);
	return texts;
}

/* Gives the names and types of a relation's columns, alike on the mirror and in the warehouse.
 */
static char *
columns_query(Oid relid)
{
	return psprintf(
		"SELECT coalesce(string_agg(format('%%L %%L %%s', attname, CASE WHEN typcategory = 'A' "
		"THEN ltrim(typname, '_') ELSE typname END, CASE WHEN t.oid < %d THEN atttypmod END), "
		"', ' ORDER BY attnum), '') FROM pg_attribute JOIN pg_type AS t ON t.oid = atttypid "
		"WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped",
		FirstNormalObjectId, quote_literal_cstr(qualified_relation_name(relid)));
}

static void
require_mirrored_columns(Oid relid)
{
	const char *sql = columns_query(relid);

	if (strcmp(linitial(relayed_texts(sql)), linitial(linitial(query_catalog(sql)))) != 0)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("%s got other columns as the comparison began",
					   qualified_relation_name(relid)),
				errhint("Run it again."));
}

void
begin_relayed_snapshot(const List *relids)
{
	List *selects = NIL;
	ListCell *cell;

	foreach(cell, relids)
		selects = lappend(selects, psprintf("SELECT FROM %s LIMIT 0",
											qualified_relation_name(lfirst_oid(cell))));
	for (int attempt = 1; attempt <= SNAPSHOT_ATTEMPTS; attempt++)
	{
		relay_begin(join_words(selects, "; "));
		if (relayed_texts(rebuilt_tables_query) == NIL)
			break;
	}
	foreach(cell, relids)
		require_mirrored_columns(lfirst_oid(cell));
}

void
require_relayed_tables_in_snapshot(void)
{
	List *rebuilt = relayed_texts(rebuilt_tables_query);

	if (rebuilt != NIL)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("%s was rebuilt after this transaction took its snapshot",
					   (char *) linitial(rebuilt)),
				errhint("Run the comparison in a new transaction."));
}

bool
is_under_relayed_policy(Query *query)
{
	List *entries = query_range_entries(query);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, entries)
	{
		const RangeTblEntry *entry = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (entry->rtekind == RTE_RELATION)
			names =
				lappend(names, makeRangeVar(get_namespace_name(get_rel_namespace(entry->relid)),
											get_rel_name(entry->relid), -1));
	}
	return names != NIL && relayed_texts(restricting_policy_query(names)) != NIL;
}
