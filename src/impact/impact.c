/*
 * impact.c
 *		Walking both manifests, and what callers ask of the result.  See README.md.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "impact/impact_internal.h"
#include "state/moves.h"
#include "state/unlisted_macros.h"
#include "util/alloc.h"
#include "util/settings.h"

const char *
effect_name(EffectKind kind)
{
	static const char *const names[] = {"new",	 "broken",	"unknown", "rows",	 "reordered",
										"added", "removed", "retyped", "values", "none"};

	StaticAssertStmt(EFFECT_NONE == 1 << (lengthof(names) - 1), "each effect needs a name");
	return names[pg_rightmost_one_pos32(kind)];
}

const NodeEdit *
cached_edit(Impact *impact, const DbtNode *node)
{
	NodeOutlook *outlook = outlook_of(impact, node);
	NodeEdit *edit = &outlook->edit;

	if (!outlook->is_edit_known)
	{
		*edit = edit_of(impact->manifests, impact->pr, node);
		outlook->is_edit_known = true;
	}
	return edit;
}

/*
 * Unless its code changed, one side's renderings stand for both, because two compiles also
 * differ by their time, their data and perhaps their targets.  Prod's are what production runs.
 * Only from a plain compile is pr's preferred, which has no incremental branch.
 */
Renderings
renderings_on_side(Impact *impact, const Project *side, const DbtNode *node)
{
	const DbtNode *prod = node_on_side(impact->prod, node);
	const DbtNode *pr = node_on_side(impact->pr, node);
	const NodeEdit *edit = prod && pr ? cached_edit(impact, pr) : NULL;
	Renderings prods = prod ? renderings_of(impact->prod->manifest, prod) : (Renderings){0};
	Renderings prs = pr ? renderings_of(impact->pr->manifest, pr) : (Renderings){0};
	Renderings own = side == impact->prod ? prods : prs;

	if (edit && !edit->changes_code)
	{
		if (prods.first.len == 0 || prs.first.len == 0)
			own = prs.first.len > 0 ? prs : prods;
		else if (!edit->is_repeatable && !renderings_equal(prods, prs))
			own = are_rendered_alike(impact->prod->manifest, impact->pr->manifest) ||
						  describe_condition(&impact->pr->macros, pr, CONDITION_WAREHOUSE) ?
					  prods :
					  prs;
	}
	if (side == impact->pr && pr && outlook_of(impact, pr)->takes_built_sql)
		own.first = built_sql(impact, pr);
	return own;
}

Str
sql_of_either_side(const Impact *impact, const DbtNode *node)
{
	Str sql = compiled_sql(node);
	const DbtNode *prod = sql.len == 0 ? node_on_side(impact->prod, node) : NULL;

	return prod ? compiled_sql(prod) : sql;
}

/* The NodeFinisher of prod's side. */
static const DbtNode *
finish_in_prod(Project *prod, const DbtNode *node)
{
	const DbtNode *unvisited;

	prod->versions[node->index] = analyze_node(
		prod, node, renderings_on_side(prod->finish_argument, prod, node), &unvisited);
	return unvisited;
}

/* Adds the nodes that the version's SQL reads.  Returns one of them that is still unvisited. */
static const DbtNode *
add_inputs(NodeComparison *comparison, const NodeVersion *version)
{
	const Project *pr = comparison->impact->pr;
	ListCell *cell;

	foreach(cell, version->lineage.relations)
	{
		const ReadRelation *relation = lfirst(cell);
		const DbtNode *input =
			relation->is_node ? manifest_node(pr->manifest, relation->id) : NULL;

		if (input == NULL || !input->enabled || input == comparison->node ||
			relation->is_declared)
			continue;
		if (pr->version_states[input->index] == VERSION_UNVISITED)
			return input;
		comparison->inputs = lappend(comparison->inputs, unconstify(DbtNode *, input));
	}
	return NULL;
}

/* An input that is not done lies on a cycle, and may yet change. */
static bool
may_have_changed_input(const NodeComparison *comparison)
{
	const Project *pr = comparison->impact->pr;
	ListCell *cell;

	foreach(cell, comparison->inputs)
	{
		const DbtNode *input = lfirst(cell);

		if (outlook_of(comparison->impact, input)->changes_readers ||
			pr->version_states[input->index] != VERSION_DONE)
			return true;
	}
	return false;
}

/* Was the node compiled too early: before a parent that it asks about had been built? */
static bool
needs_built_sql(const NodeComparison *comparison)
{
	Impact *impact = comparison->impact;
	const DbtNode *node = comparison->node;

	if (impact->built == NULL || !(node->kind & (NK_MODEL | NK_SNAPSHOT)))
		return false;
	return renderings_on_side(impact, impact->pr, node).first.len == 0 ||
		   (changed_input(comparison) &&
			describe_condition(&impact->pr->macros, node, CONDITION_WAREHOUSE));
}

/* The node's new SQL as if nothing above it had changed.  The version is not stored. */
static const NodeVersion *
analyze_on_prods_parents(const NodeComparison *comparison)
{
	Project *prod = comparison->impact->prod;
	Renderings sql =
		renderings_on_side(comparison->impact, comparison->impact->pr, comparison->node);
	const NodeVersion *version;
	const DbtNode *unvisited;
	ListCell *cell;

	foreach(cell, declared_parents(prod, comparison->node))
		node_version(prod, lfirst(cell));
	while ((version = analyze_node(prod, comparison->node, sql, &unvisited)) == NULL)
		node_version(prod, unvisited);
	return version;
}

/*
 * The NodeFinisher of pr's side, which also compares the node.  A node that nothing reaches
 * shares prod's version, and so is analysed only once.
 */
static const DbtNode *
finish_in_pr(Project *pr, const DbtNode *node)
{
	Impact *impact = pr->finish_argument;
	const DbtNode *before = node_on_side(impact->prod, node);
	NodeComparison comparison = {.impact = impact,
								 .node = node,
								 .outlook = outlook_of(impact, node),
								 .prod = before ? node_version(impact->prod, before) : NULL};
	const DbtNode *unvisited = NULL;
	bool is_untouched = comparison.prod && change_reasons(impact->manifests, node) == 0;

	if (is_untouched && comparison.outlook->is_suspect)
	{
		comparison.inputs = node->kind & NK_WITH_BODY ? declared_parents(pr, node) : NIL;
		if ((unvisited = add_inputs(&comparison, comparison.prod)) != NULL)
			return unvisited;
	}
	if (is_untouched && impact->changed_hooks == NIL &&
		impact->detour_doubts[node->index].detail == NULL &&
		!may_have_changed_input(&comparison))
	{
		pr->versions[node->index] = impact->prod->versions[before->index];
		return NULL;
	}

	comparison.inputs = node->kind & NK_WITH_BODY ? declared_parents(pr, node) : NIL;
	comparison.outlook->takes_built_sql =
		needs_built_sql(&comparison) && has_built_sql(impact, node);
	comparison.pr = analyze_node(pr, node, renderings_on_side(impact, pr, node), &unvisited);
	if (unvisited || (unvisited = add_inputs(&comparison, comparison.pr)) != NULL)
		return unvisited;
	if (cached_edit(impact, node)->is_own && comparison.prod && comparison.prod->shape &&
		may_have_changed_input(&comparison))
		comparison.edit_alone = analyze_on_prods_parents(&comparison);
	find_effects(&comparison);

	pr->versions[node->index] = comparison.pr;
	MemoryContextSwitchTo(pr->context);
	impact->compared = lappend_int(impact->compared, node->index);
	MemoryContextSwitchTo(pr->scratch);
	return NULL;
}

/*
 * Another order of rows is no effect in itself.  But where it changes a reader, as through
 * LIMIT or string_agg, that must be built on the new order and not on prod's relation.
 */
static void
add_needed_orders(Impact *impact)
{
	const Manifest *manifest = impact->pr->manifest;

	for (int i = list_length(impact->compared) - 1; i >= 0; i--)
	{
		int index = list_nth_int(impact->compared, i);
		NodeOutlook *outlook = &impact->outlooks[index];
		const NodeVersion *version = impact->pr->versions[index];
		ListCell *cell;

		CHECK_FOR_INTERRUPTS();
		if (outlook->order_is_needed && !has_real_effect(outlook))
			add_effect(impact, outlook,
					   (Effect){EFFECT_ROWS, NULL, outlook->origin,
								"only their order can differ, which a node below it can tell"});
		if (!outlook->order_is_needed &&
			!(has_real_effect(outlook) &&
			  (version->depends_on_order || (outlook->impact.kinds & EFFECT_UNKNOWN))))
			continue;
		foreach(cell, declared_parents(impact->pr, &manifest->nodes[index]))
		{
			NodeOutlook *parent = outlook_of(impact, lfirst(cell));

			parent->order_is_needed = parent->changes_order;
		}
	}
}

static Project *
create_side(Impact *impact, const Manifest *manifest, Json schema_map, MacroFacts macros,
			NodeFinisher finish)
{
	Project *side = project_create(manifest, schema_map, macros);

	side->manifests = impact->manifests;
	side->finish = finish;
	side->finish_argument = impact;
	return side;
}

/* Compares the nodes of pr from scratch.  Prod's versions do not depend on that, and stay. */
static void
compare_suspects(Impact *impact)
{
	const Manifest *manifest = impact->pr->manifest;

	memset(impact->outlooks, 0, sizeof(NodeOutlook) * manifest->node_count);
	impact->compared = NIL;
	project_forget_versions(impact->pr);

	find_suspects(impact);
	foreach_dbt_node(node, manifest, NK_ANY)
		if (outlook_of(impact, node)->is_suspect)
			node_version(impact->pr, node);
}

Impact *
impact_find(ManifestPair *by_id, Json schema_map, const Manifest *built)
{
	ManifestPair *manifests = paired_by_relation(by_id);
	const ProjectFacts *facts = project_facts_of(manifests);
	const MacroGraph *prod_graph = facts->macros->prod.graph;
	MacroFacts macros =
		macro_facts_find(manifests->pr, facts->macros->pr.graph, facts->conditions);
	Impact *impact = palloc0(sizeof(Impact));
	Detours *detours;
	int settings;

	impact->manifests = manifests;
	impact->outlooks = alloc_array(NodeOutlook, manifests->pr->node_count);
	impact->pr = create_side(impact, manifests->pr, schema_map, macros, finish_in_pr);
	if (prod_graph != macros.graph)
		macros = macro_facts_find(manifests->prod, prod_graph, facts->prod_conditions);
	impact->prod = create_side(impact, manifests->prod, schema_map, macros, finish_in_prod);
	impact->prod->prod = impact->pr->prod = impact->prod;
	impact->prod->pr = impact->pr->pr = impact->pr;

	impact->built = built ? built_project_find(impact, built) : NULL;
	impact->catalog = dependent_search_begin(impact->pr);
	impact->changed_hooks = find_changed_hooks(impact);
	impact->detour_doubts = alloc_array(Effect, manifests->pr->node_count);
	detours = detours_begin(impact);

	/* Each round but the last gives some node its one doubt from a detour, so this ends. */
	settings = pin_project_settings(impact->pr);
	do
		compare_suspects(impact);
	while (follow_detours(detours));
	restore_settings(settings);
	add_needed_orders(impact);
	return impact;
}

const NodeImpact *
node_impact(const Impact *impact, const DbtNode *node)
{
	const NodeImpact *found = &outlook_of(impact, node)->impact;

	Assert(node == &impact->pr->manifest->nodes[node->index]);
	return found->kinds != 0 ? found : NULL;
}

bool
is_affected(const Impact *impact, const DbtNode *node)
{
	return has_real_effect(outlook_of(impact, node));
}

CodeEdit
code_edit_in(const Impact *impact, const DbtNode *node)
{
	return outlook_of(impact, node)->edit.code;
}

bool
takes_any_built_sql(const Impact *impact)
{
	foreach_dbt_node(node, impact->pr->manifest, NK_BUILT)
		if (outlook_of(impact, node)->takes_built_sql)
			return true;
	return false;
}

ManifestPair *
impact_manifests(const Impact *impact)
{
	return impact->manifests;
}

const List *
undeclared_reads(const Impact *impact)
{
	return impact->undeclared_reads;
}

const Effect *
effect_on_column(const NodeImpact *impact, const char *column)
{
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, impact ? impact->effects : NIL)
	{
		const Effect *effect = lfirst(cell);

		if (effect->column && strcmp(effect->column, column) == 0)
			return effect;
	}
	return NULL;
}

bool
column_can_differ(const NodeImpact *impact, const char *column)
{
	return impact &&
		   ((impact->kinds & EFFECTS_ON_EVERYTHING) || effect_on_column(impact, column));
}

Project *
impact_prod(const Impact *impact)
{
	return impact->prod;
}

Project *
impact_pr(const Impact *impact)
{
	return impact->pr;
}
