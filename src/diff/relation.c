/*
 * relation.c
 *		One side of a comparison: its locks, its privileges and how it can be read.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "diff/query.h"
#include "diff/relation.h"
#include "util/errors.h"
#include "compat.h"

const char *const side_names[] = {"prod", "ci"};

char *
qualified_relation_name(Oid relid)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
									  get_rel_name(relid));
}

static bool
may_select_all(Oid relid)
{
	return pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

static bool
is_under_row_security(Oid relid)
{
	return check_enable_rls(relid, InvalidOid, true) == RLS_ENABLED;
}

static void
deny_unless(const DiffRelation *relation, AclResult on_columns)
{
	if (on_columns != ACLCHECK_OK && !may_select_all(relation->whole.relid))
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(relation->kind),
					   get_rel_name(relation->whole.relid));
}

void
require_select(const DiffRelation *relation, AttrNumber column)
{
	deny_unless(relation,
				pg_attribute_aclcheck(relation->whole.relid, column, GetUserId(), ACL_SELECT));
}

static Part
part_of(Relation table)
{
	return (Part){RelationGetRelid(table), qualified_relation_name(RelationGetRelid(table)),
				  table->rd_rel->relkind == RELKIND_FOREIGN_TABLE};
}

static void
inspect_tables(DiffRelation *relation)
{
	Oid relid = relation->whole.relid;
	bool names_parts = relation->kind == RELKIND_PARTITIONED_TABLE && may_select_all(relid);
	bool has_foreign_part = false;
	ListCell *cell;

	relation->has_row_addresses = may_select_all(relid);
	relation->can_split = !is_under_row_security(relid);
	names_parts &= relation->can_split;
	foreach(cell, find_all_inheritors(relid, AccessShareLock, NULL))
	{
		Relation table = relation_open(lfirst_oid(cell), NoLock);
		Part part = part_of(table);

		CHECK_FOR_INTERRUPTS();
		if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		{
			bool is_heap = table->rd_rel->relam == HEAP_TABLE_AM_OID;
			BlockNumber blocks = is_heap ? RelationGetNumberOfBlocks(table) : 0;

			relation->has_row_addresses &= is_heap && !has_virtual_columns(table->rd_att);
			relation->can_split &= !RelationUsesLocalBuffers(table);
			relation->longest_table = Max(relation->longest_table, blocks);
			relation->blocks += blocks;
			relation->parts =
				lappend(relation->parts, memcpy(palloc(sizeof(part)), &part, sizeof(part)));
			has_foreign_part |= part.is_foreign;
			names_parts &= may_select_all(part.relid) && !is_under_row_security(part.relid);
		}
		relation_close(table, NoLock);
	}
	relation->can_split &= relation->has_row_addresses;
	if (!names_parts || !has_foreign_part)
		relation->parts = list_make1(&relation->whole);
}

DiffRelation *
diff_relation_open(Oid relid)
{
	DiffRelation *relation = palloc0(sizeof(DiffRelation));
	Relation table = try_relation_open(relid, AccessShareLock);

	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid),
				errhint("If it has just been replaced, run the comparison again."));
	relation->whole = part_of(table);
	relation->kind = table->rd_rel->relkind;
	relation->columns = CreateTupleDescCopy(RelationGetDescr(table));
	relation_close(table, NoLock);

	if (relation->kind != RELKIND_RELATION && relation->kind != RELKIND_PARTITIONED_TABLE &&
		relation->kind != RELKIND_VIEW && relation->kind != RELKIND_MATVIEW &&
		relation->kind != RELKIND_FOREIGN_TABLE)
		bad_argument(errmsg("%s is not a table or a view", relation->whole.name));
	deny_unless(relation,
				pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT, ACLMASK_ANY));

	inspect_tables(relation);
	relation->inputs =
		query_plan((Statement){psprintf("SELECT FROM %s", relation->whole.name), relid, true})
			->relationOids;
	relation->row_security_hides = query_is_under_policy(
		(Statement){psprintf("SELECT FROM %s", relation->whole.name), relid, true});
	return relation;
}

/* The file of a relation as the snapshot sees it.  Returns false if it sees no such relation.
 */
static bool
visible_file(Oid relid, Snapshot snapshot, Oid *file)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	scan = systable_beginscan(catalog, ClassOidIndexId, true, snapshot, 1, &key);
	tuple = systable_getnext(scan);
	if (tuple)
		*file = ((Form_pg_class) GETSTRUCT(tuple))->relfilenode;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return tuple != NULL;
}

/* A table that was built, truncated or rewritten after the snapshot looks empty in it. */
static void
require_older_than_snapshot(Oid relid)
{
	Relation table = relation_open(relid, AccessShareLock);
	Oid file;

	if (RELKIND_HAS_STORAGE(table->rd_rel->relkind) &&
		(!visible_file(relid, GetActiveSnapshot(), &file) ||
		 file != table->rd_rel->relfilenode))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("%s was rebuilt after this transaction took its snapshot",
					   qualified_relation_name(relid)),
				errhint("Run the comparison in a new transaction."));
	relation_close(table, NoLock);
}

void
push_snapshot_for(DiffRelation *const relations[2])
{
	PushCopiedSnapshot(GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();
	foreach_side(side)
	{
		ListCell *cell;

		foreach(cell, relations[side]->inputs)
		{
			CHECK_FOR_INTERRUPTS();
			require_older_than_snapshot(lfirst_oid(cell));
		}
	}
}

bool
has_index_on(const DiffRelation *relation, AttrNumber column)
{
	Relation table = relation_open(relation->whole.relid, NoLock);
	bool found = false;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(table))
	{
		Relation index = relation_open(lfirst_oid(cell), AccessShareLock);

		found |= index->rd_rel->relam == BTREE_AM_OID && index->rd_index->indisvalid &&
				 index->rd_index->indkey.values[0] == column &&
				 RelationGetIndexPredicate(index) == NIL;
		relation_close(index, AccessShareLock);
	}
	relation_close(table, NoLock);
	return found;
}
