/*
 * unseen.c
 *		The edits that neither the two renderings nor a build in CI can show.
 *
 * There is one rule, and it does not ask where in a template a branch lies.  If a template was
 * edited by more than its layout, and can ask for a condition that no rendering shows, the edit
 * is unseen.
 */
#include "postgres.h"

#include "artifact/lookups.h"
#include "artifact/renderings.h"
#include "state/rules.h"
#include "state/written_config.h"
#include "state/layout.h"
#include "state/rendered_config.h"
#include "state/unlisted_macros.h"
#include "state/unseen.h"
#include "state/vars.h"

/* dbt renders a hook only as it runs it, but CI's build runs it with the right command. */
#define UNSHOWN_BY_BUILD (CONDITION_ENVIRONMENT | CONDITION_TARGET | CONDITION_EARLIER_RUN)

bool
is_rendered_as_production(const NodePair *pair)
{
	/* An environment variable may have chosen another schema, which the code can look at. */
	return pair->facts->are_rendered_alike &&
		   !is_unrendered(pair->manifests->prod, pair->prod) &&
		   !is_unrendered(pair->manifests->pr, pair->pr) &&
		   (pair->pr->kind == NK_SOURCE ||
			str_equal(node_str(pair->prod, FIELD_SCHEMA), node_str(pair->pr, FIELD_SCHEMA)));
}

ConditionSet
unshown_conditions(const NodePair *pair)
{
	return is_rendered_as_production(pair) ? UNSHOWN_BY_ANY_COMPILE : UNSHOWN_BY_PLAIN_COMPILE;
}

/* Keeps the first cause.  "subject" is what was edited, as in "its hooks". */
static void
note_unseen(const NodePair *pair, CodeEdit *edit, const char *subject, ConditionSet unshown,
			const List *in_prod, const List *in_pr)
{
	const ProjectFacts *facts = pair->facts;
	const char *source =
		describe_dependence(facts->conditions, unshown & ~CONDITION_EARLIER_RUN, in_pr);
	bool is_in_later_runs = false;

	if (source == NULL && (unshown & CONDITION_TARGET))
		source = describe_branch_on_unknown_var(facts->vars, in_pr);

	/* Taking such a branch out changes later runs as much as putting one in. */
	if (source == NULL)
	{
		is_in_later_runs = true;
		source = describe_dependence(facts->conditions, unshown & CONDITION_EARLIER_RUN, in_pr);
	}
	if (source == NULL)
		source = describe_dependence(facts->prod_conditions, unshown & CONDITION_EARLIER_RUN,
									 in_prod);
	if (source && edit->unseen.cause == NULL)
		edit->unseen =
			(UnseenEdit){psprintf("%s can depend on %s", subject, source), is_in_later_runs};
}

static bool
has_other_code(const NodePair *pair)
{
	Str before = node_str(pair->prod, FIELD_RAW_CODE);
	Str after = node_str(pair->pr, FIELD_RAW_CODE);
	Str language = json_str(node_get(pair->pr, "language", JK_STRING));

	/* Equal texts that differ are the placeholders of an early dbt 2. */
	return code_differs(pair) &&
		   (str_equal(before, after) || (language.len > 0 && !str_is(language, "sql")) ||
			!differ_only_in_layout(before, after));
}

/*
 * Takes the Mentions of one side's code.  Many packages ask for flags.WHICH, so a macro that
 * does counts only if it was edited.  CI's build shows such a branch, unless the same template
 * also asks for what that build does not show.
 */
static void
weigh_command_branches(const NodePair *pair, CodeEdit *edit, const Conditions *conditions,
					   List *mentions)
{
	List *templates =
		own_branch_on(conditions, CONDITION_COMMAND, mentions) ? list_make1(mentions) : NIL;
	ListCell *cell;

	foreach(cell, macros_asking_for(conditions, CONDITION_COMMAND, mentions))
	{
		const Macro *macro = lfirst(cell);
		List *call = list_make1(
			make_mention(MENTION_LISTED, macro->identity.unique_id, macro_package(macro)));

		if (reaches_rewritten_macro(pair->facts->macros, call, call) ||
			reads_changed_var(pair->facts->vars, call))
			templates = lappend(templates, call);
	}
	foreach(cell, templates)
	{
		const char *other = describe_dependence(conditions, UNSHOWN_BY_BUILD, lfirst(cell));

		edit->command_branch = describe_dependence(conditions, CONDITION_COMMAND, lfirst(cell));
		if (other && edit->unseen.cause == NULL)
			edit->unseen.cause =
				psprintf("its code can depend on both %s and %s", edit->command_branch, other);
	}
}

static void
weigh_code(const NodePair *pair, Reasons reasons, CodeEdit *edit)
{
	const ProjectFacts *facts = pair->facts;
	List *in_prod = mentions_in_code(pair->prod);
	List *in_pr = mentions_in_code(pair->pr);

	edit->may_change_sql =
		(reasons & (REASON_PARENTS | REASON_COMPILED_SQL | REASON_DEFINITION)) ||
		has_other_code(pair) ||
		((reasons & (REASON_MACROS | REASON_UNLISTED_MACRO)) &&
		 reaches_rewritten_macro(facts->macros, in_prod, in_pr)) ||
		((reasons & REASONS_IN_CODE) &&
		 (facts->vars->are_known ? reads_changed_var(facts->vars, in_pr) :
								   reads_any_var(facts->vars, in_pr))) ||
		(edit->configs != NIL && can_ask_for(facts->conditions, CONDITION_PROPERTIES, in_pr));
	if (!edit->may_change_sql)
		return;

	if (writes_while_it_compiles(pair->manifests->prod, pair->prod) ||
		writes_while_it_compiles(pair->manifests->pr, pair->pr))
	{
		const char *query = describe_dependence(facts->conditions, CONDITION_WAREHOUSE, in_pr);

		edit->unseen.cause = psprintf("it writes while it compiles%s%s",
									  query ? ", and has " : "", query ? query : "");
	}

	note_unseen(pair, edit, "its code", unshown_conditions(pair), in_prod, in_pr);
	weigh_command_branches(pair, edit, facts->prod_conditions, in_prod);
	weigh_command_branches(pair, edit, facts->conditions, in_pr);
}

/* Lists the configs that came out otherwise, and looks at how each edited one is written. */
static void
weigh_configs(const NodePair *pair, CodeEdit *edit)
{
	Str package = node_str(pair->pr, FIELD_PACKAGE_NAME);
	Json before = node_field(pair->prod, FIELD_UNRENDERED_CONFIG);
	List *differences = list_concat(differences_by(pair, compare_configs),
									differences_by(pair, compare_relation_configs));
	ListCell *cell;

	foreach(cell, list_concat(differences, differences_by(pair, compare_rendered_configs)))
	{
		Str key = config_key_of(lfirst(cell));

		if (!config_comes_out_alike(pair, key) && !has_word(edit->configs, str_to_cstring(key)))
			edit->configs = lappend(edit->configs, str_to_cstring(key));
	}
	foreach_json(config, node_field(pair->pr, FIELD_UNRENDERED_CONFIG))
	{
		Str key = as_config_key(config.key);
		List *mentions = mentions_in_json(config.value, package);

		if (mentions != NIL && !is_hook_key(key) &&
			effect_of_config(pair->prod, pair->pr, key) != CONFIG_IS_LABEL &&
			(!json_equal(json_member(before, config.key), config.value) ||
			 reads_changed_var(pair->facts->vars, mentions)))
			note_unseen(pair, edit, psprintf("its config %.*s", STR_ARGS(key)),
						unshown_conditions(pair), NIL, mentions);
	}
}

static bool
runs_edited_code(const NodePair *pair, const List *in_prod, const List *in_pr)
{
	return reaches_edited_macro(pair->facts->macros, in_prod, in_pr) ||
		   reads_changed_var(pair->facts->vars, in_pr);
}

static void
weigh_hooks(const NodePair *pair, CodeEdit *edit)
{
	List *in_prod = mentions_in_hooks(pair->prod);
	List *in_pr = mentions_in_hooks(pair->pr);

	edit->changes_hooks =
		has_word(edit->configs, "pre-hook") || has_word(edit->configs, "post-hook") ||
		has_word(edit->configs, "sql_header") || runs_edited_code(pair, in_prod, in_pr);
	if (edit->changes_hooks)
		note_unseen(pair, edit, "its hooks", UNSHOWN_BY_BUILD, in_prod, in_pr);
}

static void
weigh_machinery(const NodePair *pair, CodeEdit *edit)
{
	List *in_pr = mentions_of_both_machineries(pair);

	edit->changes_machinery =
		runs_edited_code(pair, mentions_of_machinery(pair->manifests->prod, pair->prod), in_pr);
	if (edit->changes_machinery)
		note_unseen(pair, edit, "the macros that build it",
					CONDITION_ENVIRONMENT | CONDITION_TARGET, NIL, in_pr);
}

/* Does pr name the relation as production will? */
static bool
shows_name_in_production(const NodePair *pair)
{
	return pair->facts->are_rendered_alike &&
		   !can_ask_for(
			   pair->facts->conditions, CONDITION_ENVIRONMENT,
			   list_concat(list_concat(mentions_of_naming(pair->manifests->pr, pair->pr),
									   mentions_in_configs(pair->pr)),
						   mentions_in_code(pair->pr)));
}

static bool
has_other_relation(const NodePair *pair)
{
	return !node_is_ephemeral(pair->prod) && !node_is_ephemeral(pair->pr) &&
		   !str_equal(relation_name_of(pair->prod), relation_name_of(pair->pr));
}

void
compare_rendered_relation(NodePair *pair)
{
	if (pair->facts->are_rendered_alike && has_other_relation(pair) &&
		shows_name_in_production(pair) && differences_by(pair, compare_relation_configs) == NIL)
		note_difference(pair, "relation_name", json_of_str(relation_name_of(pair->prod)),
						json_of_str(relation_name_of(pair->pr)));
}

/* Two targets name every relation differently, so between those only an edit counts. */
static void
weigh_name(const NodePair *pair, CodeEdit *edit)
{
	const ManifestPair *manifests = pair->manifests;

	if (shows_name_in_production(pair))
	{
		edit->is_renamed = has_other_relation(pair);
		return;
	}
	edit->is_renamed = has_word(edit->configs, "schema") ||
					   has_word(edit->configs, "database") ||
					   (has_word(edit->configs, "alias") &&
						!json_equal(node_get(pair->prod, "alias", JK_STRING),
									node_get(pair->pr, "alias", JK_STRING)));
	edit->may_be_renamed = reaches_edited_macro(pair->facts->macros,
												mentions_of_naming(manifests->prod, pair->prod),
												mentions_of_naming(manifests->pr, pair->pr));
}

/* No first build uses a unique_key, a strategy or their like. */
static void
weigh_later_runs(const NodePair *pair, CodeEdit *edit)
{
	ListCell *cell;

	if (edit->unseen.cause || (!node_keeps_rows(pair->prod) && !node_keeps_rows(pair->pr)))
		return;
	if (edit->changes_machinery)
		edit->unseen = (UnseenEdit){"a macro that builds it changed", true};
	foreach(cell, edit->configs)
		if (effect_of_config(pair->prod, pair->pr, str_from(lfirst(cell))) ==
			CONFIG_STEERS_LATER_RUNS)
			edit->unseen =
				(UnseenEdit){psprintf("its config %s changed", (char *) lfirst(cell)), true};
}

CodeEdit
find_code_edit(const NodePair *pair, Reasons reasons)
{
	CodeEdit edit = {0};

	if (pair->pr->kind == NK_SOURCE)
	{
		note_unseen(pair, &edit, "its name", unshown_conditions(pair), NIL,
					mentions_in_edited_location(pair));
		return edit;
	}
	weigh_configs(pair, &edit);
	if (!(pair->pr->kind & NK_WITH_BODY))
		return edit;
	weigh_code(pair, reasons, &edit);
	weigh_hooks(pair, &edit);
	weigh_machinery(pair, &edit);
	weigh_name(pair, &edit);
	weigh_later_runs(pair, &edit);
	return edit;
}

bool
changes_project_hook(const NodePair *pair)
{
	return has_other_code(pair) ||
		   runs_edited_code(pair, mentions_in_code(pair->prod), mentions_in_code(pair->pr));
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
		   reads_any_var(vars, mentions_of_both_machineries(pair));
}

/* Could these Mentions read a var in a branch that a build in CI does not take? */
static bool
may_branch_and_read_var(const NodePair *pair, const List *mentions)
{
	return reads_any_var(pair->facts->vars, mentions) &&
		   can_ask_for(pair->facts->conditions, UNSHOWN_BY_BUILD, mentions);
}

bool
reads_var_in_branch(const NodePair *pair)
{
	return (pair->pr->kind & NK_BUILT) &&
		   (may_branch_and_read_var(pair, mentions_in_code(pair->pr)) ||
			may_branch_and_read_var(pair, mentions_in_hooks(pair->pr)) ||
			may_branch_and_read_var(pair, mentions_in_configs(pair->pr)) ||
			(node_keeps_rows(pair->pr) &&
			 reads_any_var(pair->facts->vars, mentions_of_both_machineries(pair))));
}
