/*
 * hook_tables.c
 *		Which tables a hook reads and writes, as far as its text shows.
 *
 * No manifest has a hook's compiled SQL, so this goes by what follows words such as FROM, INTO
 * and UPDATE in its template and its macros.  Where Jinja computes that, as in
 * "delete from {{ relation }}", it may be any table that the hook has at hand: its own, or one
 * that its Jinja passes on, from ref(), from source() or as a string.
 */
#include "postgres.h"

#include "impact/hook_tables.h"
#include "util/spelling.h"
#include "util/words.h"

/* The tables that are read, or those that are written. */
typedef struct TableUses
{
	List *tables;
	bool has_computed_name;
} TableUses;

typedef struct HookScan
{
	TableUses read;
	TableUses written;
	List *at_hand; /* what a computed name may stand for */
} HookScan;

static List *
append_table(List *tables, TableSpelling spelling, Str schema, Str name)
{
	HookTable *table = palloc(sizeof(HookTable));

	*table = (HookTable){spelling, schema.len > 0 ? str_to_cstring(schema) : NULL,
						 str_to_cstring(name)};
	return lappend(tables, table);
}

static List *
append_this(List *tables)
{
	return append_table(tables, SPELT_AS_THIS, str_from(""), str_from(""));
}

/* Appends the node, if the word is "ref" or "source" and the rest begins with its arguments. */
static List *
append_if_node(List *tables, Str word, Str rest)
{
	Str arguments;
	Str name = str_from("");

	if ((!str_is(word, "ref") && !str_is(word, "source")) ||
		!str_starts_with(str_trim(rest), str_from("(")))
		return tables;

	/* The name is the last string before any keyword argument. */
	arguments = str_slice(rest, 0, str_find(rest, ')'));
	arguments = str_slice(arguments, 0, str_find(arguments, '='));
	for (Str next = take_word(&arguments); next.len > 0; next = take_word(&arguments))
		if (arguments.len > 0 && (arguments.data[0] == '\'' || arguments.data[0] == '"'))
			name = next;
	if (name.len == 0)
		return tables;
	return append_table(tables, str_is(word, "ref") ? SPELT_AS_REF : SPELT_AS_SOURCE,
						str_from(""), name);
}

/* Takes one part of a dotted name off the text, with its tags and without its quotes. */
static Str
take_name_part(Str *text)
{
	int end = 0;
	Str part;

	while (end < text->len)
	{
		Str rest = str_rest(*text, end);
		int tag_end =
			str_starts_with(rest, str_from("{{")) ? str_search(rest, str_from("}}")) : -1;

		CHECK_FOR_INTERRUPTS();
		if (tag_end >= 0)
			end += tag_end + (int) strlen("}}");
		else if (is_word_character(rest.data[0]) || rest.data[0] == '"')
			end++;
		else
			break;
	}
	part = str_slice(*text, 0, end);
	*text = str_rest(*text, end);
	if (str_starts_with(part, str_from("\"")))
		part = str_rest(part, 1);
	return str_has(part, '{') ? part : str_slice(part, 0, str_find(part, '"'));
}

/* Notes a name that has a tag in its last part. */
static void
note_name_with_tag(TableUses *uses, Str name)
{
	int count = list_length(uses->tables);
	Str first = take_word(&name);

	uses->tables = append_if_node(uses->tables, first, name);
	if (str_is(first, "this") && take_word(&name).len == 0)
		uses->tables = append_this(uses->tables);
	uses->has_computed_name |= list_length(uses->tables) == count;
}

/* Takes the name of a table off the text. */
static void
take_table(TableUses *uses, Str *text)
{
	Str schema = str_from("");
	Str name = take_name_part(text);

	while (str_starts_with(*text, str_from(".")))
	{
		*text = str_rest(*text, 1);
		schema = str_has(name, '{') ? str_from("") : name;
		name = take_name_part(text);
	}
	if (str_has(name, '{'))
		note_name_with_tag(uses, name);
	else if (name.len > 0)
		uses->tables = append_table(uses->tables, SPELT_IN_SQL, schema, name);
	else if (!str_starts_with(*text, str_from("(")))
		uses->has_computed_name = true; /* a string ends here, as in 'truncate ' ~ name */
}

/* The text after the words of this list that it begins with. */
static Str
skip_words(Str text, Choices words)
{
	for (;;)
	{
		Str rest = text = str_trim(text);
		Str word = take_word(&rest);

		if (word.data != text.data || choice_index(words, word) == NOT_FOUND)
			return text;
		text = rest;
	}
}

/* Notes the tables that the text begins with: one, or several with commas between them. */
static void
note_tables(TableUses *uses, Str text)
{
	static const char *const before_name[] = {"concurrently", "exists", "if", "not",
											  "only",		  "table",	NULL};
	static const char *const before_alias[] = {"as", NULL};

	for (;;)
	{
		text = skip_words(text, before_name);
		take_table(uses, &text);
		text = skip_words(text, before_alias);
		take_name_part(&text);
		text = str_trim(text);
		if (!str_starts_with(text, str_from(",")))
			return;
		text = str_rest(text, 1);
	}
}

/* Does the name of a table that is written come after these two words? */
static bool
leads_to_written_table(Str previous, Str word)
{
	static const char *const verbs[] = {"copy", "into", "truncate", "update", NULL};
	static const char *const only_refer[] = {"as", "lock", "on", NULL};

	if (str_is(word, "table") || str_is(word, "view"))
		return choice_index(only_refer, previous) == NOT_FOUND;
	return choice_index(verbs, word) != NOT_FOUND ||
		   (str_is(previous, "delete") && str_is(word, "from"));
}

static void
scan_code(HookScan *scan, Str code)
{
	static const char *const before_read_table[] = {"from", "join", "table", "using", NULL};
	static const char *const before_any_table[] = {"from",	"into",	  "join",  "references",
												   "table", "update", "using", NULL};
	Str rest = lower_case(code);
	Str previous = str_from("");

	for (Str word = take_word(&rest); word.len > 0; previous = word, word = take_word(&rest))
	{
		if (leads_to_written_table(previous, word))
			note_tables(&scan->written, rest);
		else if (choice_index(before_read_table, word) != NOT_FOUND)
			note_tables(&scan->read, rest);
		else if (choice_index(before_any_table, previous) == NOT_FOUND)
			scan->at_hand = append_if_node(scan->at_hand, word, rest);
	}
}

/* Is the token the first or second argument of ref() or source()? */
static bool
is_argument_of_node(JinjaTokens tokens, int at)
{
	int function = jinja_token_is(tokens, at - 1, ",") ? at - 4 : at - 2;

	return jinja_token_is(tokens, function, "ref") ||
		   jinja_token_is(tokens, function, "source");
}

/* Notes each string in the hook's own tags that could be the name of a table. */
static void
note_names_passed_on(HookScan *scan, Str hook)
{
	JinjaTokens tokens = jinja_tokens(lower_case(hook));

	for (int at = 0; at < tokens.count; at++)
	{
		Str text = tokens.items[at].text;
		TableUses named = {0};

		CHECK_FOR_INTERRUPTS();
		if (tokens.items[at].kind != JINJA_STRING || is_argument_of_node(tokens, at))
			continue;
		take_table(&named, &text);
		if (text.len == 0)
			scan->at_hand = list_concat(scan->at_hand, named.tables);
	}
}

static List *
tables_of(const HookScan *scan, const TableUses *uses)
{
	return uses->has_computed_name ? list_concat_copy(uses->tables, scan->at_hand) :
									 uses->tables;
}

HookTables
find_hook_tables(const MacroFacts *macros, const DbtNode *node)
{
	HookScan scan = {.at_hand = append_this(NIL)};
	ListCell *hook;
	ListCell *macro;

	foreach(hook, hook_templates(node))
	{
		Str code = str_from(lfirst(hook));
		List *mentions = mentions_in_text(code, node_str(node, FIELD_PACKAGE_NAME));

		scan_code(&scan, code);
		note_names_passed_on(&scan, code);
		foreach(macro, macros_found(macros->own_macros, mentions))
			scan_code(&scan, ((const Macro *) lfirst(macro))->code);
	}
	return (HookTables){tables_of(&scan, &scan.read), tables_of(&scan, &scan.written),
						scan.written.has_computed_name};
}
