/*
 * rules_coverage.c
 *		The two rules on the project as a whole: how much of it is tested, and documented.
 */
#include "postgres.h"

#include <math.h>

#include "audit/judges.h"

typedef struct Coverage
{
	int model_count;
	List *uncovered;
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
judge_test_coverage(Check *check, const DbtNode *model)
{
	const int *starts = check->project->tests.starts;

	count_model(check, model, starts[model->index + 1] > starts[model->index]);
}

void
judge_documentation_coverage(Check *check, const DbtNode *model)
{
	count_model(check, model, facts_of(check->project, model)->is_described);
}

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
