/*
 * markdown.c
 *		Writing GitHub's Markdown, with the user's text as text and within a budget.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "report/markdown.h"
#include "report/numbers.h"

#define MAX_CODE_BYTES 240
#define MAX_PROSE_BYTES 700

/* GitHub makes a link of so many hexadecimal digits. */
#define SHORTEST_COMMIT_HASH 7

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
append_listing(StringInfo out, const Listing *listing)
{
	if (listing->lines.len > 0 || listing->omitted > 0)
		appendStringInfo(out, "%s%s", listing->head, listing->lines.data);
	if (listing->omitted > 0)
		appendStringInfo(out, "\n*%s more left out for space: see `dbt_state_review`.*\n",
						 format_count(listing->omitted));
}

/* A fence must be longer than any run of backticks inside it. */
static char *
fence_for(Str text, int shortest)
{
	int length = shortest;
	int run = 0;

	for (int i = 0; i < text.len; i++)
	{
		run = text.data[i] == '`' ? run + 1 : 0;
		length = Max(length, run + 1);
	}
	return memset(palloc0(length + 1), '`', length);
}

/* Control characters are spelt out, so that the span stays on its line. */
static char *
fenced_span(Str text, bool in_table)
{
	int length = pg_mbcliplen(text.data, text.len, MAX_CODE_BYTES);
	char *fence = fence_for(str_slice(text, 0, length), 1);
	const char *padding = strlen(fence) > 1 ? " " : "";
	StringInfoData body;

	initStringInfo(&body);
	for (int i = 0; i < length; i++)
	{
		unsigned char c = text.data[i];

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

	/* The fence must not touch a backtick inside. */
	return psprintf("%s%s%s%s%s", fence, padding, body.data, padding, fence);
}

char *
code_span(Str text)
{
	return fenced_span(text, false);
}

char *
code_span_in_table(Str text)
{
	return fenced_span(text, true);
}

char *
code_spans(const List *texts, int limit)
{
	List *spans = NIL;
	ListCell *cell;

	foreach(cell, texts)
	{
		if (foreach_current_index(cell) == limit)
			return psprintf("%s and %s more", join_words(spans, ", "),
							format_count(list_length(texts) - limit));
		spans = lappend(spans, code_span(str_from(lfirst(cell))));
	}
	return join_words(spans, ", ");
}

char *
code_block(const char *language, const List *lines)
{
	char *body = join_words(lines, "\n");
	char *fence = fence_for(str_from(body), 3);

	return psprintf("%s%s\n%s\n%s", fence, language, body, fence);
}

/*
 * Is it only letters, or a short number?  GitHub would make links of "GH-1", of a commit's hash
 * and of "www.a.b".
 */
static bool
is_plain_word(Str word)
{
	const char *text = str_to_cstring(word);
	Size length = strlen(text);

	if (length == 0)
		return true;
	if (isdigit((unsigned char) text[0]))
		return strspn(text, "0123456789,.%") == length && length < SHORTEST_COMMIT_HASH;
	return isalpha((unsigned char) text[0]) && !IS_HIGHBIT_SET(text[0]) &&
		   strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'-") == length;
}

/* Appends a plain word as it is, and any other as a code span. */
static void
append_word(StringInfo out, Str word)
{
	int start = word.len > 1 && word.data[0] == '(' ? 1 : 0;
	int end = word.len;
	Str core;

	/* The punctuation around a word belongs to the sentence. */
	while (end > start + 1 && strchr(",.;:)", word.data[end - 1]) &&
		   !(word.data[end - 1] == ')' && str_has(str_slice(word, start, end), '(')))
		end--;
	core = str_slice(word, start, end);
	if (core.len > 2 && core.data[0] == '"' && str_find(str_rest(core, 1), '"') == core.len - 2)
		appendStringInfo(out, "%.*s%s", start, word.data,
						 code_span(str_slice(core, 1, core.len - 1)));
	else if (is_plain_word(core))
		str_append(out, str_slice(word, 0, end));
	else
		appendStringInfo(out, "%.*s%s", start, word.data, code_span(core));
	str_append(out, str_rest(word, end));
}

char *
escaped_prose(Str text)
{
	int length = pg_mbcliplen(text.data, text.len, MAX_PROSE_BYTES);
	bool is_quoted = false;
	int start = 0;
	StringInfoData out;

	initStringInfo(&out);
	for (int i = 0; i <= length; i++)
	{
		if (i < length && text.data[i] == '"')
			is_quoted = !is_quoted;
		if (i < length && (is_quoted || (unsigned char) text.data[i] > ' '))
			continue;
		if (i > start)
		{
			if (out.len > 0)
				appendStringInfoChar(&out, ' ');
			append_word(&out, str_slice(text, start, i));
		}
		start = i + 1;
	}
	if (length < text.len)
		appendStringInfoString(&out, " ...");
	return out.data;
}

char *
folded_block(const char *summary, const char *body)
{
	return psprintf("\n<details><summary>%s</summary>\n%s\n</details>\n", summary, body);
}

char *
folded_listing(const char *summary, const Listing *listing)
{
	StringInfoData body;

	initStringInfo(&body);
	append_listing(&body, listing);
	return body.len > 0 ? folded_block(summary, body.data) : "";
}
