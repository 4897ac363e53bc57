/*
 * judge.c
 *		Collecting the findings of a review.
 */
#include "postgres.h"

#include "review/judge.h"
#include "util/alloc.h"

const char *const standing_names[] = {"unchecked",	"same",	  "differs",
									  "data_moved", "spared", "one_sided"};

StaticAssertDecl(lengthof(standing_names) == STANDING_ONE_SIDED + 1,
				 "each standing needs a name");

Judgement *
judgement_begin(const Review *review)
{
	const Manifest *pr = review->manifests->pr;
	Judgement *judgement = palloc(sizeof(Judgement));

	*judgement = (Judgement){.review = review,
							 .names = node_names_of(review->manifests),
							 .context = CurrentMemoryContext,
							 .changed = node_set_create(pr),
							 .standings = alloc_array(Standing, pr->node_count),
							 .has_overlooked_effect = alloc_array(bool, pr->node_count),
							 .rows_only_in_prod = alloc_array(int64, pr->node_count)};
	for (int i = 0; i < pr->node_count; i++)
		judgement->rows_only_in_prod[i] = NOT_COUNTED;
	foreach_dbt_node(node, pr, NK_ANY)
		if (change_reasons(review->manifests, node))
			node_set_add(judgement->changed, node->index,
						 (Mark){SELECTED, AS_MATCH, node->index, 0});
	return judgement;
}

Finding *
make_finding(FindingKind kind, Str unique_id, const NodeNames *names, const char *cause)
{
	Finding *finding = palloc0(sizeof(Finding));

	CHECK_FOR_INTERRUPTS();
	finding->kind = kind;
	finding->cause = pstrdup(cause ? cause : "");
	if (unique_id.len > 0)
	{
		finding->unique_id = str_to_cstring(unique_id);
		finding->name = names ? display_name(names, unique_id) : finding->unique_id;
	}
	return finding;
}

void
add_finding(Judgement *judgement, FindingKind kind, Str unique_id, const char *cause)
{
	MemoryContext caller = MemoryContextSwitchTo(judgement->context);

	judgement->findings =
		lappend(judgement->findings, make_finding(kind, unique_id, judgement->names, cause));
	MemoryContextSwitchTo(caller);
}
