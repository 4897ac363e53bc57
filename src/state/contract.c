/*
 * contract.c
 *		Changes to a model's contract, and those among them that break it.
 */
#include "postgres.h"

#include "access/xact.h"

#include "artifact/defaults.h"
#include "artifact/digests.h"
#include "state/contract.h"
#include "state/rules.h"
#include "util/spelling.h"

#define CONSTRAINT_TYPES(...) ((const char *const[]){__VA_ARGS__})

/* Removing a constraint breaks a contract only where the warehouse enforces it. */
static const struct
{
	const char *adapter_type;
	Choices enforced;
} adapters[] = {
	{"postgres",
	 CONSTRAINT_TYPES("check", "not_null", "unique", "primary_key", "foreign_key", NULL)},
	{"duckdb",
	 CONSTRAINT_TYPES("check", "not_null", "unique", "primary_key", "foreign_key", NULL)},
	{"databricks", CONSTRAINT_TYPES("check", "not_null", NULL)},
	{"bigquery", CONSTRAINT_TYPES("not_null", NULL)},
	{"redshift", CONSTRAINT_TYPES("not_null", NULL)},
	{"snowflake", CONSTRAINT_TYPES("not_null", NULL)},
	{"trino", CONSTRAINT_TYPES("not_null", NULL)},
	{"athena", CONSTRAINT_TYPES(NULL)},
	{"spark", CONSTRAINT_TYPES(NULL)},
};

/* For an adapter that is not listed above. */
static const char *const enforced_by_default[] = {"not_null", "foreign_key", NULL};

/* Does the manifest's warehouse enforce this type of constraint? */
static bool
is_enforced(const Manifest *manifest, Str constraint_type)
{
	Choices enforced = enforced_by_default;

	for (Size i = 0; i < lengthof(adapters); i++)
		if (str_is(manifest->adapter_type, adapters[i].adapter_type))
			enforced = adapters[i].enforced;
	return choice_index(enforced, constraint_type) != NOT_FOUND;
}

static bool
can_hold_constraints(const DbtNode *model)
{
	Str materialization = node_materialization(model);

	return str_is(materialization, "table") || str_is(materialization, "incremental");
}

static Json
model_constraints(const DbtNode *model)
{
	return require_each(&model->identity, "constraints", node_field(model, FIELD_CONSTRAINTS),
						JK_OBJECT);
}

static Json
contract_checksum(const DbtNode *model)
{
	return node_member(model, FIELD_CONTRACT, "checksum", JK_STRING);
}

/* Compares what the checksum covers.  dbt 2 writes none, and it would not say what changed. */
static void
compare_contract_terms(NodePair *pair)
{
	static const char *const members[] = {"data_type", "constraints", NULL};

	compare_column_members(pair, members);
	if (can_hold_constraints(pair->prod) || can_hold_constraints(pair->pr))
	{
		compare_named_field(pair, FIELD_CONSTRAINTS);
		compare_member(pair, "config", str_from("materialized"),
					   json_of_str(node_materialization(pair->prod)),
					   json_of_str(node_materialization(pair->pr)));
	}
}

void
compare_contracts(NodePair *pair)
{
	bool enforced = node_enforces_contract(pair->pr);
	int count = list_length(pair->differences);
	Json prod;
	Json pr;

	if (node_enforces_contract(pair->prod) != enforced)
		note_difference(pair, "contract.enforced", json_of_bool(!enforced),
						json_of_bool(enforced));
	if (!enforced || list_length(pair->differences) > count)
		return;

	prod = contract_checksum(pair->prod);
	pr = contract_checksum(pair->pr);
	if (json_is_set(prod) && json_same_bytes(prod, pr))
		return;
	compare_contract_terms(pair);
	if (list_length(pair->differences) == count && !involves_dbt2(pair) &&
		!json_equal(prod, pr))
		note_difference(pair, "contract.checksum", prod, pr);
}

static bool
contract_changed(const ManifestPair *manifests, const DbtNode *prod, const DbtNode *pr)
{
	NodePair pair = {.manifests = manifests, .prod = prod, .pr = pr};

	compare_contracts(&pair);
	return pair.differences != NIL;
}

void
compare_column_orders(NodePair *pair)
{
	Str prod;
	Str pr;

	if (!node_enforces_contract(pair->pr))
		return;
	prod = recorded_column_order(pair->manifests->prod, pair->prod);
	pr = recorded_column_order(pair->manifests->pr, pair->pr);
	if (prod.len > 0 && pr.len > 0 && !str_equal(prod, pr) &&
		!contract_changed(pair->manifests, pair->prod, pair->pr))
		note_difference(pair, "column_order", json_of_str(prod), json_of_str(pr));
}

/* The breaks of one model's contract, as they are found. */
typedef struct Inspection
{
	const Manifest *manifest; /* of pr, whose adapter decides what is enforced */
	const DbtNode *prod;
	const DbtNode *pr;
	bool had_constraints; /* in prod, on the model or on any column */
	List *breaks;
} Inspection;

/* The column may be NULL. */
static List *
append_break(List *breaks, const char *kind, const Str *column, const char *detail)
{
	ContractBreak *found = palloc(sizeof(ContractBreak));

	*found = (ContractBreak){kind, column ? str_to_cstring(*column) : NULL, detail};
	return lappend(breaks, found);
}

static void
note_break(Inspection *inspection, const char *kind, const Str *column, const char *detail)
{
	inspection->breaks = append_break(inspection->breaks, kind, column, detail);
}

static bool
has_constraint(Json constraints, Json wanted)
{
	foreach_json(constraint, constraints)
		if (records_equal(constraint.key, constraint.value, wanted))
			return true;
	return false;
}

/* Gives text such as: unique constraint "pk" on "id".  The column may be NULL. */
static char *
describe_constraint(const Identity *identity, Json constraint, Str type, const Str *column)
{
	Str name = json_str(checked_member(identity, constraint, "constraints[].name", JK_STRING));
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "%.*s constraint", STR_ARGS(type));
	if (name.len > 0)
		appendStringInfo(&text, " \"%.*s\"", STR_ARGS(name));
	if (column)
		appendStringInfo(&text, " on \"%.*s\"", STR_ARGS(*column));
	foreach_json(item, checked_member(identity, constraint, "constraints[].columns", JK_ARRAY))
		appendStringInfo(&text, "%s\"%.*s\"", item.index > 0 ? ", " : " on ",
						 STR_ARGS(json_str(item.value)));
	return text.data;
}

/* The column is NULL for the constraints of the model as a whole. */
static void
inspect_constraints(Inspection *inspection, Json prod, Json pr, const Str *column)
{
	const Identity *identity = &inspection->prod->identity;

	if (!can_hold_constraints(inspection->prod) || json_same_bytes(prod, pr))
		return;
	foreach_json(constraint, prod)
	{
		Str type = json_str(
			required_member(identity, constraint.value, "constraints[].type", JK_STRING));

		if (is_enforced(inspection->manifest, type) && !has_constraint(pr, constraint.value))
			note_break(inspection, "constraint_removed", column,
					   psprintf("%s was removed",
								describe_constraint(identity, constraint.value, type, column)));
	}
}

/* Neither size nor case breaks a contract: varchar(20) may become VARCHAR(40). */
static Str
base_type(Str type)
{
	return str_trim(str_slice(type, 0, str_find(type, '(')));
}

/* Takes a column that prod has.  It is missing in pr if it was removed. */
static void
inspect_column(Inspection *inspection, Str name, Json prod, Json pr)
{
	Str prod_type = json_str(column_type(inspection->prod, prod));
	Str pr_type = json_str(column_type(inspection->pr, pr));
	Json constraints = column_constraints(inspection->prod, prod);

	inspection->had_constraints |= json_size(constraints) > 0;
	if (pr.kind == JK_MISSING)
	{
		note_break(inspection, "column_removed", &name,
				   psprintf("column \"%.*s\" was removed", STR_ARGS(name)));
		return;
	}
	if (!str_equal_nocase(base_type(prod_type), base_type(pr_type)))
		note_break(inspection, "type_changed", &name,
				   psprintf("column \"%.*s\" changed type from \"%.*s\" to \"%.*s\"",
							STR_ARGS(name), STR_ARGS(prod_type), STR_ARGS(pr_type)));
	inspect_constraints(inspection, constraints, column_constraints(inspection->pr, pr), &name);
}

/* Returns the ContractBreaks of a model whose contract prod enforces. */
static List *
inspect_model(const Manifest *manifest, const DbtNode *prod, const DbtNode *pr)
{
	Inspection inspection = {manifest, prod, pr, json_size(model_constraints(prod)) > 0, NIL};

	if (!node_enforces_contract(pr))
		note_break(&inspection, "contract_removed", NULL, "the contract is no longer enforced");
	foreach_json_pair(column, node_columns(prod), node_columns(pr))
		if (column.left.kind != JK_MISSING)
			inspect_column(&inspection, column.key, column.left, column.right);
	inspect_constraints(&inspection, model_constraints(prod), model_constraints(pr), NULL);

	if (inspection.had_constraints && can_hold_constraints(prod) && !can_hold_constraints(pr))
		note_break(
			&inspection, "materialization_changed", NULL,
			psprintf(
				"materialization changed from \"%.*s\" to \"%.*s\", which enforces no constraints",
				STR_ARGS(node_materialization(prod)), STR_ARGS(node_materialization(pr))));
	return inspection.breaks;
}

static bool
is_past_deprecation(const DbtNode *model)
{
	Json date = node_field(model, FIELD_DEPRECATION_DATE);

	return json_is_set(date) && require_timestamp(&model->identity, "deprecation_date", date) <
									GetCurrentStatementStartTimestamp();
}

/* Returns the ContractBreak, if any, of a model that was deleted or disabled. */
static List *
inspect_removal(const DbtNode *model)
{
	if (!node_enforces_contract(model) || is_past_deprecation(model))
		return NIL;
	return append_break(NIL, "model_removed", NULL,
						model->enabled ? "the model was deleted or renamed" :
										 "the model was disabled");
}

static List *
append_if_broken(List *broken, const DbtNode *model, List *breaks)
{
	BrokenContract *contract;

	if (breaks == NIL)
		return broken;
	contract = palloc(sizeof(BrokenContract));
	*contract = (BrokenContract){model->identity.unique_id, node_is_versioned(model), breaks};
	return lappend(broken, contract);
}

static int
compare_ids(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return str_compare(((BrokenContract *) lfirst(a))->id, ((BrokenContract *) lfirst(b))->id);
}

List *
broken_contracts(const ManifestPair *manifests)
{
	StrMap *disabled = strmap_create(0);
	List *broken = NIL;
	ListCell *cell;

	/* For a disabled model, dbt goes by what is left of it in pr. */
	foreach(cell, manifest_disabled_models(manifests->pr))
	{
		const DbtNode *model = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		strmap_add(disabled, model->identity.unique_id, 0);
		if (manifest_node(manifests->prod, model->identity.unique_id))
			broken = append_if_broken(broken, model, inspect_removal(model));
	}

	foreach_dbt_node(prod, manifests->prod, NK_MODEL)
	{
		const DbtNode *pr;

		if (!node_enforces_contract(prod))
			continue;
		pr = manifest_node(manifests->pr, prod->identity.unique_id);
		if (pr == NULL && strmap_get(disabled, prod->identity.unique_id) == NOT_FOUND)
			broken = append_if_broken(broken, prod, inspect_removal(prod));
		else if (pr && pr->enabled && contract_changed(manifests, prod, pr))
			broken = append_if_broken(broken, pr, inspect_model(manifests->pr, prod, pr));
	}
	list_sort(broken, compare_ids);
	return broken;
}
