/*
 * vars.c
 *		Which vars changed, and which nodes read them.
 *
 * A var that only a naming macro reads selects nothing.  CI jobs pass their schema that way, so
 * it would select every node of every pull request.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "state/rendered_config.h"
#include "state/vars.h"

static bool
is_var(const Mention *mention, const void *unused pg_attribute_unused())
{
	return mention->kind == MENTION_VAR || mention->kind == MENTION_COMPUTED_VAR;
}

/* Could the mention read the var of this name? */
static bool
may_read(const Mention *mention, const char *name)
{
	CHECK_FOR_INTERRUPTS();
	if (mention->kind == MENTION_COMPUTED_VAR)
		return str_starts_with(str_from(name), mention->name);
	return mention->kind == MENTION_VAR && str_is(mention->name, name);
}

/* A MentionTest, whose argument is the list of the names that changed. */
static bool
is_changed_var(const Mention *mention, const void *names)
{
	ListCell *cell;

	foreach(cell, is_var(mention, NULL) ? (const List *) names : NIL)
		if (may_read(mention, lfirst(cell)))
			return true;
	return false;
}

VarChanges *
var_changes_find(const ManifestPair *manifests, const MacroGraph *graph)
{
	VarChanges *vars = palloc0(sizeof(VarChanges));

	vars->any_read = search_for_mentions(graph, is_var, NULL, WITH_BUILTINS);
	vars->are_known = has_var_digests(manifests->prod) && has_var_digests(manifests->pr);
	if (vars->are_known)
		vars->names = vars_with_other_digests(manifests->prod, manifests->pr);
	if (vars->names != NIL)
		vars->changed_read =
			search_for_mentions(graph, is_changed_var, vars->names, WITH_BUILTINS);
	return vars;
}

bool
reads_any_var(const VarChanges *vars, const List *mentions)
{
	return search_hits(vars->any_read, mentions);
}

bool
reads_changed_var(const VarChanges *vars, const List *mentions)
{
	return vars->changed_read && search_hits(vars->changed_read, mentions);
}

/* Notes each changed var that one of these Mentions could read. */
static void
note_vars_read(NodePair *pair, const List *reads)
{
	ListCell *name;
	ListCell *read;

	foreach(name, pair->facts->vars->names)
		foreach(read, reads)
			if (may_read(lfirst(read), lfirst(name)))
			{
				note_difference(pair, psprintf("vars.%s", (char *) lfirst(name)), MISSING_JSON,
								MISSING_JSON);
				break;
			}
}

void
compare_var_digests(NodePair *pair)
{
	const MacroSearch *search = pair->facts->vars->changed_read;
	List *mentions;

	if (search == NULL)
		return;

	/* dbt gives a project's hook the configs of its models, and uses none of them. */
	if (pair->pr->kind == NK_OPERATION)
		mentions = mentions_in_code(pair->pr);
	else
		mentions =
			list_concat(list_concat(mentions_in_node(pair->pr), mentions_in_configs(pair->pr)),
						mentions_of_all_machinery(pair));

	if (pair->wants_details)
		note_vars_read(pair, mentions_found(search, mentions));
	else if (search_hits(search, mentions))
		note_difference(pair, NULL, MISSING_JSON, MISSING_JSON);
}
