/*
 * scan.c
 *		The first phase: from rows to partitioned records.
 *
 * Every row comes from an ordinary query, so privileges, row security and partition
 * pruning are Postgres's own.  Participants split a table by adding a range of ctids.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/guc.h"

#include "diff/encoder.h"
#include "diff/query.h"
#include "diff/record.h"
#include "diff/scan.h"
#include "util/settings.h"

/* Enough for all to finish at about the same time, and few enough to plan each. */
#define RANGES_PER_PARTICIPANT 12

#define ROWS_PER_REPORT 1024

typedef struct Scanner
{
	Job *job;
	Side side;
	Encoder **encoders;
	StringInfoData record;
	int unreported_rows;
} Scanner;

static Scanner
scanner_for(Job *job, Side side)
{
	int count = job->spec->column_count;
	Scanner scanner = {.job = job, .side = side, .encoders = palloc(count * sizeof(Encoder *))};

	for (int i = 0; i < count; i++)
	{
		Encoder *pair[2];

		encoders_for_pair(job->columns[i].types, job->columns[i].is_tolerant, pair);
		scanner.encoders[i] = pair[side];
	}
	initStringInfo(&scanner.record);
	enlargeStringInfo(&scanner.record, (count + 1) * CELL_ROOM);
	return scanner;
}

static void
report_rows(Scanner *scanner)
{
	pg_atomic_fetch_add_u64(&scanner->job->shared->rows_read[scanner->side],
							scanner->unreported_rows);
	scanner->unreported_rows = 0;
	job_report_progress(scanner->job);
}

static void
append_locator(Scanner *scanner, TupleTableSlot *row)
{
	if (scanner->job->spec->sides[scanner->side].has_row_addresses)
	{
		const Datum *last = row->tts_values + row->tts_nvalid - 2;
		RowAddress address = {DatumGetObjectId(last[0]),
							  *(ItemPointer) DatumGetPointer(last[1])};

		append_suffix(&scanner->record, (Str){(const char *) &address, ROW_ADDRESS_SIZE});
	}
	else
	{
		HeapTuple tuple =
			heap_form_tuple(row->tts_tupleDescriptor, row->tts_values, row->tts_isnull);

		append_suffix(&scanner->record,
					  (Str){(const char *) tuple->t_data, (int) tuple->t_len});
	}
}

static void
scan_row(TupleTableSlot *row, void *argument)
{
	Scanner *scanner = argument;
	Job *job = scanner->job;
	const JobSpec *spec = job->spec;
	char *start = scanner->record.data;
	char *end = start;
	char *key_end = NULL;
	uint32 hash;

	for (int i = 0; i < spec->column_count; i++)
	{
		end = encode(scanner->encoders[i], row->tts_values[i], row->tts_isnull[i], end);
		if (i + 1 == spec->key_count)
			key_end = end;
	}

	/* Rows that have no column in common are not equal. */
	if (spec->column_count == 0)
		*end++ = (char) scanner->side;
	if (key_end == NULL)
		key_end = end = put_digested(start, CELL_NESTED, start, end - start);
	hash = hash_of_key((Str){start, (int) (key_end - start)}) >> 32;

	*end++ = (char) scanner->side;
	scanner->record.len = (int) (end - start);
	if (spec->wants_rows)
		append_locator(scanner, row);
	spill_add(job->records, (int) (hash & (job->shared->partitions - 1)),
			  str_of_buffer(&scanner->record));

	if (++scanner->unreported_rows == ROWS_PER_REPORT)
		report_rows(scanner);
}

static void
scan_query(Scanner *scanner, const char *sql, bool is_serial)
{
	query_run((Statement){sql, scanner->job->spec->sides[scanner->side].relid, is_serial},
			  scan_row, scanner);
	report_rows(scanner);
}

void
scan_alone(Job *job)
{
	spill_begin_writing(job->records, job->participant, job->memory);
	foreach_side(side)
	{
		const JobSide *source = &job->spec->sides[side];
		Scanner scanner;
		int level;

		if (source->split_blocks > 0)
			continue;
		scanner = scanner_for(job, side);
		level = NewGUCNestLevel();
		if (source->prefers_index)
			pin_setting("enable_seqscan", "off");

		/* Passing a table's rows up from workers costs more than reading them. */
		scan_query(&scanner, job->queries[side], source->has_row_addresses);
		restore_settings(level);
	}
}

/* The last range has no end, since the table may have grown before the snapshot was taken. */
static void
scan_range(Scanner *scanner, uint64 range, uint64 ranges)
{
	uint64 blocks = scanner->job->spec->sides[scanner->side].split_blocks;
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "%s AND ctid OPERATOR(pg_catalog.>=) '(%u,0)'::pg_catalog.tid",
					 scanner->job->queries[scanner->side], (uint32) (blocks * range / ranges));
	if (range + 1 < ranges)
		appendStringInfo(&sql, " AND ctid OPERATOR(pg_catalog.<) '(%u,0)'::pg_catalog.tid",
						 (uint32) (blocks * (range + 1) / ranges));
	scan_query(scanner, sql.data, true);
	pfree(sql.data);
}

void
scan_share(Job *job)
{
	uint32 ranges = job->spec->participants * RANGES_PER_PARTICIPANT;
	Scanner scanners[] = {scanner_for(job, PROD), scanner_for(job, CI)};
	int level = NewGUCNestLevel();
	uint32 claim;

	/* Any other plan would read more than the range, each time. */
	pin_setting("enable_tidscan", "on");
	pin_setting("enable_seqscan", "off");
	pin_setting("enable_indexscan", "off");
	pin_setting("enable_bitmapscan", "off");

	spill_begin_writing(job->records, job->participant, job->memory);
	while ((claim = pg_atomic_fetch_add_u32(&job->shared->next_range, 1)) < 2 * ranges)
		if (job->spec->sides[claim % 2].split_blocks > 0)
			scan_range(&scanners[claim % 2], claim / 2, ranges);
	restore_settings(level);
}
