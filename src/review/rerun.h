/*
 * rerun.h
 *		Telling the code's effect from data that moved, by a preview of the models that differ.
 */
#ifndef DBT_STATE_RERUN_H
#define DBT_STATE_RERUN_H

#include "review/entries.h"

/* Revises the ModelEntries that need it, as far as dbt_state.rerun_timeout allows. */
extern void rerun_models(const Judgement *judgement, const List *entries);

#endif
