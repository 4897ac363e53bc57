/*
 * shape.h
 *		What a relation is made of: which rows it has, and a formula for each column.
 *
 * Two relations whose rows have one fingerprint have the same rows, and in those rows two
 * columns with one formula hold the same values.  See README.md.
 */
#ifndef DBT_STATE_SHAPE_H
#define DBT_STATE_SHAPE_H

#include "analysis/fingerprint.h"
#include "analysis/reads.h"

/*
 * The way from a joined row down to the part of it that a formula needs.  It has one bit, a
 * JoinSide, for each join on the way, with the outermost join in the lowest bit.  A 1 above
 * those bits marks the end.
 */
typedef uint64 RowPath;

#define NEEDS_NO_ROW ((RowPath) 0)
#define NEEDS_WHOLE_ROW ((RowPath) 1)

typedef enum JoinSide
{
	LEFT_OF_JOIN,
	RIGHT_OF_JOIN
} JoinSide;

/* A function from a row to a value. */
typedef struct Formula
{
	Fingerprint term; /* what it computes */
	RowPath path;	  /* from which part of the row */
} Formula;

/* In rising order: what is made of several values is of the highest of their kinds. */
typedef enum ValueKind
{
	VALUE_CONSTANT, /* it reads no column */
	VALUE_COPY,		/* an input column as it is */
	VALUE_DERIVED,
	VALUE_VOLATILE /* the clock or chance has a part in it */
} ValueKind;

typedef struct SqlValue
{
	Formula formula;
	ValueKind kind;
	Reads *reads; /* beyond those of the rows that it belongs to */
} SqlValue;

/* One of the values that together tell a relation's rows apart. */
typedef struct KeyPart
{
	Formula formula;
	Oid equality; /* the operator by which no two rows agree */
	Oid collation;
} KeyPart;

/* Which rows a relation has.  Copies of the struct share its arrays, so those never change. */
typedef struct Rows
{
	Fingerprint unfiltered; /* of the rows before the filters below */
	const Formula *filters; /* kept apart, so that it does not matter where each was applied */
	int filter_count;
	const KeyPart *key; /* NULL if none is known */
	int key_length;
	Reads *reads; /* the input columns that decide the rows */

	Fingerprint order; /* NO_FINGERPRINT if no ORDER BY has a part in it */
	Reads *order_reads;
} Rows;

typedef struct ShapeColumn
{
	const char *name;
	Oid type;
	int32 typmod;
	Oid collation;
	SqlValue value;
} ShapeColumn;

typedef struct Shape
{
	Rows rows;
	ShapeColumn *columns;
	int column_count;
	bool is_drawn_at_each_read; /* as a view is that calls random() */
} Shape;

static inline Fingerprint
formula_fingerprint(Formula formula)
{
	return mix_int(formula.term, (int64) formula.path);
}

static inline bool
formula_equal(Formula a, Formula b)
{
	return a.path == b.path && fingerprint_equal(a.term, b.term);
}

static inline SqlValue
constant_value(Fingerprint term)
{
	return (SqlValue) {.formula = {term, NEEDS_NO_ROW}, .kind = VALUE_CONSTANT};
}

/*
 * Begins a value that means something only for the rows at hand.  Add its parts with
 * value_absorb.
 */
static inline SqlValue
row_value(Fingerprint term, ValueKind kind)
{
	return (SqlValue) {.formula = {term, NEEDS_WHOLE_ROW}, .kind = kind};
}

/* The result of an operation that looks at nothing but its arguments. */
extern SqlValue value_apply(Fingerprint operation, const SqlValue *arguments, int count);

/* Makes one more value a part of a row_value. */
extern void value_absorb(SqlValue *whole, SqlValue part);

/* The same values under a formula that agrees only with those that were wrapped alike. */
extern SqlValue value_wrap(SqlValue value, Fingerprint wrapper);

/* A formula for one side's rows, as a formula for the joined rows. */
extern Formula formula_in_join(Formula formula, JoinSide side);

/* The rows of a SELECT without FROM, or of an aggregate without GROUP BY. */
extern Rows one_row(void);

/* Is it proved that there is exactly one? */
extern bool is_one_row(const Rows *rows);

/* Of which rows there are.  Their order is not in it, nor that of the filters. */
extern Fingerprint rows_fingerprint(const Rows *rows);

/* Keeps only the rows that meet the condition.  The caller adds what it reads. */
extern void rows_filter(Rows *rows, Formula condition);

/* Puts the rows through a step that no filter can be moved across. */
extern void rows_transform(Rows *rows, Fingerprint step);

/* The rows as a value, for what depends on all of them, and perhaps on their order. */
extern SqlValue rows_as_value(const Rows *rows);
extern SqlValue order_as_value(const Rows *rows);

/* Does any ORDER BY have a part in the order of the rows? */
static inline bool
is_ordered(const Rows *rows)
{
	return !fingerprint_equal(rows->order, NO_FINGERPRINT);
}

/* For a step after which the key may no longer tell the rows apart. */
static inline void
rows_forget_key(Rows *rows)
{
	rows->key = NULL;
	rows->key_length = 0;
}

/* For a step that keeps the rows, but perhaps not an order that they were given. */
extern void rows_disturb_order(Rows *rows, SqlValue step);

/* The order of rows that come from two relations. */
extern void rows_merge_order(Rows *rows, const Rows *left, const Rows *right);

/* The columns are zeroed, for the caller to fill. */
extern Shape *shape_create(Rows rows, int column_count);

/* Copies all of it but the Reads. */
extern Shape *shape_copy(const Shape *shape);

/* Of its rows, their order, and every column with its name. */
extern Fingerprint shape_fingerprint(const Shape *shape);

/* The first column of that name, or NULL. */
extern const ShapeColumn *shape_column(const Shape *shape, const char *name);

/*
 * Of a table or view of the catalog, without its dropped columns.  It takes no lock, and a
 * relation that has gone has no columns.
 */
extern Shape *relation_shape(Oid relid);

#endif
