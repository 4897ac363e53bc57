/*
 * clauses.c
 *		The clauses of one SELECT, in the order in which they take effect.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "analysis/walk.h"

QueryLevel *
outer_level(QueryLevel *level, Index levels_up)
{
	for (; levels_up > 0; levels_up--)
		level = level->outer;
	return level;
}

void
apply_condition(QueryLevel *level, Rows *rows, Node *condition)
{
	ListCell *cell;
	SqlValue value;

	check_stack_depth();
	if (condition == NULL)
		return;
	if (is_andclause(condition))
	{
		foreach(cell, ((BoolExpr *) condition)->args)
			apply_condition(level, rows, lfirst(cell));
		return;
	}
	if (IsA(condition, Const) && !((Const *) condition)->constisnull &&
		DatumGetBool(((Const *) condition)->constvalue))
		return;
	value = evaluate_expression(level, condition);
	rows_filter(rows, value.formula);
	rows->reads = reads_union(rows->reads, value.reads);
}

/* Evaluates it once, as Postgres does, however many clauses refer to it. */
static SqlValue
target_value(QueryLevel *level, const TargetEntry *target)
{
	SqlValue **known = &level->targets[target->resno - 1];

	if (*known == NULL)
	{
		SqlValue value = evaluate_expression(level, (Node *) target->expr);

		*known = palloc(sizeof(SqlValue));
		**known = value;
	}
	return **known;
}

SqlValue
sort_key(QueryLevel *level, SortGroupClause *clause)
{
	const TargetEntry *target = get_sortgroupclause_tle(clause, level->query->targetList);
	SqlValue key = target_value(level, target);

	mix_into(&key, clause->eqop);
	mix_into(&key, clause->sortop);
	mix_into(&key, clause->nulls_first);
	mix_into(&key, exprCollation((Node *) target->expr));
	return key;
}

/*
 * Evaluates every target, and gives the shape those that are not only for sorting or grouping.
 */
static Shape *
walk_targets(QueryLevel *level)
{
	const List *targets = level->query->targetList;
	Shape *shape = shape_create(level->rows, list_length(targets));
	ListCell *cell;

	shape->column_count = 0;
	foreach(cell, targets)
	{
		const TargetEntry *target = lfirst(cell);
		Node *expression = (Node *) target->expr;
		SqlValue value = target_value(level, target);

		if (!target->resjunk)
			shape->columns[shape->column_count++] =
				(ShapeColumn){target->resname, exprType(expression), exprTypmod(expression),
							  exprCollation(expression), value};
	}
	return shape;
}

/* A window sorts the rows, which undoes an order that something may have relied on. */
static void
apply_window_sorts(QueryLevel *level)
{
	SqlValue sorts = row_value(fingerprint_of("window sorts"), VALUE_CONSTANT);
	ListCell *cell;
	ListCell *key;

	if (level->query->windowClause == NIL || !is_ordered(&level->rows))
		return;
	foreach(cell, level->query->windowClause)
	{
		const WindowClause *window = lfirst(cell);

		foreach(key, list_concat_copy(window->partitionClause, window->orderClause))
			value_absorb(&sorts, sort_key(level, lfirst(key)));
	}
	rows_disturb_order(&level->rows, sorts);
}

/* The earlier order stays a part of the new one, since it can settle ties. */
static void
apply_order(QueryLevel *level)
{
	SqlValue order = order_as_value(&level->rows);
	ListCell *cell;

	foreach(cell, level->query->sortClause)
		value_absorb(&order, sort_key(level, lfirst(cell)));
	level->rows.order = order.formula.term;
	level->rows.order_reads = order.reads;
}

static void
apply_limit(QueryLevel *level)
{
	const Query *query = level->query;
	SqlValue limit =
		row_value(mix_int(fingerprint_of("limit"), query->limitOption), VALUE_CONSTANT);

	if (query->limitCount == NULL && query->limitOffset == NULL)
		return;
	value_absorb(&limit, evaluate_expression(level, query->limitCount));
	value_absorb(&limit, evaluate_expression(level, query->limitOffset));
	value_absorb(&limit, observe_order(level->walk, &level->rows));

	/* WITH TIES looks at the last sort alone, which the order as a whole does not tell. */
	if (query->limitOption == LIMIT_OPTION_WITH_TIES)
		mix_into(&limit, list_length(query->sortClause));
	rows_transform(&level->rows, limit.formula.term);
	level->rows.reads = reads_union(level->rows.reads, limit.reads);
}

/* The targets of a set operation refer to the columns of its leftmost branch. */
static Rows
walk_branches(QueryLevel *level)
{
	Node *leftmost = level->query->setOperations;
	const Shape *shape = walk_set_operation(level, leftmost);

	while (IsA(leftmost, SetOperationStmt))
		leftmost = ((SetOperationStmt *) leftmost)->larg;
	set_entry_columns(level, castNode(RangeTblRef, leftmost)->rtindex, shape);
	return shape->rows;
}

Shape *
walk_query(Walk *walk, QueryLevel *outer, const Query *query)
{
	QueryLevel level = {
		.walk = walk,
		.outer = outer,
		.query = query,
		.is_recursive = query == walk->recursive_query,
		.loop_depth = walk->loop_depth,
		.entries = palloc0(sizeof(FromEntry) * list_length(query->rtable)),
		.targets = palloc0(sizeof(SqlValue *) * list_length(query->targetList)),
		.windows = palloc0(sizeof(SqlValue *) * (list_length(query->windowClause) + 1)),
	};
	Shape *shape;

	check_stack_depth();
	if (query->commandType != CMD_SELECT || query->hasModifyingCTE || query->rowMarks)
		not_understood("it is not a plain SELECT");

	walk_ctes(&level);
	level.rows = query->setOperations ? walk_branches(&level) : walk_from(&level);
	apply_condition(&level, &level.rows, query->jointree->quals);
	apply_grouping(&level);
	apply_condition(&level, &level.rows, query->havingQual);
	apply_window_sorts(&level);
	shape = walk_targets(&level);
	apply_pending_sets(&level);
	apply_order(&level);
	apply_distinct(&level);
	apply_limit(&level);
	shape->rows = level.rows;
	return shape;
}

void
walk_statement(Walk *walk, const Query *query)
{
	int name_count = list_length(walk->request->statement->names);

	walk->inputs = palloc0(sizeof(QueryInput *) * name_count);
	walk->relids = palloc0(sizeof(Oid) * name_count);
	walk->result.shape = walk_query(walk, NULL, query);
	Assert(walk->loop_depth == 0 && walk->recursion_depth == 0);
}
