/*
 * runnable.c
 *		A node's SELECT, for a caller that runs it in place of a build.
 */
#include "postgres.h"

#include "analysis/rewrite.h"
#include "impact/impact_internal.h"
#include "impact/names.h"
#include "impact/runnable.h"

/* The ephemeral models inside the text must be that side's own. */
static Str
sql_to_run(Impact *impact, const Project *side, const DbtNode *node)
{
	if ((change_reasons(impact->manifests, node) & REASON_INLINED) &&
		!outlook_of(impact, node)->takes_built_sql)
		return compiled_sql(node_on_side(side, node));
	return renderings_on_side(impact, side, node).first;
}

/* why_not_runnable for one side.  NULL also if that side lacks the node. */
static const char *
obstacle_on_side(Impact *impact, Project *side, const DbtNode *node)
{
	const DbtNode *there = node_on_side(side, node);
	const NodeLineage *lineage = there ? node_lineage(side, there) : NULL;
	const NodeVersion *version;
	Str sql;
	Statement *statement;
	NameScope scope;
	ListCell *cell;

	if (there == NULL)
		return NULL;
	version = node_version(side, there);
	if (lineage->unknown_reason)
		return lineage->unknown_reason;
	if (version->traits.may_be_rewritten)
		return psprintf("%s can write to it", describe_writer(&side->macros, there));
	if (node_is_microbatch(there))
		return "its compiled SQL is for one batch";
	if ((sql = sql_to_run(impact, side, node)).len == 0)
		return psprintf("%s has no compiled SQL for it", there->identity.argument);

	statement = parse_statement(str_to_cstring(sql), NULL, NULL);
	if (statement->failure)
		return statement->failure->message;
	scope = name_scope(side, there);
	foreach(cell, statement->names)
		if (node_of_sql_name(&scope, lfirst(cell)) == there)
			return "its compiled SQL reads its own relation, as that of an incremental run does";
	return NULL;
}

/* Names what makes pr's rendering unlike what production would run, or gives NULL. */
static const char *
flaw_in_rendering(Impact *impact, const DbtNode *node)
{
	const MacroFacts *macros = &impact->pr->macros;
	const char *command = describe_condition(macros, node, CONDITION_COMMAND);
	Str built = built_sql(impact, node);

	if (own_branch_on(macros->conditions, CONDITION_COMMAND, mentions_in_code(node)))
		return command;

	/* A macro that asks for the command mostly gives the same SQL, and a build tells. */
	if (command && built.len > 0 && !outlook_of(impact, node)->takes_built_sql &&
		!str_equal(built, compiled_sql(node)))
		return command;
	return change_reasons(impact->manifests, node) & REASON_INLINED ?
			   describe_condition(macros, node, CONDITION_ENVIRONMENT) :
			   NULL;
}

const char *
why_not_runnable(Impact *impact, const DbtNode *node)
{
	const char *obstacle = obstacle_on_side(impact, impact->pr, node);
	const char *flaw;

	if (node->kind == NK_SNAPSHOT)
		return "a snapshot's rows come from its earlier runs";
	if (outlook_of(impact, node)->own_doubt)
		return outlook_of(impact, node)->own_doubt;
	if (obstacle == NULL && (flaw = flaw_in_rendering(impact, node)) != NULL)
		return psprintf("no compile shows all that it does with %s", flaw);
	return obstacle ? obstacle : obstacle_on_side(impact, impact->prod, node);
}

static bool
can_tell_order_on_side(Project *side, const DbtNode *node)
{
	const DbtNode *there = node_on_side(side, node);
	const NodeVersion *version;

	if (there == NULL || !(there->kind & NK_WITH_SELECT))
		return false;

	/* This has the node analysed, if it is not yet. */
	if (node_lineage(side, there)->unknown_reason)
		return true;
	version = node_version(side, there);
	return version->depends_on_order || version->traits.asks_warehouse ||
		   version->traits.may_be_rewritten;
}

bool
can_tell_order(Impact *impact, const DbtNode *node)
{
	return can_tell_order_on_side(impact->pr, node) ||
		   can_tell_order_on_side(impact->prod, node);
}

bool
is_unedited(Impact *impact, const DbtNode *node)
{
	const NodeEdit *edit = cached_edit(impact, node);
	Reasons reasons = change_reasons(impact->manifests, node);

	if ((reasons & (REASON_NEW | REASONS_INHERITED)) || edit->doubt || edit->need_to_build)
		return false;

	return !edit->changes_code || !edit->code.may_change_sql;
}

bool
follows_from_inputs(Impact *impact, const DbtNode *node)
{
	ListCell *cell;

	if (!is_unedited(impact, node) || is_in_reach_of_changed_hook(impact, node) ||
		impact->detour_doubts[node->index].detail)
		return false;
	foreach(cell, outlook_of(impact, node)->impact.effects)
	{
		const Effect *effect = lfirst(cell);
		const DbtNode *origin = manifest_node(impact->pr->manifest, effect->origin.id);

		CHECK_FOR_INTERRUPTS();
		if (effect->kind == EFFECT_BROKEN || origin == NULL || origin == node)
			return false;
	}

	/* No build shows what such a parent does to it. */
	foreach(cell, declared_parents(impact->pr, node))
		if (outlook_of(impact, lfirst(cell))->changes_readers &&
			!is_affected(impact, lfirst(cell)))
			return false;
	return true;
}

bool
is_in_reach_of_changed_hook(const Impact *impact, const DbtNode *node)
{
	return outlook_of(impact, node)->is_in_reach_of_hook;
}

bool
has_own_doubt(const Impact *impact, const DbtNode *node)
{
	return outlook_of(impact, node)->own_doubt != NULL;
}

char *
runnable_select(Impact *impact, Project *side, const DbtNode *node, ParentNamer name_parent,
				void *argument)
{
	Statement *statement =
		parse_statement(str_to_cstring(sql_to_run(impact, side, node)), NULL, NULL);
	NameScope scope = name_scope(side, node_on_side(side, node));
	ListCell *cell;

	if (statement->failure)
		elog(ERROR, "\"%.*s\" is not runnable", STR_ARGS(node->identity.unique_id));
	foreach(cell, statement->names)
	{
		SqlName *name = lfirst(cell);
		const DbtNode *parent =
			name->kind == SQL_NAME_TYPE ? NULL : node_of_sql_name(&scope, name);

		if (parent && name->kind == SQL_NAME_RELATION)
		{
			Substitute substitute = name_parent(parent, argument);

			name->new_schema = substitute.schema;
			name->new_name = substitute.name;
		}
		if (parent && name->new_name == NULL)
			redirect_to_built(side, name, parent);
		else if (parent == NULL)
			redirect_by_schema_map(side, name);
	}
	return rewrite_statement(statement);
}
