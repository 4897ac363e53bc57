/*
 * changes.h
 *		Everything that differs between two manifests, field by field.
 */
#ifndef DBT_STATE_CHANGES_H
#define DBT_STATE_CHANGES_H

#include "state/state.h"

typedef enum ChangeKind
{
	CHANGE_ADDED,
	CHANGE_REMOVED,
	CHANGE_MODIFIED
} ChangeKind;

/* One row of dbt_state_changes. */
typedef struct Change
{
	Str id;
	const char *resource_type;
	ChangeKind kind;
	Reason reason;	   /* 0 for a removal */
	const char *field; /* NULL unless it was modified */
	Json prod;		   /* the two values, each missing if there is none */
	Json pr;
	bool dbt_detects; /* it is a cause for state:modified */
} Change;

/* Gets each change in memory that is reset soon after. */
typedef void (*ChangeReader)(const Change *change, void *argument);

/* Calls the reader for each change to a node, in the order of id, reason and field. */
extern void read_node_changes(ManifestPair *manifests, ChangeReader reader, void *argument);

/* Calls the reader for each macro that was added, edited or removed, in the order of id. */
extern void read_macro_changes(ManifestPair *manifests, ChangeReader reader, void *argument);

/* The nodes that are enabled in prod but not in pr, in the order of their ids. */
extern List *removed_nodes(const ManifestPair *manifests, NodeKinds kinds);

#endif
