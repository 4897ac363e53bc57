/*
 * lookup_plan.c
 *		Offering the planner a lookup, where a correlated subquery reads a held result.
 *
 * Such a subquery runs once for each outer row, and would read the whole result each time.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "preview/lookup.h"

static set_rel_pathlist_hook_type previous_hook = NULL;

/* Does the expression use a column of a query around this one? */
static bool
uses_outer_row(Node *node, void *root)
{
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return expression_tree_walker(node, uses_outer_row, root);
	for (PlannerInfo *outer = ((PlannerInfo *) root)->parent_root; outer;
		 outer = outer->parent_root)
		foreach(cell, outer->plan_params)
			if (lfirst_node(PlannerParamItem, cell)->paramId == ((Param *) node)->paramid)
				return true;
	return false;
}

static Node *
without_relabeling(Node *node)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	return node;
}

/* The custom_exprs and the custom_private of a scan. */
typedef struct Lookup
{
	List *values;
	List *description;
} Lookup;

/* Adds the clause if it is "column = a value from the outer row". */
static void
add_equality(Lookup *lookup, PlannerInfo *root, const RestrictInfo *restriction)
{
	const OpExpr *equality = (const OpExpr *) restriction->clause;
	RegProcedure hashes[2];

	if (!is_opclause(equality) || list_length(equality->args) != 2 ||
		!op_hashjoinable(equality->opno, exprType(linitial(equality->args))) ||
		!op_strict(equality->opno) ||
		!get_op_hash_functions(equality->opno, &hashes[0], &hashes[1]))
		return;
	for (int side = 0; side < 2; side++)
	{
		Node *column = without_relabeling(list_nth(equality->args, side));
		Node *value = list_nth(equality->args, 1 - side);

		if (!IsA(column, Var) || !uses_outer_row(value, root) || contain_var_clause(value) ||
			contain_volatile_functions(value) || contain_subplans(value))
			continue;
		lookup->values = lappend(lookup->values, value);
		lookup->description = lappend(
			lookup->description, list_make4_oid((Oid) ((Var *) column)->varattno, hashes[side],
												hashes[1 - side], equality->inputcollid));
	}
}

/* The scan gives single columns only. */
static bool
needs_whole_rows(const RelOptInfo *relation)
{
	Bitmapset *columns = NULL;

	pull_varattnos((Node *) relation->reltarget->exprs, relation->relid, &columns);
	pull_varattnos((Node *) extract_actual_clauses(relation->baserestrictinfo, false),
				   relation->relid, &columns);
	return bms_is_member(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber, columns);
}

/* A scan of no table must describe its rows.  It checks all clauses, those of the lookup too.
 */
static Plan *
plan_lookup(PlannerInfo *root, RelOptInfo *relation, CustomPath *path, List *outputs,
			List *clauses, List *children pg_attribute_unused())
{
	const RangeTblEntry *held = planner_rt_fetch(relation->relid, root);
	CustomScan *scan = makeNode(CustomScan);

	for (int i = 0; i < list_length(held->coltypes); i++)
	{
		AttrNumber number = (AttrNumber) (i + 1);
		Var *column =
			makeVar((int) relation->relid, number, list_nth_oid(held->coltypes, i),
					list_nth_int(held->coltypmods, i), list_nth_oid(held->colcollations, i), 0);

		scan->custom_scan_tlist = lappend(
			scan->custom_scan_tlist, makeTargetEntry((Expr *) column, number, NULL, false));
	}
	scan->scan.plan.targetlist = outputs;
	scan->scan.plan.qual = extract_actual_clauses(clauses, false);
	scan->custom_exprs = linitial(path->custom_private);
	scan->custom_private = lsecond(path->custom_private);
	scan->methods = &lookup_scan_methods;
	return &scan->scan.plan;
}

static void
add_lookup_path(RelOptInfo *relation, Lookup lookup)
{
	static const CustomPathMethods methods = {.CustomName = "dbt_state lookup",
											  .PlanCustomPath = plan_lookup};
	CustomPath *path = makeNode(CustomPath);

	path->path.pathtype = T_CustomScan;
	path->path.parent = relation;
	path->path.pathtarget = relation->reltarget;
	path->path.rows = relation->rows;
	path->path.total_cost = cpu_tuple_cost * relation->rows;
	path->custom_private = list_make2(lookup.values, lookup.description);
	path->methods = &methods;
	add_path(relation, &path->path);
}

static void
offer_lookup(PlannerInfo *root, RelOptInfo *relation, Index index, RangeTblEntry *entry)
{
	Lookup lookup = {NIL, NIL};
	ListCell *cell;

	if (previous_hook)
		previous_hook(root, relation, index, entry);
	if (entry->rtekind != RTE_NAMEDTUPLESTORE ||
		strncmp(entry->enrname, HELD_PREFIX, strlen(HELD_PREFIX)) != 0 ||
		IS_DUMMY_REL(relation) || !bms_is_empty(relation->lateral_relids) ||
		needs_whole_rows(relation))
		return;

	lookup.description = list_make1(makeString(entry->enrname));
	foreach(cell, relation->baserestrictinfo)
		add_equality(&lookup, root, lfirst(cell));
	if (lookup.values != NIL)
		add_lookup_path(relation, lookup);
}

void
install_lookup_hook(void)
{
	previous_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = offer_lookup;
}
