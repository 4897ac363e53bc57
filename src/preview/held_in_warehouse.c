/*
 * held_in_warehouse.c
 *		On the engine: running a model's SELECT in the warehouse, and leaving its rows there.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "diff/read/relayed.h"
#include "engine/packing.h"
#include "engine/relay.h"
#include "preview/held_in_warehouse.h"
#include "util/type_name.h"

/* Casts as an INSERT does, which refuses a string that is too long, where "::" would cut it. */
static char *
assignment_cast(const char *value, Oid type, int32 typmod)
{
	int32 base_typmod = typmod;
	Oid base = getBaseTypeAndTypmod(type, &base_typmod);

	if ((base == VARCHAROID || base == BPCHAROID) && base_typmod >= 0)
		value = psprintf("pg_catalog.\"%s\"(%s::%s, %d, false)",
						 base == VARCHAROID ? "varchar" : "bpchar", value, type_name(base, -1),
						 base_typmod);
	return psprintf("%s::%s", value, type_name(type, typmod));
}

/* The SQL with the casts that a contract has put on the query's outputs. */
static char *
with_casts(const char *sql, const Query *query)
{
	List *outputs = NIL;
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		const TargetEntry *output = lfirst(cell);
		const Node *value = (Node *) output->expr;
		const char *name = always_quoted(output->resname);

		outputs =
			lappend(outputs, psprintf("%s AS %s",
									  IsA(value, Var) ? name :
														assignment_cast(name, exprType(value),
																		exprTypmod(value)),
									  name));
	}
	return psprintf("SELECT %s FROM (%s) AS previewed", join_words(outputs, ", "), sql);
}

/*
 * SQL for 64 bits of a row.  Each column's hash is the seed of the next, and a NULL alters that
 * seed.  A value's text shows all that its bytes do, such as that 1.0 is not 1.00.
 */
static char *
row_hash_sql(TupleDesc columns, int seed)
{
	char *hash = psprintf("%d::int8", seed);

	for (int i = 0; i < columns->natts; i++)
	{
		const FormData_pg_attribute *column = TupleDescAttr(columns, i);
		const char *name = always_quoted(NameStr(column->attname));
		Oid type = column->atttypid;

		/* Printing takes most of the time.  The hashes of wider types lose bits. */
		const char *call =
			type == INT2OID || type == INT4OID ?
				psprintf("hashint4extended(coalesce(%s, 0)", name) :
			type == TEXTOID || type == VARCHAROID ?
				psprintf("hashtextextended(coalesce(%s, '') COLLATE \"C\"", name) :
				psprintf("hashtextextended(concat(%s) COLLATE \"C\"", name);

		hash = psprintf("%s, %s # num_nulls(%s))", call, hash, name);
	}
	return hash;
}

/*
 * Gives the count, and sums of 128 bits for the rows in any order and in this one.  Numbering
 * the rows keeps the query from running in parallel, so that is done only if it is needed.
 */
static char *
digest_sql(const HeldResult *held, const char *sql)
{
	return psprintf(
		"SELECT unnest(ARRAY[count(*)::text, concat_ws(' ', sum(low), sum(high)), %s]) "
		"FROM (SELECT %s AS low, %s AS high, %s AS place FROM (%s) AS r) AS r",
		held->has_order ?
			"concat_ws(' ', sum(hashint8extended(place, low)), sum(hashint8extended(place, high)))" :
			"''",
		row_hash_sql(held->columns, 1), row_hash_sql(held->columns, 2),
		held->has_order ? "row_number() OVER ()" : "0", sql);
}

static Digest
digest_of_text(const char *text)
{
	return digest_of(text, strlen(text));
}

void
hold_in_warehouse(HeldResult *held, const char *sql, Query *query)
{
	List *sums;

	if (held->name)
	{
		relay_hold(held->name, with_casts(sql, query));
		sql = psprintf("TABLE %s", held->name);
	}
	sums = relayed_texts(digest_sql(held, sql));
	held->row_count =
		DatumGetInt64(DirectFunctionCall1(int8in, CStringGetDatum(linitial(sums))));
	held->any_order = digest_of_text(lsecond(sums));
	held->this_order = digest_of_text(lthird(sums));
	held->row_security_hides = is_under_relayed_policy(query);

	/* A table that dbt has swapped since the snapshot was taken would look empty. */
	require_relayed_tables_in_snapshot();
}
