/*
 * config.h
 *		The config of an audit, checked and with its defaults filled in.
 */
#ifndef DBT_STATE_AUDIT_CONFIG_H
#define DBT_STATE_AUDIT_CONFIG_H

#include "audit/layers.h"
#include "audit/rules.h"

/* Each selector is NULL if the config has none. */
typedef struct RuleConfig
{
	Severity severity;
	const char *selector;		 /* the only nodes that the rule judges */
	const char *exceptions;		 /* the nodes that it does not */
	List *seed_exceptions;		 /* see evaluator_seed.h */
	Json settings[MAX_SETTINGS]; /* in the order of the rule's */
} RuleConfig;

typedef struct AuditConfig
{
	RuleConfig *rules; /* in the order of the table */
	List *layers;
	List *packages;		 /* C strings: those that are judged besides the project */
	const char *exclude; /* a selector, or NULL */
	const char *environment;
	Json schema_map;
} AuditConfig;

/* The document may be NULL.  Raises for anything in it that it does not know. */
extern AuditConfig *read_audit_config(const Jsonb *document);

#endif
