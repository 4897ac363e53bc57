/*
 * moves.h
 *		Pairing a node whose id changed, as when it moves between packages, by its relation.
 */
#ifndef DBT_STATE_MOVES_H
#define DBT_STATE_MOVES_H

#include "state/node_pair.h"

/*
 * A pair with the same pr, and a copy of prod in which each such node has pr's id, and its own
 * as written_id.  Either id finds it there.  If no node moved, that is the given pair.
 */
extern ManifestPair *paired_by_relation(ManifestPair *manifests);

#endif
