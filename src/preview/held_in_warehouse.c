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

/*
 * Gives the count, and sums of 128 bits for the rows in any order and in this one.  A row's
 * text shows all that its bytes do, such as that 1.0 is not 1.00.
 */
#define DIGEST_QUERY \
	"SELECT unnest(ARRAY[count(*)::text, concat_ws(' ', sum(low), sum(high)), " \
	"concat_ws(' ', sum(hashint8extended(low, place)), sum(hashint8extended(high, place)))]) " \
	"FROM (SELECT hashtextextended(line, 1) AS low, hashtextextended(line, 2) AS high, " \
	"row_number() OVER () AS place " \
	"FROM (SELECT ROW(r.*)::text COLLATE \"C\" AS line FROM (%s) AS r OFFSET 0) AS r) AS r"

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
	sums = relayed_texts(psprintf(DIGEST_QUERY, sql));
	held->row_count =
		DatumGetInt64(DirectFunctionCall1(int8in, CStringGetDatum(linitial(sums))));
	held->any_order = digest_of_text(lsecond(sums));
	held->this_order = digest_of_text(lthird(sums));
	held->row_security_hides = is_under_relayed_policy(query);

	/* A table that dbt has swapped since the snapshot was taken would look empty. */
	require_relayed_tables_in_snapshot();
}
