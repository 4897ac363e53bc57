/*
 * strmap.h
 *		A hash table from strings to integers.  Keys are not copied.
 */
#ifndef DBT_STATE_STRMAP_H
#define DBT_STATE_STRMAP_H

#include "util/str.h"

#define NOT_FOUND (-1)

typedef struct strtable_hash StrMap;

/* The map lives in the current memory context, and grows past the expected size as needed. */
extern StrMap *strmap_create(int expected_size);

/*
 * Adds the key unless it is there already, and returns the value that it has now.  So a result
 * other than the given value means that the key was there.
 */
extern int strmap_add(StrMap *map, Str key, int value);

/* The key's value, or NOT_FOUND. */
extern int strmap_get(StrMap *map, Str key);

/* Copies of the keys as C strings, in no particular order. */
extern List *strmap_keys(StrMap *map);

#endif
