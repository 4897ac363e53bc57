/*
 * reading.c
 *		The one way in which a side is read, chosen from what Postgres would do.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_am.h"
#include "nodes/extensible.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "diff/read/message.h"
#include "diff/read/reading.h"
#include "util/settings.h"

/* A descriptor with just the named columns, in the order of the names. */
static TupleDesc
pick_columns(TupleDesc columns, const List *names)
{
	TupleDesc picked = CreateTemplateTupleDesc(list_length(names));
	ListCell *cell;

	foreach(cell, names)
		TupleDescCopyEntry(picked, (AttrNumber) (foreach_current_index(cell) + 1), columns,
						   (AttrNumber) (require_column(columns, lfirst(cell)) + 1));
	return picked;
}

/*
 * The relation that a Scan node reads.  InvalidOid for a join or an aggregate on another
 * server.
 */
static Oid
scanned_relid(const PlannedStmt *plan, const Plan *node)
{
	Index number = ((const Scan *) node)->scanrelid;

	return number > 0 ? rt_fetch(number, plan->rtable)->relid : InvalidOid;
}

static bool
is_table_scan(const Plan *node)
{
	return IsA(node, SeqScan) || IsA(node, IndexScan) || IsA(node, IndexOnlyScan) ||
		   IsA(node, BitmapHeapScan) || IsA(node, ForeignScan);
}

/*
 * Does the node neither read a table's rows nor change them?  That includes the Result without
 * a child that the planner leaves where no table can have a row.
 */
static bool
only_passes_rows_on(const Plan *node)
{
	return IsA(node, Append) || IsA(node, BitmapIndexScan) || IsA(node, BitmapOr) ||
		   IsA(node, BitmapAnd) ||
		   (IsA(node, Result) && node->lefttree == NULL &&
			((const Result *) node)->resconstantqual != NULL);
}

/*
 * Would Postgres hand over the stored rows of the source's own tables as they are?  Anything
 * else, such as a policy, a virtual column or another extension's scan, has to run as planned.
 */
static bool
is_plain_scan(const Source *source)
{
	ListCell *cell;

	if (source->kind == RELKIND_VIEW || source->filter || source->row_security_hides)
		return false;
	foreach(cell, plan_nodes(source->scan))
	{
		const Plan *node = lfirst(cell);
		Oid relid = is_table_scan(node) ? scanned_relid(source->scan, node) : InvalidOid;
		ListCell *output;

		if (only_passes_rows_on(node))
			continue;
		if (node->qual != NIL ||
			(relid != source->from.relid && !list_member_oid(source->hierarchies, relid)))
			return false;
		foreach(output, node->targetlist)
			if (!IsA(lfirst_node(TargetEntry, output)->expr, Var))
				return false;
	}
	return true;
}

/* Adds a table to those that are read by blocks.  Returns false if it is not a heap. */
static bool
add_table(Reading *reading, Oid relid)
{
	Relation table = relation_open(relid, NoLock);
	bool is_heap = table->rd_rel->relam == HEAP_TABLE_AM_OID;

	if (is_heap)
	{
		HeapTable *heap = palloc(sizeof(HeapTable));

		*heap = (HeapTable){relid, RelationGetNumberOfBlocks(table),
							RelationUsesLocalBuffers(table)};
		reading->tables = lappend(reading->tables, heap);
	}
	relation_close(table, NoLock);
	return is_heap;
}

/*
 * Adds the table of a foreign scan as a site.  Returns false if its server cannot sum rows, and
 * the reading must then be thrown away.
 */
static bool
add_foreign_site(Reading *reading, const PlannedStmt *plan, const Plan *node)
{
	const ForeignLink *link = foreign_link(plan, node);
	Site *site = link ? site_of_foreign_table(link, scanned_relid(plan, node)) : NULL;

	reading->sites = lappend(reading->sites, site);
	return site != NULL;
}

/*
 * Adds each table that the plan scans, and so none that was pruned.  Returns false if one of
 * them can only be read by a query.
 */
static bool
add_scanned_tables(Reading *reading, const PlannedStmt *plan, bool may_use_sites)
{
	ListCell *cell;

	foreach(cell, plan_nodes(plan))
	{
		const Plan *node = lfirst(cell);
		bool is_added;

		CHECK_FOR_INTERRUPTS();
		if (only_passes_rows_on(node))
			continue;
		if (IsA(node, ForeignScan))
			is_added = may_use_sites && add_foreign_site(reading, plan, node);
		else
			is_added = is_table_scan(node) && add_table(reading, scanned_relid(plan, node));
		if (!is_added)
			return false;
	}
	return true;
}

/* Do rows with one key have one value in this column?  The name may be NULL. */
static bool
is_in_key(const RowSpec *spec, const char *name)
{
	for (int i = 0; name && i < rowspec_key_width(spec); i++)
		if (strcmp(list_nth(spec->columns, i), name) == 0)
			return spec->encodings[i] != ENCODE_AS_TEXT;
	return false;
}

/* Is the source partitioned, at every level, by columns of the key alone? */
static bool
is_partitioned_by_key(const Source *source, const RowSpec *spec)
{
	bool is_by_key = source->kind == RELKIND_PARTITIONED_TABLE;
	ListCell *cell;

	foreach(cell, source->hierarchies)
	{
		Relation table = relation_open(lfirst_oid(cell), NoLock);
		PartitionKey key = RelationGetPartitionKey(table);

		for (int i = 0; key && i < key->partnatts; i++)
			is_by_key &=
				key->partattrs[i] != 0 &&
				is_in_key(spec, get_attname(lfirst_oid(cell), key->partattrs[i], false));
		relation_close(table, NoLock);
	}
	return is_by_key;
}

/*
 * Adds the workers of Citus as sites.  Returns false unless the source is a table of Citus
 * whose workers can be asked.
 */
static bool
add_citus_sites(Reading *reading, const RowSpec *spec)
{
	const Source *source = reading->source;
	const Distribution *distribution;

	if (source->kind == RELKIND_VIEW || source->filter || source->row_security_hides ||
		!source_is_remote(source))
		return false;
	distribution = distribution_of(source->from.relid);
	if (distribution == NULL || !workers_share_our_view())
		return false;
	reading->distribution = distribution;
	reading->sites = sites_of_shards(distribution->shards);
	reading->keeps_keys_together =
		list_length(distribution->shards) == 1 || is_in_key(spec, distribution->column);
	return reading->sites != NIL;
}

/*
 * Is there an index on the event time, and does the window seem to hold less than half of the
 * rows?  For more, a scan in parallel is faster.
 */
static bool
index_pays(const Source *source, const RowSpec *spec, const PlannedStmt *in_window)
{
	return spec->event_time && source->kind != RELKIND_VIEW &&
		   has_index_on(source, spec->event_time) &&
		   in_window->planTree->plan_rows < source->scan->planTree->plan_rows / 2;
}

static void
ignore_row(TupleTableSlot *row pg_attribute_unused(), void *argument pg_attribute_unused())
{
}

const Reading *
reading_choose(const Source *source, const RowSpec *spec, ReadOptions options)
{
	Reading *reading = palloc(sizeof(Reading));
	Select select = {.outputs = identifier_list(options.shown),
					 .condition = rowspec_condition(spec, source->columns),
					 .is_serial = true};
	const PlannedStmt *in_window;

	Assert(source->scan != NULL && ActiveSnapshotSet());
	*reading =
		(Reading){.source = source, .shown = pick_columns(source->columns, options.shown)};
	if (source->is_relayed)
		return reading_by_query(reading);
	in_window = spec->event_time ? source_plan(source, select) : NULL;
	reading->prefers_index = options.wants_window_only && index_pays(source, spec, in_window);
	if (options.may_use_sites && add_citus_sites(reading, spec))
		reading->method = READ_ON_SITES;
	else if (!reading->prefers_index && is_plain_scan(source) &&
			 add_scanned_tables(reading, in_window ? in_window : source_plan(source, select),
								options.may_use_sites))
	{
		reading->method = reading->sites != NIL ? READ_ON_SITES : READ_BY_BLOCKS;
		reading->keeps_keys_together =
			list_length(reading->sites) + list_length(reading->tables) == 1 ||
			is_partitioned_by_key(source, spec);
	}
	else
		return reading_by_query(reading);

	/* The executor still gets to check privileges, and to show the read to auditing hooks. */
	select.tail = "LIMIT 0";
	source_run(source, select, ignore_row, NULL);
	return reading;
}

const Reading *
reading_of_local_part(const Reading *reading)
{
	Reading *part = palloc(sizeof(Reading));

	Assert(reading->method == READ_ON_SITES);
	*part =
		(Reading){READ_BY_BLOCKS, reading->source, reading->shown, .tables = reading->tables};
	return part;
}

const Reading *
reading_by_query(const Reading *reading)
{
	Reading *whole = palloc(sizeof(Reading));

	*whole = (Reading){READ_BY_QUERY, reading->source, reading->shown,
					   .prefers_index = reading->prefers_index};
	return whole;
}

bool
source_may_hide_rows(const Source *source)
{
	return source->row_security_hides || plan_is_under_remote_policy(source->scan);
}

bool
source_is_remote(const Source *source)
{
	ListCell *cell;

	foreach(cell, plan_nodes(source->scan))
	{
		const Plan *node = lfirst(cell);

		if (IsA(node, ForeignScan) ||
			(IsA(node, CustomScan) &&
			 str_starts_with(str_from(((const CustomScan *) node)->methods->CustomName),
							 str_from("Citus"))))
			return true;
	}
	return false;
}

/* SQL that is true for the rows in the spec's buckets.  Citus sends it to each shard. */
static char *
bucket_condition(const Reading *reading, const RowSpec *spec)
{
	RowSpec keys = rowspec_of_keys(spec);

	return psprintf("%s.dbt_state_in_buckets(ROW(%s), %s)",
					((Site *) linitial(reading->sites))->schema, identifier_list(keys.columns),
					message_literal(rowspec_to_json(&keys)));
}

void
read_queried_rows(const Reading *reading, const RowSpec *spec, int width, RowReader reader,
				  void *argument)
{
	const Source *source = reading->source;
	List *names = NIL;
	Select select;
	ListCell *cell;
	int level;

	if (reading->method == READ_BY_BLOCKS)
		return;
	for (int i = 0; i < width; i++)
		names = lappend(names, NameStr(TupleDescAttr(reading->shown, i)->attname));
	if (reading->method == READ_ON_SITES && reading->distribution == NULL)
	{
		foreach(cell, reading->sites)
			fetch_foreign_rows(lfirst(cell), spec, pick_columns(reading->shown, names), reader,
							   argument);
		return;
	}

	/* Passing a table's rows up from workers costs more than reading them. */
	select = (Select){.outputs = identifier_list(names),
					  .condition = rowspec_condition(spec, source->columns),
					  .is_serial = source->kind != RELKIND_VIEW};
	if (reading->method == READ_ON_SITES)
		select.condition =
			psprintf("%s AND %s", select.condition, bucket_condition(reading, spec));
	level = NewGUCNestLevel();
	if (reading->prefers_index)
		pin_setting("enable_seqscan", "off");
	source_run(source, select, reader, argument);
	restore_settings(level);
}
