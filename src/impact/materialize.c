/*
 * materialize.c
 *		From the result of a node's SELECT to the relation that dbt makes of it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "impact/materialize.h"
#include "util/words.h"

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
materialize(const NodeBuild *build, const Analysis *analysis, const Failure **failure)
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
