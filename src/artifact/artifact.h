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
	ANY_ARTIFACT /* tells artifact_open to take any; no Artifact has this kind */
} ArtifactKind;

/* A release of dbt, as a number that sorts. */
#define DBT_RELEASE(major, minor, patch) ((major) * 1000000 + (minor) * 1000 + (patch))

/* Which resource of which argument something is, so that an error can say where a field is. */
typedef struct Identity
{
	const char *argument; /* the name of the SQL argument, such as "prod" */
	Str unique_id;		  /* empty for the document itself */
} Identity;

typedef struct Artifact
{
	Identity identity;
	Json root;
	Json metadata;
	ArtifactKind kind;
	int schema_version; /* 12 for "manifest/v12.json" */
	int release;		/* the DBT_RELEASE that wrote it */
	Str invocation_id;	/* empty if it has none */
} Artifact;

/*
 * Reads the metadata.  Raises for a NULL document, and for one that is not an artifact of that
 * kind in a supported schema.  The result points into the document.
 */
extern Artifact artifact_open(const char *argument, const Jsonb *document, ArtifactKind kind);

/* Names a field for a message: field "tags" of "model.shop.orders" in prod. */
extern char *describe_field(const Identity *identity, Str field);

/* Raises that the field is missing, or that it is not of an allowed kind. */
pg_noreturn extern void wrong_json_kind(const Identity *identity, Str field, Json value,
										JsonKinds allowed);

/*
 * Returns the value, and raises unless it is of an allowed kind.  The field names it in the
 * error.
 */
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

/*
 * Gets a member of the object, and checks it as check_json does.  The field is its whole path,
 * for the error, and only the last part is looked up: for "metadata.env", pass the metadata.
 */
extern Json checked_member(const Identity *identity, Json object, const char *field,
						   JsonKinds allowed);

/* The same, but it also raises if the member is null or missing. */
extern Json required_member(const Identity *identity, Json object, const char *field,
							JsonKinds allowed);

/* Returns the container, and raises unless each item in it is of an allowed kind. */
extern Json require_each(const Identity *identity, const char *field, Json container,
						 JsonKinds allowed);

/* Raises unless the value is an ISO 8601 string.  One without an offset is in UTC. */
extern TimestampTz require_timestamp(const Identity *identity, const char *field, Json value);

#endif
