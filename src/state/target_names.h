/*
 * target_names.h
 *		The names of databases, schemas and tables that differ only because the targets do.
 */
#ifndef DBT_STATE_TARGET_NAMES_H
#define DBT_STATE_TARGET_NAMES_H

#include "artifact/manifest.h"

typedef struct TargetNames TargetNames;

/* A manifest does not name its target, so this learns from the nodes that both have. */
extern TargetNames *target_names_find(const Manifest *prod, const Manifest *pr);

/* Are two texts the same, except where prod has its target's name and pr has its own? */
extern bool equal_but_for_targets(const TargetNames *names, Str prod, Str pr);

/* The same for each string in two values. */
extern bool json_equal_but_for_targets(const TargetNames *names, Json prod, Json pr);

#endif
