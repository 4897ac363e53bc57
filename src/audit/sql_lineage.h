/*
 * sql_lineage.h
 *		The lineage of an audited project, which the rules on compiled SQL share.
 */
#ifndef DBT_STATE_SQL_LINEAGE_H
#define DBT_STATE_SQL_LINEAGE_H

#include "audit/check.h"
#include "impact/lineage.h"

/*
 * A rule's prepare calls this before it asks for any lineage.  If nothing is compiled, it ends
 * the check and returns false.
 */
extern bool require_lineage(Check *check);

/* Only after require_lineage.  Each node is analysed once, whichever rule asks. */
extern const NodeLineage *lineage_of(const AuditedProject *project, const DbtNode *node);

/* Leaves a node unexamined because the SQL of cause, which may be the same node, is unknown. */
extern void leave_for_unknown_sql(Check *check, const DbtNode *node, const DbtNode *cause);

#endif
