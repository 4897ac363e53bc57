/*
 * method_property.c
 *		Selecting by what a node says of itself: its tags, config, type and so on.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "select/methods.h"
#include "select/wildcard.h"

bool
matches_tag(const TermSearch *search, const DbtNode *node)
{
	Json tags = node_tags(node);

	foreach_json(tag, tags)
		if (wildcard_match(search->value, json_str(tag.value)))
			return true;
	return tags.kind == JK_STRING && wildcard_match(search->value, json_str(tags));
}

bool
matches_group(const TermSearch *search, const DbtNode *node)
{
	Str group = json_str(node_member(node, FIELD_CONFIG, "group", JK_STRING));

	return group.len > 0 && wildcard_match(search->value, group);
}

void
prepare_access(TermSearch *search)
{
	static const char *const levels[] = {"private", "protected", "public", NULL};

	warn_unless_value(search, levels);
}

bool
matches_access(const TermSearch *search, const DbtNode *node)
{
	return str_equal(search->value, node_access(node));
}

void
prepare_package(TermSearch *search)
{
	if (str_is(search->value, "this") && search->scope->manifest->project_name.len > 0)
		search->value = search->scope->manifest->project_name;
}

bool
matches_package(const TermSearch *search, const DbtNode *node)
{
	return wildcard_match(search->value, node_str(node, FIELD_PACKAGE_NAME));
}

/* For source:, exposure: and the other methods that take a dotted name. */
void
prepare_name(TermSearch *search)
{
	bool is_source = search->kinds == NK_SOURCE;

	search->part_count = str_split(search->value, ".", &search->parts);
	if (search->part_count > (is_source ? 3 : 2))
		bad_argument(errmsg("selector \"%s:%.*s\" has too many dots",
							search->term->method->name, STR_ARGS(search->value)),
					 errhint("Write %s.", is_source ?
											  "SOURCE, SOURCE.TABLE or PACKAGE.SOURCE.TABLE" :
											  "NAME or PACKAGE.NAME"));
}

bool
matches_name(const TermSearch *search, const DbtNode *node)
{
	bool is_source = node->kind == NK_SOURCE;
	Str names[3];
	int count = 0;

	/* Only a name with all its parts starts with the package. */
	if (search->part_count == (is_source ? 3 : 2))
		names[count++] = node_str(node, FIELD_PACKAGE_NAME);
	if (is_source)
		names[count++] = node_str(node, FIELD_SOURCE_NAME);
	names[count++] = node_str(node, FIELD_NAME);

	for (int i = 0; i < Min(count, search->part_count); i++)
		if (!wildcard_match(search->parts[i], names[i]))
			return false;
	return true;
}

void
prepare_config(TermSearch *search)
{
	if (search->term->config_key.len == 0)
		bad_argument(
			errmsg("selector \"config:%.*s\" does not say which config",
				   STR_ARGS(search->value)),
			is_from_dbt2(search->scope->manifest) ?
				errdetail("dbt 2 leaves it out when it writes selectors.yml into a manifest.") :
				0,
			errhint("Name it after a dot, as in \"config.materialized:table\"."));
	search->part_count = str_split(search->term->config_key, ".", &search->parts);
}

/* Follows the parts of the term's config key into a config. */
static Json
value_at_key(const TermSearch *search, Json value)
{
	for (int i = 0; i < search->part_count && json_is_set(value); i++)
	{
		CHECK_FOR_INTERRUPTS();
		value = json_member(value, search->parts[i]);
	}
	return value;
}

/* Text never equals a number, so only a YAML selector can ask for one. */
static bool
config_value_matches(const TermSearch *search, Json value)
{
	if (value.kind & JK_BOOLEAN)
		return str_equal_nocase(search->value, json_scalar_text(value));
	if (value.kind == JK_STRING && str_is(search->term->config_key, "severity"))
		return str_equal_nocase(search->value, json_str(value));
	return json_equal(search->term->typed_value, value);
}

bool
matches_config(const TermSearch *search, const DbtNode *node)
{
	Json value = value_at_key(search, node_field(node, FIELD_CONFIG));

	if (value.kind == JK_MISSING)
		value = value_at_key(search, default_config(node->kind));
	if (value.kind != JK_ARRAY)
		return config_value_matches(search, value);
	foreach_json(element, value)
		if (config_value_matches(search, element.value))
			return true;
	return false;
}

void
prepare_resource_type(TermSearch *search)
{
	/* dbt accepts the last five too, although its graph holds none of them. */
	static const char *const types[] = {
		"model",		  "seed",		   "snapshot", "test",
		"unit_test",	  "source",		   "exposure", "metric",
		"semantic_model", "saved_query",   "function", "analysis",
		"operation",	  "sql_operation", "doc",	   "fixture",
		"group",		  "macro",		   "rpc",	   NULL,
	};

	require_value(search, types);
	search->kinds = resource_type_kinds(search->value);
}

void
prepare_test_type(TermSearch *search)
{
	static const char *const types[] = {"generic", "schema", "data", "singular", "unit", NULL};
	static const NodeKinds kinds[] = {NK_GENERIC_TEST, NK_GENERIC_TEST, NK_DATA_TEST,
									  NK_SINGULAR_TEST, NK_UNIT_TEST};

	/* dbt also takes any piece of "data", "singular" or "unit". */
	for (Size i = choice_index(types, str_from("data")); i < lengthof(kinds); i++)
		if (str_search(str_from(types[i]), search->value) >= 0)
			search->value = str_from(types[i]);
	search->kinds = kinds[require_value(search, types)];
}

bool
matches_test_name(const TermSearch *search, const DbtNode *node)
{
	Json name = node->kind == NK_UNIT_TEST ?
					node_field(node, FIELD_NAME) :
					node_member(node, FIELD_TEST_METADATA, "name", JK_STRING);

	return wildcard_match(search->value, json_str(name));
}

typedef enum VersionChoice
{
	VERSION_LATEST,
	VERSION_PRERELEASE,
	VERSION_OLD,
	VERSION_NONE
} VersionChoice;

void
prepare_version(TermSearch *search)
{
	static const char *const choices[] = {"latest", "prerelease", "old", "none", NULL};

	search->choice = require_value(search, choices);
}

/* Returns false unless the whole text is a number. */
static bool
read_number(Str text, double *number)
{
	char *end;

	*number = strtod(str_to_cstring(text), &end);
	return *end == '\0';
}

/* As numbers if both are, so that 10 comes after 9. */
static bool
version_precedes(Json a, Json b)
{
	double first;
	double second;

	if (!json_is_truthy(a) || !json_is_truthy(b))
		return false;
	if (read_number(json_scalar_text(a), &first) && read_number(json_scalar_text(b), &second))
		return first < second;
	return str_compare(json_scalar_text(a), json_scalar_text(b)) < 0;
}

bool
matches_version(const TermSearch *search, const DbtNode *node)
{
	Json version = node_field(node, FIELD_VERSION);
	Json latest = node_field(node, FIELD_LATEST_VERSION);

	switch ((VersionChoice) search->choice)
	{
		case VERSION_LATEST:
			return json_is_set(version) &&
				   (json_equal(version, latest) ||
					str_equal(json_scalar_text(version), json_scalar_text(latest)));
		case VERSION_PRERELEASE:
			return version_precedes(latest, version);
		case VERSION_OLD:
			return version_precedes(version, latest);
		case VERSION_NONE:
			return !json_is_set(version);
	}
	pg_unreachable();
}
