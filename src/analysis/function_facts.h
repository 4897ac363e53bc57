/*
 * function_facts.h
 *		What the catalog tells of a function.
 */
#ifndef DBT_STATE_ANALYSIS_FUNCTION_FACTS_H
#define DBT_STATE_ANALYSIS_FUNCTION_FACTS_H

#include "util/strmap.h"

typedef struct FunctionFacts
{
	NameData name;
	bool is_builtin;
	bool is_compiled;	  /* it is written in C */
	bool may_read_tables; /* by its own code, whatever its arguments are */
	bool may_run_queries; /* it is compiled, and reads what it is handed, as dblink does */
	char volatility;	  /* as provolatile has it */
	int argument_count;
} FunctionFacts;

/* Raises not_understood if the function has been dropped. */
extern FunctionFacts function_facts(Oid function);

/* Is it the name of one of Postgres's own functions that read what they are handed? */
extern bool is_query_function(const char *name);

/* Does any schema have a function of this name that does not come with Postgres? */
extern bool names_user_function(Str word);

/*
 * Adds to a set of words those in the code of each function of this name, in any schema.  False
 * if one of them can read a table that its code does not name, as with EXECUTE.
 */
extern bool add_words_of_functions(StrMap *words, const char *name);

#endif
