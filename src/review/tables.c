/*
 * tables.c
 *		Which of CI's relations are what production would build from the pull request.
 */
#include "postgres.h"

#include "review/tables.h"
#include "util/alloc.h"

bool
locate_both_relations(const Review *review, const DbtNode *node, Location locations[2])
{
	const DbtNode *versions[] = {[PROD] = version_in_prod(review, node),
								 [CI] = version_in_ci(review, node)};

	foreach_side(side)
	{
		if (versions[side] == NULL || !node_builds_relation(versions[side]))
			return false;
		locations[side] = locate_node(versions[side], review->schema_map);
		if (locations[side].local_schema == NULL)
			return false;
	}
	return !is_same_location(locations[PROD], locations[CI]);
}

BuiltTables *
find_built_tables(const Review *review)
{
	BuiltTables *all = alloc_array(BuiltTables, review->manifests->pr->node_count);

	foreach_dbt_node(node, review->manifests->pr, NK_BUILT | NK_FUNCTION)
	{
		BuiltTables *tables = &all[node->index];
		BuildState build = build_of(review->evidence, node).state;

		if (build == BUILD_ABSENT || node_is_ephemeral(node))
			continue;
		tables->context = CurrentMemoryContext;
		tables->state = build == BUILD_PROVEN &&
								why_built_otherwise(review->impact, node) == NULL &&
								review->other_settings == NIL &&
								locate_both_relations(review, node, tables->locations) ?
							TABLES_SOUND :
							TABLES_UNSOUND;
	}
	return all;
}
