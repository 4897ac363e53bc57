/*
 * materialize.c
 *		From the result of a node's SELECT to the relation that dbt makes of it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "parser/scansup.h"
#include "utils/lsyscache.h"

#include "artifact/digests.h"
#include "impact/materialize.h"
#include "impact/names.h"
#include "util/type_name.h"
#include "util/words.h"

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
	const DeclaredType *parsed =
		declared_type(build->project->types, json_str(column_type(build->node, declared)));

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

/* Checks the columns as dbt does, and gives a table the declared types and order.  NULL if the
 * contract is met. */
static const Failure *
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

/* How many columns dbt can add to a snapshot. */
#define MAX_HISTORY_COLUMNS 5

/* The configs that name columns by which a later run picks the rows to keep. */
static const char *const row_picking_configs[] = {"unique_key", "incremental_predicates",
												  "predicates", "event_time",
												  "updated_at", "check_cols"};

static Json
config_of(const DbtNode *node, const char *key)
{
	return json_get(node_field(node, FIELD_CONFIG), key);
}

static const Failure *
refusal(const char *message)
{
	return make_failure(FAILURE_REFUSED, message);
}

/*
 * What CREATE TABLE AS and CREATE VIEW refuse, although a SELECT may give it.  The messages
 * are Postgres's own.
 */
static const Failure *
check_columns(const Shape *shape, const Analysis *analysis)
{
	StrMap *names = strmap_create(shape->column_count);

	if (shape->column_count > MaxHeapAttributeNumber)
		return refusal(psprintf("tables can have at most %d columns", MaxHeapAttributeNumber));
	for (int i = 0; i < shape->column_count; i++)
	{
		const ShapeColumn *column = &shape->columns[i];

		if (strmap_add(names, str_from(column->name), i) != i)
			return refusal(psprintf("column \"%s\" specified more than once", column->name));
		if (get_typtype(column->type) == TYPTYPE_PSEUDO)
			return analysis->has_stand_in_row_type ?
					   make_failure(FAILURE_NOT_UNDERSTOOD,
									psprintf("column \"%s\" holds whole rows of a parent",
											 column->name)) :
					   refusal(psprintf("column \"%s\" has pseudo-type %s", column->name,
										format_type_be(column->type)));
		if (!OidIsValid(column->collation) && type_is_collatable(column->type))
			return refusal(
				psprintf("no collation was derived for column \"%s\"", column->name));
	}
	return NULL;
}

/* Appends one of a snapshot's own columns, under the name that the config gives it. */
static void
add_history_column(const NodeBuild *build, Shape *shape, const char *key, ShapeColumn column)
{
	Json renamed = json_get(config_of(build->node, "snapshot_meta_column_names"), key);

	column.name = renamed.kind == JK_STRING ? lower_case(json_str(renamed)).data : key;
	column.value.formula.term = mix_text(column.value.formula.term, key);
	shape->columns[shape->column_count++] = column;
}

/* The columns that dbt adds to a snapshot.  Their time is updated_at, or else the clock's. */
static Shape *
with_history_columns(const NodeBuild *build, const Shape *selected)
{
	Shape *shape = shape_create(selected->rows, selected->column_count + MAX_HISTORY_COLUMNS);
	const ShapeColumn *updated_at =
		shape_column(selected, lower_case(json_str(config_of(build->node, "updated_at"))).data);
	ShapeColumn time = {NULL, TIMESTAMPOID, -1, InvalidOid,
						row_value(build->identity, VALUE_VOLATILE)};
	ShapeColumn text = {NULL, TEXTOID, -1, DEFAULT_COLLATION_OID, time.value};

	memcpy(shape->columns, selected->columns, sizeof(ShapeColumn) * selected->column_count);
	shape->column_count = selected->column_count;
	if (updated_at)
	{
		time = *updated_at;
		time.value.kind = Max(time.value.kind, VALUE_DERIVED);
		text.value = time.value;
	}
	text.value.reads = reads_union(text.value.reads, shape->rows.reads);
	add_history_column(build, shape, "dbt_scd_id", text);
	add_history_column(build, shape, "dbt_updated_at", time);
	add_history_column(build, shape, "dbt_valid_from", time);
	add_history_column(build, shape, "dbt_valid_to", time);
	text.value = row_value(build->identity, VALUE_DERIVED);
	if (str_is(json_str(config_of(build->node, "hard_deletes")), "new_record"))
		add_history_column(build, shape, "dbt_is_deleted", text);
	return shape;
}

/* Makes the rows depend on the columns by which a later run picks those to keep. */
static void
let_keys_decide_rows(const NodeBuild *build, Shape *shape)
{
	bool takes_all = str_is(json_str(config_of(build->node, "check_cols")), "all");
	StrMap *words = strmap_create(8);
	Fingerprint keys = NO_FINGERPRINT;

	for (Size i = 0; i < lengthof(row_picking_configs); i++)
		add_words_in_json(words, config_of(build->node, row_picking_configs[i]));
	for (int i = 0; i < shape->column_count; i++)
	{
		const ShapeColumn *column = &shape->columns[i];
		Fingerprint term = mix_text(formula_fingerprint(column->value.formula), column->name);

		if (!takes_all && !has_name(words, column->name))
			continue;

		/* If they are all meant, their order counts too. */
		keys = fingerprint_sum(keys, mix_int(mix_int(term, column->type), takes_all ? i : 0));
		shape->rows.reads = reads_union(shape->rows.reads, column->value.reads);
	}
	rows_transform(&shape->rows, keys);
}

/*
 * The relation holds more or other than its SELECT shows.  So it still changes when that does,
 * but nothing in it can be proved equal to anything elsewhere, or unique.
 */
static void
make_unlike_any_other(const NodeBuild *build, Shape *shape)
{
	rows_transform(&shape->rows, build->identity);
	rows_forget_key(&shape->rows);
	for (int i = 0; i < shape->column_count; i++)
	{
		ShapeColumn *column = &shape->columns[i];

		column->value = value_wrap(column->value, mix_text(build->identity, column->name));
	}
}

/* Its macros may have asked about a parent that was not built, and given filler. */
static bool
may_be_compiled_blindly(const NodeBuild *build)
{
	ListCell *cell;

	foreach(cell, build->traits.asks_warehouse ? build->parents : NIL)
		if (((const DbtNode *) lfirst(cell))->kind != NK_SOURCE)
			return true;
	return false;
}

Shape *
materialized_shape(const NodeBuild *build, const Analysis *analysis, const Failure **failure)
{
	const DbtNode *node = build->node;
	NodeTraits traits = build->traits;
	Shape *shape = analysis->shape;

	*failure = NULL;
	if (node_keeps_rows(node))
		let_keys_decide_rows(build, shape);
	if (node->kind == NK_SNAPSHOT)
		shape = with_history_columns(build, shape);
	if (node_builds_relation(node))
		*failure = check_columns(shape, analysis);
	if (*failure == NULL && node_builds_relation(node) && node_enforces_contract(node))
		*failure = apply_contract(build, shape);
	if (*failure)
		return NULL;

	shape->is_drawn_at_each_read =
		analysis->draws_by_chance && str_is(node_materialization(node), "view");

	/* A branch that no rendering shows may choose the rows by anything in any parent. */
	if (traits.has_hidden_branch || traits.asks_for_command)
		rows_transform(&shape->rows, build->all_parents);
	if (!fingerprint_equal(build->later_runs, NO_FINGERPRINT))
		rows_transform(&shape->rows, build->later_runs);
	if (node_keeps_rows(node) || traits.has_hidden_branch || traits.asks_for_command ||
		may_be_compiled_blindly(build) || traits.may_be_rewritten)
		make_unlike_any_other(build, shape);
	return shape;
}
