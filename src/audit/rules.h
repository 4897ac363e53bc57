/*
 * rules.h
 *		The table of audit rules.
 */
#ifndef DBT_STATE_AUDIT_RULES_H
#define DBT_STATE_AUDIT_RULES_H

#include "audit/setting_types.h"

/* The most settings that one rule can have. */
#define MAX_SETTINGS 4

struct Check;

typedef enum Severity
{
	SEVERITY_OFF,
	SEVERITY_WARN,
	SEVERITY_ERROR
} Severity;

typedef enum Topic
{
	TOPIC_MODELING,
	TOPIC_TESTING,
	TOPIC_DOCUMENTATION,
	TOPIC_STRUCTURE,
	TOPIC_PERFORMANCE,
	TOPIC_GOVERNANCE,
	TOPIC_CONVENTIONS,
	TOPIC_WAREHOUSE,
	TOPIC_COUNT
} Topic;

/* Which of a node's files a finding points at. */
typedef enum MendedIn
{
	IN_CODE,
	IN_PROPERTIES /* its YAML file, if it has one */
} MendedIn;

typedef struct AuditRule
{
	const char *name;
	Topic topic;
	NodeKinds
		kinds; /* the nodes that it examines; 0 if its setting resource_types says which */
	const char *description; /* what it finds; docs/audit.md has the same words */

	/* What a finding says.  {related} and {note} stand for those parts of it. */
	const char *detail;
	MendedIn mended_in;
	RuleSetting settings[MAX_SETTINGS]; /* those past the last have no name */

	/* They are called in this order, and only "examine" is required.  It gets the nodes by id.
	 */
	void (*prepare)(struct Check *check);
	void (*examine)(struct Check *check, const DbtNode *node);
	void (*conclude)(struct Check *check);
} AuditRule;

extern const AuditRule audit_rules[];
extern const int audit_rule_count;

/* By Severity and by Topic.  Both end with NULL. */
extern const char *const severity_names[];
extern const char *const topic_names[];

extern Severity default_severity(const AuditRule *rule);
extern int setting_count(const AuditRule *rule);

/* NULL if there is none.  The name may start with "fct_", as in dbt-project-evaluator. */
extern const AuditRule *find_rule(Str name);

/* The same, but it raises, saying in which place the name stood and which is nearest. */
extern const AuditRule *require_rule(Str name, const char *place);

/* The rule's place in audit_rules. */
static inline int
rule_index(const AuditRule *rule)
{
	return (int) (rule - audit_rules);
}

#endif
