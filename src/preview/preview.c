/*
 * preview.c
 *		Running prod's and the pull request's SQL over the same data.  See README.md.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "impact/runnable.h"
#include "preview/preview.h"
#include "preview/model_progress.h"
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

	/* By Side: CI's relation has that side's rows, and its indexes serve the readers. */
	bool is_in_cis_table[2];
	bool is_as_compared; /* and prod's relation has the other side's */
	bool is_still;		 /* moreover, prod's has had those rows ever since it was built */
} NodeRun;

typedef struct Preview
{
	const PreviewRequest *request;
	ManifestPair *manifests;
	Impact *impact;
	BuiltTables *tables; /* by the index of a pr node */
	Schedule schedule;
	int step; /* in the schedule */
	Holdings *holdings;
	NodeRun *runs; /* by the index of a pr node */
} Preview;

/* One side of the node that is being run. */
typedef struct SideRun
{
	const Preview *preview;
	Side side;
} SideRun;

/* A ParentNamer.  It names nothing for a parent that was not run, so that prod's is read. */
static Substitute
substitute_for_parent(const DbtNode *parent, void *argument)
{
	const SideRun *reader = argument;
	const Preview *preview = reader->preview;
	const DbtNode *in_pr = manifest_node(preview->manifests->pr, parent->identity.unique_id);
	const NodeRun *run = in_pr ? &preview->runs[in_pr->index] : NULL;

	if (run && run->is_in_cis_table[reader->side])
	{
		const Location *table = &preview->tables[in_pr->index].locations[CI];

		return (Substitute){table->local_schema, table->name};
	}
	return (Substitute){NULL,
						run && run->held[reader->side] ? run->held[reader->side]->name : NULL};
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

	if (!is_unedited(preview->impact, node) ||
		is_in_reach_of_changed_hook(preview->impact, node))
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
	const char *sql = runnable_select(preview->impact, project, model->node,
									  substitute_for_parent, &side_run);
	const NodeLineage *contract =
		node_enforces_contract(version) ? node_lineage(project, version) : NULL;
	HeldResult *held =
		hold_select(preview->holdings, sql, contract,
					preview->schedule.order_matters[model->node->index], &model->error);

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

static void
let_go(const Preview *preview, NodeRun *run)
{
	foreach_side(side)
	{
		if (run->held[side])
			release_held(preview->holdings, run->held[side]);
		run->held[side] = NULL;
	}
}

/* Says something of a relation that a model reads.  The node is NULL if dbt knows none. */
typedef bool (*InputTest)(const Preview *preview, const DbtNode *input);

/* Takes pr's SQL, and looks through its ephemeral models. */
static bool
holds_for_all_inputs(const Preview *preview, const DbtNode *node, InputTest test)
{
	List *readers = list_make1(unconstify(DbtNode *, node));
	ListCell *cell;

	for (int i = 0; i < list_length(readers); i++)
	{
		const DbtNode *reader = list_nth(readers, i);

		foreach(cell, node_lineage(impact_pr(preview->impact), reader)->relations)
		{
			const ReadRelation *relation = lfirst(cell);
			const DbtNode *input =
				relation->is_node ? manifest_node(preview->manifests->pr, relation->id) : NULL;

			CHECK_FOR_INTERRUPTS();
			if (input && node_is_ephemeral(input))
				readers = list_append_unique_ptr(readers, unconstify(DbtNode *, input));
			else if (input != reader && !test(preview, input))
				return false;
		}
	}
	return true;
}

/* An InputTest.  Did CI's build find the same rows in it as this preview does? */
static bool
was_read_alike_by_ci(const Preview *preview, const DbtNode *input)
{
	const NodeRun *run = input ? &preview->runs[input->index] : NULL;

	if (input == NULL || run->is_in_cis_table[CI])
		return true;
	return run->influence == INFLUENCE_NONE &&
		   (preview->tables[input->index].state == TABLES_SEEM_EQUAL ||
			(preview->tables[input->index].state == TABLES_ONLY_IN_PROD && !run->held[CI]));
}

static bool
is_view(const DbtNode *node)
{
	return str_is(node_materialization(node), "view");
}

/* An InputTest.  A source may have moved, and so may a view. */
static bool
is_known_to_be_still(const Preview *preview, const DbtNode *input)
{
	const NodeRun *run = input ? &preview->runs[input->index] : NULL;

	if (input == NULL || run->is_as_compared)
		return input && run->is_still;
	return (input->kind & NK_BUILT) && !is_view(input) && !run->is_in_cis_table[CI] &&
		   was_read_alike_by_ci(preview, input);
}

/* Would the tables' difference be the pull request's, if prod's is what its SQL gives today? */
static bool
can_go_by_tables(const Preview *preview, const DbtNode *node)
{
	return preview->tables[node->index].state == TABLES_DIFFER &&
		   !preview->runs[node->index].row_security_hides &&
		   holds_for_all_inputs(preview, node, was_read_alike_by_ci);
}

static void
go_by_tables(const Preview *preview, NodeRun *run, PreviewedModel *model, const char *reason)
{
	let_go(preview, run);
	run->influence = INFLUENCE_DIFFERS;
	run->is_as_compared = run->is_in_cis_table[CI] = true;
	run->is_still = !is_view(model->node) ||
					holds_for_all_inputs(preview, model->node, is_known_to_be_still);
	model->outcome = PREVIEW_AS_COMPARED;
	model->reason = reason;
}

/* With prod's side run, can a built table stand for the other?  If so, it settles the model. */
static bool
settle_by_tables(const Preview *preview, NodeRun *run, PreviewedModel *model)
{
	const DbtNode *node = model->node;
	BuiltTables *tables = &preview->tables[node->index];
	bool order_matters = preview->schedule.order_matters[node->index];

	/* SQL that can tell the order of rows may have come out otherwise in CI by its plan alone.
	 */
	if (can_go_by_tables(preview, node) && !can_tell_order(preview->impact, node) &&
		table_holds(tables, PROD, run->held[PROD], order_matters))
		go_by_tables(preview, run, model, "production's SQL still gives production's table");
	else if (table_holds(tables, CI, run->held[PROD], order_matters))
	{
		let_go(preview, run);
		run->influence = INFLUENCE_NONE;
		run->is_in_cis_table[PROD] = run->is_in_cis_table[CI] = true;
		model->outcome = PREVIEW_AS_CI_BUILT;
		model->reason = "production's SQL gives today what CI has built";
	}
	return run->held[PROD] == NULL;
}

/* A new model has only the pull request's side. */
static void
run_both_sides(const Preview *preview, NodeRun *run, PreviewedModel *model)
{
	const DbtNode *node = model->node;
	const DbtNode *previous = manifest_node(preview->manifests->prod, node->identity.unique_id);
	bool is_new = previous == NULL || !previous->enabled;

	report_model_progress("running", node, preview->step, list_length(preview->schedule.nodes));
	if (!is_new &&
		(!run_side(preview, PROD, previous, model) || settle_by_tables(preview, run, model)))
		return;
	if (!run_side(preview, CI, node, model))
		return;
	model->outcome = PREVIEW_RAN;
	run->influence =
		!is_new && are_interchangeable(run->held[PROD], run->held[CI],
									   preview->schedule.order_matters[node->index]) ?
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
	BuiltTables *tables = &preview->tables[node->index];

	return !run->is_wanted && tables->state == TABLES_SEEM_EQUAL &&
		   have_same_keys(tables->locations) &&
		   are_tables_interchangeable(tables, preview->schedule.order_matters[node->index]);
}

/* Does it only pass on a difference that is known to be the pull request's? */
static bool
inherits_known_difference(const Preview *preview, const NodeRun *run, const DbtNode *node)
{
	return preview->request->presumes_still_data && run->influence == INFLUENCE_DIFFERS &&
		   !node_keeps_rows(node) && follows_from_inputs(preview->impact, node) &&
		   can_go_by_tables(preview, node) &&
		   holds_for_all_inputs(preview, node, is_known_to_be_still);
}

/* Runs the node if that is needed and possible.  Call it in the order of the schedule. */
static PreviewedModel
visit(const Preview *preview, const DbtNode *node)
{
	NodeRun *run = &preview->runs[node->index];
	PreviewedModel model = {.node = node, .outcome = PREVIEW_NOT_NEEDED};

	inherit_from_inputs(preview, node, run);
	if (!preview->schedule.may_differ[node->index])
		model.reason = "the pull request cannot affect it";
	else if (run->influence == INFLUENCE_NONE && !has_own_cause(preview, node))
		model.reason = "all that it reads came out the same";
	else if (is_built_alike(preview, run, node))
		*run = (NodeRun){.influence = INFLUENCE_NONE};
	else if (inherits_known_difference(preview, run, node))
		go_by_tables(preview, run, &model, "nothing that it reads has moved");
	else
		try_to_run(preview, run, &model);

	run->is_done = true;
	model.row_security_hides = run->row_security_hides;
	model.is_exactly_same = run->influence == INFLUENCE_NONE && !run->row_security_hides;
	return model;
}

/* Frees the results whose last reader this node is. */
static void
release_after(const Preview *preview, const DbtNode *reader)
{
	ListCell *cell;

	foreach(cell, preview->schedule.last_read_by[reader->index])
		let_go(preview, &preview->runs[((DbtNode *) lfirst(cell))->index]);
}

void
preview_models(const PreviewRequest *request)
{
	ManifestPair *manifests = impact_manifests(request->impact);
	Preview preview = {
		.request = request,
		.manifests = manifests,
		.impact = request->impact,
		.tables = request->tables ? request->tables :
									alloc_array(BuiltTables, manifests->pr->node_count),
		.schedule = schedule_preview(request->impact, request->wanted,
									 request->distrusts_analysis ? request->wanted : NIL),
		.holdings = holdings_create(),
		.runs = alloc_array(NodeRun, manifests->pr->node_count)};
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "dbt_state preview",
												  ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	foreach(cell, request->wanted)
		preview.runs[((DbtNode *) lfirst(cell))->index].is_wanted = true;
	begin_reading();
	foreach(cell, preview.schedule.nodes)
	{
		const DbtNode *node = lfirst(cell);
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		PreviewedModel model;

		CHECK_FOR_INTERRUPTS();
		preview.step = foreach_current_index(cell);
		model = visit(&preview, node);
		if (preview.runs[node->index].is_wanted)
			request->reader(&model, request->argument);
		release_after(&preview, node);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	end_reading();
	MemoryContextDelete(scratch);
}
