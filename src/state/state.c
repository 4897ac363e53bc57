/*
 * state.c
 *		What changed between two manifests, node by node.
 *
 * This file works out what the rules need, in the order in which they need it, and keeps their
 * answers.  No rule calls back into it.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "artifact/digests.h"
#include "artifact/renderings.h"
#include "state/conditions.h"
#include "state/listed_macros.h"
#include "state/rules.h"
#include "state/state.h"
#include "state/unlisted_macros.h"
#include "state/vars.h"
#include "util/alloc.h"

typedef struct NodeAnswers
{
	bool has_verdict;
	bool has_impact;
	DbtVerdict verdict;
	Reasons impact;
} NodeAnswers;

typedef struct ManifestPairCache
{
	MemoryContext context;
	MemoryContext scratch; /* reset after each node */
	const ListedMacros *listed_macros;
	NodeAnswers *answers; /* by the index of the pr node */

	/* Each is NULL until it is needed, and is made from those above it. */
	const ProjectFacts *facts;
	const bool *passes_change_on;
} ManifestPairCache;

ManifestPair *
manifest_pair_begin(const Manifest *prod, const Manifest *pr)
{
	ManifestPair *manifests = palloc(sizeof(ManifestPair));
	ManifestPairCache *cache = palloc0(sizeof(ManifestPairCache));

	cache->context = CurrentMemoryContext;
	cache->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state node", ALLOCSET_DEFAULT_SIZES);
	cache->listed_macros = listed_macros_find(prod, pr);
	cache->answers = alloc_array(NodeAnswers, pr->node_count);
	*manifests = (ManifestPair){prod, pr, cache};
	return manifests;
}

ManifestPair *
read_manifest_pair(const Jsonb *prod, const Jsonb *pr)
{
	const Manifest *previous = manifest_read("prod", prod);

	return manifest_pair_begin(previous, manifest_read("pr", pr));
}

const ListedMacros *
listed_macros_of(const ManifestPair *manifests)
{
	return manifests->cache->listed_macros;
}

/* Returns the context to pass to leave_scratch.  Nothing in between may enter it again. */
static MemoryContext
enter_scratch(const ManifestPair *manifests)
{
	Assert(CurrentMemoryContext != manifests->cache->scratch);
	return MemoryContextSwitchTo(manifests->cache->scratch);
}

/* Frees all that was allocated since enter_scratch. */
static void
leave_scratch(const ManifestPair *manifests, MemoryContext caller)
{
	MemoryContextSwitchTo(caller);
	MemoryContextReset(manifests->cache->scratch);
}

/* Starts loading the node that follows this one, which may be NULL. */
static pg_attribute_always_inline void
prefetch_after(const Manifest *manifest, const DbtNode *node)
{
	if (node && node->index + 1 < manifest->node_count)
		json_prefetch(node[1].json);
}

/* A pair that has what the rules of state:modified need, and no more. */
static NodePair
pair_for_modified(const ManifestPair *manifests, const DbtNode *node)
{
	return (NodePair){.manifests = manifests,
					  .prod = same_node_in(manifests->prod, node),
					  .pr = node,
					  .listed_macros = manifests->cache->listed_macros};
}

/* Applies dbt's rules to a node. */
static DbtVerdict
apply_dbts_rules(const ManifestPair *manifests, const DbtNode *node)
{
	NodePair pair = pair_for_modified(manifests, node);
	DbtVerdict verdict = {.is_new = pair.prod == NULL};
	ListCell *cell;

	/* Nodes are mostly asked for in order, and the two manifests mostly agree on it. */
	prefetch_after(manifests->pr, node);
	prefetch_after(manifests->prod, pair.prod);
	foreach(cell, apply_rules(pair, SEEN_BY_MODIFIED | SEEN_BY_SUBSELECTOR))
	{
		const Rule *rule = ((const Difference *) lfirst(cell))->rule;

		CHECK_FOR_INTERRUPTS();
		if (rule->seen_by & SEEN_BY_MODIFIED)
			verdict.modified |= rule->reason;
		if (rule->seen_by & SEEN_BY_SUBSELECTOR)
			verdict.subselectors |= rule->reason;
	}

	/* In dbt, a new node matches each sub-selector of its kind, but macros only by rule. */
	if (verdict.is_new)
		verdict.subselectors |= subselectors_for(node->kind) & ~REASON_MACROS;
	return verdict;
}

DbtVerdict
state_verdict(ManifestPair *manifests, const DbtNode *node)
{
	NodeAnswers *answers = &manifests->cache->answers[node->index];

	Assert(node == &manifests->pr->nodes[node->index]);
	if (!answers->has_verdict)
	{
		MemoryContext caller = enter_scratch(manifests);

		answers->verdict = apply_dbts_rules(manifests, node);
		answers->has_verdict = true;
		leave_scratch(manifests, caller);
	}
	return answers->verdict;
}

/* The order matters: each fact is worked out from those before it. */
static const ProjectFacts *
find_facts(const ManifestPair *manifests)
{
	ProjectFacts *facts = palloc0(sizeof(ProjectFacts));
	StrMap *shared = shared_variables(manifests->prod, manifests->pr);

	facts->macros =
		unlisted_macros_find(manifests, changed_macros(manifests->cache->listed_macros));
	facts->conditions = conditions_find(facts->macros->pr.graph, shared);
	facts->prod_conditions = facts->macros->prod.graph == facts->macros->pr.graph ?
								 facts->conditions :
								 conditions_find(facts->macros->prod.graph, shared);
	facts->vars = var_changes_find(manifests, facts->macros->pr.graph);
	facts->are_rendered_alike = are_rendered_alike(manifests->prod, manifests->pr);
	return facts;
}

const ProjectFacts *
project_facts_of(ManifestPair *manifests)
{
	ManifestPairCache *cache = manifests->cache;

	if (cache->facts == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(cache->context);

		cache->facts = find_facts(manifests);
		MemoryContextSwitchTo(caller);
	}
	return cache->facts;
}

/* A pair for the rules of state:impacted, less those for a change in a parent. */
static NodePair
pair_for_impacted(ManifestPair *manifests, const DbtNode *node)
{
	NodePair pair = pair_for_modified(manifests, node);

	pair.facts = project_facts_of(manifests);
	pair.is_modified = state_verdict(manifests, node).modified != 0;
	return pair;
}

/* The reasons of this audience's rules that find a difference. */
static Reasons
reasons_from_rules(NodePair pair, Audience audience)
{
	MemoryContext caller = enter_scratch(pair.manifests);
	Reasons reasons = 0;
	ListCell *cell;

	foreach(cell, apply_rules(pair, audience))
		reasons |= ((const Difference *) lfirst(cell))->rule->reason;
	leave_scratch(pair.manifests, caller);
	return reasons;
}

/* Asks the question, and frees what it allocated. */
static bool
answer_in_scratch(bool (*question)(const NodePair *pair), NodePair pair)
{
	MemoryContext caller = enter_scratch(pair.manifests);
	bool answer = question(&pair);

	leave_scratch(pair.manifests, caller);
	return answer;
}

/* Did it change in itself, as its readers see it?  A source's tags are nothing to them. */
static bool
changed_for_its_readers(ManifestPair *manifests, const DbtNode *node)
{
	NodePair pair = pair_for_impacted(manifests, node);

	if (node->kind == NK_SOURCE)
		return pair.prod && answer_in_scratch(names_another_table, pair);
	return pair.is_modified || reasons_from_rules(pair, SEEN_BY_IMPACTED) != 0;
}

/* Works out NodePair.passes_change_on. */
static const bool *
find_inherited_changes(ManifestPair *manifests)
{
	List *changed = NIL;

	foreach_dbt_node(node, manifests->pr, NK_ANY)
		if (shows_only_in_readers(node) && changed_for_its_readers(manifests, node))
			changed = lappend_int(changed, node->index);
	return spread_inherited_changes(manifests->pr, changed);
}

/* The first call compares every ephemeral model, function and source of the project. */
static NodePair
pair_for_all_rules(ManifestPair *manifests, const DbtNode *node)
{
	ManifestPairCache *cache = manifests->cache;
	NodePair pair = pair_for_impacted(manifests, node);

	if (cache->passes_change_on == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(cache->context);

		cache->passes_change_on = find_inherited_changes(manifests);
		MemoryContextSwitchTo(caller);
	}
	pair.passes_change_on = cache->passes_change_on;
	return pair;
}

Reasons
change_reasons(ManifestPair *manifests, const DbtNode *node)
{
	NodeAnswers *answers = &manifests->cache->answers[node->index];
	DbtVerdict verdict = state_verdict(manifests, node);

	if (verdict.is_new)
		return REASON_NEW;
	if (!answers->has_impact)
	{
		answers->impact =
			verdict.modified | reasons_from_rules(pair_for_all_rules(manifests, node),
												  SEEN_BY_IMPACTED | SEEN_BY_INHERITED);
		answers->has_impact = true;
	}
	return answers->impact;
}

List *
all_differences(ManifestPair *manifests, const DbtNode *node)
{
	NodePair pair = pair_for_all_rules(manifests, node);

	Assert(pair.prod != NULL);
	pair.wants_details = true;
	return apply_rules(pair, SEEN_BY_CHANGES);
}

CodeEdit
code_edit_of(ManifestPair *manifests, const DbtNode *node)
{
	NodePair pair = pair_for_impacted(manifests, node);
	Reasons reasons = change_reasons(manifests, node);

	return pair.prod && reasons != 0 ? find_code_edit(&pair, reasons) : (CodeEdit){0};
}

ConditionSet
conditions_not_shown(ManifestPair *manifests, const DbtNode *node)
{
	NodePair pair = {.manifests = manifests,
					 .prod = same_node_in(manifests->prod, node),
					 .pr = same_node_in(manifests->pr, node),
					 .facts = project_facts_of(manifests)};

	/* A node that only one side has is held against itself. */
	pair.prod = pair.prod ? pair.prod : node;
	pair.pr = pair.pr ? pair.pr : node;
	return unshown_conditions(&pair);
}

List *
changed_project_hooks(ManifestPair *manifests)
{
	List *hooks = NIL;

	foreach_dbt_node(hook, manifests->prod, NK_OPERATION)
		if (manifest_node(manifests->pr, hook->identity.unique_id) == NULL)
			hooks = lappend(hooks, unconstify(DbtNode *, hook));
	foreach_dbt_node(hook, manifests->pr, NK_OPERATION)
	{
		NodePair pair = pair_for_impacted(manifests, hook);

		if (pair.prod == NULL || answer_in_scratch(changes_project_hook, pair))
			hooks = lappend(hooks, unconstify(DbtNode *, hook));
	}
	return sort_by_id(hooks);
}

List *
unverified_var_readers(ManifestPair *manifests)
{
	List *readers = NIL;

	if (project_facts_of(manifests)->vars->are_known)
		return NIL;
	foreach_dbt_node(node, manifests->pr, NK_RUN | NK_OPERATION)
	{
		/* A build of the node shows what its vars do on a first run. */
		bool will_be_built = node->kind != NK_OPERATION && change_reasons(manifests, node) != 0;
		NodePair pair = pair_for_impacted(manifests, node);

		if (pair.prod == NULL)
			continue;
		if ((!will_be_built && answer_in_scratch(reads_var_unseen, pair)) ||
			answer_in_scratch(reads_var_in_branch, pair))
			readers = lappend(readers, unconstify(DbtNode *, node));
	}
	return sort_by_id(readers);
}

static List *
seeds_in_state(const ManifestPair *manifests, SeedFileState state)
{
	List *seeds = NIL;

	foreach_dbt_node(seed, manifests->pr, NK_SEED)
		if (seed_file_state(manifests, seed) == state)
			seeds = lappend(seeds, unconstify(DbtNode *, seed));
	return sort_by_id(seeds);
}

static List *
unverified_seeds(const ManifestPair *manifests)
{
	return seeds_in_state(manifests, SEED_WITHOUT_DIGEST);
}

bool
is_same_invocation(const ManifestPair *manifests)
{
	Str invocation = manifests->pr->artifact.invocation_id;

	return invocation.len > 0 && str_equal(invocation, manifests->prod->artifact.invocation_id);
}

void
warn_of_same_invocation(const ManifestPair *manifests)
{
	if (is_same_invocation(manifests))
		ereport(
			WARNING, errmsg("prod and pr come from the same invocation of dbt"),
			errdetail("Both have invocation_id \"%.*s\".",
					  STR_ARGS(manifests->pr->artifact.invocation_id)),
			errhint(
				"dbt overwrites target/manifest.json, so keep the manifest of prod in another folder."));
}

void
warn_of_unverified_seeds(const ManifestPair *manifests)
{
	ListCell *cell;

	foreach(cell, unverified_seeds(manifests))
		ereport(
			WARNING,
			errmsg("cannot tell whether \"%.*s\" changed",
				   STR_ARGS(((const DbtNode *) lfirst(cell))->identity.unique_id)),
			errdetail(
				"dbt takes no checksum of a seed this large, and assumes that it did not."));
}

void
warn_of_large_seeds(const ManifestPair *manifests)
{
	ListCell *cell;

	warn_of_unverified_seeds(manifests);
	foreach(cell, seeds_in_state(manifests, SEED_OTHER_DIGEST))
		ereport(
			WARNING,
			errmsg("state:modified misses the edit to \"%.*s\"",
				   STR_ARGS(((const DbtNode *) lfirst(cell))->identity.unique_id)),
			errdetail("dbt takes no checksum of a seed this large."),
			errhint(
				"Select state:impacted, which reads the digest that pg_dbt_state recorded."));
}
