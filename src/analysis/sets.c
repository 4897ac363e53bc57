/*
 * sets.c
 *		UNION, INTERSECT and EXCEPT, and the CTEs that may recur through a UNION.
 */
#include "postgres.h"

#include "analysis/walk.h"

/* Of a column that takes its values from two branches. */
static ValueKind
kind_of_either(ValueKind a, ValueKind b)
{
	return a == b ? a : Max(VALUE_DERIVED, Max(a, b));
}

Shape *
walk_set_operation(QueryLevel *level, Node *operation)
{
	const SetOperationStmt *set = (SetOperationStmt *) operation;
	const Shape *left;
	const Shape *right;
	Fingerprint all_columns = NO_FINGERPRINT;
	Shape *shape;
	bool is_recursive = level->is_recursive && operation == level->query->setOperations;
	bool compares_rows;

	check_stack_depth();
	if (IsA(operation, RangeTblRef))
	{
		int index = ((RangeTblRef *) operation)->rtindex;

		walk_range_entry(level, index);
		return unconstify(Shape *, level->entries[index - 1].shape);
	}
	left = walk_set_operation(level, set->larg);
	if (is_recursive)
		level->walk->recursion_depth++;
	right = walk_set_operation(level, set->rarg);
	if (is_recursive)
		level->walk->recursion_depth--;
	compares_rows = set->op != SETOP_UNION || !set->all;
	shape = shape_create((Rows){.reads = reads_union(left->rows.reads, right->rows.reads)},
						 left->column_count);

	for (int i = 0; i < shape->column_count; i++)
	{
		SqlValue sides[] = {left->columns[i].value, right->columns[i].value};
		SqlValue either = row_value(fingerprint_of("either"), VALUE_CONSTANT);

		mix_into(&either, list_nth_oid(set->colTypes, i));
		mix_into(&either, list_nth_oid(set->colCollations, i));
		value_absorb(&either, sides[0]);
		value_absorb(&either, sides[1]);
		either.kind = kind_of_either(sides[0].kind, sides[1].kind);
		all_columns = fingerprint_sum(all_columns, either.formula.term);
		if (compares_rows)
			shape->rows.reads = reads_union(shape->rows.reads, either.reads);
		if (set->op == SETOP_EXCEPT)
		{
			either.kind = sides[0].kind;
			either.reads = sides[0].reads;
		}
		shape->columns[i].value = either;
	}

	shape->rows.unfiltered = mix(mix(mix_int(mix_int(fingerprint_of("set"), set->op), set->all),
									 rows_fingerprint(&left->rows)),
								 rows_fingerprint(&right->rows));
	if (compares_rows)
		rows_transform(&shape->rows, all_columns);
	rows_merge_order(&shape->rows, &left->rows, &right->rows);
	return shape;
}

/* What a recursive CTE reads of itself: the rows of the step before, still unknown. */
static Shape *
earlier_step(const Walk *walk, const CommonTableExpr *cte)
{
	Fingerprint rows = mix_int(fingerprint_of("earlier step"), walk->recursion_depth);

	/* SEARCH adds a column, and CYCLE adds its mark and its path. */
	int added_columns = (cte->search_clause ? 1 : 0) + (cte->cycle_clause ? 2 : 0);
	Shape *shape =
		shape_create((Rows){.unfiltered = rows}, list_length(cte->ctecolnames) + added_columns);

	for (int i = 0; i < shape->column_count; i++)
	{
		SqlValue *value = &shape->columns[i].value;

		*value = row_value(mix_int(rows, i), VALUE_COPY);
		value->reads = reads_member(READS_EARLIER_STEP, shape, i);
	}
	return shape;
}

/* Adds to a value the formula of each column that it comes from, over any number of steps. */
static SqlValue
close_over_steps(SqlValue value, const Shape *earlier, const Shape *step)
{
	Fingerprint carried = NO_FINGERPRINT;
	ListCell *cell;

	foreach(cell, reads_members(value.reads, READS_EARLIER_STEP))
	{
		const Reads *read = lfirst(cell);
		const SqlValue *column;

		if (read->relation != earlier || read->position >= step->column_count)
			continue;
		column = &step->columns[read->position].value;
		carried = fingerprint_sum(
			carried, mix_int(formula_fingerprint(column->formula), read->position));
		value.kind = Max(value.kind, column->kind);
	}
	return value_wrap(value, carried);
}

/* Makes the columns that a SEARCH or CYCLE clause lists a part of the value. */
static void
absorb_named_columns(SqlValue *whole, const CommonTableExpr *cte, const Shape *step,
					 const List *names)
{
	ListCell *name;

	mix_into(whole, list_length(names));
	foreach(name, names)
		for (int i = 0; i < step->column_count; i++)
			if (equal(lfirst(name), list_nth(cte->ctecolnames, i)))
				value_absorb(whole, step->columns[i].value);
}

/* What SEARCH and CYCLE keep track of.  It makes their columns, and can end the recursion. */
static SqlValue
trail_value(QueryLevel *level, const CommonTableExpr *cte, const Shape *step)
{
	SqlValue trail = row_value(fingerprint_of("trail"), VALUE_DERIVED);

	if (cte->search_clause)
	{
		mix_into(&trail, cte->search_clause->search_breadth_first);
		absorb_named_columns(&trail, cte, step, cte->search_clause->search_col_list);
	}
	if (cte->cycle_clause)
	{
		value_absorb(&trail, evaluate_expression(level, cte->cycle_clause->cycle_mark_value));
		value_absorb(&trail, evaluate_expression(level, cte->cycle_clause->cycle_mark_default));
		absorb_named_columns(&trail, cte, step, cte->cycle_clause->cycle_col_list);
	}
	return trail;
}

/*
 * Walks one step of the recursion, on an earlier step whose columns are placeholders.  Each
 * result then takes in the formulas of all the columns that can flow into it.
 */
static const Shape *
walk_recursive_cte(QueryLevel *level, const CommonTableExpr *cte, int index)
{
	Walk *walk = level->walk;
	const Shape *earlier = earlier_step(walk, cte);
	const Shape *step;
	Shape *shape;
	SqlValue trail;
	SqlValue rows;

	level->ctes[index] = earlier;
	walk->recursive_query = castNode(Query, cte->ctequery);
	step = walk_query(walk, level, walk->recursive_query);

	trail = trail_value(level, cte, step);
	for (int i = 0; i < earlier->column_count; i++)
		reads_imply(earlier->columns[i].value.reads,
					i < step->column_count ? step->columns[i].value.reads : trail.reads);
	rows = rows_as_value(&step->rows);
	value_absorb(&rows, trail);
	rows = close_over_steps(rows, earlier, step);

	shape = shape_create(step->rows, earlier->column_count);
	rows_transform(&shape->rows, mix(earlier->rows.unfiltered, rows.formula.term));
	shape->rows.reads = rows.reads;
	for (int i = 0; i < shape->column_count; i++)
	{
		shape->columns[i].value = close_over_steps(
			i < step->column_count ? step->columns[i].value : trail, earlier, step);
		if (i >= step->column_count)
			mix_into(&shape->columns[i].value, i - step->column_count);
	}
	return shape;
}

/* Each is walked once, however often it is read.  The analyzer has put them in order. */
void
walk_ctes(QueryLevel *level)
{
	const List *ctes = level->query->cteList;
	ListCell *cell;

	if (ctes == NIL)
		return;
	level->cte_indexes = strmap_create(list_length(ctes));
	level->ctes = palloc0(sizeof(Shape *) * list_length(ctes));
	foreach(cell, ctes)
		strmap_add(level->cte_indexes, str_from(lfirst_node(CommonTableExpr, cell)->ctename),
				   foreach_current_index(cell));
	foreach(cell, ctes)
	{
		const CommonTableExpr *cte = lfirst(cell);
		int index = foreach_current_index(cell);

		CHECK_FOR_INTERRUPTS();
		if (cte->cterefcount == 0 && !cte->cterecursive)
			continue;
		level->ctes[index] = cte->cterecursive ?
								 walk_recursive_cte(level, cte, index) :
								 walk_query(level->walk, level, castNode(Query, cte->ctequery));
	}
}
