/*
 * node_pair.h
 *		Two versions of one node, and the differences that the rules note between them.
 */
#ifndef DBT_STATE_STATE_NODE_PAIR_H
#define DBT_STATE_STATE_NODE_PAIR_H

#include "artifact/manifest.h"
#include "util/spelling.h"

/* In the order in which the "reasons" column lists them. */
typedef enum Reason
{
	REASON_NEW = 1 << 0,
	REASON_BODY = 1 << 1,
	REASON_CONFIGS = 1 << 2,
	REASON_RELATION = 1 << 3,
	REASON_PERSISTED_DESCRIPTIONS = 1 << 4,
	REASON_MACROS = 1 << 5,
	REASON_CONTRACT = 1 << 6,
	REASON_FQN = 1 << 7,
	REASON_PROPERTIES = 1 << 8,

	/* Only state:impacted has these. */
	REASON_DEFINITION = 1 << 9,
	REASON_NAMING_MACRO = 1 << 10,
	REASON_MATERIALIZATION_MACRO = 1 << 11,
	REASON_INLINED = 1 << 12,
	REASON_PARENTS = 1 << 13,
	REASON_UNVERIFIABLE = 1 << 14,
	REASON_UNLISTED_MACRO = 1 << 15,
	REASON_RENDERED_CONFIGS = 1 << 16,
	REASON_SOURCE = 1 << 17,
	REASON_FUNCTION = 1 << 18,
	REASON_SEED_FILE = 1 << 19,
	REASON_VAR = 1 << 20,
	REASON_COMPILED_SQL = 1 << 21,
	REASON_UNFINISHED_DEPLOY = 1 << 22
} Reason;

typedef uint32 Reasons; /* a set of Reason */

/* Those that can change a node's compiled SQL. */
#define REASONS_IN_CODE \
	(REASON_BODY | REASON_MACROS | REASON_UNLISTED_MACRO | REASON_PARENTS | REASON_VAR | \
	 REASON_COMPILED_SQL)

/* Those that come from a parent whose rows dbt does not build. */
#define REASONS_INHERITED (REASON_INLINED | REASON_SOURCE | REASON_FUNCTION)

/* Which answers a rule counts for. */
typedef enum SeenBy
{
	SEEN_BY_MODIFIED = 1 << 0,	  /* state:modified */
	SEEN_BY_SUBSELECTOR = 1 << 1, /* state:modified.REASON, for the rule's reason */
	SEEN_BY_IMPACTED = 1 << 2,	  /* state:impacted, beyond state:modified */
	SEEN_BY_INHERITED = 1 << 3,	  /* the same, for a change that comes from a parent */
	SEEN_BY_CHANGES = 1 << 4	  /* dbt_state_changes */
} SeenBy;

typedef uint32 Audience; /* a set of SeenBy */

/* Two manifests.  What is worked out from them is in the cache, which only state.c reads. */
typedef struct ManifestPair
{
	const Manifest *prod;
	const Manifest *pr;
	struct ManifestPairCache *cache;
} ManifestPair;

/* What the rules of state:impacted know of the two projects as wholes. */
typedef struct ProjectFacts
{
	const struct UnlistedMacros *macros;
	const struct Conditions *conditions; /* in the macros of pr */
	const struct Conditions *prod_conditions;
	const struct VarChanges *vars;
	bool are_rendered_alike; /* see renderings.h */
} ProjectFacts;

typedef struct NodePair NodePair;

/*
 * One line of the table in rules.c.  Its function notes a Difference for each change that it
 * finds.
 */
typedef struct Rule
{
	NodeKinds kinds;
	Reason reason;
	Audience seen_by;
	void (*compare)(NodePair *pair);

	/* What a shared function such as compare_field or compare_path is to look at. */
	Field field;
	const char *path; /* with dots, for what is not in the table of fields */
} Rule;

typedef struct Difference
{
	const Rule *rule;
	const char *field; /* with dots; may be NULL unless the pair wants_details */
	Json prod;
	Json pr;
} Difference;

/* All that a rule's function may read, and the list that it adds to. */
struct NodePair
{
	const ManifestPair *manifests;
	const DbtNode *prod; /* NULL for a new node */
	const DbtNode *pr;
	bool wants_details; /* if not, one difference for each rule is enough */
	const struct ListedMacros *listed_macros;

	/* Only for the rules that are SEEN_BY_IMPACTED or SEEN_BY_INHERITED. */
	const ProjectFacts *facts;
	bool is_modified; /* state:modified selects the node */

	/* Only for SEEN_BY_INHERITED.  By index in pr: does a change in it reach its readers? */
	const bool *passes_change_on;

	const Rule *rule; /* the one that is being applied */
	List *differences;
};

/* Adds a Difference under the current rule.  The field's name is not copied. */
extern void note_difference(NodePair *pair, const char *field, Json prod, Json pr);

/* What a rule's function would note, as Differences.  The pair is left as it is. */
extern List *differences_by(const NodePair *pair, void (*compare)(NodePair *pair));

/* The names that SQL shows for these reasons, as C strings. */
extern List *reason_names(Reasons reasons);

/* Did dbt 2 write either manifest? */
static inline bool
involves_dbt2(const NodePair *pair)
{
	return is_from_dbt2(pair->manifests->prod) || is_from_dbt2(pair->manifests->pr);
}

/* Did dbt 2 write one of them, and dbt 1 the other? */
static inline bool
crosses_to_dbt2(const NodePair *pair)
{
	return is_from_dbt2(pair->manifests->prod) != is_from_dbt2(pair->manifests->pr);
}

static inline bool
is_from_one_release(const ManifestPair *manifests)
{
	return manifests->prod->artifact.release == manifests->pr->artifact.release;
}

#endif
