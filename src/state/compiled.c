/*
 * compiled.c
 *		What the compiled SQL of a node shows, when nothing else in it changed.
 */
#include "postgres.h"

#include "state/compiled.h"
#include "state/conditions.h"
#include "state/target_names.h"
#include "state/vars.h"

/* Cuts the inlined ephemeral models out of the SQL. They come in the order of extra_ctes. */
static Str
own_compiled_sql(const DbtNode *node, Str sql)
{
	Json inlined = node_get(node, "extra_ctes", JK_ARRAY);
	StringInfoData own;

	if (json_size(inlined) == 0)
		return sql;
	initStringInfo(&own);
	foreach_json(cte, inlined)
	{
		Str text = json_str(json_get(cte.value, "sql"));
		int start = str_search(sql, text);

		if (start < 0)
			continue;
		str_append(&own, str_slice(sql, 0, start));
		sql = str_rest(sql, start + text.len);
	}
	str_append(&own, sql);
	return str_of_buffer(&own);
}

CompiledState
compiled_state(const NodePair *pair)
{
	Json prod = node_get(pair->prod, "compiled_code", JK_STRING);
	Json pr = node_get(pair->pr, "compiled_code", JK_STRING);

	if (json_str(prod).len == 0 || json_str(pr).len == 0)
		return COMPILED_UNKNOWN;
	if (json_same_bytes(prod, pr) ||
		equal_but_for_targets(pair->facts->target_names,
							  own_compiled_sql(pair->prod, json_str(prod)),
							  own_compiled_sql(pair->pr, json_str(pr))))
		return COMPILED_ALIKE;
	return COMPILED_OTHERWISE;
}

/* Does state:modified, or an earlier rule of state:impacted, select the node? */
static bool
is_selected_already(const NodePair *pair)
{
	ListCell *cell;

	foreach(cell, pair->differences)
		if (((const Difference *) lfirst(cell))->rule->seen_by &
			(SEEN_BY_IMPACTED | SEEN_BY_INHERITED))
			return true;
	return pair->is_modified;
}

static void
note_compiled_sql(NodePair *pair)
{
	note_difference(pair, "compiled_code", node_get(pair->prod, "compiled_code", JK_STRING),
					node_get(pair->pr, "compiled_code", JK_STRING));
}

/*
 * Without digests, other SQL from a node that reads a var is put down to that var, although
 * the target may be the cause.
 */
void
compare_compiled_var_reader(NodePair *pair)
{
	if (!pair->facts->vars->are_known && !is_selected_already(pair) &&
		compiled_state(pair) == COMPILED_OTHERWISE &&
		reads_any_var(pair->facts->vars, mentions_in_code(pair->pr)))
		note_compiled_sql(pair);
}

/* Would the same project always compile it to the same SQL, but for the targets' names? */
static bool
compiles_repeatably(const NodePair *pair, const List *mentions)
{
	const Conditions *conditions = pair->facts->conditions;

	/* The value of a var may be Jinja too, and ask for any of the conditions. */
	return is_from_one_release(pair->manifests) && !node_is_microbatch(pair->pr) &&
		   !reads_any_var(pair->facts->vars, mentions) &&
		   !depends_on(conditions, CONDITION_EARLIER_RUN, mentions) &&
		   !depends_on(conditions, CONDITION_TARGET, mentions) &&
		   !depends_on(conditions, CONDITION_MOMENT, mentions) &&
		   !depends_on(conditions, CONDITION_WAREHOUSE, mentions);
}

/*
 * Other SQL from the same code counts if the model reads the project itself, such as other
 * nodes' tags from the graph.
 */
void
compare_compiled_project_reader(NodePair *pair)
{
	List *mentions;

	if (is_selected_already(pair) || compiled_state(pair) != COMPILED_OTHERWISE)
		return;
	mentions = mentions_in_code(pair->pr);
	if (depends_on(pair->facts->conditions, CONDITION_PROPERTIES, mentions) ||
		(depends_on(pair->facts->conditions, CONDITION_PROJECT, mentions) &&
		 compiles_repeatably(pair, mentions)))
		note_compiled_sql(pair);
}
