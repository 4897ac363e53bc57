/*
 * rehearsal.c
 *		What pg_dbt_state ci saw when it ran dbt over stand-ins for production's relations.
 */
#include "postgres.h"

#include "review/rehearsal.h"
#include "util/errors.h"
#include "util/json_builder.h"

static Json
columns_member(const DbtNode *node, Json seen, const char *field)
{
	Json columns = checked_member(&node->identity, seen, field, JK_OBJECT);

	return require_each(&node->identity, field, columns, JK_STRING);
}

static List *
words_member(const DbtNode *node, Json seen, const char *field)
{
	Json words = checked_member(&node->identity, seen, field, JK_ARRAY);

	return json_words(require_each(&node->identity, field, words, JK_STRING));
}

static Rehearsed *
read_rehearsed(const DbtNode *node, Json seen)
{
	const Identity *identity = &node->identity;
	float8 repeated =
		json_to_float(checked_member(identity, seen, "rehearsal.repeated_rows", JK_NUMBER));
	Rehearsed *rehearsed = palloc(sizeof(Rehearsed));

	*rehearsed = (Rehearsed){
		.node = node,
		.columns_in_prod = columns_member(node, seen, "rehearsal.columns_in_prod"),
		.fresh_columns = columns_member(node, seen, "rehearsal.fresh_columns"),
		.deployed_columns = columns_member(node, seen, "rehearsal.deployed_columns"),
		.obstacle = json_str(checked_member(identity, seen, "rehearsal.obstacle", JK_STRING)),
		.was_kept =
			checked_member(identity, seen, "rehearsal.was_kept", JK_BOOLEAN).kind == JK_TRUE,
		.repeated_rows = repeated > 0 && FLOAT8_FITS_IN_INT64(repeated) ? (int64) repeated : 0,
		.dropped_views = words_member(node, seen, "rehearsal.dropped_views"),
		.uncastable_columns = words_member(node, seen, "rehearsal.uncastable_columns"),
		.tests = words_member(node, seen, "rehearsal.tests")};
	return rehearsed;
}

Rehearsal
read_rehearsal(const Manifest *pr)
{
	static const char *const run_fields[] = {"rehearsal.first_run", "rehearsal.second_run",
											 "rehearsal.test_run"};
	const Identity *identity = &pr->artifact.identity;
	Json root = checked_member(identity, pr->artifact.root, "rehearsal", JK_OBJECT);
	Json nodes = checked_member(identity, root, "rehearsal.nodes", JK_OBJECT);
	Rehearsal rehearsal = {0};

	for (int run = 0; run < REHEARSAL_RUN_COUNT; run++)
	{
		Json results = checked_member(identity, root, run_fields[run], JK_OBJECT);

		if (json_is_set(results))
			rehearsal.runs[run] = outcomes_read(
				run_fields[run], DatumGetJsonbP(json_to_datum(results)), ARTIFACT_RUN_RESULTS);
	}
	foreach_json(seen, require_each(identity, "rehearsal.nodes", nodes, JK_OBJECT))
	{
		const DbtNode *node = manifest_node(pr, seen.key);

		if (node == NULL || !(node->kind & NK_BUILT))
			bad_argument(errmsg("pr has a rehearsal of \"%.*s\", but no such model",
								STR_ARGS(seen.key)));
		rehearsal.nodes = lappend(rehearsal.nodes, read_rehearsed(node, seen.value));
	}
	return rehearsal;
}

const Outcome *
rehearsed_outcome(const Rehearsal *rehearsal, RehearsalRun run, Str id)
{
	return rehearsal->runs[run] ? outcome_of(rehearsal->runs[run], id) : NULL;
}
