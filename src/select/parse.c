/*
 * parse.c
 *		dbt's command-line selectors.
 *
 * White space separates the parts of a union, and commas those of an intersection.
 * Each part is a term:
 *
 *		[@] [[depth]+] [method[.key]:] value [+[depth]]
 *
 * Where dbt would take a slip of the pen for the name of a model, and so select
 * nothing, this raises an error.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "parser/scansup.h"

#include "select/methods.h"

const char *const indirect_mode_names[] = {"eager", "cautious", "buildable", "empty", NULL};

/* What dbt selects when it is given no --select. */
static const char *const default_terms[] = {
	"fqn:*", "source:*", "exposure:*", "metric:*", "semantic_model:*",
};

Selector *
make_group(SelectorKind kind, List *operands, IndirectMode indirect)
{
	Selector *group = palloc(sizeof(Selector));

	*group = (Selector){.kind = kind, .indirect = indirect, .operands = operands};
	return group;
}

/* Counts those that the text starts with. */
static int
count_digits(Str text)
{
	int count = 0;

	for (; count < text.len && isdigit((unsigned char) text.data[count]); count++)
		CHECK_FOR_INTERRUPTS();
	return count;
}

int
parse_depth(Str digits)
{
	int64 depth = 0;

	if (count_digits(digits) < digits.len)
		bad_argument(errmsg("invalid depth \"%.*s\" in selector", STR_ARGS(digits)));
	for (int i = 0; i < digits.len && depth < UNLIMITED_DEPTH; i++)
	{
		CHECK_FOR_INTERRUPTS();
		depth = depth * 10 + (digits.data[i] - '0');
	}
	return digits.len > 0 ? (int) Min(depth, UNLIMITED_DEPTH) : UNLIMITED_DEPTH;
}

static bool
has_extension(Str value, const char *extension)
{
	Str suffix = str_from(extension);

	return value.len >= suffix.len &&
		   str_equal_nocase(str_rest(value, value.len - suffix.len), suffix);
}

/* The method that dbt uses for a value which names none. */
static const char *
implied_method(Str value)
{
	if (str_has_any(value, PATH_SEPARATORS))
		return "path";
	if (has_extension(value, ".sql") || has_extension(value, ".py") ||
		has_extension(value, ".csv"))
		return "file";
	return "fqn";
}

bool
reads_as_fqn(Str value)
{
	return !str_has(value, ':') && strcmp(implied_method(value), "fqn") == 0;
}

void
set_term_method(Term *term, Str name)
{
	int dot = str_find(name, '.');

	term->method = find_method(str_slice(name, 0, dot));
	term->config_key = str_rest(name, Min(dot + 1, name.len));
}

/* dbt sees no method in a name with any other character, and selects nothing. */
static void
check_method_name(Str name)
{
	for (int i = 0; i < name.len; i++)
	{
		char c = name.data[i];

		CHECK_FOR_INTERRUPTS();
		if (!isalnum((unsigned char) c) && c != '_' && c != '.' && !IS_HIGHBIT_SET(c))
			bad_argument(
				errmsg("invalid selector method \"%.*s\"", STR_ARGS(name)),
				errdetail(
					"Outside selectors.yml, a method has only letters, digits, underscores and dots."));
	}
}

void
check_term(const Term *term, Str text)
{
	if (term->value.len == 0)
		bad_argument(errmsg("selector term \"%.*s\" has no value", STR_ARGS(text)),
					 errhint("A term has no spaces, as in \"+tag:nightly+\"."));
	if (term->childrens_parents && term->children_depth != 0)
		bad_argument(
			errmsg("selector term \"%.*s\" has both the \"@\" prefix and the \"+\" suffix",
				   STR_ARGS(text)),
			errhint("\"@\" selects all descendants already."));
}

/* Returns what is left of the text without its graph operators. */
static Str
parse_operators(Term *term, Str text)
{
	int digits;
	int plus;

	term->childrens_parents = str_starts_with(text, str_from("@"));
	if (term->childrens_parents)
		text = str_rest(text, 1);

	digits = count_digits(text);
	if (digits < text.len && text.data[digits] == '+')
	{
		term->parents_depth = parse_depth(str_slice(text, 0, digits));
		text = str_rest(text, digits + 1);
	}

	plus = str_find_last(text, "+");
	if (plus >= 0 && count_digits(str_rest(text, plus + 1)) == text.len - plus - 1)
	{
		term->children_depth = parse_depth(str_rest(text, plus + 1));

		/* "+0" reaches nothing, yet dbt refuses it after "@".  So must check_term. */
		if (term->childrens_parents && term->children_depth == 0)
			term->children_depth = 1;
		text.len = plus;
	}
	return text;
}

Selector *
parse_term(Str text, IndirectMode indirect)
{
	Selector *selector = make_group(SELECTOR_TERM, NIL, indirect);
	Term *term = &selector->term;
	Str body = parse_operators(term, text);
	Str name = str_slice(body, 0, str_find(body, ':'));

	if (name.len < body.len && !str_has(name, '/'))
	{
		check_method_name(name);
		term->value = str_rest(body, name.len + 1);
	}
	else
	{
		name = str_from(implied_method(body));
		term->value = body;
	}
	set_term_method(term, name);
	term->typed_value = json_of_str(term->value);
	check_term(term, text);
	return selector;
}

/* Takes one word of a selector, which is not empty. */
static Selector *
parse_intersection(Str text, IndirectMode indirect)
{
	Selector *intersection = make_group(SELECTOR_INTERSECTION, NIL, indirect);
	Str *parts;
	int count = str_split(text, ",", &parts);

	if (text.data[0] == '"' || text.data[0] == '\'')
		bad_argument(errmsg("selector term %.*s starts with a quotation mark", STR_ARGS(text)),
					 errhint("Leave out the quotes that a shell would remove."));
	if (text.data[0] == '-')
		bad_argument(
			errmsg("selector term \"%.*s\" is a command-line option", STR_ARGS(text)),
			errhint(
				"Pass only what follows --select as \"selector\", and what follows --exclude as \"exclude\"."));

	intersection->text = text;
	for (int i = 0; i < count; i++)
	{
		Selector *term;

		CHECK_FOR_INTERRUPTS();
		if (parts[i].len == 0)
			bad_argument(
				errmsg("selector term \"%.*s\" has a comma with nothing on one side",
					   STR_ARGS(text)),
				errhint(
					"Write \"a,b\" for what is in both, or \"a b\" for what is in either."));
		term = parse_term(parts[i], indirect);
		term->text = parts[i];
		intersection->operands = lappend(intersection->operands, term);
	}
	return intersection;
}

/* The bytes of white space that the text starts with, as a paste may bring it along. */
static int
separator_length(const char *text)
{
	static const char *const pasted[] = {
		"\\\n",			"\\\r\n", /* a shell's line continuation */
		"\xC2\xA0",				  /* no-break space */
		"\xE3\x80\x80",			  /* ideographic space */
		"\xEF\xBB\xBF",			  /* byte order mark */
	};

	for (Size i = 0; i < lengthof(pasted); i++)
		if (strncmp(text, pasted[i], strlen(pasted[i])) == 0 &&
			(!IS_HIGHBIT_SET(*text) || GetDatabaseEncoding() == PG_UTF8))
			return (int) strlen(pasted[i]);
	return scanner_isspace(*text) ? 1 : 0;
}

/* The argument's name is for errors.  Empty text gives a union of nothing. */
static Selector *
parse_union(const char *argument, const char *text, IndirectMode indirect)
{
	List *operands = NIL;

	if (strlen(text) > (Size) MAX_SELECTOR_BYTES)
		bad_argument(errmsg("%s is too long", argument),
					 errdetail("It has %zu bytes, and the limit is %d.", strlen(text),
							   MAX_SELECTOR_BYTES));

	while (*text)
	{
		Str word = {text, 0};

		for (; *text && separator_length(text) == 0; text++)
			word.len++;
		if (word.len > 0)
			operands = lappend(operands, parse_intersection(word, indirect));
		text += separator_length(text);
	}
	return make_group(SELECTOR_UNION, operands, indirect);
}

Selector *
parse_selection(const char *select, const char *exclude, IndirectMode indirect)
{
	Selector *included = parse_union("selector", select ? select : "", indirect);
	Selector *excluded = parse_union("exclude", exclude ? exclude : "", indirect);

	if (select && included->operands == NIL)
		bad_argument(errmsg("selector is empty"),
					 errhint("Pass NULL for what dbt selects with no --select."));
	for (Size i = 0; select == NULL && i < lengthof(default_terms); i++)
		included->operands =
			lappend(included->operands, parse_term(str_from(default_terms[i]), indirect));

	return make_group(SELECTOR_DIFFERENCE, list_make2(included, excluded), INDIRECT_EAGER);
}
