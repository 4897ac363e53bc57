/*
 * alloc.h
 *		Arrays whose length comes from the user's data.
 */
#ifndef DBT_STATE_ALLOC_H
#define DBT_STATE_ALLOC_H

/* Zeroed, and not bound by palloc's 1 GB limit. */
#define alloc_array(type, count) \
	((type *) palloc_extended(sizeof(type) * (Size) (count), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO))

#endif
