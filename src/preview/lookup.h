/*
 * lookup.h
 *		A scan that finds a held result's rows by a value, as an index does for a table.
 */
#ifndef DBT_STATE_PREVIEW_LOOKUP_H
#define DBT_STATE_PREVIEW_LOOKUP_H

#include "nodes/extensible.h"

/* How the name of each held result begins.  The planner is offered the scan for no other. */
#define HELD_PREFIX "dbt_state_held_"

/* Call it once, from _PG_init. */
extern void install_lookup_hook(void);

/*
 * Such a CustomScan's expressions are the values to look for.  Its custom_private has the held
 * result's name, and then for each value a list of OIDs with these members.
 */
enum
{
	LOOKUP_COLUMN, /* a number, and no OID */
	LOOKUP_COLUMN_HASH,
	LOOKUP_VALUE_HASH,
	LOOKUP_COLLATION
};

extern const CustomScanMethods lookup_scan_methods;

#endif
