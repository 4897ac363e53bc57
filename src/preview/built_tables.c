/*
 * built_tables.c
 *		What the relations that prod and CI have built can save a preview.
 */
#include "postgres.h"

#include "access/relation.h"
#include "utils/builtins.h"
#include "utils/relcache.h"

#include "preview/built_tables.h"
#include "util/subtransaction.h"

static const HeldResult *
digests_of_side(BuiltTables *tables, Side side, bool order_matters)
{
	const Location *location = &tables->locations[side];
	const HeldResult *known = tables->digests[side];

	if (tables->state < TABLES_SOUND)
		return NULL;
	if (!tables->was_read[side] || (known && order_matters && !known->has_order))
	{
		const HeldResult *digests = digest_select(
			psprintf("TABLE %s",
					 quote_qualified_identifier(location->local_schema, location->name)),
			order_matters, tables->context);

		tables->digests[side] = digests && !digests->row_security_hides ? digests : NULL;
		tables->was_read[side] = true;
	}
	return tables->digests[side];
}

bool
table_holds(BuiltTables *tables, Side side, const HeldResult *result, bool order_matters)
{
	const HeldResult *table =
		result->row_security_hides ? NULL : digests_of_side(tables, side, order_matters);

	return table && are_interchangeable(table, result, order_matters);
}

bool
are_tables_interchangeable(BuiltTables *tables, bool order_matters)
{
	const HeldResult *prods;

	if (tables->state < TABLES_SOUND)
		return false;
	prods = digests_of_side(tables, PROD, order_matters);
	return prods && table_holds(tables, CI, prods, order_matters);
}

/* The argument of compare_keys. */
typedef struct KeyComparison
{
	const Location *locations;
	bool are_same;
} KeyComparison;

/* Must run in a subtransaction that is rolled back, which releases the locks. */
static void
compare_keys(void *argument)
{
	KeyComparison *comparison = argument;
	Bitmapset *primary_keys[2];
	Bitmapset *unique_columns[2];

	foreach_side(side)
	{
		Relation relation =
			relation_open(find_relation(comparison->locations[side], AccessShareLock), NoLock);

		primary_keys[side] =
			RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_PRIMARY_KEY);
		unique_columns[side] = RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_KEY);
		relation_close(relation, NoLock);
	}
	comparison->are_same = bms_equal(primary_keys[PROD], primary_keys[CI]) &&
						   bms_equal(unique_columns[PROD], unique_columns[CI]);
}

bool
have_same_keys(const Location locations[2])
{
	KeyComparison comparison = {locations, false};

	return try_and_roll_back(compare_keys, &comparison) == NULL && comparison.are_same;
}
