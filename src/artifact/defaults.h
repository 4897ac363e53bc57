/*
 * defaults.h
 *		What dbt reads for a field that a manifest leaves out.
 */
#ifndef DBT_STATE_DEFAULTS_H
#define DBT_STATE_DEFAULTS_H

#include "artifact/node.h"

/* An object of those configs of a kind of node whose default is not null or empty. */
extern Json default_config(NodeKind kind);

/*
 * Are two values of the named field equal, once what either leaves out is filled
 * in?  This is for dbt's own structures: unlike in a user's dictionary, a key that
 * one release writes and another omits is no difference.
 */
extern bool records_equal(Str name, Json a, Json b);

#endif
