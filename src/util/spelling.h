/*
 * spelling.h
 *		Checking a word against those that are allowed, and suggesting the one that was meant.
 */
#ifndef DBT_STATE_SPELLING_H
#define DBT_STATE_SPELLING_H

#include "util/errors.h"
#include "util/strmap.h"

/* Collects the candidate nearest to a word, if any is near enough to be a typo of it. */
typedef struct Suggestion
{
	Str word;
	Str best;
	int distance;
	bool found;
} Suggestion;

extern void suggestion_consider(Suggestion *suggestion, Str candidate);

/* The accepted words of an argument, as a NULL-terminated array. */
typedef const char *const *Choices;

extern int choice_index(Choices choices, Str word);

/* For use inside ereport: names the nearest choice, or else all of them. */
extern int errhint_choices(Choices choices, const char *prefix, Str word);

/* The index of a word that must be one of the choices, in any case. */
extern int require_choice(const char *argument, Choices choices, Str word);

#endif
