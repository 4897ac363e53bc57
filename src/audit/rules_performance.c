/*
 * rules_performance.c
 *		The rules on queries that run again each time that something is read.
 */
#include "postgres.h"

#include "audit/rule_functions.h"
#include "util/alloc.h"

/* The longest unbroken chain of views that ends at one of a node's parents. */
typedef struct Chain
{
	int length;
	int head; /* the index of its first view */
} Chain;

/*
 * The state is a Chain for each node index.  A dense graph has exponentially many chains, but a
 * node needs only the longest of each parent.
 */
void
prepare_chained_views(Check *check)
{
	const AuditedProject *project = check->project;
	Chain *chains = alloc_array(Chain, project->manifest->node_count);

	for (int i = 0; i < project->manifest->node_count; i++)
	{
		int index = project->parents_first[i];

		CHECK_FOR_INTERRUPTS();
		foreach_neighbor(parent, &project->parents, index)
		{
			Chain above = chains[*parent];

			if (project->facts[*parent].is_view && above.length >= chains[index].length)
				chains[index] =
					(Chain){above.length + 1, above.length > 0 ? above.head : *parent};
		}
	}
	check->state = chains;
}

void
examine_chained_views(Check *check, const DbtNode *model)
{
	Chain chain = ((Chain *) check->state)[model->index];
	AuditFinding *finding;

	if (chain.length == 0 || chain.length <= count_setting(check, "threshold"))
		return;
	finding =
		report_finding(check, model, relate_node(NIL, node_at(check->project, chain.head)));
	finding->size = chain.length;
	finding->note = psprintf("%d", chain.length);
}

void
examine_exposure_materializations(Check *check, const DbtNode *exposure)
{
	const AuditedProject *project = check->project;
	List *unstored = NIL;

	foreach_neighbor(parent, &project->parents, exposure->index)
		if (project->facts[*parent].is_view || node_at(project, *parent)->kind == NK_SOURCE)
			unstored = relate_node(unstored, node_at(project, *parent));
	report_if_related(check, exposure, unstored);
}
