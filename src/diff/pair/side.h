/*
 * side.h
 *		The two sides of a comparison.
 */
#ifndef DBT_STATE_DIFF_SIDE_H
#define DBT_STATE_DIFF_SIDE_H

typedef enum Side
{
	PROD,
	CI
} Side;

#define foreach_side(side) for (Side side = PROD; side <= CI; side++)

static inline Side
other_side(Side side)
{
	return side == PROD ? CI : PROD;
}

#endif
