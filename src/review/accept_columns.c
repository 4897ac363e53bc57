/*
 * accept_columns.c
 *		The terms of "accept" that approve one column: column:MODEL.COLUMN, with or without "+".
 */
#include "postgres.h"

#include "utils/guc.h"

#include "review/accept_columns.h"
#include "util/alloc.h"
#include "util/errors.h"
#include "util/settings.h"
#include "util/topological_order.h"
#include "util/words.h"

#define PREFIX "column:"

AcceptedColumns *
accepted_columns_begin(const Review *review)
{
	AcceptedColumns *accepted = palloc(sizeof(AcceptedColumns));

	*accepted =
		(AcceptedColumns){review, alloc_array(List *, review->manifests->pr->node_count)};
	return accepted;
}

bool
is_column_term(Str word)
{
	return str_starts_with(word, str_from(PREFIX));
}

/* The NodeLineages of a node of pr: its own, and prod's if that has the node. */
static List *
both_lineages(const Review *review, const DbtNode *node)
{
	const DbtNode *previous = version_in_prod(review, node);
	List *lineages =
		list_make1(unconstify(NodeLineage *, node_lineage(impact_pr(review->impact), node)));

	return previous ? lappend(lineages,
							  unconstify(NodeLineage *,
										 node_lineage(impact_prod(review->impact), previous))) :
					  lineages;
}

/* As in SQL, a name in double quotes is exact.  Any other is tried in lower case first. */
static char *
catalog_name(const Review *review, const DbtNode *node, Str written, bool *is_found)
{
	bool is_quoted =
		written.len > 2 && written.data[0] == '"' && written.data[written.len - 1] == '"';
	char *exact = str_to_cstring(is_quoted ? str_slice(written, 1, written.len - 1) : written);
	char *folded = is_quoted ? exact : str_to_cstring(lower_case(written));
	bool has_exact = false;
	ListCell *cell;

	foreach(cell, both_lineages(review, node))
	{
		const NodeLineage *lineage = lfirst(cell);

		/* The columns that a seed or unanalysed SQL gains are not known before the comparison.
		 */
		*is_found |= lineage->unknown_reason || column_lineage(lineage, folded) ||
					 column_lineage(lineage, exact);
		if (column_lineage(lineage, folded))
			return folded;
		has_exact |= column_lineage(lineage, exact) != NULL;
	}
	return has_exact ? exact : folded;
}

static bool
has_source_among(const Manifest *pr, const ColumnLineage *column, List *const *by_node)
{
	ListCell *cell;

	foreach(cell, column->sources)
	{
		const ParentColumn *source = lfirst(cell);
		const DbtNode *parent = manifest_node(pr, source->parent_id);

		CHECK_FOR_INTERRUPTS();
		if (parent && has_word(by_node[parent->index], source->column))
			return true;
	}
	return false;
}

/* Adds each column that is made from one of these, in either version of its node. */
static void
add_columns_below(const Review *review, List **by_node)
{
	const Manifest *pr = review->manifests->pr;
	const int *order = topological_order(&review->selection.graph.children, pr->node_count);
	ListCell *cell;

	for (int step = 0; step < pr->node_count; step++)
	{
		const DbtNode *node = &pr->nodes[order[step]];

		CHECK_FOR_INTERRUPTS();
		if (!node->enabled || !(node->kind & NK_BUILT) || !is_affected(review->impact, node))
			continue;
		foreach(cell, both_lineages(review, node))
		{
			const NodeLineage *lineage = lfirst(cell);

			for (int i = 0; i < lineage->column_count; i++)
				if (has_source_among(pr, &lineage->columns[i], by_node))
					by_node[node->index] =
						lappend(by_node[node->index], pstrdup(lineage->columns[i].name));
		}
	}
}

/* The DbtNodes that a unique_id, or a name as a selector takes it, stands for. */
static List *
models_named(const Review *review, Str name)
{
	const DbtNode *by_id = manifest_node(review->manifests->pr, name);
	Scope scope = review->scope;
	List *nodes;
	int level;

	if (by_id)
		return list_make1(unconstify(DbtNode *, by_id));
	scope.kinds = NK_BUILT;
	level = NewGUCNestLevel();
	pin_setting("client_min_messages", "error");
	nodes = select_nodes(&scope, psprintf("fqn:%.*s", STR_ARGS(name)), NULL).nodes;
	restore_settings(level);
	return nodes;
}

void
accept_column(AcceptedColumns *accepted, Str term)
{
	const Review *review = accepted->review;
	int node_count = review->manifests->pr->node_count;
	bool goes_on = term.data[term.len - 1] == '+';
	Str path = str_slice(term, strlen(PREFIX), term.len - goes_on);
	int dot = str_find_last(str_slice(path, 0, str_find(path, '"')), ".");
	List **by_node = alloc_array(List *, node_count);
	bool is_found = false;
	ListCell *cell;

	if (dot <= 0 || dot == path.len - 1 || str_has_any(str_slice(path, 0, dot), "+@:"))
		bad_argument(
			errmsg("\"%.*s\" in accept must name a model and a column", STR_ARGS(term)),
			errhint("Write it as column:orders.amount, or as column:orders.amount+."));
	foreach(cell, models_named(review, str_slice(path, 0, dot)))
	{
		const DbtNode *node = lfirst(cell);

		by_node[node->index] =
			list_make1(catalog_name(review, node, str_rest(path, dot + 1), &is_found));
	}
	if (!is_found)
		ereport(WARNING, errmsg("\"%.*s\" in accept matches no column of either manifest",
								STR_ARGS(term)));
	if (goes_on)
		add_columns_below(review, by_node);
	for (int index = 0; index < node_count; index++)
		accepted->by_node[index] = list_concat(accepted->by_node[index], by_node[index]);
}
