/*
 * properties.c
 *		The properties that dbt passes over, for a node whose own Jinja reads them.
 */
#include "postgres.h"

#include "state/columns.h"
#include "state/conditions.h"
#include "state/config.h"
#include "state/fields.h"
#include "state/properties.h"

static void
compare_properties(NodePair *pair)
{
	compare_named_field(pair, FIELD_DESCRIPTION);
	compare_columns(pair);
	compare_labels(pair);
}

/* A model may loop over model.columns, say, in its SQL or in a hook. */
void
compare_properties_read(NodePair *pair)
{
	List *differences = trial_differences(pair, compare_properties);

	if (differences != NIL &&
		depends_on(pair->facts->conditions, CONDITION_PROPERTIES, mentions_in_node(pair->pr)))
		pair->differences = list_concat(pair->differences, differences);
}
