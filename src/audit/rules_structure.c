/*
 * rules_structure.c
 *		The rules on names and folders.
 */
#include "postgres.h"

#include "audit/rule_functions.h"
#include "util/alloc.h"

/* A node keeps no more, since no folder is named after so many sources. */
#define MAX_SOURCE_NAMES 4

/* The distinct names of the sources upstream of a node, each as one of its tables. */
typedef struct Origins
{
	int count;
	int tables[MAX_SOURCE_NAMES];		/* node indexes */
	int name_numbers[MAX_SOURCE_NAMES]; /* equal for the tables of one source */
} Origins;

void
examine_model_name(Check *check, const DbtNode *model)
{
	const NodeFacts *facts = facts_of(check->project, model);
	const List *prefixes = facts->layer->prefixes;

	if (facts->prefix_layer || prefixes == NIL || is_time_spine(model))
		return;
	report_finding(check, model, NIL)->note =
		facts->folder_layer ? join_words(prefixes, " or ") :
							  psprintf("%s, or the prefix of the layer that it belongs to",
									   join_words(prefixes, " or "));
}

/*
 * Does the path have the source's name in it?  A "_" in the name matches any character, because
 * a folder may have a hyphen where a source cannot.
 */
static bool
is_named_after(Str directory, Str source_name)
{
	for (int start = 0; start + source_name.len <= directory.len; start++)
	{
		int matched = 0;

		CHECK_FOR_INTERRUPTS();
		while (matched < source_name.len &&
			   (source_name.data[matched] == '_' ||
				source_name.data[matched] == directory.data[start + matched]))
			matched++;
		if (matched == source_name.len)
			return true;
	}
	return false;
}

/* Does nothing if the source is there already, or there is no room. */
static void
add_origin(Origins *origins, int table, int name_number)
{
	for (int i = 0; i < origins->count; i++)
		if (origins->name_numbers[i] == name_number)
			return;
	if (origins->count == MAX_SOURCE_NAMES)
		return;
	origins->tables[origins->count] = table;
	origins->name_numbers[origins->count++] = name_number;
}

/* The state is the Origins of each node index, made from those of the node's parents. */
void
prepare_model_directory(Check *check)
{
	const AuditedProject *project = check->project;
	Origins *origins = alloc_array(Origins, project->manifest->node_count);
	StrMap *name_numbers = strmap_create(0);

	for (int i = 0; i < project->manifest->node_count; i++)
	{
		const DbtNode *node = node_at(project, project->parents_first[i]);
		Origins *own = &origins[node->index];

		CHECK_FOR_INTERRUPTS();
		if (node->kind == NK_SOURCE)
			add_origin(
				own, node->index,
				strmap_add(name_numbers, node_str(node, FIELD_SOURCE_NAME), node->index));
		foreach_neighbor(parent, &project->parents, node->index)
			for (int k = 0; k < origins[*parent].count && own->count < MAX_SOURCE_NAMES; k++)
				add_origin(own, origins[*parent].tables[k], origins[*parent].name_numbers[k]);
	}
	check->state = origins;
}

/* The names of the sources that a staging model comes from, and that its folder lacks. */
static List *
sources_not_in_folder(const Check *check, const DbtNode *model)
{
	const Origins *origins = &((Origins *) check->state)[model->index];
	List *names = NIL;

	for (int i = 0; i < origins->count; i++)
	{
		Str name = node_str(node_at(check->project, origins->tables[i]), FIELD_SOURCE_NAME);

		if (!is_named_after(facts_of(check->project, model)->directory, name))
			names = relate_word(names, name);
	}
	return sorted_once(names);
}

/* What to do with a model whose name and folder point to different layers. */
static const char *
advise_on_layer(const NodeFacts *facts)
{
	const char *prefix =
		psprintf("give it the prefix of the layer %.*s", STR_ARGS(facts->folder_layer->name));

	if (facts->layer->folder.len == 0)
		return psprintf("Move it out of %.*s, or %s.", STR_ARGS(facts->folder_layer->folder),
						prefix);
	return psprintf("Move it under %.*s, or %s.", STR_ARGS(facts->layer->folder), prefix);
}

void
examine_model_directory(Check *check, const DbtNode *model)
{
	const NodeFacts *facts = facts_of(check->project, model);
	List *sources =
		facts->layer->role == LAYER_STAGING ? sources_not_in_folder(check, model) : NIL;

	if (facts->folder_layer && facts->folder_layer != facts->layer)
		report_finding(check, model, sources)->note = advise_on_layer(facts);
	else if (sources != NIL && ((Origins *) check->state)[model->index].count > 1)
		report_finding(check, model, sources)->note =
			"It comes from several sources, so move it to the intermediate layer.";
	else if (sources != NIL)
		report_finding(check, model, sources)->note =
			psprintf("Move it to a folder named %.*s.", STR_ARGS(*(Str *) linitial(sources)));
}

void
examine_source_directory(Check *check, const DbtNode *source)
{
	Str name = node_str(source, FIELD_SOURCE_NAME);

	if (!is_named_after(facts_of(check->project, source)->directory, name))
		report_finding(check, source, NIL)->note = str_to_cstring(name);
}

void
examine_test_directory(Check *check, const DbtNode *model)
{
	const AuditedProject *project = check->project;
	Str directory = facts_of(project, model)->directory;
	List *strays = NIL;
	AuditFinding *finding;

	foreach_neighbor(index, &project->tests, model->index)
	{
		const DbtNode *test = node_at(project, *index);

		if (test->kind == NK_GENERIC_TEST &&
			!str_equal(facts_of(project, test)->directory, directory))
			strays = relate_node(strays, test);
	}
	if (strays == NIL)
		return;
	finding = report_finding(check, model, sorted_once(strays));
	finding->note = str_to_cstring(directory);

	/* With a fixed size, one more stray test is no new finding: adding tests is welcome. */
	finding->size = 1;
}
