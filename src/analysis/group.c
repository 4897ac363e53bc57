/*
 * group.c
 *		What merges rows or multiplies them: GROUP BY, DISTINCT and set-returning calls.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "analysis/walk.h"
#include "compat.h"

/* A set in a window's keys is expanded before the windows are, and any other after them. */
static void
absorb_sets_in_keys(QueryLevel *level, const List *keys)
{
	ListCell *cell;

	foreach(cell, keys)
		if (expression_returns_set(
				get_sortgroupclause_expr(lfirst(cell), level->query->targetList)))
			mix_into(&level->pending_sets,
					 (int64) sort_key(level, lfirst(cell)).formula.term.low);
}

void
apply_pending_sets(QueryLevel *level)
{
	SqlValue *sets = &level->pending_sets;
	Rows *rows = &level->rows;
	ListCell *cell;

	if (!level->query->hasTargetSRFs || fingerprint_equal(sets->formula.term, NO_FINGERPRINT))
		return;
	foreach(cell, level->query->windowClause)
	{
		const WindowClause *window = lfirst(cell);

		if (!level->shows_groups && level->query->groupClause)
			break;
		absorb_sets_in_keys(level, window->partitionClause);
		absorb_sets_in_keys(level, window->orderClause);
	}

	/* Postgres may put the expansion off until after DISTINCT ON. */
	mix_into(sets, level->query->hasDistinctOn);
	rows_transform(rows, mix(fingerprint_of("sets"), sets->formula.term));
	rows->reads = reads_union(rows->reads, sets->reads);
	rows_forget_key(rows);
	*sets = (SqlValue){0};
}

int
group_key_position(const QueryLevel *level, Index sort_group_ref)
{
	ListCell *cell;

	foreach(cell, level->query->groupClause)
		if (lfirst_node(SortGroupClause, cell)->tleSortGroupRef == sort_group_ref)
			return foreach_current_index(cell);
	not_understood("it groups by something that is not among its keys");
}

/* Like equal(), but a column also matches when a subquery refers to it. */
static bool
is_same_expression(const Node *key, const Node *expression)
{
	if (IsA(key, Var) && IsA(expression, Var))
		return ((const Var *) key)->varlevelsup == 0 &&
			   ((const Var *) key)->varno == ((const Var *) expression)->varno &&
			   ((const Var *) key)->varattno == ((const Var *) expression)->varattno;
	return equal(key, expression);
}

/* Under grouping sets a key can turn NULL, and a set in a key is not expanded again. */
bool
find_group_key(const QueryLevel *level, const Node *expression, SqlValue *key)
{
	const Query *query = level->query;
	ListCell *cell;

	if (!level->shows_groups || (query->groupingSets == NIL && !query->hasTargetSRFs))
		return false;
	foreach(cell, level->group_expressions)
	{
		int position = foreach_current_index(cell);

		if (!is_same_expression(lfirst(cell), expression))
			continue;
		*key = level->group_keys[position];
		if (query->groupingSets)
			*key = value_wrap(*key, mix_int(level->rows.unfiltered, position));
		return true;
	}
	return false;
}

/* Mixes in the tree of grouping sets, with each key as its position in GROUP BY. */
static Fingerprint
mix_grouping_sets(const QueryLevel *level, Fingerprint term, const List *sets)
{
	ListCell *cell;

	check_stack_depth();
	term = mix_int(term, list_length(sets));
	foreach(cell, sets)
	{
		const GroupingSet *set = lfirst(cell);
		ListCell *reference;

		CHECK_FOR_INTERRUPTS();
		term = mix_int(mix_int(term, set->kind), list_length(set->content));
		if (set->kind != GROUPING_SET_SIMPLE)
			term = mix_grouping_sets(level, term, set->content);
		else
			foreach(reference, set->content)
				term = mix_int(term, group_key_position(level, lfirst_int(reference)));
	}
	return term;
}

/* Makes the clauses the rows' key, and returns a term in which their order does not matter. */
static Fingerprint
set_key(QueryLevel *level, const List *clauses, const SqlValue *values)
{
	KeyPart *key = palloc(sizeof(KeyPart) * list_length(clauses));
	Fingerprint all = NO_FINGERPRINT;
	ListCell *cell;

	foreach(cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		int position = foreach_current_index(cell);
		KeyPart *part = &key[position];

		*part = (KeyPart){
			values[position].formula, clause->eqop,
			exprCollation(get_sortgroupclause_expr(clause, level->query->targetList))};
		all = fingerprint_sum(
			all, mix_int(mix_int(formula_fingerprint(part->formula), part->equality),
						 part->collation));
		level->rows.reads = reads_union(level->rows.reads, values[position].reads);
	}
	level->rows.key = key;
	level->rows.key_length = list_length(clauses);
	return mix(fingerprint_of("group"), all);
}

/*
 * Refuses a key of a grouping set that reads no column.  Where such a key turns NULL, a
 * constant that is written the same may or may not.
 */
static SqlValue
group_key_value(QueryLevel *level, Node *key)
{
	if (level->query->groupingSets && !contain_var_clause(key))
		not_understood("one of its grouping sets has a key that reads no column");
	return evaluate_expression(level, key);
}

/* Sets group_keys.  From PostgreSQL 18, the keys also have an entry in the range table. */
static void
evaluate_group_keys(QueryLevel *level)
{
	const Query *query = level->query;
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		const List *expressions = grouped_expressions(lfirst_node(RangeTblEntry, cell));
		FromEntry *entry = &level->entries[foreach_current_index(cell)];
		ListCell *expression;

		if (expressions == NIL)
			continue;
		entry->columns = palloc(sizeof(SqlValue) * list_length(expressions));
		entry->loop_depth = level->loop_depth;
		foreach(expression, expressions)
			entry->columns[entry->column_count++] = group_key_value(level, lfirst(expression));
	}

	level->group_expressions = get_sortgrouplist_exprs(query->groupClause, query->targetList);
	level->group_keys = palloc(sizeof(SqlValue) * list_length(query->groupClause));
	foreach(cell, level->group_expressions)
		level->group_keys[foreach_current_index(cell)] = group_key_value(level, lfirst(cell));
}

void
apply_grouping(QueryLevel *level)
{
	const Query *query = level->query;
	Rows *rows = &level->rows;
	Fingerprint step;

	if (!query->hasAggs && !query->groupClause && !query->groupingSets && !query->havingQual)
		return;
	evaluate_group_keys(level);
	apply_pending_sets(level);
	level->ungrouped_rows = *rows;
	level->shows_groups = true;

	if (query->groupClause == NIL && query->groupingSets == NIL)
	{
		*rows = one_row();
		rows->reads = level->ungrouped_rows.reads;
		return;
	}
	step = set_key(level, query->groupClause, level->group_keys);
	if (query->groupingSets)
	{
		/* The sets name the keys by position, and a key may repeat between them. */
		for (int i = 0; i < rows->key_length; i++)
			step = mix_int(mix(step, formula_fingerprint(rows->key[i].formula)),
						   rows->key[i].collation);
		step =
			mix_grouping_sets(level, mix_int(step, query->groupDistinct), query->groupingSets);
		rows_forget_key(rows);
	}
	rows_transform(rows, step);
}

void
apply_distinct(QueryLevel *level)
{
	const Query *query = level->query;
	SqlValue *values;
	Fingerprint step;
	ListCell *cell;

	if (query->distinctClause == NIL)
		return;
	values = palloc(sizeof(SqlValue) * list_length(query->distinctClause));
	foreach(cell, query->distinctClause)
	{
		const TargetEntry *target = get_sortgroupclause_tle(lfirst(cell), query->targetList);

		Assert(level->targets[target->resno - 1] != NULL);
		values[foreach_current_index(cell)] = *level->targets[target->resno - 1];
	}

	step = set_key(level, query->distinctClause, values);
	if (query->hasDistinctOn)
	{
		SqlValue order = observe_order(level->walk, &level->rows);

		step = mix(step, order.formula.term);
		level->rows.reads = reads_union(level->rows.reads, order.reads);
	}
	rows_transform(&level->rows, step);

	/* An expansion that is put off until after DISTINCT ON repeats the key. */
	if (query->hasTargetSRFs)
		rows_forget_key(&level->rows);
}
