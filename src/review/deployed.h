/*
 * deployed.h
 *		What a plain dbt build takes, which a default selector can narrow.
 */
#ifndef DBT_STATE_DEPLOYED_H
#define DBT_STATE_DEPLOYED_H

#include "state/state.h"

/*
 * The DbtNodes of pr that a dbt build with no selection takes in prod, and no longer takes in
 * the pull request.  NIL if a default selector needs state or results.
 */
extern List *nodes_no_longer_deployed(const ManifestPair *manifests);

#endif
