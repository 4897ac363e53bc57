/*
 * appendix.c
 *		What a reviewer rarely needs, folded: the identical models, and every changed node.
 */
#include "postgres.h"

#include "report/report.h"

char *
list_identical_models(const Document *document, int budget)
{
	Listing listing = listing_create("\n", budget);
	int count = 0;

	foreach_json(model, document->models)
	{
		const char *rows = "";
		char *limits;

		if (!member_is(model.value, "standing", "same"))
			continue;
		count++;
		limits = describe_comparison(model.value);
		if (json_is_set(json_get(model.value, "prod_rows")))
			rows = psprintf(", %s", count_of(count_in(model.value, "prod_rows"), "row"));
		listing_add(&listing, psprintf("- %s%s%s%s", name_span(model.value), rows,
									   limits[0] ? ": " : "", limits));
	}
	return folded_listing(
		psprintf("%s identical",
				 count == 1 ? "1 model is" : psprintf("%s models are", format_count(count))),
		&listing);
}

static bool
is_test(Json node)
{
	return member_is(node, "resource_type", "test") ||
		   member_is(node, "resource_type", "unit_test");
}

/* A row of the table.  Its last cell is empty for a change that no build needs to see. */
static char *
changed_node_row(Json node)
{
	bool is_removed = member_is(node, "change", "removed");
	bool is_impacted = json_get(node, "impacted").kind == JK_TRUE;
	const char *by_dbt = json_get(node, "dbt_detects").kind == JK_TRUE ? "selected" :
						 is_impacted								   ? "missed" :
																		 "";
	const char *change = is_removed ? "removed" : "added";
	List *reasons = NIL;

	if (member_is(node, "change", "modified"))
	{
		change = is_impacted ? "modified" : "docs or labels";
		foreach_json(reason, json_get(node, "reasons"))
			reasons = lappend(reasons, code_span_in_table(json_str(reason.value)));
	}
	return psprintf("| %s | %s | %s | %s |",
					code_span_in_table(json_str(json_get(node, "name"))), change,
					join_words(reasons, ", "), is_removed ? "" : by_dbt);
}

char *
list_changed_nodes(const Document *document, int budget)
{
	Listing listing = listing_create(
		"\n| Node | Change | Reasons | By `state:modified` |\n|---|---|---|---|\n", budget);

	/* Tests are many, so they are the first to be left out. */
	foreach_json(node, document->nodes)
		if (!is_test(node.value))
			listing_add(&listing, changed_node_row(node.value));
	foreach_json(node, document->nodes)
		if (is_test(node.value))
			listing_add(&listing, changed_node_row(node.value));
	return folded_listing(count_of(json_size(document->nodes), "changed node"), &listing);
}
