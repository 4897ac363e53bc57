/*
 * columns.c
 *		The columns of the two sides, matched by name.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "diff/plan/columns.h"
#include "util/type_name.h"

const char *const side_names[] = {"prod", "ci"};

/* Adds a side's columns, each to the Column of its name if there is one already. */
static void
add_columns(Columns *columns, Side side)
{
	TupleDesc attributes = columns->sources[side]->columns;

	for (int i = 0; i < attributes->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(attributes, i);
		const char *name = NameStr(attribute->attname);
		int index;
		Column *column;

		if (attribute->attisdropped)
			continue;
		index = strmap_add(columns->indexes, str_from(name), list_length(columns->all));
		if (index == list_length(columns->all))
			columns->all = lappend(columns->all, palloc0(sizeof(Column)));

		column = list_nth(columns->all, index);
		column->name = name;
		column->numbers[side] = attribute->attnum;
		column->types[side] = attribute->atttypid;
		column->typmods[side] = attribute->atttypmod;
		column->type_names[side] = type_name(attribute->atttypid, attribute->atttypmod);
	}
}

Columns *
columns_match(const Source *prod, const Source *ci)
{
	Columns *columns = palloc0(sizeof(Columns));

	columns->indexes = strmap_create(0);
	columns->sources[PROD] = prod;
	columns->sources[CI] = ci;
	foreach_side(side)
		add_columns(columns, side);
	return columns;
}

/*
 * Finds a column of either side by its exact name, or else ignoring case.  Raises if there is
 * none, or if case is needed to tell which.
 */
static Column *
find_column(const Columns *columns, const char *argument, Str given)
{
	/* Postgres cut the name short in the same way when it made the column. */
	Str name = str_slice(given, 0, pg_mbcliplen(given.data, given.len, NAMEDATALEN - 1));
	int index = strmap_get(columns->indexes, name);
	Suggestion suggestion = {.word = name};
	Column *found = NULL;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	if (index != NOT_FOUND)
		return list_nth(columns->all, index);

	foreach(cell, columns->all)
	{
		Column *column = lfirst(cell);

		if (!str_equal_nocase(name, str_from(column->name)))
			continue;
		if (found)
			bad_argument(errmsg("\"%.*s\" in %s could mean column \"%s\" or \"%s\"",
								STR_ARGS(given), argument, found->name, column->name));
		found = column;
	}
	if (found)
		return found;

	foreach(cell, columns->all)
		suggestion_consider(&suggestion, str_from(((Column *) lfirst(cell))->name));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%.*s\" in %s exists in neither %s nor %s", STR_ARGS(given),
				   argument, columns->sources[PROD]->name, columns->sources[CI]->name),
			suggestion.found ? errhint("Did you mean \"%.*s\"?", STR_ARGS(suggestion.best)) :
							   0);
}

Column *
require_shared_column(const Columns *columns, const char *argument, Str name)
{
	Column *column = find_column(columns, argument, name);

	foreach_side(side)
	{
		if (column->numbers[side] == 0)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("column \"%s\" in %s does not exist in %s", column->name, argument,
						   columns->sources[side]->name));
		require_select(columns->sources[side], column->numbers[side]);
	}
	return column;
}

/* Raises for an empty array, which would mean something quite other than NULL does. */
static void
require_some(const char *argument, const StrArray *names, const char *meaning_of_null)
{
	if (names && names->count == 0)
		bad_argument(errmsg("%s is empty", argument),
					 errhint("Pass NULL to %s.", meaning_of_null));
}

/* Sets is_chosen and is_key, and starts the list of compared columns with the key. */
static void
mark_chosen(Columns *columns, const StrArray *key, const StrArray *included,
			const StrArray *excluded)
{
	ListCell *cell;

	foreach(cell, columns->all)
		((Column *) lfirst(cell))->is_chosen = included == NULL;
	for (int i = 0; included && i < included->count; i++)
		find_column(columns, "columns", included->items[i])->is_chosen = true;
	for (int i = 0; excluded && i < excluded->count; i++)
		find_column(columns, "exclude_columns", excluded->items[i])->is_chosen = false;

	for (int i = 0; key && i < key->count; i++)
	{
		Column *column = require_shared_column(columns, "key", key->items[i]);

		if (!column->is_key)
			columns->compared = lappend(columns->compared, column);
		column->is_key = column->is_chosen = true;
	}
	columns->key_count = list_length(columns->compared);
}

void
columns_choose(Columns *columns, const StrArray *key, const StrArray *included,
			   const StrArray *excluded)
{
	List *one_sided[2] = {NIL, NIL};
	ListCell *cell;

	Assert(columns->compared == NIL);
	require_some("key", key, "compare whole rows");
	require_some("columns", included, "compare all of them");
	mark_chosen(columns, key, included, excluded);

	foreach(cell, columns->all)
	{
		Column *column = lfirst(cell);

		if (!column->is_chosen || column->is_key)
			continue;
		if (column->numbers[PROD] && column->numbers[CI])
			columns->compared = lappend(columns->compared, column);
		foreach_side(side)
		{
			if (column->numbers[side])
				require_select(columns->sources[side], column->numbers[side]);
			if (!column->numbers[other_side(side)])
				one_sided[side] = lappend(one_sided[side], column);
		}
	}

	foreach_side(side)
		columns->shown[side] = list_concat_copy(columns->compared, one_sided[side]);
	if (columns->shown[PROD] == NIL && columns->shown[CI] == NIL)
		bad_argument(errmsg("no column is left to compare"));
}

ColumnChange
column_change(const Column *column)
{
	if (column->numbers[PROD] == 0)
		return COLUMN_ADDED;
	if (column->numbers[CI] == 0)
		return COLUMN_REMOVED;
	if (column->types[PROD] != column->types[CI] ||
		column->typmods[PROD] != column->typmods[CI])
		return COLUMN_RETYPED;
	return COLUMN_UNCHANGED;
}

List *
column_names(const List *columns)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, columns)
		names = lappend(names, unconstify(char *, ((Column *) lfirst(cell))->name));
	return names;
}
