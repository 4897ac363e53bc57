/*
 * judge.c
 *		Deciding whether a node is new, broken or unknown, or can be told by its two shapes.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "impact/judge.h"
#include "state/inherited.h"
#include "util/words.h"

/* The nodes whose bad SQL fails a dbt build.  An analysis is only compiled. */
#define NK_BREAKABLE (NK_MODEL | NK_SNAPSHOT | NK_DATA_TEST)

/*
 * An effect of the kind unknown.  Functions that look for one return a zeroed Effect if there
 * is none, which is_doubt tells apart.
 */
static Effect
doubt(Origin origin, const char *detail)
{
	return (Effect){.kind = EFFECT_UNKNOWN, .origin = origin, .detail = detail};
}

static bool
is_doubt(Effect effect)
{
	return effect.detail != NULL;
}

static Origin
itself(const Trial *trial)
{
	return (Origin){trial->node->identity.unique_id, NULL};
}

/* Could a hook of the node read this parent?  Any ref() or source() in one may be it. */
static bool
hooks_may_read(const Trial *trial, const DbtNode *parent)
{
	const Project *pr = trial->impact->pr;
	const Location *location = pr->locations[parent->index];
	StrMap *words = strmap_create(32);

	add_words_of_hooks(words, &pr->macros, trial->node);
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
unseen_way_from(const Trial *trial, const DbtNode *parent, StrMap *read_ids)
{
	const NodeVersion *version = trial->pr;
	const MacroFacts *macros = &trial->impact->pr->macros;

	if (parent->kind == NK_FUNCTION)
		return "it calls a function of the project";
	if (version->relies_on_guessed_order)
		return "it reads columns by position, whose order in a contract is not known";
	if (version->traits.asks_warehouse && !trial->judgement->takes_built_sql)
		return psprintf("it asks the warehouse with %s",
						describe_condition(macros, trial->node, CONDITION_WAREHOUSE));
	if (version->traits.may_be_rewritten && hooks_may_read(trial, parent))
		return psprintf("%s can write, and may read a parent",
						describe_writer(macros, trial->node));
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
doubt_of_unseen_reads(const Trial *trial)
{
	StrMap *read_ids = ids_read_by_sql(trial->pr);
	ListCell *cell;

	foreach(cell, trial->inputs)
	{
		const DbtNode *input = lfirst(cell);
		const NodeJudgement *parent = judgement_of(trial->impact, input);
		const char *way;

		CHECK_FOR_INTERRUPTS();
		if (trial->impact->pr->version_states[input->index] != VERSION_DONE)
			return doubt(itself(trial), psprintf("it and %.*s read each other",
												 STR_ARGS(input->identity.unique_id)));
		if (parent->changes_readers && (way = unseen_way_from(trial, input, read_ids)) != NULL)
			return doubt(parent->origin, psprintf("%s, and %.*s is affected", way,
												  STR_ARGS(input->identity.unique_id)));
	}
	return (Effect){0};
}

/* Looks for an input that is unknown or broken. */
static Effect
inherited_doubt(const Trial *trial)
{
	ListCell *cell;

	foreach(cell, trial->inputs)
	{
		const DbtNode *input = lfirst(cell);
		const NodeJudgement *parent = judgement_of(trial->impact, input);

		CHECK_FOR_INTERRUPTS();
		if (parent->spreads_doubt)
			return doubt(parent->origin, psprintf("it reads %.*s, which %s",
												  STR_ARGS(input->identity.unique_id),
												  parent->impact.kinds & EFFECT_BROKEN ?
													  "is broken" :
													  "may have changed in any way"));
	}
	if (trial->node->kind != NK_SOURCE &&
		(impact_on(trial->impact->manifests, trial->node) & (REASON_SOURCE | REASON_FUNCTION)))
		return doubt(itself(trial), "a source or function that it reads changed");
	return (Effect){0};
}

/*
 * Could the hook change the node?  A hook often creates the functions that models call, and
 * can fill any table that it names.
 */
static bool
is_in_reach_of(const Trial *trial, const ChangedHook *hook)
{
	const Location *location = trial->impact->pr->locations[trial->node->index];
	const NodeVersion *version = trial->pr;
	ListCell *cell;

	if (hook->may_define_functions &&
		(version->calls_user_function ||
		 ((trial->node->kind & NK_WITH_SELECT) && version->shape == NULL)))
		return true;
	if (location && has_name(hook->words, location->name) &&
		strmap_get(hook->parent_ids, trial->node->identity.unique_id) == NOT_FOUND)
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
doubt_of_changed_hooks(const Trial *trial)
{
	ListCell *cell;

	foreach(cell, trial->impact->changed_hooks)
	{
		const ChangedHook *hook = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (is_in_reach_of(trial, hook))
			return doubt(
				(Origin){hook->id, NULL},
				psprintf("a hook changed in %.*s, and may write to it or to what it uses",
						 STR_ARGS(hook->id)));
	}
	return (Effect){0};
}

/* Only then did its macros see the parents that it will be built on, and not empty schemas. */
static bool
was_compiled_against_prod(const Trial *trial)
{
	const Project *prod = trial->impact->prod;
	StrMap *deferred = strmap_create(4);
	ListCell *cell;

	foreach(cell, trial->pr->lineage.relations)
	{
		const ReadRelation *relation = lfirst(cell);
		const DbtNode *parent =
			relation->is_node ? manifest_node(prod->manifest, relation->id) : NULL;
		const Location *location = parent ? prod->locations[parent->index] : NULL;

		if (location && relation->schema && strcmp(location->schema, relation->schema) == 0 &&
			OidIsValid(find_relation(*location, NoLock)))
			strmap_add(deferred, relation->id, 0);
	}
	foreach(cell, trial->inputs)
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
own_doubt(const Trial *trial)
{
	const Edit *edit = &trial->judgement->edit;
	const char *question;
	Effect of_hooks = doubt_of_changed_hooks(trial);
	Effect found;

	trial->judgement->is_in_reach_of_hook = is_doubt(of_hooks);
	if (edit->doubt)
		return doubt(itself(trial), edit->doubt);
	if (is_doubt(found = doubt_of_unseen_reads(trial)))
		return found;
	if (is_doubt(of_hooks))
		return of_hooks;
	if (is_doubt(trial->impact->detour_doubts[trial->node->index]))
		return trial->impact->detour_doubts[trial->node->index];

	if (edit->changes_code && trial->pr->relies_on_guessed_order)
		return doubt(itself(trial),
					 "it reads columns by position, whose order in a contract is not known");

	if (!edit->changes_code || !trial->pr->traits.asks_warehouse ||
		trial->judgement->takes_built_sql)
		return (Effect){0};

	/* Before its parents exist, such a macro gives the same filler whatever it is asked. */
	question = describe_condition(&trial->impact->pr->macros, trial->node, CONDITION_WAREHOUSE);
	if (trial->prod->shape && !trial->prod->has_sure_columns && (trial->node->kind & NK_BUILT))
		return doubt(
			itself(trial),
			psprintf(
				"it asks the warehouse with %s, and prod's SQL does not match its relation",
				question));
	if ((conditions_not_shown(trial->impact->manifests, trial->node) & CONDITION_TARGET) &&
		!was_compiled_against_prod(trial))
		return doubt(
			itself(trial),
			psprintf("it asks the warehouse with %s, and was not compiled with --defer",
					 question));
	return (Effect){0};
}

/* Looks for any doubt, and records in the judgement if it is the node's own. */
static Effect
find_doubt(const Trial *trial)
{
	Effect own = own_doubt(trial);

	if (!is_doubt(own))
		return inherited_doubt(trial);
	trial->judgement->own_doubt = MemoryContextStrdup(trial->impact->pr->context, own.detail);
	return own;
}

/* A real table's primary key would excuse columns that GROUP BY leaves out. */
static bool
parent_may_have_primary_key(const Trial *trial)
{
	ListCell *cell;

	foreach(cell, trial->inputs)
	{
		const DbtNode *input = lfirst(cell);
		const NodeVersion *version = trial->impact->pr->versions[input->index];

		if ((input->kind == NK_MODEL && node_enforces_contract(input)) ||
			node_keeps_rows(input) || (version && version->traits.may_be_rewritten))
			return true;
	}
	return false;
}

/* Would the build fail as the analysis did?  A wrong yes blocks a sound pull request. */
static bool
is_sure_to_fail(const Trial *trial)
{
	const NodeVersion *pr = trial->pr;
	const Failure *failure = pr->failure;
	const Failure *prods = trial->prod ? trial->prod->failure : NULL;

	if (!(trial->node->kind & NK_BREAKABLE) || failure == NULL ||
		failure->kind == FAILURE_NOT_UNDERSTOOD || pr->traits.asks_warehouse ||
		(prods && prods->kind == FAILURE_REFUSED))
		return false;
	if (pr->fails_to_parse)
		return true;
	if (!pr->has_sure_inputs || pr->relies_on_guessed_order ||
		(failure->sqlstate == ERRCODE_GROUPING_ERROR && parent_may_have_primary_key(trial)))
		return false;

	/* Unless prod's SQL finds all that it needs here, this may just be the wrong server. */
	if (failure->kind == FAILURE_MISSING_OBJECT)
		return trial->prod && prods == NULL && !pr->traits.may_be_rewritten &&
			   trial->impact->changed_hooks == NIL;
	return true;
}

/* A final semicolon breaks a build, because dbt puts the SELECT in parentheses. */
static bool
gains_semicolon(const Trial *trial)
{
	return trial->pr->ends_in_semicolon && trial->prod && trial->prod->shape &&
		   !trial->prod->ends_in_semicolon && (trial->node->kind & NK_BREAKABLE) &&
		   !trial->pr->traits.asks_warehouse;
}

/* An effect of the kind broken, or else a zeroed one. */
static Effect
find_breakage(const Trial *trial)
{
	if (is_sure_to_fail(trial))
		return (Effect){EFFECT_BROKEN, NULL, origin_of_failure(trial),
						trial->pr->failure->message};
	if (gains_semicolon(trial))
		return (Effect){EFFECT_BROKEN, NULL, itself(trial), "syntax error at or near \";\""};
	return (Effect){0};
}

/* Adds an effect after which nothing is known of the node, nor of what reads it. */
static void
add_sweeping_effect(Trial *trial, Effect effect)
{
	add_effect(trial->impact, trial->judgement, effect);
	trial->judgement->changes_readers = trial->judgement->spreads_doubt = true;
	trial->judgement->origin =
		((const Effect *) llast(trial->judgement->impact.effects))->origin;
}

/* A new node can be broken as well.  Its readers are analysed against it, if it has a shape. */
static void
judge_new_node(Trial *trial)
{
	NodeJudgement *judgement = trial->judgement;
	Effect breakage = find_breakage(trial);

	add_effect(trial->impact, judgement, (Effect){.kind = EFFECT_NEW, .origin = itself(trial)});
	judgement->changes_readers = true;
	judgement->origin = itself(trial);
	judgement->spreads_doubt = (trial->node->kind != NK_SOURCE && trial->pr->shape == NULL) ||
							   is_doubt(find_doubt(trial));
	if (breakage.detail)
		add_sweeping_effect(trial, breakage);
}

/* Lists the effects on a node that has a shape on both sides, and no doubt. */
static void
compare_shapes(Trial *trial)
{
	NodeJudgement *judgement = trial->judgement;
	const NodeVersion *prod = trial->prod;
	const NodeVersion *pr = trial->pr;

	if (fingerprint_equal(prod->contents, pr->contents))
		return;
	judgement->changes_readers = true;
	judgement->changes_order =
		!fingerprint_equal(prod->shape->rows.order, pr->shape->rows.order);
	judgement->origin = origin_of_any_change(trial);
	list_changes_of_columns(trial);
	list_changes_of_contents(trial);
	if (list_length(judgement->impact.effects) == 1)
		judgement->origin = ((const Effect *) linitial(judgement->impact.effects))->origin;

	if (pr->traits.may_be_rewritten && has_real_effect(judgement))
	{
		Origin origin = ((const Effect *) linitial(judgement->impact.effects))->origin;

		judgement->impact = (NodeImpact){0};
		judgement->column_effects = NULL;
		add_sweeping_effect(
			trial,
			doubt(origin, psprintf("it is affected, and %s can write to it",
								   describe_writer(&trial->impact->pr->macros, trial->node))));
		list_changes_of_columns(trial);
	}
}

/* Call it only if a side has no shape. */
static const char *
why_not_analysed(const Trial *trial)
{
	if (trial->pr->failure)
		return trial->pr->failure->message;
	if (trial->prod->has_sql)
		return psprintf("prod's SQL cannot be analysed: %s", trial->prod->failure->message);
	return trial->prod->failure->message;
}

/* An edit to an ephemeral model, a source or a function is one to its readers' branches too. */
static void
look_for_unseen_parent(const Trial *trial)
{
	Impact *impact = trial->impact;
	ConditionSet unshown = conditions_not_shown(impact->manifests, trial->node);
	const char *on_target =
		describe_condition(&impact->pr->macros, trial->node, unshown & ~CONDITION_EARLIER_RUN);
	const char *source =
		on_target ? on_target : describe_condition(&impact->pr->macros, trial->node, unshown);
	ListCell *cell;

	foreach(cell, source ? trial->inputs : NIL)
	{
		const DbtNode *input = lfirst(cell);

		if (is_judged_by_its_readers(input) && judgement_of(impact, input)->changes_readers)
			trial->judgement->edit.code.unseen = (UnseenEdit){
				MemoryContextStrdup(impact->pr->context,
									psprintf("it reads %.*s, and can depend on %s",
											 STR_ARGS(input->identity.unique_id), source)),
				on_target == NULL};
	}
}

/* Adds what only the analysis can tell to the edits that a person must read. */
static void
look_for_unseen_edit(const Trial *trial)
{
	Edit *edit = &trial->judgement->edit;
	Fingerprint before = trial->prod->later_runs;

	if (edit->code.unseen.cause)
		return;
	if (edit->changes_code && !fingerprint_equal(before, trial->pr->later_runs) &&
		!(trial->edit_alone && fingerprint_equal(before, trial->edit_alone->later_runs)) &&
		!(conditions_not_shown(trial->impact->manifests, trial->node) & CONDITION_EARLIER_RUN))
		edit->code.unseen = (UnseenEdit){"the SQL of those runs changed", true};
	else if (trial->pr->traits.has_hidden_branch &&
			 (impact_on(trial->impact->manifests, trial->node) & REASONS_INHERITED))
		look_for_unseen_parent(trial);
}

/* The first of broken, unknown and a comparison of its shapes that applies. */
static void
judge_existing_node(Trial *trial)
{
	const NodeVersion *prod = trial->prod;
	const NodeVersion *pr = trial->pr;
	const Edit *edit = &trial->judgement->edit;
	bool sql_may_differ = edit->changes_code || changed_input(trial) != NULL;
	bool are_analysed = prod->shape && pr->shape;
	Effect breakage = sql_may_differ || prod->shape ? find_breakage(trial) : (Effect){0};
	Effect found = breakage.detail ? breakage : find_doubt(trial);

	look_for_unseen_edit(trial);
	if (is_doubt(found))
	{
		add_sweeping_effect(trial, found);
		if (found.kind == EFFECT_UNKNOWN && are_analysed && prod->has_sure_columns &&
			pr->has_sure_columns && !pr->is_as_built)
			list_changes_of_columns(trial);
	}
	else if (are_analysed)
		compare_shapes(trial);
	else if (sql_may_differ || prod->shape || pr->shape)
		add_sweeping_effect(trial, doubt(origin_of_any_change(trial), why_not_analysed(trial)));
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
why_unit_test_may_fail(const Trial *trial)
{
	const DbtNode *prod = node_on_side(trial->impact->prod, trial->node);
	const char *change = NULL;
	ListCell *cell;

	if (trial->node->kind != NK_MODEL || prod == NULL)
		return NULL;
	if (!json_equal(node_parent_ids(prod), node_parent_ids(trial->node)))
		change = "it has other parents";
	foreach(cell, trial->inputs)
		if (judgement_of(trial->impact, lfirst(cell))->impact.kinds &
			(EFFECT_REMOVED | EFFECT_RETYPED))
			change = "a parent has other columns";
	if (change == NULL || !has_unit_test(trial->impact->pr->manifest, trial->node))
		return NULL;
	return psprintf("%s, so its unit tests must run", change);
}

void
judge_node(Trial *trial)
{
	NodeJudgement *judgement = trial->judgement;
	const char *need_to_build = judgement->edit.need_to_build;

	Assert(judgement->is_edit_known && judgement->impact.kinds == 0);
	if (trial->prod == NULL)
		judge_new_node(trial);
	else
		judge_existing_node(trial);

	if (judgement->impact.kinds == 0 && need_to_build == NULL)
		need_to_build = why_unit_test_may_fail(trial);
	if (judgement->impact.kinds == 0 && need_to_build)
		add_effect(trial->impact, judgement, doubt(itself(trial), need_to_build));
	if (judgement->impact.kinds == 0 && impact_on(trial->impact->manifests, trial->node) != 0)
		add_effect(trial->impact, judgement,
				   (Effect){.kind = EFFECT_NONE, .origin = itself(trial)});

	/* Its relation shows what its columns were, and no longer what they will be. */
	if (judgement->changes_readers && trial->pr->is_as_built &&
		!(trial->node->kind == NK_SOURCE && trial->prod == NULL))
		trial->pr->has_sure_columns = false;
}
