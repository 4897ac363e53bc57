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
typedef struct Search
{
	Scope *scope;
	const Term *term;
	NodeKinds kinds; /* starts as the method's, and may be narrowed by prepare */
	Str value;		 /* starts as the term's */

	/* Left by prepare for matches. */
	int choice;
	Str *parts;
	int part_count;
	void *more;
} Search;

typedef struct Method
{
	const char *name;
	NodeKinds kinds;

	/* Checks the value.  Optional. */
	void (*prepare)(Search *search);

	/* NULL if every node of the search's kinds matches. */
	bool (*matches)(const Search *search, const DbtNode *node);

	/* Matching nothing is an ordinary answer here, and no sign of a typo. */
	bool may_match_nothing;
} Method;

/* Raises if there is none. */
extern const Method *find_method(Str name);

/* The index of the value among the choices.  Raises if it is none of them. */
extern int require_value(const Search *search, Choices choices);

/* For where dbt takes any value, but only these can ever match. */
extern void warn_unless_value(const Search *search, Choices choices);

/* Runs a check that warns or raises, unless an earlier term has run it. */
extern void check_once(Scope *scope, void (*check)(const Scope *scope));

/* method_fqn.c */
extern void prepare_fqn(Search *search);
extern bool matches_fqn(const Search *search, const DbtNode *node);

/* method_path.c */
extern void prepare_path(Search *search);
extern bool matches_path(const Search *search, const DbtNode *node);
extern bool matches_file(const Search *search, const DbtNode *node);
extern Str file_name_of(const DbtNode *node);

/* method_property.c */
extern bool matches_tag(const Search *search, const DbtNode *node);
extern bool matches_group(const Search *search, const DbtNode *node);
extern void prepare_access(Search *search);
extern bool matches_access(const Search *search, const DbtNode *node);
extern void prepare_package(Search *search);
extern bool matches_package(const Search *search, const DbtNode *node);
extern void prepare_name(Search *search);
extern bool matches_name(const Search *search, const DbtNode *node);
extern void prepare_config(Search *search);
extern bool matches_config(const Search *search, const DbtNode *node);
extern void prepare_resource_type(Search *search);
extern void prepare_test_type(Search *search);
extern bool matches_test_name(const Search *search, const DbtNode *node);
extern void prepare_version(Search *search);
extern bool matches_version(const Search *search, const DbtNode *node);

/* method_state.c */
extern void prepare_state(Search *search);
extern bool matches_state(const Search *search, const DbtNode *node);
extern bool is_state_subselector(const Term *term);

/* method_result.c */
extern void prepare_result(Search *search);
extern bool matches_result(const Search *search, const DbtNode *node);
extern void prepare_source_status(Search *search);
extern bool matches_source_status(const Search *search, const DbtNode *node);

#endif
