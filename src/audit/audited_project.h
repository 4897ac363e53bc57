/*
 * audited_project.h
 *		One manifest as the rules see it.  It is worked out once, for all of them.
 */
#ifndef DBT_STATE_AUDIT_AUDITED_PROJECT_H
#define DBT_STATE_AUDIT_AUDITED_PROJECT_H

#include "audit/config.h"
#include "state/state.h"
#include "util/adjacency.h"

/* What has a relation that SQL can read, or stands for one. */
#define NK_READABLE (NK_BUILT | NK_SOURCE)

/* A generic test on a column, or on a whole node. */
typedef struct ColumnTest
{
	Str package; /* empty if the project does not name one */
	Str name;
	Str column; /* empty for one on the whole node */
} ColumnTest;

/* What several rules ask of a node, kept close together. */
typedef struct NodeFacts
{
	bool is_examined;	  /* false if its package, "exclude" or the selector leaves it out */
	uint64 excused_rules; /* by its own meta: a bit for each rule_index */
	Str directory;		  /* of its file, with forward slashes and none at the end */

	/* Only for a generic test. */
	ColumnTest *column_test;

	/* Only for what is not a test. */
	Str name; /* as name_in_dbt has it */
	bool is_described;
	bool is_public;
	bool is_view;			   /* or ephemeral: its query runs whenever it is read */
	const Layer *layer;		   /* NULL unless it is a model or a snapshot */
	const Layer *prefix_layer; /* the layer that its name points to, or NULL */
	const Layer *folder_layer; /* the layer that its folder points to, or NULL */
} NodeFacts;

typedef struct AuditedProject
{
	const Manifest *manifest;
	const Manifest *built; /* CI's own, if the manifest was rendered as production; or NULL */
	const AuditConfig *config;
	NodeFacts *facts; /* by node index */
	List *resources;  /* the enabled DbtNodes other than tests, by id */

	/*
	 * The flow of data: no tests, analyses or hooks, nothing disabled, and no edge twice.
	 * Neighbors are in the order of their ids.
	 */
	Adjacency parents;
	Adjacency children;
	int *parents_first; /* every node index, each after its parents */

	Adjacency tests; /* from a node to the data tests that are about it */

	/* A project and its baseline each know the other.  With no baseline, both are NULL. */
	ManifestPair *manifests;
	struct AuditedProject *other;
	bool is_baseline;

	Oid extension_schema; /* where the store is */

	/* These are NULL until a rule needs them. */
	int *relation_numbers;	 /* see relation_number */
	struct Project *lineage; /* see sql_lineage.h */
} AuditedProject;

/*
 * Reads the nodes and the graph.  Unless this is the baseline, it raises for an unknown package
 * in the config, or an unknown rule in a node's meta.  It leaves extension_schema, and the link
 * between a project and its baseline, to the caller.
 */
extern AuditedProject *audited_project_read(const Manifest *manifest, const AuditConfig *config,
											bool is_baseline);

/*
 * Flags, by node index, what a selector of the config takes.  In a baseline, a selector that
 * would raise takes nothing.
 */
extern bool *project_select(const AuditedProject *project, const char *selector);

/* The same node in the other project.  NULL if there is no such project, or it has none. */
extern const DbtNode *counterpart_of(const AuditedProject *project, const DbtNode *node);

/* Is the node new, or does state:modified select it?  It takes a node of either project. */
extern bool differs_from_counterpart(const AuditedProject *project, const DbtNode *node);

/*
 * A node index that all the nodes which name one relation share, as a source may with a seed
 * or another source.  For any other node it is its own.
 */
extern int relation_number(AuditedProject *project, const DbtNode *node);

/* The node's relation as database.schema.name, quoted, so that equal text is one relation. */
extern Str full_relation_name(const DbtNode *node);

/* Is it the project's own, and not a package's? */
extern bool is_own_node(const AuditedProject *project, const DbtNode *node);

/* As dbt shows it: orders, app.orders for a source, customers.v2 for a version. */
extern Str name_in_dbt(const DbtNode *node);

/*
 * The file that defines a node, the YAML file that describes it (or else the first), and the
 * folder of the first.  Each path starts at the node's package, and has forward slashes even if
 * dbt ran on Windows.
 */
extern Str code_file_of(const DbtNode *node);
extern Str properties_file_of(const DbtNode *node);
extern Str directory_of(const DbtNode *node);

static inline const DbtNode *
node_at(const AuditedProject *project, int index)
{
	return &project->manifest->nodes[index];
}

static inline const NodeFacts *
facts_of(const AuditedProject *project, const DbtNode *node)
{
	return &project->facts[node->index];
}

/* In the flow of data, so a test is no child. */
static inline bool
has_children(const AuditedProject *project, const DbtNode *node)
{
	return project->children.starts[node->index + 1] > project->children.starts[node->index];
}

static inline bool
has_data_test(const AuditedProject *project, const DbtNode *node)
{
	return project->tests.starts[node->index + 1] > project->tests.starts[node->index];
}

/* The calendar that MetricFlow needs.  It rightly has neither parents nor a layer. */
static inline bool
is_time_spine(const DbtNode *model)
{
	return json_is_set(json_get(model->json, "time_spine")) ||
		   str_is(node_str(model, FIELD_NAME), "metricflow_time_spine");
}

/* A description of nothing but white space is none. */
static inline bool
has_text(Json description)
{
	return str_trim(json_str(description)).len > 0;
}

static inline bool
is_column_described(const DbtNode *node, Json column)
{
	return has_text(
		checked_member(&node->identity, column, "columns.*.description", JK_STRING));
}

#endif
