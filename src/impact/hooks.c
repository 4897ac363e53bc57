/*
 * hooks.c
 *		Whether a hook can write to a table.
 *
 * A hook is harmless if every statement that it can give or run begins with a harmless command.
 * So its template is read in order, in all branches and through its macros, knowing only
 * whether the next text could begin a statement.
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "artifact/sql_lexer.h"
#include "impact/hooks.h"
#include "util/alloc.h"
#include "util/spelling.h"
#include "util/words.h"

/* Where the reading stands in the SQL.  Where branches meet, the higher value counts. */
typedef enum Place
{
	PLACE_NOT_READ,		/* only in macro_ends */
	PLACE_IN_STATEMENT, /* in one that began harmlessly */
	PLACE_AT_START,		/* the next text may begin a statement */
	PLACE_AFTER_WRITE	/* which settles it */
} Place;

struct HookReader
{
	const Manifest *manifest;
	const MacroGraph *graph;
	Place *macro_ends[PLACE_AFTER_WRITE]; /* by where a macro is called, and by its index */
};

/* An if, for, set or call block that is open. */
typedef struct JinjaBlock
{
	Place entry;
	Place latest_end; /* the highest place at which one of its branches has ended */
} JinjaBlock;

/* The state of the reading of one template. */
typedef struct HookReading
{
	HookReader *reader;
	JinjaTokens tokens;
	List *mentions;
	int next_mention;	 /* the first that has not been looked at */
	Place called_at;	 /* where the text that it returns will stand */
	bool trusts_quotes;	 /* until a string is left open at a tag, or is quoted in another way */
	List *blocks;		 /* the innermost last */
	List *harmless_vars; /* C strings: the variables that hold harmless statements */
} HookReading;

static const char *const harmless_commands[] = {
	"grant",	  "revoke",	 "analyze",		 "analyse",
	"vacuum",	  "comment", "create index", "create unique index",
	"drop index", NULL};

/* Of dbt's macros and the adapter's methods.  Any other may write. */
static const char *const harmless_builtins[] = {"apply_grants",
												"create_indexes",
												"dispatch",
												"get_columns_in_relation",
												"get_create_index_sql",
												"get_grant_sql",
												"get_relation",
												"get_revoke_sql",
												"is_incremental",
												"load_relation",
												"persist_docs",
												"quote",
												"should_full_refresh",
												"statement",
												"run_query",
												"type",
												NULL};

/* Output from these is empty, or is checked where it is made. */
static const char *const silent_functions[] = {"exceptions", "log",		  "print",
											   "return",	 "run_query", NULL};

static Place read_template(HookReader *reader, Str code, Str package, Place place);

/* Are its first words one of harmless_commands? */
static bool
begins_harmlessly(Str sql)
{
	StringInfoData command;

	initStringInfo(&command);
	for (int count = 0; count < 3 && sql.len > 0; count++)
	{
		appendStringInfo(&command, "%s%s", count > 0 ? " " : "",
						 lower_case(take_word(&sql)).data);
		if (choice_index(harmless_commands, str_of_buffer(&command)) != NOT_FOUND)
			return true;
	}
	return false;
}

/*
 * Reads SQL without tags from a place, and returns the place at its end.  Once it is not sure
 * where a quoted text ends, each semicolon counts.
 */
static Place
read_sql(HookReading *reading, Str sql, Place place)
{
	while (sql.len > 0 && place != PLACE_AFTER_WRITE)
	{
		Str rest = sql;
		SqlState state = IN_SQL;
		SqlPiece piece = take_sql_piece(&rest, &state);
		bool is_skipped =
			piece.kind != IN_SQL && state <= IN_LINE_COMMENT &&
			(place == PLACE_AT_START ? is_sql_comment(piece) : reading->trusts_quotes);

		reading->trusts_quotes &= state == IN_SQL;
		if (sql.data[0] == ';')
			place = PLACE_AT_START;
		else if (!is_skipped && place == PLACE_AT_START && !scanner_isspace(sql.data[0]))
			place = is_word_character(sql.data[0]) && begins_harmlessly(sql) ?
						PLACE_IN_STATEMENT :
						PLACE_AFTER_WRITE;
		sql = is_skipped || piece.kind == IN_SQL ? rest : str_rest(sql, 1);
	}
	return place;
}

/* The same for a macro, which is read at most once from each place. */
static Place
read_macro(HookReader *reader, const Macro *macro, Place place)
{
	Place *end;

	Assert(place == PLACE_IN_STATEMENT || place == PLACE_AT_START);
	end = &reader->macro_ends[place][macro - reader->manifest->macros];
	if (*end == PLACE_NOT_READ)
	{
		/* A macro that calls itself finds this answer, and so is taken to write. */
		*end = PLACE_AFTER_WRITE;
		*end = read_template(reader, macro->code, macro_package(macro), place);
	}
	return *end;
}

/* Does the expression that begins here call a macro, perhaps after its package's name? */
static bool
calls_macro_at(const HookReading *reading, int position)
{
	ListCell *cell;

	for_each_from(cell, reading->mentions, reading->next_mention)
	{
		Mention *mention = lfirst(cell);

		if (mention->position > position + 2)
			break;
		if (mention->position >= position && mention->is_called &&
			(str_is(mention->name, "dispatch") ||
			 macros_named(reading->reader->graph, list_make1(mention)) != NIL))
			return true;
	}
	return false;
}

/*
 * Can the expression that begins here give the start of a statement that writes?  With
 * trusts_macros a call cannot, because read_calls will look into the macro.
 */
static bool
may_give_write(HookReading *reading, int position, bool trusts_macros)
{
	JinjaToken first = jinja_token(reading->tokens, position);
	ListCell *cell;

	if (first.kind == JINJA_STRING)
		return read_sql(reading, first.text, PLACE_AT_START) == PLACE_AFTER_WRITE ||
			   (str_trim(first.text).len == 0 &&
				jinja_token(reading->tokens, position + 1).kind == JINJA_SYMBOL &&
				!jinja_token_is(reading->tokens, position + 1, ")"));
	if (first.kind != JINJA_WORD)
		return !jinja_token_is(reading->tokens, position, ")");
	foreach(cell, reading->harmless_vars)
		if (str_is(first.text, lfirst(cell)))
			return false;
	return !trusts_macros || (choice_index(silent_functions, first.text) == NOT_FOUND &&
							  !calls_macro_at(reading, position));
}

/*
 * Looks at each expression in the tag that is run, or that may come out where a statement
 * starts.
 */
static bool
tag_may_give_write(HookReading *reading, int open, int close, bool is_output)
{
	JinjaTokens tokens = reading->tokens;
	bool starts_statement = is_output;

	if (is_output && may_give_write(reading, open + 1, true))
		return true;
	for (int at = open + 1; at < close; at++)
	{
		bool is_run = jinja_token_is(tokens, at, "run_query");
		bool is_returned =
			jinja_token_is(tokens, at, "return") && reading->called_at == PLACE_AT_START;

		CHECK_FOR_INTERRUPTS();
		starts_statement |= is_run || is_returned;
		if ((is_run || is_returned) && may_give_write(reading, at + 2, is_returned))
			return true;
		if (starts_statement &&
			(jinja_token_is(tokens, at, "else") || jinja_token_is(tokens, at, "or")) &&
			may_give_write(reading, at + 1, false))
			return true;
		if (tokens.items[at].kind == JINJA_STRING && str_has(tokens.items[at].text, ';') &&
			read_sql(reading, tokens.items[at].text, PLACE_IN_STATEMENT) == PLACE_AFTER_WRITE)
			return true;
	}
	return false;
}

/* Returns where the macros that the tag calls can end. */
static Place
read_calls(HookReading *reading, int close, Place place)
{
	HookReader *reader = reading->reader;
	Place end = place;

	for (; reading->next_mention < list_length(reading->mentions); reading->next_mention++)
	{
		Mention *mention = list_nth(reading->mentions, reading->next_mention);
		bool is_harmless = choice_index(harmless_builtins, mention->name) != NOT_FOUND;
		ListCell *cell;

		if (mention->position > close)
			break;
		if (str_is(mention->qualifier, "adapter") && !is_harmless)
			return PLACE_AFTER_WRITE;
		foreach(cell, macros_named(reader->graph, list_make1(mention)))
		{
			if (!is_builtin_macro(reader->manifest, lfirst(cell)))
				end = Max(end, read_macro(reader, lfirst(cell), place));
			else if (!is_harmless && (mention->is_called || mention->kind != MENTION_NAME))
				return PLACE_AFTER_WRITE;
		}
	}
	return end;
}

/* A variable is trusted from a harmless assignment until any other. */
static void
note_assignment(HookReading *reading, Str name, bool is_harmless)
{
	ListCell *cell;

	foreach(cell, reading->harmless_vars)
		if (!is_harmless && str_is(name, lfirst(cell)))
			reading->harmless_vars = foreach_delete_current(reading->harmless_vars, cell);
	if (is_harmless)
		reading->harmless_vars = lappend(reading->harmless_vars, str_to_cstring(name));
}

/* The text that a set or call block captures is read as statements of its own. */
static Place
read_block_tag(HookReading *reading, int open, Place place)
{
	JinjaTokens tokens = reading->tokens;
	Str keyword = jinja_token(tokens, open + 1).text;
	bool is_set = str_is(keyword, "set");
	bool captures = str_is(keyword, "call") ||
					(is_set && jinja_token(tokens, open + 3).kind == JINJA_CLOSE);
	JinjaBlock *block = reading->blocks ? llast(reading->blocks) : NULL;

	if (is_set)
		note_assignment(reading, jinja_token(tokens, open + 2).text,
						captures || (jinja_token(tokens, open + 4).kind == JINJA_STRING &&
									 !may_give_write(reading, open + 4, false)));
	if (captures || str_is(keyword, "if") || str_is(keyword, "for"))
	{
		block = palloc(sizeof(JinjaBlock));
		*block = (JinjaBlock){place, place};
		reading->blocks = lappend(reading->blocks, block);
		return captures ? PLACE_AT_START : place;
	}
	if (block && (str_is(keyword, "else") || str_is(keyword, "elif")))
	{
		block->latest_end = Max(block->latest_end, place);
		return block->entry;
	}
	if (block == NULL || !str_starts_with(keyword, str_from("end")))
		return place;
	reading->blocks = list_delete_last(reading->blocks);
	if (str_is(keyword, "endset") || str_is(keyword, "endcall"))
		return block->entry;
	return Max(block->latest_end, place);
}

/* Reads the tag between these two tokens, and returns the place after it. */
static Place
read_tag(HookReading *reading, int open, int close, Place place)
{
	bool is_output = str_starts_with(reading->tokens.items[open].text, str_from("{{"));
	bool returns = jinja_token_is(reading->tokens, open + 1, "return") ||
				   jinja_token_is(reading->tokens, open + 2, "return");
	Place calls_end;

	/* The line that defines a macro calls nothing. */
	if (jinja_token_is(reading->tokens, open + 1, "macro"))
	{
		while (reading->next_mention < list_length(reading->mentions) &&
			   ((Mention *) list_nth(reading->mentions, reading->next_mention))->position <
				   close)
			reading->next_mention++;
		return place;
	}
	if (tag_may_give_write(reading, open, close, is_output && place == PLACE_AT_START))
		return PLACE_AFTER_WRITE;

	/* What a macro gives is SQL only if the tag prints it or returns it. */
	if (returns)
		calls_end = read_calls(reading, close, reading->called_at);
	else
		calls_end = read_calls(reading, close, is_output ? place : PLACE_IN_STATEMENT);
	if (is_output || calls_end == PLACE_AFTER_WRITE)
		return Max(place, calls_end);
	return read_block_tag(reading, open, place);
}

/* Reads a hook or a macro from a place, and returns the place at its end. */
static Place
read_template(HookReader *reader, Str code, Str package, Place place)
{
	HookReading reading = {.reader = reader,
						   .tokens = jinja_tokens(code),
						   .called_at = place,
						   .trusts_quotes = true};
	JinjaTokens tokens = reading.tokens;

	check_stack_depth();
	reading.mentions = mentions_in_tokens(tokens, package);
	for (int at = 0; at < tokens.count && place != PLACE_AFTER_WRITE; at++)
	{
		int open = at;

		if (tokens.items[at].kind == JINJA_TEXT)
		{
			place = read_sql(&reading, tokens.items[at].text, place);
			continue;
		}
		while (at < tokens.count && tokens.items[at].kind != JINJA_CLOSE)
			at++;
		place = read_tag(&reading, open, at, place);
	}
	return place;
}

HookReader *
hook_reader_create(const Manifest *manifest, const MacroGraph *graph)
{
	HookReader *reader = palloc0(sizeof(HookReader));

	reader->manifest = manifest;
	reader->graph = graph;
	reader->macro_ends[PLACE_IN_STATEMENT] = alloc_array(Place, manifest->macro_count);
	reader->macro_ends[PLACE_AT_START] = alloc_array(Place, manifest->macro_count);
	return reader;
}

bool
hook_can_write(HookReader *reader, Str code, Str package)
{
	return read_template(reader, code, package, PLACE_AT_START) == PLACE_AFTER_WRITE;
}
