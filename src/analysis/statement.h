/*
 * statement.h
 *		One plain SELECT, parsed, with the names in it that something else may stand in for.
 */
#ifndef DBT_STATE_STATEMENT_H
#define DBT_STATE_STATEMENT_H

#include "nodes/parsenodes.h"

#include "analysis/shape.h"

typedef enum FailureKind
{
	FAILURE_REFUSED,		/* Postgres would refuse the SQL, on any server */
	FAILURE_MISSING_OBJECT, /* this server lacks a function, type or relation */
	FAILURE_NOT_UNDERSTOOD	/* it may well run */
} FailureKind;

typedef struct Failure
{
	FailureKind kind;
	int sqlstate; /* 0 unless it comes from an error that was raised */
	const char *message;
} Failure;

typedef enum SqlNameKind
{
	SQL_NAME_RELATION,
	SQL_NAME_CTE, /* one that the caller asked to have taken out */
	SQL_NAME_FUNCTION,
	SQL_NAME_TYPE
} SqlNameKind;

/* A name, however often it is used.  Functions and types count only if they are qualified. */
typedef struct SqlName
{
	SqlNameKind kind;
	const char *database; /* NULL unless it is written */
	const char *schema;	  /* by the search_path if it is not written; NULL if that fails */
	const char *name;
	List *uses; /* RangeVars or FuncCalls */

	/* The caller may set either a shape or another name, to stand in for it. */
	const Shape *shape;
	const char *new_schema;
	const char *new_name;
	const void *meaning; /* the caller's note of what it stands for; the analysis ignores it */
} SqlName;

typedef struct Statement
{
	const char *sql;
	const Failure *failure; /* if set, the rest is not */
	RawStmt *tree;
	List *names;			 /* SqlNames */
	List *column_names;		 /* as C strings, with repeats */
	List *qualified_columns; /* ColumnRefs with a schema */
	List *from_items;		 /* RangeVars, and the Aliases of whatever else FROM has */
	List *removed_ctes;		 /* CommonTableExprs */
	bool ends_in_semicolon;
	bool takes_all_columns; /* of some relation, in its order, as a star does */
	bool goes_by_position;	/* it has a set operation, or a list of aliases for columns */
	bool has_unqualified_relation;
	bool needs_real_tables; /* it has TABLESAMPLE, a system column, a regclass or a row type */
} Statement;

/* Says whether to take a CTE of the outermost WITH out, and treat its name as a relation's. */
typedef bool (*CteFilter)(const char *name, void *argument);

/*
 * Never NULL: SQL that is not one plain SELECT gives a Statement with a failure.  It raises
 * only if it is cancelled or runs out of memory.  The filter may be NULL, and the text is not
 * copied.
 */
extern Statement *parse_statement(const char *sql, CteFilter is_removed, void *argument);

/* The message is not copied. */
extern Failure *make_failure(FailureKind kind, const char *message);

/* Tells the kind from the error's SQLSTATE.  The message is not copied. */
extern Failure *failure_of_error(const ErrorData *error);

/* Takes one of qualified_columns.  The relation that its schema and table name, or NULL. */
extern const SqlName *relation_of_column(const Statement *statement, const ColumnRef *column);

/* For SQL that may be fine, but is beyond the analysis. */
#define not_understood(...) \
	ereport(ERROR, errcode(ERRCODE_SQL_STATEMENT_NOT_YET_COMPLETE), errmsg(__VA_ARGS__))

#endif
