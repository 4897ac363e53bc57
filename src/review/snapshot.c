/*
 * snapshot.c
 *		A snapshot is compared by its current rows, because CI's has none of prod's history.
 */
#include "postgres.h"

#include "review/snapshot.h"
#include "warehouse/location.h"

/* The name of the column that dbt calls "role" by default.  NULL if the relation lacks it. */
static const char *
bookkeeping_column(const DbtNode *node, TupleDesc columns, const char *role)
{
	Json renamed = json_get(
		node_member(node, FIELD_CONFIG, "snapshot_meta_column_names", JK_OBJECT), role);
	const FormData_pg_attribute *column = find_attribute_named(
		columns, renamed.kind == JK_STRING ? json_str(renamed) : str_from(role));

	return node->kind == NK_SNAPSHOT && column ? NameStr(column->attname) : NULL;
}

List *
bookkeeping_columns(const DbtNode *node, TupleDesc columns)
{
	static const char *const roles[] = {"dbt_scd_id", "dbt_updated_at", "dbt_valid_from",
										"dbt_valid_to", "dbt_is_deleted"};
	List *names = NIL;

	for (Size i = 0; i < lengthof(roles); i++)
	{
		const char *name = bookkeeping_column(node, columns, roles[i]);

		if (name)
			names = lappend(names, pstrdup(name));
	}
	return names;
}

char *
current_rows_filter(const DbtNode *node, TupleDesc columns)
{
	const char *valid_to = bookkeeping_column(node, columns, "dbt_valid_to");
	const char *is_deleted = bookkeeping_column(node, columns, "dbt_is_deleted");
	char *filter;

	if (valid_to == NULL)
		return NULL;
	filter = psprintf("%s IS NULL", quote_identifier(valid_to));

	/*
	 * With dbt_valid_to_current, a current row has a time in the far future in place of NULL.
	 * That config is SQL, which a review does not run.  Two days allow for any time zone.
	 */
	if (json_is_set(json_get(node_field(node, FIELD_CONFIG), "dbt_valid_to_current")))
		filter = psprintf(
			"(%s OR %s OPERATOR(pg_catalog.>) (CURRENT_DATE OPERATOR(pg_catalog.+) 2))", filter,
			quote_identifier(valid_to));

	/* Under hard_deletes: new_record, a deleted row stays current with this mark. */
	if (is_deleted)
		filter = psprintf(
			"%s AND (pg_catalog.lower(%s::pg_catalog.text) OPERATOR(pg_catalog.=) 'true') IS NOT TRUE",
			filter, quote_identifier(is_deleted));
	return filter;
}
