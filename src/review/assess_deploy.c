/*
 * assess_deploy.c
 *		What can fail a deploy although each model's SQL gives the same rows.
 */
#include "postgres.h"

#include "utils/acl.h"
#include "utils/varlena.h"

#include "artifact/renderings.h"
#include "review/assessment.h"
#include "util/alloc.h"
#include "util/words.h"

/* dbt writes a grantee into GRANT as it stands.  NULL unless that surely names no role. */
static const char *
missing_role_in(const char *grantee)
{
	static const char *const keywords[] = {"public", "current_role", "current_user",
										   "session_user", NULL};
	List *names;
	ListCell *cell;

	if (!SplitIdentifierString(pstrdup(grantee), ',', &names))
		return NULL;
	foreach(cell, names)
		if (choice_index(keywords, str_from(lfirst(cell))) == NOT_FOUND &&
			!OidIsValid(get_role_oid(lfirst(cell), true)))
			return lfirst(cell);
	return NULL;
}

static bool
is_privilege(Str text)
{
	static const char *const privileges[] = {"all",		   "delete", "insert",	"maintain",
											 "references", "select", "trigger", "truncate",
											 "update",	   NULL};

	return choice_index(privileges, lower_case(take_word(&text))) != NOT_FOUND;
}

static Json
grants_of(const DbtNode *node)
{
	return node ? json_get(node_field(node, FIELD_CONFIG), "grants") : MISSING_JSON;
}

/* The catalog answers also for the grants that only production's target has. */
static void
assess_new_grants(Assessment *assessment, const DbtNode *node)
{
	Json before = grants_of(version_in_prod(assessment->review, node));
	ListCell *cell;

	foreach_json(grant, grants_of(node))
	{
		List *old_grantees = json_words(json_member(before, grant.key));

		foreach(cell, json_words(grant.value))
		{
			const char *role = missing_role_in(lfirst(cell));

			CHECK_FOR_INTERRUPTS();
			if (has_word(old_grantees, lfirst(cell)) || (!role && is_privilege(grant.key)))
				continue;
			add_finding(assessment, FINDING_BROKEN, node->identity.unique_id,
						role ? psprintf("its grants name \"%s\", which is no role", role) :
							   psprintf("its grants name \"%.*s\", which is no privilege",
										STR_ARGS(grant.key)));
		}
	}
}

/* Does dbt build the other node first? */
static bool
is_below(const Manifest *manifest, const DbtNode *node, const DbtNode *other)
{
	bool *is_seen = alloc_array(bool, manifest->node_count);
	List *pending = list_make1(unconstify(DbtNode *, node));
	bool found;

	for (int i = 0; i < list_length(pending); i++)
		foreach_json(id, node_parent_ids(list_nth(pending, i)))
		{
			const DbtNode *parent = manifest_node(manifest, json_str(id.value));

			if (parent && !is_seen[parent->index])
			{
				is_seen[parent->index] = true;
				pending = lappend(pending, unconstify(DbtNode *, parent));
			}
		}
	found = is_seen[other->index];
	pfree(is_seen);
	list_free(pending);
	return found;
}

/* The unique_ids of the models that the node's SQL reads, and that dbt may build after it. */
static List *
unordered_reads(Project *project, const Manifest *manifest, const DbtNode *node)
{
	List *ids = NIL;
	ListCell *cell;

	foreach(cell, node ? node_lineage(project, node)->relations : NIL)
	{
		const ReadRelation *read = lfirst(cell);
		const DbtNode *other = read->is_node ? manifest_node(manifest, read->id) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (other && other != node && (other->kind & NK_BUILT) && !read->is_declared &&
			!is_below(manifest, node, other))
			ids = lappend(ids, str_to_cstring(read->id));
	}
	return ids;
}

static void
assess_build_order(Assessment *assessment, const DbtNode *node)
{
	const Review *review = assessment->review;
	List *reads = unordered_reads(impact_pr(review->impact), review->manifests->pr, node);
	List *old_reads;
	ListCell *cell;

	if (reads == NIL)
		return;
	old_reads = unordered_reads(impact_prod(review->impact), review->manifests->prod,
								version_in_prod(review, node));
	foreach(cell, reads)
		if (!has_word(old_reads, lfirst(cell)))
			add_finding(
				assessment, FINDING_MISSING_REF, node->identity.unique_id,
				psprintf("\"%s\"", display_name(assessment->review, str_from(lfirst(cell)))));
}

void
assess_deploy(Assessment *assessment)
{
	ManifestPair *manifests = assessment->review->manifests;

	/* Otherwise the roles may be another server's, or a hook may be about to create them. */
	bool are_roles_known = are_rendered_alike(manifests->prod, manifests->pr) &&
						   changed_project_hooks(manifests) == NIL;

	foreach_dbt_node(node, manifests->pr, NK_BUILT)
	{
		if (!is_changed(assessment->review, node))
			continue;
		if (are_roles_known && node_builds_relation(node))
			assess_new_grants(assessment, node);
		assess_build_order(assessment, node);
	}
}
