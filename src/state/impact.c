/*
 * impact.c
 *		Changes that can alter the data, and that dbt does not look for.
 *
 * Only the macros of the project and its packages count here.  Otherwise each upgrade
 * of dbt would rebuild everything.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "state/body.h"
#include "state/fields.h"
#include "state/impact.h"
#include "state/macros.h"
#include "util/adjacency.h"
#include "util/alloc.h"
#include "util/errors.h"

static const char *const naming_macros[] = {"generate_database_name", "generate_schema_name",
											"generate_alias_name", NULL};

static bool
is_governor(Str name)
{
	return choice_index(naming_macros, name) != NOT_FOUND ||
		   str_starts_with(name, str_from("materialization_"));
}

/* An ephemeral model passes its change on to the ephemeral models that inline it. */
static void
find_changed_ephemerals(Comparison *comparison)
{
	const Manifest *pr = comparison->pr;
	bool *changed = alloc_array(bool, pr->node_count);
	List *ends[2] = {NIL, NIL};
	List *pending = NIL;
	Adjacency inliners;

	foreach_dbt_node(model, pr, NK_MODEL)
	{
		if (!node_is_ephemeral(model))
			continue;
		if (comparison_reasons(comparison, model, SEEN_BY_MODIFIED | SEEN_BY_IMPACTED))
			pending = lappend_int(pending, model->index);
		foreach_json(id, node_parent_ids(model))
		{
			const DbtNode *parent = manifest_node(pr, json_str(id.value));

			if (parent == NULL)
				continue;
			ends[0] = lappend_int(ends[0], parent->index);
			ends[1] = lappend_int(ends[1], model->index);
		}
	}

	inliners = adjacency_build(pr->node_count, ends[0], ends[1]);
	comparison->changed_ephemerals = changed;
	adjacency_spread(&inliners, pending, changed);
}

void
find_impact(Comparison *comparison)
{
	MemoryContext caller;
	ListCell *cell;

	if (comparison->changed_ephemerals)
		return;
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(comparison));
	foreach(cell, macros_affected_by_project(comparison->macros))
		if (is_governor(macro_name(lfirst(cell))))
			comparison->changed_governors =
				lappend(comparison->changed_governors, lfirst(cell));
	find_changed_ephemerals(comparison);
	MemoryContextSwitchTo(caller);
}

static bool
package_defines(const Manifest *manifest, Str package, Str name)
{
	return manifest_macro(
		manifest, str_from(psprintf("macro.%.*s.%.*s", STR_ARGS(package), STR_ARGS(name))));
}

/* A package's own naming macro is for its nodes alone, and wins over the project's. */
static bool
names_node(const NodePair *pair, const Macro *macro)
{
	const Manifest *pr = pair->comparison->pr;
	Str package = node_str(pair->pr, FIELD_PACKAGE_NAME);

	if (str_equal(macro_package(macro), package))
		return true;
	if (package_defines(pr, package, macro_name(macro)))
		return false;
	if (is_builtin_macro(pr, macro))
		return !package_defines(pr, pr->project_name, macro_name(macro));
	return pr->project_name.len == 0 || str_equal(macro_package(macro), pr->project_name);
}

void
compare_naming_macros(NodePair *pair)
{
	ListCell *cell;

	foreach(cell, pair->comparison->changed_governors)
	{
		const Macro *macro = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (choice_index(naming_macros, macro_name(macro)) != NOT_FOUND &&
			(node_builds_relation(pair->pr) || pair->pr->kind == NK_FUNCTION) &&
			names_node(pair, macro))
			note_changes_behind(pair, macro);
	}
}

static bool
is_materialization(Str name, Str materialization, Str adapter)
{
	return str_is(name, psprintf("materialization_%.*s_%.*s", STR_ARGS(materialization),
								 STR_ARGS(adapter)));
}

void
compare_materialization_macros(NodePair *pair)
{
	ListCell *cell;

	foreach(cell, pair->comparison->changed_governors)
	{
		Str name = macro_name(lfirst(cell));
		Str materialization = node_materialization(pair->pr);

		CHECK_FOR_INTERRUPTS();
		if (is_materialization(name, materialization, pair->comparison->pr->adapter_type) ||
			is_materialization(name, materialization, str_from("default")))
			note_changes_behind(pair, lfirst(cell));
	}
}

void
compare_inlined(NodePair *pair)
{
	const bool *changed = pair->comparison->changed_ephemerals;

	foreach_json(id, changed ? node_parent_ids(pair->pr) : MISSING_JSON)
	{
		const DbtNode *parent = manifest_node(pair->comparison->pr, json_str(id.value));

		if (parent && changed[parent->index])
			note_difference(pair, str_to_cstring(parent->owner.id), MISSING_JSON, MISSING_JSON);
	}
}

void
compare_parents_under_same_code(NodePair *pair)
{
	if (pair->pr->kind == NK_GENERIC_TEST || !code_differs(pair))
		compare_parents(pair);
}

void
compare_unverifiable(NodePair *pair)
{
	if (is_too_large_to_checksum(pair->pr) && json_equal(node_field(pair->prod, FIELD_CHECKSUM),
														 node_field(pair->pr, FIELD_CHECKSUM)))
		note_difference(pair, "checksum", MISSING_JSON, MISSING_JSON);
}
