/*
 * sql_lineage.h
 *		The lineage of an audited project, which the rules on compiled SQL share.
 */
#ifndef DBT_STATE_SQL_LINEAGE_H
#define DBT_STATE_SQL_LINEAGE_H

#include "audit/check.h"
#include "impact/lineage.h"

/* For a rule's prepare.  Returns false, having said so in the check, if nothing is compiled. */
extern bool require_lineage(Check *check);

/* Only after require_lineage.  Each node is analysed once, whichever rule asks. */
extern const NodeLineage *lineage_of(const AuditedProject *project, const DbtNode *node);

/* The cause is the node whose SQL is unknown, which may be the same. */
extern void leave_for_unknown_sql(Check *check, const DbtNode *node, const DbtNode *cause);

#endif
