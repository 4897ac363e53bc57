/*
 * inherited.c
 *		The changes that a node takes from a source, a function or an ephemeral model.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "artifact/digests.h"
#include "state/rules.h"
#include "state/unseen.h"
#include "state/vars.h"
#include "util/adjacency.h"
#include "util/alloc.h"

bool
shows_only_in_readers(const DbtNode *node)
{
	return (node->kind & (NK_SOURCE | NK_FUNCTION)) || node_is_ephemeral(node);
}

bool *
spread_inherited_changes(const Manifest *pr, List *changed)
{
	bool *passes_change_on = alloc_array(bool, pr->node_count);
	List *parents = NIL;
	List *readers = NIL;
	Adjacency readers_of;

	if (changed == NIL)
		return passes_change_on;
	foreach_dbt_node(reader, pr, NK_MODEL | NK_FUNCTION)
	{
		if (!shows_only_in_readers(reader))
			continue;
		foreach_json(id, node_parent_ids(reader))
		{
			const DbtNode *parent = manifest_node(pr, json_str(id.value));

			if (parent == NULL)
				continue;
			parents = lappend_int(parents, parent->index);
			readers = lappend_int(readers, reader->index);
		}
	}
	readers_of = adjacency_build(pr->node_count, parents, readers);
	adjacency_spread(&readers_of, changed, passes_change_on);
	return passes_change_on;
}

/* Notes each parent of this kind that passes a change on. */
static void
inherit_from(NodePair *pair, NodeKind kind)
{
	foreach_json(id, node_parent_ids(pair->pr))
	{
		const DbtNode *parent = manifest_node(pair->manifests->pr, json_str(id.value));

		if (parent && parent->kind == kind && pair->passes_change_on[parent->index])
			note_difference(pair, str_to_cstring(parent->identity.unique_id), MISSING_JSON,
							MISSING_JSON);
	}
}

void
inherit_from_ephemerals(NodePair *pair)
{
	inherit_from(pair, NK_MODEL);
}

void
inherit_from_sources(NodePair *pair)
{
	inherit_from(pair, NK_SOURCE);
}

void
inherit_from_functions(NodePair *pair)
{
	inherit_from(pair, NK_FUNCTION);
}

/* The same ref() may now mean another node.  If the code changed, that explains it. */
void
compare_parents_under_same_code(NodePair *pair)
{
	if (pair->pr->kind == NK_GENERIC_TEST || !code_differs(pair))
		compare_parents(pair);
}

static Json
event_time_of(const DbtNode *node)
{
	return json_get(node_field(node, FIELD_CONFIG), "event_time");
}

/* dbt filters each parent of a microbatch model by the parent's own event_time. */
void
compare_parents_event_times(NodePair *pair)
{
	if (!node_is_microbatch(pair->pr))
		return;
	foreach_json(id, node_parent_ids(pair->pr))
	{
		const DbtNode *prod = manifest_node(pair->manifests->prod, json_str(id.value));
		const DbtNode *pr = manifest_node(pair->manifests->pr, json_str(id.value));

		if (prod && pr &&
			!str_equal(json_str(event_time_of(prod)), json_str(event_time_of(pr))))
			note_difference(
				pair, psprintf("%.*s.config.event_time", STR_ARGS(pr->identity.unique_id)),
				event_time_of(prod), event_time_of(pr));
	}
}

static const struct
{
	Field written;
	Field rendered;
} parts_of_location[] = {
	{FIELD_UNRENDERED_DATABASE, FIELD_DATABASE},
	{FIELD_UNRENDERED_SCHEMA, FIELD_SCHEMA},
};

static List *
mentions_in_source(const DbtNode *source, Str written)
{
	return mentions_in_text(written, node_str(source, FIELD_PACKAGE_NAME));
}

static bool
is_unshown(const NodePair *pair, const List *mentions)
{
	return can_ask_for(pair->facts->conditions, unshown_conditions(pair), mentions);
}

/* Is it in another database or schema, and not just because the two compiles differ? */
static bool
part_has_moved(const NodePair *pair, Field written, Field rendered)
{
	Str before = node_str(pair->prod, written);
	Str after = node_str(pair->pr, written);

	if (json_equal(node_field(pair->prod, rendered), node_field(pair->pr, rendered)))
		return false;

	/* Unless it says otherwise, a source lies in the target's database. */
	if (rendered == FIELD_DATABASE && before.len == 0 && after.len == 0 &&
		!pair->facts->are_rendered_alike)
		return false;
	return !str_equal(before, after) || !is_unshown(pair, mentions_in_source(pair->pr, after));
}

/* The Mentions in the new text, if that or a var in it was edited. */
static List *
mentions_if_edited(const NodePair *pair, Str before, Str after, bool are_comparable)
{
	List *mentions = mentions_in_source(pair->pr, after);

	return (are_comparable && !str_equal(before, after)) ||
				   reads_changed_var(pair->facts->vars, mentions) ?
			   mentions :
			   NIL;
}

List *
mentions_in_edited_location(const NodePair *pair)
{
	const ManifestPair *manifests = pair->manifests;
	List *mentions = mentions_if_edited(pair, jinja_of_source(manifests->prod, pair->prod),
										jinja_of_source(manifests->pr, pair->pr),
										has_jinja_of_sources(manifests->prod) &&
											has_jinja_of_sources(manifests->pr));

	for (Size i = 0; i < lengthof(parts_of_location); i++)
	{
		Str before = node_str(pair->prod, parts_of_location[i].written);
		Str after = node_str(pair->pr, parts_of_location[i].written);

		/* Not every release of dbt records how it is written. */
		mentions = list_concat(
			mentions, mentions_if_edited(pair, before, after,
										 before.len > 0 || is_from_one_release(manifests)));
	}
	return mentions;
}

/* To Postgres, Orders is orders, and "Orders" is not. */
static bool
quoting_changes_table(const NodePair *pair)
{
	const char *capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	return (str_has_any(node_str(pair->pr, FIELD_SCHEMA), capitals) ||
			str_has_any(node_str(pair->pr, FIELD_IDENTIFIER), capitals)) &&
		   !records_equal(str_from("quoting"), node_field(pair->prod, FIELD_QUOTING),
						  node_field(pair->pr, FIELD_QUOTING));
}

bool
names_another_table(const NodePair *pair)
{
	for (Size i = 0; i < lengthof(parts_of_location); i++)
		if (part_has_moved(pair, parts_of_location[i].written, parts_of_location[i].rendered))
			return true;
	return !str_equal(node_str(pair->prod, FIELD_IDENTIFIER),
					  node_str(pair->pr, FIELD_IDENTIFIER)) ||
		   is_unshown(pair, mentions_in_edited_location(pair)) || quoting_changes_table(pair);
}

void
compare_rendered_location(NodePair *pair)
{
	int count = list_length(pair->differences);

	/* What dbt sees has a reason of its own. */
	if (differences_by(pair, compare_source_location) != NIL)
		return;
	for (Size i = 0; i < lengthof(parts_of_location); i++)
	{
		Field rendered = parts_of_location[i].rendered;

		if (part_has_moved(pair, parts_of_location[i].written, rendered))
			note_difference(pair, field_name(rendered), node_field(pair->prod, rendered),
							node_field(pair->pr, rendered));
	}
	if (list_length(pair->differences) == count &&
		is_unshown(pair, mentions_in_edited_location(pair)))
		note_difference(pair, "relation", MISSING_JSON, MISSING_JSON);
}
