/*
 * rule_functions.h
 *		The code of the rules, for the table in rules.c.
 *
 * That table says what each rule finds, and which nodes its "examine" gets.  A prepare leaves
 * in Check.state what the "examine" of the same name needs.
 */
#ifndef DBT_STATE_AUDIT_RULE_FUNCTIONS_H
#define DBT_STATE_AUDIT_RULE_FUNCTIONS_H

#include "audit/check.h"

/* rules_modeling.c */
extern void examine_direct_join_to_source(Check *check, const DbtNode *model);
extern void prepare_duplicate_sources(Check *check);
extern void examine_duplicate_sources(Check *check, const DbtNode *source);
extern void examine_hard_coded_references(Check *check, const DbtNode *model);
extern void examine_downstream_reads_source(Check *check, const DbtNode *model);
extern void prepare_model_fanout(Check *check);
extern void examine_model_fanout(Check *check, const DbtNode *node);
extern void examine_multiple_sources_joined(Check *check, const DbtNode *node);
extern void prepare_rejoining(Check *check);
extern void examine_rejoining(Check *check, const DbtNode *node);
extern void examine_root_models(Check *check, const DbtNode *model);
extern void examine_source_fanout(Check *check, const DbtNode *source);
extern void examine_staging_reads_downstream(Check *check, const DbtNode *model);
extern void examine_staging_reads_staging(Check *check, const DbtNode *node);
extern void examine_too_many_joins(Check *check, const DbtNode *model);
extern void examine_unused_sources(Check *check, const DbtNode *source);

/* rules_testing.c */
extern void prepare_primary_key_tests(Check *check);
extern void examine_primary_key_tests(Check *check, const DbtNode *node);
extern void examine_source_freshness(Check *check, const DbtNode *source);

/* rules_coverage.c */
extern void prepare_coverage(Check *check);
extern void examine_test_coverage(Check *check, const DbtNode *model);
extern void examine_documentation_coverage(Check *check, const DbtNode *model);
extern void conclude_coverage(Check *check);

/* rules_documentation.c */
extern void examine_description(Check *check, const DbtNode *node);
extern void prepare_source_description(Check *check);
extern void examine_source_description(Check *check, const DbtNode *table);
extern void examine_column_descriptions(Check *check, const DbtNode *node);

/* rules_structure.c */
extern void examine_model_name(Check *check, const DbtNode *model);
extern void prepare_model_directory(Check *check);
extern void examine_model_directory(Check *check, const DbtNode *model);
extern void examine_source_directory(Check *check, const DbtNode *source);
extern void examine_test_directory(Check *check, const DbtNode *model);

/* rules_performance.c */
extern void prepare_chained_views(Check *check);
extern void examine_chained_views(Check *check, const DbtNode *model);
extern void examine_exposure_materializations(Check *check, const DbtNode *exposure);

/* rules_governance.c */
extern void examine_public_contract(Check *check, const DbtNode *model);
extern void examine_public_documentation(Check *check, const DbtNode *model);
extern void examine_exposure_access(Check *check, const DbtNode *exposure);

/* rules_conventions.c */
extern void prepare_required_meta(Check *check);
extern void examine_required_meta(Check *check, const DbtNode *node);
extern void examine_required_owner(Check *check, const DbtNode *node);
extern void prepare_allowed_tags(Check *check);
extern void examine_allowed_tags(Check *check, const DbtNode *node);
extern void prepare_required_tags(Check *check);
extern void examine_required_tags(Check *check, const DbtNode *node);
extern void prepare_name_patterns(Check *check);
extern void examine_name_patterns(Check *check, const DbtNode *node);
extern void prepare_column_name_patterns(Check *check);
extern void examine_column_name_patterns(Check *check, const DbtNode *node);

/* rules_catalog.c */
extern void examine_undocumented_columns(Check *check, const DbtNode *node);
extern void examine_missing_columns(Check *check, const DbtNode *node);

/* rules_reads.c */
extern void prepare_undeclared_relations(Check *check);
extern void examine_undeclared_relations(Check *check, const DbtNode *node);
extern void prepare_unused_columns(Check *check);
extern void examine_unused_columns(Check *check, const DbtNode *model);

/* rules_personal_data.c */
extern void prepare_personal_data(Check *check);
extern void examine_personal_data(Check *check, const DbtNode *node);

/* rules_history.c */
extern void prepare_growing_run_time(Check *check);
extern void prepare_flaky_tests(Check *check);
extern void examine_by_history(Check *check, const DbtNode *node);

#endif
