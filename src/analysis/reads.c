/*
 * reads.c
 *		The columns that something is made from.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analysis/reads.h"

Reads *
reads_member(ReadsKind kind, const void *relation, int position)
{
	Reads *member = palloc(sizeof(Reads));

	Assert(kind != READS_UNION);
	*member = (Reads){.kind = kind, .relation = relation, .position = position};
	return member;
}

Reads *
reads_union(Reads *a, Reads *b)
{
	Reads *both;

	if (a == NULL || a == b)
		return b;
	if (b == NULL)
		return a;
	both = palloc(sizeof(Reads));
	*both = (Reads){.kind = READS_UNION, .parts = {a, b}};
	return both;
}

void
reads_imply(Reads *member, Reads *implied)
{
	Assert(member->kind == READS_EARLIER_STEP && member->parts[0] == NULL);
	member->parts[0] = implied;
}

/* Appends the set unless it is empty or has been listed. */
static List *
list_once(List *listed, Reads *set)
{
	if (set == NULL || set->is_listed)
		return listed;
	set->is_listed = true;
	return lappend(listed, set);
}

List *
reads_members(Reads *set, ReadsKind kind)
{
	List *listed = list_once(NIL, set);
	List *members = NIL;
	ListCell *cell;

	for (int i = 0; i < list_length(listed); i++)
	{
		const Reads *next = list_nth(listed, i);

		CHECK_FOR_INTERRUPTS();
		listed = list_once(list_once(listed, next->parts[0]), next->parts[1]);
	}
	foreach(cell, listed)
	{
		Reads *reached = lfirst(cell);

		reached->is_listed = false;
		if (reached->kind == kind)
			members = lappend(members, reached);
	}
	list_free(listed);
	return members;
}
