/*
 * personal_data.h
 *		The marks with which a project says that something holds personal data.
 */
#ifndef DBT_STATE_PERSONAL_DATA_H
#define DBT_STATE_PERSONAL_DATA_H

#include "artifact/node.h"

typedef enum PersonalMark
{
	UNMARKED,

	/* The tag "pii" in any case, or a true meta.contains_pii or meta.dbt_state.sensitive. */
	MARKED_PERSONAL,

	/* One of those two is false, and nothing says otherwise. */
	MARKED_NOT_PERSONAL
} PersonalMark;

/* Takes the value of a member of node_columns, and looks only at that column's own marks. */
extern PersonalMark column_personal_mark(const DbtNode *node, Json column);

/* The marks on the model, source, seed or snapshot as a whole. */
extern PersonalMark node_personal_mark(const DbtNode *node);

#endif
