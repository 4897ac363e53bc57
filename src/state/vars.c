/*
 * vars.c
 *		Which vars changed, and which nodes read them.
 *
 * A var that only a naming macro reads selects nothing.  CI jobs pass their schema that way, so
 * it would select every node of every pull request.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "state/unlisted_macros.h"
#include "state/vars.h"

static bool
is_var(const Mention *mention, const void *unused pg_attribute_unused())
{
	return mention->kind == MENTION_VAR || mention->kind == MENTION_COMPUTED_VAR;
}

static bool
is_deciding_var(const Mention *mention, const void *unused pg_attribute_unused())
{
	return is_var(mention, NULL) && mention->may_decide;
}

/* A MentionTest, whose argument is the list of the names that changed. */
static bool
is_changed_var(const Mention *mention, const void *names)
{
	ListCell *cell;

	foreach(cell, is_var(mention, NULL) ? (const List *) names : NIL)
		if (may_read_var(mention, str_from(lfirst(cell))))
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
	else
		vars->branch_on_any =
			search_for_mentions(graph, is_deciding_var, NULL, WITHOUT_BUILTINS);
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

char *
describe_changed_var(const VarChanges *vars, const List *mentions)
{
	if (!reads_changed_var(vars, mentions))
		return NULL;
	return describe_mention(linitial(mentions_found(vars->changed_read, mentions)));
}

char *
describe_branch_on_unknown_var(const VarChanges *vars, const List *mentions)
{
	if (vars->are_known || !search_hits(vars->branch_on_any, mentions))
		return NULL;
	return describe_mention(linitial(mentions_found(vars->branch_on_any, mentions)));
}

/* Notes each changed var that one of these Mentions could read. */
static void
note_vars_read(NodePair *pair, const List *reads)
{
	ListCell *name;
	ListCell *read;

	foreach(name, pair->facts->vars->names)
		foreach(read, reads)
			if (may_read_var(lfirst(read), str_from(lfirst(name))))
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
						mentions_of_both_machineries(pair));

	if (pair->wants_details)
		note_vars_read(pair, mentions_found(search, mentions));
	else if (search_hits(search, mentions))
		note_difference(pair, NULL, MISSING_JSON, MISSING_JSON);
}
