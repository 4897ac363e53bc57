/*
 * query.c
 *		Planning and running SQL as the caller, under the caller's settings.
 *
 * This drives the executor itself, not through SPI, to see what the names in a query have
 * resolved to, and what its plan reads, before anything is run.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "diff/read/query.h"
#include "util/settings.h"
#include "compat.h"

/* Where the executor sends rows, to be passed to a RowReader. */
typedef struct Receiver
{
	DestReceiver base;
	RowReader reader;
	void *argument;
	MemoryContext scratch;
} Receiver;

/* The position of an error is in our query, and would point anywhere in the caller's. */
static void
drop_error_position(void *argument pg_attribute_unused())
{
	errposition(0);
}

Query *
query_analyze(const char *sql, QueryEnvironment *environment)
{
	ErrorContextCallback callback = {error_context_stack, drop_error_position, NULL};
	Query *query;

	error_context_stack = &callback;
	query = parse_analyze_fixedparams(linitial(pg_parse_query(sql)), sql, NULL, 0, environment);
	error_context_stack = callback.previous;
	Assert(query->commandType == CMD_SELECT);
	return query;
}

Query *
query_rewrite(Query *query)
{
	return linitial(pg_rewrite_query(query));
}

/* The tree walker of query_range_entries. */
static bool
list_range_entries(Node *node, void *context)
{
	List **entries = context;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, list_range_entries, context,
								 QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, list_range_entries, context);
	*entries = lappend(*entries, node);
	return false;
}

List *
query_range_entries(Query *query)
{
	List *entries = NIL;

	list_range_entries((Node *) query, &entries);
	return entries;
}

static bool
has_restricting_policy(const RangeTblEntry *entry)
{
	ListCell *cell;

	foreach(cell, entry->securityQuals)
	{
		const Const *policy = (Const *) eval_const_expressions(NULL, lfirst(cell));

		if (!IsA(policy, Const) || policy->constisnull || !DatumGetBool(policy->constvalue))
			return true;
	}
	return false;
}

bool
query_is_under_policy(Query *query)
{
	List *entries = query_range_entries(query);
	ListCell *cell;

	foreach(cell, entries)
	{
		CHECK_FOR_INTERRUPTS();
		if (has_restricting_policy(lfirst(cell)))
			return true;
	}
	return false;
}

PlannedStmt *
query_plan(Query *query, const char *sql, int options)
{
	int level = NewGUCNestLevel();
	PlannedStmt *plan;

	pin_setting("jit", "off");

	/* Lets a partition that is named directly be skipped by its bounds. */
	pin_setting("constraint_exclusion", "on");
	plan = pg_plan_query(query, sql, options, NULL);
	restore_settings(level);
	return plan;
}

/* Passes a row to the reader, and then frees what the reader allocated. */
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
query_execute(PlannedStmt *plan, const char *sql, QueryEnvironment *environment,
			  RowReader reader, void *argument)
{
	Receiver receiver = {
		*None_Receiver, reader, argument,
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES)};
	QueryDesc *execution;

	receiver.base.receiveSlot = receive_row;
	execution = CreateQueryDesc(plan, sql, GetActiveSnapshot(), InvalidSnapshot, &receiver.base,
								NULL, environment, 0);
	ExecutorStart(execution, 0);
	executor_run_whole(execution);
	ExecutorFinish(execution);
	ExecutorEnd(execution);
	FreeQueryDesc(execution);
	MemoryContextDelete(receiver.scratch);
}

List *
plan_nodes(const PlannedStmt *plan)
{
	List *pending = lcons(plan->planTree, list_copy(plan->subplans));
	List *nodes = NIL;

	for (int i = 0; i < list_length(pending); i++)
	{
		Plan *node = list_nth(pending, i);

		if (node == NULL)
			continue;
		nodes = lappend(nodes, node);
		pending = lappend(lappend(pending, node->lefttree), node->righttree);
		if (IsA(node, Append))
			pending = list_concat(pending, ((Append *) node)->appendplans);
		else if (IsA(node, MergeAppend))
			pending = list_concat(pending, ((MergeAppend *) node)->mergeplans);
		else if (IsA(node, CustomScan))
			pending = list_concat(pending, ((CustomScan *) node)->custom_plans);
		else if (IsA(node, SubqueryScan))
			pending = lappend(pending, ((SubqueryScan *) node)->subplan);
	}
	return nodes;
}

typedef struct TextRows
{
	List *rows;
	MemoryContext context;
} TextRows;

/* A RowReader that adds the row to a TextRows. */
static void
keep_texts(TupleTableSlot *row, void *argument)
{
	TextRows *result = argument;
	MemoryContext caller = MemoryContextSwitchTo(result->context);
	List *texts = NIL;

	for (int i = 0; i < row->tts_nvalid; i++)
	{
		Assert(TupleDescAttr(row->tts_tupleDescriptor, i)->attlen == -1);
		texts =
			lappend(texts, row->tts_isnull[i] ? NULL : TextDatumGetCString(row->tts_values[i]));
	}
	result->rows = lappend(result->rows, texts);
	MemoryContextSwitchTo(caller);
}

List *
query_execute_for_texts(PlannedStmt *plan, const char *sql)
{
	TextRows result = {NIL, CurrentMemoryContext};

	query_execute(plan, sql, NULL, keep_texts, &result);
	return result.rows;
}

List *
query_catalog(const char *sql)
{
	int level = NewGUCNestLevel();
	List *rows;

	pin_setting("search_path", "pg_catalog, pg_temp");
	rows = query_execute_for_texts(query_plan(query_rewrite(query_analyze(sql, NULL)), sql, 0),
								   sql);
	restore_settings(level);
	return rows;
}
