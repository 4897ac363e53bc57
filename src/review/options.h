/*
 * options.h
 *		How a model asks to be compared, in meta.dbt_state.
 */
#ifndef DBT_STATE_OPTIONS_H
#define DBT_STATE_OPTIONS_H

#include "artifact/node.h"

typedef enum WindowOption
{
	WINDOW_OVERLAP, /* CI builds less history than prod on purpose */
	WINDOW_ALL,		/* compare every row, whatever its event time */
	WINDOW_UNSET
} WindowOption;

typedef struct ModelOptions
{
	/* C strings, as the user spelt them. */
	List *key;
	List *exclude_columns;

	float8 tolerance;
	float8 absolute_tolerance;
	WindowOption window;
} ModelOptions;

/* Raises for an option that is unknown, or of the wrong type. */
extern ModelOptions read_model_options(const DbtNode *node);

/* The settings that overlook differences and that the pull request brings, as C strings. */
extern List *loosened_options(const DbtNode *prod, const DbtNode *pr);

/* Takes a model that was compared over a window.  Would prod's config give another, or none? */
extern bool brings_new_window(const DbtNode *prod, const DbtNode *pr);

#endif
