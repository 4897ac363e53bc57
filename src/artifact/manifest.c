/*
 * manifest.c
 *		A manifest.json, with its nodes and macros numbered.
 */
#include "postgres.h"

#include "artifact/manifest.h"
#include "util/alloc.h"
#include "util/spelling.h"

/* Metrics were another thing before this schema, and dbt drops them when it reads one. */
#define FIRST_SCHEMA_WITH_METRICS 10

/* Far enough that a node has arrived in the processor's cache by the time it is read. */
#define NODES_PREFETCHED_AHEAD 2

static const struct
{
	const char *name;
	NodeKinds kinds;
} node_collections[] = {
	{"nodes", NK_IN_NODES},
	{"sources", NK_SOURCE},
	{"exposures", NK_EXPOSURE},
	{"metrics", NK_METRIC},
	{"semantic_models", NK_SEMANTIC_MODEL},
	{"saved_queries", NK_SAVED_QUERY},
	{"unit_tests", NK_UNIT_TEST},
	{"functions", NK_FUNCTION},
};

Json
manifest_collection(const Manifest *manifest, const char *name)
{
	return checked_member(&manifest->artifact.identity, manifest->artifact.root, name,
						  JK_OBJECT);
}

static Identity
identity_in(const Manifest *manifest, Str id)
{
	return (Identity){manifest->artifact.identity.argument, id};
}

/*
 * Deals with a node whose type is not one that its collection holds.  Like dbt 1.12, it only
 * warns of a type in "nodes" that a later release may have added.  Any other is an error.
 */
static void
pass_over_node(const DbtNode *node, const char *collection)
{
	Str type = node_str(node, FIELD_RESOURCE_TYPE);

	if (resource_type_kinds(type) != 0 || strcmp(collection, "nodes") != 0)
		bad_argument(
			errmsg("\"%.*s\" in %s has resource_type \"%.*s\", which does not belong in \"%s\"",
				   STR_ARGS(node->identity.unique_id), node->identity.argument, STR_ARGS(type),
				   collection));
	ereport(WARNING, errmsg("ignoring \"%.*s\" in %s, whose resource_type \"%.*s\" is unknown",
							STR_ARGS(node->identity.unique_id), node->identity.argument,
							STR_ARGS(type)));
}

/* Appends the nodes of one collection.  The caller has made room for them. */
static void
read_node_collection(Manifest *manifest, const char *name, NodeKinds kinds)
{
	Json collection = manifest_collection(manifest, name);

	if (kinds == NK_METRIC && manifest->artifact.schema_version < FIRST_SCHEMA_WITH_METRICS)
		return;

	foreach_json(member, collection)
	{
		DbtNode *node = &manifest->nodes[manifest->node_count];

		json_prefetch(json_value_at(collection, member.index + NODES_PREFETCHED_AHEAD));
		if (!node_read(node, identity_in(manifest, member.key), member.value, kinds))
		{
			pass_over_node(node, name);
			continue;
		}
		node->index = manifest->node_count++;
		if (strmap_add(manifest->node_indexes, member.key, node->index) != node->index)
			bad_argument(errmsg("\"%.*s\" is in two collections of %s", STR_ARGS(member.key),
								node->identity.argument));
	}
}

static void
read_nodes(Manifest *manifest)
{
	int capacity = 0;

	/* A document that lost its nodes must not pass for a project in which nothing changed. */
	required_member(&manifest->artifact.identity, manifest->artifact.root, "nodes", JK_OBJECT);

	for (Size i = 0; i < lengthof(node_collections); i++)
		capacity += json_size(manifest_collection(manifest, node_collections[i].name));
	manifest->nodes = alloc_array(DbtNode, capacity);
	manifest->node_indexes = strmap_create(capacity);
	for (Size i = 0; i < lengthof(node_collections); i++)
		read_node_collection(manifest, node_collections[i].name, node_collections[i].kinds);
}

static void
read_macros(Manifest *manifest)
{
	Json macros = manifest_collection(manifest, "macros");

	manifest->macro_count = json_size(macros);
	manifest->macros = alloc_array(Macro, manifest->macro_count);
	manifest->macro_indexes = strmap_create(manifest->macro_count);
	foreach_json(member, macros)
	{
		Macro *macro = &manifest->macros[member.index];

		macro->identity = identity_in(manifest, member.key);
		macro->index = member.index;
		macro->json = require_json(&macro->identity, "", member.value, JK_OBJECT);
		macro->code =
			json_str(checked_member(&macro->identity, macro->json, "macro_sql", JK_STRING));
		strmap_add(manifest->macro_indexes, member.key, member.index);
	}
}

static Str
metadata_str(const Artifact *artifact, const char *field)
{
	return json_str(checked_member(&artifact->identity, artifact->metadata, field, JK_STRING));
}

static bool
has_macros_of(const Manifest *manifest, const char *package)
{
	for (int i = 0; i < manifest->macro_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (str_is(macro_package(&manifest->macros[i]), package))
			return true;
	}
	return false;
}

/*
 * Some adapters build on another, and fall back on its macros.  Many build on Postgres's, such
 * as those for TimescaleDB and Greenplum, and dbt then loads the package dbt_postgres too.  So
 * the macros must have been read first.
 */
static List *
prefixes_of_adapter(const Manifest *manifest)
{
	Str adapter_type = manifest->adapter_type;
	List *prefixes = list_make1(str_to_cstring(adapter_type));

	if (str_is(adapter_type, "redshift") || str_is(adapter_type, "materialize") ||
		(!str_is(adapter_type, "postgres") && has_macros_of(manifest, "dbt_postgres")))
		prefixes = lappend(prefixes, "postgres");
	else if (str_is(adapter_type, "databricks"))
		prefixes = lappend(prefixes, "spark");
	return lappend(prefixes, "default");
}

Manifest *
manifest_read(const char *argument, const Jsonb *document)
{
	Manifest *manifest = palloc0(sizeof(Manifest));

	manifest->artifact = artifact_open(argument, document, ARTIFACT_MANIFEST);
	manifest->project_name = metadata_str(&manifest->artifact, "metadata.project_name");
	manifest->adapter_type = metadata_str(&manifest->artifact, "metadata.adapter_type");
	read_nodes(manifest);
	read_macros(manifest);
	manifest->adapter_prefixes = prefixes_of_adapter(manifest);
	return manifest;
}

const DbtNode *
manifest_node(const Manifest *manifest, Str id)
{
	int index = strmap_get(manifest->node_indexes, id);

	return index == NOT_FOUND ? NULL : &manifest->nodes[index];
}

const Macro *
manifest_macro(const Manifest *manifest, Str id)
{
	int index = strmap_get(manifest->macro_indexes, id);

	return index == NOT_FOUND ? NULL : &manifest->macros[index];
}

const DbtNode *
same_node_in(const Manifest *manifest, const DbtNode *node)
{
	if (node->index < manifest->node_count &&
		str_equal(manifest->nodes[node->index].identity.unique_id, node->identity.unique_id))
		return &manifest->nodes[node->index];
	return manifest_node(manifest, node->identity.unique_id);
}

const Macro *
same_macro_in(const Manifest *manifest, const Macro *macro)
{
	if (macro->index < manifest->macro_count &&
		str_equal(manifest->macros[macro->index].identity.unique_id, macro->identity.unique_id))
		return &manifest->macros[macro->index];
	return manifest_macro(manifest, macro->identity.unique_id);
}

Json
macro_callee_ids(const Macro *macro)
{
	Json depends_on = checked_member(&macro->identity, macro->json, "depends_on", JK_OBJECT);

	return require_each(
		&macro->identity, "depends_on.macros",
		checked_member(&macro->identity, depends_on, "depends_on.macros", JK_ARRAY), JK_STRING);
}

/* Takes "PACKAGE.NAME" from the unique_id "macro.PACKAGE.NAME". */
static Str
qualified_macro_name(const Macro *macro)
{
	Str id = macro->identity.unique_id;

	return str_rest(id, Min(id.len, str_find(id, '.') + 1));
}

Str
macro_package(const Macro *macro)
{
	Str name = qualified_macro_name(macro);

	return str_slice(name, 0, str_find(name, '.'));
}

Str
macro_name(const Macro *macro)
{
	Str name = qualified_macro_name(macro);

	return str_rest(name, Min(name.len, str_find(name, '.') + 1));
}

bool
is_callable_macro(const Macro *macro)
{
	return str_starts_with(macro->identity.unique_id, str_from("macro."));
}

bool
is_builtin_macro(const Manifest *manifest, const Macro *macro)
{
	Str package = macro_package(macro);

	if (str_equal(package, manifest->project_name))
		return false;

	/*
	 * The adapters for Redshift, Databricks and others build on those for Postgres and Spark.
	 */
	return str_is(package, "dbt") || str_is(package, "dbt_postgres") ||
		   str_is(package, "dbt_spark") ||
		   (str_starts_with(package, str_from("dbt_")) &&
			str_equal(str_rest(package, strlen("dbt_")), manifest->adapter_type));
}

Json
macro_source(const Manifest *manifest, Str id)
{
	const Macro *macro = manifest_macro(manifest, id);

	return macro ? json_of_str(macro->code) : MISSING_JSON;
}

static int
compare_ids(const ListCell *a, const ListCell *b)
{
	StaticAssertStmt(offsetof(DbtNode, identity) == 0 && offsetof(Macro, identity) == 0,
					 "a resource must start with its Identity");
	CHECK_FOR_INTERRUPTS();
	return str_compare(((Identity *) lfirst(a))->unique_id,
					   ((Identity *) lfirst(b))->unique_id);
}

List *
sort_by_id(List *resources)
{
	list_sort(resources, compare_ids);
	return resources;
}

List *
nodes_by_id(const Manifest *manifest, NodeKinds kinds)
{
	List *nodes = NIL;

	foreach_dbt_node(node, manifest, kinds)
		nodes = lappend(nodes, unconstify(DbtNode *, node));
	return sort_by_id(nodes);
}

/* Each id has an array of definitions, since several packages may disable it. */
static Json
disabled_definitions(const Manifest *manifest)
{
	return require_each(&manifest->artifact.identity, "disabled",
						manifest_collection(manifest, "disabled"), JK_ARRAY);
}

List *
manifest_disabled_models(const Manifest *manifest)
{
	List *models = NIL;

	foreach_json(member, disabled_definitions(manifest))
	{
		DbtNode node;

		if (json_size(member.value) > 0 && node_read(&node, identity_in(manifest, member.key),
													 json_value_at(member.value, 0), NK_MODEL))
			models = lappend(models, memcpy(palloc(sizeof(node)), &node, sizeof(node)));
	}
	return models;
}

Str
patch_file(Str patch_path)
{
	Str separator = str_from("://");
	int position = str_search(patch_path, separator);

	return position < 0 ? patch_path : str_rest(patch_path, position + separator.len);
}

/* Appends the resource's own file and its YAML file, unless it comes from a package. */
static List *
append_files(List *files, const Manifest *manifest, Str id, Json resource)
{
	Identity identity = identity_in(manifest, id);
	Str *paths;

	require_json(&identity, "", resource, JK_OBJECT);
	if (!str_equal(json_str(checked_member(&identity, resource, "package_name", JK_STRING)),
				   manifest->project_name))
		return files;

	paths = palloc(2 * sizeof(Str));
	paths[0] = json_str(checked_member(&identity, resource, "original_file_path", JK_STRING));
	paths[1] =
		patch_file(json_str(checked_member(&identity, resource, "patch_path", JK_STRING)));
	return lappend(lappend(files, &paths[0]), &paths[1]);
}

List *
manifest_project_files(const Manifest *manifest)
{
	static const char *const other_collections[] = {"macros", "docs", "groups"};
	List *files = NIL;

	foreach_dbt_node(node, manifest, NK_ANY)
		files = append_files(files, manifest, node->identity.unique_id, node->json);
	for (Size i = 0; i < lengthof(other_collections); i++)
		foreach_json(member, manifest_collection(manifest, other_collections[i]))
			files = append_files(files, manifest, member.key, member.value);
	foreach_json(member, disabled_definitions(manifest))
		foreach_json(definition, member.value)
			files = append_files(files, manifest, member.key, definition.value);
	return files;
}
