/*
 * renderings.c
 *		The SQL that dbt rendered for a node, on a first run and on a later one.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "artifact/renderings.h"
#include "util/json_builder.h"

#define LATER_SQL_PREFIX "dbt_state.later_sql."
#define RENDERED_AS_KEY "dbt_state.rendered_as"
#define UNRENDERED_PREFIX "dbt_state.unrendered."

Str
compiled_sql(const DbtNode *node)
{
	Json code = node_get(node, "compiled_code", JK_STRING);

	/* Its name before dbt 1.3. */
	return json_str(json_is_set(code) ? code : node_get(node, "compiled_sql", JK_STRING));
}

Renderings
renderings_of(const Manifest *manifest, const DbtNode *node)
{
	return (Renderings){compiled_sql(node),
						recorded_for_node(manifest, LATER_SQL_PREFIX, node)};
}

bool
are_rendered_alike(const Manifest *prod, const Manifest *pr)
{
	Str target = recorded_text(prod, RENDERED_AS_KEY);

	return target.len > 0 && str_equal(target, recorded_text(pr, RENDERED_AS_KEY));
}

bool
is_unrendered(const Manifest *manifest, const DbtNode *node)
{
	return recorded_for_node(manifest, UNRENDERED_PREFIX, node).len > 0;
}

bool
writes_while_it_compiles(const Manifest *manifest, const DbtNode *node)
{
	return str_is(recorded_for_node(manifest, UNRENDERED_PREFIX, node), "writes");
}

static Str
replace_all(Str text, Str old, Str new)
{
	StringInfoData result;
	int at;

	if (old.len == 0 || new.len == 0 || str_equal(old, new))
		return text;
	initStringInfo(&result);
	while ((at = str_search(text, old)) >= 0)
	{
		CHECK_FOR_INTERRUPTS();
		str_append(&result, str_slice(text, 0, at));
		str_append(&result, new);
		text = str_rest(text, at + old.len);
	}
	str_append(&result, text);
	return str_of_buffer(&result);
}

Str
relation_name_of(const DbtNode *node)
{
	return node ? json_str(node_get(node, "relation_name", JK_STRING)) : (Str){"", 0};
}

List *
nodes_named_in_sql(const Manifest *manifest, const DbtNode *node)
{
	List *named = list_make1(unconstify(DbtNode *, node));
	StrMap *seen = strmap_create(8);

	/* The list grows while the loop goes through it. */
	for (int i = 0; i < list_length(named); i++)
	{
		const DbtNode *next = list_nth(named, i);

		if (i > 0 && !node_is_ephemeral(next))
			continue;
		foreach_json(id, node_parent_ids(next))
		{
			const DbtNode *parent = manifest_node(manifest, json_str(id.value));
			int count = list_length(named);

			if (parent && strmap_add(seen, parent->identity.unique_id, count) == count)
				named = lappend(named, unconstify(DbtNode *, parent));
		}
	}
	return named;
}

Str
with_relations_of(const Manifest *to, const Manifest *from, const DbtNode *node, Str sql)
{
	ListCell *cell;

	foreach(cell, nodes_named_in_sql(from, node))
	{
		const DbtNode *named = lfirst(cell);

		if (named->kind != NK_SOURCE)
			sql = replace_all(sql, relation_name_of(named),
							  relation_name_of(same_node_in(to, named)));
	}
	return sql;
}

const Manifest *
read_built_manifest(const Manifest *pr)
{
	Json built = checked_member(&pr->artifact.identity, pr->artifact.root, "built", JK_OBJECT);

	return json_is_set(built) ?
			   manifest_read("pr.built", DatumGetJsonbP(json_to_datum(built))) :
			   NULL;
}
