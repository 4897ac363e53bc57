/*
 * qualified_name.h
 *		A node's fqn as one dotted string.
 */
#ifndef DBT_STATE_QUALIFIED_NAME_H
#define DBT_STATE_QUALIFIED_NAME_H

#include "select/scope.h"

typedef struct QualifiedName
{
	Str full;	  /* shop.marts.orders.v2 */
	Str unscoped; /* marts.orders.v2 */
	Str leaf;	  /* orders */
	Str version;  /* v2, or empty */
} QualifiedName;

/* It is made once, and kept in the scope.  Raises if the node has no fqn. */
extern const QualifiedName *qualified_name(Scope *scope, const DbtNode *node);

#endif
