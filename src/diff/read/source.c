/*
 * source.c
 *		What one side's rows come from: its locks, its privileges and the queries that read it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "diff/read/relayed.h"
#include "diff/read/source.h"
#include "engine/packing.h"
#include "util/errors.h"

char *
qualified_relation_name(Oid relid)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
									  get_rel_name(relid));
}

/* Does the caller have SELECT on the whole table, and not just on some columns? */
static bool
may_select_all(Oid relid)
{
	return pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

char *
identifier_list(const List *names)
{
	List *quoted = NIL;
	ListCell *cell;

	foreach(cell, names)
		quoted = lappend(quoted, always_quoted(lfirst(cell)));
	return join_words(quoted, ", ");
}

/* Raises unless this check of columns has passed, or the caller may read the whole relation. */
static void
deny_unless(const Source *source, AclResult on_columns)
{
	if (on_columns != ACLCHECK_OK && !may_select_all(source->from.relid))
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(source->kind),
					   get_rel_name(source->from.relid));
}

void
require_select(const Source *source, AttrNumber column)
{
	/* What a query reads is checked as it runs. */
	if (OidIsValid(source->from.relid))
		deny_unless(source,
					pg_attribute_aclcheck(source->from.relid, column, GetUserId(), ACL_SELECT));
}

int
require_column(TupleDesc columns, const char *name)
{
	for (int i = 0; i < columns->natts; i++)
		if (!TupleDescAttr(columns, i)->attisdropped &&
			strcmp(NameStr(TupleDescAttr(columns, i)->attname), name) == 0)
			return i;
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" does not exist", name));
}

/*
 * Takes the OID of a relation that is gone.  Did a transaction that the active snapshot does
 * not see drop it?  That snapshot keeps its catalog row from VACUUM.
 */
static bool
was_dropped_concurrently(Oid relid)
{
	Relation catalog = relation_open(RelationRelationId, AccessShareLock);
	bool is_recent = false;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	scan = systable_beginscan(catalog, ClassOidIndexId, true, SnapshotAny, 1, &key);
	while ((tuple = systable_getnext(scan)) != NULL)
	{
		TransactionId dropper = HeapTupleHeaderGetUpdateXid(tuple->t_data);

		is_recent |= TransactionIdIsNormal(dropper) &&
					 !TransactionIdIsCurrentTransactionId(dropper) &&
					 XidInMVCCSnapshot(dropper, GetActiveSnapshot());
	}
	systable_endscan(scan);
	relation_close(catalog, AccessShareLock);
	return is_recent;
}

Source *
source_of_relation(Oid relid, const char *filter)
{
	Source *source = palloc0(sizeof(Source));
	Relation table = try_relation_open(relid, AccessShareLock);

	if (table == NULL && was_dropped_concurrently(relid))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("relation with OID %u was dropped or replaced as the comparison began",
					   relid),
				errhint("Run it again."));
	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid),
				errhint("If it has just been replaced, run the comparison again."));
	source->name = qualified_relation_name(relid);
	source->from = (FromItem){relid, source->name};
	source->kind = table->rd_rel->relkind;
	source->columns = CreateTupleDescCopy(RelationGetDescr(table));
	source->filter = filter;
	relation_close(table, NoLock);

	if (source->kind != RELKIND_RELATION && source->kind != RELKIND_PARTITIONED_TABLE &&
		source->kind != RELKIND_VIEW && source->kind != RELKIND_MATVIEW &&
		source->kind != RELKIND_FOREIGN_TABLE)
		bad_argument(errmsg("%s is not a table or a view", source->name));
	deny_unless(source, pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT, ACLMASK_ANY));
	return source;
}

/* Returns the SQL without the semicolon that may end it.  Raises unless it is one SELECT. */
static char *
only_select_in(const char *sql, const char *name)
{
	List *statements = pg_parse_query(sql);
	const RawStmt *first = list_length(statements) == 1 ? linitial(statements) : NULL;

	if (first == NULL || !IsA(first->stmt, SelectStmt))
		bad_argument(errmsg("%s is not one SELECT", name));
	return pnstrdup(sql + first->stmt_location,
					first->stmt_len > 0 ? (Size) first->stmt_len : strlen(sql));
}

Source *
source_of_query(const char *sql, QueryEnvironment *environment, const char *name,
				const char *filter)
{
	Source *source = palloc0(sizeof(Source));

	source->name = name;
	source->from.sql = psprintf("(%s\n) AS compared", only_select_in(sql, name));
	source->kind = RELKIND_VIEW;
	source->environment = environment;
	source->filter = filter;
	source->columns = ExecCleanTypeFromTL(
		query_analyze(psprintf("SELECT * FROM %s", source->from.sql), environment)->targetList);
	for (int i = 0; i < source->columns->natts; i++)
	{
		const char *column = NameStr(TupleDescAttr(source->columns, i)->attname);

		if (require_column(source->columns, column) != i)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
					errmsg("%s has two columns named \"%s\"", name, column));
	}
	return source;
}

char *
source_select_text(const Source *source, Select select)
{
	return psprintf("SELECT %s FROM %s WHERE (%s) AND (%s) %s", select.outputs,
					select.from ? select.from->sql : source->from.sql,
					source->filter ? source->filter : "true",
					select.condition ? select.condition : "true",
					select.tail ? select.tail : "");
}

/*
 * Analyzes and rewrites the text of a Select.  Raises if its FROM now names another relation.
 */
static Query *
analyze_select(const Source *source, Select select, const char *sql)
{
	Query *query = query_analyze(sql, source->environment);
	Oid expected = select.from ? select.from->relid : source->from.relid;

	/* A lock keeps a relation's name, but not its schema's. */
	if (linitial_node(RangeTblEntry, query->rtable)->relid != expected)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("a schema was renamed during the comparison"), errhint("Run it again."));
	return query_rewrite(query);
}

/* May the caller read all the rows of a partition by its own name? */
static bool
may_name_directly(Oid relid)
{
	return may_select_all(relid) && check_enable_rls(relid, InvalidOid, true) != RLS_ENABLED;
}

/*
 * Finds the parts of a source.  Foreign partitions are named one by one, because postgres_fdw
 * sends an aggregate to the server only if the query names the foreign table.
 */
static List *
parts_of(Source *source)
{
	List *whole = list_make1(&source->from);
	bool has_foreign_part = false;
	List *parts = NIL;
	ListCell *cell;

	if (source->kind != RELKIND_PARTITIONED_TABLE)
		return whole;
	foreach(cell, find_all_inheritors(source->from.relid, AccessShareLock, NULL))
	{
		Oid relid = lfirst_oid(cell);
		FromItem *part;

		CHECK_FOR_INTERRUPTS();
		if (!may_name_directly(relid))
			return whole;
		if (get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE)
			continue;
		has_foreign_part |= get_rel_relkind(relid) == RELKIND_FOREIGN_TABLE;
		part = palloc(sizeof(FromItem));
		*part = (FromItem){relid, qualified_relation_name(relid)};
		parts = lappend(parts, part);
	}
	return has_foreign_part ? parts : whole;
}

/* Sorts the list in place, and drops its duplicates. */
static List *
sorted_set(List *oids)
{
	list_sort(oids, list_oid_cmp);
	list_deduplicate_oid(oids);
	return oids;
}

void
source_lock_inputs(Source *source, const List *column_names)
{
	Select select = {.outputs = identifier_list(column_names)};
	const char *sql = source_select_text(source, select);
	Query *query;
	ListCell *cell;

	Assert(source->scan == NULL);
	if (source->is_relayed)
	{
		/* Its scan reads nothing here.  To plan a mirrored view would run the functions in it.
		 */
		source->row_security_hides =
			is_under_relayed_policy(query_analyze(sql, source->environment));
		source->scan = query_plan(query_analyze("SELECT", NULL), "SELECT", 0);
		source->parts = list_make1(&source->from);
		return;
	}
	query = analyze_select(source, select, sql);
	source->row_security_hides = query_is_under_policy(query);
	source->scan = query_plan(query, sql, 0);
	foreach(cell, source->scan->rtable)
	{
		const RangeTblEntry *table = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (table->rtekind != RTE_RELATION)
			continue;
		source->inputs = lappend_oid(source->inputs, table->relid);
		if (table->inh)
			source->hierarchies = list_concat(
				source->hierarchies, find_all_inheritors(table->relid, AccessShareLock, NULL));
	}
	source->hierarchies = sorted_set(source->hierarchies);
	source->inputs = sorted_set(list_concat(source->inputs, source->hierarchies));
	source->parts = parts_of(source);
}

bool
source_has_input(const Source *source, Oid relid)
{
	ListCell wanted = {.oid_value = relid};

	return source->inputs != NIL &&
		   bsearch(&wanted, list_head(source->inputs), list_length(source->inputs),
				   sizeof(ListCell),
				   (int (*)(const void *, const void *)) list_oid_cmp) != NULL;
}

PlannedStmt *
source_plan(const Source *source, Select select)
{
	const char *sql = source_select_text(source, select);
	PlannedStmt *plan = query_plan(analyze_select(source, select, sql), sql,
								   select.is_serial ? 0 : CURSOR_OPT_PARALLEL_OK);
	ListCell *cell;

	/* Neither ATTACH PARTITION nor INHERIT waits for a reader's lock. */
	Assert(source->scan != NULL);
	foreach(cell, plan->rtable)
	{
		const RangeTblEntry *table = lfirst(cell);

		if (table->rtekind == RTE_RELATION && !source_has_input(source, table->relid) &&
			has_superclass(table->relid))
			ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
					errmsg("%s was attached during the comparison",
						   qualified_relation_name(table->relid)),
					errhint("Run it again."));
	}
	return plan;
}

void
source_run(const Source *source, Select select, RowReader reader, void *argument)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state query", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	const char *sql = source_select_text(source, select);

	if (source->is_relayed)
		relayed_query(sql,
					  ExecCleanTypeFromTL(query_analyze(sql, source->environment)->targetList),
					  reader, argument);
	else
		query_execute(source_plan(source, select), sql, source->environment, reader, argument);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

bool
has_index_on(const Source *source, const char *column_name)
{
	AttrNumber column = (AttrNumber) (require_column(source->columns, column_name) + 1);
	bool found = false;
	Relation table;
	ListCell *cell;

	if (!OidIsValid(source->from.relid))
		return false;
	table = relation_open(source->from.relid, NoLock);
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
