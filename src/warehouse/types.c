/*
 * types.c
 *		Holding the data_type that a project declares against a column's.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "parser/parse_type.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "util/settings.h"
#include "util/strmap.h"
#include "util/subtransaction.h"
#include "warehouse/types.h"

struct TypeMatcher
{
	TypeScope scope;
	StrMap *indexes; /* from a spelling to its place among the types */
	List *types;
};

TypeMatcher *
type_matcher_create(TypeScope scope)
{
	TypeMatcher *matcher = palloc0(sizeof(TypeMatcher));

	matcher->scope = scope;
	matcher->indexes = strmap_create(0);
	return matcher;
}

/* Parses the newest of the types.  It runs under try_and_roll_back, which restores the
 * settings. */
static void
parse_last_type(void *argument)
{
	const TypeMatcher *matcher = argument;
	DeclaredType *declared = llast(matcher->types);

	NewGUCNestLevel();
	if (matcher->scope == TYPES_OF_POSTGRES)
		pin_setting("search_path", "pg_catalog, pg_temp");
	pin_setting("client_min_messages", "error");
	parseTypeString(declared->spelling, &declared->type, &declared->typmod, PARSE_OR_RAISE);
}

const DeclaredType *
declared_type(TypeMatcher *matcher, Str spelling)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(matcher));
	Str name = str_trim(spelling);
	int index = strmap_add(matcher->indexes, name, list_length(matcher->types));

	if (index == list_length(matcher->types))
	{
		DeclaredType *declared = palloc0(sizeof(DeclaredType));

		/* The one name that dbt translates for Postgres. */
		declared->spelling =
			str_equal_nocase(name, str_from("string")) ? "text" : str_to_cstring(name);
		matcher->types = lappend(matcher->types, declared);
		if (try_and_roll_back(parse_last_type, matcher))
			declared->type = InvalidOid;
	}
	MemoryContextSwitchTo(caller);
	return list_nth(matcher->types, index);
}

/*
 * The search_path that dbt ran with is not known, so a type of the user's goes by its bare
 * name.
 */
static bool
has_bare_name(Str spelling, Oid type, int32 typmod)
{
	Str name =
		str_from(format_type_extended(type, str_has(spelling, '(') ? typmod : -1,
									  FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));

	return str_equal_nocase(spelling, str_rest(name, str_find_last(name, ".") + 1));
}

static bool
is_string_type(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

/* Postgres turns a varchar into text at the first function, and stores the two alike. */
static bool
are_interchangeable(const DeclaredType *declared, Oid type, int32 typmod)
{
	Oid declared_element = get_element_type(declared->type);
	bool are_strings =
		OidIsValid(declared_element) ?
			is_string_type(declared_element) && is_string_type(get_element_type(type)) :
			is_string_type(declared->type) && is_string_type(type);

	return are_strings && (typmod == -1 || declared->typmod == -1);
}

TypeMatch
match_type(TypeMatcher *matcher, Str declared, Oid type, int32 typmod)
{
	const DeclaredType *parsed = declared_type(matcher, declared);

	if (!OidIsValid(parsed->type))
		return has_bare_name(str_trim(declared), type, typmod) ? TYPE_SAME : TYPE_UNKNOWN;
	if (parsed->type != type)
		type = getBaseTypeAndTypmod(type, &typmod);
	if (parsed->type == type && (parsed->typmod == -1 || parsed->typmod == typmod))
		return TYPE_SAME;
	return are_interchangeable(parsed, type, typmod) ? TYPE_INTERCHANGEABLE : TYPE_DIFFERENT;
}

bool
spell_same_type(TypeMatcher *matcher, Str a, Str b)
{
	Oid type = declared_type(matcher, a)->type;

	if (!OidIsValid(type))
		return str_equal_nocase(str_trim(a), str_trim(b));
	return type == declared_type(matcher, b)->type;
}
