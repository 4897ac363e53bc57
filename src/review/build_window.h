/*
 * build_window.h
 *		The event times to which a build limited itself.
 */
#ifndef DBT_STATE_BUILD_WINDOW_H
#define DBT_STATE_BUILD_WINDOW_H

#include "diff/diff.h"
#include "review/evidence.h"

/*
 * By node index: did --sample filter a parent of the node, or is it built in batches, or does
 * it lie below such a node?
 */
extern const bool *find_short_builds(const Evidence *evidence, const Graph *graph);

/* From --sample, --event-time-start and -end, or a microbatch model's batches.  May be open. */
extern Span bounds_of_build(Build build, const DbtNode *prod, const DbtNode *pr);

/* Those of the bounds that should limit a comparison of relations with these extents. */
extern Span bounds_that_apply(Span bounds, bool was_built_short, const Span extents[2]);

#endif
