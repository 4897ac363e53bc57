/*
 * query.c
 *		Running the queries that read the relations, as the caller.
 *
 * This drives the executor itself, not through SPI, to see what the names in a query
 * have resolved to before anything is planned or run.
 */
#include "postgres.h"

#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "commands/extension.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "diff/query.h"
#include "compat.h"

typedef struct Receiver
{
	DestReceiver base;
	RowReader reader;
	void *argument;
	MemoryContext scratch;
} Receiver;

static bool
is_strangers_function(Oid function, void *context pg_attribute_unused())
{
	return function >= FirstNormalObjectId &&
		   getExtensionOfObject(ProcedureRelationId, function) !=
			   get_extension_oid("dbt_state", false);
}

static bool
calls_strangers_function(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, calls_strangers_function, context, 0);
	return check_functions_in_node(node, is_strangers_function, context) ||
		   expression_tree_walker(node, calls_strangers_function, context);
}

/* The position of an error is in our query, and would point anywhere in the caller's. */
static void
drop_error_position(void *argument pg_attribute_unused())
{
	errposition(0);
}

static Query *
analyze(Statement statement)
{
	ErrorContextCallback callback = {error_context_stack, drop_error_position, NULL};
	Query *query;

	error_context_stack = &callback;
	query = parse_analyze_fixedparams(linitial(pg_parse_query(statement.sql)), statement.sql,
									  NULL, 0, NULL);
	error_context_stack = callback.previous;

	/* A lock keeps a relation's name, but not its schema's. */
	if (linitial_node(RangeTblEntry, query->rtable)->relid != statement.relid)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("a schema was renamed during the comparison"), errhint("Run it again."));
	return query;
}

bool
query_is_captured(Statement statement)
{
	return calls_strangers_function((Node *) analyze(statement), NULL);
}

static bool
has_restricting_policy(Node *node, void *context)
{
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_restricting_policy, context,
								 QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, has_restricting_policy, context);
	foreach(cell, ((RangeTblEntry *) node)->securityQuals)
	{
		const Const *policy = (Const *) eval_const_expressions(NULL, lfirst(cell));

		if (!IsA(policy, Const) || policy->constisnull || !DatumGetBool(policy->constvalue))
			return true;
	}
	return false;
}

bool
query_is_under_policy(Statement statement)
{
	return has_restricting_policy(linitial(pg_rewrite_query(analyze(statement))), NULL);
}

PlannedStmt *
query_plan(Statement statement)
{
	Query *query = analyze(statement);

	if (calls_strangers_function((Node *) query, NULL))
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_FUNCTION),
				errmsg("a function that is not part of dbt_state hides one that is"));
	return pg_plan_query(linitial(pg_rewrite_query(query)), statement.sql,
						 statement.is_serial ? 0 : CURSOR_OPT_PARALLEL_OK, NULL);
}

static bool
receive_row(TupleTableSlot *row, DestReceiver *self)
{
	Receiver *receiver = (Receiver *) self;
	MemoryContext caller;

	slot_getallattrs(row);
	caller = MemoryContextSwitchTo(receiver->scratch);
	receiver->reader(row, receiver->argument);
	MemoryContextSwitchTo(caller);
	if (!receiver->scratch->isReset)
		MemoryContextReset(receiver->scratch);
	return true;
}

void
query_run(Statement statement, RowReader reader, void *argument)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state query", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Receiver receiver = {
		*None_Receiver, reader, argument,
		AllocSetContextCreate(context, "dbt_state row", ALLOCSET_DEFAULT_SIZES)};
	QueryDesc *execution;

	receiver.base.receiveSlot = receive_row;
	execution = CreateQueryDesc(query_plan(statement), statement.sql, GetActiveSnapshot(),
								InvalidSnapshot, &receiver.base, NULL, NULL, 0);
	ExecutorStart(execution, 0);
	executor_run_whole(execution);
	ExecutorFinish(execution);
	ExecutorEnd(execution);
	FreeQueryDesc(execution);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

bool
scans_foreign_table(const Plan *plan)
{
	ListCell *cell;

	check_stack_depth();
	if (plan == NULL)
		return false;
	foreach(cell, IsA(plan, Append) ? ((const Append *) plan)->appendplans : NIL)
		if (scans_foreign_table(lfirst(cell)))
			return true;
	return IsA(plan, ForeignScan) || scans_foreign_table(plan->lefttree) ||
		   scans_foreign_table(plan->righttree);
}
