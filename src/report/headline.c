/*
 * headline.c
 *		The first line of a report: the verdict, and what happened to the data.
 */
#include "postgres.h"

#include "report/report.h"

/* By ReviewVerdict.  Scripts take a report that opens with "No " for a pass. */
static const char *const headlines[] = {"Build failed",		   "Differences found",
										"Not fully checked",   "Accepted differences only",
										"No data differences", "No models to compare",
										"No changes"};

StaticAssertDecl(lengthof(headlines) == VERDICT_NO_CHANGES + 1,
				 "each verdict needs a headline");

#define MAX_NAMED_MODELS 3

/* The kinds of finding that the line counts, before and after what it says of the data. */
typedef struct CountedKind
{
	FindingKind kind;
	const char *noun;
	const char *predicate;
} CountedKind;

static const CountedKind failures[] = {
	{FINDING_NODE_FAILED, "node", " failed"},
	{FINDING_BROKEN, "node", " would fail"},
	{FINDING_STEP_FAILED, "step", " failed"},
	{FINDING_DEFERRAL_PROBLEM, "parent", " cannot be read"},
};

static const CountedKind consequences[] = {
	{FINDING_MODEL_ADDED, "model", " added"},
	{FINDING_MODEL_REMOVED, "model", " removed"},
	{FINDING_MODEL_NOW_EPHEMERAL, "model", " turned ephemeral"},
	{FINDING_MODEL_MOVED, "model", " built under another name"},
	{FINDING_CONTRACT_BROKEN, "contract", " broken"},
	{FINDING_NEEDS_REFRESH, "model", " to refresh"},
	{FINDING_HISTORY_LOST, "model", " losing history"},
	{FINDING_CHECK_LOOSENED, "model", " compared less strictly than before"},
	{FINDING_AUDIT_ERROR, "node", " with a new audit error"},
};

/* Appends a phrase such as "2 nodes failed", unless the count is 0. */
static List *
add_fact(List *facts, int64 count, const char *noun, const char *predicate)
{
	return count > 0 ? lappend(facts, psprintf("%s%s", count_of(count, noun), predicate)) :
					   facts;
}

/* Several findings of one kind on one node count once. */
static List *
add_counts(List *facts, const Document *document, const CountedKind *kinds, int kind_count)
{
	for (const CountedKind *counted = kinds; counted < kinds + kind_count; counted++)
	{
		StrMap *subjects = strmap_create(0);
		ListCell *cell;

		foreach(cell, document->findings)
		{
			const Finding *finding = lfirst(cell);

			CHECK_FOR_INTERRUPTS();
			if (finding->kind == counted->kind)
				strmap_add(subjects, str_from(finding->name ? finding->name : finding->cause),
						   0);
		}
		facts = add_fact(facts, list_length(strmap_keys(subjects)), counted->noun,
						 counted->predicate);
	}
	return facts;
}

static bool
has_finding(const Document *document, FindingKind kind)
{
	ListCell *cell;

	foreach(cell, document->findings)
		if (((const Finding *) lfirst(cell))->kind == kind)
			return true;
	return false;
}

/* How many models are proven to keep their data, with nothing left unchecked. */
static int
count_unchanged_models(const Document *document)
{
	StrMap *unchecked = document->not_fully_checked;
	int count = 0;

	foreach_json(id, json_get(document->root, "spared"))
		count += strmap_get(unchecked, json_str(id.value)) == NOT_FOUND;
	foreach_json(model, document->models)
		count +=
			(member_is(model.value, "standing", "same") ||
			 member_is(model.value, "standing", "data_moved")) &&
			strmap_get(unchecked, json_str(json_get(model.value, "unique_id"))) == NOT_FOUND;
	return count;
}

/* The edited ones come first, since the line names only a few. */
static List *
models_that_differ(const Document *document)
{
	List *edited = NIL;
	List *below = NIL;

	foreach_json(model, document->models)
	{
		Str id = json_str(json_get(model.value, "unique_id"));
		List **names = json_is_set(node_with_id(document, id)) ? &edited : &below;

		if (member_is(model.value, "standing", "differs"))
			*names = lappend(*names, str_to_cstring(json_str(json_get(model.value, "name"))));
	}
	return list_concat(edited, below);
}

void
append_headline(StringInfo out, const Document *document)
{
	StrMap *unchecked = document->not_fully_checked;
	List *facts = add_counts(NIL, document, failures, lengthof(failures));
	List *different = models_that_differ(document);
	int64 rows_left_out = 0;

	foreach_json(model, document->models)
		rows_left_out += count_in(model.value, "prod_outside_window") +
						 count_in(model.value, "ci_outside_window");
	if (different != NIL)
		facts = lappend(
			facts, psprintf("the data changes in %s", code_spans(different, MAX_NAMED_MODELS)));
	facts = add_counts(facts, document, consequences, lengthof(consequences));
	facts = add_fact(facts, list_length(strmap_keys(unchecked)), "model", " not fully checked");
	facts = add_fact(facts, count_unchanged_models(document), "model",
					 " with the same data as before");
	facts = add_fact(facts, rows_left_out, "row", " left out by the window");
	if (has_finding(document, FINDING_ONLY_PREVIEWED))
		facts = lappend(facts, "a preview, so dbt's tests have not run");
	if (facts == NIL)
		facts = list_make1(verdict_passes(document->verdict) ? "no model's data can change" :
															   "see below");

	appendStringInfo(out, "**%s:** %s.\n", headlines[document->verdict],
					 join_words(facts, "; "));
}
