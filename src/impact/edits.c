/*
 * edits.c
 *		Whether comparing compiled SQL can settle the edit to a node.
 *
 * A reason that is not listed here makes the node unknown.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "impact/edits.h"
#include "state/rendered_config.h"
#include "util/words.h"

/* The reasons for which state:impacted selects a node, by what can settle them. */
#define REASONS_IN_CONFIG (REASON_CONFIGS | REASON_RENDERED_CONFIGS)
#define REASONS_IN_CODE_EDIT \
	(REASONS_IN_CONFIG | REASON_RELATION | REASON_NAMING_MACRO | REASON_MATERIALIZATION_MACRO)
#define REASONS_HARMLESS (REASON_PERSISTED_DESCRIPTIONS | REASON_FQN | REASON_PROPERTIES)

/* Why these reasons put the node beyond a comparison of SQL, or NULL. */
static const char *
doubt_of_reasons(const DbtNode *node, Reasons reasons)
{
	Reasons settled =
		REASONS_IN_CODE_EDIT | REASONS_INHERITED | REASON_CONTRACT | REASONS_HARMLESS;

	if (node->kind == NK_SOURCE)
		return reasons & (REASON_RELATION | REASON_SOURCE) ? "it names another table" : NULL;
	if (node->kind == NK_SEED && (reasons & (REASON_BODY | REASON_SEED_FILE)))
		return "its file changed";
	if (reasons & REASON_UNFINISHED_DEPLOY)
		return "a deploy that did not finish may have built it from other code";
	if (reasons & REASON_UNVERIFIABLE)
		return "its file is too large for dbt to tell whether it changed";
	if (node->kind == NK_UNIT_TEST)
		settled &= ~REASON_MATERIALIZATION_MACRO;

	if (node->kind & (NK_WITH_SELECT | NK_SEED))
		settled |= REASONS_IN_CODE;
	else
		settled &= ~REASON_PROPERTIES;
	if ((reasons & ~settled) == 0)
		return NULL;
	return psprintf("it changed: %s", join_words(reason_names(reasons & ~settled), ", "));
}

/* The first doubt stays. */
static void
add_doubt(NodeEdit *edit, const char *doubt)
{
	if (edit->doubt == NULL)
		edit->doubt = doubt;
}

static void
weigh_configs(NodeEdit *edit, const DbtNode *prod, const DbtNode *node)
{
	ListCell *cell;

	foreach(cell, edit->code.configs)
	{
		ConfigEffect effect = effect_of_config(prod, node, str_from(lfirst(cell)));
		const char *change = psprintf("its config %s changed", (char *) lfirst(cell));

		CHECK_FOR_INTERRUPTS();
		if (effect == CONFIG_SHAPES_BUILD)
			edit->need_to_build = change;
		else if (effect != CONFIG_IS_LABEL)
			add_doubt(edit, change);
	}
}

static void
weigh_name(NodeEdit *edit, const DbtNode *prod, const DbtNode *node)
{
	/* dbt would not defer to it, since production has it under another id. */
	if (prod->written_id.data && (node->kind & NK_BUILT))
		edit->need_to_build = psprintf("it was %.*s", STR_ARGS(prod->written_id));
	if (!edit->code.is_renamed && !edit->code.may_be_renamed)
		return;
	edit->need_to_build = "its relation has another name";
	if (node_keeps_rows(node))
		add_doubt(edit,
				  "its relation has another name, and starts without the rows of earlier runs");
}

/* SET, as of search_path or DateStyle, can give the same SQL another meaning. */
static bool
may_change_settings(const Project *pr, const DbtNode *node)
{
	StrMap *words = strmap_create(16);

	add_words_of_early_hooks(words, &pr->macros, node);
	return has_name(words, "set") || has_name(words, "set_config");
}

/*
 * Two renderings say best whether the SQL changed.  Only where they may differ by themselves,
 * or leave out a branch, do the templates decide.
 */
static void
weigh_code(NodeEdit *edit, const Project *pr, const DbtNode *prod, const DbtNode *node,
		   Reasons reasons)
{
	NodeTraits traits = traits_in(pr, node);
	NodeTraits prods = traits_in(pr->prod, prod);
	Renderings before = renderings_of(pr->prod->manifest, prod);
	bool is_hidden = traits.has_hidden_branch || prods.has_hidden_branch;
	bool are_alike = are_rendered_alike(pr->prod->manifest, pr->manifest);

	edit->is_repeatable = !is_hidden && !traits.asks_warehouse && !traits.reads_clock;
	edit->changes_code =
		(reasons & REASONS_IN_CODE) || (traits.reads_project && (reasons & REASONS_IN_CONFIG));
	if (!edit->is_repeatable && !edit->code.may_change_sql && !traits.reads_properties &&
		(before.first.len > 0 || are_alike))
		edit->changes_code = false;
	if (are_alike && !is_hidden && before.first.len > 0 &&
		renderings_equal(before, renderings_of(pr->manifest, node)))
		edit->changes_code = false;
	if (traits.asks_for_command && edit->code.may_change_sql)
		edit->need_to_build =
			psprintf("it was edited, and has %s",
					 describe_condition(&pr->macros, node, CONDITION_COMMAND));
	if (!edit->changes_code)
		return;

	if (is_hidden)
		add_doubt(edit,
				  psprintf("it was edited, and no compile shows all that it does with %s",
						   traits.has_hidden_branch ? describe_hidden_branch(pr, node) :
													  describe_hidden_branch(pr->prod, prod)));
	if (traits.may_be_rewritten && may_change_settings(pr, node))
		add_doubt(edit, "it was edited, and a hook before it may change settings");
}

static const char *
kept(const Project *project, const char *text)
{
	return text ? MemoryContextStrdup(project->context, text) : NULL;
}

NodeEdit
edit_of(ManifestPair *manifests, const Project *pr, const DbtNode *node)
{
	Reasons reasons = change_reasons(manifests, node);
	const DbtNode *prod = node_on_side(pr->prod, node);
	NodeEdit edit = {0};

	if (reasons == 0 || prod == NULL)
		return edit;
	edit.is_own = node->kind == NK_SOURCE || (reasons & ~REASONS_INHERITED);
	edit.doubt = doubt_of_reasons(node, reasons);
	if (edit.is_own)
		edit.code = code_edit_of(manifests, node);

	weigh_configs(&edit, prod, node);
	if (reasons & REASON_CONTRACT)
		edit.need_to_build = "its contract changed";
	if (is_refresh_owed(pr->manifest, node))
		edit.need_to_build = "it declares a refresh";
	weigh_name(&edit, prod, node);
	if (edit.code.changes_machinery)
		add_doubt(&edit, "a macro that builds it changed, or a var in one");
	if (edit.code.changes_hooks)
		add_doubt(&edit, "a macro or var in its hooks changed");
	if (edit.code.unseen.cause)
		add_doubt(&edit, psprintf("it was edited, and %s", edit.code.unseen.cause));
	if (edit.code.command_branch)
		add_doubt(&edit, psprintf("it was edited, and only a build shows what it does with %s",
								  edit.code.command_branch));
	if (edit.is_own && (node->kind & NK_WITH_SELECT))
		weigh_code(&edit, pr, prod, node, reasons);

	edit.doubt = kept(pr, edit.doubt);
	edit.need_to_build = kept(pr, edit.need_to_build);
	edit.code.unseen.cause = kept(pr, edit.code.unseen.cause);
	edit.code.command_branch = kept(pr, edit.code.command_branch);
	edit.code.configs = NIL;
	return edit;
}
