/*
 * detail.h
 *		The words of a finding.
 */
#ifndef DBT_STATE_DETAIL_H
#define DBT_STATE_DETAIL_H

#include "audit/check.h"

/* The rule's detail, filled in.  It names the first few related items, and counts the rest. */
extern Str describe_finding(const Check *check, const AuditFinding *finding);

/* The detail of a rule that did not run, or not on some nodes.  NULL if it ran on all. */
extern char *describe_omission(const Check *check);

#endif
