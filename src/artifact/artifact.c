/*
 * artifact.c
 *		Recognizing dbt's JSON files, and checking the fields read from them.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "artifact/artifact.h"
#include "util/errors.h"

static const struct
{
	const char *schema_name;
	const char *file_name;
	int oldest_schema;
	int newest_schema;
} artifact_kinds[] = {
	[ARTIFACT_MANIFEST] = {"manifest", "manifest.json", 7, 12},
	[ARTIFACT_RUN_RESULTS] = {"run-results", "run_results.json", 4, 6},
	[ARTIFACT_SOURCES] = {"sources", "sources.json", 3, 3},
	[ARTIFACT_CATALOG] = {"catalog", "catalog.json", 1, 1},
};

/* Spells a set of kinds for a message, as in "a string or an array". */
static const char *
describe_kinds(JsonKinds kinds)
{
	static const struct
	{
		JsonKinds kinds;
		const char *description;
	} descriptions[] = {
		{JK_STRING, "a string"}, {JK_NUMBER, "a number"},  {JK_BOOLEAN, "a boolean"},
		{JK_ARRAY, "an array"},	 {JK_OBJECT, "an object"}, {JK_NULL, "null"},
	};
	StringInfoData text;

	initStringInfo(&text);
	for (Size i = 0; i < lengthof(descriptions); i++)
		if (kinds & descriptions[i].kinds)
			appendStringInfo(&text, "%s%s", text.len > 0 ? " or " : "",
							 descriptions[i].description);
	return text.data;
}

char *
describe_field(const Identity *identity, Str field)
{
	if (identity->unique_id.len == 0)
		return psprintf("field \"%.*s\" of %s", STR_ARGS(field), identity->argument);
	if (field.len == 0)
		return psprintf("\"%.*s\" in %s", STR_ARGS(identity->unique_id), identity->argument);
	return psprintf("field \"%.*s\" of \"%.*s\" in %s", STR_ARGS(field),
					STR_ARGS(identity->unique_id), identity->argument);
}

void
wrong_json_kind(const Identity *identity, Str field, Json value, JsonKinds allowed)
{
	if (value.kind == JK_MISSING)
		bad_argument(errmsg("%s is missing", describe_field(identity, field)));
	bad_argument(errmsg("%s must be %s, not %s", describe_field(identity, field),
						describe_kinds(allowed), describe_kinds(value.kind)));
}

/* Looks up the part of the field's path that follows its last dot. */
static Json
member_named_last(Json object, const char *field)
{
	const char *dot = strrchr(field, '.');

	return json_get(object, dot ? dot + 1 : field);
}

Json
checked_member(const Identity *identity, Json object, const char *field, JsonKinds allowed)
{
	return check_json(identity, field, member_named_last(object, field), allowed);
}

Json
required_member(const Identity *identity, Json object, const char *field, JsonKinds allowed)
{
	return require_json(identity, field, member_named_last(object, field), allowed);
}

Json
require_each(const Identity *identity, const char *field, Json container, JsonKinds allowed)
{
	foreach_json(item, container)
	{
		if (item.value.kind & allowed)
			continue;
		wrong_json_kind(identity,
						str_from(container.kind == JK_ARRAY ?
									 psprintf("%s[%d]", field, item.index) :
									 psprintf("%s.%.*s", field, STR_ARGS(item.key))),
						item.value, allowed);
	}
	return container;
}

/*
 * Returns false for text that is no timestamp.  No setting of the session changes the result.
 */
static bool
parse_timestamp(Str text, TimestampTz *result)
{
	const int date_length = sizeof("YYYY-MM-DD") - 1;
	char *cstring = str_to_cstring(text);
	char workspace[MAXDATELEN + MAXDATEFIELDS];
	char *fields[MAXDATEFIELDS];
	int field_types[MAXDATEFIELDS];
	int field_count;
	int type;
	int offset;
	struct pg_tm tm;
	fsec_t fraction;

	/* Only this shape reads the same under every DateStyle. */
	if (text.len < date_length || strspn(cstring, "0123456789") != 4 || cstring[4] != '-')
		return false;
	if (ParseDateTime(cstring, workspace, sizeof(workspace), fields, field_types, MAXDATEFIELDS,
					  &field_count) != 0 ||
		decode_datetime(fields, field_types, field_count, &type, &tm, &fraction, &offset) != 0)
		return false;

	/* Without an offset of its own, the decoder has filled in the session's. */
	if (!str_has_any(str_rest(text, date_length), "Zz+-"))
		offset = 0;
	return type == DTK_DATE && tm2timestamp(&tm, fraction, &offset, result) == 0;
}

TimestampTz
require_timestamp(const Identity *identity, const char *field, Json value)
{
	Str text = json_str(require_json(identity, field, value, JK_STRING));
	TimestampTz result;

	if (!parse_timestamp(text, &result))
		bad_argument(errmsg("%s is not an ISO 8601 timestamp: \"%.*s\"",
							describe_field(identity, str_from(field)), STR_ARGS(text)));
	return result;
}

/* Consumes leading digits.  The value stops at 999, the most that DBT_RELEASE holds. */
static int
take_number(Str *text)
{
	int number = 0;

	for (; text->len > 0 && isdigit((unsigned char) text->data[0]); *text = str_rest(*text, 1))
	{
		CHECK_FOR_INTERRUPTS();
		number = Min(999, number * 10 + (text->data[0] - '0'));
	}
	return number;
}

/* Reads "1.9.4" or "2.0.0-beta.1" as a DBT_RELEASE.  A part that is left out counts as 0. */
static int
read_release(const Artifact *artifact)
{
	Str version = json_str(required_member(&artifact->identity, artifact->metadata,
										   "metadata.dbt_version", JK_STRING));
	Str rest = version;
	int parts[3];

	for (Size i = 0; i < lengthof(parts); i++)
	{
		parts[i] = take_number(&rest);
		if (str_starts_with(rest, str_from(".")))
			rest = str_rest(rest, 1);
	}
	if (version.len == 0 || !isdigit((unsigned char) version.data[0]))
		bad_argument(errmsg("field \"metadata.dbt_version\" of %s is not a version: \"%.*s\"",
							artifact->identity.argument, STR_ARGS(version)));
	return DBT_RELEASE(parts[0], parts[1], parts[2]);
}

/*
 * Sets the kind and the schema's version from a URL that ends like "manifest/v12.json".
 * Returns false if it names no kind that is known.
 */
static bool
read_schema(Artifact *artifact, Str url)
{
	for (Size kind = 0; kind < lengthof(artifact_kinds); kind++)
	{
		Str marker = str_from(psprintf("/%s/v", artifact_kinds[kind].schema_name));
		int position = str_search(url, marker);

		if (position >= 0)
		{
			Str version = str_rest(url, position + marker.len);

			artifact->kind = (ArtifactKind) kind;
			artifact->schema_version = take_number(&version);
			return true;
		}
	}
	return false;
}

static void
check_schema_version(const Artifact *artifact)
{
	int oldest = artifact_kinds[artifact->kind].oldest_schema;
	int newest = artifact_kinds[artifact->kind].newest_schema;

	if (artifact->schema_version < oldest || artifact->schema_version > newest)
		bad_argument(errmsg("%s is a %s of schema v%d, which is not supported",
							artifact->identity.argument,
							artifact_kinds[artifact->kind].file_name, artifact->schema_version),
					 errdetail("The oldest supported schema is v%d and the newest is v%d.",
							   oldest, newest));
}

Artifact
artifact_open(const char *argument, const Jsonb *document, ArtifactKind kind)
{
	const char *file_name = kind == ANY_ARTIFACT ? "artifact" : artifact_kinds[kind].file_name;
	Artifact artifact = {.identity = {argument, {"", 0}}};
	Json url;

	if (document == NULL)
		bad_argument(errmsg("%s must be a dbt %s, not NULL", argument, file_name));

	artifact.root = json_root(document);
	if (artifact.root.kind != JK_OBJECT)
		bad_argument(
			errmsg("%s must be a dbt %s, not %s", argument, file_name,
				   artifact.root.kind == JK_NULL ? "a JSON null" :
												   describe_kinds(artifact.root.kind)),
			artifact.root.kind == JK_STRING ?
				errhint(
					"Cast the contents of the file with ::jsonb; to_jsonb() only quotes them.") :
				0);

	artifact.metadata =
		checked_member(&artifact.identity, artifact.root, "metadata", JK_OBJECT);
	url = checked_member(&artifact.identity, artifact.metadata, "metadata.dbt_schema_version",
						 JK_STRING);
	if (!read_schema(&artifact, json_str(url)))
		bad_argument(errmsg("%s is not a dbt %s", argument, file_name),
					 json_is_set(url) ?
						 errdetail("Its schema is \"%.*s\".", STR_ARGS(json_str(url))) :
						 errdetail("It has no field \"metadata.dbt_schema_version\"."));
	if (kind != ANY_ARTIFACT && artifact.kind != kind)
		bad_argument(errmsg("%s must be a dbt %s, not a %s", argument, file_name,
							artifact_kinds[artifact.kind].file_name));
	check_schema_version(&artifact);

	artifact.release = read_release(&artifact);
	artifact.invocation_id = json_str(checked_member(&artifact.identity, artifact.metadata,
													 "metadata.invocation_id", JK_STRING));
	return artifact;
}
