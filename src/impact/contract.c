/*
 * contract.c
 *		Holding a model's SELECT against its enforced contract, as dbt does before it builds.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_type.h"
#include "parser/scansup.h"
#include "utils/lsyscache.h"

#include "artifact/digests.h"
#include "impact/materialize.h"
#include "impact/names.h"
#include "util/subtransaction.h"
#include "util/type_name.h"

typedef struct ParsedType
{
	const char *spelling;
	Oid type; /* InvalidOid if this server does not know it */
	int32 typmod;
} ParsedType;

/* Each spelling is parsed once, because that takes a subtransaction. */
typedef struct DeclaredTypes
{
	StrMap *indexes; /* from a spelling to its place in types */
	List *types;	 /* ParsedTypes */
} DeclaredTypes;

static void
parse_type(void *argument)
{
	ParsedType *parsed = argument;

	parseTypeString(parsed->spelling, &parsed->type, &parsed->typmod, PARSE_OR_RAISE);
}

/* Finds the type by the caller's search_path.  The result lasts as long as the project. */
static const ParsedType *
parsed_type(Project *project, Str spelling)
{
	MemoryContext caller = MemoryContextSwitchTo(project->context);
	DeclaredTypes *known = project->declared_types;
	int index;

	if (known == NULL)
	{
		known = project->declared_types = palloc0(sizeof(DeclaredTypes));
		known->indexes = strmap_create(16);
	}
	index = strmap_add(known->indexes, spelling, list_length(known->types));
	if (index == list_length(known->types))
	{
		ParsedType *parsed = palloc0(sizeof(ParsedType));

		/* The one name that dbt translates for Postgres. */
		parsed->spelling =
			str_equal_nocase(spelling, str_from("string")) ? "text" : str_to_cstring(spelling);
		if (try_and_roll_back(parse_type, parsed))
			parsed->type = InvalidOid;
		known->types = lappend(known->types, parsed);
	}
	MemoryContextSwitchTo(caller);
	return list_nth(known->types, index);
}

/* dbt compares the names that its driver has for types, and several types share one. */
static Oid
as_dbt_sees(Oid type)
{
	Oid element;

	type = getBaseType(type);
	element = get_element_type(type);
	if (OidIsValid(element))
		return get_array_type(as_dbt_sees(element));
	switch (type)
	{
		case INT2OID:
			return INT4OID;
		case FLOAT4OID:
			return FLOAT8OID;
		case BPCHAROID:
		case CHAROID:
		case NAMEOID:
		case VARCHAROID:
			return TEXTOID;
		case TIMETZOID:
			return TIMEOID;
		default:
			return type;
	}
}

/* The Failure for a column that does not meet the contract. */
static const Failure *
breach(const char *column, const char *fault)
{
	return make_failure(FAILURE_REFUSED,
						psprintf("its contract is not met: column \"%s\" %s", column, fault));
}

/* The name that a member of "columns" has in the catalog. */
static const char *
declared_name(const DbtNode *node, Str name, Json declared)
{
	if (checked_member(&node->identity, declared, "columns.*.quote", JK_BOOLEAN).kind ==
		JK_TRUE)
		return str_to_cstring(name);
	if (name.len >= 2 && name.data[0] == '"' && name.data[name.len - 1] == '"')
		return str_to_cstring(str_slice(name, 1, name.len - 1));
	return downcase_truncate_identifier(name.data, name.len, false);
}

bool
takes_declared_columns(const DbtNode *node)
{
	return node_enforces_contract(node) && (str_is(node_materialization(node), "table") ||
											str_is(node_materialization(node), "incremental"));
}

/*
 * Checks one column's type, and casts it if the table is made from the contract.  NULL if it
 * fits.
 */
static const Failure *
apply_declared_type(const NodeBuild *build, ShapeColumn *column, Json declared)
{
	const ParsedType *parsed =
		parsed_type(build->project, str_trim(json_str(column_type(build->node, declared))));

	if (!OidIsValid(parsed->type))
		return make_failure(FAILURE_NOT_UNDERSTOOD,
							psprintf("its contract gives column \"%s\" the unknown type \"%s\"",
									 column->name, parsed->spelling));
	if (as_dbt_sees(parsed->type) != as_dbt_sees(column->type))
		return breach(column->name, psprintf("is %s in the SQL, and %s in the contract",
											 type_name(column->type, column->typmod),
											 type_name(parsed->type, parsed->typmod)));

	if (takes_declared_columns(build->node) &&
		(parsed->type != column->type || parsed->typmod != column->typmod ||
		 get_typcollation(parsed->type) != column->collation))
	{
		column->type = parsed->type;
		column->typmod = parsed->typmod;
		column->collation = get_typcollation(parsed->type);
		column->value = value_wrap(
			column->value,
			mix_int(mix_int(fingerprint_of("stored as"), column->type), column->typmod));
	}
	return NULL;
}

/*
 * The names of the table's columns in the contract's order, which jsonb has lost.  It comes
 * from what pg_dbt_state recorded, or else from the table that is built.  NIL if there is
 * neither.
 */
static List *
declared_order(const NodeBuild *build)
{
	Str lines = recorded_column_order(build->project->manifest, build->node);
	const Shape *built = lines.len > 0 ? NULL : built_shape(build->project, build->node);
	List *names = NIL;

	while (lines.len > 0)
	{
		Str key = str_slice(lines, 0, str_find(lines, '\n'));
		Json declared = json_member(node_columns(build->node), key);

		CHECK_FOR_INTERRUPTS();
		if (declared.kind == JK_OBJECT)
			names = lappend(names, pstrdup(declared_name(build->node, key, declared)));
		lines = str_rest(lines, Min(key.len + 1, lines.len));
	}
	for (int i = 0; built && i < built->column_count; i++)
		names = lappend(names, pstrdup(built->columns[i].name));
	return names;
}

/* A column whose place is not known goes last. */
static void
put_in_declared_order(const NodeBuild *build, Shape *shape, StrMap *positions)
{
	ShapeColumn *ordered = palloc(sizeof(ShapeColumn) * shape->column_count);
	bool *is_placed = palloc0(sizeof(bool) * shape->column_count);
	int count = 0;
	ListCell *cell;

	foreach(cell, declared_order(build))
	{
		int position = strmap_get(positions, str_from(lfirst(cell)));

		if (position == NOT_FOUND || is_placed[position])
			continue;
		ordered[count++] = shape->columns[position];
		is_placed[position] = true;
	}
	for (int i = 0; i < shape->column_count; i++)
		if (!is_placed[i])
			ordered[count++] = shape->columns[i];
	shape->columns = ordered;
}

const Failure *
apply_contract(const NodeBuild *build, Shape *shape)
{
	StrMap *positions = strmap_create(shape->column_count);
	bool *is_declared = palloc0(sizeof(bool) * shape->column_count);

	for (int i = 0; i < shape->column_count; i++)
		strmap_add(positions, str_from(shape->columns[i].name), i);
	foreach_json(declared, node_columns(build->node))
	{
		const char *name = declared_name(build->node, declared.key, declared.value);
		int position = strmap_get(positions, str_from(name));
		const Failure *failure;

		if (position == NOT_FOUND)
			return breach(name, "is missing from the SQL");
		is_declared[position] = true;
		if ((failure = apply_declared_type(build, &shape->columns[position], declared.value)) !=
			NULL)
			return failure;
	}
	for (int i = 0; i < shape->column_count; i++)
		if (!is_declared[i])
			return breach(shape->columns[i].name, "is missing from the contract");
	if (takes_declared_columns(build->node))
		put_in_declared_order(build, shape, positions);
	return NULL;
}
