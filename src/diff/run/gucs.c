/*
 * gucs.c
 *		The extension's own settings.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "diff/run/gucs.h"
#include "compat.h"

int diff_memory_kb = 64 * 1024;
int progress_interval_ms = 10 * 1000;

void
define_settings(void)
{
	DefineCustomIntVariable(
		"dbt_state.work_mem", "Sets the memory that one table comparison may use.",
		"Its parallel workers share this much, and the rest goes to temporary files.",
		&diff_memory_kb, diff_memory_kb, MIN_DIFF_MEMORY_KB, MAX_KILOBYTES, PGC_USERSET,
		GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("dbt_state.progress_interval",
							"Sets the time between progress notices of a table comparison.",
							"Zero turns them off.", &progress_interval_ms, progress_interval_ms,
							0, INT_MAX, PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	MarkGUCPrefixReserved("dbt_state");
}
