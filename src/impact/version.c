/*
 * version.c
 *		Analysing one node: its SQL, against the columns that its parents will have.
 *
 * A parent that was analysed is stood in for by its shape.  Any other is read from the catalog.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "utils/lsyscache.h"

#include "artifact/digests.h"
#include "impact/materialize.h"
#include "impact/names.h"

/* The analysis of one node, while it is under way. */
typedef struct NodeAnalysis
{
	Project *project;
	const DbtNode *node;
	NameScope scope;
	NodeVersion version;
	const DbtNode *unvisited; /* a node that it reads, and that must be finished first */
	const Failure *failure;
} NodeAnalysis;

/* A copy in that context. */
static Str
id_in(MemoryContext context, const char *id)
{
	return str_from(MemoryContextStrdup(context, id));
}

/* Why the node has no SQL that Postgres could analyse, or NULL. */
static const char *
why_no_sql(const Project *project, const DbtNode *node, Str sql)
{
	Str adapter = project->manifest->adapter_type;
	Str language = json_str(node_get(node, "language", JK_STRING));

	if (node->kind == NK_SEED)
		return "it is a seed, whose columns only its relation can tell";
	if (!(node->kind & NK_WITH_SELECT))
		return psprintf("a node of type %s has no SELECT", resource_type_name(node->kind));
	if (adapter.len > 0 && !str_is(adapter, "postgres"))
		return psprintf("its SQL is for %.*s, not Postgres", STR_ARGS(adapter));
	if (language.len > 0 && !str_is(language, "sql"))
		return psprintf("it is written in %.*s", STR_ARGS(language));
	if (sql.len == 0 && is_unrendered(project->manifest, node))
		return psprintf("it cannot be compiled for %s without a build",
						node->identity.argument);
	if (sql.len == 0)
		return psprintf("%s has no compiled SQL for it; take the manifest from dbt compile",
						node->identity.argument);
	return NULL;
}

/* NULL unless the node is done. */
static const NodeVersion *
finished_version(const Project *project, const DbtNode *node)
{
	return project->version_states[node->index] == VERSION_DONE ?
			   project->versions[node->index] :
			   NULL;
}

/* The CteFilter that takes out an ephemeral model whose shape can stand in for it. */
static bool
is_analysed_ephemeral(const char *cte, void *argument)
{
	const NodeAnalysis *job = argument;
	const DbtNode *node = ephemeral_named(&job->scope, cte);
	const NodeVersion *version = node ? finished_version(job->project, node) : NULL;

	return version && version->shape;
}

/* Records that the SQL is not understood.  The first reason stays. */
static void
fail(NodeAnalysis *job, const char *message)
{
	if (job->failure == NULL)
		job->failure = make_failure(FAILURE_NOT_UNDERSTOOD, message);
}

/* Adds a ReadRelation to the lineage.  The node is NULL if none has that name. */
static ReadRelation *
note_relation(NodeAnalysis *job, const SqlName *name, const DbtNode *node)
{
	MemoryContext caller = MemoryContextSwitchTo(job->project->context);
	ReadRelation *relation = palloc0(sizeof(ReadRelation));

	relation->schema = name->schema ? pstrdup(name->schema) : NULL;
	relation->name = pstrdup(name->name);
	relation->is_node = node != NULL;
	relation->is_declared =
		node && strmap_get(job->scope.parent_ids, node->identity.unique_id) != NOT_FOUND;
	job->version.lineage.relations = lappend(job->version.lineage.relations, relation);
	MemoryContextSwitchTo(caller);

	if (node)
		relation->id = node->identity.unique_id;
	else
		relation->id =
			id_in(job->project->context,
				  name->schema ? psprintf("%s.%s", name->schema, name->name) : name->name);
	return relation;
}

/*
 * Is there a relation of just this name?  Under --defer it can be prod's, whose manifest is
 * not always at hand.
 */
static bool
exists_as_written(const SqlName *name)
{
	return name->schema &&
		   OidIsValid(get_relname_relid(name->name, get_namespace_oid(name->schema, true)));
}

/* Stands the node in by its shape, or else points the name at its relation. */
static void
resolve_node(NodeAnalysis *job, SqlName *name, const DbtNode *node)
{
	const NodeVersion *version = finished_version(job->project, node);
	bool is_itself = str_equal(node->identity.unique_id, job->node->identity.unique_id);

	/* Without ref(), a build may read another target's table than the analysis does. */
	if (!((const ReadRelation *) name->meaning)->is_declared && node->kind != NK_SOURCE)
		job->version.has_sure_inputs = false;

	if (!is_itself && job->project->version_states[node->index] == VERSION_UNVISITED)
		job->unvisited = node;
	else if (!is_itself && version == NULL)
		fail(job, psprintf("it and %.*s read each other", STR_ARGS(node->identity.unique_id)));
	else if (!is_itself && version->shape)
		name->shape = version->shape;
	else if (!redirect_to_built(job->project, name, node) && !exists_as_written(name))
		fail(job, psprintf("the columns of %.*s are not known, because it has no relation here",
						   STR_ARGS(node->identity.unique_id)));
}

/* Says what one name in the SQL stands for.  It may set the job's failure or unvisited node. */
static void
resolve_name(NodeAnalysis *job, SqlName *name)
{
	const DbtNode *node = node_of_sql_name(&job->scope, name);

	if (name->kind == SQL_NAME_TYPE)
	{
		if (node && node->kind != NK_SOURCE)
			fail(job,
				 psprintf("it uses the row type of %.*s", STR_ARGS(node->identity.unique_id)));
		return;
	}
	if (name->kind == SQL_NAME_FUNCTION)
	{
		if (node && !redirect_to_built(job->project, name, node))
			fail(job, psprintf("%.*s is not built", STR_ARGS(node->identity.unique_id)));
		return;
	}

	name->meaning = note_relation(job, name, node);
	if (node)
		resolve_node(job, name, node);
	else
		redirect_by_schema_map(job->project, name);
}

/*
 * Inherits what is unsure about the declared parents' columns, and returns a fingerprint of
 * all that they hold.
 */
static Fingerprint
take_in_parents(NodeAnalysis *job, const Statement *statement)
{
	Fingerprint all = NO_FINGERPRINT;
	ListCell *cell;

	foreach(cell, job->scope.parents)
	{
		const NodeVersion *parent = finished_version(job->project, lfirst(cell));

		CHECK_FOR_INTERRUPTS();
		if (parent == NULL || !parent->has_sure_columns)
			job->version.has_sure_inputs = false;
		if (parent && parent->has_guessed_order && statement->takes_all_columns)
		{
			job->version.has_guessed_order = true;
			job->version.relies_on_guessed_order |= statement->goes_by_position;
		}
		if (parent && parent->shape)
			all = fingerprint_sum(all, parent->contents);
	}
	return all;
}

/* Does the node's relation have a column for each of the shape's names? */
static bool
has_built_columns(const Project *project, const DbtNode *node, const Shape *shape)
{
	const Shape *built = built_shape(project, node);

	for (int i = 0; i < shape->column_count; i++)
		if (built == NULL || shape_column(built, shape->columns[i].name) == NULL)
			return false;
	return true;
}

/* Does the node's relation exist, with exactly these columns? */
static bool
is_built_as(const Project *project, const DbtNode *node, const Shape *shape)
{
	const Shape *built = built_shape(project, node);

	if (built == NULL || built->column_count != shape->column_count)
		return false;
	for (int i = 0; i < shape->column_count; i++)
		if (strcmp(built->columns[i].name, shape->columns[i].name) != 0 ||
			built->columns[i].type != shape->columns[i].type)
			return false;
	return true;
}

/*
 * Will the readers of a node that is not built again find other columns than its SQL shows?  An
 * incremental model keeps those of earlier runs, and prod may have run another branch.
 */
static bool
is_unlike_its_table(const NodeAnalysis *job, const Shape *shape)
{
	return job->project != job->project->pr &&
		   (node_keeps_rows(job->node) || job->version.traits.has_hidden_branch) &&
		   built_shape(job->project, job->node) && !is_built_as(job->project, job->node, shape);
}

/* Copies a successful analysis into the version, and out of the scratch context. */
static void
keep_result(NodeAnalysis *job, const Statement *statement, const Analysis *analysis,
			const Shape *shape)
{
	NodeVersion *version = &job->version;
	MemoryContext caller;

	record_lineage(&version->lineage, statement, analysis, shape, job->project->context);
	version->depends_on_order |= analysis->depends_on_order;
	version->calls_user_function |= analysis->calls_user_function;
	version->lineage.uses_search_path = statement->has_unqualified_relation ||
										analysis->calls_user_function ||
										version->traits.may_be_rewritten;
	if (takes_declared_columns(job->node))
		version->has_guessed_order =
			recorded_column_order(job->project->manifest, job->node).len == 0 &&
			!has_built_columns(job->project, job->node, shape);
	version->contents = shape_fingerprint(shape);
	version->has_sure_columns = version->has_sure_inputs && !version->traits.asks_warehouse &&
								!version->traits.may_be_rewritten;
	version->is_as_built =
		!version->has_sure_columns && is_built_as(job->project, job->node, shape);
	version->has_sure_columns |= version->is_as_built;
	if (is_unlike_its_table(job, shape))
		version->has_sure_columns = false;

	caller = MemoryContextSwitchTo(job->project->context);
	version->shape = shape_copy(shape);
	MemoryContextSwitchTo(caller);
}

/* Parses the SQL, and analyses it unless its names leave the job with a failure or a node. */
static Analysis
analyze_sql(NodeAnalysis *job, Str sql, AnalysisRequest *request)
{
	Str id = job->node->identity.unique_id;
	Analysis analysis = {0};
	ListCell *cell;

	request->statement = parse_statement(str_to_cstring(sql), is_analysed_ephemeral, job);
	request->identity = mix_bytes(NO_FINGERPRINT, id.data, id.len);
	request->reachable_data = take_in_parents(job, request->statement);
	request->is_untried = job->project == job->project->pr;
	foreach(cell, request->statement->names)
		resolve_name(job, lfirst(cell));
	if (job->unvisited == NULL && job->failure == NULL)
	{
		analysis = analyze_statement(request);
		job->failure = analysis.failure;
	}
	return analysis;
}

/*
 * Of which rows a later run selects, and of each column that it fills otherwise than a first
 * run.  An edit that leaves this alone does to later runs just what it does to the first.
 */
static Fingerprint
beyond_first_run(const Shape *later, const Shape *first)
{
	Fingerprint beyond =
		mix_int(rows_fingerprint(&later->rows), first->column_count - later->column_count);

	for (int i = 0; i < later->column_count; i++)
	{
		const ShapeColumn *column = &later->columns[i];
		const ShapeColumn *in_first = shape_column(first, column->name);

		if (in_first == NULL || !formula_equal(in_first->value.formula, column->value.formula))
			beyond = fingerprint_sum(
				beyond, mix_text(formula_fingerprint(column->value.formula), column->name));
	}
	return beyond;
}

/* Sets later_runs, and returns the lineage of that SQL.  The first run's shape may be NULL. */
static NodeLineage
analyze_later_run(NodeAnalysis *job, Str sql, const Shape *first)
{
	NodeAnalysis later = {.project = job->project, .node = job->node, .scope = job->scope};
	AnalysisRequest request = {0};
	Analysis analysis = analyze_sql(&later, sql, &request);

	if (later.unvisited)
		job->unvisited = later.unvisited;
	if (analysis.shape && first)
	{
		job->version.later_runs = beyond_first_run(analysis.shape, first);
		job->version.depends_on_order = analysis.depends_on_order;
		job->version.calls_user_function = analysis.calls_user_function;
		record_lineage(&later.version.lineage, request.statement, &analysis, analysis.shape,
					   job->project->context);
	}
	else
	{
		job->version.later_runs = mix_bytes(request.reachable_data, sql.data, sql.len);
		later.version.lineage.unknown_reason = "it was not analysed";
	}
	return later.version.lineage;
}

/* Leaves the job with a shape, a failure or an unvisited node. */
static void
analyze_renderings(NodeAnalysis *job, Renderings sql)
{
	AnalysisRequest request = {0};
	Analysis analysis = analyze_sql(job, sql.first, &request);
	NodeLineage later = sql.later.len > 0 ? analyze_later_run(job, sql.later, analysis.shape) :
											(NodeLineage){0};
	NodeBuild build = {.project = job->project,
					   .node = job->node,
					   .parents = job->scope.parents,
					   .traits = job->version.traits,
					   .identity = request.identity,
					   .all_parents = request.reachable_data,
					   .later_runs = job->version.later_runs};
	const Shape *shape;

	job->version.has_sql = true;
	job->version.fails_to_parse = request.statement->failure != NULL;
	job->version.ends_in_semicolon = request.statement->ends_in_semicolon;
	if (job->unvisited)
		return;
	if (job->failure == NULL &&
		(shape = materialized_shape(&build, &analysis, &job->failure)) != NULL)
		keep_result(job, request.statement, &analysis, shape);
	record_later_reads(&job->version.lineage, &later, job->node->identity.unique_id,
					   job->project->context);
}

/*
 * Copies the failure into the version.  The node's readers will be analysed against its
 * relation, so those are its columns.
 */
static void
keep_failure(NodeAnalysis *job)
{
	NodeVersion *version = &job->version;
	const Shape *built = built_shape(job->project, job->node);
	MemoryContext caller = MemoryContextSwitchTo(job->project->context);
	Failure *failure = make_failure(job->failure->kind, pstrdup(job->failure->message));

	failure->sqlstate = job->failure->sqlstate;
	version->failure = failure;
	version->lineage.unknown_reason = failure->message;
	version->lineage.uses_search_path =
		job->node->kind != NK_SEED || version->traits.may_be_rewritten;
	version->has_sure_columns = version->is_as_built = !node_is_ephemeral(job->node);
	if (built)
		record_columns(&version->lineage, built);
	MemoryContextSwitchTo(caller);
}

NodeVersion *
analyze_node(Project *project, const DbtNode *node, Renderings sql, const DbtNode **unvisited)
{
	NodeAnalysis job = {.project = project, .node = node, .version.has_sure_inputs = true};
	const char *obstacle = why_no_sql(project, node, sql.first);
	NodeTraits *traits = &job.version.traits;
	NodeVersion *version;

	if (node->kind & NK_WITH_BODY)
		*traits = traits_in(project, node);
	job.version.lineage.may_read_more = sql.later.len > 0 || traits->has_hidden_branch ||
										traits->asks_for_command || traits->asks_warehouse ||
										traits->may_be_rewritten;
	if (obstacle)
		fail(&job, obstacle);
	else
	{
		job.scope = name_scope(project, node);
		analyze_renderings(&job, sql);
	}

	*unvisited = job.unvisited;
	if (job.unvisited)
		return NULL;
	if (job.failure)
		keep_failure(&job);
	version = MemoryContextAlloc(project->context, sizeof(NodeVersion));
	*version = job.version;
	return version;
}
