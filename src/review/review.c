/*
 * review.c
 *		The arguments of a review, and what it works out before it reads a table.
 */
#include "postgres.h"

#include "artifact/build_settings.h"
#include "artifact/renderings.h"
#include "review/accept.h"
#include "review/evidence.h"
#include "review/review.h"
#include "state/changes.h"
#include "util/settings.h"
#include "warehouse/location.h"

/* A source has its source's name in front, and a versioned model has its version behind. */
static Str
short_name(const DbtNode *node)
{
	Str name = node_str(node, FIELD_NAME);

	if (node->kind == NK_SOURCE)
		return str_from(
			psprintf("%.*s.%.*s", STR_ARGS(node_str(node, FIELD_SOURCE_NAME)), STR_ARGS(name)));
	if (node_is_versioned(node))
		return str_from(psprintf("%.*s.v%.*s", STR_ARGS(name),
								 STR_ARGS(json_scalar_text(node_field(node, FIELD_VERSION)))));
	return name;
}

/* These are often named after their model, which should not lose its name for that. */
#define NK_NAMESAKES (NK_METRIC | NK_SEMANTIC_MODEL | NK_SAVED_QUERY)

static StrMap *
find_shared_names(const ManifestPair *manifests)
{
	List *nodes = list_concat(nodes_by_id(manifests->pr, NK_ANY & ~NK_NAMESAKES),
							  removed_nodes(manifests, NK_ANY & ~NK_NAMESAKES));
	StrMap *first_owners = strmap_create(list_length(nodes));
	StrMap *shared = strmap_create(0);
	ListCell *cell;

	foreach(cell, nodes)
	{
		Str name = short_name(lfirst(cell));
		int position = foreach_current_index(cell);

		CHECK_FOR_INTERRUPTS();
		if (strmap_add(first_owners, name, position) != position)
			strmap_add(shared, name, true);
	}
	return shared;
}

char *
display_name(const Review *review, Str unique_id)
{
	const DbtNode *node = manifest_node(review->manifests->pr, unique_id);
	Str name;

	if (node == NULL)
		node = manifest_node(review->manifests->prod, unique_id);
	if (node == NULL || (node->kind & NK_NAMESAKES))
		return str_to_cstring(unique_id);
	name = short_name(node);
	if (name.len == 0 || strmap_get(review->shared_names, name) != NOT_FOUND)
		return str_to_cstring(unique_id);
	return str_to_cstring(name);
}

/* Leaves out search_path if no selected model goes by it.  Targets often differ in that. */
static List *
settings_that_matter(const Review *review, List *names)
{
	ListCell *cell;

	if (!has_word(names, "search_path"))
		return names;
	foreach(cell, selected_models(review))
		if (node_lineage(impact_pr(review->impact), lfirst(cell))->uses_search_path)
			return names;
	foreach(cell, names)
		if (strcmp(lfirst(cell), "search_path") == 0)
			names = foreach_delete_current(names, cell);
	return names;
}

const Review *
review_begin(ReviewRequest request)
{
	Review *review = palloc0(sizeof(Review));
	ManifestPair *by_id = read_manifest_pair(request.prod, request.pr);
	List *runs;
	List *other_settings;

	review->request = request;
	review->schema_map = read_schema_map(request.schema_map);
	check_given_span(request.given);
	runs = read_runs(request.run_results);
	other_settings = settings_unlike_prods(by_id->prod, by_id->pr);
	review->settings_level = pin_build_settings(by_id->prod);

	review->built = read_built_manifest(by_id->pr);
	review->impact = impact_find(by_id, review->schema_map, review->built);
	review->manifests = impact_manifests(review->impact);

	/* state:affected is to mean what it did before the build, so that all of that is compared.
	 */
	review->scope =
		(Scope){.manifest = by_id->pr,
				.kinds = NK_LISTED,
				.indirect = INDIRECT_EAGER,
				.on_break = ON_BREAK_WARN,
				.manifests = by_id,
				.schema_map = review->schema_map,
				.impact = takes_any_built_sql(review->impact) ? NULL : review->impact,
				.run_results = runs ? llast(runs) : NULL};
	review->selection = select_nodes(&review->scope, request.selector, request.exclude);
	review->evidence = weigh_evidence(runs, review->built ? review->built : by_id->pr,
									  review->impact, &review->selection.graph);
	review->was_built_short = find_short_builds(review->evidence, &review->selection.graph);
	review->unverified_var_readers = unverified_var_readers(review->manifests);
	review->masks =
		find_masks(review->manifests, review->impact, &review->selection, review->schema_map);
	review->other_settings = settings_that_matter(review, other_settings);
	review->shared_names = find_shared_names(review->manifests);
	review->acceptance = read_acceptance(review, request.accept);
	return review;
}

void
review_end(const Review *review)
{
	restore_settings(review->settings_level);
}

bool
may_quote_errors(const Review *review, const DbtNode *node)
{
	if (review->request.sample == 0)
		return false;
	return node ? !is_near_personal_data(review->masks, node) : review->masks == NULL;
}

Selection
select_quietly(Scope scope, const char *selector)
{
	int level = NewGUCNestLevel();
	Selection selection;

	pin_setting("client_min_messages", "error");
	selection = select_nodes(&scope, selector, NULL);
	restore_settings(level);
	return selection;
}

List *
selected_models(const Review *review)
{
	List *models = NIL;
	ListCell *cell;

	foreach(cell, review->selection.nodes)
		if (((DbtNode *) lfirst(cell))->kind & NK_BUILT)
			models = lappend(models, lfirst(cell));
	return models;
}

const DbtNode *
version_in_ci(const Review *review, const DbtNode *node)
{
	const DbtNode *in_ci = review->built ? same_node_in(review->built, node) : node;

	return in_ci && in_ci->enabled ? in_ci : NULL;
}

bool
is_built_in_ci(const Review *review, const DbtNode *node)
{
	const DbtNode *in_ci = version_in_ci(review, node);

	return in_ci && !node_is_ephemeral(in_ci);
}

const DbtNode *
version_in_prod(const Review *review, const DbtNode *node)
{
	const DbtNode *previous = same_node_in(review->manifests->prod, node);

	return previous && previous->enabled ? previous : NULL;
}
