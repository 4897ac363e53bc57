/*
 * state.c
 *		What changed between two manifests, node by node.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "state/macros.h"
#include "state/rules.h"
#include "util/alloc.h"

/* By the number of each Reason's bit. */
static const char *const names_of_reasons[] = {
	"new",	  "body",	  "configs", "relation",   "persisted_descriptions",
	"macros", "contract", "fqn",	 "properties",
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
	foreach(cell, node_differences(comparison, previous, node))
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

List *
unverifiable_seeds(Comparison *comparison)
{
	List *seeds = NIL;

	foreach_dbt_node(seed, comparison->pr, NK_SEED)
		if (str_is(json_str(node_member(seed, FIELD_CHECKSUM, "name", JK_STRING)), "path") &&
			!(comparison_verdict(comparison, seed).subselectors & REASON_BODY))
			seeds = lappend(seeds, unconstify(DbtNode *, seed));
	return seeds;
}
