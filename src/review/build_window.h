/*
 * build_window.h
 *		The event times to which a build limited itself.
 */
#ifndef DBT_STATE_BUILD_WINDOW_H
#define DBT_STATE_BUILD_WINDOW_H

#include "diff/diff.h"
#include "review/evidence.h"

/*
 * Says by node index which nodes the build limited to some event times: a microbatch model, one
 * whose parent --sample filtered, and whatever CI built from those.
 */
extern const bool *find_short_builds(const Evidence *evidence, const Graph *graph);

/*
 * The event times that the build was asked for, by --sample, by --event-time-start and
 * --event-time-end, or as a microbatch model's batches.  Either end may be open, and both are
 * unless the build is BUILD_PROVEN.
 */
extern Span bounds_of_build(Build build, const DbtNode *prod, const DbtNode *pr);

/*
 * Did a microbatch model start after its "begin", unasked?  dbt does so only if the table
 * exists. Takes a build that has an outcome.
 */
extern bool skips_first_batches(Build build, const DbtNode *node);

/*
 * Opens each end of a build's bounds that must not limit the comparison.  "extents" has the
 * earliest and latest event time of each side, and "was_built_short" is from find_short_builds.
 */
extern Span bounds_that_apply(Span bounds, bool was_built_short, const Span extents[2]);

#endif
