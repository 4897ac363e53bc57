/*
 * options.h
 *		How a model asks to be compared, in meta.dbt_state.
 */
#ifndef DBT_STATE_OPTIONS_H
#define DBT_STATE_OPTIONS_H

#include "artifact/manifest.h"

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

	float8 tolerance; /* relative; 0 if it is not set */
	float8 absolute_tolerance;
	WindowOption window;
} ModelOptions;

/* Raises for an option that is unknown, or of the wrong type. */
extern ModelOptions read_model_options(const DbtNode *node);

/* Jinja for a model, and YAML for a seed.  It keeps the node's other options. */
extern char *line_that_declares_refresh(const Manifest *manifest, const DbtNode *node);

/*
 * The options that overlook more in pr than they did in prod, each as a phrase such as:
 * tolerance "0.1".  Prod's are not checked, because the pull request may be mending them.
 */
extern List *loosened_options(const DbtNode *prod, const DbtNode *pr);

/* Takes a model that was compared over a window.  Would prod's config give another, or none? */
extern bool brings_new_window(const DbtNode *prod, const DbtNode *pr);

#endif
