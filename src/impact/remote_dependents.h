/*
 * remote_dependents.h
 *		The views and functions on another server that read a relation which schema_map leads
 * to.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_REMOTE_DEPENDENTS_H
#define DBT_STATE_REMOTE_DEPENDENTS_H

#include "impact/dependents.h"

/*
 * As find_dependents, for the foreign table at this location.  The Dependents have their names
 * on its server, and no OID.  Returns false if that server cannot be asked.
 */
extern bool find_remote_dependents(const Project *project, const Location *location,
								   List **dependents);

#endif
