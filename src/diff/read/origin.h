/*
 * origin.h
 *		Seeing through the names that foreign tables and "dbt clone" give to one relation.
 */
#ifndef DBT_STATE_DIFF_ORIGIN_H
#define DBT_STATE_DIFF_ORIGIN_H

#include "diff/read/source.h"

/*
 * Is "copy" the relation "original", or a view that only selects its columns?  Either may be a
 * foreign table of postgres_fdw, also one that leads back to this database.
 */
extern bool is_other_name_for(const Source *copy, const Source *original);

#endif
