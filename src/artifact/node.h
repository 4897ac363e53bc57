/*
 * node.h
 *		One resource of a manifest: a model, a test, a source and so on.
 */
#ifndef DBT_STATE_NODE_H
#define DBT_STATE_NODE_H

#include "artifact/artifact.h"

/* dbt's resource types, with the two classes of data test told apart. */
typedef enum NodeKind
{
	NK_MODEL = 1 << 0,
	NK_SEED = 1 << 1,
	NK_SNAPSHOT = 1 << 2,
	NK_ANALYSIS = 1 << 3,
	NK_OPERATION = 1 << 4, /* an on-run-start or on-run-end hook */
	NK_SQL_OPERATION = 1 << 5,
	NK_SINGULAR_TEST = 1 << 6,
	NK_GENERIC_TEST = 1 << 7,
	NK_FUNCTION = 1 << 8,
	NK_UNIT_TEST = 1 << 9,
	NK_SOURCE = 1 << 10,
	NK_EXPOSURE = 1 << 11,
	NK_METRIC = 1 << 12,
	NK_SEMANTIC_MODEL = 1 << 13,
	NK_SAVED_QUERY = 1 << 14
} NodeKind;

/* A set of kinds. */
typedef uint32 NodeKinds;

#define NK_ANY ((NK_SAVED_QUERY << 1) - 1)
#define NK_DATA_TEST (NK_SINGULAR_TEST | NK_GENERIC_TEST)
#define NK_TEST (NK_DATA_TEST | NK_UNIT_TEST)

/* What dbt builds as a table or view, unless it is ephemeral. */
#define NK_BUILT (NK_MODEL | NK_SEED | NK_SNAPSHOT)

/* What "dbt build" runs with a materialization. */
#define NK_RUN (NK_BUILT | NK_DATA_TEST | NK_FUNCTION)

/* What the manifest's "nodes" collection holds. */
#define NK_IN_NODES \
	(NK_MODEL | NK_SEED | NK_SNAPSHOT | NK_ANALYSIS | NK_OPERATION | NK_SQL_OPERATION | \
	 NK_DATA_TEST)

/* What has a body, and may become an object in the database. */
#define NK_WITH_BODY (NK_IN_NODES | NK_FUNCTION)

/*
 * The top-level fields of a node that are read often, and what each may hold besides null.
 * Each line makes a Field, such as FIELD_ACCESS, for node_field.
 */
/* clang-format off */
#define NODE_FIELDS(X) \
	X(ACCESS, "access", JK_STRING) \
	X(ARGUMENTS, "arguments", JK_ARRAY) \
	X(CHECKSUM, "checksum", JK_OBJECT | JK_STRING) \
	X(COLUMNS, "columns", JK_OBJECT) \
	X(CONFIG, "config", JK_OBJECT) \
	X(CONSTRAINTS, "constraints", JK_ARRAY) \
	X(CONTRACT, "contract", JK_OBJECT) \
	X(DATABASE, "database", JK_STRING) \
	X(DEFAULTS, "defaults", JK_OBJECT) \
	X(DEPENDS_ON, "depends_on", JK_OBJECT) \
	X(DEPRECATION_DATE, "deprecation_date", JK_STRING) \
	X(DESCRIPTION, "description", JK_STRING) \
	X(DIMENSIONS, "dimensions", JK_ARRAY) \
	X(ENTITIES, "entities", JK_ARRAY) \
	X(EXPORTS, "exports", JK_ARRAY) \
	X(EXTERNAL, "external", JK_OBJECT) \
	X(FQN, "fqn", JK_ARRAY) \
	X(FRESHNESS, "freshness", JK_OBJECT) \
	X(GROUP, "group", JK_STRING) \
	X(IDENTIFIER, "identifier", JK_STRING) \
	X(LABEL, "label", JK_STRING) \
	X(LATEST_VERSION, "latest_version", JK_STRING | JK_NUMBER) \
	X(LOADED_AT_FIELD, "loaded_at_field", JK_STRING) \
	X(MATURITY, "maturity", JK_STRING) \
	X(MEASURES, "measures", JK_ARRAY) \
	X(MODEL, "model", JK_STRING) \
	X(NAME, "name", JK_STRING) \
	X(ORIGINAL_FILE_PATH, "original_file_path", JK_STRING) \
	X(OVERLOADS, "overloads", JK_ARRAY) \
	X(OWNER, "owner", JK_OBJECT) \
	X(PACKAGE_NAME, "package_name", JK_STRING) \
	X(PATCH_PATH, "patch_path", JK_STRING) \
	X(PRIMARY_ENTITY, "primary_entity", JK_STRING) \
	X(QUERY_PARAMS, "query_params", JK_OBJECT) \
	X(QUOTING, "quoting", JK_OBJECT) \
	X(RAW_CODE, "raw_code", JK_STRING) \
	X(RESOURCE_TYPE, "resource_type", JK_STRING) \
	X(RETURNS, "returns", JK_OBJECT) \
	X(SCHEMA, "schema", JK_STRING) \
	X(SOURCE_NAME, "source_name", JK_STRING) \
	X(TAGS, "tags", JK_STRING | JK_ARRAY) \
	X(TEST_METADATA, "test_metadata", JK_OBJECT) \
	X(TYPE, "type", JK_STRING) \
	X(UNRENDERED_CONFIG, "unrendered_config", JK_OBJECT) \
	X(UNRENDERED_DATABASE, "unrendered_database", JK_STRING) \
	X(UNRENDERED_SCHEMA, "unrendered_schema", JK_STRING) \
	X(URL, "url", JK_STRING) \
	X(VERSION, "version", JK_STRING | JK_NUMBER)

typedef enum Field
{
#define FIELD_SYMBOL(symbol, name, kinds) FIELD_##symbol,
	NODE_FIELDS(FIELD_SYMBOL)
#undef FIELD_SYMBOL
	FIELD_COUNT
} Field;
/* clang-format on */

typedef struct DbtNode
{
	Identity identity;
	Str written_id; /* only set if the node has taken another id than its manifest gives it */
	Json json;
	int index; /* among the manifest's nodes */
	NodeKind kind;
	bool enabled; /* false if its config disables it, though it is not in "disabled" */
	uint16 positions[FIELD_COUNT]; /* among the members of json, from 1; 0 if null or missing */
} DbtNode;

/*
 * Fills in all of the node but its index, and raises if a field in NODE_FIELDS is of the wrong
 * kind.  Returns false if its resource_type is none of the expected kinds.
 */
extern bool node_read(DbtNode *node, Identity identity, Json json, NodeKinds expected);

/* These return static strings, as the manifest spells them. */
extern const char *field_name(Field field);
extern const char *resource_type_name(NodeKind kind);

/* The kinds of node that have this resource_type, or 0 if it is unknown. */
extern NodeKinds resource_type_kinds(Str name);

/* A field that is null reads as missing.  Its kind has been checked, but not what is in it. */
static inline Json
node_field(const DbtNode *node, Field field)
{
	return json_value_at(node->json, node->positions[field] - 1);
}

/* It is empty if the field is not set, or is no string. */
static inline Str
node_str(const DbtNode *node, Field field)
{
	return json_str(node_field(node, field));
}

/* Gets a member of a field that is an object, and checks it as check_json does. */
extern Json node_member(const DbtNode *node, Field field, const char *key, JsonKinds allowed);

/* Gets a field that is not in NODE_FIELDS by its name, and checks it as check_json does. */
static inline Json
node_get(const DbtNode *node, const char *key, JsonKinds allowed)
{
	return checked_member(&node->identity, node->json, key, allowed);
}

/*
 * The functions below that return Json raise if the value has another shape than they say.
 * Each may also return a value that is not set, which reads as empty.
 */

/* An array of strings: the package, the folders and the name. */
extern Json node_fqn(const DbtNode *node);

/* An array of unique_ids, from depends_on.nodes.  They may repeat, or name no node. */
extern Json node_parent_ids(const DbtNode *node);

/* An array of strings, or one string.  json_words reads both. */
extern Json node_tags(const DbtNode *node);

/* The columns that the node's YAML documents: an object from each name to an object. */
extern Json node_columns(const DbtNode *node);

/*
 * These take the value of a member of node_columns.  The type is a string, the constraints are
 * an array of objects, and the tags are as in node_tags.
 */
extern Json column_type(const DbtNode *node, Json column);
extern Json column_constraints(const DbtNode *node, Json column);
extern Json column_tags(const DbtNode *node, Json column);

/* The "meta" object of a node or a column: that of its config, or else that at its top. */
extern Json meta_of(const Identity *identity, Json resource);

static inline Json
node_meta(const DbtNode *node)
{
	return meta_of(&node->identity, node->json);
}

/* Lists the SQL of its pre-hooks and then its post-hooks as C strings, with any Jinja in it. */
extern List *node_hooks(const DbtNode *node);

/*
 * The unique_id of the node that a test is about: the one that dbt attaches it to, or else its
 * only parent.  It is not set if there is neither.
 */
extern Json tested_node_id(const DbtNode *test);

/* These fill in dbt's default.  A kind that has no materialization gives an empty string. */
extern Str node_materialization(const DbtNode *node);
extern Str node_access(const DbtNode *node);

extern bool node_is_ephemeral(const DbtNode *node);

/*
 * True for a seed, a snapshot, a model that is not ephemeral, and a test that stores failures.
 */
extern bool node_builds_relation(const DbtNode *node);

/*
 * Can a run add to what an earlier one built?  It can for a snapshot and an incremental model,
 * and may for a materialization of the project's own.
 */
extern bool node_keeps_rows(const DbtNode *node);

/* Is it built by a materialization that does not come with dbt? */
extern bool node_has_custom_materialization(const DbtNode *node);

extern bool node_is_microbatch(const DbtNode *node);
extern bool node_is_versioned(const DbtNode *node);
extern bool node_enforces_contract(const DbtNode *node);

/* Is it a source with a warn_after or an error_after? */
extern bool node_has_freshness_check(const DbtNode *node);

#endif
