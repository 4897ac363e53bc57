/*
 * rules_reads.c
 *		The rules on what the compiled SQL reads, and what none of it does.
 */
#include "postgres.h"

#include "audit/rule_functions.h"
#include "audit/sql_lineage.h"
#include "util/alloc.h"
#include "util/words.h"

/* How one model is read.  The state of unused_columns is an array of these, by node index. */
typedef struct Usage
{
	StrMap *columns;			   /* those that some SQL uses; NULL for none */
	List *word_sets;			   /* StrMaps: the words of code that was not analysed */
	const DbtNode *unknown_reader; /* a model or snapshot that may use any of them */
} Usage;

void
prepare_undeclared_relations(Check *check)
{
	require_lineage(check);
}

static bool
is_system_relation(const ReadRelation *relation)
{
	return relation->schema && (strcmp(relation->schema, "pg_catalog") == 0 ||
								strcmp(relation->schema, "information_schema") == 0);
}

/*
 * Is the relation the reader's own, or that of one of its parents?  Parents are compared by
 * relation, because the lineage may know a source's table by the seed that loads it.
 */
static bool
is_declared(AuditedProject *project, const DbtNode *reader, const ReadRelation *relation)
{
	const DbtNode *node =
		relation->is_node ? manifest_node(project->manifest, relation->id) : NULL;

	if (relation->is_declared || node == reader)
		return true;
	if (node == NULL)
		return false;
	foreach_json(id, node_parent_ids(reader))
	{
		const DbtNode *parent = manifest_node(project->manifest, json_str(id.value));

		if (parent && relation_number(project, parent) == relation_number(project, node))
			return true;
	}
	return false;
}

void
examine_undeclared_relations(Check *check, const DbtNode *node)
{
	const NodeLineage *lineage = lineage_of(check->project, node);
	List *undeclared = NIL;
	ListCell *cell;

	if (lineage->unknown_reason && lineage->relations == NIL)
		leave_for_unknown_sql(check, node, node);
	foreach(cell, lineage->relations)
	{
		const ReadRelation *relation = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (!is_declared(check->project, node, relation) && !is_system_relation(relation))
			undeclared = relate_word(undeclared, relation->id);
	}
	report_if_related(check, node, sorted_once(undeclared));
}

/* Adds each column that the reader's SQL uses to the usage of the parent that has it. */
static void
note_used_columns(const Manifest *manifest, Usage *usages, const NodeLineage *reader)
{
	ListCell *cell;

	foreach(cell, reader->used_columns)
	{
		const ParentColumn *used = lfirst(cell);
		const DbtNode *parent = manifest_node(manifest, used->parent_id);

		CHECK_FOR_INTERRUPTS();
		if (parent == NULL || used->column == NULL)
			continue;
		if (usages[parent->index].columns == NULL)
			usages[parent->index].columns = strmap_create(0);
		strmap_add(usages[parent->index].columns, str_from(used->column), 0);
	}
}

/* Every word in a node's code, its config and the arguments of its test. */
static StrMap *
words_of_reader(const DbtNode *reader)
{
	StrMap *words = strmap_create(0);

	add_words(words, node_str(reader, FIELD_RAW_CODE));
	add_words_in_json(words, node_field(reader, FIELD_CONFIG));
	add_words_in_json(words, node_member(reader, FIELD_TEST_METADATA, "kwargs", JK_OBJECT));
	return words;
}

/*
 * Adds what a node reads to the usages of its parents.  Where the analysis may have missed
 * something, each word of its code counts as a column.  That will not do for a model with
 * unknown SQL, which may pass on columns that it never names.
 */
static void
note_reader(const AuditedProject *project, Usage *usages, const DbtNode *reader)
{
	const NodeLineage *lineage = lineage_of(project, reader);
	StrMap *words;

	note_used_columns(project->manifest, usages, lineage);
	if (!lineage->unknown_reason && !lineage->may_read_more)
		return;

	words = words_of_reader(reader);
	foreach_json(id, node_parent_ids(reader))
	{
		const DbtNode *parent = manifest_node(project->manifest, json_str(id.value));

		if (parent == NULL)
			continue;
		if (lineage->unknown_reason && (reader->kind & NK_BUILT))
			usages[parent->index].unknown_reader = reader;
		else
			usages[parent->index].word_sets = lappend(usages[parent->index].word_sets, words);
	}
}

void
prepare_unused_columns(Check *check)
{
	const AuditedProject *project = check->project;

	if (!require_lineage(check))
		return;
	check->state = alloc_array(Usage, project->manifest->node_count);
	foreach_dbt_node(reader, project->manifest, NK_WITH_BODY & ~NK_SEED)
		note_reader(project, check->state, reader);
}

/*
 * Does the project have the SQL of everything that reads the model?  Not for a mart, a leaf or
 * a public model, nor if an exposure or a semantic model reads it, since those name no columns.
 */
static bool
is_read_only_by_sql(const AuditedProject *project, const DbtNode *model)
{
	foreach_neighbor(child, &project->children, model->index)
		if (!(node_at(project, *child)->kind & NK_WITH_BODY))
			return false;
	return has_children(project, model) && !facts_of(project, model)->is_public &&
		   !str_is(facts_of(project, model)->layer->name, "marts");
}

/*
 * The words that may name a column which the model needs itself: those of its config, such as a
 * unique_key, and all from is_incremental on, where it looks at its earlier rows.
 */
static StrMap *
words_of_own_upkeep(const DbtNode *model)
{
	Str code = node_str(model, FIELD_RAW_CODE);
	int branch = str_search(code, str_from("is_incremental"));
	StrMap *words = strmap_create(0);

	add_words_in_json(words, node_field(model, FIELD_CONFIG));
	if (branch >= 0)
		add_words(words, str_rest(code, branch));
	return words;
}

/* Does any SQL use the column, or any code that was not analysed mention it? */
static bool
is_used(const Usage *usage, const char *column)
{
	ListCell *cell;

	if (usage->columns && strmap_get(usage->columns, str_from(column)) != NOT_FOUND)
		return true;
	foreach(cell, usage->word_sets)
		if (has_name(lfirst(cell), column))
			return true;
	return false;
}

void
examine_unused_columns(Check *check, const DbtNode *model)
{
	const AuditedProject *project = check->project;
	Usage *usage = &((Usage *) check->state)[model->index];
	const NodeLineage *lineage;
	List *unused = NIL;

	if (!is_read_only_by_sql(project, model))
		return;
	lineage = lineage_of(project, model);
	usage->word_sets = lappend(usage->word_sets, words_of_own_upkeep(model));
	for (int i = 0; i < lineage->column_count; i++)
		if (!is_used(usage, lineage->columns[i].name))
			unused = relate_word(unused, str_from(lineage->columns[i].name));

	if (lineage->unknown_reason && lineage->column_count == 0)
		leave_for_unknown_sql(check, model, model);
	else if (unused != NIL && usage->unknown_reader)
		leave_for_unknown_sql(check, model, usage->unknown_reader);
	else
		report_if_related(check, model, sorted_once(unused));
}
