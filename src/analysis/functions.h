/*
 * functions.h
 *		What the catalog tells of a function.  Private to this folder.
 */
#ifndef DBT_STATE_ANALYSIS_FUNCTIONS_H
#define DBT_STATE_ANALYSIS_FUNCTIONS_H

#include "util/str.h"

typedef struct FunctionFacts
{
	NameData name;
	bool is_builtin;
	bool is_compiled;	  /* it is written in C */
	bool may_read_tables; /* by its own code, whatever its arguments are */
	char volatility;	  /* as provolatile has it */
	int argument_count;
} FunctionFacts;

/* Raises not_understood if the function has been dropped. */
extern FunctionFacts function_facts(Oid function);

/* Does any schema have a function of this name that does not come with Postgres? */
extern bool names_user_function(Str word);

#endif
