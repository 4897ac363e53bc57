/*
 * edits.c
 *		Whether comparing compiled SQL can settle the edit to a node.
 *
 * A reason or a config that is not listed here makes the node unknown.
 */
#include "postgres.h"

#include "impact/edits.h"
#include "state/unlisted_macros.h"
#include "state/target_names.h"
#include "state/vars.h"
#include "util/words.h"

/* The reasons for which state:impacted selects a node, by what can settle them. */
#define REASONS_IN_CODE \
	(REASON_BODY | REASON_MACROS | REASON_UNLISTED_MACRO | REASON_PARENTS | REASON_VAR | \
	 REASON_COMPILED_SQL)
#define REASONS_IN_CONFIG (REASON_CONFIGS | REASON_RENDERED_CONFIGS)
#define REASONS_IN_NAME (REASON_RELATION | REASON_NAMING_MACRO)
#define REASONS_INHERITED (REASON_INLINED | REASON_SOURCE | REASON_FUNCTION)
#define REASONS_HARMLESS (REASON_PERSISTED_DESCRIPTIONS | REASON_FQN | REASON_PROPERTIES)

/* These change no value, and need no build to be checked. */
static const char *const harmless_configs[] = {
	"access", "docs",		  "enabled",		 "freshness", "grants", "group",
	"meta",	  "persist_docs", "static_analysis", "tags",	  NULL};

/* These can fail a build, or put it elsewhere, and change no value. */
static const char *const build_configs[] = {"alias",  "contract", "database", "indexes",
											"schema", "unlogged", NULL};

/* The top-level config that a Difference's field belongs to, as the manifest spells it. */
static Str
config_key(const char *field)
{
	Str key = str_from(field);

	if (str_starts_with(key, str_from("config.")))
		key = str_rest(key, strlen("config."));
	key = str_slice(key, 0, str_find(key, '.'));
	if (str_is(key, "pre_hook") || str_is(key, "post_hook"))
		return str_from(str_is(key, "pre_hook") ? "pre-hook" : "post-hook");
	return key;
}

/* As when a default is spelt out, or a config moves from one file to another. */
static bool
comes_out_the_same(const DbtNode *prod, const DbtNode *pr, Str key)
{
	Json before = json_member(node_field(prod, FIELD_CONFIG), key);
	Json after = json_member(node_field(pr, FIELD_CONFIG), key);

	return after.kind != JK_MISSING && json_equal(before, after);
}

/* Sets need_to_build or doubt for the configs that changed and are not harmless. */
static void
judge_configs(Edit *edit, ManifestPair *manifests, const DbtNode *prod, const DbtNode *node)
{
	ListCell *cell;

	foreach(cell, all_differences(manifests, node))
	{
		const Difference *difference = lfirst(cell);
		const char *change;
		Str key;

		CHECK_FOR_INTERRUPTS();
		if (!(difference->rule->reason & REASONS_IN_CONFIG) ||
			!(difference->rule->seen_by & (SEEN_BY_MODIFIED | SEEN_BY_IMPACTED)))
			continue;
		key = config_key(difference->field);
		if (choice_index(harmless_configs, key) != NOT_FOUND ||
			comes_out_the_same(prod, node, key))
			continue;
		change = psprintf("its config %.*s changed", STR_ARGS(key));
		if (choice_index(build_configs, key) != NOT_FOUND)
			edit->need_to_build = change;
		else if (edit->doubt == NULL)
			edit->doubt = change;
	}
}

/* Do the node's hooks use a macro or a var that changed? */
static bool
hooks_run_changed_code(ManifestPair *manifests, const DbtNode *prod, const DbtNode *node)
{
	const ProjectFacts *facts = project_facts_of(manifests);
	List *mentions = mentions_in_hooks(node);

	return reaches_changed_macro(&facts->macros->pr, mentions) ||
		   reaches_changed_macro(&facts->macros->prod, mentions_in_hooks(prod)) ||
		   reads_changed_var(facts->vars, mentions);
}

/* Why these reasons put the node beyond a comparison of SQL, or NULL. */
static const char *
doubt_of_reasons(const DbtNode *node, Reasons reasons)
{
	Reasons settled = REASONS_IN_CONFIG | REASONS_IN_NAME | REASONS_INHERITED |
					  REASON_CONTRACT | REASONS_HARMLESS;

	if (node->kind == NK_SOURCE)
		return reasons & (REASON_RELATION | REASON_SOURCE) ? "it names another table" : NULL;
	if (node->kind == NK_SEED && (reasons & (REASON_BODY | REASON_SEED_FILE)))
		return "its file changed";
	if (reasons & REASON_UNFINISHED_DEPLOY)
		return "a deploy that did not finish may have built it from other code";
	if (reasons & REASON_UNVERIFIABLE)
		return "its file is too large for dbt to tell whether it changed";
	if (reasons & REASON_MATERIALIZATION_MACRO)
		return "a macro that builds it changed";
	if ((reasons & REASONS_IN_NAME) && node_keeps_rows(node))
		return "its relation has another name, and starts without the rows of earlier runs";

	if (node->kind & (NK_WITH_SELECT | NK_SEED))
		settled |= REASONS_IN_CODE;
	else
		settled &= ~REASON_PROPERTIES;
	if ((reasons & ~settled) == 0)
		return NULL;
	return psprintf("it changed: %s", join_words(reason_names(reasons & ~settled), ", "));
}

/* The same for an edit that the compiled SQL may not show. */
static const char *
doubt_of_jinja(ManifestPair *manifests, const DbtNode *prod, const DbtNode *node,
			   bool hides_edit)
{
	if (hooks_run_changed_code(manifests, prod, node))
		return "a macro or var in its hooks changed";
	if (edits_incremental_branch(manifests, node))
		return "it changed in what only later, incremental runs use";
	if (edits_target_branch(manifests, node))
		return "it changed in what depends on the target, or on the command that runs it";
	return hides_edit ?
			   "it was edited, and its Jinja has a branch that the compile did not show" :
			   NULL;
}

/* SET, as of search_path or DateStyle, can give the same SQL another meaning. */
static bool
may_change_settings(const Project *pr, const DbtNode *node)
{
	StrMap *words = strmap_create(16);

	add_words_of_early_hooks(words, &pr->macros, node);
	return has_name(words, "set") || has_name(words, "set_config");
}

bool
changes_hooks(ManifestPair *manifests, const DbtNode *prod, const DbtNode *node)
{
	static const char *const keys[] = {"sql_header", "pre-hook", "post-hook"};

	for (Size i = 0; i < lengthof(keys); i++)
		if (!json_equal_but_for_targets(project_facts_of(manifests)->target_names,
										json_get(node_field(prod, FIELD_CONFIG), keys[i]),
										json_get(node_field(node, FIELD_CONFIG), keys[i])))
			return true;
	return hooks_run_changed_code(manifests, prod, node);
}

Edit
edit_of(ManifestPair *manifests, const Project *pr, const DbtNode *node)
{
	Reasons reasons = impact_on(manifests, node);
	const DbtNode *prod = node_on_side(pr->prod, node);
	Edit edit = {0};
	NodeTraits traits = {0};

	if (reasons == 0 || prod == NULL)
		return edit;
	edit.is_own = node->kind == NK_SOURCE || (reasons & ~REASONS_INHERITED);
	edit.doubt = doubt_of_reasons(node, reasons);
	if (!edit.is_own || !(node->kind & NK_WITH_BODY))
	{
		if (edit.doubt == NULL && (reasons & REASONS_IN_CONFIG) && node->kind != NK_SOURCE)
			judge_configs(&edit, manifests, prod, node);
		return edit;
	}

	traits = node_traits(&pr->macros, node);
	traits.has_hidden_branch |= node_traits(&pr->prod->macros, prod).has_hidden_branch;
	edit.changes_code = (node->kind & NK_WITH_SELECT) &&
						((reasons & REASONS_IN_CODE) ||
						 (traits.reads_project && (reasons & REASONS_IN_CONFIG)));
	edit.may_change_sql = !traits.has_hidden_branch && !traits.asks_warehouse;

	if (reasons & REASONS_IN_NAME)
		edit.need_to_build = "its relation has another name";
	if (reasons & REASON_CONTRACT)
		edit.need_to_build = "its contract changed";
	if (reasons & REASONS_IN_CONFIG)
		judge_configs(&edit, manifests, prod, node);
	if (edit.doubt == NULL)
		edit.doubt = doubt_of_jinja(manifests, prod, node,
									edit.changes_code && traits.has_hidden_branch);
	if (edit.doubt == NULL && edit.changes_code && traits.may_be_rewritten &&
		may_change_settings(pr, node))
		edit.doubt = "it was edited, and a hook before it may change settings";
	return edit;
}
