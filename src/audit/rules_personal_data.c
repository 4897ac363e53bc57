/*
 * rules_personal_data.c
 *		The rule that follows personal data from the columns marked so to all made from them.
 */
#include "postgres.h"

#include "artifact/personal_data.h"
#include "audit/rule_functions.h"
#include "audit/sql_lineage.h"
#include "util/alloc.h"
#include "util/words.h"

/* A column that holds personal data. */
typedef struct PersonalColumn
{
	Str name;
	bool is_marked;		/* by itself or through its node; if not, it is a finding */
	const char *origin; /* the marked column that it goes back to, as node.column */
} PersonalColumn;

/*
 * The personal data in one relation or ephemeral model.  The check's state is an array of
 * these, by relation_number.
 */
typedef struct Holding
{
	List *columns;	   /* PersonalColumns */
	StrMap *positions; /* from a column_key to its place among them; NULL if there is none */

	/* A node, this one or one above it, into whose unknown SQL personal data goes; or NULL. */
	const DbtNode *lost_at;
} Holding;

static Holding *
holding_of(const Check *check, const DbtNode *node)
{
	return &((Holding *) check->state)[relation_number(check->project, node)];
}

/* The form in which names are compared, since YAML may have one in any case, or in quotes. */
static Str
column_key(Str name)
{
	name = str_trim(name);
	if (name.len >= 2 && name.data[0] == '"' && name.data[name.len - 1] == '"')
		name = str_slice(name, 1, name.len - 1);
	return lower_case(name);
}

/* NULL if the column is not known to hold personal data. */
static const PersonalColumn *
find_personal(const Holding *holding, const char *column)
{
	int position = holding->positions ?
					   strmap_get(holding->positions, column_key(str_from(column))) :
					   NOT_FOUND;

	return position == NOT_FOUND ? NULL : list_nth(holding->columns, position);
}

static void
add_personal(Holding *holding, PersonalColumn column)
{
	if (holding->positions == NULL)
		holding->positions = strmap_create(0);
	strmap_add(holding->positions, column_key(column.name), list_length(holding->columns));
	holding->columns =
		lappend(holding->columns, memcpy(palloc(sizeof(column)), &column, sizeof(column)));
}

/* Adds a column at which personal data starts. */
static void
add_marked(Holding *holding, const DbtNode *node, Str column)
{
	Str name = name_in_dbt(node);

	add_personal(holding,
				 (PersonalColumn){column, true,
								  psprintf("%.*s.%.*s", STR_ARGS(name), STR_ARGS(column))});
}

/* Does the YAML say outright that this column holds none? */
static bool
is_marked_not_personal(const DbtNode *node, const char *name)
{
	Str key = column_key(str_from(name));

	foreach_json(column, node_columns(node))
		if (str_equal(column_key(column.key), key))
			return column_personal_mark(node, column.value) == MARKED_NOT_PERSONAL;
	return false;
}

/* The first personal column among those that this one is made from, or NULL. */
static const PersonalColumn *
personal_source_of(const Check *check, const ColumnLineage *column)
{
	ListCell *cell;

	foreach(cell, column->sources)
	{
		const ParentColumn *source = lfirst(cell);
		const DbtNode *parent = manifest_node(check->project->manifest, source->parent_id);
		const PersonalColumn *personal =
			parent ? find_personal(holding_of(check, parent), source->column) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (personal)
			return personal;
	}
	return NULL;
}

/*
 * Adds the node's columns that are made from personal data.  Its parents must be done.  A mark
 * can vouch for a hash or a count, but not for a plain copy.
 */
static void
inherit_from_parents(const Check *check, const DbtNode *node)
{
	const AuditedProject *project = check->project;
	const NodeLineage *lineage = lineage_of(project, node);
	Holding *own = holding_of(check, node);
	bool is_node_marked = node_personal_mark(node) == MARKED_PERSONAL;

	foreach_neighbor(parent, &project->parents, node->index)
	{
		const Holding *above = holding_of(check, node_at(project, *parent));

		if (lineage->unknown_reason && above->columns != NIL)
			own->lost_at = node;
		else if (own->lost_at == NULL)
			own->lost_at = above->lost_at;
	}
	for (int i = 0; i < lineage->column_count; i++)
	{
		const ColumnLineage *column = &lineage->columns[i];
		const PersonalColumn *source = personal_source_of(check, column);

		if (source == NULL || find_personal(own, column->name) ||
			(column->kind != VALUE_COPY && is_marked_not_personal(node, column->name)))
			continue;
		add_personal(own,
					 (PersonalColumn){str_from(column->name), is_node_marked, source->origin});
	}
}

/* For a node that is marked as a whole, when nothing says which of its columns are meant. */
static void
take_all_columns(const AuditedProject *project, Holding *holding, const DbtNode *node)
{
	const NodeLineage *lineage = lineage_of(project, node);

	for (int i = 0; i < lineage->column_count; i++)
		if (!is_marked_not_personal(node, lineage->columns[i].name))
			add_marked(holding, node, str_from(lineage->columns[i].name));
	if (lineage->column_count == 0 && lineage->unknown_reason)
		holding->lost_at = node;
}

/* Returns whether any column or node of the project is marked as personal data. */
static bool
add_columns_marked_in_yaml(const Check *check)
{
	bool has_marks = false;

	foreach_dbt_node(node, check->project->manifest, NK_READABLE)
	{
		foreach_json(column, node_columns(node))
			if (column_personal_mark(node, column.value) == MARKED_PERSONAL)
				add_marked(holding_of(check, node), node, column.key);
		has_marks = has_marks || holding_of(check, node)->columns != NIL ||
					node_personal_mark(node) == MARKED_PERSONAL;
	}
	return has_marks;
}

/*
 * Follows the marks down through the whole graph, so that the "examine" only has to look them
 * up.
 */
void
prepare_personal_data(Check *check)
{
	const AuditedProject *project = check->project;

	check->state = alloc_array(Holding, project->manifest->node_count);
	if (!add_columns_marked_in_yaml(check))
	{
		/* That is worth saying to a project, but not to each of its pull requests. */
		if (project->other)
			check->is_moot = true;
		else
			check->lacks = "nothing is marked as personal data. Tag such columns with pii.";
		return;
	}
	if (!require_lineage(check))
		return;

	for (int i = 0; i < project->manifest->node_count; i++)
	{
		const DbtNode *node = node_at(project, project->parents_first[i]);

		CHECK_FOR_INTERRUPTS();
		if (!node->enabled || !(node->kind & NK_READABLE))
			continue;
		if (node->kind & (NK_MODEL | NK_SNAPSHOT))
			inherit_from_parents(check, node);
		if (holding_of(check, node)->columns == NIL &&
			node_personal_mark(node) == MARKED_PERSONAL)
			take_all_columns(project, holding_of(check, node), node);
	}
}

void
examine_personal_data(Check *check, const DbtNode *node)
{
	const Holding *holding = holding_of(check, node);
	List *unmarked = NIL;
	const char *origin = NULL;
	ListCell *cell;

	foreach(cell, holding->columns)
	{
		const PersonalColumn *column = lfirst(cell);

		if (column->is_marked)
			continue;
		unmarked = relate_word(unmarked, column->name);
		origin = column->origin;
	}
	if (unmarked != NIL)
		report_finding(check, node, sorted_once(unmarked))->note = origin;
	if (holding->lost_at && node_personal_mark(node) != MARKED_PERSONAL)
		leave_for_unknown_sql(check, node, holding->lost_at);
}
