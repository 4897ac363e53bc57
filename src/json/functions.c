/*
 * functions.c
 *		dbt_state_read_json.
 */
#include "postgres.h"

#include "json/reader.h"
#include "util/call.h"

SQL_FUNCTION(dbt_state_read_json);

Datum
dbt_state_read_json(PG_FUNCTION_ARGS)
{
	const char *file_name = PG_ARGISNULL(1) ? "the file" : optional_text(fcinfo, 1);
	bytea *contents;
	Jsonb *document;

	if (PG_ARGISNULL(0))
		bad_argument(errmsg("cannot read %s as JSON: contents is NULL", file_name));
	contents = PG_GETARG_BYTEA_PP(0);
	document =
		read_json((Str){VARDATA_ANY(contents), (int) VARSIZE_ANY_EXHDR(contents)}, file_name);
	PG_FREE_IF_COPY(contents, 0);
	PG_RETURN_JSONB_P(document);
}
