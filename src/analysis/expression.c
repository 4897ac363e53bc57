/*
 * expression.c
 *		From an expression to its formula.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"

#include "analysis/walk.h"
#include "util/spelling.h"

/*
 * Nodes whose result follows from their own fields and their arguments alone, by the names that
 * nodeToString gives them.  Some are only in later versions of Postgres.
 */
static const char *const self_contained_nodes[] = {
	"ARRAY",
	"ARRAYCOERCEEXPR",
	"ARRAYEXPR",
	"BOOLEANTEST",
	"COERCETODOMAIN",
	"COLLATE",
	"COLLATEEXPR",
	"CONVERTROWTYPEEXPR",
	"FIELDSELECT",
	"JSONBEHAVIOR",
	"JSONCONSTRUCTOREXPR",
	"JSONEXPR",
	"JSONFORMAT",
	"JSONISPREDICATE",
	"JSONRETURNING",
	"JSONVALUEEXPR",
	"MINMAX",
	"MINMAXEXPR",
	"NAMEDARGEXPR",
	"ROW",
	"ROWCOMPARE",
	"ROWCOMPAREEXPR",
	"ROWEXPR",
	"SUBSCRIPTINGREF",
	"TABLEFUNC",
	"XMLEXPR",
	NULL,
};

/* pg_dbt_state puts this before each literal that was made from run_started_at or its like. */
#define CLOCK_MARK "/* clock */"

typedef struct ArgumentSearch
{
	QueryLevel *level;
	SqlValue arguments;
} ArgumentSearch;

/* Begins the term of a node, from its kind and up to two of its fields. */
static Fingerprint
operation(const Node *node, int64 first, int64 second)
{
	return mix_int(mix_int((Fingerprint){nodeTag(node), 0}, first), second);
}

/* Applies the operation to an expression, or to a List of them. */
static SqlValue
apply_to(QueryLevel *level, Fingerprint operation, void *argument)
{
	SqlValue value = evaluate_expression(level, argument);

	return value_apply(operation, &value, 1);
}

static SqlValue
list_value(QueryLevel *level, const List *expressions)
{
	SqlValue *values = palloc(sizeof(SqlValue) * list_length(expressions));
	SqlValue all;
	ListCell *cell;

	foreach(cell, expressions)
		values[foreach_current_index(cell)] = evaluate_expression(level, lfirst(cell));
	all = value_apply(operation((const Node *) expressions, 0, 0), values,
					  list_length(expressions));
	pfree(values);
	return all;
}

static SqlValue
literal_value(const Walk *walk, const Const *literal)
{
	Fingerprint term =
		operation((const Node *) literal, literal->consttype, literal->constcollid);
	const char *sql = walk->request->statement->sql;
	int mark = literal->location - (int) strlen(CLOCK_MARK);

	if (literal->constisnull)
		return constant_value(term);
	if (mark >= 0 && strncmp(sql + mark, CLOCK_MARK, strlen(CLOCK_MARK)) == 0)
		return clock_value(
			walk, constant_value(mix_bytes(term, sql + literal->location,
										   (int) strcspn(sql + literal->location + 1, "'"))));
	if (literal->constbyval)
		return constant_value(mix_int(term, (int64) literal->constvalue));
	return constant_value(
		mix_bytes(term, DatumGetPointer(literal->constvalue),
				  datumGetSize(literal->constvalue, false, literal->constlen)));
}

static SqlValue
case_value(QueryLevel *level, const CaseExpr *choice)
{
	SqlValue parts[3];

	parts[0] = evaluate_expression(level, (Node *) choice->arg);
	parts[1] = evaluate_expression(level, (Node *) choice->args);
	parts[2] = evaluate_expression(level, (Node *) choice->defresult);
	return value_apply(operation((const Node *) choice, choice->casetype, 0), parts, 3);
}

static SqlValue
case_arm_value(QueryLevel *level, const CaseWhen *arm)
{
	SqlValue parts[2];

	parts[0] = evaluate_expression(level, (Node *) arm->expr);
	parts[1] = evaluate_expression(level, (Node *) arm->result);
	return value_apply(operation((const Node *) arm, 0, 0), parts, 2);
}

/* A subquery runs once for each row here, so it is walked one loop deeper. */
static SqlValue
subquery_value(QueryLevel *level, const SubLink *link)
{
	Walk *walk = level->walk;
	SqlValue value = row_value(
		operation((const Node *) link, link->subLinkType, walk->loop_depth), VALUE_DERIVED);
	const Shape *shape;

	walk->loop_depth++;
	shape = walk_query(walk, level, castNode(Query, link->subselect));
	walk->loop_depth--;

	value_absorb(&value, rows_as_value(&shape->rows));
	value_absorb(&value, evaluate_expression(level, link->testexpr));
	if (link->subLinkType == ARRAY_SUBLINK)
		value_absorb(&value, observe_order(walk, &shape->rows));
	if (link->subLinkType != EXISTS_SUBLINK)
		for (int i = 0; i < shape->column_count; i++)
			value_absorb(&value, shape->columns[i].value);
	return value;
}

/* Of GROUPING(), which tells the grouping sets apart. */
static SqlValue
grouping_value(QueryLevel *level, const GroupingFunc *call)
{
	const QueryLevel *owner = outer_level(level, call->agglevelsup);
	SqlValue value = row_value(
		mix(operation((const Node *) call, owner->loop_depth, 0), owner->rows.unfiltered),
		VALUE_DERIVED);
	ListCell *cell;

	foreach(cell, call->refs)
		mix_into(&value, group_key_position(owner, lfirst_int(cell)));
	return value;
}

/* Of CURRENT_DATE, CURRENT_USER and their like. */
static SqlValue
session_value(const Walk *walk, const SQLValueFunction *call)
{
	SqlValue value = constant_value(operation((const Node *) call, call->op, call->typmod));

	/* The readings of the clock come first among the operations, then the names. */
	return call->op <= SVFOP_LOCALTIMESTAMP_N ? clock_value(walk, value) : value;
}

/* Evaluates an argument, and leaves a blank in its place. */
static Node *
take_argument(Node *node, void *context)
{
	ArgumentSearch *search = context;
	SqlValue parts[2];

	if (node == NULL)
		return NULL;
	parts[1] = evaluate_expression(search->level, node);
	parts[0] = search->arguments;
	search->arguments = value_apply(NO_FINGERPRINT, parts, 2);
	return (Node *) makeBoolConst(false, true);
}

/*
 * A rarer kind of node is hashed as nodeToString prints it, so that none of its fields can be
 * overlooked.  Its arguments are evaluated apart, and its place in the text is left out.
 */
static SqlValue
printed_node_value(QueryLevel *level, Node *node)
{
	static const char location[] = " :location ";
	ArgumentSearch search = {level, constant_value(NO_FINGERPRINT)};
	const char *text = nodeToString(expression_tree_mutator(node, take_argument, &search));
	Str name = {text + 1, (int) strcspn(text + 1, " }")};
	Fingerprint fields = fingerprint_of("printed");

	if (choice_index(self_contained_nodes, name) == NOT_FOUND)
		not_understood("it has an expression of the kind %.*s", STR_ARGS(name));
	for (const char *end; (end = strstr(text, location)) != NULL;)
	{
		fields = mix_bytes(fields, text, end - text);
		text = end + strlen(location);
		text += strspn(text, "-0123456789");
	}
	return value_apply(mix_text(fields, text), &search.arguments, 1);
}

/* Nodes that apply one operation to one argument, or to a list of them. */
static SqlValue
operation_value(QueryLevel *level, Node *node)
{
	switch (nodeTag(node))
	{
		case T_BoolExpr:
			return apply_to(level, operation(node, ((BoolExpr *) node)->boolop, 0),
							((BoolExpr *) node)->args);
		case T_CoalesceExpr:
			return apply_to(level, operation(node, exprType(node), 0),
							((CoalesceExpr *) node)->args);
		case T_CoerceViaIO:
			return apply_to(level, operation(node, exprType(node), 0),
							((CoerceViaIO *) node)->arg);
		case T_RelabelType:
			return apply_to(level, operation(node, exprType(node), exprTypmod(node)),
							((RelabelType *) node)->arg);
		case T_NullTest:
			return apply_to(level,
							operation(node, ((NullTest *) node)->nulltesttype,
									  ((NullTest *) node)->argisrow),
							((NullTest *) node)->arg);
		case T_ScalarArrayOpExpr:
			return apply_to(level,
							mix_int(operation(node, ((ScalarArrayOpExpr *) node)->opno,
											  ((ScalarArrayOpExpr *) node)->useOr),
									exprInputCollation(node)),
							((ScalarArrayOpExpr *) node)->args);
		default:
			return printed_node_value(level, node);
	}
}

SqlValue
evaluate_expression(QueryLevel *level, Node *expression)
{
	SqlValue key;

	if (expression == NULL)
		return constant_value(NO_FINGERPRINT);
	if (IsA(expression, Var))
		return column_value(level, (Var *) expression);
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (find_group_key(level, expression, &key))
		return key;

	switch (nodeTag(expression))
	{
		case T_List:
			return list_value(level, (List *) expression);
		case T_Const:
			return literal_value(level->walk, (Const *) expression);
		case T_FuncExpr:
			return function_value(level, (FuncExpr *) expression);
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return operator_value(level, (OpExpr *) expression);
		case T_Aggref:
			return aggregate_value(level, (Aggref *) expression);
		case T_WindowFunc:
			return window_value(level, (WindowFunc *) expression);
		case T_GroupingFunc:
			return grouping_value(level, (GroupingFunc *) expression);
		case T_SubLink:
			return subquery_value(level, (SubLink *) expression);
		case T_CaseExpr:
			return case_value(level, (CaseExpr *) expression);
		case T_CaseWhen:
			return case_arm_value(level, (CaseWhen *) expression);
		case T_SQLValueFunction:
			return session_value(level->walk, (SQLValueFunction *) expression);
		case T_TargetEntry:
			return evaluate_expression(level, (Node *) ((TargetEntry *) expression)->expr);

		/* These stand for a value that the node around them supplies. */
		case T_CaseTestExpr:
			return constant_value(operation(expression, exprType(expression), 0));
		case T_Param:
			return constant_value(operation(expression, ((Param *) expression)->paramid, 0));
		default:
			return operation_value(level, expression);
	}
}
