/*
 * setting_types.c
 *		The kinds of value that an audit's config holds, and how each is checked.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "regex/regex.h"

#include "audit/setting_types.h"
#include "util/alloc.h"

/* Far beyond any use, and small enough for an int and for an interval of days. */
#define MAX_NUMBER 1000000

static const char *const resource_types[] = {
	"model",	   "seed",	   "snapshot", "source", "exposure",  "metric", "semantic_model",
	"saved_query", "function", "analysis", "test",	 "unit_test", NULL};

double
number_of(Json value)
{
	Assert(value.kind == JK_NUMBER);
	return DatumGetFloat8(
		DirectFunctionCall1(numeric_float8_no_overflow, PointerGetDatum(value.data)));
}

List *
words_of(Json value)
{
	List *words = json_words(value);
	ListCell *cell;

	foreach(cell, words)
		lfirst(cell) = str_to_cstring(str_trim(str_from(lfirst(cell))));
	return words;
}

NodeKinds
node_kinds_of(Json value)
{
	NodeKinds kinds = 0;
	ListCell *cell;

	foreach(cell, words_of(value))
	{
		int type = require_choice("resource_types", resource_types, str_from(lfirst(cell)));

		kinds |= resource_type_kinds(str_from(resource_types[type]));
	}
	return kinds;
}

bool
matches_pattern(Json pattern, Str text)
{
	return DatumGetBool(DirectFunctionCall2Coll(textregexeq, DEFAULT_COLLATION_OID,
												str_to_datum(text),
												str_to_datum(json_str(pattern))));
}

void
refuse_unknown_keys(const Identity *identity, const char *field, Json object, Choices keys)
{
	foreach_json(member, object)
		if (choice_index(keys, member.key) == NOT_FOUND)
			bad_argument(errmsg("unknown setting \"%.*s\" in %s", STR_ARGS(member.key),
								field[0] ? describe_field(identity, str_from(field)) :
										   identity->argument),
						 errhint_choices(keys, "", member.key));
}

List *
read_words(const Identity *identity, const char *field, Json value)
{
	List *words;
	ListCell *cell;

	/* YAML reads a tag such as 2024 as a number. */
	check_json(identity, field, value, JK_STRING | JK_ARRAY);
	words = words_of(require_each(identity, field, value, JK_STRING | JK_NUMBER));
	foreach(cell, words)
		if (*(char *) lfirst(cell) == '\0')
			bad_argument(errmsg("%s must not hold an empty string",
								describe_field(identity, str_from(field))));
	return words;
}

/* Raises unless the value is a number from least to most. */
static void
check_range(const Identity *identity, const char *field, Json value, int least, int most)
{
	double number = number_of(require_json(identity, field, value, JK_NUMBER));

	if (number < least || number > most)
		bad_argument(errmsg("%s must be between %d and %d",
							describe_field(identity, str_from(field)), least, most));
}

/*
 * Raises unless it is a regular expression.  Compiling it here lets the error name the setting,
 * and catches a mistake that no node would get to.
 */
static void
check_pattern(const Identity *identity, const char *field, Str pattern)
{
	pg_wchar *characters = alloc_array(pg_wchar, pattern.len + 1);
	int length = pg_mb2wchar_with_len(pattern.data, characters, pattern.len);
	char message[100];
	regex_t compiled;
	int status = pg_regcomp(&compiled, characters, length, REG_ADVANCED, DEFAULT_COLLATION_OID);

	if (status == REG_OKAY)
	{
		pg_regfree(&compiled);
		return;
	}
	CHECK_FOR_INTERRUPTS();
	pg_regerror(status, &compiled, message, sizeof(message));
	bad_argument(errmsg("\"%.*s\" in %s is not a regular expression: %s", STR_ARGS(pattern),
						describe_field(identity, str_from(field)), message));
}

void
check_setting(const Identity *identity, const char *field, Json value, SettingType type)
{
	switch (type)
	{
		case SETTING_COUNT:
			check_range(identity, field, value, 1, MAX_NUMBER);
			if (number_of(value) != floor(number_of(value)))
				bad_argument(errmsg("%s must be a whole number",
									describe_field(identity, str_from(field))));
			break;
		case SETTING_AMOUNT:
			check_range(identity, field, value, 0, MAX_NUMBER);
			break;
		case SETTING_PERCENT:
			check_range(identity, field, value, 0, 100);
			break;
		case SETTING_WORDS:
			read_words(identity, field, value);
			break;
		case SETTING_WORD_LISTS:
			foreach_json(list, require_json(identity, field, value, JK_ARRAY))
				if (read_words(identity, psprintf("%s[%d]", field, list.index), list.value) ==
					NIL)
					bad_argument(errmsg("%s must not hold an empty list",
										describe_field(identity, str_from(field))));
			break;
		case SETTING_RESOURCE_TYPES:
			read_words(identity, field, value);

			/* With no type, the rule would examine nothing and read as clean. */
			if (node_kinds_of(value) == 0)
				bad_argument(
					errmsg("%s must not be empty", describe_field(identity, str_from(field))));
			break;
		case SETTING_PATTERNS:
			require_json(identity, field, value, JK_OBJECT);
			foreach_json(pattern, require_each(identity, field, value, JK_STRING))
				check_pattern(identity, field, json_str(pattern.value));
			break;
	}
}
