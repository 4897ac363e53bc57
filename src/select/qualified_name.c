/*
 * qualified_name.c
 *		A node's fqn as one dotted string.
 */
#include "postgres.h"

#include "select/qualified_name.h"
#include "util/alloc.h"

/* All four strings of the result point into one buffer. */
static QualifiedName
join_fqn(const DbtNode *node)
{
	Json fqn = require_json(&node->identity, "fqn", node_fqn(node), JK_ARRAY);
	int last = json_size(fqn) - 1;
	bool versioned = node_is_versioned(node) && last > 0;

	/* Each element takes up more room in the array than its text and a dot will. */
	char *text = palloc(fqn.len);
	QualifiedName name = {.full = {text, 0}, .leaf = {"", 0}, .version = {"", 0}};
	int unscoped_from = fqn.len;

	foreach_json(element, fqn)
	{
		Str part;

		if (element.index > 0)
			text[name.full.len++] = '.';
		if (element.index == 1)
			unscoped_from = name.full.len;
		part = (Str){memcpy(text + name.full.len, element.value.data, element.value.len),
					 element.value.len};
		name.full.len += part.len;

		if (versioned && element.index == last)
			name.version = part;
		else
			name.leaf = part;
	}
	name.unscoped = str_rest(name.full, Min(unscoped_from, name.full.len));
	return name;
}

const QualifiedName *
qualified_name(Scope *scope, const DbtNode *node)
{
	MemoryContext caller = MemoryContextSwitchTo(scope->context);
	QualifiedName *name;

	if (scope->qualified_names == NULL)
		scope->qualified_names = alloc_array(QualifiedName, scope->manifest->node_count);
	name = &scope->qualified_names[node->index];
	if (name->full.data == NULL)
		*name = join_fqn(node);
	MemoryContextSwitchTo(caller);
	return name;
}
