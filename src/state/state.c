/*
 * state.c
 *		What changed between two manifests, node by node.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "state/body.h"
#include "state/impact.h"
#include "state/macros.h"
#include "util/alloc.h"

/* By the number of each Reason's bit. */
static const char *const names_of_reasons[] = {
	"new",
	"body",
	"configs",
	"relation",
	"persisted_descriptions",
	"macros",
	"contract",
	"fqn",
	"properties",
	"definition",
	"naming_macro",
	"materialization_macro",
	"inlined",
	"parents",
	"unverifiable",
};

List *
reason_names(Reasons reasons)
{
	List *names = NIL;

	for (Size bit = 0; bit < lengthof(names_of_reasons); bit++)
		if (reasons & (1U << bit))
			names = lappend(names, unconstify(char *, names_of_reasons[bit]));
	return names;
}

Comparison *
comparison_begin(const Manifest *prod, const Manifest *pr)
{
	Comparison *comparison = palloc0(sizeof(Comparison));

	comparison->prod = prod;
	comparison->pr = pr;
	comparison->macros = macro_changes_find(prod, pr);
	comparison->verdicts = alloc_array(Verdict, pr->node_count);
	comparison->judged = alloc_array(bool, pr->node_count);
	comparison->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state node", ALLOCSET_DEFAULT_SIZES);
	return comparison;
}

Comparison *
compare_documents(const Jsonb *prod, const Jsonb *pr)
{
	const Manifest *previous = manifest_read("prod", prod);

	return comparison_begin(previous, manifest_read("pr", pr));
}

static pg_attribute_always_inline void
prefetch_after(const Manifest *manifest, const DbtNode *node)
{
	if (node && node->index + 1 < manifest->node_count)
		json_prefetch(node[1].json);
}

static Verdict
judge(const Comparison *comparison, const DbtNode *node)
{
	const DbtNode *previous = manifest_node(comparison->prod, node->owner.id);
	Verdict verdict = {.is_new = previous == NULL};
	ListCell *cell;

	/* Nodes are mostly judged in order, and the two manifests mostly agree on it. */
	prefetch_after(comparison->pr, node);
	prefetch_after(comparison->prod, previous);
	foreach(cell, node_differences(comparison, previous, node,
								   SEEN_BY_MODIFIED | SEEN_BY_SUBSELECTOR, false))
	{
		const Rule *rule = ((const Difference *) lfirst(cell))->rule;

		CHECK_FOR_INTERRUPTS();
		if (rule->seen_by & SEEN_BY_MODIFIED)
			verdict.modified |= rule->reason;
		if (rule->seen_by & SEEN_BY_SUBSELECTOR)
			verdict.subselectors |= rule->reason;
	}
	if (verdict.is_new)
		verdict.subselectors |= subselectors_for(node->kind) & ~REASON_MACROS;
	return verdict;
}

Verdict
comparison_verdict(Comparison *comparison, const DbtNode *node)
{
	if (!comparison->judged[node->index])
	{
		MemoryContext caller = MemoryContextSwitchTo(comparison->scratch);

		comparison->verdicts[node->index] = judge(comparison, node);
		comparison->judged[node->index] = true;
		MemoryContextSwitchTo(caller);
		MemoryContextReset(comparison->scratch);
	}
	return comparison->verdicts[node->index];
}

Reasons
comparison_reasons(Comparison *comparison, const DbtNode *node, Audience audience)
{
	MemoryContext caller = MemoryContextSwitchTo(comparison->scratch);
	const DbtNode *previous = manifest_node(comparison->prod, node->owner.id);
	Reasons reasons = 0;
	ListCell *cell;

	foreach(cell, node_differences(comparison, previous, node, audience, false))
		reasons |= ((const Difference *) lfirst(cell))->rule->reason;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(comparison->scratch);
	return reasons;
}

Reasons
impact_on(Comparison *comparison, const DbtNode *node)
{
	Verdict verdict = comparison_verdict(comparison, node);

	if (verdict.is_new)
		return REASON_NEW;
	find_impact(comparison);
	return verdict.modified | comparison_reasons(comparison, node, SEEN_BY_IMPACTED);
}

bool
is_same_invocation(const Comparison *comparison)
{
	Str invocation = comparison->pr->artifact.invocation_id;

	return invocation.len > 0 &&
		   str_equal(invocation, comparison->prod->artifact.invocation_id);
}

void
warn_of_same_invocation(const Comparison *comparison)
{
	if (is_same_invocation(comparison))
		ereport(
			WARNING, errmsg("prod and pr come from the same invocation of dbt"),
			errdetail("Both have invocation_id \"%.*s\".",
					  STR_ARGS(comparison->pr->artifact.invocation_id)),
			errhint(
				"dbt overwrites target/manifest.json, so keep the manifest of prod in another folder."));
}

void
warn_of_large_seeds(Comparison *comparison)
{
	foreach_dbt_node(seed, comparison->pr, NK_SEED)
		if (is_too_large_to_checksum(seed) &&
			!(comparison_verdict(comparison, seed).subselectors & REASON_BODY))
			ereport(
				WARNING,
				errmsg("cannot tell whether \"%.*s\" changed", STR_ARGS(seed->owner.id)),
				errdetail(
					"dbt takes no checksum of a seed this large, and assumes that it did not."));
}
