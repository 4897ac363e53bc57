/*
 * snapshot.c
 *		Making sure that a snapshot shows the tables as they really were.
 *
 * Names and partitions resolve by the newest catalog, whatever the snapshot.  So a table that
 * was built, truncated or rewritten after the snapshot looks empty in it, and one that was
 * attached after it adds rows that the parent never had at that time.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "storage/lock.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "diff/read/snapshot.h"
#include "compat.h"

void
push_new_snapshot(void)
{
	PushCopiedSnapshot(GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();
}

/*
 * Returns copies of the rows of a catalog that the active snapshot sees, and that have this
 * value in the first column of the index.  Each points to the row's struct.
 */
static List *
visible_rows(Oid catalog_id, Oid index, AttrNumber column, Oid value)
{
	Relation catalog = table_open(catalog_id, AccessShareLock);
	List *rows = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	scan = systable_beginscan(catalog, index, true, GetActiveSnapshot(), 1, &key);
	while ((tuple = systable_getnext(scan)) != NULL)
		rows = lappend(rows, GETSTRUCT(heap_copytuple(tuple)));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return rows;
}

pg_noreturn static void
refuse_snapshot(const char *message)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("%s after this transaction took its snapshot", message),
			errhint("Run the comparison in a new transaction."));
}

/*
 * Raises if a table was created, truncated or rewritten after the active snapshot.  It passes
 * over temporary tables, and relations that have no rows of their own.
 */
static void
require_same_file(Oid relid)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	const FormData_pg_class *now = tuple ? (Form_pg_class) GETSTRUCT(tuple) : NULL;
	List *then;

	CHECK_FOR_INTERRUPTS();
	if (now == NULL || now->relpersistence == RELPERSISTENCE_TEMP ||
		(now->relkind != RELKIND_RELATION && now->relkind != RELKIND_MATVIEW))
		return;
	then = visible_rows(RelationRelationId, ClassOidIndexId, Anum_pg_class_oid, relid);
	if (then == NIL || ((Form_pg_class) linitial(then))->relfilenode != now->relfilenode)
		refuse_snapshot(psprintf("%s was rebuilt", qualified_relation_name(relid)));
}

/*
 * Raises unless a table has the children that it had in the active snapshot, and all are
 * locked.
 */
static void
require_same_children(const Source *source, Oid parent)
{
	List *then = NIL;
	bool are_locked = true;
	ListCell *cell;

	foreach(cell, visible_rows(InheritsRelationId, InheritsParentIndexId,
							   Anum_pg_inherits_inhparent, parent))
	{
		const FormData_pg_inherits *link = lfirst(cell);

		if (link->inhdetachpending)
			continue;
		then = lappend_oid(then, link->inhrelid);
		are_locked &= source_has_input(source, link->inhrelid);
	}
	list_sort(then, list_oid_cmp);
	if (!are_locked || !equal(then, find_inheritance_children(parent, NoLock)))
		refuse_snapshot(
			psprintf("%s gained or lost a partition", qualified_relation_name(parent)));
}

void
require_inputs_in_snapshot(const Source *source)
{
	ListCell *cell;

	Assert(source->scan != NULL);
	foreach(cell, source->inputs)
		require_same_file(lfirst_oid(cell));
	foreach(cell, source->hierarchies)
		require_same_children(source, lfirst_oid(cell));
}

void
require_locked_tables_in_snapshot(void)
{
	const LockData *locks = GetLockStatusData();

	for (int i = 0; i < locks->nelements; i++)
	{
		const LockInstanceData *lock = &locks->locks[i];

		if (lock->pid == MyProcPid && lock->locktag.locktag_type == LOCKTAG_RELATION &&
			lock->holdMask == LOCKBIT_ON(AccessShareLock))
			require_same_file(lock->locktag.locktag_field2);
	}
}
