/*
 * selector.h
 *		A selector as a tree, from dbt's command-line syntax or from selectors.yml.
 */
#ifndef DBT_STATE_SELECTOR_H
#define DBT_STATE_SELECTOR_H

#include "nodes/pg_list.h"

#include "artifact/artifact.h"
#include "util/spelling.h"

/* Linux passes no longer argument to dbt itself. */
#define MAX_SELECTOR_BYTES (128 * 1024)

/* Of the unions, intersections, excludes and references in selectors.yml. */
#define MAX_SELECTOR_NESTING 100

#define UNLIMITED_DEPTH PG_INT32_MAX

typedef enum IndirectMode
{
	INDIRECT_EAGER,
	INDIRECT_CAUTIOUS,
	INDIRECT_BUILDABLE,
	INDIRECT_EMPTY
} IndirectMode;

/* By IndirectMode, and ending in NULL. */
extern const char *const indirect_mode_names[];

/* One method with its value and graph operators, such as 2+tag:nightly+. */
typedef struct Term
{
	const struct Method *method;
	Str config_key; /* what follows the method's name and a dot */
	Str value;
	Json typed_value;		/* YAML can give a number or a boolean */
	bool childrens_parents; /* the "@" operator */
	int parents_depth;		/* in edges: 0 for no "+", or UNLIMITED_DEPTH */
	int children_depth;
} Term;

typedef enum SelectorKind
{
	SELECTOR_TERM,
	SELECTOR_UNION,
	SELECTOR_INTERSECTION,
	SELECTOR_DIFFERENCE /* the first operand less the second */
} SelectorKind;

typedef struct Selector
{
	SelectorKind kind;
	IndirectMode indirect;
	Str text;		/* as the caller typed it; empty if they did not */
	Term term;		/* only for SELECTOR_TERM */
	List *operands; /* Selectors, for the other kinds */
} Selector;

/*
 * Parses --select and --exclude, each of which may be NULL. Raises on bad syntax or an unknown
 * method.  A method's value is checked only when it is evaluated.
 */
extern Selector *parse_selection(const char *select, const char *exclude,
								 IndirectMode indirect);

/* Parses one term, such as 2+tag:nightly+. The result points into the text. */
extern Selector *parse_term(Str text, IndirectMode indirect);

/* With SELECTOR_TERM and no operands, the caller goes on to fill in the term. */
extern Selector *make_group(SelectorKind kind, List *operands, IndirectMode indirect);

/* Takes "method" or "method.key".  Raises if there is no such method. */
extern void set_term_method(Term *term, Str name);

/*
 * Raises if the term has no value, or both "@" and a "+" suffix.  The text is for the message.
 */
extern void check_term(const Term *term, Str text);

/* Reads the number beside a "+".  No digits mean UNLIMITED_DEPTH. Raises on anything else. */
extern int parse_depth(Str digits);

/* Would dbt take this value for an fqn if no method stood before it? */
extern bool reads_as_fqn(Str value);

/* Parses a named selector of the manifest.  The identity names it in errors. */
extern Selector *parse_definition(const Identity *identity, Json definition,
								  IndirectMode indirect);

/* Raises if this level is beyond MAX_SELECTOR_NESTING, or the stack is too deep. */
extern void check_nesting(int nesting);

#endif
