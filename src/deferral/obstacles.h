/*
 * obstacles.h
 *		What would keep the current role from reading a relation or calling a function.
 */
#ifndef DBT_STATE_OBSTACLES_H
#define DBT_STATE_OBSTACLES_H

#include "warehouse/location.h"

/* With any arguments, since dbt too goes by the name alone. */
extern bool function_exists(Location location);

/* Each returns C strings, which are clauses about "it", and NIL if nothing is in the way. */
extern List *obstacles_to_reading(Location location);
extern List *obstacles_to_calling(Location location);

#endif
