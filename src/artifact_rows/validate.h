/*
 * validate.h
 *		Reading all of a manifest that any function might, to find its faults at once.
 */
#ifndef DBT_STATE_VALIDATE_H
#define DBT_STATE_VALIDATE_H

#include "artifact/manifest.h"

/*
 * A field is checked when it is read, and most are read only if a pull request changes their
 * node.  This raises for each such fault now.  It leaves out what a user writes for one
 * purpose, such as a selector or meta.dbt_state: a mistake there must not stop a deploy.
 */
extern void validate_manifest(const Manifest *manifest);

#endif
