/*
 * detail.c
 *		The words of a finding.
 */
#include "postgres.h"

#include "audit/detail.h"

/* A detail names up to this many related items.  Of more, it names one fewer, and counts. */
#define MAX_NAMED 5

/*
 * As in "a, b and c" or "a, b, c, d and 7 more".  A unique_id is shown as the name of its node.
 */
static void
append_related(StringInfo text, const AuditedProject *project, const List *related)
{
	int count = list_length(related);
	int named = count > MAX_NAMED ? MAX_NAMED - 1 : count;

	for (int i = 0; i < named; i++)
	{
		const Str *item = list_nth(related, i);
		const DbtNode *node = manifest_node(project->manifest, *item);

		if (i > 0)
			appendStringInfoString(text, i == count - 1 ? " and " : ", ");
		if (node == NULL)
			str_append(text, *item);
		else
			str_append(text, node->kind & NK_TEST ? name_in_dbt(node) :
													facts_of(project, node)->name);
	}
	if (named < count)
		appendStringInfo(text, " and %d more", count - named);
}

Str
describe_finding(const Check *check, const AuditFinding *finding)
{
	Str rest = str_from(check->rule->detail);
	StringInfoData text;

	initStringInfo(&text);
	while (str_has(rest, '{'))
	{
		Str placeholder = str_slice(rest, str_find(rest, '{'), str_find(rest, '}') + 1);

		str_append(&text, str_slice(rest, 0, str_find(rest, '{')));
		if (str_is(placeholder, "{related}"))
			append_related(&text, check->project, finding->related);
		else
		{
			Assert(str_is(placeholder, "{note}") && finding->note != NULL);
			appendStringInfoString(&text, finding->note);
		}
		rest = str_rest(rest, str_find(rest, '}') + 1);
	}
	str_append(&text, rest);
	return str_of_buffer(&text);
}

char *
describe_omission(const Check *check)
{
	const Unexamined *first;
	Str name;

	if (check->lacks)
		return psprintf("Did not run: %s", check->lacks);
	if (check->unexamined == NIL)
		return NULL;

	first = linitial(check->unexamined);
	name = name_in_dbt(first->node);
	if (list_length(check->unexamined) == 1)
		return psprintf("Did not run on %.*s: %s", STR_ARGS(name), first->reason);
	return psprintf("Did not run on %d nodes, such as %.*s: %s", list_length(check->unexamined),
					STR_ARGS(name), first->reason);
}
