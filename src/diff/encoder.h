/*
 * encoder.h
 *		From the values of a type to cells.
 */
#ifndef DBT_STATE_ENCODER_H
#define DBT_STATE_ENCODER_H

#include "fmgr.h"

#include "diff/cell.h"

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

extern Encoder *encoder_for_type(Oid type);

/* For a column that has these types on the two sides, such that its cells can be compared. */
extern void encoders_for_pair(const Oid types[2], bool is_tolerant, Encoder *encoders[2]);

/* If not, the values are compared as text. */
extern bool types_are_comparable(const Oid types[2]);
extern bool types_take_tolerance(const Oid types[2]);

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
