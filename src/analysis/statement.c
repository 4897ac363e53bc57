/*
 * statement.c
 *		Parsing one plain SELECT, and finding the names in it.
 *
 * Anything else is refused here, because the analyzer would take a writer's locks for it.
 */
#include "postgres.h"

#include "catalog/heap.h"
#include "catalog/namespace.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"

#include "analysis/statement.h"
#include "util/strmap.h"
#include "util/subtransaction.h"

typedef struct NameSearch
{
	Statement *statement;
	CteFilter is_removed;
	void *argument;
	StrMap *name_indexes;
	List *visible_ctes; /* the innermost last */
} NameSearch;

static bool find_names(Node *node, void *context);

Failure *
make_failure(FailureKind kind, const char *message)
{
	Failure *failure = palloc(sizeof(Failure));

	*failure = (Failure){.kind = kind, .message = message};
	return failure;
}

/* An error that is not known to be the SQL's own fault counts as not understood. */
static FailureKind
kind_of_sqlstate(int sqlstate)
{
	switch (sqlstate)
	{
		case ERRCODE_UNDEFINED_TABLE:
		case ERRCODE_UNDEFINED_SCHEMA:
		case ERRCODE_UNDEFINED_FUNCTION:
		case ERRCODE_UNDEFINED_OBJECT:
			return FAILURE_MISSING_OBJECT;
		case ERRCODE_INSUFFICIENT_PRIVILEGE:
			return FAILURE_NOT_UNDERSTOOD;
		case ERRCODE_TOO_MANY_COLUMNS:
		case ERRCODE_FEATURE_NOT_SUPPORTED:
			return FAILURE_REFUSED;
		default:
			break;
	}
	if (ERRCODE_TO_CATEGORY(sqlstate) == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION ||
		ERRCODE_TO_CATEGORY(sqlstate) == ERRCODE_DATA_EXCEPTION)
		return FAILURE_REFUSED;
	return FAILURE_NOT_UNDERSTOOD;
}

Failure *
failure_of_error(const ErrorData *error)
{
	Failure *failure = make_failure(kind_of_sqlstate(error->sqlerrcode), error->message);

	failure->sqlstate = error->sqlerrcode;
	return failure;
}

/* Adds a use to the statement's SqlName for this name, which it creates at the first. */
static void
note_name(NameSearch *search, SqlName name, void *use)
{
	Statement *statement = search->statement;
	const char *key = psprintf("%d\1%s\1%s\1%s", name.kind, name.database ? name.database : "",
							   name.schema ? name.schema : "", name.name);
	int count = list_length(statement->names);
	int index = strmap_add(search->name_indexes, str_from(key), count);
	SqlName *written;

	if (index == count)
		statement->names =
			lappend(statement->names, memcpy(palloc(sizeof(name)), &name, sizeof(name)));
	written = list_nth(statement->names, index);
	written->uses = lappend(written->uses, use);
}

/* Notes the name of a function or type, if it has a schema other than pg_catalog. */
static void
note_qualified_name(NameSearch *search, SqlNameKind kind, const List *names, void *use)
{
	int length = list_length(names);
	SqlName name = {.kind = kind};

	if (length != 2 && length != 3)
		return;
	name.database = length == 3 ? strVal(linitial(names)) : NULL;
	name.schema = strVal(list_nth(names, length - 2));
	name.name = strVal(llast(names));
	if (strcmp(name.schema, "pg_catalog") != 0)
		note_name(search, name, use);
}

/* The innermost CTE of that name that is in scope, or NULL. */
static const CommonTableExpr *
visible_cte(const NameSearch *search, const char *name)
{
	for (int i = list_length(search->visible_ctes) - 1; i >= 0; i--)
	{
		const CommonTableExpr *cte = list_nth(search->visible_ctes, i);

		if (strcmp(cte->ctename, name) == 0)
			return cte;
	}
	return NULL;
}

/* Notes a name in FROM, unless it is that of a CTE which stays in the statement. */
static void
note_relation(NameSearch *search, RangeVar *use)
{
	SqlName name = {.kind = SQL_NAME_RELATION,
					.database = use->catalogname,
					.schema = use->schemaname,
					.name = use->relname};
	const CommonTableExpr *cte = use->schemaname ? NULL : visible_cte(search, use->relname);

	search->statement->from_items = lappend(search->statement->from_items, use);
	if (use->alias && use->alias->colnames)
		search->statement->takes_all_columns = search->statement->goes_by_position = true;
	if (cte && !list_member_ptr(search->statement->removed_ctes, cte))
		return;
	if (cte)
		name.kind = SQL_NAME_CTE;
	else if (name.schema == NULL)
	{
		name.schema = get_namespace_name(get_rel_namespace(RelnameGetRelid(name.name)));
		search->statement->has_unqualified_relation = true;
	}
	note_name(search, name, use);
}

static void
note_column(Statement *statement, ColumnRef *column)
{
	Node *last = llast(column->fields);

	if (list_length(column->fields) > 2)
		statement->qualified_columns = lappend(statement->qualified_columns, column);
	if (IsA(last, A_Star))
	{
		statement->takes_all_columns = true;
		return;
	}
	statement->column_names = lappend(statement->column_names, strVal(last));
	if (SystemAttributeByName(strVal(last)))
		statement->needs_real_tables = true;
}

/* Leaves the CTEs visible, and returns the clause without those that are taken out. */
static WithClause *
search_ctes(NameSearch *search, WithClause *with, bool is_outermost)
{
	Statement *statement = search->statement;
	List *kept = NIL;
	ListCell *cell;

	if (with->recursive)
		search->visible_ctes = list_concat(search->visible_ctes, with->ctes);
	foreach(cell, with->ctes)
	{
		CommonTableExpr *cte = lfirst(cell);

		if (!IsA(cte->ctequery, SelectStmt))
			not_understood("its WITH writes to a table");
		if (cte->aliascolnames)
			statement->goes_by_position = true;
		if (is_outermost && search->is_removed &&
			search->is_removed(cte->ctename, search->argument))
			statement->removed_ctes = lappend(statement->removed_ctes, cte);
		else
		{
			find_names(cte->ctequery, search);
			kept = lappend(kept, cte);
		}
		if (!with->recursive)
			search->visible_ctes = lappend(search->visible_ctes, cte);
	}
	with->ctes = kept;
	return kept ? with : NULL;
}

/* Searches one SELECT with its own CTEs in scope.  Raises if it would write or lock. */
static void
search_select(NameSearch *search, SelectStmt *select)
{
	int outer_cte_count = list_length(search->visible_ctes);
	WithClause *with = select->withClause;

	if (select->intoClause)
		not_understood("it is a SELECT INTO");
	if (select->lockingClause)
		not_understood("it locks rows");
	if (select->op != SETOP_NONE)
		search->statement->goes_by_position = true;
	if (with)
		with = search_ctes(search, with, (Node *) select == search->statement->tree->stmt);

	select->withClause = NULL;
	raw_expression_tree_walker((Node *) select, find_names, search);
	select->withClause = with;
	search->visible_ctes = list_truncate(search->visible_ctes, outer_cte_count);
}

/* Is it regclass, or the row type of a table that the search_path finds? */
static bool
type_needs_real_table(const TypeName *type)
{
	const char *name = strVal(llast(type->names));

	return strcmp(name, "regclass") == 0 ||
		   (list_length(type->names) == 1 && OidIsValid(RelnameGetRelid(name)));
}

/* A walker over the raw tree, whose context is a NameSearch.  It never ends the walk early. */
static bool
find_names(Node *node, void *context)
{
	NameSearch *search = context;
	Statement *statement = search->statement;

	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	switch (nodeTag(node))
	{
		case T_SelectStmt:
			search_select(search, (SelectStmt *) node);
			return false;
		case T_RangeVar:
			note_relation(search, (RangeVar *) node);
			return false;
		case T_ColumnRef:
			note_column(statement, (ColumnRef *) node);
			return false;
		case T_Alias:
			statement->goes_by_position |= ((Alias *) node)->colnames != NIL;
			statement->from_items = lappend(statement->from_items, node);
			return false;
		case T_RangeTableSample:
			statement->needs_real_tables = true;
			break;
		case T_FuncCall:
			note_qualified_name(search, SQL_NAME_FUNCTION, ((FuncCall *) node)->funcname, node);
			break;
		case T_TypeName:
			note_qualified_name(search, SQL_NAME_TYPE, ((TypeName *) node)->names, node);
			statement->needs_real_tables |= type_needs_real_table((TypeName *) node);
			break;
		default:
			break;
	}
	return raw_expression_tree_walker(node, find_names, context);
}

/* The part of parse_statement that may raise.  It takes a NameSearch. */
static void
parse_and_search(void *argument)
{
	NameSearch *search = argument;
	Statement *statement = search->statement;
	List *trees = raw_parser(statement->sql, RAW_PARSE_DEFAULT);

	if (list_length(trees) != 1 || !IsA(linitial_node(RawStmt, trees)->stmt, SelectStmt))
		not_understood("it is not a single SELECT");
	statement->tree = linitial(trees);
	statement->ends_in_semicolon = statement->tree->stmt_len > 0;
	find_names(statement->tree->stmt, search);
}

Statement *
parse_statement(const char *sql, CteFilter is_removed, void *argument)
{
	Statement *statement = palloc0(sizeof(Statement));
	NameSearch search = {statement, is_removed, argument, strmap_create(8), NIL};
	const ErrorData *error;

	statement->sql = sql;
	error = try_and_roll_back(parse_and_search, &search);
	if (error)
		*statement = (Statement){.sql = sql, .failure = failure_of_error(error)};
	return statement;
}

const SqlName *
relation_of_column(const Statement *statement, const ColumnRef *column)
{
	int length = list_length(column->fields);
	const char *schema = strVal(list_nth(column->fields, length - 3));
	const char *table = strVal(list_nth(column->fields, length - 2));
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, statement->names)
	{
		const SqlName *written = lfirst(cell);

		if (written->kind == SQL_NAME_RELATION && written->schema &&
			strcmp(written->schema, schema) == 0 && strcmp(written->name, table) == 0)
			return written;
	}
	return NULL;
}
