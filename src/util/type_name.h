/*
 * type_name.h
 *		The name of a type, whatever the search_path.
 */
#ifndef DBT_STATE_TYPE_NAME_H
#define DBT_STATE_TYPE_NAME_H

#include "access/transam.h"
#include "utils/builtins.h"

/* Spells the type with its size, such as "numeric(10,2)".  A user's type gets its schema. */
static inline char *
type_name(Oid type, int32 typmod)
{
	return format_type_extended(
		type, typmod,
		FORMAT_TYPE_TYPEMOD_GIVEN |
			(type < FirstNormalObjectId ? 0 : FORMAT_TYPE_FORCE_QUALIFY));
}

#endif
