/*
 * calls.c
 *		Calls of functions, operators, aggregates and window functions.
 *
 * These are what can depend on more than their arguments: on the other rows and their order, on
 * the clock, on chance, or on tables that the query does not name.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "analysis/function_facts.h"
#include "analysis/walk.h"
#include "util/spelling.h"

/* In the place of a loop depth, for an aggregate that belongs to the query that it is in. */
#define OWN_QUERY (-1)

/* Postgres calls these stable, like a cast that only depends on the time zone. */
static const char *const clock_functions[] = {"now", "statement_timestamp",
											  "transaction_timestamp", NULL};

/* The aggregates and window functions whose result no order of their input can change. */
static const char *const order_blind_functions[] = {
	"bit_and",		   "bit_or",		  "bit_xor", "bool_and", "bool_or", "count",
	"cume_dist",	   "dense_rank",	  "every",	 "max",		 "min",		"percent_rank",
	"percentile_cont", "percentile_disc", "rank",	 NULL};

/* The same holds for these, unless they work on floats. */
static const char *const summing_functions[] = {"avg",		   "stddev",   "stddev_pop",
												"stddev_samp", "sum",	   "var_pop",
												"var_samp",	   "variance", NULL};

/* Looks the function up, and records in the result if it is not one of Postgres's own. */
static FunctionFacts
note_call(Walk *walk, Oid function)
{
	FunctionFacts facts = function_facts(function);

	walk->result.calls_user_function |= !facts.is_builtin;
	return facts;
}

static bool
is_builtin_among(const FunctionFacts *facts, Choices names)
{
	return facts->is_builtin &&
		   choice_index(names, str_from(NameStr(facts->name))) != NOT_FOUND;
}

SqlValue
clock_value(const Walk *walk, SqlValue reading)
{
	reading.formula.term = mix(reading.formula.term, walk->request->identity);
	reading.kind = VALUE_VOLATILE;
	return reading;
}

/* Could an argument be the text of a query, or the name of a table? */
static bool
takes_text(const List *arguments)
{
	ListCell *cell;

	foreach(cell, arguments)
	{
		Oid type = exprType(lfirst(cell));

		if (type == REGCLASSOID ||
			((type == TEXTOID || type == VARCHAROID || type == NAMEOID) &&
			 !IsA(lfirst(cell), Var)))
			return true;
	}
	return false;
}

/* Adds what the function depends on besides its arguments. */
static SqlValue
call_value(QueryLevel *level, Oid function, const List *arguments, bool returns_set,
		   SqlValue value)
{
	Walk *walk = level->walk;
	FunctionFacts facts = note_call(walk, function);

	if (is_builtin_among(&facts, clock_functions) ||
		(facts.is_builtin && facts.argument_count == 1 && namestrcmp(&facts.name, "age") == 0))
		value = clock_value(walk, value);
	if (facts.may_run_queries)
		facts.may_read_tables = facts.is_builtin || takes_text(arguments);
	if (facts.may_read_tables || !(facts.is_builtin || facts.is_compiled))
		value.reads = reads_union(
			value.reads, reads_member(READS_FUNCTION, pstrdup(NameStr(facts.name)), 0));
	if (facts.may_read_tables)
		value.formula.term = mix(value.formula.term, walk->request->reachable_data);

	/*
	 * Each call draws anew.  But only compiled code counts as chance: a function in SQL is
	 * mostly volatile only because that is the default.
	 */
	if (facts.volatility == PROVOLATILE_VOLATILE)
	{
		value =
			value_wrap(value, mix(mix_int(walk->request->identity, walk->volatile_call_count++),
								  rows_fingerprint(&level->rows)));
		if (facts.is_compiled)
		{
			value.kind = VALUE_VOLATILE;
			walk->result.draws_by_chance = true;
		}

		/* The plan decides how often a subquery draws, so any edit may change that. */
		if (facts.is_compiled && walk->loop_depth > 0)
			value.formula.term = mix_text(value.formula.term, walk->request->statement->sql);
	}

	if (returns_set)
	{
		SqlValue *sets = &level->pending_sets;

		value = value_wrap(value, rows_fingerprint(&level->rows));
		sets->formula.term = fingerprint_sum(sets->formula.term, value.formula.term);
		sets->reads = reads_union(sets->reads, value.reads);
	}
	return value;
}

SqlValue
function_value(QueryLevel *level, const FuncExpr *call)
{
	Fingerprint function = mix_int(fingerprint_of("function"), call->funcid);
	SqlValue arguments = evaluate_expression(level, (Node *) call->args);

	function = mix_int(mix_int(function, call->funcresulttype), call->inputcollid);
	function = mix_int(function, call->funcvariadic);
	return call_value(level, call->funcid, call->args, call->funcretset,
					  value_apply(function, &arguments, 1));
}

/* An arbitrary but fixed order of formulas. */
static bool
sorts_before(Formula a, Formula b)
{
	return a.term.low + a.path < b.term.low + b.path;
}

/* Of a < b and b > a, both take the form that has the lower fingerprint on the left. */
SqlValue
operator_value(QueryLevel *level, const OpExpr *call)
{
	Oid operator_id = call->opno;
	int count = list_length(call->args);
	SqlValue operands[2];
	SqlValue value;

	Assert(count == 1 || count == 2);
	for (int i = 0; i < count; i++)
		operands[i] = evaluate_expression(level, list_nth(call->args, i));
	if (count == 2 && IsA(call, OpExpr) && operator_id < FirstNormalObjectId &&
		sorts_before(operands[1].formula, operands[0].formula) &&
		call->opresulttype == BOOLOID && OidIsValid(get_commutator(operator_id)))
	{
		SqlValue first = operands[0];

		operands[0] = operands[1];
		operands[1] = first;
		operator_id = get_commutator(operator_id);
	}

	value = value_apply(
		mix_int(mix_int((Fingerprint){nodeTag(call), 0}, operator_id), call->inputcollid),
		operands, count);
	if (call->opno < FirstNormalObjectId)
		return value;
	return call_value(level, get_opcode(call->opno), call->args, call->opretset, value);
}

/* Can the order of its input change the result?  A sum of floats is rounded at each step. */
static bool
can_tell_order(const FunctionFacts *facts, Oid result_type)
{
	bool is_float = result_type == FLOAT4OID || result_type == FLOAT8OID;

	return !is_builtin_among(facts, order_blind_functions) &&
		   (is_float || !is_builtin_among(facts, summing_functions));
}

/* Mixes in an aggregate's ORDER BY or DISTINCT, whose clauses refer to its arguments. */
static void
mix_argument_order(SqlValue *value, const List *clauses, List *arguments)
{
	ListCell *cell;

	mix_into(value, list_length(clauses));
	foreach(cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		const TargetEntry *argument = get_sortgroupclause_tle(clause, arguments);

		mix_into(value, argument->resno);
		mix_into(value, clause->sortop);
		mix_into(value, clause->nulls_first);
		mix_into(value, exprCollation((Node *) argument->expr));
	}
}

/* It may belong to an outer query, if that is where all its arguments come from. */
SqlValue
aggregate_value(QueryLevel *level, const Aggref *call)
{
	QueryLevel *owner = outer_level(level, call->agglevelsup);
	FunctionFacts facts = note_call(level->walk, call->aggfnoid);
	SqlValue value = row_value(mix(mix(fingerprint_of("aggregate"), owner->rows.unfiltered),
								   rows_fingerprint(&owner->ungrouped_rows)),
							   VALUE_DERIVED);
	bool showed_groups = owner->shows_groups;

	mix_into(&value, call->aggfnoid);
	mix_into(&value, call->inputcollid);
	mix_into(&value, call->aggvariadic);
	mix_into(&value, owner == level ? OWN_QUERY : owner->loop_depth);
	mix_into(&value, list_length(call->aggargtypes));
	mix_argument_order(&value, call->aggorder, call->args);
	mix_argument_order(&value, call->aggdistinct, call->args);
	value_absorb(&value, evaluate_expression(level, (Node *) call->aggdirectargs));

	owner->shows_groups = false;
	value_absorb(&value, evaluate_expression(level, (Node *) call->args));
	value_absorb(&value, evaluate_expression(level, (Node *) call->aggfilter));
	owner->shows_groups = showed_groups;

	if (can_tell_order(&facts, call->aggtype))
		value_absorb(&value, observe_order(level->walk, &owner->ungrouped_rows));
	return value;
}

static const WindowClause *
window_clause(const QueryLevel *level, Index reference)
{
	ListCell *cell;

	foreach(cell, level->query->windowClause)
		if (lfirst_node(WindowClause, cell)->winref == reference)
			return lfirst(cell);
	not_understood("it uses a window that it does not define");
}

/* The rows that a window sees for each row.  Each window is worked out once. */
static SqlValue
frame_value(QueryLevel *level, const WindowClause *window)
{
	const int spelling = FRAMEOPTION_NONDEFAULT | FRAMEOPTION_BETWEEN;
	SqlValue **known = &level->windows[window->winref];
	SqlValue frame = row_value(rows_fingerprint(&level->rows), VALUE_DERIVED);
	ListCell *cell;

	if (*known)
		return **known;
	mix_into(&frame, window->frameOptions & ~spelling);
	mix_into(&frame, list_length(window->partitionClause));
	foreach(cell, window->partitionClause)
		value_absorb(&frame, sort_key(level, lfirst(cell)));
	foreach(cell, window->orderClause)
		value_absorb(&frame, sort_key(level, lfirst(cell)));
	value_absorb(&frame, evaluate_expression(level, window->startOffset));
	value_absorb(&frame, evaluate_expression(level, window->endOffset));

	*known = palloc(sizeof(SqlValue));
	**known = frame;
	return frame;
}

SqlValue
window_value(QueryLevel *level, const WindowFunc *call)
{
	const WindowClause *window = window_clause(level, call->winref);
	FunctionFacts facts = note_call(level->walk, call->winfnoid);
	SqlValue value =
		row_value(mix_int(fingerprint_of("window"), call->winfnoid), VALUE_DERIVED);

	mix_into(&value, call->inputcollid);
	value_absorb(&value, frame_value(level, window));
	value_absorb(&value, evaluate_expression(level, (Node *) call->args));
	value_absorb(&value, evaluate_expression(level, (Node *) call->aggfilter));
	if (can_tell_order(&facts, call->wintype) || (window->frameOptions & FRAMEOPTION_ROWS))
		value_absorb(&value, observe_order(level->walk, &level->rows));
	return value;
}
