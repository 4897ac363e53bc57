/*
 * masks.h
 *		The columns whose values a review must not show: personal data, and what is made from
 * it.
 */
#ifndef DBT_STATE_MASKS_H
#define DBT_STATE_MASKS_H

#include "impact/impact.h"
#include "select/evaluate.h"

typedef struct Masks Masks;

/* For the selected nodes.  NULL, which masks nothing, if neither manifest marks anything. */
extern const Masks *find_masks(ManifestPair *manifests, const Impact *impact,
							   const Selection *selection);

/* These take a node of pr.  The column is named as in the catalog. */
extern bool is_masked(const Masks *masks, const DbtNode *node, const char *column);

/* Does it, or anything above it, hold personal data?  Then an error of its could quote that. */
extern bool is_near_personal_data(const Masks *masks, const DbtNode *node);

/* A row of a sample, as an object, with a placeholder for each masked value. */
extern Json mask_row(const Masks *masks, const DbtNode *node, Json row);

#endif
