/*
 * blame.c
 *		Is the pull request the cause of a difference?  The analysis of its SQL decides.
 *
 * Where the analysis cannot tell, the pull request gets the blame.
 */
#include "postgres.h"

#include "review/blame.h"
#include "review/options.h"

/*
 * Does the analysis know all that the pull request can do to the node?  It never does while a
 * var may have changed unseen, because that could be behind any difference.
 */
static bool
is_understood(const Review *review, const DbtNode *node)
{
	const NodeImpact *impact = node_impact(review->impact, node);

	if (review->unverified_var_readers != NIL)
		return false;
	if (impact)
		return !(impact->kinds & (EFFECT_NEW | EFFECT_BROKEN | EFFECT_UNKNOWN));
	return node_lineage(impact_pr(review->impact), node)->unknown_reason == NULL;
}

bool
is_proven_unaffected(const Review *review, const DbtNode *node)
{
	return !is_affected(review->impact, node) && is_understood(review, node);
}

/* Can the pull request change which rows the node has? */
static bool
can_change_rows(const Review *review, const DbtNode *node)
{
	const NodeImpact *impact = node_impact(review->impact, node);

	return impact && (impact->kinds & EFFECT_ROWS);
}

bool
can_add_later_rows(const Review *review, const DbtNode *node, bool overlap_is_asked)
{
	const NodeImpact *impact = node_impact(review->impact, node);

	/*
	 * With no compiled SQL every effect is unknown, so a model that asks for the overlap could
	 * never have it.  There the user's word stands, but not for a seed, which has no source.
	 */
	if (impact && (impact->kinds & EFFECT_UNKNOWN))
		return !overlap_is_asked || node->kind == NK_SEED ||
			   json_is_set(node_get(node, "compiled_code", JK_STRING));
	return can_change_rows(review, node);
}

List *
columns_of_chance(const Review *review, const DbtNode *node)
{
	const NodeImpact *impact = node_impact(review->impact, node);
	const NodeLineage *prod;
	const NodeLineage *pr;
	List *names = NIL;

	if (!is_understood(review, node))
		return NIL;
	prod = node_lineage(impact_prod(review->impact), version_in_prod(review, node));
	pr = node_lineage(impact_pr(review->impact), node);
	for (int i = 0; i < pr->column_count; i++)
	{
		const ColumnLineage *after = &pr->columns[i];
		const ColumnLineage *before =
			after->kind == VALUE_VOLATILE ? column_lineage(prod, after->name) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (before && before->kind == VALUE_VOLATILE && !column_can_differ(impact, after->name))
			names = lappend(names, pstrdup(after->name));
	}
	return names;
}

static bool
has_effect_on_any(const NodeImpact *impact, const List *columns)
{
	ListCell *cell;

	foreach(cell, columns)
		if (effect_on_column(impact, lfirst(cell)))
			return true;
	return false;
}

/*
 * Could the pull request's effect on values be why rows were added or removed?  A changed value
 * looks like that, unless a sound key of other columns pairs the rows.
 */
static bool
can_explain_unpaired_rows(const NodeImpact *impact, const ModelResult *result)
{
	const DiffSummary *summary = &result->summary;

	if (!(impact->kinds & (EFFECT_VALUES | EFFECT_RETYPED)))
		return false;
	if (result->key == NIL || summary->nonunique_keys > 0 ||
		has_effect_on_any(impact, result->key))
		return true;
	if (result->event_time && effect_on_column(impact, result->event_time))
		return true;

	/* With no pair of rows, the affected columns were not looked at. */
	return summary->rows_by_status[ROW_IDENTICAL] + summary->rows_by_status[ROW_MODIFIED] == 0;
}

bool
is_data_that_moved(const Review *review, const ModelResult *result)
{
	const NodeImpact *impact = node_impact(review->impact, result->node);

	if (!is_understood(review, result->node) || can_change_rows(review, result->node))
		return false;
	if (!is_affected(review->impact, result->node))
		return true;
	if (impact->kinds & (EFFECT_ADDED | EFFECT_REMOVED | EFFECT_RETYPED))
		return false;
	return !has_effect_on_any(impact, names_of_modified_columns(&result->summary)) &&
		   !can_explain_unpaired_rows(impact, result);
}

List *
unexpected_columns(const Review *review, const ModelResult *result)
{
	const NodeImpact *impact = node_impact(review->impact, result->node);
	List *names = NIL;
	ListCell *cell;

	/* Paired by a key that changed, a row's other columns are another row's. */
	if (!is_affected(review->impact, result->node) || !is_understood(review, result->node) ||
		has_effect_on_any(impact, result->key))
		return NIL;
	foreach(cell, names_of_modified_columns(&result->summary))
		if (!column_can_differ(impact, lfirst(cell)))
			names = lappend(names, lfirst(cell));
	return names;
}

bool
has_overlooked_effect(const Review *review, const ModelResult *result)
{
	const NodeImpact *impact = node_impact(review->impact, result->node);
	ModelOptions options = read_model_options(result->node);
	AttrNumber last_in_ci = 0;
	ListCell *cell;

	Assert(result->status == MODEL_COMPARED);
	if (!is_affected(review->impact, result->node))
		return false;
	if ((impact->kinds & EFFECT_VALUES) &&
		(options.tolerance > 0 || options.absolute_tolerance > 0))
		return true;

	/* The columns come in prod's order. */
	foreach(cell, result->summary.columns->all)
	{
		const Column *column = lfirst(cell);

		if (!column->is_chosen && effect_on_column(impact, column->name))
			return true;
		if (column->numbers[PROD] == 0 || column->numbers[CI] == 0)
			continue;
		if (column->numbers[CI] < last_in_ci)
			return true;
		last_in_ci = column->numbers[CI];
	}
	return false;
}
