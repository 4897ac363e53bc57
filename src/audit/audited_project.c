/*
 * audited_project.c
 *		One manifest as the rules see it.  It is worked out once, for all of them.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "artifact/renderings.h"
#include "audit/audited_project.h"
#include "select/evaluate.h"
#include "util/alloc.h"
#include "util/settings.h"
#include "util/subtransaction.h"
#include "util/topological_order.h"
#include "warehouse/location.h"

/* The nodes that may read others, but pass no data on. */
#define NK_OUTSIDE_FLOW (NK_TEST | NK_ANALYSIS | NK_OPERATION | NK_SQL_OPERATION)

/* How many nodes ahead read_nodes asks the processor to fetch. */
#define PREFETCH_DISTANCE 2

static Str
with_forward_slashes(Str path)
{
	char *copy;

	if (!str_has(path, '\\'))
		return path;
	copy = str_to_cstring(path);
	for (char *slash = strchr(copy, '\\'); slash; slash = strchr(slash, '\\'))
		*slash = '/';
	return str_from(copy);
}

Str
code_file_of(const DbtNode *node)
{
	return with_forward_slashes(node_str(node, FIELD_ORIGINAL_FILE_PATH));
}

Str
properties_file_of(const DbtNode *node)
{
	Str file = patch_file(node_str(node, FIELD_PATCH_PATH));

	return file.len > 0 ? with_forward_slashes(file) : code_file_of(node);
}

Str
directory_of(const DbtNode *node)
{
	Str file = code_file_of(node);
	int slash = str_find_last(file, "/");

	return str_slice(file, 0, Max(slash, 0));
}

Str
name_in_dbt(const DbtNode *node)
{
	Str name = node_str(node, FIELD_NAME);

	if (node->kind == NK_SOURCE)
		return str_from(
			psprintf("%.*s.%.*s", STR_ARGS(node_str(node, FIELD_SOURCE_NAME)), STR_ARGS(name)));
	if (node_is_versioned(node))
	{
		Str version = json_scalar_text(node_field(node, FIELD_VERSION));

		return str_from(psprintf("%.*s.v%.*s", STR_ARGS(name), STR_ARGS(version)));
	}
	return name;
}

/* Before dbt 1.6 a manifest does not name its project, and then every node counts. */
bool
is_own_node(const AuditedProject *project, const DbtNode *node)
{
	Str name = project->manifest->project_name;

	return name.len == 0 || str_equal(node_str(node, FIELD_PACKAGE_NAME), name);
}

/* Is it the project's own, or of one of the config's "packages"? */
static bool
is_in_audited_package(const AuditedProject *project, const DbtNode *node)
{
	ListCell *cell;

	foreach(cell, project->config->packages)
		if (str_is(node_str(node, FIELD_PACKAGE_NAME), lfirst(cell)))
			return true;
	return is_own_node(project, node);
}

/* A package that is not there would leave its nodes unexamined without a word. */
static void
check_package_exists(const Manifest *manifest, Str package)
{
	Suggestion suggestion = {.word = package};

	foreach_dbt_node(node, manifest, NK_ANY)
		if (str_equal(node_str(node, FIELD_PACKAGE_NAME), package))
			return;
	foreach_dbt_node(node, manifest, NK_ANY)
		suggestion_consider(&suggestion, node_str(node, FIELD_PACKAGE_NAME));
	bad_argument(
		errmsg("config names package \"%.*s\", of which manifest has no node",
			   STR_ARGS(package)),
		suggestion.found ? errhint("Did you mean \"%.*s\"?", STR_ARGS(suggestion.best)) : 0);
}

/* The rules that one meta object of the node lists as its audit_exceptions, as bits. */
static uint64
rules_excused_in(const AuditedProject *project, const DbtNode *node, Json meta)
{
	const char *field = "meta.dbt_state.audit_exceptions";
	Json names = json_get(json_get(meta, "dbt_state"), "audit_exceptions");
	uint64 excused = 0;
	List *words;
	ListCell *cell;

	if (!json_is_set(names))
		return 0;

	/* A mistake in the baseline must not fail the pull request that mends it. */
	words = project->is_baseline ? words_of(names) : read_words(&node->identity, field, names);
	foreach(cell, words)
	{
		Str name = str_from(lfirst(cell));
		const AuditRule *rule = find_rule(name);

		CHECK_FOR_INTERRUPTS();
		if (rule == NULL && !project->is_baseline)
			rule = require_rule(name, describe_field(&node->identity, str_from(field)));
		if (rule)
			excused |= UINT64CONST(1) << rule_index(rule);
	}
	return excused;
}

/* A source's table also has the exceptions of the source as a whole. */
static uint64
excused_rules_of(const AuditedProject *project, const DbtNode *node)
{
	uint64 excused = rules_excused_in(project, node, node_meta(node));

	if (node->kind == NK_SOURCE)
		excused |= rules_excused_in(project, node, node_get(node, "source_meta", JK_OBJECT));
	return excused;
}

/* Fills in the facts that only a node other than a test has.  Its directory must be set. */
static void
describe_resource(const AuditedProject *project, const DbtNode *node, NodeFacts *facts)
{
	const List *layers = project->config->layers;

	facts->name = name_in_dbt(node);
	facts->is_described = has_text(node_field(node, FIELD_DESCRIPTION));
	if (node->kind == NK_MODEL)
	{
		Str materialization = node_materialization(node);

		facts->is_public = str_is(node_access(node), "public");
		facts->is_view =
			str_is(materialization, "view") || str_is(materialization, "ephemeral");
	}
	if (node->kind & (NK_MODEL | NK_SNAPSHOT))
	{
		facts->prefix_layer = layer_by_prefix(layers, facts->name);
		facts->folder_layer = layer_by_folder(layers, facts->directory);
		facts->layer = facts->prefix_layer ? facts->prefix_layer : facts->folder_layer;
		if (facts->layer == NULL)
			facts->layer = fallback_layer(layers);
	}
}

static ColumnTest *
describe_generic_test(const DbtNode *test)
{
	Json metadata = node_field(test, FIELD_TEST_METADATA);
	ColumnTest *described = palloc(sizeof(ColumnTest));

	described->package = json_str(json_get(metadata, "namespace"));
	described->name = json_str(json_get(metadata, "name"));
	described->column = json_str(node_get(test, "column_name", JK_STRING));

	/* A test that is declared on the whole model names its column in an argument. */
	if (described->column.len == 0)
		described->column = json_str(json_get(json_get(metadata, "kwargs"), "column_name"));
	return described;
}

/*
 * The node that a test is about, or NULL.  A test that is attached to no node, such as a
 * singular one, is about the last node that it names.
 */
static const DbtNode *
subject_of_test(const Manifest *manifest, const DbtNode *test)
{
	Json id = node_get(test, "attached_node", JK_STRING);

	if (!json_is_set(id))
	{
		Json parents = node_parent_ids(test);

		id = json_value_at(parents, json_size(parents) - 1);
	}
	return manifest_node(manifest, json_str(id));
}

/*
 * Fills in the facts, the resources and the tests.  It does all in one pass, because fetching a
 * node from memory costs more than all that is asked of it.
 */
static void
read_nodes(AuditedProject *project)
{
	const Manifest *manifest = project->manifest;
	const bool *excluded =
		project->config->exclude ? project_select(project, project->config->exclude) : NULL;
	List *subjects = NIL;
	List *tests = NIL;

	foreach_dbt_node(node, manifest, NK_ANY)
	{
		NodeFacts *facts = &project->facts[node->index];
		const DbtNode *subject;

		if (node->index + PREFETCH_DISTANCE < manifest->node_count)
			json_prefetch(manifest->nodes[node->index + PREFETCH_DISTANCE].json);
		facts->is_examined =
			is_in_audited_package(project, node) && !(excluded && excluded[node->index]);
		if (facts->is_examined)
			facts->excused_rules = excused_rules_of(project, node);
		facts->directory = directory_of(node);
		if (node->kind == NK_GENERIC_TEST)
			facts->column_test = describe_generic_test(node);

		if (!(node->kind & NK_TEST))
		{
			describe_resource(project, node, facts);
			project->resources = lappend(project->resources, unconstify(DbtNode *, node));
		}
		else if (node->kind != NK_UNIT_TEST && (subject = subject_of_test(manifest, node)))
		{
			subjects = lappend_int(subjects, subject->index);
			tests = lappend_int(tests, node->index);
		}
	}
	sort_by_id(project->resources);
	project->tests = adjacency_build(manifest->node_count, subjects, tests);
}

/*
 * The edges from each node to its children.  An adjacency keeps the order of its edges, so
 * going through the children by id sorts each node's.
 */
static Adjacency
link_children(const AuditedProject *project)
{
	const Manifest *manifest = project->manifest;
	const DbtNode **last_child = alloc_array(const DbtNode *, manifest->node_count);
	List *parents = NIL;
	List *children = NIL;
	ListCell *cell;

	foreach(cell, project->resources)
	{
		const DbtNode *child = lfirst(cell);

		if (child->kind & NK_OUTSIDE_FLOW)
			continue;
		foreach_json(id, node_parent_ids(child))
		{
			const DbtNode *parent = manifest_node(manifest, json_str(id.value));

			/* depends_on may name a parent twice, which last_child catches. */
			if (parent == NULL || !parent->enabled || (parent->kind & NK_OUTSIDE_FLOW) ||
				last_child[parent->index] == child)
				continue;
			last_child[parent->index] = child;
			parents = lappend_int(parents, parent->index);
			children = lappend_int(children, child->index);
		}
	}
	return adjacency_build(manifest->node_count, parents, children);
}

/* The same edges the other way.  The children must be linked first. */
static Adjacency
link_parents(const AuditedProject *project)
{
	List *parents = NIL;
	List *children = NIL;
	ListCell *cell;

	foreach(cell, project->resources)
	{
		const DbtNode *parent = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		foreach_neighbor(child, &project->children, parent->index)
		{
			parents = lappend_int(parents, parent->index);
			children = lappend_int(children, *child);
		}
	}
	return adjacency_build(project->manifest->node_count, children, parents);
}

AuditedProject *
audited_project_read(const Manifest *manifest, const AuditConfig *config, bool is_baseline)
{
	AuditedProject *project = palloc0(sizeof(AuditedProject));
	ListCell *cell;

	if (!is_baseline)
		foreach(cell, config->packages)
			check_package_exists(manifest, str_from(lfirst(cell)));

	project->manifest = manifest;
	project->built = read_built_manifest(manifest);
	project->config = config;
	project->facts = alloc_array(NodeFacts, manifest->node_count);
	project->is_baseline = is_baseline;
	read_nodes(project);
	project->children = link_children(project);
	project->parents = link_parents(project);
	project->parents_first = topological_order(&project->children, manifest->node_count);
	return project;
}

/* The arguments and the result of flag_selected, which may run as a callback. */
typedef struct SelectorCall
{
	const Manifest *manifest;
	const char *selector;
	bool *selected;
} SelectorCall;

static void
flag_selected(const SelectorCall *call)
{
	Scope scope = {call->manifest, NK_ANY, INDIRECT_EMPTY, ON_BREAK_WARN, .manifests = NULL};
	NodeSet set = select_nodes(&scope, call->selector, NULL).set;

	foreach_dbt_node(node, call->manifest, NK_ANY)
		call->selected[node->index] = node_set_has(set, node->index);
}

/*
 * Leaves out warnings, as of a term that matches nothing.  Rolling back restores the setting.
 */
static void
flag_selected_quietly(void *call)
{
	NewGUCNestLevel();
	pin_setting("client_min_messages", "error");
	flag_selected(call);
}

bool *
project_select(const AuditedProject *project, const char *selector)
{
	SelectorCall call = {project->manifest, selector,
						 alloc_array(bool, project->manifest->node_count)};

	/* The config may name a node or a selector that the baseline does not have yet. */
	if (project->is_baseline)
		try_and_roll_back(flag_selected_quietly, &call);
	else
		flag_selected(&call);
	return call.selected;
}

const DbtNode *
counterpart_of(const AuditedProject *project, const DbtNode *node)
{
	const DbtNode *counterpart =
		project->other ? manifest_node(project->other->manifest, node->identity.unique_id) :
						 NULL;

	return counterpart && counterpart->enabled ? counterpart : NULL;
}

bool
differs_from_counterpart(const AuditedProject *project, const DbtNode *node)
{
	const DbtNode *counterpart = counterpart_of(project, node);

	return counterpart == NULL ||
		   state_verdict(project->manifests, project->is_baseline ? counterpart : node)
				   .modified != 0;
}

Str
full_relation_name(const DbtNode *node)
{
	Location location = locate_node(node, MISSING_JSON);

	return str_from(psprintf("%s.%s", quote_identifier(location.database),
							 quote_qualified_identifier(location.schema, location.name)));
}

/* The relation_number of every node, by node index. */
static int *
number_relations(const Manifest *manifest)
{
	int *numbers = alloc_array(int, manifest->node_count);
	StrMap *by_name = strmap_create(0);

	for (int i = 0; i < manifest->node_count; i++)
		numbers[i] = i;
	foreach_dbt_node(node, manifest, NK_READABLE)
		if (!node_is_ephemeral(node) && json_is_set(node_field(node, FIELD_SCHEMA)))
			numbers[node->index] = strmap_add(by_name, full_relation_name(node), node->index);
	return numbers;
}

int
relation_number(AuditedProject *project, const DbtNode *node)
{
	if (project->relation_numbers == NULL)
		project->relation_numbers = number_relations(project->manifest);
	return project->relation_numbers[node->index];
}
