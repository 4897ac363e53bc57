/*
 * held.c
 *		Running a model's SELECT so that it can change nothing, and holding its rows.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/xact.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "diff/pair/side.h"
#include "diff/read/foreign.h"
#include "diff/read/snapshot.h"
#include "diff/run/gucs.h"
#include "engine/relay.h"
#include "preview/collation.h"
#include "preview/held.h"
#include "preview/held_in_warehouse.h"
#include "preview/lookup.h"
#include "util/named_rows.h"
#include "util/settings.h"
#include "util/subtransaction.h"

/* What a row takes in memory beside its values. */
#define BYTES_PER_ROW 48

/* One run of a SELECT. */
typedef struct SelectRun
{
	const char *sql;
	const NodeLineage *contract;
	Holdings *holdings; /* NULL if the rows are only digested */
	HeldResult *held;
	StringInfoData row_bytes;
	Datum *values;
} SelectRun;

Holdings *
holdings_create(void)
{
	Holdings *holdings = palloc0(sizeof(Holdings));

	holdings->context = CurrentMemoryContext;
	holdings->environment = create_queryEnv();
	return holdings;
}

void
begin_reading(void)
{
	if (is_on_engine())
		relay_begin(NULL);
	push_new_snapshot();
}

void
end_reading(void)
{
	PopActiveSnapshot();
}

/*
 * Appends the value's bytes, for the digests.  Returns the value to hold, which is fetched from
 * its TOAST table, because a pointer into that would outlive the table's lock.
 */
static Datum
append_value(StringInfo bytes, const FormData_pg_attribute *column, Datum value)
{
	Str content;

	if (column->attbyval)
	{
		char stored[sizeof(Datum)] pg_attribute_aligned(MAXIMUM_ALIGNOF);

		store_att_byval(stored, value, column->attlen);
		appendBinaryStringInfo(bytes, stored, column->attlen);
		return value;
	}
	if (column->attlen == -1 && VARATT_IS_EXTERNAL(DatumGetPointer(value)))
		value =
			PointerGetDatum(detoast_external_attr((struct varlena *) DatumGetPointer(value)));

	/* The columns are those of a table, so none is a C string. */
	content = column->attlen == -1 ? str_of_datum(value) :
									 (Str){DatumGetPointer(value), column->attlen};
	appendBinaryStringInfo(bytes, (const char *) &content.len, sizeof(content.len));
	str_append(bytes, content);
	return value;
}

/* A RowReader that stores the row, and adds it to both digests. */
static void
hold_row(TupleTableSlot *row, void *argument)
{
	SelectRun *run = argument;
	HeldResult *held = run->held;
	StringInfo bytes = &run->row_bytes;
	Digest sequence[2];

	resetStringInfo(bytes);
	for (int i = 0; i < held->columns->natts; i++)
	{
		appendStringInfoCharMacro(bytes, (char) row->tts_isnull[i]);
		if (!row->tts_isnull[i])
			run->values[i] =
				append_value(bytes, TupleDescAttr(held->columns, i), row->tts_values[i]);
	}
	if (held->store)
		tuplestore_putvalues(held->store, held->columns, run->values, row->tts_isnull);

	sequence[0] = held->this_order;
	sequence[1] = digest_of(bytes->data, bytes->len);
	held->any_order = digest_add(held->any_order, sequence[1]);
	held->this_order = digest_of(sequence, sizeof(sequence));
	held->row_count++;
	held->bytes_in_memory += bytes->len + BYTES_PER_ROW;
}

/* dbt fills a contracted table with INSERT, which casts by assignment. */
static void
apply_contract_types(Query *query, const NodeLineage *contract)
{
	ParseState *parse_state = make_parsestate(NULL);
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		TargetEntry *output = lfirst(cell);
		const ColumnLineage *declared = column_lineage(contract, output->resname);
		Node *value = (Node *) output->expr;

		if (declared)
			value = coerce_to_target_type(parse_state, value, exprType(value), declared->type,
										  declared->typmod, COERCION_ASSIGNMENT,
										  COERCE_IMPLICIT_CAST, -1);
		if (value == NULL)
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("column \"%s\" does not have the type of its contract",
						   output->resname));
		assign_expr_collations(parse_state, value);
		output->expr = (Expr *) value;
	}
}

/*
 * Makes the subtransaction read-only and security-restricted.  Its rollback ends both, and
 * undoes whatever setting the SQL makes.
 */
static void
forbid_changes(void)
{
	Oid user;
	int security_context;

	XactReadOnly = true;
	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(user, security_context | SECURITY_RESTRICTED_OPERATION);
}

static void
run_here(SelectRun *run, const char *sql, Query *query, QueryEnvironment *environment)
{
	HeldResult *held = run->held;
	bool uses_collation;
	PlannedStmt *plan;
	ListCell *cell;

	run->values = palloc0(held->columns->natts * sizeof(Datum));
	initStringInfo(&run->row_bytes);
	query = query_rewrite(query);
	held->row_security_hides = query_is_under_policy(query);
	uses_collation = uses_default_collation(query);
	plan = query_plan(query, sql, CURSOR_OPT_PARALLEL_OK);
	if (run->holdings)
		require_same_collation(&run->holdings->server_of_other_locale, plan, uses_collation);
	query_execute(plan, sql, environment, hold_row, run);
	held->row_security_hides |= plan_is_under_remote_policy(plan);

	/* A table that dbt has swapped since the snapshot was taken would look empty. */
	require_locked_tables_in_snapshot();
	foreach(cell, foreign_links(plan))
		require_remote_tables_in_snapshot(lfirst(cell));
}

/* Must run in a subtransaction that is rolled back. */
static void
run_and_hold(void *argument)
{
	SelectRun *run = argument;
	HeldResult *held = run->held;
	QueryEnvironment *environment = run->holdings ? run->holdings->environment : NULL;
	const char *sql = psprintf("SELECT * FROM (%s\n) AS previewed", run->sql);
	MemoryContext scratch;
	Query *query;

	forbid_changes();
	query = query_analyze(sql, environment);
	if (run->contract)
		apply_contract_types(query, run->contract);

	scratch = MemoryContextSwitchTo(held->context);
	held->columns = ExecCleanTypeFromTL(query->targetList);
	MemoryContextSwitchTo(scratch);
	if (is_on_engine())
		hold_in_warehouse(held, sql, query);
	else
		run_here(run, sql, query, environment);
}

/*
 * The store's file belongs to the resource owner under which it is begun.  That is one outside
 * the subtransaction, so that the file outlasts the rollback.
 */
static HeldResult *
create_held(Holdings *holdings)
{
	MemoryContext context =
		AllocSetContextCreate(holdings->context, "dbt_state held", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	int64 free_kb = diff_memory_kb - holdings->bytes_in_memory / 1024;
	HeldResult *held = palloc0(sizeof(HeldResult));
	ResourceOwner callers_owner = CurrentResourceOwner;

	held->context = context;
	held->owner = CurrentResourceOwner = ResourceOwnerCreate(callers_owner, "dbt_state held");
	held->name = psprintf(HELD_PREFIX "%d", ++holdings->names_given);

	/* Half, so that the other side's result finds room too. */
	held->store =
		tuplestore_begin_heap(false, false, (int) Max(free_kb / 2, MIN_DIFF_MEMORY_KB));
	CurrentResourceOwner = callers_owner;
	MemoryContextSwitchTo(caller);
	return held;
}

/* Lets later queries read the result by its name. */
static void
register_held(Holdings *holdings, HeldResult *held)
{
	MemoryContext caller = MemoryContextSwitchTo(held->context);
	EphemeralNamedRelation relation =
		named_rows(held->name, held->columns, held->store, held->row_count);

	MemoryContextSwitchTo(holdings->context);
	register_ENR(holdings->environment, relation);
	MemoryContextSwitchTo(caller);
}

HeldResult *
hold_select(Holdings *holdings, const char *sql, const NodeLineage *contract,
			bool order_matters, const ErrorData **error)
{
	HeldResult *held = create_held(holdings);
	SelectRun run = {.sql = sql, .contract = contract, .holdings = holdings, .held = held};

	held->has_order = order_matters;
	*error = try_and_roll_back(run_and_hold, &run);
	if (!tuplestore_in_memory(held->store))
		held->bytes_in_memory = 0;
	holdings->bytes_in_memory += held->bytes_in_memory;
	if (*error)
	{
		release_held(holdings, held);
		return NULL;
	}
	register_held(holdings, held);
	return held;
}

void
release_held(Holdings *holdings, HeldResult *held)
{
	holdings->bytes_in_memory -= held->bytes_in_memory;
	unregister_ENR(holdings->environment, held->name);
	if (is_on_engine())
		relay_release(held->name);

	/* tuplestore_end would first write out its buffer, and could meet temp_file_limit. */
	ResourceOwnerRelease(held->owner, RESOURCE_RELEASE_BEFORE_LOCKS, false, false);
	ResourceOwnerRelease(held->owner, RESOURCE_RELEASE_LOCKS, false, false);
	ResourceOwnerRelease(held->owner, RESOURCE_RELEASE_AFTER_LOCKS, false, false);
	ResourceOwnerDelete(held->owner);
	MemoryContextDelete(held->context);
}

static bool
have_same_columns(TupleDesc a, TupleDesc b)
{
	if (a->natts != b->natts)
		return false;
	for (int i = 0; i < a->natts; i++)
	{
		const FormData_pg_attribute *first = TupleDescAttr(a, i);
		const FormData_pg_attribute *second = TupleDescAttr(b, i);

		if (strcmp(NameStr(first->attname), NameStr(second->attname)) != 0 ||
			first->atttypid != second->atttypid || first->atttypmod != second->atttypmod ||
			first->attcollation != second->attcollation)
			return false;
	}
	return true;
}

bool
are_interchangeable(const HeldResult *a, const HeldResult *b, bool order_matters)
{
	Assert(!order_matters || (a->has_order && b->has_order));
	return have_same_columns(a->columns, b->columns) && a->row_count == b->row_count &&
		   XXH128_isEqual(a->any_order, b->any_order) &&
		   (!order_matters || XXH128_isEqual(a->this_order, b->this_order));
}

/* Must run in a subtransaction that is rolled back. */
static void
run_and_digest(void *argument)
{
	/* A scan that joins another would begin in the middle of the table. */
	NewGUCNestLevel();
	pin_setting("synchronize_seqscans", "off");
	run_and_hold(argument);
}

const HeldResult *
digest_select(const char *sql, bool order_matters, MemoryContext context)
{
	HeldResult *held = MemoryContextAllocZero(context, sizeof(HeldResult));

	held->context = context;
	held->has_order = order_matters;
	return try_and_roll_back(run_and_digest, &(SelectRun){.sql = sql, .held = held}) ? NULL :
																					   held;
}
