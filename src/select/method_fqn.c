/*
 * method_fqn.c
 *		Selecting by name: orders, marts.finance, shop.*.stg_*, customers.v2.
 */
#include "postgres.h"

#include "select/methods.h"
#include "select/qualified_name.h"
#include "select/wildcard.h"

/* What prepare_fqn works out from the value. */
typedef struct NamePattern
{
	bool has_wildcard;
	bool wildcard_matches_leaf;
	int dots;
	Str tail; /* the last two parts, joined by "_" */
} NamePattern;

/* From these releases on, stg_* finds staging/stg_orders too. */
static bool
wildcards_match_leaves(int release)
{
	return release >= DBT_RELEASE(1, 12, 6) ||
		   (release >= DBT_RELEASE(1, 11, 16) && release < DBT_RELEASE(1, 12, 0));
}

void
prepare_fqn(TermSearch *search)
{
	NamePattern *pattern = palloc(sizeof(NamePattern));
	Str *parts;
	int dots = str_split(search->value, ".", &parts) - 1;

	pattern->has_wildcard = str_has_any(search->value, "*?[]");
	pattern->wildcard_matches_leaf =
		dots == 0 && wildcards_match_leaves(search->scope->manifest->artifact.release);
	pattern->dots = dots;
	pattern->tail =
		dots == 0 ?
			search->value :
			str_from(psprintf("%.*s_%.*s", STR_ARGS(parts[dots - 1]), STR_ARGS(parts[dots])));
	search->prepared = pattern;
}

/* Does the name have at least so many? */
static bool
has_dots(Str name, int wanted)
{
	for (; wanted > 0 && str_has(name, '.'); wanted--)
	{
		CHECK_FOR_INTERRUPTS();
		name = str_rest(name, str_find(name, '.') + 1);
	}
	return wanted == 0;
}

/* Plain parts select everything under them.  A wildcard must cover the whole rest. */
static bool
matches_dotted(const TermSearch *search, Str name)
{
	const NamePattern *pattern = search->prepared;
	Str value = search->value;

	if (pattern->has_wildcard)
		return wildcard_match(value, name) && has_dots(name, pattern->dots);
	return str_starts_with(name, value) &&
		   (name.len == value.len || name.data[value.len] == '.');
}

/* Both customers.v2 and customers_v2, whatever stands before them. */
static bool
matches_version_of(Str tail, const QualifiedName *name)
{
	return name->version.len > 0 && tail.len > name->leaf.len &&
		   str_starts_with(tail, name->leaf) && tail.data[name->leaf.len] == '_' &&
		   str_equal(str_rest(tail, name->leaf.len + 1), name->version);
}

bool
matches_fqn(const TermSearch *search, const DbtNode *node)
{
	const NamePattern *pattern = search->prepared;
	const QualifiedName *name = qualified_name(search->scope, node);

	return str_equal(name->leaf, search->value) || matches_version_of(pattern->tail, name) ||
		   matches_dotted(search, name->full) || matches_dotted(search, name->unscoped) ||
		   (pattern->has_wildcard && pattern->wildcard_matches_leaf &&
			wildcard_match(search->value, name->leaf));
}
