/*
 * heap.c
 *		Reading a local table block by block, without the executor.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_am.h"
#include "pgstat.h"
#include "utils/snapmgr.h"

#include "diff/read/heap.h"

static const AttributeLayout *
layout_of(TupleDesc type)
{
	AttributeLayout *layout = palloc(type->natts * sizeof(AttributeLayout));

	for (int i = 0; i < type->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(type, i);

		layout[i] = (AttributeLayout){
			attribute->attlen, att_align_nominal(1, attribute->attalign), attribute->attbyval};
	}
	return layout;
}

HeapReader *
heap_reader_open(Oid relid, bool uses_ring)
{
	HeapReader *reader = palloc0(sizeof(HeapReader));
	TupleDesc type;

	/* The leader holds this lock already, but a worker needs its own. */
	reader->table = table_open(relid, AccessShareLock);
	Assert(reader->table->rd_rel->relam == HEAP_TABLE_AM_OID);
	reader->scan = (HeapScanDesc) table_beginscan_strat(reader->table, GetActiveSnapshot(), 0,
														NULL, true, false);

	/* Postgres decides for each table alone, so many partitions would get no ring. */
	if (uses_ring && reader->scan->rs_strategy == NULL)
		reader->scan->rs_strategy = GetAccessStrategy(BAS_BULKREAD);

	type = CreateTupleDescCopyConstr(RelationGetDescr(reader->table));
	reader->row = (LazyRow){.values = palloc0(type->natts * sizeof(Datum)),
							.nulls = palloc(type->natts * sizeof(bool)),
							.type = type,
							.layout = layout_of(type)};
	return reader;
}

void
heap_reader_close(HeapReader *reader)
{
	table_endscan(&reader->scan->rs_base);
	table_close(reader->table, NoLock);
}

int
heap_reader_load_page(HeapReader *reader, BlockNumber block, const OffsetNumber **offsets)
{
	HeapScanDesc scan = reader->scan;

	Assert(scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE);
	heap_scan_load_page(scan, block);
	reader->page = BufferGetPage(scan->rs_cbuf);
	*offsets = scan->rs_vistuples;
	for (int i = 0; i < (int) scan->rs_ntuples; i++)
		pgstat_count_heap_getnext(reader->table);
	return (int) scan->rs_ntuples;
}

void
heap_reader_release_page(HeapReader *reader)
{
	Assert(reader->page != NULL);
	ReleaseBuffer(reader->scan->rs_cbuf);
	reader->scan->rs_cbuf = InvalidBuffer;
	reader->page = NULL;
}

bool
have_same_layout(TupleDesc a, TupleDesc b)
{
	if (a->natts != b->natts)
		return false;
	for (int i = 0; i < a->natts; i++)
	{
		Form_pg_attribute x = TupleDescAttr(a, i);
		Form_pg_attribute y = TupleDescAttr(b, i);

		/* A dropped column has no type, but still takes room in old rows. */
		if (x->atttypid != y->atttypid || x->attlen != y->attlen ||
			x->attalign != y->attalign || strcmp(NameStr(x->attname), NameStr(y->attname)) != 0)
			return false;
	}
	return true;
}
