/*
 * encoder.h
 *		From the values of a type to cells.
 */
#ifndef DBT_STATE_ENCODER_H
#define DBT_STATE_ENCODER_H

#include "fmgr.h"

#include "diff/encode/cell.h"
#include "diff/encode/tolerance.h"

typedef struct Encoder Encoder;

/* Takes a value that is not NULL.  May leak into the current memory context. */
typedef char *(*EncodeFunction)(Encoder *encoder, Datum value, char *out);

/* The cells of two types of one family are comparable. */
typedef enum Family
{
	FAMILY_NUMBER,
	FAMILY_INSTANT,
	FAMILY_TEXT,
	FAMILY_JSON,
	FAMILY_ARRAY,
	FAMILY_RECORD,
	FAMILY_RANGE,
	FAMILY_MULTIRANGE,
	FAMILY_OWN /* comparable with the same type only */
} Family;

struct Encoder
{
	EncodeFunction encode;
	Family family;
	Oid type; /* never a domain */
	MemoryContext context;
	FmgrInfo output;

	/* For an array's elements, a range's bounds or a record's fields. */
	Encoder **parts;
	int part_count;
	uint64 row_type_identifier; /* of the record that the parts were made for */
};

/* Makes the cells that users store hashes of. */
extern Encoder *encoder_for_type(Oid type);

/* How a comparison departs from that for one column.  Other servers get these numbers. */
typedef enum Encoding
{
	ENCODE_BY_VALUE,
	ENCODE_AS_TEXT,			 /* the two types have nothing else in common */
	ENCODE_FLOAT_BITS,		 /* both sides have the same kind of float */
	ENCODE_LEADING_DIGITS,	 /* numerics under a relative tolerance */
	ENCODE_LEADING_DECIMALS, /* numerics under an absolute one */
	ENCODING_COUNT
} Encoding;

/* The part of a tolerance that applies to a column with these types on the two sides. */
extern Tolerance tolerance_for_types(const Oid types[2], Tolerance asked);

/* One that makes the cells of the two types comparable, under that column's tolerance. */
extern Encoding encoding_for_types(const Oid types[2], Tolerance tolerance);

/* An encoding that does not concern the type is ignored. */
extern Encoder *encoder_for_column(Oid type, Encoding encoding);

/* Is it the type json, or can it hold values of that type? */
extern bool type_holds_json(Oid type);

/* Takes text in the database's encoding. */
extern char *put_text(char *out, Str text);

static inline char *
encode(Encoder *encoder, Datum value, bool isnull, char *out)
{
	return isnull ? put_null(out) : encoder->encode(encoder, value, out);
}

static inline void
append_cell(StringInfo cells, Encoder *encoder, Datum value, bool isnull)
{
	enlargeStringInfo(cells, CELL_ROOM);
	cells->len = (int) (encode(encoder, value, isnull, cells->data + cells->len) - cells->data);
}

#endif
