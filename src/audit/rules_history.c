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

#include "audit/judges.h"
#include "util/alloc.h"
#include "util/settings.h"

typedef struct Summary
{
	bool has_enough_runs;
	const char *note; /* NULL if all is well */
} Summary;

typedef struct History
{
	Summary *summaries; /* by node index */
	const char *too_few_runs;
} History;

/*
 * Each query takes the environment, the time at which the history ends and the rule's
 * settings.  It reads "runs", and gives a unique_id and a note for each node with enough runs.
 * The days count back from the newest run, so that the answer does not depend on the clock.
 */
static const char runs_query[] =
	"WITH runs AS (\n"
	"    SELECT * FROM %1$s.dbt_state_run_history($1, until => $2, since => (\n"
	"        SELECT max(generated_at) - make_interval(days => $3::int)\n"
	"        FROM %1$s.dbt_state_artifacts\n"
	"        WHERE environment = $1 AND kind = 'run_results' AND generated_at <= $2))\n"
	"    WHERE NOT empty)\n"
	"%2$s";

static const char flips_query[] =
	"SELECT unique_id, CASE WHEN count(*) FILTER (WHERE flipped) >= $4 THEN\n"
	"       format('%s times in %s runs', count(*) FILTER (WHERE flipped), count(*)) END\n"
	"FROM (SELECT unique_id, (status IN ('pass', 'success')) <> lag(status IN ('pass', 'success'))\n"
	"             OVER (PARTITION BY unique_id ORDER BY recency) AS flipped\n"
	"      FROM runs WHERE status IN ('pass', 'success', 'warn', 'fail', 'error')) AS results\n"
	"GROUP BY unique_id HAVING count(*) > $4";

/* One slow run is chance, and a full refresh is not to be held against a top-up. */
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

/* Leaves the rows in SPI_tuptable, until end_query, which takes the result. */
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

/* An empty invocation_id stands for any. */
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

/* A pull request's manifest is not in the store, and no stored run is of its making. */
static bool
is_pull_request(const AuditedProject *project)
{
	return project->other && !project->is_baseline &&
		   !is_stored(project, "manifest", project->manifest->artifact.invocation_id);
}

static TimestampTz
end_of_history(const AuditedProject *project)
{
	const Artifact *artifact = &project->manifest->artifact;

	if (!project->is_baseline)
		return DT_NOEND;
	return require_timestamp(&artifact->identity, "metadata.generated_at",
							 json_get(artifact->metadata, "generated_at"));
}

/* NULL if no node of the manifest has enough runs. */
static Summary *
summarize(const Check *check, const char *query)
{
	const AuditedProject *project = check->project;
	Summary *summaries = NULL;
	Oid types[2 + MAX_SETTINGS] = {TEXTOID, TIMESTAMPTZOID};
	Datum values[2 + MAX_SETTINGS] = {CStringGetTextDatum(project->config->environment),
									  TimestampTzGetDatum(end_of_history(project))};
	int count = setting_count(check->rule);
	int level;

	Assert(strcmp(check->rule->settings[0].name, "days") == 0);
	for (int i = 0; i < count; i++)
	{
		types[2 + i] = FLOAT8OID;
		values[2 + i] = Float8GetDatum(number_of(check->config->settings[i]));
	}
	level = begin_query(psprintf(runs_query, extension_schema_name(project), query), 2 + count,
						types, values);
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
	prepare_history(check, growth_query, 5);
}

void
prepare_flaky_tests(Check *check)
{
	prepare_history(check, flips_query, count_setting(check, "flips") + 1);
}

void
judge_by_history(Check *check, const DbtNode *node)
{
	const History *history = check->state;
	const Summary *summary = &history->summaries[node->index];

	if (summary->note)
		report_finding(check, node, NIL)->note = summary->note;

	/* What was too young to judge at the baseline had no finding then, so any is new. */
	else if (!summary->has_enough_runs && !node_is_ephemeral(node) &&
			 !check->project->is_baseline)
		leave_unjudged(check, node, history->too_few_runs);
}
