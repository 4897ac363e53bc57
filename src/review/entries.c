/*
 * entries.c
 *		What a review keeps of each model once it has compared and judged it.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "review/blame.h"
#include "review/entries.h"
#include "review/origins.h"
#include "util/json_builder.h"

/* Rows outside the window count as differing, unless they are excused. */
static float8
share_that_differs(const DiffSummary *summary)
{
	int64 rows = Max(summary->rows[PROD] + summary->unexcused[PROD],
					 summary->rows[CI] + summary->unexcused[CI]);
	int64 identical = summary->rows_by_status[ROW_IDENTICAL];

	if (summary->status == DIFF_IDENTICAL || summary->status == DIFF_NO_OVERLAP)
		return 0;
	return rows > identical ? (float8) (rows - identical) / (float8) rows :
							  SIZE_OF_COLUMN_CHANGE;
}

/*
 * Would a preview add to the comparison?  It can clear a model whose tables differ.  For one
 * that passes only on an excuse, it looks at the rows that the excuse covers.
 */
static bool
can_rerun_decide(const Review *review, const ModelResult *result, Standing standing)
{
	if (result->is_previewed || standing == STANDING_UNCHECKED)
		return false;
	if (!is_affected(review->impact, result->node))
		return standing == STANDING_DIFFERS && review->built != NULL;
	return standing != STANDING_SAME || result->summary.outside[CI] > 0 ||
		   review->other_settings != NIL;
}

static int
compare_cstrings(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

static char *
describe_columns_in_ci(const DiffSummary *summary)
{
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, summary->columns->all)
	{
		const Column *column = lfirst(cell);

		if (column->numbers[CI] != 0)
			columns = lappend(columns, psprintf("%s %s", quote_identifier(column->name),
												column->type_names[CI]));
	}
	list_sort(columns, compare_cstrings);
	return join_words(columns, ", ");
}

static bool
has_finding(const ModelEntry *entry, FindingKind kind)
{
	ListCell *cell;

	foreach(cell, entry->findings)
		if (((const Finding *) lfirst(cell))->kind == kind)
			return true;
	return false;
}

ModelEntry *
entry_of_result(const Judgement *judgement, const ModelResult *result)
{
	Json json = model_result_to_json(result);
	MemoryContext scratch = MemoryContextSwitchTo(judgement->context);
	ModelEntry *entry = palloc0(sizeof(ModelEntry));

	entry->node = result->node;
	entry->rows_only_in_prod = NOT_COUNTED;
	entry->result = json_copy(json);
	MemoryContextSwitchTo(scratch);

	entry->standing = judge_model(judgement, result, &entry->findings);
	entry->is_compared =
		result->status == MODEL_COMPARED || result->status == MODEL_KNOWN_IDENTICAL;
	entry->was_run =
		result->was_run || (result->is_previewed && result->status == MODEL_COMPARED);
	entry->needs_rerun = entry->is_built_otherwise = has_finding(entry, FINDING_TARGET_BRANCH);
	if (result->status == MODEL_COMPARED)
	{
		entry->columns_in_ci =
			MemoryContextStrdup(judgement->context, describe_columns_in_ci(&result->summary));
		entry->rows_only_in_prod =
			result->summary.rows_by_status[ROW_REMOVED] + result->summary.outside[PROD];
		entry->left_rows_out = result->summary.outside[PROD] + result->summary.outside[CI] > 0;
		entry->size = share_that_differs(&result->summary);
		entry->needs_rerun = can_rerun_decide(judgement->review, result, entry->standing);
		entry->awaits_rerun = entry->needs_rerun && entry->standing != STANDING_DIFFERS &&
							  judgement->review->other_settings != NIL;
		entry->has_overlooked_effect = has_overlooked_effect(judgement->review, result);
	}
	return entry;
}

static int
compare_entries(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return str_compare(((ModelEntry *) lfirst(a))->node->identity.unique_id,
					   ((ModelEntry *) lfirst(b))->node->identity.unique_id);
}

Json
entries_to_json(const Judgement *judgement, List *entries)
{
	JsonBuilder array = {0};
	ListCell *cell;

	list_sort(entries, compare_entries);
	json_begin_array(&array);
	foreach(cell, entries)
	{
		const ModelEntry *entry = lfirst(cell);
		JsonBuilder model = {0};

		json_begin_object(&model);
		foreach_json(member, entry->result)
			json_add_member(&model, str_to_cstring(member.key), member.value);
		json_add_text(&model, "name",
					  display_name(judgement->names, entry->node->identity.unique_id));
		json_add_text(&model, "standing", standing_names[entry->standing]);
		json_add_member(&model, "preview", entry->preview);
		json_add_element(&array, json_end(&model));
	}
	return json_end(&array);
}
