/*
 * unjudged.c
 *		The changes that a first build on one target cannot judge.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "artifact/lookups.h"
#include "state/body.h"
#include "state/branches.h"
#include "state/compiled.h"
#include "state/config.h"
#include "state/rendered_config.h"
#include "state/sources.h"
#include "state/unjudged.h"
#include "state/unlisted_macros.h"
#include "state/vars.h"
#include "util/alloc.h"

/* What is known of the branches that one condition makes in the macros of pr. */
typedef struct MacroBranches
{
	Condition condition;
	const MacroSearch *edited;		 /* for the macros whose branches changed */
	const MacroSearch *reading_vars; /* for those whose branches read any var */
} MacroBranches;

struct BranchEdits
{
	const ProjectFacts *facts;
	const Conditions *prod_conditions;
	MacroBranches on_later_runs;
	MacroBranches on_other_targets;
};

/* The two versions of a macro, or of a node's code or hooks. */
typedef struct TemplatePair
{
	SplitTemplate *prod;
	SplitTemplate *pr;
} TemplatePair;

static TemplatePair
split_both(const BranchEdits *edits, Condition condition, Str prod, Str pr, Str package)
{
	return (TemplatePair){split_template(prod, package, edits->prod_conditions, condition),
						  split_template(pr, package, edits->facts->conditions, condition)};
}

/* Were the branches edited, or a macro or var that they use? */
static bool
branches_changed(const ProjectFacts *facts, TemplatePair templates)
{
	return branches_differ(templates.prod, templates.pr) ||
		   reaches_changed_macro(&facts->macros->pr, mentions_in_branches(templates.pr)) ||
		   reaches_changed_macro(&facts->macros->prod, mentions_in_branches(templates.prod)) ||
		   reads_changed_var(facts->vars, mentions_in_branches(templates.pr));
}

/* Does the macro of this id ask for the condition, at any depth? */
static bool
macro_depends_on(const Conditions *conditions, Condition condition, const Macro *macro)
{
	return mention_hits(
		conditions->searches[condition],
		make_mention(MENTION_LISTED, macro->identity.unique_id, macro_package(macro)));
}

/*
 * Compares both versions of each macro that depends on the condition.  A new macro is compared
 * with empty text.
 */
static MacroBranches
find_macro_branches(const BranchEdits *edits, Condition condition)
{
	const ProjectFacts *facts = edits->facts;
	const Manifest *pr = facts->macros->pr.manifest;
	bool *is_edited = alloc_array(bool, pr->macro_count);
	bool *reads_var = alloc_array(bool, pr->macro_count);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state macro", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (int index = 0; index < pr->macro_count; index++)
	{
		const Macro *macro = &pr->macros[index];
		Str before =
			json_str(macro_source(facts->macros->prod.manifest, macro->identity.unique_id));
		TemplatePair templates;

		MemoryContextReset(scratch);
		if (is_builtin_macro(pr, macro) ||
			!(macro_depends_on(facts->conditions, condition, macro) ||
			  macro_depends_on(edits->prod_conditions, condition, macro)))
			continue;
		templates = split_both(edits, condition, before, macro->code, macro_package(macro));
		is_edited[index] = branches_changed(facts, templates);
		reads_var[index] = reads_any_var(facts->vars, mentions_in_branches(templates.pr));
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return (MacroBranches){condition, search_for_macros(facts->macros->pr.graph, is_edited),
						   search_for_macros(facts->macros->pr.graph, reads_var)};
}

BranchEdits *
branch_edits_find(const ProjectFacts *facts)
{
	BranchEdits *edits = palloc(sizeof(BranchEdits));

	edits->facts = facts;
	edits->prod_conditions = facts->macros->prod.graph == facts->macros->pr.graph ?
								 facts->conditions :
								 conditions_find(facts->macros->prod.graph);
	edits->on_later_runs = find_macro_branches(edits, CONDITION_EARLIER_RUN);
	edits->on_other_targets = find_macro_branches(edits, CONDITION_TARGET);
	return edits;
}

static TemplatePair
split_code(const BranchEdits *edits, Condition condition, const NodePair *pair)
{
	return split_both(edits, condition, node_str(pair->prod, FIELD_RAW_CODE),
					  node_str(pair->pr, FIELD_RAW_CODE),
					  node_str(pair->pr, FIELD_PACKAGE_NAME));
}

/* Takes all the hooks of a node as one template. */
static TemplatePair
split_hooks(const BranchEdits *edits, Condition condition, const NodePair *pair)
{
	return split_both(edits, condition, str_from(join_words(node_hooks(pair->prod), "\n;")),
					  str_from(join_words(node_hooks(pair->pr), "\n;")),
					  node_str(pair->pr, FIELD_PACKAGE_NAME));
}

/* Does a branch name an ephemeral model, a function or a source that changed? */
static bool
branches_read_changed_parent(const NodePair *pair, const SplitTemplate *code)
{
	foreach_json(id, node_parent_ids(pair->pr))
	{
		const DbtNode *parent = manifest_node(pair->manifests->pr, json_str(id.value));

		if (parent && pair->passes_change_on[parent->index] &&
			branches_hold_string(code, node_str(parent, FIELD_NAME)))
			return true;
	}
	return false;
}

/* An override that is gone has taken its branches with it. */
static bool
lost_macro_with_branches(const BranchEdits *edits, Condition condition, const List *mentions)
{
	const MacroSearch *removed = edits->facts->macros->prod.changed;
	ListCell *cell;

	foreach(cell, removed ? macros_found(removed, mentions) : NIL)
		if (macro_depends_on(edits->prod_conditions, condition, lfirst(cell)))
			return true;
	return false;
}

/* Did a branch change in the node's code or hooks, or in any macro that its build runs? */
static bool
node_branches_changed(const BranchEdits *edits, const MacroBranches *macros,
					  const NodePair *pair)
{
	TemplatePair code = split_code(edits, macros->condition, pair);
	List *run_in_pr = list_concat(mentions_in_node(pair->pr), mentions_of_all_machinery(pair));
	List *run_in_prod = list_concat(mentions_in_node(pair->prod),
									mentions_of_machinery(pair->manifests->prod, pair->prod));

	return branches_changed(edits->facts, code) ||
		   branches_read_changed_parent(pair, code.pr) ||
		   branches_changed(edits->facts, split_hooks(edits, macros->condition, pair)) ||
		   search_hits(macros->edited, run_in_pr) ||
		   lost_macro_with_branches(edits, macros->condition, run_in_prod);
}

/* Is it a config that dbt's own materializations use only once the table exists? */
static bool
governs_later_runs(const DbtNode *node, Str key)
{
	static const char *const keys[] = {"materialized", "incremental_strategy", "unique_key",
									   "incremental_predicates", "predicates",
									   "merge_update_columns", "merge_exclude_columns",
									   "on_schema_change", "full_refresh",
									   /* Of snapshots. */
									   "strategy", "check_cols", "updated_at", "hard_deletes",
									   "invalidate_hard_deletes", "dbt_valid_to_current", NULL};
	static const char *const microbatch_keys[] = {"event_time", "batch_size", "lookback", NULL};

	return choice_index(keys, key) != NOT_FOUND ||
		   (node_is_microbatch(node) && choice_index(microbatch_keys, key) != NOT_FOUND);
}

/*
 * Is it a config that no materialization would use to choose rows?  Hooks are among them here,
 * because they are compared as templates.
 */
static bool
is_plain_label(Str key)
{
	static const char *const keys[] = {"docs", "persist_docs", "grants", "access", NULL};

	return is_hook_key(key) || choice_index(keys, key) != NOT_FOUND;
}

/* Does the materialization or the strategy come from the project or a package? */
static bool
has_custom_machinery(const NodePair *pair, const DbtNode *node)
{
	const Manifest *pr = pair->manifests->pr;
	Str materialization = node_materialization(node);
	ListCell *cell;

	if (!str_is(materialization, "incremental") && !str_is(materialization, "snapshot"))
		return true;
	foreach(cell, macros_named(pair->facts->macros->pr.graph, mentions_of_strategy(node)))
		if (!is_builtin_macro(pr, lfirst(cell)))
			return true;
	return false;
}

/* The config that a Difference lies in: "grants" for the field "config.grants.select". */
static Str
config_key_of(const Difference *difference)
{
	Str path = str_rest(str_from(difference->field), strlen("config."));

	return as_config_key(str_slice(path, 0, str_find(path, '.')));
}

static bool
comes_out_alike(const NodePair *pair, Str key)
{
	return same_rendered_config(pair, key,
								json_member(node_field(pair->prod, FIELD_CONFIG), key),
								json_member(node_field(pair->pr, FIELD_CONFIG), key));
}

/* Did a config that later runs use come out otherwise? */
static bool
later_config_changed(const NodePair *pair)
{
	const DbtNode *node = node_as_prod_builds_it(pair);
	bool reads_any_config = has_custom_machinery(pair, node);
	ListCell *cell;

	foreach(cell, list_concat(trial_differences(pair, compare_configs),
							  trial_differences(pair, compare_rendered_configs)))
	{
		Str key = config_key_of(lfirst(cell));

		/* This difference is the target's, although dbt before 1.12 counts it as an edit. */
		if (node == pair->prod && str_is(key, "materialized"))
			continue;
		if ((governs_later_runs(node, key) || (reads_any_config && !is_plain_label(key))) &&
			!comes_out_alike(pair, key))
			return true;
	}
	return false;
}

/* Did the materialization or the strategy change, or a var that they read? */
static bool
machinery_changed(const NodePair *pair)
{
	return trial_differences(pair, compare_machinery_macros) != NIL ||
		   reads_changed_var(pair->facts->vars, mentions_of_all_machinery(pair));
}

/* Can a later run add to what an earlier one built, in CI or in production? */
static bool
has_later_runs(const NodePair *pair)
{
	return node_keeps_rows(pair->pr) || node_keeps_rows(node_as_prod_builds_it(pair));
}

bool
changes_later_runs(const BranchEdits *edits, const NodePair *pair)
{
	return has_later_runs(pair) && (later_config_changed(pair) || machinery_changed(pair) ||
									node_branches_changed(edits, &edits->on_later_runs, pair));
}

/* Takes a value of the unrendered config. */
static bool
is_written_by_target(const NodePair *pair, Json written)
{
	return depends_on(pair->facts->conditions, CONDITION_TARGET,
					  mentions_in_json(written, node_str(pair->pr, FIELD_PACKAGE_NAME)));
}

/*
 * Did a config in a YAML file change, or its var, where the target chooses its value?  Hooks
 * are compared as templates, and config() as code.
 */
static bool
config_by_target_changed(const NodePair *pair)
{
	Str package = node_str(pair->pr, FIELD_PACKAGE_NAME);
	ListCell *cell;

	foreach(cell, list_concat(trial_differences(pair, compare_configs),
							  trial_differences(pair, compare_relation_configs)))
	{
		const Difference *difference = lfirst(cell);

		if (!is_plain_label(config_key_of(difference)) &&
			(is_written_by_target(pair, difference->prod) ||
			 is_written_by_target(pair, difference->pr)))
			return true;
	}
	foreach_json(config, node_field(pair->pr, FIELD_UNRENDERED_CONFIG))
		if (!is_plain_label(as_config_key(config.key)) &&
			is_written_by_target(pair, config.value) &&
			reads_changed_var(pair->facts->vars, mentions_in_json(config.value, package)))
			return true;
	return false;
}

bool
changes_other_targets(const BranchEdits *edits, const NodePair *pair)
{
	if (pair->pr->kind == NK_SOURCE)
		return edits_location_by_target(pair);
	if (!(pair->pr->kind & NK_RUN))
		return false;

	/* CI does not run the materialization that production will. */
	if (node_as_prod_builds_it(pair) != pair->pr && machinery_changed(pair))
		return true;
	return config_by_target_changed(pair) ||
		   node_branches_changed(edits, &edits->on_other_targets, pair) ||
		   search_hits(edits->on_other_targets.edited,
					   mentions_of_naming(pair->manifests->pr, pair->pr));
}

/* Does a branch of the node or of its macros read any var?  The Mentions are the node's. */
static bool
branches_read_var(const BranchEdits *edits, const MacroBranches *macros, const NodePair *pair,
				  const List *mentions)
{
	const VarChanges *vars = edits->facts->vars;

	return depends_on(edits->facts->conditions, macros->condition, mentions) &&
		   (search_hits(macros->reading_vars, mentions) ||
			reads_any_var(
				vars, mentions_in_branches(split_code(edits, macros->condition, pair).pr)) ||
			reads_any_var(
				vars, mentions_in_branches(split_hooks(edits, macros->condition, pair).pr)));
}

bool
reads_var_in_branch(const BranchEdits *edits, const NodePair *pair)
{
	List *mentions;

	if (!(pair->pr->kind & NK_BUILT))
		return false;
	mentions = mentions_in_node(pair->pr);
	if (has_later_runs(pair) &&
		(branches_read_var(edits, &edits->on_later_runs, pair, mentions) ||
		 reads_any_var(edits->facts->vars, mentions_of_all_machinery(pair))))
		return true;
	return branches_read_var(edits, &edits->on_other_targets, pair, mentions);
}

bool
changes_project_hook(const NodePair *pair)
{
	const ProjectFacts *facts = pair->facts;
	List *mentions = mentions_in_code(pair->pr);

	return code_differs(pair) || reaches_changed_macro(&facts->macros->pr, mentions) ||
		   reaches_changed_macro(&facts->macros->prod, mentions_in_code(pair->prod)) ||
		   reads_changed_var(facts->vars, mentions);
}

bool
reads_var_unseen(const NodePair *pair)
{
	const VarChanges *vars = pair->facts->vars;

	/* No compiled SQL shows what a project's hook does by run_query, or after the run. */
	if (pair->pr->kind == NK_OPERATION)
		return reads_any_var(vars, mentions_in_code(pair->pr));

	return (compiled_state(pair) != COMPILED_ALIKE &&
			reads_any_var(vars, mentions_in_code(pair->pr))) ||
		   reads_any_var(vars, mentions_in_hooks(pair->pr)) ||
		   reads_any_var(vars, mentions_of_all_machinery(pair)) ||
		   var_may_have_changed_config(pair);
}
