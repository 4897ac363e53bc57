/*
 * preview.c
 *		Running prod's and the pull request's SQL over the same data.  See README.md.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "diff/read/snapshot.h"
#include "impact/runnable.h"
#include "preview/held.h"
#include "preview/preview.h"
#include "preview/schedule.h"
#include "util/alloc.h"

/* What a node means for those that read it.  Of several inputs, the highest counts. */
typedef enum Influence
{
	INFLUENCE_NONE,	   /* its two versions are the same */
	INFLUENCE_DIFFERS, /* its readers must be run */
	INFLUENCE_UNKNOWN  /* it could not be run, so its readers cannot be */
} Influence;

typedef struct NodeRun
{
	bool is_wanted; /* the caller asked for it, and not only for a node below it */
	bool is_done;
	Influence influence;
	const DbtNode *obstacle; /* for INFLUENCE_UNKNOWN: the first node that could not be run */
	bool row_security_hides;
	HeldResult *held[2]; /* by Side; NULL if it was not run, or has been let go */
} NodeRun;

typedef struct Preview
{
	const PreviewRequest *request;
	ManifestPair *manifests;
	Impact *impact;
	const bool *may_differ; /* by the index of a pr node */
	Schedule schedule;
	Holdings *holdings;
	NodeRun *runs; /* by the index of a pr node */
} Preview;

/* One side of the node that is being run. */
typedef struct SideRun
{
	const Preview *preview;
	Side side;
} SideRun;

/* A ParentNamer.  It gives NULL for a parent that was not run, so that prod's is read. */
static const char *
name_of_held_parent(const DbtNode *parent, void *argument)
{
	const SideRun *run = argument;
	const DbtNode *in_pr =
		manifest_node(run->preview->manifests->pr, parent->identity.unique_id);
	const HeldResult *held = in_pr ? run->preview->runs[in_pr->index].held[run->side] : NULL;

	return held ? held->name : NULL;
}

/* Starts the node's run with what its inputs mean for it. */
static void
inherit_from_inputs(const Preview *preview, const DbtNode *node, NodeRun *run)
{
	foreach_neighbor(input, &preview->schedule.inputs, node->index)
	{
		const NodeRun *parent = &preview->runs[*input];

		/* One that is not done lies on a cycle, made by the two versions' edges together. */
		Influence influence = parent->is_done ? parent->influence : INFLUENCE_UNKNOWN;

		CHECK_FOR_INTERRUPTS();
		if (influence == INFLUENCE_UNKNOWN && run->obstacle == NULL)
			run->obstacle =
				parent->obstacle ? parent->obstacle : &preview->manifests->pr->nodes[*input];
		run->influence = Max(run->influence, influence);
		run->row_security_hides |= parent->row_security_hides;
	}
}

/* Is there a reason for it to differ, other than the rows of the models above it? */
static bool
has_own_cause(const Preview *preview, const DbtNode *node)
{
	const NodeImpact *impact = node_impact(preview->impact, node);
	ListCell *cell;

	if (!is_unedited(preview->impact, node))
		return true;
	foreach(cell, impact ? impact->effects : NIL)
	{
		const Effect *effect = lfirst(cell);
		const DbtNode *origin = manifest_node(preview->manifests->pr, effect->origin.id);

		CHECK_FOR_INTERRUPTS();
		if (effect->kind == EFFECT_BROKEN || origin == NULL)
			return true;

		/* SQL that the build compiled may have other columns, as a pivot over newer data has.
		 */
		if (origin == node && effect->kind != EFFECT_UNKNOWN)
			continue;

		/* An edit that was not run, such as one to a hook, may reach it by another way. */
		if (effect->kind == EFFECT_UNKNOWN &&
			(!preview->runs[origin->index].is_done ||
			 preview->runs[origin->index].influence == INFLUENCE_UNKNOWN) &&
			(origin == node || has_own_doubt(preview->impact, node)))
			return true;
	}
	return false;
}

/* Leaves the model without a result, and thereby all that read it. */
static void
give_up(NodeRun *run, PreviewedModel *model, PreviewOutcome outcome, const char *reason)
{
	run->influence = INFLUENCE_UNKNOWN;
	model->outcome = outcome;
	model->reason = reason;
}

/*
 * Runs one version of the model, and holds its rows.  If that fails, gives up and returns
 * false.
 */
static bool
run_side(const Preview *preview, Side side, const DbtNode *version, PreviewedModel *model)
{
	NodeRun *run = &preview->runs[model->node->index];
	Project *project = side == PROD ? impact_prod(preview->impact) : impact_pr(preview->impact);
	SideRun side_run = {preview, side};
	const char *sql =
		runnable_select(preview->impact, project, model->node, name_of_held_parent, &side_run);
	const NodeLineage *contract =
		node_enforces_contract(version) ? node_lineage(project, version) : NULL;
	HeldResult *held = hold_select(preview->holdings, sql, contract, &model->error);

	if (held == NULL)
	{
		give_up(run, model, PREVIEW_FAILED,
				side == PROD ? "prod's SQL failed" : "its SQL failed");
		return false;
	}
	run->held[side] = held;
	run->row_security_hides |= held->row_security_hides;
	model->columns[side] = held->columns;
	model->queries[side] =
		(DiffQuery){psprintf("SELECT * FROM %s", held->name), preview->holdings->environment,
					side == PROD ? "prod's result" : "the pull request's result"};
	return true;
}

/* A new model has only the pull request's side. */
static void
run_both_sides(const Preview *preview, NodeRun *run, PreviewedModel *model)
{
	const DbtNode *previous =
		manifest_node(preview->manifests->prod, model->node->identity.unique_id);
	bool is_new = previous == NULL || !previous->enabled;

	if (!run_side(preview, CI, model->node, model) ||
		(!is_new && !run_side(preview, PROD, previous, model)))
		return;
	model->outcome = PREVIEW_RAN;
	run->influence = !is_new && are_interchangeable(run->held[PROD], run->held[CI],
													preview->schedule.order_matters) ?
						 INFLUENCE_NONE :
						 INFLUENCE_DIFFERS;
}

/* NULL unless the analysis knows that its SQL would fail. */
static const Effect *
breakage_of(const Preview *preview, const DbtNode *node)
{
	const NodeImpact *impact = node_impact(preview->impact, node);
	ListCell *cell;

	foreach(cell, impact ? impact->effects : NIL)
		if (((Effect *) lfirst(cell))->kind == EFFECT_BROKEN)
			return lfirst(cell);
	return NULL;
}

/* Why the affected node cannot be run faithfully.  NULL if nothing is in the way. */
static const char *
obstacle_to(const Preview *preview, const NodeRun *run, const DbtNode *node)
{
	if (run->obstacle)
		return psprintf("it depends on %.*s, which was not previewed",
						STR_ARGS(run->obstacle->identity.unique_id));
	if (node->kind == NK_SOURCE && (node_impact(preview->impact, node)->kinds & EFFECT_NEW))
		return NULL;
	return node->kind & NK_BUILT ? why_not_runnable(preview->impact, node) : "it is no model";
}

static void
try_to_run(const Preview *preview, NodeRun *run, PreviewedModel *model)
{
	const DbtNode *node = model->node;
	const Effect *breakage = breakage_of(preview, node);
	const char *obstacle = breakage ? NULL : obstacle_to(preview, run, node);

	if (breakage)
		give_up(run, model, PREVIEW_FAILED, breakage->detail);
	else if (obstacle)
		give_up(run, model, PREVIEW_NOT_POSSIBLE, obstacle);
	else if (node->kind == NK_SOURCE || node_is_ephemeral(node))
		run->influence = INFLUENCE_DIFFERS; /* the SQL of its readers has all that it takes */
	else if (!preview->request->may_run)
		give_up(run, model, PREVIEW_NOT_POSSIBLE, "no rerun was asked for");
	else
		run_both_sides(preview, run, model);
}

/* Has a build shown already that no reader can tell the node's two versions apart? */
static bool
is_built_alike(const Preview *preview, const NodeRun *run, const DbtNode *node)
{
	const PreviewRequest *request = preview->request;
	Location locations[2];

	return !run->is_wanted && request->find_built &&
		   request->find_built(node, locations, request->argument) &&
		   are_relations_interchangeable(locations, preview->schedule.order_matters);
}

/* Runs the node if that is needed and possible.  Call it in the order of the schedule. */
static PreviewedModel
visit(const Preview *preview, const DbtNode *node)
{
	NodeRun *run = &preview->runs[node->index];
	PreviewedModel model = {.node = node, .outcome = PREVIEW_NOT_NEEDED};

	inherit_from_inputs(preview, node, run);
	if (!preview->may_differ[node->index])
		model.reason = "the pull request cannot affect it";
	else if (run->influence == INFLUENCE_NONE && !has_own_cause(preview, node))
		model.reason = "all that it reads came out the same";
	else if (is_built_alike(preview, run, node))
		*run = (NodeRun){.influence = INFLUENCE_NONE};
	else
		try_to_run(preview, run, &model);

	run->is_done = true;
	model.row_security_hides = run->row_security_hides;
	return model;
}

/* Frees the results whose last reader this node is. */
static void
release_after(const Preview *preview, const DbtNode *reader)
{
	ListCell *cell;

	foreach(cell, preview->schedule.last_read_by[reader->index])
	{
		NodeRun *run = &preview->runs[((DbtNode *) lfirst(cell))->index];

		foreach_side(side)
		{
			if (run->held[side])
				release_held(preview->holdings, run->held[side]);
			run->held[side] = NULL;
		}
	}
}

static const bool *
find_what_may_differ(const PreviewRequest *request, const Manifest *pr)
{
	bool *may_differ = alloc_array(bool, pr->node_count);
	ListCell *cell;

	foreach_dbt_node(node, pr, NK_ANY)
		may_differ[node->index] = is_affected(request->impact, node);
	foreach(cell, request->distrusts_analysis ? request->wanted : NIL)
		may_differ[((const DbtNode *) lfirst(cell))->index] = true;
	return may_differ;
}

void
preview_models(const PreviewRequest *request)
{
	ManifestPair *manifests = impact_manifests(request->impact);
	const bool *may_differ = find_what_may_differ(request, manifests->pr);
	Preview preview = {.request = request,
					   .manifests = manifests,
					   .impact = request->impact,
					   .may_differ = may_differ,
					   .schedule =
						   schedule_preview(request->impact, request->wanted, may_differ),
					   .holdings = holdings_create(),
					   .runs = alloc_array(NodeRun, manifests->pr->node_count)};
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "dbt_state preview",
												  ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	foreach(cell, request->wanted)
		preview.runs[((DbtNode *) lfirst(cell))->index].is_wanted = true;
	push_new_snapshot();
	foreach(cell, preview.schedule.nodes)
	{
		const DbtNode *node = lfirst(cell);
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		PreviewedModel model = visit(&preview, node);

		CHECK_FOR_INTERRUPTS();
		if (preview.runs[node->index].is_wanted)
			request->reader(&model, request->argument);
		release_after(&preview, node);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	PopActiveSnapshot();
	MemoryContextDelete(scratch);
}
