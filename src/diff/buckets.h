/*
 * buckets.h
 *		Settling most rows by checksums that a remote server computes.
 */
#ifndef DBT_STATE_BUCKETS_H
#define DBT_STATE_BUCKETS_H

#include "diff/window.h"

typedef struct Shortcut
{
	bool is_taken;
	const char *filter; /* SQL for the rows that must still be fetched */
	int64 unsettled_rows[2];

	/* Among the others. */
	int64 identical;
	int64 nonunique_keys; /* left to the caller if a side has row addresses, and so is local */
} Shortcut;

#define NO_SHORTCUT ((Shortcut) {.filter = "true"})

/* NO_SHORTCUT unless some part of a side is on a server that has the extension. */
extern Shortcut compare_buckets(const Columns *columns, const Window *window,
								Oid extension_schema);

#endif
