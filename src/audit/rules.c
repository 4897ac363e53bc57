/*
 * rules.c
 *		The table of audit rules.
 */
#include "postgres.h"

#include "audit/rule_functions.h"

const char *const severity_names[] = {"off", "warn", "error", NULL};

const char *const topic_names[] = {"modeling",	  "testing",	 "documentation",
								   "structure",	  "performance", "governance",
								   "conventions", "warehouse",	 NULL};

/* clang-format off */
#define RESOURCE_TYPES(json) {"resource_types", SETTING_RESOURCE_TYPES, json}
#define MODELS_BY_DEFAULT RESOURCE_TYPES("[\"model\"]")
#define KINDS_FROM_SETTING 0

const AuditRule audit_rules[] = {
	{"direct_join_to_source", TOPIC_MODELING, NK_MODEL,
	 "A model reads both a source and a model.",
	 "It reads {related} beside other models. Give each source a staging model, and read that.",
	 .examine = examine_direct_join_to_source},

	{"duplicate_sources", TOPIC_MODELING, NK_SOURCE,
	 "Several sources name one relation.",
	 "It names the same relation as {related}. Keep one of them.",
	 .prepare = prepare_duplicate_sources, .examine = examine_duplicate_sources},

	{"hard_coded_references", TOPIC_MODELING, NK_MODEL,
	 "A model's code has a relation's name, or a var, after FROM or JOIN.",
	 "It reads {related} by name. Use ref() or source().",
	 .examine = examine_hard_coded_references},

	{"marts_or_intermediate_dependent_on_source", TOPIC_MODELING, NK_MODEL,
	 "A mart or an intermediate model reads a source.",
	 "It reads {related} directly. Read a staging model instead.",
	 .examine = examine_downstream_reads_source},

	{"model_fanout", TOPIC_MODELING, NK_READABLE,
	 "A node feeds at least `threshold` models that no other model reads.",
	 "It feeds {related}, which no model reads. Join them, or leave that step to the BI tool.",
	 .settings = {{"threshold", SETTING_COUNT, "3"}},
	 .prepare = prepare_model_fanout, .examine = examine_model_fanout},

	{"multiple_sources_joined", TOPIC_MODELING, NK_MODEL | NK_SNAPSHOT,
	 "A model reads more than one source.",
	 "It reads the sources {related}. Give each a staging model, and join those.",
	 .examine = examine_multiple_sources_joined},

	{"rejoining_of_upstream_concepts", TOPIC_MODELING, NK_MODEL | NK_SNAPSHOT,
	 "A model reads a node both directly and through a model that only it reads.",
	 "It reads a node both directly and through a model that nothing else reads: see {related}. "
	 "Fold the model in between into this one.",
	 .prepare = prepare_rejoining, .examine = examine_rejoining},

	{"root_models", TOPIC_MODELING, NK_MODEL,
	 "A model has no parents, and is not a time spine.",
	 "It has no parents. Read its inputs with ref() or source().",
	 .examine = examine_root_models},

	{"source_fanout", TOPIC_MODELING, NK_SOURCE,
	 "More than one model reads a source.",
	 "It is read by {related}. Let one staging model read it, and the others read that.",
	 .examine = examine_source_fanout},

	{"staging_dependent_on_marts_or_intermediate", TOPIC_MODELING, NK_MODEL,
	 "A staging model reads a mart or an intermediate model.",
	 "It is a staging model, but reads {related}. Read a source, or move it to a later layer.",
	 .examine = examine_staging_reads_downstream},

	{"staging_dependent_on_staging", TOPIC_MODELING, NK_MODEL | NK_SNAPSHOT,
	 "A staging model reads another.",
	 "It is a staging model, and so is what it reads: {related}. "
	 "Make it an intermediate model, or make each such parent a base model.",
	 .examine = examine_staging_reads_staging},

	{"too_many_joins", TOPIC_MODELING, NK_MODEL,
	 "A model has at least `threshold` parents.",
	 "It reads {related}. Join some of them in an intermediate model first.",
	 .settings = {{"threshold", SETTING_COUNT, "7"}},
	 .examine = examine_too_many_joins},

	{"unused_sources", TOPIC_MODELING, NK_SOURCE,
	 "Nothing but tests reads a source.",
	 "Nothing reads it. Remove it, or give it a staging model.",
	 .examine = examine_unused_sources},

	{"missing_primary_key_tests", TOPIC_TESTING, KINDS_FROM_SETTING,
	 "No column has all the tests of a list in `tests`, and no constraint stands in for them.",
	 "Nothing checks its primary key. Add {note}.", IN_PROPERTIES,
	 .settings = {MODELS_BY_DEFAULT,
				  {"tests", SETTING_WORD_LISTS,
				   "[[\"unique\", \"not_null\"], [\"dbt_utils.unique_combination_of_columns\"]]"}},
	 .prepare = prepare_primary_key_tests, .examine = examine_primary_key_tests},

	{"sources_without_freshness", TOPIC_TESTING, NK_SOURCE,
	 "A source has no freshness threshold.",
	 "Nothing checks that it is fresh. Add freshness with warn_after or error_after.",
	 .examine = examine_source_freshness},

	{"test_coverage", TOPIC_TESTING, NK_MODEL,
	 "Less than `target` percent of the models have a data test.",
	 "{note} have a test. Add one to {related}.",
	 .settings = {{"target", SETTING_PERCENT, "100"}},
	 .prepare = prepare_coverage, .examine = examine_test_coverage, .conclude = conclude_coverage},

	{"documentation_coverage", TOPIC_DOCUMENTATION, NK_MODEL,
	 "Less than `target` percent of the models have a description.",
	 "{note} have a description. Add one to {related}.",
	 .settings = {{"target", SETTING_PERCENT, "100"}},
	 .prepare = prepare_coverage, .examine = examine_documentation_coverage,
	 .conclude = conclude_coverage},

	{"undocumented_models", TOPIC_DOCUMENTATION, NK_MODEL,
	 "A model has no description.",
	 "It has no description. Add one.", IN_PROPERTIES,
	 .examine = examine_description},

	{"undocumented_source_tables", TOPIC_DOCUMENTATION, NK_SOURCE,
	 "A table of a source has no description.",
	 "It has no description. Add one.",
	 .examine = examine_description},

	{"undocumented_sources", TOPIC_DOCUMENTATION, NK_SOURCE,
	 "A source as a whole has no description. It is reported on its first table.",
	 "Its source, {note}, has no description. Add one above the list of tables.",
	 .prepare = prepare_source_description, .examine = examine_source_description},

	{"model_directories", TOPIC_STRUCTURE, NK_MODEL,
	 "A model is in another layer's folder, or a staging model is not in its source's.",
	 "It is in the wrong folder. {note}",
	 .prepare = prepare_model_directory, .examine = examine_model_directory},

	{"model_naming_conventions", TOPIC_STRUCTURE, NK_MODEL,
	 "A model's name has no layer's prefix.",
	 "Its name has no layer's prefix. Start it with {note}.",
	 .examine = examine_model_name},

	{"source_directories", TOPIC_STRUCTURE, NK_SOURCE,
	 "A source is not declared in a folder that is named after it.",
	 "It is declared outside its source's folder. Move its file to a folder named {note}.",
	 .examine = examine_source_directory},

	{"test_directories", TOPIC_STRUCTURE, NK_MODEL,
	 "A model's generic tests are declared in another folder than the model.",
	 "Its tests are declared in another folder. Move them to a YAML file in {note}.", IN_PROPERTIES,
	 .examine = examine_test_directory},

	{"chained_views_dependencies", TOPIC_PERFORMANCE, NK_MODEL,
	 "A model reads through a chain of more than `threshold` views and ephemeral models.",
	 "It reads through a chain of {note} views, from {related} on. Make one of them a table.",
	 .settings = {{"threshold", SETTING_COUNT, "5"}},
	 .prepare = prepare_chained_views, .examine = examine_chained_views},

	{"exposure_parents_materializations", TOPIC_PERFORMANCE, NK_EXPOSURE,
	 "An exposure reads a view, an ephemeral model or a source.",
	 "It reads {related}, which dbt does not store. Let it read a table or an incremental model.",
	 .examine = examine_exposure_materializations},

	{"exposures_dependent_on_private_models", TOPIC_GOVERNANCE, NK_EXPOSURE,
	 "An exposure reads something other than a public model.",
	 "It reads {related}. Let it read only models with access: public.",
	 .examine = examine_exposure_access},

	{"public_models_without_contract", TOPIC_GOVERNANCE, NK_MODEL,
	 "A public model has no enforced contract.",
	 "It is public, but has no contract. Declare its columns' types, and enforce them.", IN_PROPERTIES,
	 .examine = examine_public_contract},

	{"undocumented_public_models", TOPIC_GOVERNANCE, NK_MODEL,
	 "A public model lacks a description, lists no columns, or leaves one undescribed.",
	 "It is public, but not fully documented. Add {related}.", IN_PROPERTIES,
	 .examine = examine_public_documentation},

	{"allowed_tags", TOPIC_CONVENTIONS, NK_ANY & ~NK_OPERATION,
	 "A node or a column has a tag that matches none of `tags`.",
	 "The tags that are allowed do not include {related}. {note}",
	 .settings = {{"tags", SETTING_WORDS, "[]"}},
	 .prepare = prepare_allowed_tags, .examine = examine_allowed_tags},

	{"column_descriptions", TOPIC_CONVENTIONS, KINDS_FROM_SETTING,
	 "A column is listed without a description.",
	 "It lists {related} without a description. Add one.", IN_PROPERTIES,
	 .settings = {MODELS_BY_DEFAULT},
	 .examine = examine_column_descriptions},

	{"column_name_patterns", TOPIC_CONVENTIONS, KINDS_FROM_SETTING,
	 "A listed column's name does not match the pattern that `patterns` has for its data type.",
	 "Rename {related}: {note}.", IN_PROPERTIES,
	 .settings = {MODELS_BY_DEFAULT, {"patterns", SETTING_PATTERNS, "{}"}},
	 .prepare = prepare_column_name_patterns, .examine = examine_column_name_patterns},

	{"name_patterns", TOPIC_CONVENTIONS, KINDS_FROM_SETTING,
	 "A node's name does not match the pattern that `patterns` has for a selector that takes it.",
	 "Its name does not match {related}. Rename it.",
	 .settings = {MODELS_BY_DEFAULT, {"patterns", SETTING_PATTERNS, "{}"}},
	 .prepare = prepare_name_patterns, .examine = examine_name_patterns},

	{"required_meta", TOPIC_CONVENTIONS, KINDS_FROM_SETTING,
	 "A node's meta lacks one of `keys`, or has it empty.",
	 "Its meta has no value for {related}. Add one.", IN_PROPERTIES,
	 .settings = {MODELS_BY_DEFAULT, {"keys", SETTING_WORDS, "[]"}},
	 .prepare = prepare_required_meta, .examine = examine_required_meta},

	{"required_owner", TOPIC_CONVENTIONS, KINDS_FROM_SETTING,
	 "A node has no owner, or one that is not among `owners`, if those are given.",
	 "{note} Set meta.owner, or put it in a group.", IN_PROPERTIES,
	 .settings = {MODELS_BY_DEFAULT, {"owners", SETTING_WORDS, "[]"}},
	 .examine = examine_required_owner},

	{"required_tags", TOPIC_CONVENTIONS, KINDS_FROM_SETTING,
	 "For one of `tags`, a node has no tag that matches it.",
	 "It has no tag that matches {related}. Add one.",
	 .settings = {MODELS_BY_DEFAULT, {"tags", SETTING_WORDS, "[]"}},
	 .prepare = prepare_required_tags, .examine = examine_required_tags},

	{"missing_columns", TOPIC_WAREHOUSE, KINDS_FROM_SETTING,
	 "A documented column is not in the relation.",
	 "It documents {related}, which its relation does not have. Correct the YAML, or the SQL.",
	 IN_PROPERTIES,
	 .settings = {RESOURCE_TYPES("[\"model\", \"seed\", \"snapshot\", \"source\"]")},
	 .examine = examine_missing_columns},

	{"undocumented_columns", TOPIC_WAREHOUSE, KINDS_FROM_SETTING,
	 "The relation has a column that the YAML does not list.",
	 "Its YAML does not list {related}. Add each under columns.", IN_PROPERTIES,
	 .settings = {MODELS_BY_DEFAULT},
	 .examine = examine_undocumented_columns},

	{"undeclared_relations", TOPIC_WAREHOUSE, NK_MODEL | NK_SNAPSHOT | NK_SINGULAR_TEST,
	 "The compiled SQL reads a relation that no `ref` or `source` stands for.",
	 "It reads {related}, and dbt does not know that. Use ref() or source().",
	 .prepare = prepare_undeclared_relations, .examine = examine_undeclared_relations},

	{"unmarked_personal_data", TOPIC_WAREHOUSE, NK_MODEL | NK_SNAPSHOT,
	 "A column is made from personal data, and is not marked so.",
	 "Personal data, such as {note}, reaches {related}. Tag each with pii, or leave it out.",
	 IN_PROPERTIES,
	 .prepare = prepare_personal_data, .examine = examine_personal_data},

	{"unused_columns", TOPIC_WAREHOUSE, NK_MODEL,
	 "Nothing reads a column of a model that is no mart, no leaf and not public.",
	 "No model or test reads {related}. If nothing outside dbt does, leave each out.",
	 .prepare = prepare_unused_columns, .examine = examine_unused_columns},

	{"flaky_tests", TOPIC_WAREHOUSE, NK_TEST,
	 "A test went between passing and not passing at least `flips` times in `days` days.",
	 "It went between passing and not passing {note}. Look for late data, or for a result that "
	 "depends on the clock.",
	 .settings = {{"days", SETTING_COUNT, "30"}, {"flips", SETTING_COUNT, "3"}},
	 .prepare = prepare_flaky_tests, .examine = examine_by_history},

	{"growing_run_time", TOPIC_WAREHOUSE, NK_MODEL | NK_SNAPSHOT,
	 "A model's last two builds took `factor` times its median over `days` days, and `seconds` more.",
	 "{note}. Look at its query plan, or make it incremental.",
	 .settings = {{"days", SETTING_COUNT, "30"}, {"factor", SETTING_AMOUNT, "1.5"},
				  {"seconds", SETTING_AMOUNT, "10"}},
	 .prepare = prepare_growing_run_time, .examine = examine_by_history},
};
/* clang-format on */

const int audit_rule_count = lengthof(audit_rules);

StaticAssertDecl(lengthof(audit_rules) <= 64,
				 "NodeFacts.excused_rules has a bit for each rule");
StaticAssertDecl(lengthof(topic_names) == TOPIC_COUNT + 1, "each topic has a name");

/* A convention means nothing until a team has said what its own is. */
Severity
default_severity(const AuditRule *rule)
{
	return rule->topic == TOPIC_CONVENTIONS ? SEVERITY_OFF : SEVERITY_WARN;
}

int
setting_count(const AuditRule *rule)
{
	int count = 0;

	while (count < MAX_SETTINGS && rule->settings[count].name)
		count++;
	return count;
}

static Str
without_fct_prefix(Str name)
{
	Str prefix = str_from("fct_");

	return str_starts_with(name, prefix) ? str_rest(name, prefix.len) : name;
}

const AuditRule *
find_rule(Str name)
{
	for (int i = 0; i < audit_rule_count; i++)
		if (str_is(without_fct_prefix(name), audit_rules[i].name))
			return &audit_rules[i];
	return NULL;
}

const AuditRule *
require_rule(Str name, const char *place)
{
	const AuditRule *rule = find_rule(name);
	Suggestion suggestion = {.word = without_fct_prefix(name)};

	if (rule)
		return rule;
	for (int i = 0; i < audit_rule_count; i++)
		suggestion_consider(&suggestion, str_from(audit_rules[i].name));
	bad_argument(errmsg("unknown rule \"%.*s\" in %s", STR_ARGS(name), place),
				 suggestion.found ?
					 errhint("Did you mean \"%.*s\"?", STR_ARGS(suggestion.best)) :
					 errhint("dbt_state_rules() lists the rules."));
}
