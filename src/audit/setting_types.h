/*
 * setting_types.h
 *		The kinds of value that an audit's config holds, and how each is checked.
 */
#ifndef DBT_STATE_AUDIT_SETTING_TYPES_H
#define DBT_STATE_AUDIT_SETTING_TYPES_H

#include "artifact/node.h"
#include "util/spelling.h"

typedef enum SettingType
{
	SETTING_COUNT,			/* a whole number from 1 */
	SETTING_AMOUNT,			/* a number from 0 */
	SETTING_PERCENT,		/* a number from 0 to 100 */
	SETTING_WORDS,			/* a list of strings, or one */
	SETTING_WORD_LISTS,		/* a list of such lists, none of them empty */
	SETTING_RESOURCE_TYPES, /* words that name resource types */
	SETTING_PATTERNS		/* an object of regular expressions */
} SettingType;

typedef struct RuleSetting
{
	const char *name;
	SettingType type;
	const char *default_value; /* as JSON */
} RuleSetting;

/* Raises unless the value is of that type.  The field is its place in the config. */
extern void check_setting(const Identity *identity, const char *field, Json value,
						  SettingType type);

/* Raises, with a suggestion, if the object has another key.  The field is "" for the top. */
extern void refuse_unknown_keys(const Identity *identity, const char *field, Json object,
								Choices keys);

/* Checks a SETTING_WORDS, which may be unset, and returns trimmed C strings. */
extern List *read_words(const Identity *identity, const char *field, Json value);

/* These read a value that check_setting has passed.  The words are trimmed C strings. */
extern double number_of(Json value);
extern List *words_of(Json value);
extern NodeKinds node_kinds_of(Json value);

/* Takes one member of a SETTING_PATTERNS.  As with ~, it may match anywhere in the text. */
extern bool matches_pattern(Json pattern, Str text);

#endif
