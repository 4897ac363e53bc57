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

extern const char *const indirect_mode_names[];

/* One method with its value and graph operators, such as 2+tag:nightly+. */
typedef struct Term
{
	const struct Method *method;
	Str config_key; /* what follows the method's name and a dot */
	Str value;
	Json typed_value; /* YAML can give a number or a boolean */
	bool childrens_parents;
	int parents_depth;
	int children_depth;
} Term;

typedef enum SelectorKind
{
	SELECTOR_TERM,
	SELECTOR_UNION,
	SELECTOR_INTERSECTION,
	SELECTOR_DIFFERENCE
} SelectorKind;

typedef struct Selector
{
	SelectorKind kind;
	IndirectMode indirect;
	Str text; /* as the caller typed it; empty if they did not */
	Term term;
	List *operands;
} Selector;

/* parse.c */
extern Selector *parse_selection(const char *select, const char *exclude,
								 IndirectMode indirect);
extern Selector *parse_term(Str text, IndirectMode indirect);
extern Selector *make_group(SelectorKind kind, List *operands, IndirectMode indirect);
extern void set_term_method(Term *term, Str name);
extern void check_term(const Term *term, Str text);
extern int parse_depth(Str digits);
extern bool reads_as_fqn(Str value);

/* definition.c */
extern Selector *parse_definition(const Identity *identity, Json definition,
								  IndirectMode indirect);
extern void check_nesting(int nesting);

#endif
