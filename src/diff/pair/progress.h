/*
 * progress.h
 *		A way for long loops to say that they are still going.
 */
#ifndef DBT_STATE_DIFF_PROGRESS_H
#define DBT_STATE_DIFF_PROGRESS_H

typedef struct Progress
{
	void (*report)(void *argument);
	void *argument;
} Progress;

#endif
