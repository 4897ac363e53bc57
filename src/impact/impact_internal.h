/*
 * impact_internal.h
 *		The state of a comparison while its nodes are compared.  Private to this folder.
 */
#ifndef DBT_STATE_IMPACT_IMPACT_INTERNAL_H
#define DBT_STATE_IMPACT_IMPACT_INTERNAL_H

#include "impact/dependents.h"
#include "impact/edits.h"
#include "impact/impact.h"

/* What is known of one node of pr.  A doubt is a reason to call a node unknown. */
typedef struct NodeOutlook
{
	NodeImpact impact;
	StrMap *column_effects; /* from a column's name to the index of its effect; may be NULL */
	NodeEdit edit;			/* see cached_edit */
	bool is_edit_known;
	bool takes_built_sql; /* in the place of the first of its renderings */
	bool is_suspect;	  /* it was edited, or may read something that was */

	bool changes_readers;	  /* in any way, even only by the order of its rows */
	bool spreads_doubt;		  /* whatever reads it is unknown */
	const char *own_doubt;	  /* one that running its SELECT on its parents would not settle */
	bool is_in_reach_of_hook; /* of one that changed, even if own_doubt names another cause */
	bool changes_order;		  /* of its rows */
	bool order_is_needed;	  /* by an affected node below it */
	Origin origin;			  /* of any change, for a reader that can find no nearer one */
} NodeOutlook;

/* Hooks that changed, and can write: one of the project, or all of one node. */
typedef struct ChangedHook
{
	Str id;		   /* of the project's hook, or of the node */
	StrMap *words; /* of the hooks and their macros, on both sides */
	StrMap
		*parent_ids; /* a hook mostly just reads these; detours.c finds those that it writes */
	bool may_define_functions;
	const char *hidden_write; /* why its text does not show all that it writes, or NULL */
} ChangedHook;

struct Impact
{
	ManifestPair *manifests;
	Project *prod;
	Project *pr;
	NodeOutlook *outlooks; /* by the index of the pr node */
	List *compared;		   /* those indexes, each after all that the node reads */
	List *changed_hooks;   /* ChangedHooks */
	Effect *detour_doubts; /* by the index of the pr node; the detail is NULL if it has none */
	List *undeclared_reads;
	DependentSearch *catalog;
	const struct BuiltProject *built; /* NULL unless CI's own manifest was given */
};

/* One node of pr, when all that it reads has been compared. */
typedef struct NodeComparison
{
	Impact *impact;
	const DbtNode *node;
	NodeOutlook *outlook;
	const NodeVersion *prod; /* NULL for a new node */
	NodeVersion *pr;
	List *inputs; /* the DbtNodes that it declares as parents or reads */

	/* Its new SQL on prod's parents, if both it and they changed: what its own edit does. */
	const NodeVersion *edit_alone;
} NodeComparison;

/* impact.c */

/* Takes a node of pr.  The NodeEdit is worked out at the first call, and kept in its
 * NodeOutlook.
 */
extern const NodeEdit *cached_edit(Impact *impact, const DbtNode *node);

/* The SQL that stands for the node on that side. */
extern Renderings renderings_on_side(Impact *impact, const Project *side, const DbtNode *node);

/* Takes a node of pr, and gives its compiled SQL or else prod's.  Enough to look for names in.
 */
extern Str sql_of_either_side(const Impact *impact, const DbtNode *node);

/* built.c */

/* Holds each node of CI's own manifest against production's rendering of it. */
extern const struct BuiltProject *built_project_find(const Impact *impact,
													 const Manifest *manifest);

/* Did the build compile the node, and to what production would get from the same parents? */
extern bool has_built_sql(const Impact *impact, const DbtNode *node);

/* That SQL, with production's names in it.  It is empty if the node was not built. */
extern Str built_sql(const Impact *impact, const DbtNode *node);

/* suspects.c */

/* The ChangedHooks of the project and of its nodes. */
extern List *find_changed_hooks(const Impact *impact);

/* The one of an operation, or of a node with hooks.  NULL if changed_hooks has none. */
extern const ChangedHook *changed_hook_of(const Impact *impact, const DbtNode *owner);

/* Sets each is_suspect, from the edits, changed_hooks and detour_doubts. */
extern void find_suspects(Impact *impact);

/* detours.c */
typedef struct Detours Detours;

extern Detours *detours_begin(Impact *impact);

/*
 * Adds to detour_doubts, from the outlooks so far.  True if it added any, and then the nodes
 * must be compared again.  The analysis settings must be pinned.
 */
extern bool follow_detours(Detours *detours);

/* doubts.c */

/* Fills in the comparison's NodeOutlook.  cached_edit must have been called for the node. */
extern void find_effects(NodeComparison *comparison);

/* effects.c */

/* Copies the effect's texts.  It replaces an EFFECT_NONE. */
extern void add_effect(Impact *impact, NodeOutlook *outlook, Effect effect);

/* Adds the effects added, removed, retyped and reordered.  Both sides must have a shape. */
extern void list_changes_of_columns(const NodeComparison *comparison);

/* Adds the effect rows, or else values for each column that can differ.  Likewise. */
extern void list_changes_of_contents(const NodeComparison *comparison);

/* The first of the node's inputs that changes for its readers, or NULL. */
extern const DbtNode *changed_input(const NodeComparison *comparison);

/* Each gives the edit behind one kind of effect. */
extern Origin origin_of_failure(const NodeComparison *comparison);
extern Origin origin_of_any_change(const NodeComparison *comparison);

static inline NodeOutlook *
outlook_of(const Impact *impact, const DbtNode *node)
{
	return &impact->outlooks[node->index];
}

/* Has it any effect other than none? */
static inline bool
has_real_effect(const NodeOutlook *outlook)
{
	return (outlook->impact.kinds & ~EFFECT_NONE) != 0;
}

#endif
