/*
 * check.h
 *		One rule at work on one project, and what it finds.
 */
#ifndef DBT_STATE_CHECK_H
#define DBT_STATE_CHECK_H

#include "audit/audited_project.h"

/* A rule has at most one finding for a node. */
typedef struct AuditFinding
{
	const DbtNode *node; /* the one to mend; NULL for the project as a whole */
	List *related;		 /* pointers to Str: unique_ids, or names of columns, tags and such */
	const char *note;	 /* what stands for {note} in the rule's detail */

	/* These are for holding it against the baseline's findings.  See baseline.h. */
	Str key;  /* what it is about: the node's unique_id, unless the rule sets another */
	int size; /* how bad it is, if the rule counts something, and otherwise 0 */
} AuditFinding;

/* A node for which the rule lacked its input. */
typedef struct Unexamined
{
	const DbtNode *node;
	const char *reason;
	const DbtNode *cause; /* the node whose input is missing, often the same */
} Unexamined;

typedef struct Check
{
	const AuditRule *rule;
	const RuleConfig *config;
	AuditedProject *project;
	void *state; /* whatever the rule's prepare leaves for its "examine" */

	List *findings;	  /* AuditFindings */
	List *unexamined; /* Unexamined */

	/* Why the rule cannot run at all, or NULL.  If prepare sets it, the check ends there. */
	const char *lacks;

	/* Set by prepare if nothing that the rule finds could be new, which also ends it. */
	bool is_moot;
} Check;

/* Runs the rule on each node that the config leaves to it, whatever its severity. */
extern Check *run_check(AuditedProject *project, const AuditRule *rule);

/* Adds a finding, which the caller may give a note, a key or a size. */
extern AuditFinding *report_finding(Check *check, const DbtNode *node, List *related);

/* The same, unless nothing is related. */
extern void report_if_related(Check *check, const DbtNode *node, List *related);

/*
 * Notes that the rule lacks its input for one node.  The reason will follow "Did not run on
 * NODE: ", so it starts in lower case, and should say what to do.
 */
extern Unexamined *leave_unexamined(Check *check, const DbtNode *node, const char *reason);

/*
 * A setting's value in the config, or else its default.  The rule must have a setting of that
 * name, and for count_setting it must be a SETTING_COUNT.
 */
extern Json rule_setting(const Check *check, const char *name);
extern int count_setting(const Check *check, const char *name);

/* These append to a related list, and return it.  The text is not copied. */
extern List *relate_node(List *related, const DbtNode *node);
extern List *relate_word(List *related, Str word);

/* Sorts a related list in place, and returns a new one that has each item once. */
extern List *sorted_once(List *related);

/* The node's parents or children of these kinds, as a related list. */
extern List *related_parents(const Check *check, const DbtNode *node, NodeKinds kinds);
extern List *related_children(const Check *check, const DbtNode *node, NodeKinds kinds);

#endif
