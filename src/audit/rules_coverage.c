/*
 * rules_coverage.c
 *		The two rules on the project as a whole: how much of it is tested, and documented.
 */
#include "postgres.h"

#include <math.h>

#include "audit/rule_functions.h"

/* The check's state, which grows with each model. */
typedef struct Coverage
{
	int model_count;
	List *uncovered; /* a related list */
} Coverage;

void
prepare_coverage(Check *check)
{
	check->state = palloc0(sizeof(Coverage));
}

static void
count_model(Check *check, const DbtNode *model, bool is_covered)
{
	Coverage *coverage = check->state;

	coverage->model_count++;
	if (!is_covered)
		coverage->uncovered = relate_node(coverage->uncovered, model);
}

void
examine_test_coverage(Check *check, const DbtNode *model)
{
	count_model(check, model, has_data_test(check->project, model));
}

void
examine_documentation_coverage(Check *check, const DbtNode *model)
{
	count_model(check, model, facts_of(check->project, model)->is_described);
}

/*
 * Reports one finding, for the whole project, if too few of the models that were counted are
 * covered.
 */
void
conclude_coverage(Check *check)
{
	const Coverage *coverage = check->state;
	int covered = coverage->model_count - list_length(coverage->uncovered);
	double target = number_of(rule_setting(check, "target"));

	/* A baseline always lists its gaps, so that only new ones are laid to the pull request. */
	if (!check->project->is_baseline && covered * 100.0 >= target * coverage->model_count)
		return;

	/* Rounded down, so that it never shows the target that it misses. */
	report_finding(check, NULL, coverage->uncovered)->note = psprintf(
		"The target is %g%%, and %d of %d models (%g%%)", target, covered,
		coverage->model_count, floor(covered * 1000.0 / Max(coverage->model_count, 1)) / 10);
}
