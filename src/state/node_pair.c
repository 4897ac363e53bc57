/*
 * node_pair.c
 *		Two versions of one node, and the differences that the rules note between them.
 */
#include "postgres.h"

#include "state/node_pair.h"

/* By the number of each Reason's bit. */
static const char *const names_of_reasons[] = {
	"new",
	"body",
	"configs",
	"relation",
	"persisted_descriptions",
	"macros",
	"contract",
	"fqn",
	"properties",
	"definition",
	"naming_macro",
	"materialization_macro",
	"inlined",
	"parents",
	"unverifiable",
	"unlisted_macro",
	"rendered_configs",
	"source",
	"function",
	"seed_file",
	"var",
	"compiled_sql",
	"unfinished_deploy",
};

List *
reason_names(Reasons reasons)
{
	List *names = NIL;

	StaticAssertStmt(REASON_UNFINISHED_DEPLOY == 1 << (lengthof(names_of_reasons) - 1),
					 "each reason needs a name");
	for (Size bit = 0; bit < lengthof(names_of_reasons); bit++)
		if (reasons & (1U << bit))
			names = lappend(names, unconstify(char *, names_of_reasons[bit]));
	return names;
}

void
note_difference(NodePair *pair, const char *field, Json prod, Json pr)
{
	Difference *difference = palloc(sizeof(Difference));

	*difference = (Difference){pair->rule, field, prod, pr};
	pair->differences = lappend(pair->differences, difference);
}

List *
differences_by(const NodePair *pair, void (*compare)(NodePair *pair))
{
	NodePair trial = *pair;

	trial.differences = NIL;
	compare(&trial);
	return trial.differences;
}
