/*
 * packing.h
 *		A row of the warehouse as one bytea, and that bytea as values on the engine.
 */
#ifndef DBT_STATE_ENGINE_PACKING_H
#define DBT_STATE_ENGINE_PACKING_H

#include "executor/tuptable.h"
#include "lib/stringinfo.h"

/* In quotes whatever it is, since a later Postgres reserves more words, such as system_user. */
extern char *always_quoted(const char *name);

/* SQL that packs the columns with these names.  It casts each to the type that it has here. */
extern char *packed_row_sql(TupleDesc columns);

/* SQL for the text that a value's type prints, which a cast to text need not give. */
extern char *printed_value_sql(const char *value);

typedef struct Unpacker Unpacker;

/* Lives in the current memory context. */
extern Unpacker *unpacker_create(TupleDesc columns);

/* Reads one packed row at the buffer's cursor.  Its values are in the current memory context.
 */
extern TupleTableSlot *unpack_row(Unpacker *unpacker, StringInfo bytes);

#endif
