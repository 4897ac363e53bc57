/*
 * rules_documentation.c
 *		The rules on descriptions.
 */
#include "postgres.h"

#include "audit/rule_functions.h"

void
examine_description(Check *check, const DbtNode *node)
{
	if (!facts_of(check->project, node)->is_described)
		report_finding(check, node, NIL);
}

/* The state holds the sources that have been reported. */
void
prepare_source_description(Check *check)
{
	check->state = strmap_create(0);
}

/* A manifest has no node for a source as a whole, so the first of its tables stands for it. */
void
examine_source_description(Check *check, const DbtNode *table)
{
	Str name = node_str(table, FIELD_SOURCE_NAME);
	Str key;
	AuditFinding *finding;

	if (has_text(node_get(table, "source_description", JK_STRING)))
		return;
	key = str_from(
		psprintf("%.*s.%.*s", STR_ARGS(node_str(table, FIELD_PACKAGE_NAME)), STR_ARGS(name)));
	if (strmap_add(check->state, key, table->index) != table->index)
		return;

	/* The key is the source's, because another of its tables may come first in the baseline. */
	finding = report_finding(check, table, NIL);
	finding->key = key;
	finding->note = str_to_cstring(name);
}

void
examine_column_descriptions(Check *check, const DbtNode *node)
{
	List *columns = NIL;

	foreach_json(column, node_columns(node))
		if (!is_column_described(node, column.value))
			columns = relate_word(columns, column.key);
	report_if_related(check, node, sorted_once(columns));
}
