/*
 * alloc.h
 *		Arrays whose length comes from the user's data.
 */
#ifndef DBT_STATE_ALLOC_H
#define DBT_STATE_ALLOC_H

/* Allocates a zeroed array in the current memory context, past palloc's 1 GB if need be. */
#define alloc_array(type, count) \
	((type *) palloc_extended(sizeof(type) * (Size) (count), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO))

#endif
