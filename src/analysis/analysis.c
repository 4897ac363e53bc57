/*
 * analysis.c
 *		Handing a statement to Postgres's analyzer, with stand-ins for what is not built.
 *
 * A stand-in is an ephemeral named relation: a name and a row type, known to this query alone.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "commands/dbcommands.h"
#include "nodes/makefuncs.h"
#include "parser/analyze.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "analysis/confirm.h"
#include "analysis/function_facts.h"
#include "analysis/walk.h"
#include "engine/relay.h"
#include "util/named_rows.h"
#include "util/settings.h"
#include "util/subtransaction.h"

typedef struct AnalysisAttempt
{
	Walk walk;
	bool has_stand_ins;
	bool has_name_clash; /* between two relations that only their schemas tell apart */
	bool uses_whole_row; /* in the part of the SQL that the analyzer got through */
} AnalysisAttempt;

/* The hook that refuse_user_code has displaced, during an analysis. */
static object_access_hook_type other_access_hook = NULL;

int
pin_analysis_settings(void)
{
	int level = NewGUCNestLevel();

	pin_setting("client_min_messages", "error");

	/* No real zone has this offset, so a literal without a zone equals none that has one. */
	pin_setting("timezone", "<nowhere>-11:37");
	return level;
}

/* Did the caller give the name a shape or another name? */
static bool
is_replaced(const SqlName *written)
{
	return written->shape || written->new_name;
}

/* Makes the name known to the analyzer, as a relation with the shape's columns. */
static void
register_stand_in(QueryEnvironment *environment, const char *name, const Shape *shape)
{
	TupleDesc columns = CreateTemplateTupleDesc(shape->column_count);

	for (int i = 0; i < shape->column_count; i++)
	{
		const ShapeColumn *column = &shape->columns[i];
		AttrNumber number = (AttrNumber) (i + 1);

		TupleDescInitEntry(columns, number, column->name, column->type, column->typmod, 0);
		TupleDescInitEntryCollation(columns, number, column->collation);
	}
	register_ENR(environment, named_rows(name, columns, NULL, 0));
}

/* The old name stays as an alias, for the columns that are qualified with it. */
static void
rename_relation(const SqlName *written, const char *schema, const char *name)
{
	ListCell *cell;

	foreach(cell, written->uses)
	{
		RangeVar *use = lfirst(cell);

		if (use->alias == NULL && (schema == NULL || strcmp(name, use->relname) != 0))
			use->alias = makeAlias(use->relname, NIL);
		use->catalogname = NULL;
		use->schemaname = unconstify(char *, schema);
		use->relname = unconstify(char *, name);
	}
}

static void
rename_function(const SqlName *written)
{
	ListCell *cell;

	foreach(cell, written->uses)
		lfirst_node(FuncCall, cell)->funcname = list_make2(
			makeString(pstrdup(written->new_schema)), makeString(pstrdup(written->new_name)));
}

/* Does anything else in a FROM go by the relation's name? */
static bool
shares_name(const Statement *statement, const SqlName *relation)
{
	ListCell *cell;

	foreach(cell, statement->from_items)
	{
		const Node *item = lfirst(cell);
		const RangeVar *use = IsA(item, RangeVar) ? (const RangeVar *) item : NULL;
		const Alias *alias = use ? use->alias : (const Alias *) item;

		CHECK_FOR_INTERRUPTS();
		if (strcmp(alias ? alias->aliasname : use->relname, relation->name) == 0 &&
			!list_member_ptr(relation->uses, item))
			return true;
	}
	return false;
}

/* Turns schema.table.column into table.column, which is all that finds a stand-in. */
static void
shorten_columns(const Statement *statement)
{
	ListCell *cell;

	foreach(cell, statement->qualified_columns)
	{
		ColumnRef *column = lfirst(cell);
		const SqlName *relation = relation_of_column(statement, column);
		int length = list_length(column->fields);

		if (relation == NULL || !is_replaced(relation))
			continue;
		if (relation->shape == NULL && strcmp(relation->new_name, relation->name) == 0)
			column->fields = lcons(makeString(pstrdup(relation->new_schema)),
								   list_copy_tail(column->fields, length - 2));
		else if (shares_name(statement, relation))
			not_understood(
				"it qualifies a column with a schema, and has two relations named \"%s\"",
				relation->name);
		else
			column->fields = list_copy_tail(column->fields, length - 2);
	}
}

/* Changes the tree so that it reads each stand-in and each new name. */
static void
replace_names(AnalysisAttempt *attempt, QueryEnvironment *environment)
{
	const Statement *statement = attempt->walk.request->statement;
	StrMap *relation_names = strmap_create(8);
	ListCell *cell;

	shorten_columns(statement);
	foreach(cell, statement->names)
	{
		const SqlName *written = lfirst(cell);
		int index = foreach_current_index(cell);

		CHECK_FOR_INTERRUPTS();
		if (written->kind == SQL_NAME_RELATION &&
			strmap_add(relation_names, str_from(written->name), index) != index)
			attempt->has_name_clash = true;
		if (written->shape)
		{
			char *name = psprintf(STAND_IN_PREFIX "%d", index);

			register_stand_in(environment, name, written->shape);
			rename_relation(written, NULL, name);
			attempt->has_stand_ins = true;
		}
		else if (written->new_name && written->kind == SQL_NAME_FUNCTION)
			rename_function(written);
		else if (written->new_name)
			rename_relation(written, written->new_schema, written->new_name);
		else if (written->kind == SQL_NAME_RELATION && written->database &&
				 strcmp(written->database, get_database_name(MyDatabaseId)) != 0)
			not_understood("it reads \"%s\" from another database, \"%s\"", written->name,
						   written->database);
	}
}

/*
 * The parser calls this for each column reference, with what it found or NULL.  Where there is
 * no such column, t.f also means f(t), if a function takes the table's row type.
 */
static Node *
note_whole_row(ParseState *state, ColumnRef *reference, Node *found)
{
	AnalysisAttempt *attempt = state->p_ref_hook_state;
	const Node *last = llast(reference->fields);

	if (found)
		attempt->uses_whole_row |= !IsA(found, Var) || ((Var *) found)->varattno == 0;
	else
	{
		/* The analysis ends here, and any earlier use of a row is not the cause. */
		attempt->uses_whole_row = list_length(reference->fields) > 1 && IsA(last, String) &&
								  names_user_function(str_from(strVal(last)));
	}
	return NULL;
}

/* The part of analyze_statement that may raise.  It takes an AnalysisAttempt. */
static void
analyze_and_walk(void *argument)
{
	AnalysisAttempt *attempt = argument;
	const Statement *statement = attempt->walk.request->statement;
	ParseState *state = make_parsestate(NULL);

	state->p_sourcetext = statement->sql;
	state->p_queryEnv = create_queryEnv();
	state->p_post_columnref_hook = note_whole_row;
	state->p_ref_hook_state = attempt;
	replace_names(attempt, state->p_queryEnv);
	walk_statement(&attempt->walk, transformTopLevelStmt(state, statement->tree));
}

/*
 * The analyzer reads each literal with its type's input function.  For an array, a range or a
 * row of a domain that runs the domain's CHECK, which may call anything, such as nextval.  The
 * executor tells this hook of each function before it calls it.
 */
static void
refuse_user_code(ObjectAccessType access, Oid catalog, Oid object, int part, void *details)
{
	if (access == OAT_FUNCTION_EXECUTE &&
		(object >= FirstNormalObjectId || func_volatile(object) != PROVOLATILE_IMMUTABLE))
		not_understood("a literal in it would run %s, in the CHECK of a domain",
					   get_func_name(object));
	if (other_access_hook)
		other_access_hook(access, catalog, object, part, details);
}

/* Returns the analysis's error, or NULL. */
static const ErrorData *
try_to_analyze(AnalysisAttempt *attempt)
{
	const ErrorData *volatile error = NULL;

	other_access_hook = object_access_hook;
	object_access_hook = refuse_user_code;
	PG_TRY();
	{
		error = try_and_roll_back(analyze_and_walk, attempt);
	}
	PG_FINALLY();
	{
		object_access_hook = other_access_hook;
	}
	PG_END_TRY();
	return error;
}

/*
 * Might the SQL have passed on real tables?  A stand-in has no system columns, no schema and
 * no row type of its own.
 */
static bool
may_be_fault_of_stand_in(const AnalysisAttempt *attempt, const Failure *failure)
{
	bool is_about_structure = failure->sqlstate == ERRCODE_SYNTAX_ERROR ||
							  failure->sqlstate == ERRCODE_GROUPING_ERROR ||
							  failure->sqlstate == ERRCODE_AMBIGUOUS_COLUMN ||
							  failure->sqlstate == ERRCODE_UNDEFINED_TABLE ||
							  failure->sqlstate == ERRCODE_INVALID_COLUMN_REFERENCE;

	if (!attempt->has_stand_ins)
		return false;
	return attempt->walk.request->statement->needs_real_tables ||
		   (attempt->uses_whole_row && !is_about_structure) ||
		   (attempt->has_name_clash && failure->sqlstate == ERRCODE_DUPLICATE_ALIAS);
}

/* Returns NULL if the analysis succeeds, and leaves its result in the attempt. */
static const Failure *
analyze_here(AnalysisAttempt *attempt)
{
	const Statement *statement = attempt->walk.request->statement;
	const ErrorData *error = statement->failure ? NULL : try_to_analyze(attempt);

	return error ? failure_of_error(error) : statement->failure;
}

/* The same on the engine, where the catalog is only a mirror. */
static const Failure *
analyze_on_mirror(AnalysisAttempt *attempt)
{
	const AnalysisRequest *request = attempt->walk.request;
	const Failure *failure = use_of_unmirrored(request->statement->sql);
	const char *text;

	if (failure)
		return failure;
	text = text_for_warehouse(request->statement);
	failure = analyze_here(attempt);
	if (failure ? failure->kind == FAILURE_NOT_UNDERSTOOD : !request->is_untried)
		return failure;
	return confirmed_failure(text, failure);
}

Analysis
analyze_statement(const AnalysisRequest *request)
{
	AnalysisAttempt attempt = {.walk.request = request};
	const Failure *failure =
		is_on_engine() ? analyze_on_mirror(&attempt) : analyze_here(&attempt);
	Failure *doubtful;

	if (failure == NULL)
		return attempt.walk.result;
	if (!may_be_fault_of_stand_in(&attempt, failure))
		return (Analysis){.failure = failure};
	doubtful = make_failure(FAILURE_NOT_UNDERSTOOD, failure->message);
	doubtful->sqlstate = failure->sqlstate;
	return (Analysis){.failure = doubtful};
}
