/*
 * build_window.c
 *		The event times to which a build limited itself.
 */
#include "postgres.h"

#include "review/evidence.h"
#include "util/alloc.h"
#include "util/json_builder.h"

/* dbt's --sample filters each ref() and source() that has an event_time. */
static bool
has_sampled_parent(const Graph *graph, const DbtNode *node, const Outcomes *run)
{
	if (!json_is_set(run_argument(run, "sample", JK_OBJECT)))
		return false;
	foreach_neighbor(parent, &graph->parents, node->index)
	{
		const DbtNode *upstream = &graph->manifest->nodes[*parent];

		CHECK_FOR_INTERRUPTS();
		if (json_is_set(json_get(node_field(upstream, FIELD_CONFIG), "event_time")))
			return true;
	}
	return false;
}

const bool *
find_short_builds(const Evidence *evidence, const Graph *graph)
{
	bool *is_short = alloc_array(bool, graph->manifest->node_count);
	List *limited = NIL;

	foreach_dbt_node(node, graph->manifest, NK_BUILT)
	{
		Build build = build_of(evidence, node);

		if (build.state == BUILD_PROVEN)
		{
			if (node_is_microbatch(node) || has_sampled_parent(graph, node, build.run))
				limited = lappend_int(limited, node->index);
		}
		else if (!node_is_ephemeral(node))
		{
			/*
			 * CI reads this one whole from prod.  The spread stops at a node that is marked
			 * already, so mark it until the spread is over.
			 */
			is_short[node->index] = true;
		}
	}
	adjacency_spread(&graph->children, limited, is_short);

	foreach_dbt_node(node, graph->manifest, NK_BUILT)
		if (build_of(evidence, node).state != BUILD_PROVEN)
			is_short[node->index] = false;
	return is_short;
}

/* dbt's end is exclusive and a Span's is inclusive, so it moves back by a microsecond. */
static Span
read_span(const Identity *identity, const char *field, Json start, Json end)
{
	Span span = UNBOUNDED;

	if (json_is_set(start))
		span.start = (OptionalTime){true, require_timestamp(identity, field, start)};
	if (json_is_set(end))
		span.end = (OptionalTime){true, require_timestamp(identity, field, end) - 1};
	return span;
}

/* From the first to the last batch that succeeded.  Unbounded if the outcome has none. */
static Span
span_of_batches(const Outcome *outcome)
{
	const Identity *identity = &outcome->identity;
	const char *field = "batch_results.successful";
	Json batches = checked_member(
		identity, checked_member(identity, outcome->json, "batch_results", JK_OBJECT), field,
		JK_ARRAY);
	Span all = UNBOUNDED;

	foreach_json(item, require_each(identity, field, batches, JK_ARRAY))
	{
		Span batch = read_span(identity, field, json_value_at(item.value, 0),
							   json_value_at(item.value, 1));

		if (batch.start.is_set && (!all.start.is_set || batch.start.value < all.start.value))
			all.start = batch.start;
		if (batch.end.is_set && (!all.end.is_set || batch.end.value > all.end.value))
			all.end = batch.end;
	}
	return all;
}

/*
 * Does the pull request change a microbatch model's "begin"? Then the first batch is its doing.
 * A "begin" that is written alike on both sides and depends on the target is CI's shortcut.
 */
static bool
moves_begin(const DbtNode *prod, const DbtNode *pr)
{
	Json written = json_get(node_field(pr, FIELD_UNRENDERED_CONFIG), "begin");

	if (json_equal(json_get(node_field(prod, FIELD_CONFIG), "begin"),
				   json_get(node_field(pr, FIELD_CONFIG), "begin")))
		return false;
	return str_search(json_str(written), str_from("target")) < 0 ||
		   !json_equal(written, json_get(node_field(prod, FIELD_UNRENDERED_CONFIG), "begin"));
}

/* The intersection of the two. */
static Span
narrower(Span span, Span other)
{
	if (other.start.is_set && (!span.start.is_set || other.start.value > span.start.value))
		span.start = other.start;
	if (other.end.is_set && (!span.end.is_set || other.end.value < span.end.value))
		span.end = other.end;
	return span;
}

Span
bounds_of_build(Build build, const DbtNode *prod, const DbtNode *pr)
{
	const Identity *identity;
	Json sample;
	Span asked;
	Span batches;

	if (build.state != BUILD_PROVEN)
		return UNBOUNDED;
	identity = &build.run->artifact.identity;
	sample = run_argument(build.run, "sample", JK_OBJECT);
	asked = narrower(
		read_span(identity, "args.sample", json_get(sample, "start"), json_get(sample, "end")),
		read_span(identity, "args.event_time_start",
				  run_argument(build.run, "event_time_start", JK_STRING),
				  run_argument(build.run, "event_time_end", JK_STRING)));

	batches = span_of_batches(build.outcome);
	if (moves_begin(prod, pr))
		batches.start.is_set = false;
	return narrower(asked, batches);
}

bool
skips_first_batches(Build build, const DbtNode *node)
{
	Json begin = node_member(node, FIELD_CONFIG, "begin", JK_STRING);
	OptionalTime first = span_of_batches(build.outcome).start;

	return first.is_set && json_is_set(begin) &&
		   !json_is_set(run_argument(build.run, "event_time_start", JK_STRING)) &&
		   !json_is_set(run_argument(build.run, "sample", JK_OBJECT)) &&
		   first.value > require_timestamp(&node->identity, "config.begin", begin);
}

Span
bounds_that_apply(Span bounds, bool was_built_short, const Span extents[2])
{
	Span ci = extents[CI];

	/* The flags did nothing to a model that has rows beyond them, so those are compared too. */
	if (!was_built_short && ci.start.is_set && ci.start.value < bounds.start.value)
		bounds.start.is_set = false;
	if (!was_built_short && ci.end.is_set && ci.end.value > bounds.end.value)
		bounds.end.is_set = false;

	/* If prod ends earlier, the window ends there, and CI's later rows are a fresher source. */
	if (!extents[PROD].end.is_set || extents[PROD].end.value <= bounds.end.value)
		bounds.end.is_set = false;
	return bounds;
}
