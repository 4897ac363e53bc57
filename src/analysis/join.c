/*
 * join.c
 *		Joining the items of FROM, two at a time.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/walk.h"

typedef struct Joining
{
	QueryLevel *level;
	JoinType type; /* never JOIN_RIGHT: its sides are swapped */
	Node *condition;
	FromPart left;
	FromPart right;
	const Node *right_node;
	bool is_lateral;
} Joining;

static FromPart walk_from_item(QueryLevel *level, Node *node);

/* Does this part of FROM hold an item that may read the items before it? */
static bool
has_lateral_item(const QueryLevel *level, const Node *node)
{
	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return rt_fetch(((const RangeTblRef *) node)->rtindex, level->query->rtable)->lateral;
	return has_lateral_item(level, ((const JoinExpr *) node)->larg) ||
		   has_lateral_item(level, ((const JoinExpr *) node)->rarg);
}

/* Applies value_wrap to each column of the item. */
static void
wrap_columns(const FromPart *item, Fingerprint wrapper)
{
	ListCell *cell;

	foreach(cell, item->entries)
	{
		FromEntry *entry = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		entry->presence = value_wrap(entry->presence, wrapper);
		for (int i = 0; i < entry->column_count; i++)
			entry->columns[i] = value_wrap(entry->columns[i], wrapper);
	}
}

/* Makes the item's formulas into formulas for the joined rows. */
static void
place_columns(const FromPart *item, JoinSide side)
{
	ListCell *cell;

	foreach(cell, item->entries)
	{
		FromEntry *entry = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		entry->presence.formula = formula_in_join(entry->presence.formula, side);
		for (int i = 0; i < entry->column_count; i++)
			entry->columns[i].formula = formula_in_join(entry->columns[i].formula, side);
	}
}

static void
set_loop_depth(const FromPart *item, int loop_depth)
{
	ListCell *cell;

	foreach(cell, item->entries)
		((FromEntry *) lfirst(cell))->loop_depth = loop_depth;
}

/* Moves one side's filters to the joined rows. */
static void
take_filters(Rows *joined, const Rows *part, JoinSide side)
{
	for (int i = 0; i < part->filter_count; i++)
		rows_filter(joined, formula_in_join(part->filters[i], side));
}

/* The join's condition as one value, in which the order of the ANDed parts does not matter. */
static SqlValue
condition_value(const Joining *join)
{
	Rows matches = one_row();

	apply_condition(join->level, &matches, join->condition);
	return rows_as_value(&matches);
}

/* Does the expression read the entry, or is it more than plain columns and functions? */
static bool
may_vary_with_entry(Node *node, void *context)
{
	const RangeTblRef *entry = context;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varlevelsup == 0 &&
			   (int) ((Var *) node)->varno == entry->rtindex;
	return IsA(node, SubLink) || expression_tree_walker(node, may_vary_with_entry, context);
}

/* Is the expression the right side's column for this part of its key? */
static bool
is_key_column(const Joining *join, Node *node, const KeyPart *part)
{
	int index = ((const RangeTblRef *) join->right_node)->rtindex;
	const Var *column =
		(Var *) (IsA(node, RelabelType) ? (Node *) ((RelabelType *) node)->arg : node);

	return IsA(column, Var) && column->varlevelsup == 0 && (int) column->varno == index &&
		   column->varattno > 0 &&
		   formula_equal(join->level->entries[index - 1].columns[column->varattno - 1].formula,
						 part->formula);
}

/* Does the condition hold a part of the right side's key to one value for each left row? */
static bool
pins_key_part(const Joining *join, Node *condition, const KeyPart *part)
{
	const OpExpr *test = (OpExpr *) condition;
	ListCell *cell;

	check_stack_depth();
	if (is_andclause(condition))
		foreach(cell, ((BoolExpr *) condition)->args)
			if (pins_key_part(join, lfirst(cell), part))
				return true;
	if (!is_opclause(condition) || test->opno != part->equality ||
		test->inputcollid != part->collation)
		return false;
	for (int side = 0; side < 2; side++)
	{
		Node *other = list_nth(test->args, 1 - side);

		if (is_key_column(join, list_nth(test->args, side), part) &&
			!may_vary_with_entry(other, unconstify(Node *, join->right_node)) &&
			!contain_volatile_functions(other))
			return true;
	}
	return false;
}

/* Does each left row come out exactly once, but for an inner join's condition? */
static bool
is_lookup(const Joining *join)
{
	const Rows *right = &join->right.rows;

	if (join->type != JOIN_FULL && is_one_row(right))
		return true;
	if (join->type != JOIN_LEFT || right->key == NULL || !IsA(join->right_node, RangeTblRef))
		return false;
	for (int i = 0; i < right->key_length; i++)
		if (!pins_key_part(join, join->condition, &right->key[i]))
			return false;
	return true;
}

/* The rows stay the left side's, and each right column is like a scalar subquery. */
static Rows
look_up(const Joining *join)
{
	Walk *walk = join->level->walk;
	Rows rows = join->left.rows;
	SqlValue lookup =
		row_value(mix_int(fingerprint_of("lookup"), walk->loop_depth), VALUE_CONSTANT);

	value_absorb(&lookup, rows_as_value(&join->right.rows));
	if (join->type == JOIN_LEFT)
	{
		set_loop_depth(&join->right, ++walk->loop_depth);
		value_absorb(&lookup, condition_value(join));
		set_loop_depth(&join->right, --walk->loop_depth);
	}
	wrap_columns(&join->right, lookup.formula.term);
	rows.reads = reads_union(rows.reads, lookup.reads);
	rows_disturb_order(&rows, lookup);
	if (join->type == JOIN_INNER)
		apply_condition(join->level, &rows, join->condition);
	return rows;
}

/*
 * A filter on a side that cannot be NULL does the same after the join, and so moves there.  An
 * outer join's condition sees the columns before they can be NULL, and all else after.
 */
static Rows
pair_up(Joining *join)
{
	Rows *left = &join->left.rows;
	Rows *right = &join->right.rows;
	Fingerprint kind = mix_int(fingerprint_of("join"), join->type);
	Rows rows = {.reads = reads_union(left->reads, right->reads)};
	SqlValue condition;

	if (join->is_lateral)
	{
		kind = mix_int(kind, join->level->walk->loop_depth);
		wrap_columns(&join->right, kind);
	}
	if (join->is_lateral || join->type != JOIN_INNER)
		rows_transform(right, kind);
	if (join->type == JOIN_FULL)
		rows_transform(left, kind);
	rows.unfiltered = mix(mix(kind, left->unfiltered), right->unfiltered);
	rows_merge_order(&rows, left, right);
	place_columns(&join->left, LEFT_OF_JOIN);
	place_columns(&join->right, RIGHT_OF_JOIN);

	if (join->type != JOIN_INNER)
	{
		condition = condition_value(join);
		rows.unfiltered = mix(rows.unfiltered, condition.formula.term);
		rows.reads = reads_union(rows.reads, condition.reads);
		wrap_columns(&join->right, fingerprint_of("right may be null"));
	}
	if (join->type == JOIN_FULL)
		wrap_columns(&join->left, fingerprint_of("left may be null"));
	take_filters(&rows, left, LEFT_OF_JOIN);
	take_filters(&rows, right, RIGHT_OF_JOIN);
	if (join->type == JOIN_INNER)
		apply_condition(join->level, &rows, join->condition);
	return rows;
}

/* Walks the right side, and joins it to a left side that has been walked. */
static FromPart
join_with(QueryLevel *level, FromPart left, Node *right, JoinType type, Node *condition)
{
	Joining join = {.level = level,
					.type = type,
					.condition = condition,
					.left = left,
					.right_node = right,
					.is_lateral = has_lateral_item(level, right)};
	int loop_depth = level->walk->loop_depth;
	Rows rows;

	if (join.is_lateral)
		level->walk->loop_depth++;
	join.right = walk_from_item(level, right);
	level->walk->loop_depth = loop_depth;
	set_loop_depth(&join.right, loop_depth);

	rows = is_lookup(&join) ? look_up(&join) : pair_up(&join);
	return (FromPart){rows, list_concat(join.left.entries, join.right.entries)};
}

/* Walks one item of FROM, or a tree of joins. */
static FromPart
walk_from_item(QueryLevel *level, Node *node)
{
	const JoinExpr *join = (JoinExpr *) node;
	FromEntry *entry;
	FromPart item;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, RangeTblRef))
		return walk_range_entry(level, ((RangeTblRef *) node)->rtindex);

	if (castNode(JoinExpr, node)->jointype == JOIN_RIGHT)
		item = join_with(level, walk_from_item(level, join->rarg), join->larg, JOIN_LEFT,
						 join->quals);
	else
		item = join_with(level, walk_from_item(level, join->larg), join->rarg, join->jointype,
						 join->quals);

	entry = &level->entries[join->rtindex - 1];
	entry->presence = row_value(fingerprint_of("present"), VALUE_CONSTANT);
	entry->loop_depth = level->walk->loop_depth;
	item.entries = lappend(item.entries, entry);
	return item;
}

Rows
walk_from(QueryLevel *level)
{
	const List *items = level->query->jointree->fromlist;
	FromPart joined;

	if (items == NIL)
		return one_row();
	joined = walk_from_item(level, linitial(items));
	for (int i = 1; i < list_length(items); i++)
		joined = join_with(level, joined, list_nth(items, i), JOIN_INNER, NULL);
	return joined.rows;
}
