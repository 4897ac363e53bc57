/*
 * mentions.c
 *		All that a piece of Jinja names, in every branch.
 *
 * Nothing is evaluated, so a local variable counts as a mention of the macro that has its
 * name.  That can find too much, but never too little.
 */
#include "postgres.h"

#include "artifact/jinja.h"
#include "artifact/mentions.h"
#include "util/spelling.h"
#include "util/words.h"

#define NO_NAME ((Str){"", 0})

/*
 * How far into a call's arguments "this" is looked for.  That is enough for a database, a
 * schema and an identifier, and keeps nested calls from taking quadratic time.
 */
#define MAX_TOKENS_SEARCHED_FOR_THIS 32

typedef struct MentionScan
{
	JinjaTokens tokens;
	Str package;
	StrMap *parameters;	 /* of the macro that the tokens define; NULL if they define none */
	bool has_if;		 /* in any tag */
	bool tag_may_decide; /* for the tag that is being read */
	const char *counted; /* how far the lines have been counted */
	int line;
	List *mentions;
} MentionScan;

Mention *
make_mention(MentionKind kind, Str name, Str package)
{
	Mention *mention = palloc(sizeof(Mention));

	*mention = (Mention){.kind = kind,
						 .name = name,
						 .qualifier = NO_NAME,
						 .member = NO_NAME,
						 .package = package};
	return mention;
}

/* The positions must come in rising order. */
static int
line_of(MentionScan *scan, int position)
{
	for (; scan->counted < scan->tokens.items[position].text.data; scan->counted++)
		scan->line += *scan->counted == '\n';
	return scan->line;
}

static Mention *
add_mention(MentionScan *scan, MentionKind kind, Str name, int position)
{
	Mention *mention = make_mention(kind, name, scan->package);

	mention->position = position;
	mention->line = line_of(scan, position);
	mention->may_decide = scan->tag_may_decide;
	scan->mentions = lappend(scan->mentions, mention);
	return mention;
}

/*
 * How an argument that is no plain string is sure to start: 'rate_' ~ x gives "rate_".  It is
 * empty if nothing is sure.
 */
static Str
known_prefix(JinjaTokens tokens, int start)
{
	int at = start + 1;

	if (jinja_token(tokens, start).kind != JINJA_STRING)
		return NO_NAME;
	while ((jinja_token_is(tokens, at, "~") || jinja_token_is(tokens, at, "+") ||
			jinja_token_is(tokens, at, ".")) &&
		   (jinja_token(tokens, at + 1).kind == JINJA_WORD ||
			jinja_token(tokens, at + 1).kind == JINJA_STRING))
	{
		CHECK_FOR_INTERRUPTS();
		at += 2;
	}

	/* Anything more, such as a filter or an inline "if", may replace the start. */
	if (jinja_token_is(tokens, at, ",") ||
		jinja_token(tokens, at).depth < tokens.items[start].depth)
		return tokens.items[start].text;
	return NO_NAME;
}

static bool
is_plain_string(JinjaTokens tokens, int start)
{
	JinjaToken first = jinja_token(tokens, start);

	return first.kind == JINJA_STRING && (jinja_token_is(tokens, start + 1, ",") ||
										  jinja_token(tokens, start + 1).depth < first.depth);
}

/*
 * Adds a mention of the name that the first argument after a bracket gives.  It has one kind if
 * that is a plain string, and the other if it is computed.
 */
static void
add_argument(MentionScan *scan, int bracket, MentionKind if_plain, MentionKind if_computed)
{
	JinjaTokens tokens = scan->tokens;
	int start = bracket + 1;

	if (jinja_token_is(tokens, start + 1, "=") &&
		(jinja_token_is(tokens, start, "macro_name") ||
		 jinja_token_is(tokens, start, "var_name")))
		start += 2;
	if (is_plain_string(tokens, start))
		add_mention(scan, if_plain, tokens.items[start].text, bracket - 1);
	else
		add_mention(scan, if_computed, known_prefix(tokens, start), bracket - 1);
}

/* Is the word at this position followed by ".method("? */
static bool
calls_method(JinjaTokens tokens, int at, const char *method)
{
	return jinja_token_is(tokens, at + 1, ".") && jinja_token_is(tokens, at + 2, method) &&
		   jinja_token_is(tokens, at + 3, "(");
}

/* Reads what follows the word "var".  If that is passed on as a value, it may read any var. */
static void
scan_var(MentionScan *scan, int at)
{
	if (jinja_token_is(scan->tokens, at + 1, "("))
		add_argument(scan, at + 1, MENTION_VAR, MENTION_COMPUTED_VAR);
	else if (calls_method(scan->tokens, at, "has_var"))
		add_argument(scan, at + 3, MENTION_VAR, MENTION_COMPUTED_VAR);
	else
		add_mention(scan, MENTION_COMPUTED_VAR, NO_NAME, at);
}

/* dbt's "context" is a dictionary of every macro and package. */
static void
scan_context(MentionScan *scan, int at)
{
	if (jinja_token_is(scan->tokens, at + 1, "["))
		add_argument(scan, at + 1, MENTION_NAME, MENTION_COMPUTED_MACRO);
	else if (calls_method(scan->tokens, at, "get"))
		add_argument(scan, at + 3, MENTION_NAME, MENTION_COMPUTED_MACRO);
	else if (!jinja_token_is(scan->tokens, at + 1, ".") &&
			 !jinja_token_is(scan->tokens, at - 1, "in"))
		add_mention(scan, MENTION_COMPUTED_MACRO, NO_NAME, at);
}

/* Filters, keywords of arguments, and names that are being defined refer to nothing. */
static bool
is_reference(JinjaTokens tokens, int at)
{
	if (jinja_token_is(tokens, at - 1, "|") || jinja_token_is(tokens, at + 1, "="))
		return false;
	if (jinja_token_is(tokens, at - 2, "{%") &&
		(jinja_token_is(tokens, at - 1, "macro") || jinja_token_is(tokens, at - 1, "test") ||
		 jinja_token_is(tokens, at - 1, "materialization") ||
		 jinja_token_is(tokens, at - 1, "for")))
		return false;
	return !jinja_token_is(tokens, at - 1, "{%");
}

/* Looks for the word "this" in the call that opens at the bracket. */
static bool
has_this_among_arguments(JinjaTokens tokens, int bracket)
{
	int end = Min(tokens.count, bracket + MAX_TOKENS_SEARCHED_FOR_THIS);

	for (int at = bracket; at < end && tokens.items[at].depth >= tokens.items[bracket].depth;
		 at++)
		if (jinja_token_is(tokens, at, "this"))
			return true;
	return false;
}

/* Adds the mention of a name, and for var, context and dispatch also that of their argument. */
static void
scan_word(MentionScan *scan, int at)
{
	JinjaTokens tokens = scan->tokens;
	Str name = tokens.items[at].text;
	Str qualifier = NO_NAME;
	Mention *mention;

	if (!is_reference(tokens, at))
		return;
	if (jinja_token_is(tokens, at - 1, "."))
	{
		if (!jinja_token_is(tokens, at - 2, "context"))
			qualifier = jinja_token(tokens, at - 2).text;
	}
	else if (scan->parameters && strmap_get(scan->parameters, name) != NOT_FOUND)
		return;

	mention = add_mention(scan, MENTION_NAME, name, at);
	mention->qualifier = qualifier;
	mention->is_called = jinja_token_is(tokens, at + 1, "(");
	mention->takes_this = mention->is_called && has_this_among_arguments(tokens, at + 1);
	if (jinja_token_is(tokens, at + 1, ".") ||
		(((str_is(name, "env_var") && mention->is_called) ||
		  (str_is(name, "target") && jinja_token_is(tokens, at + 1, "["))) &&
		 is_plain_string(tokens, at + 2)))
		mention->member = jinja_token(tokens, at + 2).text;

	if (str_is(name, "var") && (qualifier.len == 0 || str_is(qualifier, "builtins")))
		scan_var(scan, at);
	else if (str_is(name, "context") && qualifier.len == 0)
		scan_context(scan, at);
	else if (str_is(name, "dispatch") && mention->is_called)
		add_argument(scan, at + 1, MENTION_DISPATCH, MENTION_COMPUTED_MACRO);
}

/* Only the escapes that decide where an inner string or word ends are undone. */
static Str
unescape(Str text)
{
	StringInfoData plain;

	if (!str_has(text, '\\'))
		return text;
	initStringInfo(&plain);
	for (int at = 0; at < text.len; at++)
	{
		char c = text.data[at];

		CHECK_FOR_INTERRUPTS();
		if (c == '\\' && at + 1 < text.len)
		{
			c = text.data[++at];
			if (c == 'n' || c == 't' || c == 'r')
				c = ' ';
		}
		appendStringInfoChar(&plain, c);
	}
	return str_of_buffer(&plain);
}

/* A string may be rendered in its turn, as a hook is. */
static void
scan_string(MentionScan *scan, int at)
{
	Str text = scan->tokens.items[at].text;
	ListCell *cell;

	if (!has_jinja(text))
		return;
	foreach(cell, mentions_in_text(unescape(text), scan->package))
	{
		Mention *mention = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		mention->position = at;
		mention->line = line_of(scan, at);
		scan->mentions = lappend(scan->mentions, mention);
	}
}

/* Could the tag that opens here choose a branch?  A "set" counts if an "if" may read it. */
static bool
tag_may_decide(const MentionScan *scan, int open)
{
	JinjaTokens tokens = scan->tokens;

	for (int at = open + 1; at < tokens.count && tokens.items[at].kind != JINJA_CLOSE; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (jinja_token_is(tokens, at, "if") || jinja_token_is(tokens, at, "elif"))
			return true;
	}
	return scan->has_if && jinja_token_is(tokens, open + 1, "set");
}

static List *
scan_tokens(MentionScan *scan)
{
	check_stack_depth();
	scan->counted = scan->tokens.start;
	scan->line = 1;
	for (int at = 0; at < scan->tokens.count && !scan->has_if; at++)
		scan->has_if = jinja_token_is(scan->tokens, at, "if");
	for (int at = 0; at < scan->tokens.count; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (scan->tokens.items[at].kind == JINJA_OPEN)
			scan->tag_may_decide = tag_may_decide(scan, at);
		else if (scan->tokens.items[at].kind == JINJA_WORD)
			scan_word(scan, at);
		else if (scan->tokens.items[at].kind == JINJA_STRING)
			scan_string(scan, at);
	}
	return scan->mentions;
}

List *
mentions_in_tokens(JinjaTokens tokens, Str package)
{
	return scan_tokens(&(MentionScan){.tokens = tokens, .package = package});
}

List *
mentions_in_text(Str code, Str package)
{
	JinjaTokens tokens;
	List *mentions;

	if (!has_jinja(code))
		return NIL;
	tokens = jinja_tokens(code);
	mentions = mentions_in_tokens(tokens, package);
	pfree(tokens.items);
	return mentions;
}

List *
mentions_in_json(Json value, Str package)
{
	List *mentions = mentions_in_text(json_str(value), package);

	check_stack_depth();
	foreach_json(item, value)
		if (item.value.kind & (JK_STRING | JK_CONTAINER))
			mentions = list_concat(mentions, mentions_in_json(item.value, package));
	return mentions;
}

/* Appends a mention for each unique_id in a depends_on.macros. */
static List *
append_listed(List *mentions, Json ids, Str package)
{
	foreach_json(id, ids)
		mentions = lappend(mentions, make_mention(MENTION_LISTED, json_str(id.value), package));
	return mentions;
}

/* The names in "{% macro m(a, b=1) %}", which hide any macro that has the same. */
static StrMap *
parameters_of(JinjaTokens tokens)
{
	StrMap *parameters = strmap_create(4);
	int at = 3;

	if (!jinja_token_is(tokens, 0, "{%") || !jinja_token_is(tokens, at, "(") ||
		!(jinja_token_is(tokens, 1, "macro") || jinja_token_is(tokens, 1, "test")))
		return parameters;
	do
	{
		/* In m(rate=rate), the default is the macro. */
		Str name = jinja_token(tokens, at + 1).text;

		if (!jinja_token_is(tokens, at + 2, "=") ||
			!str_equal(jinja_token(tokens, at + 3).text, name))
			strmap_add(parameters, name, 0);
		at = jinja_argument_end(tokens, at + 1);
	} while (jinja_token_is(tokens, at, ","));
	return parameters;
}

static List *
held_by(List *mentions, const char *holder)
{
	ListCell *cell;

	foreach(cell, mentions)
		((Mention *) lfirst(cell))->holder = holder;
	return mentions;
}

List *
mentions_of_var(Str name, Str code, Str package)
{
	return held_by(mentions_in_text(code, package),
				   psprintf("the var \"%.*s\"", STR_ARGS(name)));
}

List *
mentions_of_macro(const Macro *macro)
{
	MentionScan scan = {.tokens = jinja_tokens(macro->code), .package = macro_package(macro)};
	List *mentions;

	scan.parameters = parameters_of(scan.tokens);
	mentions =
		held_by(scan_tokens(&scan), psprintf("the macro \"%.*s.%.*s\"", STR_ARGS(scan.package),
											 STR_ARGS(macro_name(macro))));
	pfree(scan.tokens.items);
	return append_listed(mentions, macro_callee_ids(macro), scan.package);
}

/* dbt renders an argument of a test that reads var('x') as if it had braces around it. */
static List *
mentions_in_test_arguments(Json value, Str package)
{
	static const char *const bare_calls[] = {"var", "env_var", "ref", "source", NULL};
	Str text = json_str(value);
	Str callee = str_slice(text, 0, str_find(text, '('));
	List *mentions = NIL;

	check_stack_depth();
	foreach_json(item, value)
		mentions = list_concat(mentions, mentions_in_test_arguments(item.value, package));
	if (callee.len < text.len && choice_index(bare_calls, str_trim(callee)) != NOT_FOUND)
		text = str_from(psprintf("{{ %.*s }}", STR_ARGS(text)));
	return list_concat(mentions, mentions_in_text(text, package));
}

List *
mentions_in_code(const DbtNode *node)
{
	Str package = node_str(node, FIELD_PACKAGE_NAME);
	List *mentions = mentions_in_text(node_str(node, FIELD_RAW_CODE), package);

	mentions = list_concat(
		mentions, mentions_in_test_arguments(
					  json_get(node_field(node, FIELD_TEST_METADATA), "kwargs"), package));
	mentions =
		list_concat(mentions, mentions_in_json(node_field(node, FIELD_OVERLOADS), package));
	return append_listed(mentions, node_member(node, FIELD_DEPENDS_ON, "macros", JK_ARRAY),
						 package);
}

List *
mentions_in_hooks(const DbtNode *node)
{
	return mentions_in_json(node_field(node, FIELD_CONFIG), node_str(node, FIELD_PACKAGE_NAME));
}

List *
mentions_in_node(const DbtNode *node)
{
	return list_concat(mentions_in_code(node), mentions_in_hooks(node));
}

List *
mentions_in_configs(const DbtNode *node)
{
	return mentions_in_json(node_field(node, FIELD_UNRENDERED_CONFIG),
							node_str(node, FIELD_PACKAGE_NAME));
}

char *
describe_mention(const Mention *mention)
{
	StringInfoData text;

	initStringInfo(&text);
	if (mention->qualifier.len > 0 && is_word_character(mention->qualifier.data[0]))
		appendStringInfo(&text, "%.*s.", STR_ARGS(mention->qualifier));
	if (mention->kind == MENTION_VAR || mention->kind == MENTION_COMPUTED_VAR)
		appendStringInfo(&text, "var('%.*s')", STR_ARGS(mention->name));
	else if (str_is(mention->name, "env_var") && mention->member.len > 0)
		appendStringInfo(&text, "env_var('%.*s')", STR_ARGS(mention->member));
	else if (!mention->is_called && mention->member.len > 0)
		appendStringInfo(&text, "%.*s.%.*s", STR_ARGS(mention->name),
						 STR_ARGS(mention->member));
	else
		str_append(&text, mention->name);

	if (mention->holder)
		appendStringInfo(&text, " in %s", mention->holder);
	else if (mention->line > 0)
		appendStringInfo(&text, " on line %d", mention->line);
	return text.data;
}

bool
may_read_var(const Mention *mention, Str name)
{
	CHECK_FOR_INTERRUPTS();
	if (mention->kind == MENTION_COMPUTED_VAR)
		return str_starts_with(name, mention->name);
	return mention->kind == MENTION_VAR && str_equal(mention->name, name);
}

bool
is_call(const Mention *mention)
{
	return mention->is_called || mention->kind == MENTION_DISPATCH ||
		   mention->kind == MENTION_LISTED;
}

bool
is_global_named(const Mention *mention, const char *const *names)
{
	return mention->kind == MENTION_NAME && mention->qualifier.len == 0 &&
		   choice_index(names, mention->name) != NOT_FOUND;
}
