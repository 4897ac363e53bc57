/*
 * rerun.h
 *		Telling the code's effect from data that moved, by a preview of the models that differ.
 */
#ifndef DBT_STATE_RERUN_H
#define DBT_STATE_RERUN_H

#include "review/entries.h"
#include "review/tables.h"

/*
 * Revises the ModelEntries that need it, as far as dbt_state.rerun_timeout allows.  Unless
 * may_run is set, that only clears the unedited models whose parents' tables are exactly
 * prod's.  "tables" comes from find_built_tables.  Returns, by the index of a pr node, whether
 * the rerun found its two versions exactly the same.
 */
extern const bool *rerun_models(const Judgement *judgement, const List *entries,
								BuiltTables *tables, bool may_run);

#endif
