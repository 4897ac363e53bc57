/*
 * column_mask.c
 *		Which columns of one relation hold personal data.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/formatting.h"

#include "review/column_mask.h"

const Mask whole_mask = {.is_near = true, .covers_all = true};

/* YAML spells a column in any case, with or without quotes.  Matching too much is safe. */
static Str
folded_name(Str name)
{
	name = str_trim(name);
	if (name.len >= 2 && name.data[0] == '"')
		name = str_slice(name, 1, name.len - 1);
	return str_from(asc_tolower(name.data, Min(name.len, NAMEDATALEN - 1)));
}

void
mask_column(Mask *mask, Str name)
{
	if (mask->columns == NULL)
		mask->columns = strmap_create(0);
	strmap_add(mask->columns, folded_name(name), true);
	mask->is_near = true;
}

bool
mask_covers(const Mask *mask, const char *column)
{
	return mask->covers_all ||
		   (mask->columns &&
			strmap_get(mask->columns, folded_name(str_from(column))) != NOT_FOUND);
}

void
add_mask(Mask *mask, const Mask *other)
{
	ListCell *cell;

	mask->is_near |= other->is_near;
	mask->covers_all |= other->covers_all;
	mask->is_declared |= other->is_declared;
	foreach(cell, other->columns ? strmap_keys(other->columns) : NIL)
	{
		CHECK_FOR_INTERRUPTS();
		mask_column(mask, str_from(lfirst(cell)));
	}
}
