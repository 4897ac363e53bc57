/*
 * definition.c
 *		The definitions of selectors.yml, as the manifest keeps them.
 *
 * Their unions and intersections are always eager: only the terms take the
 * caller's mode of indirect selection.
 */
#include "postgres.h"

#include "select/methods.h"

/* It is passed by value, so that the nesting falls again on the way back. */
typedef struct Parser
{
	const Identity *identity;
	IndirectMode indirect;
	int nesting;
} Parser;

static Selector *parse_any(Parser parser, Json definition);

void
check_nesting(int nesting)
{
	check_stack_depth();
	if (nesting > MAX_SELECTOR_NESTING)
		bad_argument(errmsg("selectors are nested too deeply"),
					 errdetail("The limit is %d levels.", MAX_SELECTOR_NESTING));
}

/* The member of this key, which must be an array of definitions. */
static Json
definition_list(Parser parser, Json definition, const char *key)
{
	return require_each(parser.identity, key,
						required_member(parser.identity, definition, key, JK_ARRAY),
						JK_STRING | JK_OBJECT);
}

/* Subtracts the definition's "exclude" list, if it has one, from the selector. */
static Selector *
apply_exclude(Parser parser, Selector *selector, Json definition)
{
	Selector *excluded = make_group(SELECTOR_UNION, NIL, INDIRECT_EAGER);
	Json exclude = json_get(definition, "exclude");

	if (exclude.kind == JK_MISSING)
		return selector;

	/* dbt 2 writes one definition, not a list. */
	if (exclude.kind == JK_OBJECT)
		excluded->operands = list_make1(parse_any(parser, exclude));
	else
		foreach_json(item, definition_list(parser, definition, "exclude"))
			excluded->operands = lappend(excluded->operands, parse_any(parser, item.value));
	return make_group(SELECTOR_DIFFERENCE, list_make2(selector, excluded), INDIRECT_EAGER);
}

/* Parses a union or an intersection.  One of its items may be an "exclude" for the whole. */
static Selector *
parse_group(Parser parser, Json definition, const char *key, SelectorKind kind)
{
	Selector *group = make_group(kind, NIL, INDIRECT_EAGER);
	Json exclusion = MISSING_JSON;

	foreach_json(item, definition_list(parser, definition, key))
	{
		if (json_get(item.value, "exclude").kind == JK_MISSING)
			group->operands = lappend(group->operands, parse_any(parser, item.value));
		else if (exclusion.kind == JK_MISSING)
			exclusion = item.value;
		else
			bad_argument(errmsg("selector \"%.*s\" has more than one exclude in one %s",
								STR_ARGS(parser.identity->unique_id), key));
	}
	return apply_exclude(parser, group, exclusion);
}

/* dbt reads a depth of 0 as no limit, but a depth of "0" as none at all. */
static int
read_depth(Parser parser, Json definition, const char *operator, const char *key)
{
	Json depth = checked_member(parser.identity, definition, key, JK_NUMBER | JK_STRING);

	if (!json_is_truthy(json_get(definition, operator)))
		return 0;
	return json_is_truthy(depth) ? parse_depth(json_scalar_text(depth)) : UNLIMITED_DEPTH;
}

/* A term without graph operators. */
static Selector *
make_term(Parser parser, Str method, Json value)
{
	Selector *selector = make_group(SELECTOR_TERM, NIL, parser.indirect);

	set_term_method(&selector->term, method);
	selector->term.typed_value =
		require_json(parser.identity, "value", value, JK_STRING | JK_NUMBER | JK_BOOLEAN);
	selector->term.value = json_scalar_text(value);
	return selector;
}

/* Parses the form with "method" and "value". */
static Selector *
parse_full_term(Parser parser, Json definition)
{
	Str method = json_str(required_member(parser.identity, definition, "method", JK_STRING));
	Json indirect =
		checked_member(parser.identity, definition, "indirect_selection", JK_STRING);
	Selector *selector = make_term(parser, method, json_get(definition, "value"));
	Term *term = &selector->term;

	term->childrens_parents = json_is_truthy(json_get(definition, "childrens_parents"));
	term->parents_depth = read_depth(parser, definition, "parents", "parents_depth");
	term->children_depth = read_depth(parser, definition, "children", "children_depth");
	if (json_is_set(indirect))
		selector->indirect =
			require_choice("indirect_selection", indirect_mode_names, json_str(indirect));
	check_term(term, method);
	return apply_exclude(parser, selector, definition);
}

/* Parses a definition of any form. */
static Selector *
parse_any(Parser parser, Json definition)
{
	JsonCursor only = json_cursor(definition);

	check_nesting(++parser.nesting);
	if (definition.kind == JK_STRING)
		return parse_term(json_str(definition), parser.indirect);
	if (json_get(definition, "union").kind != JK_MISSING)
		return parse_group(parser, definition, "union", SELECTOR_UNION);
	if (json_get(definition, "intersection").kind != JK_MISSING)
		return parse_group(parser, definition, "intersection", SELECTOR_INTERSECTION);

	/* The short form: {"tag": "nightly"}. */
	if (json_size(definition) == 1 && json_next(&only))
		return make_term(parser, only.key, only.value);
	return parse_full_term(parser, definition);
}

Selector *
parse_definition(const Identity *identity, Json definition, IndirectMode indirect)
{
	return parse_any((Parser){identity, indirect, 0},
					 require_json(identity, "definition", definition, JK_STRING | JK_OBJECT));
}
