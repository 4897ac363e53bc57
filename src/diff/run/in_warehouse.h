/*
 * in_warehouse.h
 *		On the engine: comparing two sides in the warehouse, and fetching only what it must.
 */
#ifndef DBT_STATE_DIFF_IN_WAREHOUSE_H
#define DBT_STATE_DIFF_IN_WAREHOUSE_H

#include "diff/run/pass.h"

/*
 * Sets the counts, and gives the request's reader its samples.  Returns false, with no sample
 * given, if the sides have no column in common, if plain SQL cannot tell their keys apart
 * exactly, or if they give other rows each time that they are read.
 */
extern bool compare_in_warehouse(const DiffPlan *plan, DiffCounts *counts);

#endif
