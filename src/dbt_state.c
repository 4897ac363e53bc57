/*
 * dbt_state.c
 *		The loadable module.
 */
#include "postgres.h"

#include "compat.h"

PG_MODULE_MAGIC;
