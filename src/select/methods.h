/*
 * methods.h
 *		The selector methods: fqn, tag, state and the rest.
 */
#ifndef DBT_STATE_METHODS_H
#define DBT_STATE_METHODS_H

#include "select/scope.h"

/* A manifest written on Windows has backslashes. */
#define PATH_SEPARATORS "/\\"

/* One term being matched against the nodes. */
typedef struct TermSearch
{
	Scope *scope;
	const Term *term;
	NodeKinds kinds; /* starts as the method's, and may be narrowed by prepare */
	Str value;		 /* starts as the term's */

	/* Left by prepare for matches. */
	int choice; /* the value's index among those that the method allows */
	Str *parts; /* the value or the config's key, split */
	int part_count;
	void *prepared; /* whatever else the method needs */
} TermSearch;

typedef struct Method
{
	const char *name;
	NodeKinds kinds;

	/* Checks the value.  Optional. */
	void (*prepare)(TermSearch *search);

	/* NULL if every node of the search's kinds matches. */
	bool (*matches)(const TermSearch *search, const DbtNode *node);

	/* Matching nothing is an ordinary answer here, and no sign of a typo. */
	bool may_match_nothing;
} Method;

/* Raises if there is none. */
extern const Method *find_method(Str name);

/* The index of the value among the choices.  Raises if it is none of them. */
extern int require_value(const TermSearch *search, Choices choices);

/* Only warns, for a method where dbt takes any value although only these can match. */
extern void warn_unless_value(const TermSearch *search, Choices choices);

/* Runs a check that warns or raises, unless an earlier term has run it. */
extern void check_once(Scope *scope, void (*check)(const Scope *scope));

/* method_fqn.c */
extern void prepare_fqn(TermSearch *search);
extern bool matches_fqn(const TermSearch *search, const DbtNode *node);

/* method_path.c */
extern void prepare_path(TermSearch *search);
extern bool matches_path(const TermSearch *search, const DbtNode *node);
extern bool matches_file(const TermSearch *search, const DbtNode *node);

/* The last component of the node's original_file_path. */
extern Str file_name_of(const DbtNode *node);

/* method_property.c */
extern bool matches_tag(const TermSearch *search, const DbtNode *node);
extern bool matches_group(const TermSearch *search, const DbtNode *node);
extern void prepare_access(TermSearch *search);
extern bool matches_access(const TermSearch *search, const DbtNode *node);
extern void prepare_package(TermSearch *search);
extern bool matches_package(const TermSearch *search, const DbtNode *node);
extern void prepare_name(TermSearch *search);
extern bool matches_name(const TermSearch *search, const DbtNode *node);
extern void prepare_config(TermSearch *search);
extern bool matches_config(const TermSearch *search, const DbtNode *node);
extern void prepare_resource_type(TermSearch *search);
extern void prepare_test_type(TermSearch *search);
extern bool matches_test_name(const TermSearch *search, const DbtNode *node);
extern void prepare_version(TermSearch *search);
extern bool matches_version(const TermSearch *search, const DbtNode *node);

/* method_state.c */
extern void prepare_state(TermSearch *search);
extern bool matches_state(const TermSearch *search, const DbtNode *node);

/* Is it state:modified.body or the like?  Takes the empty term of a group too. */
extern bool is_state_subselector(const Term *term);

/* method_result.c */
extern void prepare_result(TermSearch *search);
extern bool matches_result(const TermSearch *search, const DbtNode *node);
extern void prepare_source_status(TermSearch *search);
extern bool matches_source_status(const TermSearch *search, const DbtNode *node);

#endif
