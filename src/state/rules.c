/*
 * rules.c
 *		The one table of what counts as a change, for each kind of node.
 *
 * state:modified, its sub-selectors, state:impacted, the "reasons" column and
 * dbt_state_changes all read it, so they cannot disagree.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "state/written_config.h"
#include "state/contract.h"
#include "state/listed_macros.h"
#include "state/rendered_config.h"
#include "state/rules.h"
#include "state/unlisted_macros.h"
#include "state/unseen.h"
#include "state/vars.h"

/* What dbt compares in full: a generic test goes by its config and fqn alone. */
#define NK_COMPARED (NK_WITH_BODY & ~NK_GENERIC_TEST)
#define NK_SEMANTIC (NK_SEMANTIC_MODEL | NK_SAVED_QUERY)

/*
 * The audiences of the table.  FOR_BOTH is state:modified and its sub-selector.  FOR_DOUBT
 * selects a node although no difference can be listed.
 */
#define FOR_MODIFIED (SEEN_BY_MODIFIED | SEEN_BY_CHANGES)
#define FOR_BOTH (FOR_MODIFIED | SEEN_BY_SUBSELECTOR)
#define FOR_SUBSELECTOR SEEN_BY_SUBSELECTOR
#define FOR_IMPACTED (SEEN_BY_IMPACTED | SEEN_BY_CHANGES)
#define FOR_INHERITED (SEEN_BY_INHERITED | SEEN_BY_CHANGES)
#define FOR_DOUBT SEEN_BY_IMPACTED
#define FOR_CHANGES SEEN_BY_CHANGES

/* After the function may come the Field or the .path that it is to compare. */
#define RULE(kinds_, reason_, audience, ...) \
	{.kinds = (kinds_), \
	 .reason = REASON_##reason_, \
	 .seen_by = FOR_##audience, \
	 .compare = __VA_ARGS__}
#define PROPERTY(kinds_, field_) \
	RULE(kinds_, PROPERTIES, MODIFIED, compare_field, FIELD_##field_)
#define PASSED_OVER(kinds_, path_) \
	RULE(kinds_, PROPERTIES, CHANGES, compare_path, .path = (path_))

static void
doubt_unsettled_node(NodePair *pair)
{
	if (is_unsettled(pair->manifests->prod, pair->pr))
		note_difference(pair, "relation", MISSING_JSON, MISSING_JSON);
}

/* clang-format off */
static const Rule rules[] = {
	/* dbt's own rules, oddities included. */
	RULE(NK_COMPARED & ~NK_SEED, BODY, BOTH, compare_code),
	RULE(NK_GENERIC_TEST, BODY, SUBSELECTOR, compare_code),
	RULE(NK_SEED, BODY, BOTH, compare_file_checksum),
	RULE(NK_UNIT_TEST, BODY, MODIFIED, compare_unit_tests),

	RULE(NK_WITH_BODY | NK_SOURCE | NK_EXPOSURE | NK_METRIC, CONFIGS, BOTH, compare_configs),
	RULE(NK_SEMANTIC, CONFIGS, BOTH, compare_members, FIELD_CONFIG),

	RULE(NK_COMPARED, RELATION, BOTH, compare_relation_configs),
	RULE(NK_GENERIC_TEST, RELATION, SUBSELECTOR, compare_relation_configs),
	RULE(NK_SOURCE, RELATION, BOTH, compare_source_location),
	RULE(NK_SOURCE, RELATION, BOTH, compare_field, FIELD_IDENTIFIER),

	RULE(NK_WITH_BODY, PERSISTED_DESCRIPTIONS, BOTH, compare_persisted_descriptions),
	RULE(NK_ANY & ~NK_SOURCE, MACROS, BOTH, compare_listed_macros),
	RULE(NK_WITH_BODY, CONTRACT, BOTH, compare_contracts),
	RULE(NK_WITH_BODY | NK_SOURCE | NK_EXPOSURE, FQN, MODIFIED, compare_fqn),

	PROPERTY(NK_MODEL, ACCESS),
	PROPERTY(NK_MODEL, LATEST_VERSION),
	RULE(NK_MODEL, PROPERTIES, MODIFIED, compare_timestamp, FIELD_DEPRECATION_DATE),

	PROPERTY(NK_FUNCTION, ARGUMENTS),
	PROPERTY(NK_FUNCTION, RETURNS),
	RULE(NK_FUNCTION, PROPERTIES, MODIFIED, compare_overloads, FIELD_OVERLOADS),

	PROPERTY(NK_SOURCE, QUOTING),
	PROPERTY(NK_SOURCE, FRESHNESS),
	PROPERTY(NK_SOURCE, LOADED_AT_FIELD),
	PROPERTY(NK_SOURCE, EXTERNAL),

	PROPERTY(NK_EXPOSURE | NK_METRIC | NK_SEMANTIC, DESCRIPTION),
	PROPERTY(NK_EXPOSURE | NK_METRIC | NK_SAVED_QUERY, LABEL),
	PROPERTY(NK_EXPOSURE | NK_METRIC, TYPE),
	PROPERTY(NK_EXPOSURE, OWNER),
	PROPERTY(NK_EXPOSURE, MATURITY),
	PROPERTY(NK_EXPOSURE, URL),
	RULE(NK_EXPOSURE, PROPERTIES, MODIFIED, compare_exposure_parents),

	PROPERTY(NK_SEMANTIC, GROUP),
	PROPERTY(NK_SEMANTIC_MODEL, MODEL),
	PROPERTY(NK_SEMANTIC_MODEL, DEFAULTS),
	PROPERTY(NK_SEMANTIC_MODEL, ENTITIES),
	PROPERTY(NK_SEMANTIC_MODEL, DIMENSIONS),
	PROPERTY(NK_SEMANTIC_MODEL, MEASURES),
	PROPERTY(NK_SEMANTIC_MODEL, PRIMARY_ENTITY),

	PROPERTY(NK_SAVED_QUERY, TAGS),
	RULE(NK_SAVED_QUERY, PROPERTIES, MODIFIED, compare_path, .path = "query_params.metrics"),
	RULE(NK_SAVED_QUERY, PROPERTIES, MODIFIED, compare_path, .path = "query_params.group_by"),
	RULE(NK_SAVED_QUERY, PROPERTIES, MODIFIED, compare_path, .path = "query_params.where"),
	RULE(NK_SAVED_QUERY, PROPERTIES, MODIFIED, compare_exports, FIELD_EXPORTS),

	/* What can change the data, and dbt misses. */
	RULE(NK_METRIC, DEFINITION, IMPACTED, compare_path, .path = "type_params"),
	RULE(NK_METRIC, DEFINITION, IMPACTED, compare_path, .path = "filter"),
	RULE(NK_BUILT, DEFINITION, IMPACTED, compare_properties_read),
	RULE(NK_RUN, NAMING_MACRO, IMPACTED, compare_naming_macros),
	RULE(NK_RUN | NK_UNIT_TEST, MATERIALIZATION_MACRO, IMPACTED, compare_machinery_macros),
	RULE(NK_WITH_BODY, UNLISTED_MACRO, IMPACTED, compare_unlisted_macros),
	RULE(NK_RUN & ~NK_GENERIC_TEST, RENDERED_CONFIGS, IMPACTED, compare_rendered_configs),
	RULE(NK_WITH_BODY | NK_UNIT_TEST | NK_SEMANTIC_MODEL, PARENTS, IMPACTED, compare_parents_under_same_code),
	RULE(NK_BUILT | NK_FUNCTION, RENDERED_CONFIGS, IMPACTED, compare_rendered_relation),
	RULE(NK_SOURCE, SOURCE, IMPACTED, compare_rendered_location),
	RULE(NK_MODEL, CONTRACT, IMPACTED, compare_column_orders),
	RULE(NK_SEED, SEED_FILE, IMPACTED, compare_seed_digests),
	RULE(NK_SEED, UNVERIFIABLE, DOUBT, doubt_seed_without_digest),
	RULE(NK_WITH_BODY, VAR, IMPACTED, compare_var_digests),

	RULE(NK_WITH_BODY, INLINED, INHERITED, inherit_from_ephemerals),
	RULE(NK_WITH_BODY, SOURCE, INHERITED, inherit_from_sources),
	RULE(NK_WITH_BODY, FUNCTION, INHERITED, inherit_from_functions),
	RULE(NK_MODEL, PARENTS, IMPACTED, compare_parents_event_times),

	/* Any change above may show in the compiled SQL too, so these yield to all of them. */
	RULE(NK_RUN, VAR, IMPACTED, compare_compiled_var_reader),
	RULE(NK_MODEL | NK_SNAPSHOT, COMPILED_SQL, IMPACTED, compare_compiled_project_reader),

	/* The manifests may well agree, but prod does not hold what its own says. */
	RULE(NK_BUILT | NK_FUNCTION, UNFINISHED_DEPLOY, DOUBT, doubt_unsettled_node),

	/* Edits that select nothing.  These come last, and yield to a rule that covers their field. */
	RULE(NK_ANY, PROPERTIES, CHANGES, compare_labels),
	RULE(NK_GENERIC_TEST, RELATION, CHANGES, compare_relation_configs),
	RULE(NK_ANY, CONFIGS, CHANGES, compare_uncounted_configs),
	RULE(NK_WITH_BODY | NK_SOURCE, PROPERTIES, CHANGES, compare_columns),
	PASSED_OVER(NK_ANY, "description"),
	PASSED_OVER(NK_MODEL, "constraints"),
	PASSED_OVER(NK_MODEL, "time_spine"),
	PASSED_OVER(NK_SOURCE, "source_description"),
	PASSED_OVER(NK_SOURCE, "loader"),
	PASSED_OVER(NK_METRIC, "time_granularity"),
	PASSED_OVER(NK_SEMANTIC_MODEL, "label"),
	PASSED_OVER(NK_SAVED_QUERY, "query_params.order_by"),
	PASSED_OVER(NK_SAVED_QUERY, "query_params.limit"),
};

static const Rule rules_for_new_nodes[] = {
	RULE(NK_WITH_BODY | NK_UNIT_TEST, NEW, MODIFIED, compare_existence),
	RULE(NK_ANY & ~NK_SOURCE, MACROS, BOTH, compare_listed_macros),
};
/* clang-format on */

List *
apply_rules(NodePair pair, Audience audience)
{
	const Rule *first = pair.prod ? rules : rules_for_new_nodes;
	const Rule *end = first + (pair.prod ? lengthof(rules) : lengthof(rules_for_new_nodes));

	Assert(pair.facts ||
		   !(audience & (SEEN_BY_IMPACTED | SEEN_BY_INHERITED | SEEN_BY_CHANGES)));
	Assert(pair.passes_change_on || !(audience & (SEEN_BY_INHERITED | SEEN_BY_CHANGES)));
	for (pair.rule = first; pair.rule < end; pair.rule++)
		if ((pair.rule->kinds & pair.pr->kind) && (pair.rule->seen_by & audience))
			pair.rule->compare(&pair);
	return pair.differences;
}

Reasons
subselectors_for(NodeKind kind)
{
	Reasons reasons = 0;

	for (Size i = 0; i < lengthof(rules); i++)
		if ((rules[i].kinds & kind) && (rules[i].seen_by & SEEN_BY_SUBSELECTOR))
			reasons |= rules[i].reason;
	return reasons;
}
