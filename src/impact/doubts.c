/*
 * doubts.c
 *		Deciding whether a node is new, broken or unknown, or can be told by its two shapes.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "impact/impact_internal.h"
#include "state/rules.h"
#include "util/words.h"

/* The nodes whose bad SQL fails a dbt build.  An analysis is only compiled. */
#define NK_BREAKABLE (NK_MODEL | NK_SNAPSHOT | NK_DATA_TEST)

/*
 * An effect of the kind unknown.  Functions that look for one return a zeroed Effect if there
 * is none, which is_doubt tells apart.
 */
static Effect
make_doubt(Origin origin, const char *detail)
{
	return (Effect){.kind = EFFECT_UNKNOWN, .origin = origin, .detail = detail};
}

static bool
is_doubt(Effect effect)
{
	return effect.detail != NULL;
}

static Origin
itself(const NodeComparison *comparison)
{
	return (Origin){comparison->node->identity.unique_id, NULL};
}

/* Could a hook of the node read this parent?  Any ref() or source() in one may be it. */
static bool
hooks_may_read(const NodeComparison *comparison, const DbtNode *parent)
{
	const Project *pr = comparison->impact->pr;
	const Location *location = pr->locations[parent->index];
	StrMap *words = strmap_create(32);

	add_words_of_hooks(words, &pr->macros, comparison->node);
	return has_name(words, "ref") || has_name(words, "source") ||
		   (location && has_name(words, location->name));
}

/* The set of the ids of its ReadRelations. */
static StrMap *
ids_read_by_sql(const NodeVersion *version)
{
	StrMap *ids = strmap_create(list_length(version->lineage.relations));
	ListCell *cell;

	foreach(cell, version->lineage.relations)
		strmap_add(ids, ((const ReadRelation *) lfirst(cell))->id, 0);
	return ids;
}

/* Why an effect on the parent could reach the node in a way that its SQL does not show. */
static const char *
unseen_way_from(const NodeComparison *comparison, const DbtNode *parent, StrMap *read_ids)
{
	const NodeVersion *version = comparison->pr;
	const MacroFacts *macros = &comparison->impact->pr->macros;

	if (parent->kind == NK_FUNCTION)
		return "it calls a function of the project";
	if (version->relies_on_guessed_order)
		return "it reads columns by position, whose order in a contract is not known";
	if (version->traits.asks_warehouse && !comparison->outlook->takes_built_sql)
		return psprintf("it asks the warehouse with %s",
						describe_condition(macros, comparison->node, CONDITION_WAREHOUSE));
	if (version->traits.may_be_rewritten && hooks_may_read(comparison, parent))
		return psprintf("%s can write, and may read a parent",
						describe_writer(macros, comparison->node));
	if (version->shape && !version->traits.has_hidden_branch &&
		!version->traits.asks_warehouse &&
		strmap_get(read_ids, parent->identity.unique_id) == NOT_FOUND)
		return "it has a parent that its SQL does not read";
	return NULL;
}

/*
 * Looks for a changed input that reaches the node past its SQL, or that lies on a cycle with
 * it.
 */
static Effect
doubt_of_unseen_reads(const NodeComparison *comparison)
{
	StrMap *read_ids = ids_read_by_sql(comparison->pr);
	ListCell *cell;

	foreach(cell, comparison->inputs)
	{
		const DbtNode *input = lfirst(cell);
		const NodeOutlook *parent = outlook_of(comparison->impact, input);
		const char *way;

		CHECK_FOR_INTERRUPTS();
		if (comparison->impact->pr->version_states[input->index] != VERSION_DONE)
			return make_doubt(
				itself(comparison),
				psprintf("it and %.*s read each other", STR_ARGS(input->identity.unique_id)));
		if (parent->changes_readers &&
			(way = unseen_way_from(comparison, input, read_ids)) != NULL)
			return make_doubt(parent->origin, psprintf("%s, and %.*s is affected", way,
													   STR_ARGS(input->identity.unique_id)));
	}
	return (Effect){0};
}

/* Looks for an input that is unknown or broken. */
static Effect
inherited_doubt(const NodeComparison *comparison)
{
	ListCell *cell;

	foreach(cell, comparison->inputs)
	{
		const DbtNode *input = lfirst(cell);
		const NodeOutlook *parent = outlook_of(comparison->impact, input);

		CHECK_FOR_INTERRUPTS();
		if (parent->spreads_doubt)
			return make_doubt(parent->origin, psprintf("it reads %.*s, which %s",
													   STR_ARGS(input->identity.unique_id),
													   parent->impact.kinds & EFFECT_BROKEN ?
														   "is broken" :
														   "may have changed in any way"));
	}
	if (comparison->node->kind != NK_SOURCE &&
		(change_reasons(comparison->impact->manifests, comparison->node) &
		 (REASON_SOURCE | REASON_FUNCTION)))
		return make_doubt(itself(comparison), "a source or function that it reads changed");
	return (Effect){0};
}

/*
 * Could the hook change the node?  A hook often creates the functions that models call, and
 * can fill any table that it names.
 */
static bool
is_in_reach_of(const NodeComparison *comparison, const ChangedHook *hook)
{
	const Location *location = comparison->impact->pr->locations[comparison->node->index];
	const NodeVersion *version = comparison->pr;
	ListCell *cell;

	if (hook->may_define_functions &&
		(version->calls_user_function ||
		 ((comparison->node->kind & NK_WITH_SELECT) && version->shape == NULL)))
		return true;
	if (location && has_name(hook->words, location->name) &&
		strmap_get(hook->parent_ids, comparison->node->identity.unique_id) == NOT_FOUND)
		return true;
	foreach(cell, version->lineage.relations)
	{
		const ReadRelation *relation = lfirst(cell);

		if (!relation->is_node && has_name(hook->words, relation->name))
			return true;
	}
	return false;
}

static Effect
doubt_of_changed_hooks(const NodeComparison *comparison)
{
	ListCell *cell;

	foreach(cell, comparison->impact->changed_hooks)
	{
		const ChangedHook *hook = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (is_in_reach_of(comparison, hook))
			return make_doubt(
				(Origin){hook->id, NULL},
				psprintf("a hook changed in %.*s, and may write to it or to what it uses",
						 STR_ARGS(hook->id)));
	}
	return (Effect){0};
}

/* Only then did its macros see the parents that it will be built on, and not empty schemas. */
static bool
was_compiled_against_prod(const NodeComparison *comparison)
{
	const Project *prod = comparison->impact->prod;
	StrMap *deferred = strmap_create(4);
	ListCell *cell;

	foreach(cell, comparison->pr->lineage.relations)
	{
		const ReadRelation *relation = lfirst(cell);
		const DbtNode *parent =
			relation->is_node ? manifest_node(prod->manifest, relation->id) : NULL;
		const Location *location = parent ? prod->locations[parent->index] : NULL;

		if (location && relation->schema && strcmp(location->schema, relation->schema) == 0 &&
			OidIsValid(find_relation(*location, NoLock)))
			strmap_add(deferred, relation->id, 0);
	}
	foreach(cell, comparison->inputs)
	{
		const DbtNode *parent = lfirst(cell);

		if (node_builds_relation(parent) &&
			strmap_get(deferred, parent->identity.unique_id) == NOT_FOUND)
			return false;
	}
	return true;
}

/* Looks for a doubt that would remain even if the node's parents were known. */
static Effect
own_doubt(const NodeComparison *comparison)
{
	const NodeEdit *edit = &comparison->outlook->edit;
	const char *question;
	Effect of_hooks = doubt_of_changed_hooks(comparison);
	Effect found;

	comparison->outlook->is_in_reach_of_hook = is_doubt(of_hooks);
	if (edit->doubt)
		return make_doubt(itself(comparison), edit->doubt);
	if (is_doubt(found = doubt_of_unseen_reads(comparison)))
		return found;
	if (is_doubt(of_hooks))
		return of_hooks;
	if (is_doubt(comparison->impact->detour_doubts[comparison->node->index]))
		return comparison->impact->detour_doubts[comparison->node->index];

	if (edit->changes_code && comparison->pr->relies_on_guessed_order)
		return make_doubt(
			itself(comparison),
			"it reads columns by position, whose order in a contract is not known");

	if (!edit->changes_code || !comparison->pr->traits.asks_warehouse ||
		comparison->outlook->takes_built_sql)
		return (Effect){0};

	/* Before its parents exist, such a macro gives the same filler whatever it is asked. */
	question = describe_condition(&comparison->impact->pr->macros, comparison->node,
								  CONDITION_WAREHOUSE);
	if (comparison->prod->shape && !comparison->prod->has_sure_columns &&
		(comparison->node->kind & NK_BUILT))
		return make_doubt(
			itself(comparison),
			psprintf(
				"it asks the warehouse with %s, and prod's SQL does not match its relation",
				question));
	if ((conditions_not_shown(comparison->impact->manifests, comparison->node) &
		 CONDITION_TARGET) &&
		!was_compiled_against_prod(comparison))
		return make_doubt(
			itself(comparison),
			psprintf("it asks the warehouse with %s, and was not compiled with --defer",
					 question));
	return (Effect){0};
}

/* Looks for any doubt, and records in the outlook if it is the node's own. */
static Effect
find_doubt(const NodeComparison *comparison)
{
	Effect own = own_doubt(comparison);

	if (!is_doubt(own))
		return inherited_doubt(comparison);
	comparison->outlook->own_doubt =
		MemoryContextStrdup(comparison->impact->pr->context, own.detail);
	return own;
}

/* A real table's primary key would excuse columns that GROUP BY leaves out. */
static bool
parent_may_have_primary_key(const NodeComparison *comparison)
{
	ListCell *cell;

	foreach(cell, comparison->inputs)
	{
		const DbtNode *input = lfirst(cell);
		const NodeVersion *version = comparison->impact->pr->versions[input->index];

		if ((input->kind == NK_MODEL && node_enforces_contract(input)) ||
			node_keeps_rows(input) || (version && version->traits.may_be_rewritten))
			return true;
	}
	return false;
}

/* Would the build fail as the analysis did?  A wrong yes blocks a sound pull request. */
static bool
is_sure_to_fail(const NodeComparison *comparison)
{
	const NodeVersion *pr = comparison->pr;
	const Failure *failure = pr->failure;
	const Failure *prods = comparison->prod ? comparison->prod->failure : NULL;

	if (!(comparison->node->kind & NK_BREAKABLE) || failure == NULL ||
		failure->kind == FAILURE_NOT_UNDERSTOOD || pr->traits.asks_warehouse ||
		(prods && prods->kind == FAILURE_REFUSED))
		return false;
	if (pr->fails_to_parse)
		return true;
	if (!pr->has_sure_inputs || pr->relies_on_guessed_order ||
		(failure->sqlstate == ERRCODE_GROUPING_ERROR &&
		 parent_may_have_primary_key(comparison)))
		return false;

	/* Unless prod's SQL finds all that it needs here, this may just be the wrong server. */
	if (failure->kind == FAILURE_MISSING_OBJECT)
		return comparison->prod && prods == NULL && !pr->traits.may_be_rewritten &&
			   comparison->impact->changed_hooks == NIL;
	return true;
}

/* A final semicolon breaks a build, because dbt puts the SELECT in parentheses. */
static bool
gains_semicolon(const NodeComparison *comparison)
{
	return comparison->pr->ends_in_semicolon && comparison->prod && comparison->prod->shape &&
		   !comparison->prod->ends_in_semicolon && (comparison->node->kind & NK_BREAKABLE) &&
		   !comparison->pr->traits.asks_warehouse;
}

/* An effect of the kind broken, or else a zeroed one. */
static Effect
find_breakage(const NodeComparison *comparison)
{
	if (is_sure_to_fail(comparison))
		return (Effect){EFFECT_BROKEN, NULL, origin_of_failure(comparison),
						comparison->pr->failure->message};
	if (gains_semicolon(comparison))
		return (Effect){EFFECT_BROKEN, NULL, itself(comparison),
						"syntax error at or near \";\""};
	return (Effect){0};
}

/* Adds an effect after which nothing is known of the node, nor of what reads it. */
static void
add_sweeping_effect(NodeComparison *comparison, Effect effect)
{
	add_effect(comparison->impact, comparison->outlook, effect);
	comparison->outlook->changes_readers = comparison->outlook->spreads_doubt = true;
	comparison->outlook->origin =
		((const Effect *) llast(comparison->outlook->impact.effects))->origin;
}

/* A new node can be broken as well.  Its readers are analysed against it, if it has a shape. */
static void
find_effects_on_new_node(NodeComparison *comparison)
{
	NodeOutlook *outlook = comparison->outlook;
	Effect breakage = find_breakage(comparison);

	add_effect(comparison->impact, outlook,
			   (Effect){.kind = EFFECT_NEW, .origin = itself(comparison)});
	outlook->changes_readers = true;
	outlook->origin = itself(comparison);
	outlook->spreads_doubt =
		(comparison->node->kind != NK_SOURCE && comparison->pr->shape == NULL) ||
		is_doubt(find_doubt(comparison));
	if (breakage.detail)
		add_sweeping_effect(comparison, breakage);
}

/* Lists the effects on a node that has a shape on both sides, and no doubt. */
static void
compare_shapes(NodeComparison *comparison)
{
	NodeOutlook *outlook = comparison->outlook;
	const NodeVersion *prod = comparison->prod;
	const NodeVersion *pr = comparison->pr;

	if (fingerprint_equal(prod->contents, pr->contents))
		return;
	outlook->changes_readers = true;
	outlook->changes_order = !fingerprint_equal(prod->shape->rows.order, pr->shape->rows.order);
	outlook->origin = origin_of_any_change(comparison);
	list_changes_of_columns(comparison);
	list_changes_of_contents(comparison);
	if (list_length(outlook->impact.effects) == 1)
		outlook->origin = ((const Effect *) linitial(outlook->impact.effects))->origin;

	if (pr->traits.may_be_rewritten && has_real_effect(outlook))
	{
		Origin origin = ((const Effect *) linitial(outlook->impact.effects))->origin;

		outlook->impact = (NodeImpact){0};
		outlook->column_effects = NULL;
		add_sweeping_effect(
			comparison,
			make_doubt(origin, psprintf("it is affected, and %s can write to it",
										describe_writer(&comparison->impact->pr->macros,
														comparison->node))));
		list_changes_of_columns(comparison);
	}
}

/* Call it only if a side has no shape. */
static const char *
why_not_analysed(const NodeComparison *comparison)
{
	if (comparison->pr->failure)
		return comparison->pr->failure->message;
	if (comparison->prod->has_sql)
		return psprintf("prod's SQL cannot be analysed: %s",
						comparison->prod->failure->message);
	return comparison->prod->failure->message;
}

/* An edit to an ephemeral model, a source or a function is one to its readers' branches too. */
static void
look_for_unseen_parent(const NodeComparison *comparison)
{
	Impact *impact = comparison->impact;
	ConditionSet unshown = conditions_not_shown(impact->manifests, comparison->node);
	const char *on_target = describe_condition(&impact->pr->macros, comparison->node,
											   unshown & ~CONDITION_EARLIER_RUN);
	const char *source = on_target ?
							 on_target :
							 describe_condition(&impact->pr->macros, comparison->node, unshown);
	ListCell *cell;

	foreach(cell, source ? comparison->inputs : NIL)
	{
		const DbtNode *input = lfirst(cell);

		if (shows_only_in_readers(input) && outlook_of(impact, input)->changes_readers)
			comparison->outlook->edit.code.unseen = (UnseenEdit){
				MemoryContextStrdup(impact->pr->context,
									psprintf("it reads %.*s, and can depend on %s",
											 STR_ARGS(input->identity.unique_id), source)),
				on_target == NULL};
	}
}

/* Adds what only the analysis can tell to the edits that a person must read. */
static void
look_for_unseen_edit(const NodeComparison *comparison)
{
	NodeEdit *edit = &comparison->outlook->edit;
	Fingerprint before = comparison->prod->later_runs;
	const ChangedHook *hook = changed_hook_of(comparison->impact, comparison->node);

	if (edit->code.unseen.cause)
		return;
	if (hook && hook->hidden_write)
		edit->code.unseen = (UnseenEdit){hook->hidden_write, false};
	else if (edit->changes_code && !fingerprint_equal(before, comparison->pr->later_runs) &&
			 !(comparison->edit_alone &&
			   fingerprint_equal(before, comparison->edit_alone->later_runs)) &&
			 !(conditions_not_shown(comparison->impact->manifests, comparison->node) &
			   CONDITION_EARLIER_RUN))
		edit->code.unseen = (UnseenEdit){"the SQL of those runs changed", true};
	else if (comparison->pr->traits.has_hidden_branch &&
			 (change_reasons(comparison->impact->manifests, comparison->node) &
			  REASONS_INHERITED))
		look_for_unseen_parent(comparison);
}

/* The first of broken, unknown and a comparison of its shapes that applies. */
static void
find_effects_on_existing_node(NodeComparison *comparison)
{
	const NodeVersion *prod = comparison->prod;
	const NodeVersion *pr = comparison->pr;
	const NodeEdit *edit = &comparison->outlook->edit;
	bool sql_may_differ = edit->changes_code || changed_input(comparison) != NULL;
	bool are_analysed = prod->shape && pr->shape;
	Effect breakage = sql_may_differ || prod->shape ? find_breakage(comparison) : (Effect){0};
	Effect found = breakage.detail ? breakage : find_doubt(comparison);

	look_for_unseen_edit(comparison);
	if (is_doubt(found))
	{
		add_sweeping_effect(comparison, found);
		if (found.kind == EFFECT_UNKNOWN && are_analysed && prod->has_sure_columns &&
			pr->has_sure_columns && !pr->is_as_built)
			list_changes_of_columns(comparison);
	}
	else if (are_analysed)
		compare_shapes(comparison);
	else if (sql_may_differ || prod->shape || pr->shape)
		add_sweeping_effect(comparison, make_doubt(origin_of_any_change(comparison),
												   why_not_analysed(comparison)));
}

static bool
has_unit_test(const Manifest *manifest, const DbtNode *model)
{
	foreach_dbt_node(test, manifest, NK_UNIT_TEST)
		if (str_equal(json_str(json_value_at(node_parent_ids(test), 0)),
					  model->identity.unique_id))
			return true;
	return false;
}

/* A unit test mocks each parent by name, with columns that the model need not read. */
static const char *
why_unit_test_may_fail(const NodeComparison *comparison)
{
	const DbtNode *prod = node_on_side(comparison->impact->prod, comparison->node);
	const char *change = NULL;
	ListCell *cell;

	if (comparison->node->kind != NK_MODEL || prod == NULL)
		return NULL;
	if (!json_equal(node_parent_ids(prod), node_parent_ids(comparison->node)))
		change = "it has other parents";
	foreach(cell, comparison->inputs)
		if (outlook_of(comparison->impact, lfirst(cell))->impact.kinds &
			(EFFECT_REMOVED | EFFECT_RETYPED))
			change = "a parent has other columns";
	if (change == NULL || !has_unit_test(comparison->impact->pr->manifest, comparison->node))
		return NULL;
	return psprintf("%s, so its unit tests must run", change);
}

void
find_effects(NodeComparison *comparison)
{
	NodeOutlook *outlook = comparison->outlook;
	const char *need_to_build = outlook->edit.need_to_build;

	Assert(outlook->is_edit_known && outlook->impact.kinds == 0);
	if (comparison->prod == NULL)
		find_effects_on_new_node(comparison);
	else
		find_effects_on_existing_node(comparison);

	if (outlook->impact.kinds == 0 && need_to_build == NULL)
		need_to_build = why_unit_test_may_fail(comparison);
	if (outlook->impact.kinds == 0 && need_to_build)
		add_effect(comparison->impact, outlook, make_doubt(itself(comparison), need_to_build));
	if (outlook->impact.kinds == 0 &&
		change_reasons(comparison->impact->manifests, comparison->node) != 0)
		add_effect(comparison->impact, outlook,
				   (Effect){.kind = EFFECT_NONE, .origin = itself(comparison)});

	/* Its relation shows what its columns were, and no longer what they will be. */
	if (outlook->changes_readers && comparison->pr->is_as_built &&
		!(comparison->node->kind == NK_SOURCE && comparison->prod == NULL))
		comparison->pr->has_sure_columns = false;
}
