/*
 * sides.c
 *		The two versions of a model's rows that are compared.
 */
#include "postgres.h"

#include "access/relation.h"
#include "executor/spi.h"
#include "utils/rel.h"

#include "review/sides.h"
#include "warehouse/location.h"

ModelSides
sides_of_relations(const Oid relids[2])
{
	ModelSides sides = {0};

	foreach_side(side)
	{
		Relation relation = relation_open(relids[side], NoLock);

		sides.relids[side] = relids[side];
		sides.columns[side] = CreateTupleDescCopy(RelationGetDescr(relation));
		relation_close(relation, NoLock);
	}
	return sides;
}

char *
shared_column_name(const ModelSides *sides, Str name)
{
	const FormData_pg_attribute *column = find_attribute_named(sides->columns[CI], name);

	if (column == NULL || SPI_fnumber(sides->columns[PROD], NameStr(column->attname)) <= 0)
		return NULL;
	return pstrdup(NameStr(column->attname));
}

char *
column_name_on_either_side(const ModelSides *sides, Str name)
{
	foreach_side(side)
	{
		const FormData_pg_attribute *column = find_attribute_named(sides->columns[side], name);

		if (column)
			return pstrdup(NameStr(column->attname));
	}
	return NULL;
}

Oid
type_of_column(TupleDesc columns, const char *name)
{
	int number = SPI_fnumber(columns, name);

	Assert(number > 0);
	return TupleDescAttr(columns, number - 1)->atttypid;
}
