/*
 * spelling.c
 *		Checking a word against those that are allowed, and suggesting the one that was meant.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/varlena.h"

#include "util/spelling.h"

/* The distance is quadratic to compute, and nobody mistypes anything longer. */
#define MAX_TYPO_LENGTH 255
#define MAX_TYPO_DISTANCE 3

void
suggestion_consider(Suggestion *suggestion, Str candidate)
{
	Str word = suggestion->word;
	int tolerated = Min(MAX_TYPO_DISTANCE, Max(word.len, candidate.len) / 2);
	int distance = 0;

	CHECK_FOR_INTERRUPTS();
	if (word.len > MAX_TYPO_LENGTH || candidate.len > MAX_TYPO_LENGTH)
		return;
	if (!str_equal_nocase(word, candidate))
		distance = varstr_levenshtein_less_equal(word.data, word.len, candidate.data,
												 candidate.len, 1, 1, 1, tolerated, true);
	if (distance > tolerated || (suggestion->found && distance >= suggestion->distance))
		return;
	suggestion->best = candidate;
	suggestion->distance = distance;
	suggestion->found = true;
}

int
choice_index(Choices choices, Str word)
{
	for (int i = 0; choices[i]; i++)
		if (str_is(word, choices[i]))
			return i;
	return NOT_FOUND;
}

int
errhint_choices(Choices choices, const char *prefix, Str word)
{
	Suggestion suggestion = {.word = word};
	StringInfoData all;

	initStringInfo(&all);
	for (int i = 0; choices[i]; i++)
	{
		suggestion_consider(&suggestion, str_from(choices[i]));
		appendStringInfo(&all, "%s%s", i > 0 ? ", " : "", choices[i]);
	}
	if (suggestion.found)
		return errhint("Did you mean \"%s%.*s\"?", prefix, STR_ARGS(suggestion.best));
	return errhint("Use one of: %s.", all.data);
}

int
require_choice(const char *argument, Choices choices, Str word)
{
	Str trimmed = str_trim(word);

	for (int i = 0; choices[i]; i++)
		if (str_equal_nocase(trimmed, str_from(choices[i])))
			return i;
	bad_argument(errmsg("invalid value for %s: \"%.*s\"", argument, STR_ARGS(word)),
				 errhint_choices(choices, "", trimmed));
}
