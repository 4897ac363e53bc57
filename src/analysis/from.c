/*
 * from.c
 *		The single items of FROM, and the columns that are read from them.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "analysis/walk.h"

/*
 * Records a relation that the query reads, and returns its shape as the query sees it.  Each
 * column reads only itself, so that the caller learns which were used.
 */
static const Shape *
add_input(Walk *walk, int name_index, const Shape *shape)
{
	QueryInput *input = palloc(sizeof(QueryInput));

	input->written = list_nth(walk->request->statement->names, name_index);
	input->shape = shape_create(shape->rows, shape->column_count);
	input->shape->rows.reads = input->shape->rows.order_reads =
		reads_member(READS_INPUT, input, ROWS_POSITION);
	for (int i = 0; i < shape->column_count; i++)
	{
		ShapeColumn *column = &input->shape->columns[i];

		*column = shape->columns[i];
		column->value.reads = reads_member(READS_INPUT, input, i);
		if (column->value.kind != VALUE_VOLATILE)
			column->value.kind = VALUE_COPY;
	}
	walk->inputs[name_index] = input;
	walk->result.inputs = lappend(walk->result.inputs, input);
	return input->shape;
}

/* For a view that calls random(): two reads of it are as unlike as two such calls. */
static const Shape *
drawn_anew(Walk *walk, const Shape *shape)
{
	Fingerprint draw = mix_int(walk->request->identity, walk->volatile_call_count++);
	Shape *drawn = shape_create(shape->rows, shape->column_count);

	walk->result.draws_by_chance = true;
	rows_transform(&drawn->rows, draw);
	for (int i = 0; i < shape->column_count; i++)
	{
		drawn->columns[i] = shape->columns[i];
		drawn->columns[i].value = value_wrap(shape->columns[i].value, draw);
	}
	return drawn;
}

/* Of a relation for which the caller gave a shape. */
static const Shape *
stand_in_shape(Walk *walk, const RangeTblEntry *entry)
{
	int index = pg_strtoint32(entry->enrname + strlen(STAND_IN_PREFIX));
	const SqlName *written = list_nth(walk->request->statement->names, index);
	const Shape *shape = walk->inputs[index] ? walk->inputs[index]->shape :
											   add_input(walk, index, written->shape);

	return written->shape->is_drawn_at_each_read ? drawn_anew(walk, shape) : shape;
}

/* Of a real relation, which is looked up among the statement's names. */
static const Shape *
catalog_shape(Walk *walk, Oid relid)
{
	ListCell *cell;

	foreach(cell, walk->request->statement->names)
	{
		const SqlName *written = lfirst(cell);
		int index = foreach_current_index(cell);

		if (written->kind != SQL_NAME_RELATION || written->shape)
			continue;
		if (!OidIsValid(walk->relids[index]))
			walk->relids[index] = RangeVarGetRelid(linitial(written->uses), NoLock, true);
		if (walk->relids[index] == relid)
			return walk->inputs[index] ? walk->inputs[index]->shape :
										 add_input(walk, index, relation_shape(relid));
	}
	not_understood("a relation that it reads was replaced during the analysis");
}

/* The same with ONLY and TABLESAMPLE, which each leave other rows. */
static const Shape *
table_shape(QueryLevel *level, const RangeTblEntry *entry)
{
	const Shape *whole = catalog_shape(level->walk, entry->relid);
	const TableSampleClause *sample = entry->tablesample;
	SqlValue step =
		row_value(mix_int(fingerprint_of("part of table"), entry->inh), VALUE_CONSTANT);
	Shape *part;

	if (entry->inh && sample == NULL)
		return whole;
	if (sample)
	{
		mix_into(&step, sample->tsmhandler);
		mix_into(&step, sample->repeatable ? -1 : level->walk->volatile_call_count++);
		value_absorb(&step, evaluate_expression(level, (Node *) sample->args));
		value_absorb(&step, evaluate_expression(level, (Node *) sample->repeatable));
	}
	part = palloc(sizeof(Shape));
	*part = *whole;
	rows_transform(&part->rows, step.formula.term);
	part->rows.reads = reads_union(part->rows.reads, step.reads);
	return part;
}

/* Of rows that one expression makes, whose columns are only known by their position. */
static const Shape *
generated_shape(SqlValue generator, int column_count)
{
	Shape *shape = shape_create(
		(Rows){.unfiltered = generator.formula.term, .reads = generator.reads}, column_count);

	for (int i = 0; i < column_count; i++)
	{
		shape->columns[i].value = generator;
		mix_into(&shape->columns[i].value, i);
	}
	return shape;
}

/* Of functions in FROM.  Their sets make this item's rows, and do not multiply the query's. */
static const Shape *
function_shape(QueryLevel *level, const RangeTblEntry *entry)
{
	SqlValue calls = row_value(fingerprint_of("functions"), VALUE_CONSTANT);
	SqlValue pending_sets = level->pending_sets;
	ListCell *cell;

	foreach(cell, entry->functions)
	{
		const RangeTblFunction *function = lfirst(cell);

		value_absorb(&calls, evaluate_expression(level, function->funcexpr));
		mix_into(&calls, function->funccolcount);

		/* A function such as jsonb_to_record goes by the columns that it is asked for. */
		for (int i = 0; i < list_length(function->funccolnames); i++)
		{
			calls.formula.term =
				mix_text(calls.formula.term, strVal(list_nth(function->funccolnames, i)));
			mix_into(&calls, list_nth_oid(function->funccoltypes, i));
			mix_into(&calls, list_nth_int(function->funccoltypmods, i));
			mix_into(&calls, list_nth_oid(function->funccolcollations, i));
		}
	}
	level->pending_sets = pending_sets;
	return generated_shape(calls, list_length(entry->eref->colnames));
}

/* Its rows go by their number alone, so an edit to one column leaves the others equal. */
static const Shape *
values_shape(QueryLevel *level, const RangeTblEntry *entry)
{
	Fingerprint rows = mix_int(fingerprint_of("values"), list_length(entry->values_lists));
	Shape *shape = shape_create((Rows){.unfiltered = rows}, list_length(entry->coltypes));
	ListCell *row;

	for (int i = 0; i < shape->column_count; i++)
	{
		shape->columns[i].value = row_value(rows, VALUE_CONSTANT);
		foreach(row, entry->values_lists)
			value_absorb(&shape->columns[i].value,
						 evaluate_expression(level, list_nth(lfirst(row), i)));
	}
	return shape;
}

static const Shape *
cte_shape(QueryLevel *level, const RangeTblEntry *entry)
{
	const QueryLevel *owner = outer_level(level, entry->ctelevelsup);
	const Shape *shape = owner->ctes[strmap_get(owner->cte_indexes, str_from(entry->ctename))];

	if (shape == NULL)
		not_understood("\"%s\" is read before it is defined", entry->ctename);
	return shape;
}

static const Shape *
entry_shape(QueryLevel *level, const RangeTblEntry *entry)
{
	switch (entry->rtekind)
	{
		case RTE_RELATION:
			return table_shape(level, entry);
		case RTE_NAMEDTUPLESTORE:
			return stand_in_shape(level->walk, entry);
		case RTE_SUBQUERY:
			return walk_query(level->walk, level, entry->subquery);
		case RTE_CTE:
			return cte_shape(level, entry);
		case RTE_FUNCTION:
			return function_shape(level, entry);
		case RTE_VALUES:
			return values_shape(level, entry);
		case RTE_TABLEFUNC:
			return generated_shape(
				value_wrap(evaluate_expression(level, (Node *) entry->tablefunc),
						   fingerprint_of("table function")),
				list_length(entry->eref->colnames));
		default:
			not_understood("its FROM has an item of an unknown kind");
	}
}

void
set_entry_columns(QueryLevel *level, int index, const Shape *shape)
{
	const RangeTblEntry *range_entry = rt_fetch(index, level->query->rtable);
	FromEntry *entry = &level->entries[index - 1];
	int next = 0;
	ListCell *cell;

	entry->shape = shape;
	entry->column_count = list_length(range_entry->eref->colnames);
	entry->columns = palloc0(sizeof(SqlValue) * entry->column_count);
	entry->presence = row_value(fingerprint_of("present"), VALUE_CONSTANT);
	entry->loop_depth = level->walk->loop_depth;
	foreach(cell, range_entry->eref->colnames)
	{
		bool is_dropped =
			range_entry->rtekind == RTE_RELATION && strVal(lfirst(cell))[0] == '\0';

		if (is_dropped)
			continue;
		if (next == shape->column_count)
			not_understood("\"%s\" has more columns than expected",
						   range_entry->eref->aliasname);
		entry->columns[foreach_current_index(cell)] = shape->columns[next++].value;
	}
}

FromPart
walk_range_entry(QueryLevel *level, int index)
{
	const Shape *shape = entry_shape(level, rt_fetch(index, level->query->rtable));

	set_entry_columns(level, index, shape);
	return (FromPart){shape->rows, list_make1(&level->entries[index - 1])};
}

/* Seen from inside a loop over its rows, a column is a constant that names the loop. */
static SqlValue
as_seen_here(const Walk *walk, SqlValue value, int loop_depth)
{
	if (loop_depth < walk->loop_depth)
	{
		value = value_wrap(value, mix_int(fingerprint_of("outer"), loop_depth));
		value.formula.path = NEEDS_NO_ROW;
	}
	return value;
}

/* Of a column of the range table entry.  A negative number is a system column. */
static SqlValue
attribute_value(QueryLevel *owner, int index, int number)
{
	const RangeTblEntry *range_entry = rt_fetch(index, owner->query->rtable);
	const FromEntry *entry = &owner->entries[index - 1];
	SqlValue value;

	if (range_entry->rtekind == RTE_JOIN)
		return evaluate_expression(owner, list_nth(range_entry->joinaliasvars, number - 1));
	if (entry->columns == NULL || number > entry->column_count)
		not_understood("it reads \"%s\" out of turn", range_entry->eref->aliasname);
	if (number > 0)
		return as_seen_here(owner->walk, entry->columns[number - 1], entry->loop_depth);

	value = value_apply(mix_int(fingerprint_of("system column"), number), &entry->presence, 1);
	value.kind = VALUE_DERIVED;
	return as_seen_here(owner->walk, value, entry->loop_depth);
}

/* The names count, since to_jsonb and its like show them. */
static SqlValue
whole_row_value(QueryLevel *owner, const Var *row)
{
	const RangeTblEntry *range_entry = rt_fetch(row->varno, owner->query->rtable);
	const FromEntry *entry = &owner->entries[row->varno - 1];
	int count = list_length(range_entry->eref->colnames);
	SqlValue *parts = palloc(sizeof(SqlValue) * (count + 1));
	Fingerprint names = mix_int(fingerprint_of("whole row"), row->vartype);

	for (int i = 0; i < count; i++)
	{
		parts[i] = attribute_value(owner, (int) row->varno, i + 1);
		names = mix_text(names, strVal(list_nth(range_entry->eref->colnames, i)));
	}
	parts[count] = as_seen_here(owner->walk, entry->presence, entry->loop_depth);

	/* A table's own names count too, whatever aliases it is given. */
	if (range_entry->rtekind == RTE_NAMEDTUPLESTORE)
	{
		owner->walk->result.has_stand_in_row_type = true;
		for (int i = 0; i < count; i++)
			names = mix_text(names, entry->shape->columns[i].name);
	}
	return value_apply(names, parts, count + 1);
}

SqlValue
column_value(QueryLevel *level, const Var *column)
{
	QueryLevel *owner = outer_level(level, column->varlevelsup);
	SqlValue value;

	if (find_group_key(owner, (const Node *) column, &value))
		return as_seen_here(owner->walk, value, owner->loop_depth);
	value = column->varattno == InvalidAttrNumber ?
				whole_row_value(owner, column) :
				attribute_value(owner, (int) column->varno, column->varattno);

	/* It is a key under another name, and which one is not known. */
	if (owner->shows_groups && owner->query->groupingSets)
		value = value_wrap(
			value, mix_int(mix_int(owner->rows.unfiltered, column->varno), column->varattno));
	return value;
}
