/*
 * artifact.h
 *		What all of dbt's JSON files share: their metadata, and checked access to fields.
 */
#ifndef DBT_STATE_ARTIFACT_H
#define DBT_STATE_ARTIFACT_H

#include "datatype/timestamp.h"

#include "util/json.h"
#include "compat.h"

typedef enum ArtifactKind
{
	ARTIFACT_MANIFEST,
	ARTIFACT_RUN_RESULTS,
	ARTIFACT_SOURCES,
	ARTIFACT_CATALOG,
	ANY_ARTIFACT /* only to ask for */
} ArtifactKind;

/* A release of dbt, as a number that sorts. */
#define DBT_RELEASE(major, minor, patch) ((major) * 1000000 + (minor) * 1000 + (patch))

/* Which resource of which argument something is, so that an error can say where a field is. */
typedef struct Identity
{
	const char *argument;
	Str unique_id; /* empty for the document itself */
} Identity;

typedef struct Artifact
{
	Identity identity;
	Json root;
	Json metadata;
	ArtifactKind kind;
	int schema_version;
	int release; /* of the dbt that wrote it */
	Str invocation_id;
} Artifact;

/* Raises unless the document is an artifact of that kind, in a supported schema. */
extern Artifact artifact_open(const char *argument, const Jsonb *document, ArtifactKind kind);

/* For a message: says which field of what. */
extern char *describe_field(const Identity *identity, Str field);

pg_noreturn extern void wrong_json_kind(const Identity *identity, Str field, Json value,
										JsonKinds allowed);

/* Raises unless the value is of an allowed kind. */
static inline Json
require_json(const Identity *identity, const char *field, Json value, JsonKinds allowed)
{
	if (!(value.kind & allowed))
		wrong_json_kind(identity, str_from(field), value, allowed);
	return value;
}

/* The same, but the value may also be null or missing. */
static inline Json
check_json(const Identity *identity, const char *field, Json value, JsonKinds allowed)
{
	return json_is_set(value) ? require_json(identity, field, value, allowed) : value;
}

/* The member that the last part of a dotted field name names, checked by check_json. */
extern Json checked_member(const Identity *identity, Json object, const char *field,
						   JsonKinds allowed);
extern Json required_member(const Identity *identity, Json object, const char *field,
							JsonKinds allowed);

/* Raises unless every element or member of the container is of an allowed kind. */
extern Json require_each(const Identity *identity, const char *field, Json container,
						 JsonKinds allowed);

/* An ISO 8601 string.  One without an offset is in UTC. */
extern TimestampTz require_timestamp(const Identity *identity, const char *field, Json value);

#endif
