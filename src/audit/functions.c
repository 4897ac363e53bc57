/*
 * functions.c
 *		dbt_state_audit and dbt_state_rules.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "audit/baseline.h"
#include "audit/detail.h"
#include "audit/evaluator_seed.h"
#include "select/evaluate.h"
#include "util/alloc.h"
#include "util/call.h"
#include "util/json_builder.h"

enum
{
	ARG_MANIFEST,
	ARG_BASELINE,
	ARG_CONFIG,
	ARG_SELECTOR
};

static void
row_add_related(ResultRow *row, const List *related)
{
	Datum *elements = alloc_array(Datum, list_length(related));
	ListCell *cell;

	foreach(cell, related)
	{
		CHECK_FOR_INTERRUPTS();
		elements[foreach_current_index(cell)] = str_to_datum(*(Str *) lfirst(cell));
	}
	row_add(row, PointerGetDatum(construct_array(elements, list_length(related), TEXTOID, -1,
												 false, TYPALIGN_INT)));
}

/*
 * Adds the file to mend, or NULL.  A package's node gets none, because its paths start at the
 * package and would point at the wrong file.
 */
static void
row_add_path(ResultRow *row, const Check *check, const DbtNode *node)
{
	Str path = {"", 0};

	if (node && is_own_node(check->project, node))
		path = check->rule->mended_in == IN_PROPERTIES ? properties_file_of(node) :
														 code_file_of(node);
	if (path.len > 0)
		row_add_str(row, path);
	else
		row_add_null(row);
}

static void
emit_finding(FunctionCallInfo fcinfo, const Check *check, const AuditFinding *finding)
{
	ResultRow row;

	row.count = 0;
	row_add_cstring(&row, check->rule->name);
	row_add_cstring(&row, severity_names[check->config->severity]);
	if (finding->node)
		row_add_str(&row, finding->node->identity.unique_id);
	else
		row_add_null(&row);
	row_add_related(&row, finding->related);
	row_add_str(&row, describe_finding(check, finding));
	row_add_path(&row, check, finding->node);
	row_emit(&row, fcinfo);
}

/*
 * Emits the one row that says where a rule did not run.  A rule whose severity is error must
 * not pass for want of its input, so its row stays an error.
 */
static void
emit_omission(FunctionCallInfo fcinfo, const Check *check, const char *detail)
{
	ResultRow row = {.count = 0};
	List *related = NIL;
	ListCell *cell;

	foreach(cell, check->unexamined)
		related = relate_node(related, ((Unexamined *) lfirst(cell))->node);
	row_add_cstring(&row, check->rule->name);
	row_add_cstring(&row, check->config->severity == SEVERITY_ERROR ? "error" : "not_run");
	row_add_null(&row);
	row_add_related(&row, related);
	row_add_cstring(&row, detail);
	row_add_null(&row);
	row_emit(&row, fcinfo);
}

/* Emits a row for each finding, and then one for what was not examined, if anything. */
static void
emit_check(FunctionCallInfo fcinfo, const Check *check)
{
	const char *omission = describe_omission(check);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	foreach(cell, check->findings)
	{
		emit_finding(fcinfo, check, lfirst(cell));
		MemoryContextReset(scratch);
	}
	if (omission)
		emit_omission(fcinfo, check, omission);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* Runs one rule, and emits what is left after the exceptions and the baseline. */
static void
apply_rule(FunctionCallInfo fcinfo, AuditedProject *project, const AuditRule *rule)
{
	Check *check = run_check(project, rule);

	apply_seed_exceptions(check);
	if (project->other && (check->findings != NIL || check->unexamined != NIL))
	{
		Check *baseline = run_check(project->other, rule);

		apply_seed_exceptions(baseline);
		keep_only_new(check, baseline);
	}
	emit_check(fcinfo, check);
}

/* Reads the baseline's manifest as a second project, and links the two. */
static void
attach_baseline(AuditedProject *project, const Manifest *manifest)
{
	AuditedProject *baseline = audited_project_read(manifest, project->config, true);

	project->other = baseline;
	baseline->other = project;
	project->manifests = baseline->manifests = manifest_pair_begin(manifest, project->manifest);
	baseline->extension_schema = project->extension_schema;

	/* A manifest held against itself has nothing new, and would pass whatever it holds. */
	warn_of_same_invocation(project->manifests);
}

/*
 * Applies the argument "selector", which may use state: once the baseline is attached.  All of
 * the baseline is still examined, since a finding there can only show that one here is old.
 */
static void
examine_only_selected(AuditedProject *project, const char *selector)
{
	Scope scope = {project->manifest,
				   NK_ANY,
				   INDIRECT_EAGER,
				   ON_BREAK_WARN,
				   .manifests = project->manifests,
				   .schema_map = project->config->schema_map};
	NodeSet selected = select_nodes(&scope, selector, NULL).set;

	foreach_dbt_node(node, project->manifest, NK_ANY)
		if (!node_set_has(selected, node->index))
			project->facts[node->index].is_examined = false;
}

SQL_FUNCTION(dbt_state_audit);

Datum
dbt_state_audit(PG_FUNCTION_ARGS)
{
	const Manifest *manifest = manifest_read("manifest", optional_jsonb(fcinfo, ARG_MANIFEST));
	const AuditConfig *config = read_audit_config(optional_jsonb(fcinfo, ARG_CONFIG));
	AuditedProject *project = audited_project_read(manifest, config, false);

	InitMaterializedSRF(fcinfo, 0);
	project->extension_schema = get_func_namespace(fcinfo->flinfo->fn_oid);
	if (!PG_ARGISNULL(ARG_BASELINE))
		attach_baseline(project,
						manifest_read("baseline", optional_jsonb(fcinfo, ARG_BASELINE)));
	if (!PG_ARGISNULL(ARG_SELECTOR))
		examine_only_selected(project, optional_text(fcinfo, ARG_SELECTOR));

	for (int i = 0; i < audit_rule_count; i++)
		if (config->rules[i].severity != SEVERITY_OFF)
			apply_rule(fcinfo, project, &audit_rules[i]);
	return (Datum) 0;
}

/* The rule's settings with their defaults, as an object. */
static Json
default_settings(const AuditRule *rule)
{
	JsonBuilder settings = {0};

	json_begin_object(&settings);
	for (int i = 0; i < setting_count(rule); i++)
		json_add_member(&settings, rule->settings[i].name,
						json_parse(rule->settings[i].default_value));
	return json_end(&settings);
}

SQL_FUNCTION(dbt_state_rules);

Datum
dbt_state_rules(PG_FUNCTION_ARGS)
{
	ResultRow row = {.count = 0};

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < audit_rule_count; i++)
	{
		const AuditRule *rule = &audit_rules[i];

		row_add_cstring(&row, rule->name);
		row_add_cstring(&row, topic_names[rule->topic]);
		row_add_cstring(&row, severity_names[default_severity(rule)]);
		row_add_json(&row, default_settings(rule));
		row_add_cstring(&row, rule->description);
		row_emit(&row, fcinfo);
	}
	return (Datum) 0;
}
