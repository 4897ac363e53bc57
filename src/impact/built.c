/*
 * built.c
 *		Whether CI built each node as production would.
 *
 * CI builds on its own target, so it may have taken another branch, such as one with a LIMIT.
 * Its table then proves nothing, and neither does any that was built on it.
 */
#include "postgres.h"

#include "impact/impact_internal.h"
#include "state/rendered_config.h"
#include "state/vars.h"
#include "util/alloc.h"
#include "util/spelling.h"
#include "util/topological_order.h"

typedef struct BuiltProject
{
	const Manifest *manifest;
	const VarChanges *vars; /* those that CI was given otherwise than production */

	/* By the index of a pr node.  Why its relation is unlike production's, or NULL. */
	const char **differences;
	const DbtNode **causes; /* likewise: the node itself, or the one above it that differs */
} BuiltProject;

/* NULL if CI's target disables it. */
static const DbtNode *
node_in_ci(const BuiltProject *built, const DbtNode *node)
{
	const DbtNode *in_ci = same_node_in(built->manifest, node);

	return in_ci && in_ci->enabled ? in_ci : NULL;
}

static Str
sql_with_productions_names(const Impact *impact, const BuiltProject *built, const DbtNode *node)
{
	const DbtNode *in_ci = node_in_ci(built, node);

	if (in_ci == NULL)
		return (Str){"", 0};
	return with_relations_of(impact->pr->manifest, built->manifest, in_ci, compiled_sql(in_ci));
}

/*
 * What may have asked the warehouse about the node's own relation, or NULL.  If production's
 * SQL stays as it is, then it was a changed parent that gave CI other SQL.
 */
static const char *
question_about_itself(const Impact *impact, const DbtNode *node)
{
	const MacroFacts *macros = &impact->pr->macros;
	const DbtNode *prod = node_on_side(impact->prod, node);

	if (!describe_condition(macros, node, CONDITION_OWN_RELATION) ||
		(prod && str_equal(compiled_sql(prod), compiled_sql(node))))
		return NULL;
	return describe_condition(macros, node, CONDITION_WAREHOUSE);
}

/* What the node's own code can ask for that is not the same in CI, or NULL. */
static const char *
dependence_on_ci(const Impact *impact, const BuiltProject *built, const DbtNode *node)
{
	List *mentions = mentions_in_code(node);
	const char *source = describe_dependence(
		impact->pr->macros.conditions, CONDITION_ENVIRONMENT | CONDITION_TARGET, mentions);

	if (source == NULL)
		source = describe_changed_var(built->vars, mentions);
	return source ? source : question_about_itself(impact, node);
}

/* Production's rendering of pr had CI's environment, so there only prod's own can vouch. */
static Str
sql_of_production(const Impact *impact, const DbtNode *node)
{
	const DbtNode *prod = node_on_side(impact->prod, node);

	if (prod && (compiled_sql(node).len == 0 ||
				 describe_condition(&impact->pr->macros, node, CONDITION_ENVIRONMENT)))
		return compiled_sql(prod);
	return compiled_sql(node);
}

/* Whichever of these builds a model from nothing, the rows are those of its SELECT. */
static bool
is_plainly_materialized(const DbtNode *node)
{
	return node->kind == NK_MODEL && !node_has_custom_materialization(node) &&
		   !str_is(node_materialization(node), "snapshot");
}

/* A config that can change a first build's data, and that CI's target gives another value. */
static const char *
config_unlike_productions(const Impact *impact, const BuiltProject *built, const DbtNode *node,
						  const DbtNode *in_ci)
{
	ManifestPair manifests = {impact->pr->manifest, built->manifest, NULL};
	NodePair pair = {.manifests = &manifests, .prod = node, .pr = in_ci};

	foreach_json_pair(config, node_field(pair.prod, FIELD_CONFIG),
					  node_field(pair.pr, FIELD_CONFIG))
	{
		bool matters =
			str_is(config.key, "materialized") ?
				!is_plainly_materialized(pair.prod) || !is_plainly_materialized(pair.pr) :
				effect_of_config(pair.prod, pair.pr, config.key) == CONFIG_CHANGES_DATA;

		if (matters && !config_comes_out_alike(&pair, config.key))
			return psprintf("CI's target gives it another %.*s", STR_ARGS(config.key));
	}
	return NULL;
}

/* How the node differs in CI, whatever its parents do.  NULL if it does not. */
static const char *
own_difference(const Impact *impact, const BuiltProject *built, const DbtNode *node)
{
	const DbtNode *in_ci = node_in_ci(built, node);
	const char *source;

	if (in_ci == NULL || (node_is_ephemeral(in_ci) && !node_is_ephemeral(node)))
		return "CI's target does not build it";
	if (node->kind == NK_SOURCE)
		return str_equal(relation_name_of(node), relation_name_of(in_ci)) ?
				   NULL :
				   "CI's target reads another table for it";
	if (node->kind != NK_SEED && compiled_sql(in_ci).len == 0)
		return NULL;
	source = dependence_on_ci(impact, built, node);
	if (source && !str_equal(sql_with_productions_names(impact, built, node),
							 sql_of_production(impact, node)))
		return psprintf("CI built it from other SQL, through %s", source);
	return config_unlike_productions(impact, built, node, in_ci);
}

/* A parent that CI did not build was read from production. */
static const DbtNode *
cause_above(const Impact *impact, const BuiltProject *built, const DbtNode *node)
{
	ListCell *cell;

	if (compiled_sql(node_in_ci(built, node)).len == 0)
		return NULL;
	foreach(cell, declared_parents(impact->pr, node))
		if (built->causes[((const DbtNode *) lfirst(cell))->index])
			return built->causes[((const DbtNode *) lfirst(cell))->index];
	return NULL;
}

static const int *
parents_first(const Project *pr)
{
	List *parents = NIL;
	List *children = NIL;
	Adjacency graph;
	ListCell *cell;

	foreach_dbt_node(node, pr->manifest, NK_BUILT | NK_FUNCTION)
		foreach(cell, declared_parents(pr, node))
		{
			parents = lappend_int(parents, ((const DbtNode *) lfirst(cell))->index);
			children = lappend_int(children, node->index);
		}
	graph = adjacency_build(pr->manifest->node_count, parents, children);
	return topological_order(&graph, pr->manifest->node_count);
}

const BuiltProject *
built_project_find(const Impact *impact, const Manifest *manifest)
{
	const Manifest *pr = impact->pr->manifest;
	BuiltProject *built = palloc(sizeof(BuiltProject));
	const int *order = parents_first(impact->pr);

	built->manifest = manifest;
	built->vars =
		var_changes_find(&(ManifestPair){manifest, pr, NULL}, impact->pr->macros.graph);
	built->causes = alloc_array(const DbtNode *, pr->node_count);
	built->differences = alloc_array(const char *, pr->node_count);

	/* Otherwise pr is for CI's target too, and the blunt rule of unseen.c applies. */
	if (!are_rendered_alike(impact->prod->manifest, pr))
		return built;
	for (int i = 0; i < pr->node_count; i++)
	{
		const DbtNode *node = &pr->nodes[order[i]];
		const char *difference;
		const DbtNode *cause;

		CHECK_FOR_INTERRUPTS();
		if (!node->enabled || !(node->kind & (NK_BUILT | NK_SOURCE | NK_FUNCTION)))
			continue;
		difference = own_difference(impact, built, node);
		cause = built->causes[node->index] =
			difference ? node : cause_above(impact, built, node);
		if (cause && cause != node)
			difference = psprintf("it lies below %.*s, which is not the same on CI's target",
								  STR_ARGS(cause->identity.unique_id));
		built->differences[node->index] = difference;
	}
	return built;
}

const char *
why_built_otherwise(const Impact *impact, const DbtNode *node)
{
	return impact->built ? impact->built->differences[node->index] : NULL;
}

bool
has_built_sql(const Impact *impact, const DbtNode *node)
{
	return why_built_otherwise(impact, node) == NULL && built_sql(impact, node).len > 0;
}

Str
built_sql(const Impact *impact, const DbtNode *node)
{
	return impact->built ? sql_with_productions_names(impact, impact->built, node) :
						   (Str){"", 0};
}
