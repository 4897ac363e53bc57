/*
 * check.h
 *		One rule at work on one project, and what it finds.
 */
#ifndef DBT_STATE_CHECK_H
#define DBT_STATE_CHECK_H

#include "audit/project.h"

/* A rule has at most one finding for a node. */
typedef struct Finding
{
	const DbtNode *node; /* the one to mend; NULL for the project as a whole */
	List *related;		 /* pointers to Str: unique_ids, or names of columns, tags and such */
	const char *note;	 /* for the rule's detail, if that has a place for one */

	/* What tells it from the baseline's findings.  See baseline.h. */
	Str key;
	int size;
} Finding;

/* A node for which the rule lacked its input. */
typedef struct Unjudged
{
	const DbtNode *node;
	const char *reason;
	const DbtNode *cause; /* the node itself, unless the rule names another */
} Unjudged;

typedef struct Check
{
	const AuditRule *rule;
	const RuleConfig *config;
	AuditedProject *project;
	void *state; /* the rule's own */

	List *findings;
	List *unjudged;

	/* Set by prepare if the rule cannot run at all, which ends the check. */
	const char *lacks;

	/* Set by prepare if nothing that the rule finds could be new, which also ends it. */
	bool is_moot;
} Check;

extern Check *run_check(AuditedProject *project, const AuditRule *rule);

/* Adds a finding, which the caller may give a note, a key or a size. */
extern Finding *report_finding(Check *check, const DbtNode *node, List *related);

/* The same, unless nothing is related. */
extern void report_if_related(Check *check, const DbtNode *node, List *related);

/* The reason, like Check.lacks, is a clause and then a sentence that says what to do. */
extern Unjudged *leave_unjudged(Check *check, const DbtNode *node, const char *reason);

/* The rule must have a setting of that name. */
extern Json rule_setting(const Check *check, const char *name);
extern int count_setting(const Check *check, const char *name);

/* These append to a finding's related list. */
extern List *relate_node(List *related, const DbtNode *node);
extern List *relate_word(List *related, Str word);

/* Sorts a related list, and drops what is repeated. */
extern List *sorted_once(List *related);

/* The node's parents or children of these kinds, as a related list. */
extern List *related_parents(const Check *check, const DbtNode *node, NodeKinds kinds);
extern List *related_children(const Check *check, const DbtNode *node, NodeKinds kinds);

#endif
