/*
 * deployed.h
 *		What a plain dbt build takes, which a default selector can narrow.
 */
#ifndef DBT_STATE_DEPLOYED_H
#define DBT_STATE_DEPLOYED_H

#include "state/state.h"

/* The DbtNodes of pr that prod's default selection builds, and the pull request's does not. */
extern List *nodes_no_longer_deployed(const ManifestPair *manifests);

#endif
