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
	const char *selector;		 /* the only nodes that the rule examines */
	const char *exceptions;		 /* the nodes that it does not */
	List *seed_exceptions;		 /* SeedExceptions; see evaluator_seed.h */
	Json settings[MAX_SETTINGS]; /* as the rule lists them, defaults included */
} RuleConfig;

typedef struct AuditConfig
{
	RuleConfig *rules;		 /* by rule_index */
	List *layers;			 /* Layers */
	List *packages;			 /* C strings: those that are examined besides the project */
	const char *exclude;	 /* a selector for the nodes that no rule examines, or NULL */
	const char *environment; /* in the store, for the run history */
	Json schema_map;		 /* as read_schema_map returns it */
} AuditConfig;

/*
 * A NULL document gives the defaults.  Raises for anything in it that it does not know.  The
 * result points into the document.
 */
extern AuditConfig *read_audit_config(const Jsonb *document);

#endif
