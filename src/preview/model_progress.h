/*
 * model_progress.h
 *		Telling the client which model a long call has got to.
 */
#ifndef DBT_STATE_PREVIEW_MODEL_PROGRESS_H
#define DBT_STATE_PREVIEW_MODEL_PROGRESS_H

#include "artifact/node.h"

/* Call it once, from _PG_init. */
extern void define_progress_setting(void);

/* Under dbt_state.model_progress, sends a notice such as "comparing model.shop.orders (3 of
 * 10)". */
extern void report_model_progress(const char *activity, const DbtNode *node, int done,
								  int total);

#endif
