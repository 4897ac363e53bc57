/*
 * lineage.c
 *		From what an analysis read to the columns of a node's parents.
 */
#include "postgres.h"

#include "impact/project.h"
#include "util/words.h"

static int
compare_parent_columns(const ListCell *a, const ListCell *b)
{
	const ParentColumn *left = lfirst(a);
	const ParentColumn *right = lfirst(b);
	int order = str_compare(left->parent_id, right->parent_id);

	CHECK_FOR_INTERRUPTS();
	return order != 0 ? order : strcmp(left->column, right->column);
}

/* One parent can be two inputs, if the SQL has two names for it. */
static List *
without_repeats(List *sorted)
{
	int count = 0;

	for (int i = 0; i < list_length(sorted); i++)
		if (count == 0 || compare_parent_columns(list_nth_cell(sorted, count - 1),
												 list_nth_cell(sorted, i)) != 0)
			lfirst(list_nth_cell(sorted, count++)) = list_nth(sorted, i);
	return list_truncate(sorted, count);
}

/* The input columns of the set, as sorted ParentColumns in that context. */
static List *
parent_columns(Reads *reads, MemoryContext context)
{
	List *members = reads_members(reads, READS_INPUT);
	MemoryContext caller = MemoryContextSwitchTo(context);
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, members)
	{
		const Reads *member = lfirst(cell);
		const QueryInput *input = member->relation;
		const ReadRelation *relation = input->written->meaning;
		const char *name;
		ParentColumn *column;

		if (member->position == ROWS_POSITION)
			continue;

		/* A stand-in's names last as long as the project does. */
		name = input->shape->columns[member->position].name;
		column = palloc(sizeof(ParentColumn));
		*column = (ParentColumn){relation->id, input->written->shape ? name : pstrdup(name)};
		columns = lappend(columns, column);
	}
	MemoryContextSwitchTo(caller);
	list_sort(columns, compare_parent_columns);
	return without_repeats(columns);
}

/*
 * The input columns whose names the SQL has.  A name is taken to mean each column that has it.
 */
static Reads *
named_columns(const Statement *statement, const Analysis *analysis)
{
	StrMap *names = strmap_create(list_length(statement->column_names));
	Reads *named = NULL;
	ListCell *cell;

	foreach(cell, statement->column_names)
		strmap_add(names, str_from(lfirst(cell)), 0);
	foreach(cell, analysis->inputs)
	{
		const Shape *input = ((const QueryInput *) lfirst(cell))->shape;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < input->column_count; i++)
			if (strmap_get(names, str_from(input->columns[i].name)) != NOT_FOUND)
				named = reads_union(named, input->columns[i].value.reads);
	}
	return named;
}

/* The names of the set's functions, as C strings in that context. */
static List *
function_names(Reads *reads, MemoryContext context)
{
	List *members = reads_members(reads, READS_FUNCTION);
	MemoryContext caller = MemoryContextSwitchTo(context);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, members)
	{
		const char *name = ((const Reads *) lfirst(cell))->relation;

		CHECK_FOR_INTERRUPTS();
		if (!has_word(names, name))
			names = lappend(names, pstrdup(name));
	}
	MemoryContextSwitchTo(caller);
	return names;
}

void
record_columns(NodeLineage *lineage, const Shape *shape)
{
	lineage->column_count = shape->column_count;
	lineage->columns = palloc(sizeof(ColumnLineage) * shape->column_count);
	for (int i = 0; i < shape->column_count; i++)
	{
		const ShapeColumn *column = &shape->columns[i];

		lineage->columns[i] = (ColumnLineage){
			pstrdup(column->name), column->type, column->typmod, column->value.kind, NIL, NIL};
	}
}

void
record_lineage(NodeLineage *lineage, const Statement *statement, const Analysis *analysis,
			   const Shape *shape, MemoryContext context)
{
	Reads *used = reads_union(shape->rows.reads, shape->rows.order_reads);
	MemoryContext caller = MemoryContextSwitchTo(context);

	record_columns(lineage, shape);
	MemoryContextSwitchTo(caller);
	for (int i = 0; i < shape->column_count; i++)
	{
		lineage->columns[i].sources = parent_columns(shape->columns[i].value.reads, context);
		lineage->columns[i].functions = function_names(shape->columns[i].value.reads, context);
		used = reads_union(used, shape->columns[i].value.reads);
	}
	lineage->row_sources = parent_columns(shape->rows.reads, context);
	lineage->row_functions = function_names(shape->rows.reads, context);
	lineage->used_columns =
		parent_columns(reads_union(used, named_columns(statement, analysis)), context);
}

StrMap *
words_beyond_lineage(Project *project, const DbtNode *node)
{
	StrMap *words = strmap_create(64);

	add_words_of_code(words, &project->macros, node);
	add_words_of_hooks(words, &project->macros, node);
	if (node_lineage(project, node)->unknown_reason)
		add_words(words, compiled_sql(node));
	return words;
}

const ColumnLineage *
column_lineage(const NodeLineage *lineage, const char *name)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < lineage->column_count; i++)
		if (strcmp(lineage->columns[i].name, name) == 0)
			return &lineage->columns[i];
	return NULL;
}
