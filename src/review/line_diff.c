/*
 * line_diff.c
 *		The lines in which two texts differ, by their longest common subsequence.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "review/line_diff.h"
#include "util/alloc.h"

/* How much of a diff a review keeps. */
#define MAX_LINES_OF_SIGN 6
#define MAX_LINE_BYTES 160

/* Past this, what lies between the first and the last change is all shown as changed. */
#define MAX_LINE_PAIRS 1000000

typedef struct Lines
{
	Str *items;
	int count;
} Lines;

/* A change of line ends is no change to a reader. */
static Lines
split_lines(Str text)
{
	Lines lines;

	lines.count = str_split(text, "\n", &lines.items);
	for (int i = 0; i < lines.count; i++)
	{
		Str *line = &lines.items[i];

		CHECK_FOR_INTERRUPTS();
		if (line->len > 0 && line->data[line->len - 1] == '\r')
			line->len--;
	}
	return lines;
}

static void
drop_common_ends(Lines *old, Lines *new)
{
	while (old->count > 0 && new->count > 0 && str_equal(old->items[0], new->items[0]))
	{
		CHECK_FOR_INTERRUPTS();
		*old = (Lines){old->items + 1, old->count - 1};
		*new = (Lines){new->items + 1, new->count - 1};
	}
	while (old->count > 0 && new->count > 0 &&
		   str_equal(old->items[old->count - 1], new->items[new->count - 1]))
	{
		CHECK_FOR_INTERRUPTS();
		old->count--;
		new->count--;
	}
}

/*
 * A table in which [i * (new.count + 1) + j] is the length of the longest common subsequence of
 * the old lines from i on and the new lines from j on.
 */
static int *
count_shared_lines(Lines old, Lines new)
{
	int width = new.count + 1;
	int *shared = alloc_array(int, (Size) (old.count + 1) * width);

	for (int i = old.count - 1; i >= 0; i--)
	{
		CHECK_FOR_INTERRUPTS();
		for (int j = new.count - 1; j >= 0; j--)
		{
			int *cell = &shared[i * width + j];

			*cell = str_equal(old.items[i], new.items[j]) ? cell[width + 1] + 1 :
															Max(cell[width], cell[1]);
		}
	}
	return shared;
}

/* Leaves a blank line out. */
static List *
append_line(List *lines, char sign, Str line)
{
	return str_trim(line).len == 0 ? lines :
									 lappend(lines, psprintf("%c%.*s", sign, STR_ARGS(line)));
}

List *
changed_lines(Str before, Str after)
{
	Lines old = split_lines(before);
	Lines new = split_lines(after);
	List *lines = NIL;
	int *shared;
	int i = 0;
	int j = 0;

	drop_common_ends(&old, &new);
	shared =
		(int64) old.count * new.count <= MAX_LINE_PAIRS ? count_shared_lines(old, new) : NULL;

	while (shared && i < old.count && j < new.count)
	{
		const int *cell = &shared[(Size) i * (new.count + 1) + j];

		CHECK_FOR_INTERRUPTS();
		if (str_equal(old.items[i], new.items[j]))
		{
			if (lines != NIL && strcmp(llast(lines), "...") != 0)
				lines = lappend(lines, "...");
			i++;
			j++;
		}
		else if (cell[new.count + 1] >= cell[1])
			lines = append_line(lines, '-', old.items[i++]);
		else
			lines = append_line(lines, '+', new.items[j++]);
	}
	for (; i < old.count; i++)
		lines = append_line(lines, '-', old.items[i]);
	for (; j < new.count; j++)
		lines = append_line(lines, '+', new.items[j]);
	if (shared)
		pfree(shared);
	return lines;
}

List *
shortened_lines(const List *lines, int *omitted)
{
	List *kept = NIL;
	int removed = 0;
	int added = 0;
	ListCell *cell;

	foreach(cell, lines)
	{
		char *line = lfirst(cell);
		int length = (int) strlen(line);

		CHECK_FOR_INTERRUPTS();
		removed += line[0] == '-';
		added += line[0] == '+';
		if ((line[0] == '-' && removed > MAX_LINES_OF_SIGN) ||
			(line[0] == '+' && added > MAX_LINES_OF_SIGN))
			(*omitted)++;
		else if (length > MAX_LINE_BYTES)
			kept = lappend(
				kept, psprintf("%.*s ...", pg_mbcliplen(line, length, MAX_LINE_BYTES), line));
		else if (line[0] != '.' || *omitted == 0)
			kept = lappend(kept, line);
	}
	return kept;
}
