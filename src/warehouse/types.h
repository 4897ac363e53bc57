/*
 * types.h
 *		Holding the data_type that a project declares against a column's.
 */
#ifndef DBT_STATE_TYPES_H
#define DBT_STATE_TYPES_H

#include "nodes/pg_list.h"

#include "util/strmap.h"

/* Remembers how each spelling parsed. */
typedef struct TypeMatcher
{
	StrMap *indexes;
	List *types;
} TypeMatcher;

/* A spelling without a size matches any size. */
extern bool type_matches(TypeMatcher *matcher, Str declared, Oid type, int32 typmod);

#endif
