/*
 * functions.h
 *		What the catalog tells of a function.  Private to this folder.
 */
#ifndef DBT_STATE_ANALYSIS_FUNCTIONS_H
#define DBT_STATE_ANALYSIS_FUNCTIONS_H

typedef struct FunctionFacts
{
	NameData name;
	bool is_builtin;
	bool is_compiled;
	bool may_read_tables; /* by its own code, whatever its arguments are */
	char volatility;
	int argument_count;
} FunctionFacts;

extern FunctionFacts function_facts(Oid function);

#endif
