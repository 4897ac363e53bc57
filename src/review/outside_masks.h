/*
 * outside_masks.h
 *		Personal data in the views, tables and functions that dbt does not build.
 */
#ifndef DBT_STATE_OUTSIDE_MASKS_H
#define DBT_STATE_OUTSIDE_MASKS_H

#include "review/column_mask.h"

typedef struct OutsideMasks OutsideMasks;

/*
 * Adds to the mask what the manifests say of a relation.  Returns true if dbt builds it, and
 * then the catalog has nothing to add.
 */
typedef bool (*MaskFromManifests)(Oid relid, Mask *mask, void *argument);

/* The functions below keep their answers in the memory context that is current here. */
extern OutsideMasks *outside_masks_begin(MaskFromManifests from_manifests, void *argument);

/* Of any relation.  One that is not found, with InvalidOid, is masked whole. */
extern const Mask *mask_of_relation(OutsideMasks *masks, Oid relid);

/* Could a function of this name return personal data that it has read by itself? */
extern bool function_reads_personal_data(OutsideMasks *masks, const char *name);

/* Could a node's code with this set of words read personal data without ref() or source()? */
extern bool code_reads_personal_data(OutsideMasks *masks, StrMap *words);

#endif
