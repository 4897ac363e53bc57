/*
 * sorter.h
 *		Sorting strings by their bytes, on disk if need be.
 */
#ifndef DBT_STATE_SORTER_H
#define DBT_STATE_SORTER_H

#include "util/str.h"

typedef struct Sorter Sorter;

#define NO_LIMIT PG_INT64_MAX

/* The sorter gives only the first "limit" strings, which must be at least 1. */
extern Sorter *sorter_begin(Size memory, int64 limit);

/* Copies the item.  All items must be added before the first sorter_next. */
extern void sorter_add(Sorter *sorter, Str item);

/* Returns false at the end.  The item lasts until the next call. */
extern bool sorter_next(Sorter *sorter, Str *item);

extern void sorter_end(Sorter *sorter);

#endif
