/*
 * nested.h
 *		Cells for values that hold other values.
 */
#ifndef DBT_STATE_NESTED_H
#define DBT_STATE_NESTED_H

#include "diff/encode/encoder.h"

/*
 * Completes the encoder if its type is an array, a record, a range or a multirange.  Returns
 * false for any other type.
 */
extern bool prepare_nested_encoder(Encoder *encoder);

/* Takes the encoder of a record type, and appends a cell for each field. */
extern void append_fields(StringInfo cells, Encoder *encoder, Datum record);

/* The EncodeFunctions of json and jsonb.  A value has the same cell in both types. */
extern char *encode_json(Encoder *encoder, Datum value, char *out);
extern char *encode_jsonb(Encoder *encoder, Datum value, char *out);

#endif
