/*
 * model_progress.c
 *		Telling the client which model a long call has got to.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"

#include "preview/model_progress.h"

static bool wants_progress = false;

void
define_progress_setting(void)
{
	DefineCustomBoolVariable("dbt_state.model_progress",
							 "Sends a notice for each model that is compared or previewed.",
							 NULL, &wants_progress, false, PGC_USERSET, 0, NULL, NULL, NULL);
}

void
report_model_progress(const char *activity, const DbtNode *node, int done, int total)
{
	CHECK_FOR_INTERRUPTS();
	if (wants_progress)
		ereport(NOTICE, errmsg_internal("%s %.*s (%d of %d)", activity,
										STR_ARGS(node->identity.unique_id), done + 1, total));
}
