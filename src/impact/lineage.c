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

static bool
has_parent_column(const List *columns, const ParentColumn *wanted)
{
	ListCell *cell;

	foreach(cell, columns)
		if (compare_parent_columns(
				cell, &(ListCell){.ptr_value = unconstify(ParentColumn *, wanted)}) == 0)
			return true;
	return false;
}

/* Does the column choose the rows of a first run, or stand in its result as it is? */
static bool
shows_in_first_run(const NodeLineage *lineage, const ParentColumn *source)
{
	for (int i = 0; i < lineage->column_count; i++)
		if (lineage->columns[i].kind == VALUE_COPY &&
			has_parent_column(lineage->columns[i].sources, source))
			return true;
	return has_parent_column(lineage->row_sources, source);
}

static bool
reads_relation(const NodeLineage *lineage, Str id)
{
	ListCell *cell;

	foreach(cell, lineage->relations)
		if (str_equal(((const ReadRelation *) lfirst(cell))->id, id))
			return true;
	return false;
}

/* The ParentColumns that a later run uses otherwise than a first one. */
static List *
sources_of_later_run(const NodeLineage *lineage, const NodeLineage *later)
{
	List *sources = list_copy(later->row_sources);
	ListCell *cell;

	for (int i = 0; i < later->column_count; i++)
	{
		const ColumnLineage *first = column_lineage(lineage, later->columns[i].name);

		foreach(cell, later->columns[i].sources)
			if (first == NULL || !has_parent_column(first->sources, lfirst(cell)))
				sources = lappend(sources, lfirst(cell));
	}
	return sources;
}

void
record_later_reads(NodeLineage *lineage, const NodeLineage *later, Str own_id,
				   MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	ListCell *cell;

	foreach(cell, sources_of_later_run(lineage, later))
		if (!str_equal(((const ParentColumn *) lfirst(cell))->parent_id, own_id) &&
			!shows_in_first_run(lineage, lfirst(cell)))
			lineage->later_sources = lappend(lineage->later_sources, lfirst(cell));
	lineage->used_columns = list_concat(lineage->used_columns, lineage->later_sources);
	list_sort(lineage->used_columns, compare_parent_columns);
	lineage->used_columns = without_repeats(lineage->used_columns);

	foreach(cell, later->relations)
	{
		ReadRelation *relation = lfirst(cell);
		bool is_new = !reads_relation(lineage, relation->id);
		ParentColumn *rows;

		CHECK_FOR_INTERRUPTS();
		if (str_equal(relation->id, own_id) || !(is_new || later->unknown_reason))
			continue;
		rows = palloc(sizeof(ParentColumn));
		*rows = (ParentColumn){relation->id, NULL};
		lineage->later_sources = lappend(lineage->later_sources, rows);
		if (is_new)
			lineage->relations = lappend(lineage->relations, relation);
	}
	MemoryContextSwitchTo(caller);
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

void
add_words_of_templates(StrMap *words, const Project *project, const DbtNode *node)
{
	add_words_of_code(words, &project->macros, node);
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
