/*
 * rendered_config.c
 *		Comparing configs as they came out, less what differs only by target.
 *
 * dbt compares configs as they are written, and keeps only the most specific level of each.
 * So it misses a var in a config, and the project's hooks, grants and column types beneath a
 * folder's.  The rendered config has all of that, but also all that the target decides.  A
 * difference there is put down to the target only on evidence:
 *
 *	- the values are the same but for the targets' names, or
 *	- the node's config is written with target or env_var, or
 *	- it lies beneath the node's own level, and another node shows that very difference to be
 *	  written so.
 *
 * For a grant that adds to the levels beneath, as "+select" does, the second covers only the
 * roles that the node's own level can add.  The roles before them need evidence of their own.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "artifact/jinja.h"
#include "artifact/lookups.h"
#include "state/conditions.h"
#include "state/config.h"
#include "state/own_level.h"
#include "state/rendered_config.h"
#include "state/target_names.h"
#include "state/vars.h"

struct TargetEffects
{
	StrMap *signatures; /* see signature_of */
};

/* A config that came out otherwise, or one member of it if it is an object. */
typedef struct Setting
{
	Str key;
	Str member; /* empty for the whole config */
	Json prod;
	Json pr;
} Setting;

static List *
append_setting(List *settings, Setting setting)
{
	return lappend(settings, memcpy(palloc(sizeof(Setting)), &setting, sizeof(Setting)));
}

static Json
written_config(const DbtNode *node, Str key)
{
	return json_member(node_field(node, FIELD_UNRENDERED_CONFIG), key);
}

/*
 * Each release of dbt fills in defaults of its own, so across releases only what the project
 * is likely to have set is compared.
 */
static bool
is_comparable(const NodePair *pair, Str key)
{
	return is_compared_config(pair->pr->kind, key) &&
		   (is_from_one_release(pair->manifests) || is_hook_key(key) || str_is(key, "grants") ||
			str_is(key, "column_types") || json_is_set(written_config(pair->pr, key)));
}

static bool
is_object_or_unset(Json value)
{
	return value.kind == JK_OBJECT || !json_is_set(value);
}

static bool
differs_beyond_names(const NodePair *pair, Str key, Json prod, Json pr)
{
	return !json_same_bytes(prod, pr) && !same_rendered_config(pair, key, prod, pr) &&
		   !json_equal_but_for_targets(pair->facts->target_names, prod, pr);
}

/* The Settings that came out otherwise, by more than the targets' names. */
static List *
differing_settings(const NodePair *pair)
{
	Json prod = node_field(pair->prod, FIELD_CONFIG);
	Json pr = node_field(pair->pr, FIELD_CONFIG);
	List *settings = NIL;

	if (json_same_bytes(prod, pr))
		return NIL;
	foreach_json_pair(config, prod, pr)
	{
		if (!differs_beyond_names(pair, config.key, config.left, config.right) ||
			!is_comparable(pair, config.key))
			continue;
		if (!is_object_or_unset(config.left) || !is_object_or_unset(config.right))
		{
			settings = append_setting(
				settings, (Setting){config.key, {"", 0}, config.left, config.right});
			continue;
		}
		foreach_json_pair(member, config.left, config.right)
			if (!json_equal_but_for_targets(pair->facts->target_names, member.left,
											member.right) &&
				!(is_blank_value(member.left) && is_blank_value(member.right)))
				settings = append_setting(
					settings, (Setting){config.key, member.key, member.left, member.right});
	}
	return settings;
}

/* How the node's own level writes it.  A grant that adds to those beneath is "+select". */
static Json
written_setting(const DbtNode *node, const Setting *setting)
{
	Json config = written_config(node, setting->key);
	Json member = json_member(config, setting->member);

	if (config.kind != JK_OBJECT || setting->member.len == 0)
		return config;
	return json_is_set(member) ? member :
								 json_get(config, psprintf("+%.*s", STR_ARGS(setting->member)));
}

static List *
mentions_in_setting(const DbtNode *node, const Setting *setting)
{
	return mentions_in_json(written_setting(node, setting), node_str(node, FIELD_PACKAGE_NAME));
}

static bool
varies_between_runs(const NodePair *pair, const List *mentions)
{
	return depends_on(pair->facts->conditions, CONDITION_TARGET, mentions) ||
		   depends_on(pair->facts->conditions, CONDITION_MOMENT, mentions);
}

/* Never true for a hook, whose Jinja is not rendered until it runs. */
static bool
is_written_by_target(const NodePair *pair, const Setting *setting)
{
	return !is_hook_key(setting->key) &&
		   varies_between_runs(pair, mentions_in_setting(pair->pr, setting));
}

static ConfigArgument
argument_in_code(const NodePair *pair, Str key)
{
	return config_argument(node_str(pair->pr, FIELD_RAW_CODE), as_argument_name(key));
}

/* Could config() in the node's code or macros have given it another value on another target? */
static bool
is_set_in_code_by_target(const NodePair *pair, const Setting *setting)
{
	ConfigArgument argument = argument_in_code(pair, setting->key);
	bool is_passed;

	if (setting->member.len > 0)
		is_passed =
			argument.is_computed && !config_call_omits(pair->pr, setting->key, setting->member);
	else if (is_hook_key(setting->key))
		is_passed = argument.is_computed;
	else
		is_passed = argument.spelling != NULL; /* a plain value may stand in an "if" */

	return (is_passed || is_set_by_macro(pair, as_argument_name(setting->key))) &&
		   varies_between_runs(pair, mentions_in_code(pair->pr));
}

/* The C strings that only the first list holds. */
static List *
words_only_in(const List *words, const List *others)
{
	StrMap *excluded = strmap_create(list_length(others));
	List *only = NIL;
	ListCell *cell;

	foreach(cell, others)
		strmap_add(excluded, str_from(lfirst(cell)), 0);
	foreach(cell, words)
		if (strmap_get(excluded, str_from(lfirst(cell))) == NOT_FOUND)
			only = lappend(only, lfirst(cell));
	return only;
}

/*
 * Says which words went from a setting and which came, so that it is the same for two nodes
 * whatever their other levels add to the list.
 */
static Str
signature_of_words(const Setting *setting, const List *prod, const List *pr)
{
	return str_from(psprintf(
		"%.*s\n%.*s\n%s\n%s", STR_ARGS(setting->key), STR_ARGS(setting->member),
		join_words(words_only_in(prod, pr), "\t"), join_words(words_only_in(pr, prod), "\t")));
}

static Str
signature_of(const Setting *setting)
{
	return signature_of_words(setting, json_words(setting->prod), json_words(setting->pr));
}

/* Is it a scalar, or an array of scalars? */
static bool
is_flat(Json value)
{
	foreach_json(item, value)
		if (value.kind == JK_OBJECT || (item.value.kind & JK_CONTAINER))
			return false;
	return true;
}

/* Only a member of an object can lie beneath the node's own level, and need a witness. */
static bool
has_signature(const Setting *setting)
{
	return setting->member.len > 0 && is_flat(setting->prod) && is_flat(setting->pr);
}

/* Is the setting written alike in both versions, with the target and no changed var? */
static bool
shows_effect_of_target(const NodePair *pair, const Setting *setting)
{
	return has_signature(setting) && is_written_by_target(pair, setting) &&
		   json_equal(written_setting(pair->prod, setting),
					  written_setting(pair->pr, setting)) &&
		   !reads_changed_var(pair->facts->vars, mentions_in_setting(pair->pr, setting));
}

/* Do the roles end in those that were added?  A NULL among the latter stands for any role. */
static bool
ends_with_roles(const List *roles, const List *added)
{
	int first = list_length(roles) - list_length(added);
	ListCell *cell;

	if (first < 0)
		return false;
	foreach(cell, added)
	{
		const char *role = list_nth(roles, first + foreach_current_index(cell));

		CHECK_FOR_INTERRUPTS();
		if (lfirst(cell) && strcmp(lfirst(cell), role) != 0)
			return false;
	}
	return true;
}

/* The lists that the levels beneath may have given: one for each added list that fits. */
static List *
lists_beneath(Json grant, const List *added_lists)
{
	List *roles = json_words(grant);
	List *lists = NIL;
	ListCell *cell;

	foreach(cell, added_lists)
		if (ends_with_roles(roles, lfirst(cell)))
			lists =
				lappend(lists, list_truncate(list_copy(roles),
											 list_length(roles) - list_length(lfirst(cell))));
	return lists;
}

/* In quotes, equal_but_for_targets takes a role with hyphens for one name. */
static Str
quoted_roles(const List *roles)
{
	return str_from(psprintf("'%s'", join_words(roles, "' '")));
}

/* For a grant that the node's own level adds to: is the rest the same but for the target? */
static bool
same_grants_beneath(const NodePair *pair, const TargetEffects *effects, const Setting *setting)
{
	List *added_lists =
		str_is(setting->key, "grants") ? lists_added_to_grant(pair->pr, setting->member) : NIL;
	List *in_pr = lists_beneath(setting->pr, added_lists);
	ListCell *prod;
	ListCell *pr;

	foreach(prod, lists_beneath(setting->prod, added_lists))
		foreach(pr, in_pr)
		{
			CHECK_FOR_INTERRUPTS();
			if (equal_but_for_targets(pair->facts->target_names, quoted_roles(lfirst(prod)),
									  quoted_roles(lfirst(pr))) ||
				strmap_get(effects->signatures,
						   signature_of_words(setting, lfirst(prod), lfirst(pr))) != NOT_FOUND)
				return true;
		}
	return added_lists == NIL;
}

/*
 * Adds the signature of each setting that shows an effect of the target.  Returns true if
 * another pass may add more, because a grant waits for a witness of the levels beneath it.
 */
static bool
collect_effects(TargetEffects *effects, const ManifestPair *manifests,
				const ProjectFacts *facts)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch =
		AllocSetContextCreate(caller, "dbt_state configs", ALLOCSET_DEFAULT_SIZES);
	bool has_added = false;
	bool has_waiting = false;
	ListCell *cell;

	MemoryContextSwitchTo(scratch);

	/* A project's hook has the configs of its top level, so it is a good witness of them. */
	foreach_dbt_node(node, manifests->pr, NK_BUILT | NK_OPERATION)
	{
		NodePair pair = {.manifests = manifests,
						 .prod = same_node_in(manifests->prod, node),
						 .pr = node,
						 .facts = facts};

		foreach(cell, pair.prod ? differing_settings(&pair) : NIL)
		{
			const Setting *setting = lfirst(cell);
			Str signature;

			if (!shows_effect_of_target(&pair, setting))
				continue;
			signature = signature_of(setting);
			if (strmap_get(effects->signatures, signature) != NOT_FOUND)
				continue;
			if (!same_grants_beneath(&pair, effects, setting))
			{
				has_waiting = true;
				continue;
			}
			strmap_add(effects->signatures,
					   str_from(MemoryContextStrdup(caller, signature.data)), 0);
			has_added = true;
		}
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return has_added && has_waiting;
}

TargetEffects *
target_effects_find(const ManifestPair *manifests, const ProjectFacts *facts)
{
	TargetEffects *effects = palloc(sizeof(TargetEffects));

	effects->signatures = strmap_create(8);
	while (collect_effects(effects, manifests, facts))
		CHECK_FOR_INTERRUPTS();
	return effects;
}

/* The hooks from config() come last.  Are those before them the same? */
static bool
same_hooks_beneath_code(const NodePair *pair, const Setting *hooks)
{
	ConfigArgument argument = argument_in_code(pair, hooks->key);
	int own_count = argument.spelling ? argument.item_count : 1;

	if (json_size(hooks->prod) != json_size(hooks->pr))
		return false;
	for (int i = 0; i < json_size(hooks->pr) - own_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!json_equal_but_for_targets(pair->facts->target_names,
										json_value_at(hooks->prod, i),
										json_value_at(hooks->pr, i)))
			return false;
	}
	return true;
}

/* Does any string in the value, at any depth, contain the text? */
static bool
holds_text(Json value, Str text)
{
	check_stack_depth();
	foreach_json(item, value)
		if (holds_text(item.value, text))
			return true;
	return str_search(json_str(value), text) >= 0;
}

/* Could the written config have given both values?  If not, a version has overridden it. */
static bool
spells_both_values(const NodePair *pair, const Setting *setting)
{
	Json written = written_setting(pair->pr, setting);
	List *prod = json_words(setting->prod);
	List *pr = json_words(setting->pr);
	ListCell *cell;

	if (!is_flat(setting->prod) || !is_flat(setting->pr))
		return false;
	foreach(cell, list_concat(words_only_in(prod, pr), words_only_in(pr, prod)))
		if (!holds_text(written, str_from(lfirst(cell))))
			return false;
	return true;
}

/* Does the node's own level give the setting a value that depends on the target? */
static bool
own_level_goes_by_target(const NodePair *pair, const Setting *setting)
{
	/* dbt 2 hides what a version sets, so there the written config must account for it. */
	if (is_written_by_target(pair, setting) &&
		(!hides_versions_config(pair) || (setting->prod.kind & JK_BOOLEAN) ||
		 spells_both_values(pair, setting)))
		return true;
	return is_set_in_code_by_target(pair, setting);
}

/* Is there evidence, as the top of this file lists it, that the target is the whole cause? */
static bool
is_effect_of_target(const NodePair *pair, const Setting *setting)
{
	const TargetEffects *effects = pair->facts->target_effects;

	if (is_hook_key(setting->key))
		return is_set_in_code_by_target(pair, setting) &&
			   same_hooks_beneath_code(pair, setting);
	if (has_signature(setting) &&
		strmap_get(effects->signatures, signature_of(setting)) != NOT_FOUND)
		return true;
	return own_level_goes_by_target(pair, setting) &&
		   same_grants_beneath(pair, effects, setting);
}

/* The keys that state:modified already counts, with a hyphen in a hook. */
static StrMap *
modified_keys(const NodePair *pair)
{
	StrMap *keys = strmap_create(4);
	ListCell *cell;

	if (!pair->is_modified)
		return keys;
	foreach(cell, list_concat(trial_differences(pair, compare_configs),
							  trial_differences(pair, compare_relation_configs)))
	{
		Str field = str_from(((const Difference *) lfirst(cell))->field);

		strmap_add(keys, as_config_key(str_rest(field, strlen("config."))), 0);
	}
	return keys;
}

void
compare_rendered_configs(NodePair *pair)
{
	List *settings = differing_settings(pair);
	StrMap *modified = settings ? modified_keys(pair) : NULL;
	ListCell *cell;

	foreach(cell, settings)
	{
		const Setting *setting = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (strmap_get(modified, setting->key) == NOT_FOUND &&
			!is_effect_of_target(pair, setting))
			note_difference(pair,
							psprintf("config.%.*s%s%.*s", STR_ARGS(setting->key),
									 setting->member.len > 0 ? "." : "",
									 STR_ARGS(setting->member)),
							setting->prod, setting->pr);
	}
}

bool
var_may_have_changed_config(const NodePair *pair)
{
	ListCell *cell;

	foreach(cell, differing_settings(pair))
	{
		const Setting *setting = lfirst(cell);

		if (reads_any_var(pair->facts->vars, mentions_in_setting(pair->pr, setting)) ||
			(is_set_in_code_by_target(pair, setting) &&
			 reads_any_var(pair->facts->vars, mentions_in_code(pair->pr))))
			return true;
	}
	return false;
}

const DbtNode *
node_as_prod_builds_it(const NodePair *pair)
{
	Setting setting = {str_from("materialized"),
					   {"", 0},
					   json_of_str(node_materialization(pair->prod)),
					   json_of_str(node_materialization(pair->pr))};
	const char *prod_call;
	const char *pr_call;

	if (json_same_bytes(setting.prod, setting.pr) || !is_effect_of_target(pair, &setting))
		return pair->pr;

	/* An edit to the config() call is the likelier cause, and is judged as code. */
	prod_call = config_argument(node_str(pair->prod, FIELD_RAW_CODE), setting.key).spelling;
	pr_call = argument_in_code(pair, setting.key).spelling;
	return strcmp(prod_call ? prod_call : "", pr_call ? pr_call : "") == 0 ? pair->prod :
																			 pair->pr;
}

List *
mentions_of_all_machinery(const NodePair *pair)
{
	const DbtNode *in_prod = node_as_prod_builds_it(pair);
	List *mentions = mentions_of_machinery(pair->manifests->pr, pair->pr);

	if (in_prod == pair->pr)
		return mentions;
	return list_concat(mentions, mentions_of_machinery(pair->manifests->pr, in_prod));
}
