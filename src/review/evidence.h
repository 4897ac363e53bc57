/*
 * evidence.h
 *		What the runs of dbt prove about each node of the pull request.
 */
#ifndef DBT_STATE_EVIDENCE_H
#define DBT_STATE_EVIDENCE_H

#include "artifact/manifest.h"
#include "artifact/results.h"
#include "diff/diff.h"
#include "impact/impact.h"
#include "select/graph.h"
#include "state/state.h"

/* What the runs show of a node.  Only BUILD_PROVEN lets a comparison of it count. */
typedef enum BuildState
{
	BUILD_ABSENT,		 /* no run names the node */
	BUILD_NOT_EXECUTED,	 /* the runs that name it built nothing, like dbt compile */
	BUILD_OF_OTHER_CODE, /* nothing ties the run to this manifest */
	BUILD_EMPTY,		 /* --empty */
	BUILD_TOPPED_UP,	 /* rows from before the run are still there */
	BUILD_BEFORE_PARENT, /* a changed or affected node above it was built later */
	BUILD_SKIPPED,
	BUILD_FAILED,
	BUILD_PROVEN /* this code built the relation from nothing, or passed as a test */
} BuildState;

typedef struct Build
{
	BuildState state;
	const Outcome *outcome; /* the one that the state comes from; NULL for BUILD_ABSENT */
	const Outcomes *run;	/* the run that has this outcome */
} Build;

typedef struct Evidence Evidence;

/*
 * Reads a run_results argument, which is one run or an array with the oldest first, into a list
 * of Outcomes.  NIL for NULL.
 */
extern List *read_runs(const Jsonb *argument);

/*
 * Replays the runs, which built the nodes as the manifest "built" has them.  If there are none,
 * every node is BUILD_ABSENT.
 */
extern const Evidence *weigh_evidence(List *runs, const Manifest *built, const Impact *impact,
									  const Graph *graph);

extern bool has_runs(const Evidence *evidence);

/* Takes a node of pr. */
extern Build build_of(const Evidence *evidence, const DbtNode *node);

/* Is it an incremental model that only the stamp of the one run calls built from nothing? */
extern bool rests_on_stamp(const Evidence *evidence, const DbtNode *node);

/* How many rows the main statement inserted or merged.  Missing if the run does not say. */
extern Json rows_written(const Outcome *outcome);

/* Each Outcome that left its node in this state, even a node that pr lacks. */
extern List *outcomes_in_state(const Evidence *evidence, BuildState state);

/* Does the status mean a failure?  One that we have never heard of does. */
extern bool is_failure(const Outcome *outcome);

/* A phrase that says why the build proves nothing.  NULL for BUILD_PROVEN. */
extern const char *describe_missing_proof(const Evidence *evidence, const DbtNode *node);

/* A member of the run's "args".  Missing if there is none, and raises for a wrong type. */
extern Json run_argument(const Outcomes *run, const char *name, JsonKinds allowed);

/* ---- stamp.c ---- */

/* SHA-256, in hex, of the code, configs, macros and relation names in the manifest. */
extern char *digest_of_code(const Manifest *manifest);

/* The digest that dbt_state_stamp put on the run.  Empty if it has none. */
extern Str stamped_digest(const Artifact *run);

/* Does the stamp say that the node had no relation when the run began? */
extern bool is_stamped_as_dropped(const Artifact *run, Str unique_id);

/* ---- build_window.c ---- */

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
