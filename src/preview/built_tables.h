/*
 * built_tables.h
 *		What the relations that prod and CI have built can save a preview.
 */
#ifndef DBT_STATE_PREVIEW_BUILT_TABLES_H
#define DBT_STATE_PREVIEW_BUILT_TABLES_H

#include "diff/pair/side.h"
#include "preview/held.h"
#include "warehouse/location.h"

/* From TABLES_SOUND on, CI built its relation as production would build it from this code. */
typedef enum TablesState
{
	TABLES_ONLY_IN_PROD, /* so what CI built below it has read prod's */
	TABLES_UNSOUND,
	TABLES_SOUND,
	TABLES_SEEM_EQUAL, /* a comparison found no difference, or none has been made */
	TABLES_DIFFER	   /* and no row of either was left out of the comparison */
} TablesState;

/* A node's two relations.  Only their digests are kept, so as not to read them again. */
typedef struct BuiltTables
{
	TablesState state;
	Location locations[2]; /* by Side; set from TABLES_SOUND on */
	MemoryContext context; /* for the digests */
	bool was_read[2];
	const HeldResult *digests[2]; /* NULL if it cannot be read whole */
} BuiltTables;

/*
 * Does that side's relation hold exactly this result?  It is read in the active snapshot, and
 * the answer is no if that fails.
 */
extern bool table_holds(BuiltTables *tables, Side side, const HeldResult *result,
						bool order_matters);

/* Do the two relations hold the same?  It reads as table_holds does, and sees no keys. */
extern bool are_tables_interchangeable(BuiltTables *tables, bool order_matters);

/* A reader's GROUP BY or foreign key may rely on these.  False if a relation is missing. */
extern bool have_same_keys(const Location locations[2]);

#endif
