/*
 * compiled.c
 *		What the compiled SQL of a node shows, when nothing else in it changed.
 */
#include "postgres.h"

#include "artifact/renderings.h"
#include "state/rules.h"
#include "state/conditions.h"
#include "state/unseen.h"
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
	const ManifestPair *manifests = pair->manifests;
	Str prod = compiled_sql(pair->prod);
	Str pr = compiled_sql(pair->pr);
	Str later = renderings_of(manifests->pr, pair->pr).later;

	if (prod.len == 0 || pr.len == 0)
		return COMPILED_UNKNOWN;
	if (later.len > 0 && pair->facts->are_rendered_alike &&
		!str_equal(
			own_compiled_sql(pair->pr, later),
			own_compiled_sql(pair->prod, renderings_of(manifests->prod, pair->prod).later)))
		return COMPILED_OTHERWISE;
	if (str_equal(prod, pr) ||
		str_equal(own_compiled_sql(pair->prod, prod),
				  with_relations_of(manifests->prod, manifests->pr, pair->pr,
									own_compiled_sql(pair->pr, pr))))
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

/* Would the same project always compile it to the same SQL, but for the relations' names? */
static bool
compiles_repeatably(const NodePair *pair, const List *mentions)
{
	/* The value of a var that was not recorded may ask for any of the conditions. */
	return is_from_one_release(pair->manifests) && !node_is_microbatch(pair->pr) &&
		   (is_rendered_as_production(pair) || !reads_any_var(pair->facts->vars, mentions)) &&
		   !can_ask_for(pair->facts->conditions,
						unshown_conditions(pair) | CONDITION_COMMAND | CONDITION_CLOCK |
							CONDITION_WAREHOUSE,
						mentions);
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
	if (can_ask_for(pair->facts->conditions, CONDITION_PROPERTIES, mentions) ||
		((is_rendered_as_production(pair) ||
		  can_ask_for(pair->facts->conditions, CONDITION_PROJECT, mentions)) &&
		 compiles_repeatably(pair, mentions)))
		note_compiled_sql(pair);
}
