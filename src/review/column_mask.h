/*
 * column_mask.h
 *		Which columns of one relation hold personal data.
 */
#ifndef DBT_STATE_REVIEW_COLUMN_MASK_H
#define DBT_STATE_REVIEW_COLUMN_MASK_H

#include "util/strmap.h"

/* A zeroed one hides nothing. */
typedef struct Mask
{
	bool is_near;	  /* it, or something that it reads, holds personal data */
	bool covers_all;  /* every column is masked */
	bool is_declared; /* the project says what in it is personal, or that nothing is */
	StrMap *columns;  /* NULL if there are none */
} Mask;

/* For what cannot be followed. */
extern const Mask whole_mask;

/* Takes the name as YAML or the catalog spells it. */
extern void mask_column(Mask *mask, Str name);
extern bool mask_covers(const Mask *mask, const char *column);

static inline bool
mask_covers_any(const Mask *mask)
{
	return mask->covers_all || mask->columns;
}

/* Adds all that the other one hides. */
extern void add_mask(Mask *mask, const Mask *other);

#endif
