/*
 * markdown.c
 *		Writing GitHub's Markdown, with the user's text as text and within a budget.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "report/markdown.h"

#define MAX_CODE_BYTES 240

Listing
listing_create(const char *head, int budget)
{
	Listing listing = {.head = head, .budget = budget};

	initStringInfo(&listing.lines);
	return listing;
}

void
listing_add(Listing *listing, const char *line)
{
	CHECK_FOR_INTERRUPTS();
	if (listing->omitted > 0 || listing->lines.len + (int) strlen(line) >= listing->budget)
		listing->omitted++;
	else
		appendStringInfo(&listing->lines, "%s\n", line);
}

void
append_listing(StringInfo out, const Listing *listing, const char *where_to_look)
{
	if (listing->lines.len > 0 || listing->omitted > 0)
		appendStringInfo(out, "%s%s", listing->head, listing->lines.data);
	if (listing->omitted > 0)
		appendStringInfo(out, "\n*%s more left out for space: see %s.*\n",
						 figure(listing->omitted), where_to_look);
}

static char *
code_span(Str text, bool in_table)
{
	int length = pg_mbcliplen(text.data, text.len, MAX_CODE_BYTES);
	int run = 0;
	int longest_run = 0;
	const char *padding;
	char *fence;
	StringInfoData body;

	initStringInfo(&body);
	for (int i = 0; i < length; i++)
	{
		unsigned char c = text.data[i];

		run = c == '`' ? run + 1 : 0;
		longest_run = Max(longest_run, run);
		if (c == '|' && in_table)
			appendStringInfoString(&body, "\\|");
		else if (c == '\n')
			appendStringInfoString(&body, "\\n");
		else if (c < ' ')
			appendStringInfo(&body, "\\x%02x", c);
		else
			appendStringInfoChar(&body, (char) c);
	}
	if (length < text.len)
		appendStringInfoString(&body, "...");
	if (body.len == 0)
		appendStringInfoChar(&body, ' ');

	/* The fence must be longer than any run of backticks inside, and must not touch one. */
	fence = memset(palloc0(longest_run + 2), '`', longest_run + 1);
	padding = longest_run > 0 ? " " : "";
	return psprintf("%s%s%s%s%s", fence, padding, body.data, padding, fence);
}

char *
code(Str text)
{
	return code_span(text, false);
}

char *
code_in_table(Str text)
{
	return code_span(text, true);
}

char *
figure(int64 count)
{
	if (count < 1000)
		return psprintf("%d", (int) count);
	return psprintf("%s,%03d", figure(count / 1000), (int) (count % 1000));
}

char *
counted(int64 count, const char *singular)
{
	return psprintf("%s %s%s", figure(count), singular, count == 1 ? "" : "s");
}

/* Some is never shown as none, nor most as all. */
char *
percentage(int64 part, int64 whole)
{
	double percent = whole > 0 ? 100.0 * (double) part / (double) whole : 0;

	if (part == 0)
		return "0";
	if (percent < 0.1)
		return psprintf("%s (under 0.1%%)", figure(part));
	if (percent > 99.9 && part < whole)
		return psprintf("%s (over 99.9%%)", figure(part));
	return psprintf(part == whole ? "%s (%.0f%%)" : "%s (%.1f%%)", figure(part), percent);
}
