/*
 * shape.c
 *		The algebra of formulas and rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analysis/shape.h"

/* Bounds the work of each join, however long the chain of queries behind it. */
#define MAX_MOVABLE_FILTERS 32

/* A RowPath must still hold one more side, and the 1 above it. */
#define MAX_PATH_LENGTH 62

/* The number of joins on the path. */
static int
path_length(RowPath path)
{
	Assert(path != NEEDS_NO_ROW);
	return pg_leftmost_one_pos64(path);
}

/* The smallest part of the joined row that holds both. */
static RowPath
common_path(RowPath a, RowPath b)
{
	RowPath end;

	if (a == NEEDS_NO_ROW || a == b)
		return b;
	if (b == NEEDS_NO_ROW)
		return a;

	/* Keep the low bits in which they agree, but no more than the shorter one has. */
	end = (RowPath) 1 << Min(pg_rightmost_one_pos64(a ^ b), path_length(Min(a, b)));
	return end | (a & (end - 1));
}

/* Of a value that gains a part.  What is computed from a copy is no longer one. */
static ValueKind
kind_made_from(ValueKind whole, ValueKind part)
{
	return Max(whole, part == VALUE_COPY ? VALUE_DERIVED : part);
}

/* The shared path stays outside the term, so the result is the same before and after a join. */
SqlValue
value_apply(Fingerprint operation, const SqlValue *arguments, int count)
{
	SqlValue result = constant_value(operation);
	int shared_length = 0;

	for (int i = 0; i < count; i++)
		result.formula.path = common_path(result.formula.path, arguments[i].formula.path);
	if (result.formula.path != NEEDS_NO_ROW)
		shared_length = path_length(result.formula.path);

	for (int i = 0; i < count; i++)
	{
		Formula within = arguments[i].formula;

		within.path >>= shared_length;
		result.formula.term = mix(result.formula.term, formula_fingerprint(within));
		result.kind = kind_made_from(result.kind, arguments[i].kind);
		result.reads = reads_union(result.reads, arguments[i].reads);
	}
	return result;
}

void
value_absorb(SqlValue *whole, SqlValue part)
{
	Assert(whole->formula.path == NEEDS_WHOLE_ROW);
	whole->formula.term = mix(whole->formula.term, formula_fingerprint(part.formula));
	whole->kind = kind_made_from(whole->kind, part.kind);
	whole->reads = reads_union(whole->reads, part.reads);
}

SqlValue
value_wrap(SqlValue value, Fingerprint wrapper)
{
	value.formula =
		(Formula){mix(wrapper, formula_fingerprint(value.formula)), NEEDS_WHOLE_ROW};
	return value;
}

Formula
formula_in_join(Formula formula, JoinSide side)
{
	if (formula.path == NEEDS_NO_ROW)
		return formula;
	if (path_length(formula.path) == MAX_PATH_LENGTH)
		formula = (Formula){mix(fingerprint_of("deep path"), formula_fingerprint(formula)),
							NEEDS_WHOLE_ROW};
	formula.path = formula.path << 1 | side;
	return formula;
}

Rows
one_row(void)
{
	return (Rows){.unfiltered = fingerprint_of("one row")};
}

bool
is_one_row(const Rows *rows)
{
	return rows->filter_count == 0 && fingerprint_equal(rows->unfiltered, one_row().unfiltered);
}

Fingerprint
rows_fingerprint(const Rows *rows)
{
	Fingerprint filters = NO_FINGERPRINT;

	for (int i = 0; i < rows->filter_count; i++)
		filters = fingerprint_sum(filters, formula_fingerprint(rows->filters[i]));
	return mix(rows->unfiltered, filters);
}

void
rows_transform(Rows *rows, Fingerprint step)
{
	rows->unfiltered = mix(step, rows_fingerprint(rows));
	rows->filters = NULL;
	rows->filter_count = 0;
}

void
rows_filter(Rows *rows, Formula condition)
{
	Formula *filters;

	if (rows->filter_count == MAX_MOVABLE_FILTERS)
		rows_transform(rows, fingerprint_of("filtered"));
	filters = palloc(sizeof(Formula) * (rows->filter_count + 1));
	for (int i = 0; i < rows->filter_count; i++)
		filters[i] = rows->filters[i];
	filters[rows->filter_count++] = condition;
	rows->filters = filters;
}

SqlValue
rows_as_value(const Rows *rows)
{
	SqlValue value = row_value(rows_fingerprint(rows), VALUE_CONSTANT);

	value.reads = rows->reads;
	return value;
}

SqlValue
order_as_value(const Rows *rows)
{
	SqlValue value = row_value(rows->order, VALUE_CONSTANT);

	value.reads = rows->order_reads;
	return value;
}

void
rows_disturb_order(Rows *rows, SqlValue step)
{
	if (!is_ordered(rows))
		return;
	rows->order = mix(rows->order, formula_fingerprint(step.formula));
	rows->order_reads = reads_union(rows->order_reads, step.reads);
}

void
rows_merge_order(Rows *rows, const Rows *left, const Rows *right)
{
	rows->order =
		is_ordered(left) || is_ordered(right) ? mix(left->order, right->order) : NO_FINGERPRINT;
	rows->order_reads = reads_union(left->order_reads, right->order_reads);
}

Shape *
shape_create(Rows rows, int column_count)
{
	Shape *shape = palloc(sizeof(Shape));

	*shape = (Shape){.rows = rows,
					 .columns = palloc0(sizeof(ShapeColumn) * column_count),
					 .column_count = column_count};
	return shape;
}

/* NULL if the size is 0. */
static const void *
copy_of(const void *items, Size size)
{
	return size > 0 ? memcpy(palloc(size), items, size) : NULL;
}

Shape *
shape_copy(const Shape *shape)
{
	Shape *copy = shape_create(shape->rows, shape->column_count);
	Rows *rows = &copy->rows;

	rows->filters = copy_of(rows->filters, sizeof(Formula) * rows->filter_count);
	rows->key = copy_of(rows->key, sizeof(KeyPart) * rows->key_length);
	rows->reads = rows->order_reads = NULL;
	copy->is_drawn_at_each_read = shape->is_drawn_at_each_read;
	for (int i = 0; i < shape->column_count; i++)
	{
		copy->columns[i] = shape->columns[i];
		copy->columns[i].name = pstrdup(shape->columns[i].name);
		copy->columns[i].value.reads = NULL;
	}
	return copy;
}

Fingerprint
shape_fingerprint(const Shape *shape)
{
	Fingerprint whole = mix(rows_fingerprint(&shape->rows), shape->rows.order);

	for (int i = 0; i < shape->column_count; i++)
	{
		const ShapeColumn *column = &shape->columns[i];

		whole = mix(mix_text(whole, column->name), formula_fingerprint(column->value.formula));
		whole = mix_int(mix_int(whole, column->type), column->typmod);
		whole = mix_int(whole, column->collation);
	}
	return whole;
}

const ShapeColumn *
shape_column(const Shape *shape, const char *name)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < shape->column_count; i++)
		if (strcmp(shape->columns[i].name, name) == 0)
			return &shape->columns[i];
	return NULL;
}

/* It goes by its name, because dbt may swap another table in between two looks at it. */
Shape *
relation_shape(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	Fingerprint name = fingerprint_of("relation");
	int attribute_count = 0;
	Shape *shape;

	if (HeapTupleIsValid(tuple))
	{
		Form_pg_class relation = (Form_pg_class) GETSTRUCT(tuple);

		name = mix_text(mix_int(name, relation->relnamespace), NameStr(relation->relname));
		attribute_count = relation->relnatts;
		ReleaseSysCache(tuple);
	}

	shape = shape_create((Rows){.unfiltered = name}, attribute_count);
	shape->column_count = 0;
	for (int number = 1; number <= attribute_count; number++)
	{
		Form_pg_attribute attribute;

		tuple = SearchSysCacheAttNum(relid, (int16) number);
		if (!HeapTupleIsValid(tuple))
			continue;
		attribute = (Form_pg_attribute) GETSTRUCT(tuple);
		shape->columns[shape->column_count++] =
			(ShapeColumn){pstrdup(NameStr(attribute->attname)), attribute->atttypid,
						  attribute->atttypmod, attribute->attcollation,
						  row_value(mix_text(name, NameStr(attribute->attname)), VALUE_COPY)};
		ReleaseSysCache(tuple);
	}
	return shape;
}
