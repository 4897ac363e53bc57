/*
 * strmap.c
 *		A hash table from strings to integers.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "util/strmap.h"

typedef struct StrMapEntry
{
	Str key;
	uint32 hash;
	int value;
	char status;
} StrMapEntry;

#define SH_PREFIX strtable
#define SH_ELEMENT_TYPE StrMapEntry
#define SH_KEY_TYPE Str
#define SH_KEY key
#define SH_HASH_KEY(table, s) hash_bytes((const unsigned char *) (s).data, (s).len)
#define SH_EQUAL(table, a, b) str_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

StrMap *
strmap_create(int expected_size)
{
	return strtable_create(CurrentMemoryContext, expected_size, NULL);
}

int
strmap_add(StrMap *map, Str key, int value)
{
	bool found;
	StrMapEntry *entry = strtable_insert(map, key, &found);

	if (!found)
		entry->value = value;
	return entry->value;
}

int
strmap_get(StrMap *map, Str key)
{
	const StrMapEntry *entry = strtable_lookup(map, key);

	return entry ? entry->value : NOT_FOUND;
}

List *
strmap_keys(StrMap *map)
{
	strtable_iterator position;
	const StrMapEntry *entry;
	List *keys = NIL;

	strtable_start_iterate(map, &position);
	while ((entry = strtable_iterate(map, &position)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		keys = lappend(keys, str_to_cstring(entry->key));
	}
	return keys;
}
