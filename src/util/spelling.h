/*
 * spelling.h
 *		Checking a word against those that are allowed, and suggesting the one that was meant.
 */
#ifndef DBT_STATE_SPELLING_H
#define DBT_STATE_SPELLING_H

#include "util/errors.h"
#include "util/strmap.h"

/*
 * Finds the candidate nearest to a word, if any is near enough to be what was meant.  Set the
 * word, zero the rest, and pass each candidate to suggestion_consider.
 */
typedef struct Suggestion
{
	Str word;
	Str best;	  /* only if found */
	int distance; /* the edits between the two; 0 if they differ at most in case */
	bool found;
} Suggestion;

/* The candidate is not copied.  Of two that are equally near, the first is kept. */
extern void suggestion_consider(Suggestion *suggestion, Str candidate);

/* The accepted words of an argument, as a NULL-terminated array. */
typedef const char *const *Choices;

/* The index of the choice that is exactly this word, or NOT_FOUND. */
extern int choice_index(Choices choices, Str word);

/*
 * For use inside ereport: suggests the nearest choice with the prefix before it, or else lists
 * all the choices.
 */
extern int errhint_choices(Choices choices, const char *prefix, Str word);

/*
 * The index of a choice, whatever the word's case and the spaces around it.  If it is none of
 * them, this raises an error that names the argument.
 */
extern int require_choice(const char *argument, Choices choices, Str word);

#endif
