/*
 * check.c
 *		One rule at work on one project, and what it finds.
 */
#include "postgres.h"

#include "audit/check.h"

/*
 * Calls the rule's "examine" on each node of its kinds that nothing excuses, in the order of
 * ids.
 */
static void
examine_nodes(Check *check)
{
	const AuditedProject *project = check->project;
	const AuditRule *rule = check->rule;
	const RuleConfig *config = check->config;
	NodeKinds kinds =
		rule->kinds ? rule->kinds : node_kinds_of(rule_setting(check, "resource_types"));
	const bool *selected = config->selector ? project_select(project, config->selector) : NULL;
	const bool *excepted =
		config->exceptions ? project_select(project, config->exceptions) : NULL;
	uint64 rule_bit = UINT64CONST(1) << rule_index(rule);
	const List *nodes =
		kinds & NK_TEST ? nodes_by_id(project->manifest, kinds) : project->resources;
	ListCell *cell;

	foreach(cell, nodes)
	{
		const DbtNode *node = lfirst(cell);
		const NodeFacts *facts = facts_of(project, node);

		CHECK_FOR_INTERRUPTS();
		if (!(node->kind & kinds) || !facts->is_examined || (facts->excused_rules & rule_bit))
			continue;
		if ((selected && !selected[node->index]) || (excepted && excepted[node->index]))
			continue;
		rule->examine(check, node);
	}
}

Check *
run_check(AuditedProject *project, const AuditRule *rule)
{
	Check *check = palloc(sizeof(Check));

	*check = (Check){
		.rule = rule, .config = &project->config->rules[rule_index(rule)], .project = project};
	if (rule->prepare)
		rule->prepare(check);
	if (check->lacks || check->is_moot)
		return check;
	examine_nodes(check);
	if (rule->conclude)
		rule->conclude(check);
	return check;
}

AuditFinding *
report_finding(Check *check, const DbtNode *node, List *related)
{
	AuditFinding *finding = palloc(sizeof(AuditFinding));

	Assert(check->lacks == NULL && !check->is_moot);
	*finding =
		(AuditFinding){node, related, .key = node ? node->identity.unique_id : str_from("")};
	check->findings = lappend(check->findings, finding);
	return finding;
}

void
report_if_related(Check *check, const DbtNode *node, List *related)
{
	if (related != NIL)
		report_finding(check, node, related);
}

Unexamined *
leave_unexamined(Check *check, const DbtNode *node, const char *reason)
{
	Unexamined *unexamined = palloc(sizeof(Unexamined));

	*unexamined = (Unexamined){node, reason, node};
	check->unexamined = lappend(check->unexamined, unexamined);
	return unexamined;
}

Json
rule_setting(const Check *check, const char *name)
{
	for (int i = 0; i < setting_count(check->rule); i++)
		if (strcmp(check->rule->settings[i].name, name) == 0)
			return check->config->settings[i];
	elog(ERROR, "rule \"%s\" has no setting \"%s\"", check->rule->name, name);
}

int
count_setting(const Check *check, const char *name)
{
	return DatumGetInt32(
		DirectFunctionCall1(numeric_int4, PointerGetDatum(rule_setting(check, name).data)));
}

List *
relate_node(List *related, const DbtNode *node)
{
	return lappend(related, unconstify(Str *, &node->identity.unique_id));
}

List *
relate_word(List *related, Str word)
{
	return lappend(related, memcpy(palloc(sizeof(word)), &word, sizeof(word)));
}

static int
compare_related(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return str_compare(*(Str *) lfirst(a), *(Str *) lfirst(b));
}

List *
sorted_once(List *related)
{
	List *distinct = NIL;
	ListCell *cell;

	list_sort(related, compare_related);
	foreach(cell, related)
		if (distinct == NIL || !str_equal(*(Str *) llast(distinct), *(Str *) lfirst(cell)))
			distinct = lappend(distinct, lfirst(cell));
	return distinct;
}

/* Takes the parents or the children of the project as its edges, and returns a related list. */
static List *
neighbors_of(const AuditedProject *project, const Adjacency *edges, const DbtNode *node,
			 NodeKinds kinds)
{
	List *related = NIL;

	foreach_neighbor(index, edges, node->index)
		if (node_at(project, *index)->kind & kinds)
			related = relate_node(related, node_at(project, *index));
	return related;
}

List *
related_parents(const Check *check, const DbtNode *node, NodeKinds kinds)
{
	return neighbors_of(check->project, &check->project->parents, node, kinds);
}

List *
related_children(const Check *check, const DbtNode *node, NodeKinds kinds)
{
	return neighbors_of(check->project, &check->project->children, node, kinds);
}
