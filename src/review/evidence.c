/*
 * evidence.c
 *		What the runs of dbt prove about each node of the pull request.
 *
 * The runs are replayed in order, so that the last one to touch a relation speaks for it.
 */
#include "postgres.h"

#include "review/evidence.h"
#include "util/alloc.h"
#include "util/spelling.h"
#include "util/json_builder.h"

/* What the runs so far say of one unique_id. */
typedef struct History
{
	Build build;
	int run_number;		  /* of build.run, counted from 0 */
	bool holds_own_rows;  /* all rows in its relation were made by this code */
	int first_run_number; /* if so, of the run that began with no rows */
} History;

struct Evidence
{
	List *runs;
	StrMap *indexes; /* from a unique_id to its position in histories */
	List *histories;
};

/* One run, while it is replayed. */
typedef struct Replay
{
	ManifestPair *manifests;
	const Manifest *built;
	const Outcomes *run;
	int run_number;
	bool is_of_manifest;	 /* by its invocation or its stamp */
	bool *follows_other_sql; /* by node index: it, or something above it, ran other SQL */
} Replay;

List *
read_runs(const Jsonb *argument)
{
	Json root = argument ? json_root(argument) : MISSING_JSON;
	List *runs = NIL;

	if (argument == NULL)
		return NIL;
	if (root.kind != JK_ARRAY)
		return list_make1(outcomes_read("run_results", argument, ARTIFACT_RUN_RESULTS));
	if (json_size(root) == 0)
		bad_argument(errmsg("run_results must not be an empty array"),
					 errhint("Pass NULL if nothing was built."));
	foreach_json(run, root)
		runs = lappend(runs, outcomes_read(psprintf("run_results[%d]", run.index),
										   DatumGetJsonbP(json_to_datum(run.value)),
										   ARTIFACT_RUN_RESULTS));
	return runs;
}

Json
run_argument(const Outcomes *run, const char *name, JsonKinds allowed)
{
	const Identity *identity = &run->artifact.identity;

	return checked_member(identity,
						  checked_member(identity, run->artifact.root, "args", JK_OBJECT),
						  psprintf("args.%s", name), allowed);
}

static bool
is_success(const Outcome *outcome)
{
	static const char *const statuses[] = {"success", "pass", "warn", NULL};

	return choice_index(statuses, outcome->status) != NOT_FOUND;
}

bool
is_failure(const Outcome *outcome)
{
	static const char *const not_run[] = {"skipped", "no-op", "reused", NULL};

	return !is_success(outcome) && choice_index(not_run, outcome->status) == NOT_FOUND;
}

/*
 * Does the run's command build the node, or run it if it is a test?  dbt compile, docs
 * generate, show and clone report "success" too.
 */
static bool
executes(const Outcomes *run, const DbtNode *node)
{
	static const char *const building[] = {"build", "run", "seed", "snapshot", NULL};
	static const char *const testing[] = {"build", "test", NULL};

	return choice_index(node && (node->kind & NK_TEST) ? testing : building,
						json_str(run_argument(run, "which", JK_STRING))) != NOT_FOUND;
}

/* Missing if the run does not record it. */
static Json
sql_that_ran(const Outcome *outcome)
{
	return checked_member(&outcome->identity, outcome->json, "compiled_code", JK_STRING);
}

/* By node index: did the run build it, or a node above it, from other SQL than pr's? */
static bool *
find_nodes_after_other_sql(const Outcomes *run, const Graph *graph)
{
	bool *reached = alloc_array(bool, graph->manifest->node_count);
	List *contradicted = NIL;

	foreach_dbt_node(node, graph->manifest, NK_BUILT | NK_FUNCTION)
	{
		const Outcome *outcome = outcome_of(run, node->identity.unique_id);
		Json compiled = node_get(node, "compiled_code", JK_STRING);

		if (outcome && json_is_set(compiled) && json_is_set(sql_that_ran(outcome)) &&
			!json_same_bytes(compiled, sql_that_ran(outcome)))
			contradicted = lappend_int(contradicted, node->index);
	}
	adjacency_spread(&graph->children, contradicted, reached);
	return reached;
}

/*
 * Does the compiled SQL show that a run of another invocation built this code?  It shows
 * neither configs nor hooks, so it cannot vouch for a change to those.
 */
static bool
ran_same_sql(const Replay *replay, const DbtNode *node, const Outcome *outcome)
{
	Json compiled = node_get(node, "compiled_code", JK_STRING);
	Reasons reasons = change_reasons(replay->manifests, node);

	if (reasons & (REASON_CONFIGS | REASON_RENDERED_CONFIGS | REASON_CONTRACT |
				   REASON_MATERIALIZATION_MACRO))
		return false;

	/* A function's compiled SQL is its body, without its arguments and its result type. */
	if (node->kind == NK_FUNCTION && (reasons & REASON_PROPERTIES))
		return false;
	if (node_hooks(node) != NIL && (reasons & ~(REASON_NEW | REASON_BODY)))
		return false;
	return json_is_set(compiled) && json_same_bytes(compiled, sql_that_ran(outcome)) &&
		   !replay->follows_other_sql[node->index];
}

/* Did the outcome come from pr's version of the node, in the relation that pr names? */
static bool
ran_this_code(const Replay *replay, const DbtNode *node, const Outcome *outcome)
{
	Str built =
		json_str(checked_member(&outcome->identity, outcome->json, "relation_name", JK_STRING));
	Str wanted = json_str(node_get(node, "relation_name", JK_STRING));

	/* The same code, on another target. */
	if ((node->kind & NK_BUILT) && built.len > 0 && wanted.len > 0 && !str_equal(built, wanted))
		return false;
	return replay->is_of_manifest ||
		   (replay->built == replay->manifests->pr && ran_same_sql(replay, node, outcome));
}

static bool
was_fully_refreshed(const Outcomes *run, const DbtNode *node)
{
	Json config = node_member(node, FIELD_CONFIG, "full_refresh", JK_BOOLEAN);

	/* A model's own config overrules the flag, either way.  Snapshots heed neither. */
	if (node->kind == NK_SNAPSHOT)
		return false;
	if (json_is_set(config))
		return config.kind == JK_TRUE;
	return run_argument(run, "full_refresh", JK_BOOLEAN).kind == JK_TRUE;
}

/* Of what Postgres answered to the node's main statement.  Missing if the run lacks it. */
static Json
response_member(const Outcome *outcome, const char *field, JsonKinds allowed)
{
	Json response =
		checked_member(&outcome->identity, outcome->json, "adapter_response", JK_OBJECT);

	return checked_member(&outcome->identity, response, field, allowed);
}

/*
 * Did this run make all of the relation's rows?  For a model that can keep rows, the status of
 * its main statement tells a first build from a later one.  This is stricter than
 * node_keeps_rows, because a materialized view that is only refreshed keeps its old SQL.
 */
static bool
was_built_from_nothing(const Outcomes *run, const DbtNode *node, const Outcome *outcome)
{
	static const char *const always_anew[] = {"table", "view", NULL};
	static const char *const creating[] = {"SELECT", "CREATE TABLE AS", "CREATE VIEW",
										   "CREATE MATERIALIZED VIEW", NULL};
	Json code = response_member(outcome, "adapter_response.code", JK_STRING);

	return !(node->kind & (NK_MODEL | NK_SNAPSHOT)) ||
		   choice_index(always_anew, node_materialization(node)) != NOT_FOUND ||
		   choice_index(creating, json_str(code)) != NOT_FOUND ||
		   was_fully_refreshed(run, node);
}

/* Does the project or a package replace the way in which dbt creates an incremental model? */
static bool
overrides_table_creation(const Manifest *manifest)
{
	static const char *const names[] = {"create_table_as",
										"default__create_table_as",
										"postgres__create_table_as",
										"materialization_incremental_default",
										"materialization_incremental_postgres",
										NULL};

	for (int i = 0; i < manifest->macro_count; i++)
	{
		const Macro *macro = &manifest->macros[i];
		Str id = macro->identity.unique_id;

		CHECK_FOR_INTERRUPTS();
		if (choice_index(names, str_rest(id, str_find_last(id, ".") + 1)) != NOT_FOUND &&
			!is_builtin_macro(manifest, macro))
			return true;
	}
	return false;
}

/*
 * Does dbt's own answer show that the relation was there before, whatever a stamp says?  A
 * table with a contract is created and then filled, so there INSERT shows nothing.
 */
static bool
shows_earlier_relation(const Manifest *manifest, const DbtNode *node, const Outcome *outcome)
{
	static const char *const changing[] = {"INSERT", "MERGE", "UPDATE", "DELETE", NULL};
	Str code = json_str(response_member(outcome, "adapter_response.code", JK_STRING));

	if (str_is(node_materialization(node), "materialized_view"))
		return str_is(code, "REFRESH MATERIALIZED VIEW");
	return choice_index(changing, code) != NOT_FOUND &&
		   (node->kind == NK_SNAPSHOT || str_is(node_materialization(node), "incremental")) &&
		   !node_is_microbatch(node) && !node_enforces_contract(node) &&
		   !overrides_table_creation(manifest);
}

/* Notes that the relation had no earlier rows when this run built it. */
static void
note_fresh_start(const Replay *replay, History *history)
{
	history->holds_own_rows = true;
	history->first_run_number = replay->run_number;
}

/* Also keeps track of whose rows the relation holds.  The node is NULL if pr lacks it. */
static BuildState
state_after_success(const Replay *replay, History *history, const DbtNode *node,
					const Outcome *outcome)
{
	if (node == NULL)
		return replay->is_of_manifest ? BUILD_PROVEN : BUILD_OF_OTHER_CODE;
	if (!ran_this_code(replay, node, outcome))
	{
		history->holds_own_rows = false;
		return BUILD_OF_OTHER_CODE;
	}
	if (run_argument(replay->run, "empty", JK_BOOLEAN).kind == JK_TRUE)
	{
		history->holds_own_rows = false;
		return BUILD_EMPTY;
	}
	if (was_built_from_nothing(replay->run, node, outcome))
		note_fresh_start(replay, history);
	return history->holds_own_rows ? BUILD_PROVEN : BUILD_TOPPED_UP;
}

/* Moves the node's history on by one outcome.  One that says nothing new leaves it alone. */
static void
replay_outcome(const Replay *replay, History *history, const Outcome *outcome)
{
	const DbtNode *node = manifest_node(replay->built, outcome->identity.unique_id);
	BuildState before = history->build.state;
	BuildState state;

	if (replay->is_of_manifest &&
		is_stamped_as_dropped(&replay->run->artifact, outcome->identity.unique_id) &&
		!(node && shows_earlier_relation(replay->manifests->pr, node, outcome)))
		note_fresh_start(replay, history);

	/* The node is from an earlier push, and has since been removed. */
	if (node == NULL && !replay->is_of_manifest)
		return;
	if (is_failure(outcome))
		state = BUILD_FAILED;
	else if (str_is(outcome->status, "skipped"))
		state = BUILD_SKIPPED;
	else if (is_success(outcome) && executes(replay->run, node))
		state = state_after_success(replay, history, node, outcome);
	else if (before == BUILD_ABSENT)
		state = BUILD_NOT_EXECUTED;
	else
		return;

	/* Only a real success clears a failure. */
	if (before == BUILD_FAILED && state != BUILD_FAILED && state != BUILD_PROVEN &&
		state != BUILD_TOPPED_UP)
		return;

	/* A top-up of what this code built leaves the first build to speak for it. */
	if (before == BUILD_PROVEN && state == BUILD_PROVEN && node &&
		!was_built_from_nothing(replay->run, node, outcome))
		return;
	history->build = (Build){state, outcome, replay->run};
	history->run_number = replay->run_number;
}

/* NULL if no run names the node. */
static History *
history_of(const Evidence *evidence, Str unique_id)
{
	int index = strmap_get(evidence->indexes, unique_id);

	return index == NOT_FOUND ? NULL : list_nth(evidence->histories, index);
}

static void
replay_run(Evidence *evidence, const Replay *replay)
{
	for (int i = 0; i < replay->run->count; i++)
	{
		const Outcome *outcome = &replay->run->items[i];
		int count = list_length(evidence->histories);

		CHECK_FOR_INTERRUPTS();
		if (strmap_add(evidence->indexes, outcome->identity.unique_id, count) == count)
			evidence->histories = lappend(evidence->histories, palloc0(sizeof(History)));
		replay_outcome(replay, history_of(evidence, outcome->identity.unique_id), outcome);
	}
}

/*
 * Did the run build the code in this manifest?  A stamp for other code outweighs the
 * invocation, which an edited manifest still has.  "digest" caches the manifest's, and is NULL
 * at first.
 */
static bool
is_run_of(const Outcomes *run, const Manifest *manifest, const char **digest)
{
	Str stamp = stamped_digest(&run->artifact);
	Str invocation = run->artifact.invocation_id;

	if (stamp.len == 0)
		return invocation.len > 0 && str_equal(invocation, manifest->artifact.invocation_id);
	if (*digest == NULL)
		*digest = digest_of_code(manifest);
	return str_is(stamp, *digest);
}

/*
 * Takes back the proof for a model that was begun in an earlier run than a changed or affected
 * node above it.  That model read prod's version of the node, or an earlier push's.
 */
static void
discount_early_builds(Evidence *evidence, ManifestPair *manifests, const Impact *impact,
					  const Graph *graph)
{
	for (int number = 1; number < list_length(evidence->runs); number++)
	{
		bool *is_below = alloc_array(bool, graph->manifest->node_count);
		List *children = NIL;

		foreach_dbt_node(node, graph->manifest, NK_BUILT | NK_FUNCTION)
		{
			const History *history = history_of(evidence, node->identity.unique_id);

			if (history && history->build.state == BUILD_PROVEN &&
				history->run_number == number &&
				(change_reasons(manifests, node) || is_affected(impact, node)))
				foreach_neighbor(child, &graph->children, node->index)
					children = lappend_int(children, *child);
		}
		adjacency_spread(&graph->children, children, is_below);

		foreach_dbt_node(node, graph->manifest, NK_BUILT)
		{
			History *history = history_of(evidence, node->identity.unique_id);

			if (is_below[node->index] && history && history->build.state == BUILD_PROVEN &&
				history->first_run_number < number)
				history->build.state = BUILD_BEFORE_PARENT;
		}
		pfree(is_below);
	}
}

const Evidence *
weigh_evidence(List *runs, const Manifest *built, const Impact *impact, const Graph *graph)
{
	ManifestPair *manifests = impact_manifests(impact);
	Evidence *evidence = palloc0(sizeof(Evidence));
	const char *digest = NULL;
	ListCell *cell;

	evidence->runs = runs;
	evidence->indexes = strmap_create(runs ? ((Outcomes *) linitial(runs))->count : 0);
	foreach(cell, runs)
	{
		Replay replay = {manifests,
						 built,
						 lfirst(cell),
						 foreach_current_index(cell),
						 is_run_of(lfirst(cell), manifests->pr, &digest),
						 find_nodes_after_other_sql(lfirst(cell), graph)};

		replay_run(evidence, &replay);
	}
	discount_early_builds(evidence, manifests, impact, graph);
	return evidence;
}

bool
has_runs(const Evidence *evidence)
{
	return evidence->runs != NIL;
}

Build
build_of(const Evidence *evidence, const DbtNode *node)
{
	const History *history = history_of(evidence, node->identity.unique_id);

	return history ? history->build : (Build){.state = BUILD_ABSENT};
}

bool
rests_on_stamp(const Evidence *evidence, const DbtNode *node)
{
	Build build = build_of(evidence, node);

	return list_length(evidence->runs) == 1 && build.state == BUILD_PROVEN &&
		   str_is(node_materialization(node), "incremental") &&
		   !was_built_from_nothing(build.run, node, build.outcome);
}

Json
rows_written(const Outcome *outcome)
{
	if (!str_is(json_str(response_member(outcome, "adapter_response.code", JK_STRING)),
				"INSERT") &&
		!str_is(json_str(response_member(outcome, "adapter_response.code", JK_STRING)),
				"MERGE"))
		return MISSING_JSON;
	return response_member(outcome, "adapter_response.rows_affected", JK_NUMBER);
}

List *
outcomes_in_state(const Evidence *evidence, BuildState state)
{
	List *outcomes = NIL;
	ListCell *cell;

	foreach(cell, evidence->histories)
	{
		const Build *build = &((History *) lfirst(cell))->build;

		CHECK_FOR_INTERRUPTS();
		if (build->state == state)
			outcomes = lappend(outcomes, unconstify(Outcome *, build->outcome));
	}
	return outcomes;
}

static const char *
describe_status(Build build)
{
	return psprintf("its status in run_results is %.*s", STR_ARGS(build.outcome->status));
}

/* Why a build is BUILD_NOT_EXECUTED. */
static const char *
describe_idle_run(Build build)
{
	Str command = json_str(run_argument(build.run, "which", JK_STRING));

	if (!is_success(build.outcome))
		return describe_status(build);
	if (command.len == 0)
		return "run_results does not say which command wrote it";
	return psprintf("run_results comes from \"dbt %.*s\", which did not build it",
					STR_ARGS(command));
}

const char *
describe_missing_proof(const Evidence *evidence, const DbtNode *node)
{
	Build build = build_of(evidence, node);

	switch (build.state)
	{
		case BUILD_ABSENT:
			return has_runs(evidence) ?
					   "it is not in run_results, so an earlier push may have built it" :
					   "no run_results was passed";
		case BUILD_NOT_EXECUTED:
			return describe_idle_run(build);
		case BUILD_OF_OTHER_CODE:
			return "run_results comes from another invocation or target, and does not show this code";
		case BUILD_EMPTY:
			return "it was built with --empty";
		case BUILD_TOPPED_UP:
			return "run_results shows neither a first build nor a full refresh";
		case BUILD_BEFORE_PARENT:
			return "it was built before a changed node above it";
		case BUILD_SKIPPED:
		case BUILD_FAILED:
			return describe_status(build);
		case BUILD_PROVEN:
			break;
	}
	return NULL;
}
