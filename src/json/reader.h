/*
 * reader.h
 *		The bytes of a JSON file as jsonb, in one pass.  See the README.
 */
#ifndef DBT_STATE_JSON_READER_H
#define DBT_STATE_JSON_READER_H

#include "utils/jsonb.h"

#include "util/str.h"

/* How deep arrays and objects may be nested.  Each level copies what is in it once. */
#define MAX_JSON_NESTING 1000

/*
 * Reads UTF-8 into a new jsonb, in the database's encoding.  For a fault it raises SQLSTATE
 * 22023, with the file's name, the line and the column, and none of its text.
 */
extern Jsonb *read_json(Str contents, const char *file_name);

#endif
