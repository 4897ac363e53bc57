/*
 * impact.h
 *		What a pull request can do to each node, given the same source data.
 */
#ifndef DBT_STATE_IMPACT_IMPACT_H
#define DBT_STATE_IMPACT_IMPACT_H

#include "impact/lineage.h"
#include "state/state.h"

/* Bits, so that a set of them can say what happens to a node.  docs/impact.md explains each. */
typedef enum EffectKind
{
	EFFECT_NEW = 1 << 0,
	EFFECT_BROKEN = 1 << 1,
	EFFECT_UNKNOWN = 1 << 2,
	EFFECT_ROWS = 1 << 3,
	EFFECT_REORDERED = 1 << 4,
	EFFECT_ADDED = 1 << 5,
	EFFECT_REMOVED = 1 << 6,
	EFFECT_RETYPED = 1 << 7,
	EFFECT_VALUES = 1 << 8,
	EFFECT_NONE = 1 << 9 /* it comes alone */
} EffectKind;

typedef uint32 EffectKinds;

/* With one of these, anything in the node can differ. */
#define EFFECTS_ON_EVERYTHING (EFFECT_NEW | EFFECT_BROKEN | EFFECT_UNKNOWN | EFFECT_ROWS)

/* The edit that an effect goes back to.  If there are several, the nearest. */
typedef struct Origin
{
	Str id;
	const char *column; /* NULL if the edit is not to one column */
} Origin;

typedef struct Effect
{
	EffectKind kind;
	const char *column; /* NULL for an effect on the whole node */
	Origin origin;
	const char *detail; /* always set for EFFECT_BROKEN and EFFECT_UNKNOWN */
} Effect;

typedef struct NodeImpact
{
	EffectKinds kinds; /* of all its effects */
	List *effects;	   /* Effects */
} NodeImpact;

/*
 * A node reads an affected one through a view or a function that dbt does not build.  In CI
 * that still reads prod's relation, so no build of the reader shows the change.
 */
typedef struct UndeclaredRead
{
	const DbtNode *reader; /* both nodes are pr's */
	const DbtNode *changed;
	const char *through; /* the qualified name of the view or function */
} UndeclaredRead;

typedef struct Impact Impact;

/*
 * Works out every node's effects, in the current memory context.  It opens subtransactions, so
 * the SQL function must be PARALLEL UNSAFE.  schema_map comes from read_schema_map, and "built"
 * from read_built_manifest, or is NULL.
 */
extern Impact *impact_find(ManifestPair *by_id, Json schema_map, const Manifest *built);

/* The manifests, in which a node that only changed its id now has pr's on both sides. */
extern ManifestPair *impact_manifests(const Impact *impact);

/* As code_edit_of, less the configs.  "unseen" also has what only the analysis can tell. */
extern CodeEdit code_edit_in(const Impact *impact, const DbtNode *node);

/* Was any node analysed by the SQL that CI's build compiled? */
extern bool takes_any_built_sql(const Impact *impact);

/* Why CI's relation is not what production would build from this code, or NULL. */
extern const char *why_built_otherwise(const Impact *impact, const DbtNode *node);

/* Takes a node of pr.  NULL if it is untouched; never NULL if state:impacted selects it. */
extern const NodeImpact *node_impact(const Impact *impact, const DbtNode *node);

/* Does state:affected select it? */
extern bool is_affected(const Impact *impact, const DbtNode *node);

/* The UndeclaredReads of all nodes.  A reader can have several, even equal ones. */
extern const List *undeclared_reads(const Impact *impact);

/* The effect on that column itself, or NULL.  The NodeImpact may be NULL. */
extern const Effect *effect_on_column(const NodeImpact *impact, const char *column);

/* Can the column hold other values than in prod, for any reason?  The impact may be NULL. */
extern bool column_can_differ(const NodeImpact *impact, const char *column);

/*
 * The two sides, for node_lineage.  Where a side lacks the compiled SQL of a node that was not
 * edited, it has the other's.
 */
extern Project *impact_prod(const Impact *impact);

extern Project *impact_pr(const Impact *impact);

/* As dbt_state_impact shows it.  Takes one kind, not a set. */
extern const char *effect_name(EffectKind kind);

#endif
