/*
 * branches.h
 *		Which columns a branch of a node's Jinja may read, when the compile did not show it.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_IMPACT_BRANCHES_H
#define DBT_STATE_IMPACT_BRANCHES_H

#include "impact/traits.h"

/* The columns that some code may mean. */
typedef struct ColumnNames
{
	bool has_all;
	StrMap *words;	/* whole names, as a set of words; the caller may add to it */
	StrMap *pieces; /* that Jinja could join into a name; NULL if there are none */
} ColumnNames;

/* Goes by the node's code, and by each macro of the project or a package that it can run. */
extern ColumnNames columns_of_branches(const MacroFacts *macros, const DbtNode *node);

extern bool has_column(const ColumnNames *names, const char *column);

#endif
