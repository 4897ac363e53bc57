/*
 * walk.h
 *		The walk over an analysed query.  Private to this folder.
 */
#ifndef DBT_STATE_WALK_H
#define DBT_STATE_WALK_H

#include "miscadmin.h"

#include "analysis/analysis.h"
#include "util/strmap.h"

/* The name of a stand-in ends in the index of its SqlName. */
#define STAND_IN_PREFIX "dbt_state stand-in "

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
	int volatile_call_count;
} Walk;

/* An entry of a range table, as the joins so far have left it. */
typedef struct FromEntry
{
	const Shape *shape; /* NULL for a join */
	SqlValue *columns;	/* by attribute number, from 0 */
	int column_count;
	SqlValue presence; /* is the row there, or did an outer join put NULLs in its place? */
	int loop_depth;
} FromEntry;

/* One SELECT of the statement. */
typedef struct QueryLevel
{
	Walk *walk;
	struct QueryLevel *outer;
	const Query *query;
	bool is_recursive; /* it is the UNION of a recursive CTE */
	int loop_depth;
	FromEntry *entries; /* by range table index, from 0 */
	StrMap *cte_indexes;
	const Shape **ctes;

	Rows rows; /* after the clauses that have been walked */
	Rows ungrouped_rows;
	List *group_expressions;
	SqlValue *group_keys;
	bool shows_groups; /* grouping is done, and the walk is outside any aggregate */

	SqlValue **targets;	   /* by resno, from 0; NULL until it is asked for */
	SqlValue **windows;	   /* by winref, likewise */
	SqlValue pending_sets; /* the set-returning calls that have yet to multiply the rows */
} QueryLevel;

/* A part of FROM: its rows, and its FromEntries. */
typedef struct FromItem
{
	Rows rows;
	List *entries;
} FromItem;

/* query.c */
extern void walk_statement(Walk *walk, const Query *query);
extern Shape *walk_query(Walk *walk, QueryLevel *outer, const Query *query);
extern QueryLevel *outer_level(QueryLevel *level, Index levels_up);
extern void apply_condition(QueryLevel *level, Rows *rows, Node *condition);

/* The target that a clause refers to, with the operators and collation that it compares by. */
extern SqlValue sort_key(QueryLevel *level, SortGroupClause *clause);

/* group.c */
extern void apply_grouping(QueryLevel *level);
extern void apply_distinct(QueryLevel *level);
extern void apply_pending_sets(QueryLevel *level);
extern int group_key_position(const QueryLevel *level, Index sort_group_ref);

/* If the expression is a group key that must be told from its ungrouped self, gives that. */
extern bool find_group_key(const QueryLevel *level, const Node *expression, SqlValue *key);

/* from.c */
extern FromItem walk_range_entry(QueryLevel *level, int index);
extern void set_entry_columns(QueryLevel *level, int index, const Shape *shape);
extern SqlValue column_value(QueryLevel *level, const Var *column);

/* join.c */
extern Rows walk_from(QueryLevel *level);

/* sets.c */
extern Shape *walk_set_operation(QueryLevel *level, Node *operation);
extern void walk_ctes(QueryLevel *level);

/* expression.c: it also takes a List, and NULL. */
extern SqlValue evaluate(QueryLevel *level, Node *expression);

/* calls.c */
extern SqlValue function_value(QueryLevel *level, const FuncExpr *call);
extern SqlValue operator_value(QueryLevel *level, const OpExpr *call);
extern SqlValue aggregate_value(QueryLevel *level, const Aggref *call);
extern SqlValue window_value(QueryLevel *level, const WindowFunc *call);
extern SqlValue clock_value(const Walk *walk, SqlValue reading);

/* The order of the rows, for something that can tell it. */
static inline SqlValue
observe_order(Walk *walk, const Rows *rows)
{
	walk->result.depends_on_order = true;
	return order_as_value(rows);
}

static inline void
mix_into(SqlValue *value, int64 part)
{
	value->formula.term = mix_int(value->formula.term, part);
}

#endif
