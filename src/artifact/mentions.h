/*
 * mentions.h
 *		All that a piece of Jinja names, in every branch: macros, vars and dbt's own names.
 */
#ifndef DBT_STATE_MENTIONS_H
#define DBT_STATE_MENTIONS_H

#include "artifact/jinja_lexer.h"
#include "artifact/manifest.h"

typedef enum MentionKind
{
	MENTION_NAME,			/* run_query, target, adapter.get_relation, dbt_utils.star */
	MENTION_DISPATCH,		/* adapter.dispatch('name') */
	MENTION_COMPUTED_MACRO, /* context['name' ~ x]: any macro whose name holds this one */
	MENTION_VAR,			/* var('name') */
	MENTION_COMPUTED_VAR,	/* var('name' ~ x): any var whose name starts with this one */
	MENTION_LOOKED_UP,		/* by dbt itself, in any package */
	MENTION_LISTED			/* in depends_on.macros; the name is a unique_id */
} MentionKind;

/*
 * One use of a name.  dbt_utils.star(x) has three: "dbt_utils" with the member "star", "star"
 * with the qualifier "dbt_utils", and "x".
 */
typedef struct Mention
{
	MentionKind kind;
	Str name;
	Str qualifier;	 /* the token before the dot, if it follows one; else empty */
	Str package;	 /* of the code that holds it */
	bool is_called;	 /* a parenthesis follows it */
	Str member;		 /* the "b" of a.b, target['b'] or env_var('b'); else empty */
	bool takes_this; /* it is called with "this", or a part of it, among the arguments */
	bool may_decide; /* its tag holds an "if", or sets a variable in code that has one */
	int position;	 /* among the tokens of that code */
	int line;		 /* in that code, from 1; 0 if it stands in none */

	/* Words for the macro or var that holds it, such as: the macro "f".  NULL in a node. */
	const char *holder;
} Mention;

/*
 * Each mentions_ function returns a list of Mentions, with repeats.  Jinja inside a string
 * counts.  The package is the one that the code belongs to.
 */
extern List *mentions_in_tokens(JinjaTokens tokens, Str package);
extern List *mentions_in_text(Str code, Str package);

/* Those in every string of the value, at any depth. */
extern List *mentions_in_json(Json value, Str package);

/* Those in the macro's code, apart from its own parameters, and its depends_on.macros. */
extern List *mentions_of_macro(const Macro *macro);

/* Those in the value of a var. */
extern List *mentions_of_var(Str name, Str code, Str package);

/* What runs when the node is compiled: its code, a test's arguments, the macros it lists. */
extern List *mentions_in_code(const DbtNode *node);

/* What runs when the node is built, and no compiled SQL shows: the Jinja left in its config. */
extern List *mentions_in_hooks(const DbtNode *node);

/* Both mentions_in_code and mentions_in_hooks. */
extern List *mentions_in_node(const DbtNode *node);

/* What ran when the node was parsed: its configs as they are written. */
extern List *mentions_in_configs(const DbtNode *node);

/* Makes a mention for a name that stands in no code, such as one that dbt looks up. */
extern Mention *make_mention(MentionKind kind, Str name, Str package);

/* Says what and where it is, as in: env_var('TIER') on line 3. */
extern char *describe_mention(const Mention *mention);

/* Could it read the var of this name? */
extern bool may_read_var(const Mention *mention, Str name);

/* Is it called, dispatched or listed as a dependency, and not only read or passed on? */
extern bool is_call(const Mention *mention);

/* Is it one of these names, with no dot before it?  The names end with NULL. */
extern bool is_global_named(const Mention *mention, const char *const *names);

#endif
