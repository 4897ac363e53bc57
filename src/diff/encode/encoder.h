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
typedef enum TypeFamily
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
} TypeFamily;

/* Turns the values of one type into cells. */
struct Encoder
{
	EncodeFunction encode;
	TypeFamily family;
	Oid type;			   /* never a domain */
	MemoryContext context; /* that it lives in */
	FmgrInfo output;	   /* set if values are encoded as their text */

	/* For an array's elements, a range's bounds or a record's fields. */
	Encoder **parts;
	int part_count;
	uint64 row_type_identifier; /* of the record that the parts were made for */
};

/*
 * Returns the encoder whose cells users store hashes of.  Every type has one.  It lives in the
 * current memory context.
 */
extern Encoder *encoder_for_type(Oid type);

/*
 * How a comparison encodes one column.  All but the first depart from the cells of stored
 * hashes.  These numbers are sent to other servers, so add new ones at the end.
 */
typedef enum Encoding
{
	ENCODE_BY_VALUE,
	ENCODE_AS_TEXT,			 /* the two types have nothing else in common */
	ENCODE_FLOAT_BITS,		 /* both sides have the same kind of float */
	ENCODE_LEADING_DIGITS,	 /* numerics under a relative tolerance */
	ENCODE_LEADING_DECIMALS, /* numerics under an absolute one */
	ENCODING_COUNT
} Encoding;

/*
 * The part of a tolerance that applies to a column with these types on the two sides.  None
 * applies unless both are numbers, and only the absolute part if both are integers.
 */
extern Tolerance tolerance_for_types(const Oid types[2], Tolerance asked);

/*
 * Chooses an encoding that makes the cells of a column's two types comparable.  The tolerance
 * is the one that tolerance_for_types gave.
 */
extern Encoding encoding_for_types(const Oid types[2], Tolerance tolerance);

/*
 * As encoder_for_type, for a comparison.  An encoding that does not concern the type is
 * ignored.
 */
extern Encoder *encoder_for_column(Oid type, Encoding encoding);

/* Is it the type json, or can it hold values of that type? */
extern bool type_holds_json(Oid type);

/* Takes text in the database's encoding, and writes it as UTF-8. */
extern char *put_text(char *out, Str text);

/* Writes the cell of a value at "out", which needs CELL_ROOM bytes, and returns its end. */
static inline char *
encode(Encoder *encoder, Datum value, bool isnull, char *out)
{
	return isnull ? put_null(out) : encoder->encode(encoder, value, out);
}

/* The same, at the end of a buffer that grows as needed. */
static inline void
append_cell(StringInfo cells, Encoder *encoder, Datum value, bool isnull)
{
	enlargeStringInfo(cells, CELL_ROOM);
	cells->len = (int) (encode(encoder, value, isnull, cells->data + cells->len) - cells->data);
}

#endif
