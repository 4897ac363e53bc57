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
		listing_add(&listing, psprintf("- %s%s%s%s", name_of(model.value), rows,
									   limits[0] ? ": " : "", limits));
	}
	return folded_listing(
		psprintf("%s identical",
				 count == 1 ? "1 model is" : psprintf("%s models are", format_count(count))),
		&listing);
}

static void
list_nodes(Listing *listing, const Document *document, bool wants_tests)
{
	foreach_json(item, document->nodes)
	{
		Json node = item.value;
		bool is_test = member_is(node, "resource_type", "test") ||
					   member_is(node, "resource_type", "unit_test");
		bool is_modified = member_is(node, "change", "modified");
		bool is_removed = member_is(node, "change", "removed");
		List *reasons = NIL;

		if (is_test != wants_tests)
			continue;
		foreach_json(reason, is_modified ? json_get(node, "reasons") : MISSING_JSON)
			reasons = lappend(reasons, code_span_in_table(json_str(reason.value)));
		listing_add(
			listing,
			psprintf(
				"| %s | %s | %s | %s |", code_span_in_table(json_str(json_get(node, "name"))),
				is_modified ? "modified" :
				is_removed	? "removed" :
							  "added",
				join_words(reasons, ", "),
				is_removed || json_get(node, "dbt_detects").kind == JK_TRUE ? "" : "missed"));
	}
}

char *
list_changed_nodes(const Document *document, int budget)
{
	Listing listing = listing_create(
		"\n| Node | Change | Reasons | By `state:modified` |\n|---|---|---|---|\n", budget);

	/* Tests are many, so they are the first to be left out. */
	list_nodes(&listing, document, false);
	list_nodes(&listing, document, true);
	return folded_listing(count_of(json_size(document->nodes), "changed node"), &listing);
}
