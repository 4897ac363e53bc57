/*
 * walk.h
 *		The walk over an analysed query.  Private to this folder.
 *
 * Any function here may raise not_understood.  analyze_statement turns that into a Failure.
 */
#ifndef DBT_STATE_WALK_H
#define DBT_STATE_WALK_H

#include "miscadmin.h"

#include "analysis/analysis.h"
#include "util/strmap.h"

/* The name of a stand-in ends in the index of its SqlName. */
#define STAND_IN_PREFIX "dbt_state stand-in "

/* The state of the walk over one statement. */
typedef struct Walk
{
	const AnalysisRequest *request;
	Analysis result;
	QueryInput **inputs; /* by the index of the SqlName */
	Oid *relids;		 /* the same, for the relations of the catalog */

	/* How many subqueries and lateral joins around this point run once for each outer row. */
	int loop_depth;
	int recursion_depth;		  /* the same for the recursive terms of CTEs */
	const Query *recursive_query; /* of the recursive CTE that was entered last */
	int volatile_call_count;	  /* numbers the draws, so that no two are equal */
} Walk;

/* An entry of a range table, as the joins so far have left it. */
typedef struct FromEntry
{
	const Shape *shape; /* NULL for a join */
	SqlValue *columns;	/* by attribute number, from 0 */
	int column_count;
	SqlValue presence; /* is the row there, or did an outer join put NULLs in its place? */
	int loop_depth;	   /* the Walk's, where its columns are plain values */
} FromEntry;

/* One SELECT of the statement. */
typedef struct QueryLevel
{
	Walk *walk;
	struct QueryLevel *outer;
	const Query *query;
	bool is_recursive; /* it is the UNION of a recursive CTE */
	int loop_depth;
	FromEntry *entries;	 /* by range table index, from 0 */
	StrMap *cte_indexes; /* from the name of a CTE to its place in ctes */
	const Shape **ctes;	 /* NULL for one that has not been walked */

	Rows rows;				 /* after the clauses that have been walked */
	Rows ungrouped_rows;	 /* those that the aggregates see */
	List *group_expressions; /* of GROUP BY */
	SqlValue *group_keys;	 /* their values, in the same order */
	bool shows_groups;		 /* grouping is done, and the walk is outside any aggregate */

	SqlValue **targets;	   /* by resno, from 0; NULL until it is asked for */
	SqlValue **windows;	   /* by winref, likewise */
	SqlValue pending_sets; /* the set-returning calls that have yet to multiply the rows */
} QueryLevel;

/* A part of FROM: its rows, and its FromEntries. */
typedef struct FromPart
{
	Rows rows;
	List *entries;
} FromPart;

/* clauses.c */

/* Sets the shape in the walk's result. */
extern void walk_statement(Walk *walk, const Query *query);

/* The outer level is NULL for the statement itself. */
extern Shape *walk_query(Walk *walk, QueryLevel *outer, const Query *query);

/* The query that many levels further out. */
extern QueryLevel *outer_level(QueryLevel *level, Index levels_up);

/* Filters the rows by each ANDed part of the condition, which may be NULL. */
extern void apply_condition(QueryLevel *level, Rows *rows, Node *condition);

/* The target that a clause refers to, with the operators and collation that it compares by. */
extern SqlValue sort_key(QueryLevel *level, SortGroupClause *clause);

/* group.c */

/* GROUP BY and aggregation.  It does nothing to a query that has neither. */
extern void apply_grouping(QueryLevel *level);

/* DISTINCT and DISTINCT ON.  The targets and ORDER BY must have been walked. */
extern void apply_distinct(QueryLevel *level);

/* Multiplies the rows by the set-returning calls that were evaluated since the last time. */
extern void apply_pending_sets(QueryLevel *level);

/* The place of a key in GROUP BY, from 0. */
extern int group_key_position(const QueryLevel *level, Index sort_group_ref);

/*
 * Gives the value of an expression that is a group key, where grouping can have changed it.
 * False if the expression is to be evaluated as usual.
 */
extern bool find_group_key(const QueryLevel *level, const Node *expression, SqlValue *key);

/* from.c */

/* Walks an entry of the range table that is no join.  The index is from 1. */
extern FromPart walk_range_entry(QueryLevel *level, int index);

/* Gives that entry the shape's columns, for column_value to find. */
extern void set_entry_columns(QueryLevel *level, int index, const Shape *shape);

/* Of a column or a whole row, which may be an outer query's. */
extern SqlValue column_value(QueryLevel *level, const Var *column);

/* join.c */

/* Joins all the items of FROM.  WHERE is left to the caller. */
extern Rows walk_from(QueryLevel *level);

/* sets.c */

/* Takes a SetOperationStmt or one of its branches.  Only the columns' values are set. */
extern Shape *walk_set_operation(QueryLevel *level, Node *operation);

/* Must come before anything that reads them. */
extern void walk_ctes(QueryLevel *level);

/* expression.c */

/* The value of an expression, for the level's rows so far.  It also takes a List, and NULL. */
extern SqlValue evaluate_expression(QueryLevel *level, Node *expression);

/* calls.c */
extern SqlValue function_value(QueryLevel *level, const FuncExpr *call);
extern SqlValue operator_value(QueryLevel *level, const OpExpr *call);
extern SqlValue aggregate_value(QueryLevel *level, const Aggref *call);
extern SqlValue window_value(QueryLevel *level, const WindowFunc *call);

/* Ties a reading of the clock to this query, so that it equals no other query's. */
extern SqlValue clock_value(const Walk *walk, SqlValue reading);

/* The order of the rows, for something that can tell it. */
static inline SqlValue
observe_order(Walk *walk, const Rows *rows)
{
	walk->result.depends_on_order = true;
	return order_as_value(rows);
}

/* Adds a number to the value's term. */
static inline void
mix_into(SqlValue *value, int64 part)
{
	value->formula.term = mix_int(value->formula.term, part);
}

#endif
