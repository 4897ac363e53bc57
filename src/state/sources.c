/*
 * sources.c
 *		Whether a source names another table than it did.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "state/conditions.h"
#include "state/fields.h"
#include "state/sources.h"
#include "state/target_names.h"
#include "state/vars.h"

/* The fields for a source's database and schema: as written, and as they came out. */
static const struct
{
	Field written;
	Field rendered;
} parts_of_location[] = {
	{FIELD_UNRENDERED_DATABASE, FIELD_DATABASE},
	{FIELD_UNRENDERED_SCHEMA, FIELD_SCHEMA},
};

static List *
mentions_in_field(const DbtNode *source, Field field)
{
	return mentions_in_text(node_str(source, field), node_str(source, FIELD_PACKAGE_NAME));
}

/* Is this field of the source written with target or env_var? */
static bool
is_chosen_by_target(const NodePair *pair, const DbtNode *source, Field written)
{
	return depends_on(pair->facts->conditions, CONDITION_TARGET,
					  mentions_in_field(source, written));
}

/* Is the source in another database or schema, for a cause other than the target? */
static bool
part_has_moved(const NodePair *pair, Field written, Field rendered)
{
	Json prod = node_field(pair->prod, rendered);
	Json pr = node_field(pair->pr, rendered);

	/* On prod's target the var may matter, although on this one it does not. */
	if (is_chosen_by_target(pair, pair->pr, written) &&
		reads_changed_var(pair->facts->vars, mentions_in_field(pair->pr, written)))
		return true;
	if (json_equal(prod, pr))
		return false;

	/* Unless it says otherwise, a source lies in the target's database. */
	if (rendered == FIELD_DATABASE && !json_is_set(node_field(pair->prod, written)) &&
		!json_is_set(node_field(pair->pr, written)))
		return !json_equal_but_for_targets(pair->facts->target_names, prod, pr);
	return !str_equal(node_str(pair->prod, written), node_str(pair->pr, written)) ||
		   !is_chosen_by_target(pair, pair->pr, written);
}

static bool
has_capitals(Str name)
{
	return str_has_any(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

/* To Postgres, Orders is orders, and "Orders" is not. */
static bool
quoting_changes_table(const NodePair *pair)
{
	return (has_capitals(node_str(pair->pr, FIELD_SCHEMA)) ||
			has_capitals(node_str(pair->pr, FIELD_IDENTIFIER))) &&
		   !records_equal(str_from("quoting"), node_field(pair->prod, FIELD_QUOTING),
						  node_field(pair->pr, FIELD_QUOTING));
}

bool
edits_location_by_target(const NodePair *pair)
{
	for (Size i = 0; i < lengthof(parts_of_location); i++)
	{
		Field written = parts_of_location[i].written;
		Str before = node_str(pair->prod, written);
		Str after = node_str(pair->pr, written);

		/* Not every release of dbt records how it is written. */
		if ((before.len == 0 || after.len == 0) && !is_from_one_release(pair->manifests))
			continue;
		if (!str_equal(before, after) && (is_chosen_by_target(pair, pair->prod, written) ||
										  is_chosen_by_target(pair, pair->pr, written)))
			return true;
	}
	return false;
}

bool
names_another_table(const NodePair *pair)
{
	for (Size i = 0; i < lengthof(parts_of_location); i++)
		if (part_has_moved(pair, parts_of_location[i].written, parts_of_location[i].rendered))
			return true;
	return !str_equal(node_str(pair->prod, FIELD_IDENTIFIER),
					  node_str(pair->pr, FIELD_IDENTIFIER)) ||
		   edits_location_by_target(pair) || quoting_changes_table(pair);
}

void
compare_rendered_location(NodePair *pair)
{
	/* What dbt sees has a reason of its own. */
	if (trial_differences(pair, compare_source_location) != NIL)
		return;
	for (Size i = 0; i < lengthof(parts_of_location); i++)
	{
		Field rendered = parts_of_location[i].rendered;

		if (part_has_moved(pair, parts_of_location[i].written, rendered))
			note_difference(pair, field_name(rendered), node_field(pair->prod, rendered),
							node_field(pair->pr, rendered));
	}
}
