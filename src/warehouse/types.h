/*
 * types.h
 *		Holding the data_type that a project declares against a column's.
 */
#ifndef DBT_STATE_TYPES_H
#define DBT_STATE_TYPES_H

#include "util/str.h"

/*
 * Remembers how each spelling parsed, since that takes a subtransaction.  The spellings are not
 * copied, so they must outlive it.
 */
typedef struct TypeMatcher TypeMatcher;

typedef enum TypeMatch
{
	TYPE_SAME,
	TYPE_INTERCHANGEABLE, /* text and varchar, unless both have a size */
	TYPE_DIFFERENT,
	TYPE_UNKNOWN /* Postgres does not know the declared one */
} TypeMatch;

typedef enum TypeScope
{
	TYPES_OF_POSTGRES, /* and those whose spelling names their schema */
	TYPES_ON_SEARCH_PATH
} TypeScope;

typedef struct DeclaredType
{
	const char *spelling;
	Oid type; /* InvalidOid if it is not in the matcher's scope */
	int32 typmod;
} DeclaredType;

extern TypeMatcher *type_matcher_create(TypeScope scope);

/* The result lasts as long as the matcher.  A spelling that is no type raises nothing. */
extern const DeclaredType *declared_type(TypeMatcher *matcher, Str spelling);

/*
 * Holds a declared type against a column's.  A spelling without a size matches any size, and a
 * domain matches its base type.
 */
extern TypeMatch match_type(TypeMatcher *matcher, Str declared, Oid type, int32 typmod);

/* Are they names of one type, whatever their sizes? */
extern bool spell_same_type(TypeMatcher *matcher, Str a, Str b);

#endif
