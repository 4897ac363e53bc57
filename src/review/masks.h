/*
 * masks.h
 *		The columns whose values a review hides: personal data, and what is made from it.
 */
#ifndef DBT_STATE_MASKS_H
#define DBT_STATE_MASKS_H

#include "impact/impact.h"
#include "select/evaluate.h"

#define MASK_PLACEHOLDER "(masked)"

typedef struct Masks Masks;

/*
 * Works out the masks of the selected models, and any other's when it is first asked for.
 * Returns NULL if neither manifest marks anything.  The functions below take that too, and then
 * mask nothing.
 */
extern const Masks *find_masks(ManifestPair *manifests, const Impact *impact,
							   const Selection *selection, Json schema_map);

/* Takes a selected node of pr, and a column as the catalog spells it. */
extern bool is_masked(const Masks *masks, const DbtNode *node, const char *column);

/* Takes any node of pr, as does the next. */
extern bool has_masked_column(const Masks *masks, const DbtNode *node);

/* Does it, or anything above it, hold personal data?  Then an error of its could quote that. */
extern bool is_near_personal_data(const Masks *masks, const DbtNode *node);

/* A row of a sample, as an object, with a placeholder for each masked value. */
extern Json mask_row(const Masks *masks, const DbtNode *node, Json row);

#endif
