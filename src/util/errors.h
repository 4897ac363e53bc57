/*
 * errors.h
 *		Telling the caller what is wrong with an argument.
 */
#ifndef DBT_STATE_ERRORS_H
#define DBT_STATE_ERRORS_H

#include "util/strmap.h"

/* Tells our own errors, which never quote a row, from those of the user's queries. */
#define OWN_ERROR_DOMAIN "dbt_state"

#define bad_argument(...) \
	ereport_domain(ERROR, OWN_ERROR_DOMAIN, errcode(ERRCODE_INVALID_PARAMETER_VALUE), \
				   __VA_ARGS__)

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
