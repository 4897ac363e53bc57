/*
 * changes.c
 *		Everything that differs between two manifests, field by field.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "artifact/defaults.h"
#include "state/changes.h"
#include "state/listed_macros.h"

/* The manifest's node with the same id.  NULL if it has none, or that one is disabled. */
static const DbtNode *
enabled_version_in(const Manifest *manifest, const DbtNode *other)
{
	const DbtNode *node = same_node_in(manifest, other);

	return node && node->enabled ? node : NULL;
}

List *
removed_nodes(const ManifestPair *manifests, NodeKinds kinds)
{
	List *removed = NIL;

	foreach_dbt_node(node, manifests->prod, kinds)
		if (enabled_version_in(manifests->pr, node) == NULL)
			removed = lappend(removed, unconstify(DbtNode *, node));
	return sort_by_id(removed);
}

/* Appends the innermost members in which two objects differ, or else the difference itself. */
static List *
append_leaves(List *leaves, const Difference *difference)
{
	int count = list_length(leaves);
	bool is_config = str_starts_with(str_from(difference->field), str_from("config."));

	check_stack_depth();
	if (difference->prod.kind == JK_OBJECT && difference->pr.kind == JK_OBJECT)
	{
		foreach_json_pair(member, difference->prod, difference->pr)
		{
			Difference *leaf;

			/* In a config, which is the user's own dictionary, no default is filled in. */
			if (is_config ? json_equal(member.left, member.right) :
							records_equal(member.key, member.left, member.right))
				continue;
			leaf = palloc(sizeof(Difference));
			*leaf = (Difference){difference->rule,
								 psprintf("%s.%.*s", difference->field, STR_ARGS(member.key)),
								 member.left, member.right};
			leaves = append_leaves(leaves, leaf);
		}
	}
	return list_length(leaves) > count ? leaves :
										 lappend(leaves, unconstify(Difference *, difference));
}

/* For sorting by reason, and then by field. */
static int
compare_differences(const ListCell *a, const ListCell *b)
{
	const Difference *first = lfirst(a);
	const Difference *second = lfirst(b);

	CHECK_FOR_INTERRUPTS();
	if (first->rule->reason != second->rule->reason)
		return first->rule->reason < second->rule->reason ? -1 : 1;
	return strcmp(first->field, second->field);
}

/* Drops "config.", so that config.tags and tags count as one field. */
static Str
path_of_field(const char *field)
{
	Str path = str_from(field);

	return str_starts_with(path, str_from("config.")) ? str_rest(path, strlen("config.")) :
														path;
}

/* The path without its last part.  Empty if it has only one. */
static Str
parent_path(Str path)
{
	CHECK_FOR_INTERRUPTS();
	return str_slice(path, 0, Max(0, str_find_last(path, ".")));
}

/* The values in a map of dotted paths: was the path itself listed, or only one beneath it? */
enum
{
	LISTED_IN_PART,
	LISTED_WHOLE
};

static void
mark_as_listed(StrMap *listed, Str path)
{
	strmap_add(listed, path, LISTED_WHOLE);
	for (path = parent_path(path); path.len > 0; path = parent_path(path))
		strmap_add(listed, path, LISTED_IN_PART);
}

/* Has this path been listed, or a part of it, or the whole of one above it? */
static bool
was_listed(StrMap *listed, Str path)
{
	if (strmap_get(listed, path) != NOT_FOUND)
		return true;
	for (path = parent_path(path); path.len > 0; path = parent_path(path))
		if (strmap_get(listed, path) == LISTED_WHOLE)
			return true;
	return false;
}

/*
 * The node's Differences, each narrowed to the innermost members, and sorted.  The rules for
 * what dbt passes over are broad, and yield to a rule that listed the field first.
 */
static List *
explain_node(ManifestPair *manifests, const DbtNode *node)
{
	List *differences = all_differences(manifests, node);
	StrMap *listed = differences ? strmap_create(list_length(differences)) : NULL;
	List *leaves = NIL;
	ListCell *cell;
	ListCell *leaf_cell;

	foreach(cell, differences)
	{
		foreach(leaf_cell, append_leaves(NIL, lfirst(cell)))
		{
			Difference *leaf = lfirst(leaf_cell);

			if (leaf->rule->seen_by == SEEN_BY_CHANGES &&
				was_listed(listed, path_of_field(leaf->field)))
				continue;
			mark_as_listed(listed, path_of_field(leaf->field));
			leaves = lappend(leaves, leaf);
		}
	}
	list_sort(leaves, compare_differences);
	return leaves;
}

/* Takes a node of pr, or a node of prod that was removed. */
static void
read_changes_of(ManifestPair *manifests, const DbtNode *node, ChangeReader reader,
				void *argument)
{
	const DbtNode *prod = enabled_version_in(manifests->prod, node);
	Change change = {node->identity.unique_id, resource_type_name(node->kind), CHANGE_REMOVED,
					 .prod = MISSING_JSON, .pr = MISSING_JSON};
	const ListCell *previous = NULL;
	ListCell *cell;

	/* Only a node that was removed comes from prod itself. */
	if (prod == node)
	{
		reader(&change, argument);
		return;
	}
	if (prod == NULL)
	{
		change.kind = CHANGE_ADDED;
		change.reason = REASON_NEW;
		change.dbt_detects = state_verdict(manifests, node).modified != 0;
		reader(&change, argument);
		return;
	}

	change.kind = CHANGE_MODIFIED;
	foreach(cell, explain_node(manifests, node))
	{
		const Difference *difference = lfirst(cell);

		/* Two calls can lead to one macro. */
		if (previous && compare_differences(previous, cell) == 0)
			continue;
		previous = cell;
		change.reason = difference->rule->reason;
		change.field = difference->field;
		change.prod = difference->prod;
		change.pr = difference->pr;
		change.dbt_detects = difference->rule->seen_by & SEEN_BY_MODIFIED;
		reader(&change, argument);
	}
}

void
read_node_changes(ManifestPair *manifests, ChangeReader reader, void *argument)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state change", ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	foreach(cell, sort_by_id(list_concat(removed_nodes(manifests, NK_ANY),
										 nodes_by_id(manifests->pr, NK_ANY))))
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		CHECK_FOR_INTERRUPTS();
		read_changes_of(manifests, lfirst(cell), reader, argument);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
}

void
read_macro_changes(ManifestPair *manifests, ChangeReader reader, void *argument)
{
	const ListedMacros *macros = listed_macros_of(manifests);
	List *changed = sort_by_id(changed_macros(macros));
	const bool *is_called = changed ? macros_called_by_nodes(macros) : NULL;
	ListCell *cell;

	foreach(cell, changed)
	{
		Str id = ((const Macro *) lfirst(cell))->identity.unique_id;
		const Macro *current = manifest_macro(manifests->pr, id);
		Change change = {id, "macro", CHANGE_REMOVED, .prod = macro_source(manifests->prod, id),
						 .pr = macro_source(manifests->pr, id)};

		CHECK_FOR_INTERRUPTS();
		if (current)
		{
			bool is_new = change.prod.kind == JK_MISSING;

			change.kind = is_new ? CHANGE_ADDED : CHANGE_MODIFIED;
			change.reason = is_new ? REASON_NEW : REASON_BODY;
			change.field = is_new ? NULL : "macro_sql";
			change.dbt_detects = is_called[current->index];
		}
		reader(&change, argument);
	}
}
