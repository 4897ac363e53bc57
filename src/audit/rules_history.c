/*
 * rules_history.c
 *		The rules that read the stored run results.
 *
 * The history can be far larger than memory, so a query sums it up for each node.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "audit/rule_functions.h"
#include "util/alloc.h"
#include "util/settings.h"

/* What the history says of one node. */
typedef struct Summary
{
	bool has_enough_runs;
	const char *note; /* NULL if all is well */
} Summary;

/* The check's state. */
typedef struct History
{
	Summary *summaries;		  /* by node index */
	const char *too_few_runs; /* the reason to give for a node that has too few */
} History;

/* The parameters of a query that come before the rule's settings. */
#define LEADING_PARAMETERS 2

/* The HAVING of growth_query has the same number. */
#define BUILDS_NEEDED 5

/*
 * A rule's query follows this one, and reads "runs".  It gives a row for each node with enough
 * runs: the unique_id, and a note that is NULL if all is well.
 *
 * $1 is the environment, and $2 the time at which the history ends.  The rule's settings follow
 * in the order of rules.c, with "days" as $3.  The days count back from the newest run, so that
 * the answer does not depend on the clock.
 */
static const char runs_query[] =
	"WITH runs AS (\n"
	"    SELECT * FROM %1$s.dbt_state_run_history($1, until => $2, since => (\n"
	"        SELECT max(generated_at) - make_interval(days => $3::int)\n"
	"        FROM %1$s.dbt_state_artifacts\n"
	"        WHERE environment = $1 AND kind = 'run_results' AND generated_at <= $2))\n"
	"    WHERE NOT empty)\n"
	"%2$s";

/* $4 is "flips". */
static const char flips_query[] =
	"SELECT unique_id, CASE WHEN count(*) FILTER (WHERE flipped) >= $4 THEN\n"
	"       format('%s times in %s runs', count(*) FILTER (WHERE flipped), count(*)) END\n"
	"FROM (SELECT unique_id, (status IN ('pass', 'success')) <> lag(status IN ('pass', 'success'))\n"
	"             OVER (PARTITION BY unique_id ORDER BY recency) AS flipped\n"
	"      FROM runs WHERE status IN ('pass', 'success', 'warn', 'fail', 'error')) AS results\n"
	"GROUP BY unique_id HAVING count(*) > $4";

/*
 * $4 is "factor", and $5 is "seconds".  The last two builds must both be slow, since one may be
 * chance.  Full refreshes are left out, since they do other work than the usual run.
 */
static const char growth_query[] =
	"SELECT unique_id, CASE WHEN latest >= usual * $4 AND latest >= usual + $5 AND latest > usual THEN\n"
	"       format('Its last two builds took at least %s s, and those before them about %s s',\n"
	"              round(latest::numeric, 1), round(usual::numeric, 1)) END\n"
	"FROM (SELECT unique_id, min(execution_time) FILTER (WHERE place <= 2) AS latest,\n"
	"             percentile_cont(0.5) WITHIN GROUP (ORDER BY execution_time)\n"
	"                 FILTER (WHERE place > 2) AS usual\n"
	"      FROM (SELECT unique_id, execution_time,\n"
	"                   row_number() OVER (PARTITION BY unique_id ORDER BY recency) AS place\n"
	"            FROM runs\n"
	"            WHERE status = 'success' AND NOT full_refresh AND execution_time IS NOT NULL\n"
	"           ) AS builds\n"
	"      GROUP BY unique_id HAVING count(*) >= 5) AS times";

/* Quoted for use in a query. */
static const char *
extension_schema_name(const AuditedProject *project)
{
	return quote_identifier(get_namespace_name(project->extension_schema));
}

static bool
may_read_store(const AuditedProject *project)
{
	Oid store = get_relname_relid("dbt_state_artifacts", project->extension_schema);

	return OidIsValid(store) &&
		   pg_class_aclcheck(store, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

/*
 * Runs a query under a safe search_path, and leaves its rows in SPI_tuptable until end_query,
 * which takes what this returns.  What the caller allocates meanwhile outlives that.
 */
static int
begin_query(const char *query, int count, Oid *types, Datum *values)
{
	int level = NewGUCNestLevel();
	MemoryContext caller = CurrentMemoryContext;

	pin_setting("search_path", "pg_catalog, pg_temp");
	if (SPI_connect() != SPI_OK_CONNECT ||
		SPI_execute_with_args(query, count, types, values, NULL, true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not read the store");
	MemoryContextSwitchTo(caller);
	return level;
}

static void
end_query(int level)
{
	SPI_finish();
	restore_settings(level);
}

/*
 * Does the config's environment have such an artifact?  An empty invocation_id stands for any.
 */
static bool
is_stored(const AuditedProject *project, const char *kind, Str invocation_id)
{
	Oid types[] = {TEXTOID, TEXTOID, TEXTOID};
	Datum values[] = {CStringGetTextDatum(project->config->environment),
					  CStringGetTextDatum(kind), str_to_datum(invocation_id)};
	int level =
		begin_query(psprintf("SELECT FROM %s.dbt_state_artifacts WHERE environment = $1 "
							 "AND kind = $2 AND $3 IN ('', invocation_id) LIMIT 1",
							 extension_schema_name(project)),
					lengthof(types), types, values);
	bool is_found = SPI_processed > 0;

	end_query(level);
	return is_found;
}

/*
 * Is it held against a baseline, and not stored itself?  Then no stored run is of its making.
 */
static bool
is_pull_request(const AuditedProject *project)
{
	return project->other && !project->is_baseline &&
		   !is_stored(project, "manifest", project->manifest->artifact.invocation_id);
}

/* A baseline is examined by the runs up to its own time, and any other project by all. */
static TimestampTz
end_of_history(const AuditedProject *project)
{
	const Artifact *artifact = &project->manifest->artifact;

	if (!project->is_baseline)
		return DT_NOEND;
	return require_timestamp(&artifact->identity, "metadata.generated_at",
							 json_get(artifact->metadata, "generated_at"));
}

/* Runs a rule's query, and returns its rows by node index.  NULL if no node has enough runs. */
static Summary *
summarize(const Check *check, const char *query)
{
	const AuditedProject *project = check->project;
	Summary *summaries = NULL;
	Oid types[LEADING_PARAMETERS + MAX_SETTINGS] = {TEXTOID, TIMESTAMPTZOID};
	Datum values[LEADING_PARAMETERS + MAX_SETTINGS] = {
		CStringGetTextDatum(project->config->environment),
		TimestampTzGetDatum(end_of_history(project))};
	int count = setting_count(check->rule);
	int level;

	Assert(strcmp(check->rule->settings[0].name, "days") == 0);
	for (int i = 0; i < count; i++)
	{
		types[LEADING_PARAMETERS + i] = FLOAT8OID;
		values[LEADING_PARAMETERS + i] = Float8GetDatum(number_of(check->config->settings[i]));
	}
	level = begin_query(psprintf(runs_query, extension_schema_name(project), query),
						LEADING_PARAMETERS + count, types, values);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		HeapTuple row = SPI_tuptable->vals[i];
		const DbtNode *node = manifest_node(
			project->manifest, str_from(SPI_getvalue(row, SPI_tuptable->tupdesc, 1)));

		CHECK_FOR_INTERRUPTS();
		if (node == NULL || !(node->kind & check->rule->kinds))
			continue;
		if (summaries == NULL)
			summaries = alloc_array(Summary, project->manifest->node_count);
		summaries[node->index] = (Summary){true, SPI_getvalue(row, SPI_tuptable->tupdesc, 2)};
	}
	end_query(level);
	return summaries;
}

/*
 * Makes a History the check's state, or ends the check.  runs_needed is only for the message.
 */
static void
prepare_history(Check *check, const char *query, int runs_needed)
{
	const AuditedProject *project = check->project;
	const char *environment = project->config->environment;
	History *history;

	if (!may_read_store(project))
	{
		check->lacks =
			psprintf("role %s may not read the store. Grant it SELECT on dbt_state_artifacts.",
					 quote_identifier(GetUserNameFromId(GetUserId(), false)));
		return;
	}
	check->is_moot = is_pull_request(project);
	if (check->is_moot)
		return;

	history = palloc(sizeof(History));
	history->summaries =
		is_stored(project, "run_results", str_from("")) ? summarize(check, query) : NULL;
	history->too_few_runs =
		psprintf("environment \"%s\" has fewer than %d results to go by. Save each run's "
				 "run_results.json there.",
				 environment, runs_needed);
	if (history->summaries == NULL)
		check->lacks = history->too_few_runs;
	check->state = history;
}

void
prepare_growing_run_time(Check *check)
{
	prepare_history(check, growth_query, BUILDS_NEEDED);
}

void
prepare_flaky_tests(Check *check)
{
	prepare_history(check, flips_query, count_setting(check, "flips") + 1);
}

void
examine_by_history(Check *check, const DbtNode *node)
{
	const History *history = check->state;
	const Summary *summary = &history->summaries[node->index];

	if (summary->note)
		report_finding(check, node, NIL)->note = summary->note;

	/* A node that was too young to examine at the baseline had no finding then, so any is new.
	 */
	if (!summary->has_enough_runs && !node_is_ephemeral(node) && !check->project->is_baseline)
		leave_unexamined(check, node, history->too_few_runs);
}
