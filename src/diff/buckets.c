/*
 * buckets.c
 *		Settling most rows by checksums that a remote server computes.
 *
 * Rows fall into buckets by the hash of their key.  Each part of each side reports the
 * number of rows and the sum of their hashes for each bucket, and postgres_fdw runs that
 * query remotely.  A bucket on which the sides agree holds only identical rows.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/uuid.h"

#include "diff/buckets.h"
#include "diff/encoder.h"
#include "diff/query.h"
#include "util/settings.h"

/* Each bucket costs about 70 bytes on the wire for each part, so many parts start coarse. */
#define FINE_BUCKETS 16384
#define COARSE_BUCKETS 1024
#define MAX_PARTS_FOR_ONE_ROUND 2

/* Fewer than FUNC_MAX_ARGS, and fixed, since it shapes the hash. */
#define VALUES_PER_CALL 64

typedef struct Bucket
{
	int64 rows[2];
	Digest sums[2];
} Bucket;

typedef struct Round
{
	const Columns *columns;
	const Window *window;
	const char *schema;
	const char *key_hash;
	const char *row_hash;

	int bucket_count;
	Bucket *buckets;
	Side side; /* that is being read */
	Shortcut result;
} Round;

static char *
hash_expression(const char *schema, const List *columns, int count)
{
	StringInfoData calls;

	initStringInfo(&calls);
	for (int from = 0; from < count; from += VALUES_PER_CALL)
		appendStringInfo(&calls, "%s%s.dbt_state_hash_values(%s)", from > 0 ? ", " : "", schema,
						 column_list(list_truncate(list_copy_tail(columns, from),
												   Min(VALUES_PER_CALL, count - from))));
	if (count <= VALUES_PER_CALL)
		return calls.data;
	return psprintf("%s.dbt_state_hash_values(%s)", schema, calls.data);
}

static char *
bucket_expression(const Round *round)
{
	return psprintf("%s.dbt_state_hash_bucket(%s, %d)", round->schema, round->key_hash,
					round->bucket_count);
}

static Statement
checksum_query(const Round *round, Side side, const Part *part)
{
	return (Statement){
		.relid = part->relid,
		.sql = psprintf("SELECT %s, pg_catalog.count(*), %s.dbt_state_hash_sum(%s) "
						"FROM %s WHERE %s AND %s GROUP BY 1",
						bucket_expression(round), round->schema, round->row_hash, part->name,
						window_condition(round->window, side), round->result.filter)};
}

/* With no other way to group, the planner sends the aggregate away wherever it can. */
static int
pin_grouping(const Part *part)
{
	int level = NewGUCNestLevel();

	if (part->is_foreign)
	{
		pin_setting("enable_hashagg", "off");
		pin_setting("enable_sort", "off");
	}
	return level;
}

static void
run_grouped(const Part *part, Statement statement, RowReader reader, Round *round)
{
	int level = pin_grouping(part);

	query_run(statement, reader, round);
	restore_settings(level);
}

/* A part that cannot hash remotely would cross the network twice. */
static bool
can_take_shortcut(const Round *round)
{
	bool has_remote_part = false;
	ListCell *cell;

	foreach_side(side)
	{
		foreach(cell, round->columns->relations[side]->parts)
		{
			const Part *part = lfirst(cell);
			Statement statement = checksum_query(round, side, part);
			const PlannedStmt *plan;
			int level;

			if (query_is_captured(statement))
				return false;
			level = pin_grouping(part);
			plan = query_plan(statement);
			restore_settings(level);
			if (IsA(plan->planTree, ForeignScan))
				has_remote_part = true;
			else if (scans_foreign_table(plan->planTree))
				return false;
		}
	}
	return has_remote_part;
}

static Bucket *
bucket_of(Round *round, TupleTableSlot *row)
{
	int32 number = row->tts_isnull[0] ? -1 : DatumGetInt32(row->tts_values[0]);

	if (number < 0 || number >= round->bucket_count || row->tts_isnull[row->tts_nvalid - 1])
		ereport(ERROR, errcode(ERRCODE_FDW_ERROR),
				errmsg("a foreign server answered with an invalid checksum"));
	return &round->buckets[number];
}

static void
read_checksum(TupleTableSlot *row, void *argument)
{
	Round *round = argument;
	Bucket *bucket = bucket_of(round, row);

	bucket->rows[round->side] += DatumGetInt64(row->tts_values[1]);
	bucket->sums[round->side] = digest_add(
		bucket->sums[round->side], digest_load(DatumGetUUIDP(row->tts_values[2])->data));
}

static bool
is_settled(const Bucket *bucket)
{
	return bucket->rows[PROD] == bucket->rows[CI] &&
		   XXH128_isEqual(bucket->sums[PROD], bucket->sums[CI]);
}

/* Narrows the filter.  Returns false if most buckets differ, so that it would save little. */
static bool
run_round(Round *round, int bucket_count)
{
	Shortcut *result = &round->result;
	StringInfoData unsettled;
	int unsettled_count = 0;
	ListCell *cell;

	round->bucket_count = bucket_count;
	round->buckets = palloc0(bucket_count * sizeof(Bucket));
	for (round->side = PROD; round->side <= CI; round->side++)
		foreach(cell, round->columns->relations[round->side]->parts)
			run_grouped(lfirst(cell), checksum_query(round, round->side, lfirst(cell)),
						read_checksum, round);

	initStringInfo(&unsettled);
	result->unsettled_rows[PROD] = result->unsettled_rows[CI] = 0;
	for (int i = 0; i < bucket_count; i++)
	{
		const Bucket *bucket = &round->buckets[i];

		if (is_settled(bucket))
		{
			result->identical += bucket->rows[PROD];
			continue;
		}
		appendStringInfo(&unsettled, "%s%d", unsettled_count++ > 0 ? "," : "", i);
		foreach_side(side)
			result->unsettled_rows[side] += bucket->rows[side];
	}

	result->filter = unsettled_count == 0 ?
						 "false" :
						 psprintf("%s OPERATOR(pg_catalog.=) ANY ('{%s}'::pg_catalog.int4[])",
								  bucket_expression(round), unsettled.data);
	return unsettled_count <= bucket_count / 2;
}

static void
read_repeated_key(TupleTableSlot *row, void *argument)
{
	Round *round = argument;

	if (row->tts_isnull[0] ||
		is_settled(&round->buckets[digest_bucket(DatumGetUUIDP(row->tts_values[0])->data,
												 round->bucket_count)]))
		round->result.nonunique_keys++;
}

static bool
is_in_key(const Columns *columns, const char *name)
{
	const Column *column = list_nth(columns->all, strmap_get(columns->indexes, str_from(name)));

	return columns->key_count > 0 ? column->is_key : list_member_ptr(columns->compared, column);
}

/* Do all the rows of one key lie in one part? */
static bool
keeps_keys_together(const Columns *columns, const DiffRelation *relation)
{
	bool together = true;
	ListCell *cell;

	if (list_length(relation->parts) == 1)
		return true;
	foreach(cell, find_all_inheritors(relation->whole.relid, NoLock, NULL))
	{
		Relation table = relation_open(lfirst_oid(cell), NoLock);
		PartitionKey key = RelationGetPartitionKey(table);

		for (int i = 0; key && i < key->partnatts; i++)
			together &=
				key->partattrs[i] != 0 &&
				is_in_key(columns, get_attname(lfirst_oid(cell), key->partattrs[i], false));
		relation_close(table, NoLock);
	}
	return together;
}

/* The settled rows are the same on both sides, so ask the one that has to send the least. */
static void
count_repeated_keys(Round *round)
{
	DiffRelation *const *relations = round->columns->relations;
	Side side = keeps_keys_together(round->columns, relations[PROD]) ? PROD : CI;
	DiffRelation *relation = relations[side];
	ListCell *cell;

	foreach(cell, keeps_keys_together(round->columns, relation) ? relation->parts :
																  list_make1(&relation->whole))
	{
		const Part *part = lfirst(cell);
		char *sql =
			psprintf("SELECT %s FROM %s WHERE %s GROUP BY 1 "
					 "HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 1",
					 round->key_hash, part->name, window_condition(round->window, side));

		run_grouped(part, (Statement){.sql = sql, .relid = part->relid}, read_repeated_key,
					round);
	}
}

static bool
is_hashable(const Columns *columns)
{
	bool has_foreign_part = false;
	ListCell *cell;

	foreach_side(side)
		has_foreign_part |= ((Part *) linitial(columns->relations[side]->parts))->is_foreign ||
							list_length(columns->relations[side]->parts) > 1;
	foreach(cell, has_foreign_part ? columns->compared : NIL)
		if (!types_are_comparable(((Column *) lfirst(cell))->types))
			return false;
	return has_foreign_part && columns->compared != NIL;
}

Shortcut
compare_buckets(const Columns *columns, const Window *window, Oid extension_schema)
{
	int compared = list_length(columns->compared);
	Round round = {.columns = columns,
				   .window = window,
				   .schema = quote_identifier(get_namespace_name(extension_schema)),
				   .bucket_count = FINE_BUCKETS,
				   .result = NO_SHORTCUT};
	bool starts_coarse =
		Max(list_length(columns->relations[PROD]->parts),
			list_length(columns->relations[CI]->parts)) > MAX_PARTS_FOR_ONE_ROUND;

	if (!is_hashable(columns))
		return NO_SHORTCUT;
	round.row_hash = hash_expression(round.schema, columns->compared, compared);
	round.key_hash = hash_expression(round.schema, columns->compared,
									 columns->key_count > 0 ? columns->key_count : compared);
	if (!can_take_shortcut(&round))
		return NO_SHORTCUT;

	/* Each fine bucket lies within one coarse one. */
	if (starts_coarse)
		run_round(&round, COARSE_BUCKETS);
	if (strcmp(round.result.filter, "false") != 0 && !run_round(&round, FINE_BUCKETS))
		return NO_SHORTCUT;

	if (round.result.identical > 1 && !columns->relations[PROD]->has_row_addresses &&
		!columns->relations[CI]->has_row_addresses)
		count_repeated_keys(&round);
	round.result.is_taken = true;
	return round.result;
}
