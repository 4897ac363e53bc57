/*
 * project.c
 *		The nodes of one manifest, each analysed after those that it reads.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "artifact/build_settings.h"
#include "artifact/digests.h"
#include "impact/names.h"
#include "util/alloc.h"
#include "util/settings.h"

/* The NodeFinisher outside a comparison. */
static const DbtNode *
finish_with_own_sql(Project *project, const DbtNode *node)
{
	const DbtNode *unvisited = NULL;

	project->versions[node->index] =
		analyze_node(project, node, renderings_of(project->manifest, node), &unvisited);
	return unvisited;
}

Project *
project_create(const Manifest *manifest, Json schema_map, MacroFacts macros)
{
	Project *project = palloc0(sizeof(Project));

	project->manifest = manifest;
	project->schema_map = schema_map;
	project->macros = macros;
	project->context = CurrentMemoryContext;
	project->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state analysis", (Size) 256 * 1024,
							  (Size) 256 * 1024, ALLOCSET_DEFAULT_MAXSIZE);
	project->version_states = alloc_array(VersionState, manifest->node_count);
	project->versions = alloc_array(NodeVersion *, manifest->node_count);
	project->types = type_matcher_create(TYPES_ON_SEARCH_PATH);
	project->finish = finish_with_own_sql;
	index_names(project);
	return project;
}

Project *
project_begin(const Manifest *manifest, Json schema_map)
{
	const MacroGraph *graph = macro_graph_build(manifest);
	const Conditions *conditions = conditions_find(graph, shared_variables(manifest, manifest));

	return project_create(manifest, schema_map, macro_facts_find(manifest, graph, conditions));
}

/* The conditions that the node's renderings do not show. */
static ConditionSet
unshown_in(const Project *project, const DbtNode *node)
{
	const Manifest *manifest = project->manifest;

	if (project->manifests)
		return conditions_not_shown(project->manifests, node);
	return are_rendered_alike(manifest, manifest) && !is_unrendered(manifest, node) ?
			   UNSHOWN_BY_ANY_COMPILE :
			   UNSHOWN_BY_PLAIN_COMPILE;
}

NodeTraits
traits_in(const Project *project, const DbtNode *node)
{
	return node_traits(&project->macros, node, unshown_in(project, node));
}

const char *
describe_hidden_branch(const Project *project, const DbtNode *node)
{
	const char *source = describe_condition(&project->macros, node, unshown_in(project, node));

	return source ? source : "its batches";
}

void
project_forget_versions(Project *project)
{
	for (int index = 0; index < project->manifest->node_count; index++)
	{
		project->version_states[index] = VERSION_UNVISITED;
		project->versions[index] = NULL;
	}
}

const DbtNode *
node_on_side(const Project *side, const DbtNode *node)
{
	const DbtNode *found =
		side && node ? manifest_node(side->manifest, node->identity.unique_id) : NULL;

	return found && found->enabled ? found : NULL;
}

const Location *
location_on_side(const Project *side, const DbtNode *node)
{
	const DbtNode *there = node_on_side(side, node);

	return there ? side->locations[there->index] : NULL;
}

List *
declared_parents(const Project *project, const DbtNode *node)
{
	List *parents = NIL;

	foreach_json(id, node_parent_ids(node))
	{
		const DbtNode *parent = manifest_node(project->manifest, json_str(id.value));

		if (parent && parent->enabled)
			parents = lappend(parents, unconstify(DbtNode *, parent));
	}
	return parents;
}

static List *
push_unvisited_parents(const Project *project, List *stack, const DbtNode *node)
{
	foreach_json(id, node_parent_ids(node))
	{
		const DbtNode *parent = manifest_node(project->manifest, json_str(id.value));

		if (parent && parent->enabled &&
			project->version_states[parent->index] == VERSION_UNVISITED)
			stack = lappend_int(stack, parent->index);
	}
	return stack;
}

/* Returns the node that must be finished first, if any. */
static const DbtNode *
try_to_finish(Project *project, const DbtNode *node)
{
	MemoryContext caller = MemoryContextSwitchTo(project->scratch);
	const DbtNode *unvisited = project->finish(project, node);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(project->scratch);
	Assert(unvisited ? project->version_states[unvisited->index] == VERSION_UNVISITED :
					   project->versions[node->index] != NULL);
	return unvisited;
}

const NodeVersion *
node_version(Project *project, const DbtNode *node)
{
	List *stack;

	Assert(node == &project->manifest->nodes[node->index]);
	if (project->version_states[node->index] == VERSION_DONE)
		return project->versions[node->index];

	stack = list_make1_int(node->index);
	while (stack != NIL)
	{
		const DbtNode *top = &project->manifest->nodes[llast_int(stack)];
		VersionState *state = &project->version_states[top->index];
		const DbtNode *unvisited;

		CHECK_FOR_INTERRUPTS();
		if (*state == VERSION_DONE)
			stack = list_delete_last(stack);
		else if (*state == VERSION_UNVISITED)
		{
			*state = VERSION_WAITING;
			stack = push_unvisited_parents(project, stack, top);
		}
		else if ((unvisited = try_to_finish(project, top)) != NULL)
			stack = lappend_int(stack, unvisited->index);
		else
			*state = VERSION_DONE;
	}
	return project->versions[node->index];
}

int
pin_project_settings(const Project *project)
{
	int level = pin_build_settings((project->prod ? project->prod : project)->manifest);

	pin_analysis_settings();
	return level;
}

const NodeLineage *
node_lineage(Project *project, const DbtNode *node)
{
	if (project->version_states[node->index] != VERSION_DONE)
	{
		int settings = pin_project_settings(project);

		node_version(project, node);
		restore_settings(settings);
	}
	return &project->versions[node->index]->lineage;
}
