/*
 * zones.c
 *		Sorting the tokens of a template by whether CI's first build is sure to run them.
 *
 * A pass forward follows the condition into blocks and variables: after "set x =
 * is_incremental()", "if x" is a branch too.  A pass backward adds what the branches are made
 * from: the variables that they read, and the blocks that they lie in.
 */
#include "postgres.h"

#include "state/zones.h"
#include "util/alloc.h"
#include "util/spelling.h"

/* How a token depends on the condition. */
typedef enum Dependence
{
	INDEPENDENT,
	THROUGH_MACRO, /* it names a macro that asks for the condition */
	DIRECTLY
} Dependence;

/*
 * One {{ }} or {% %}. A block has one or more arms: an "if" has one for itself, and one for
 * each "elif" or "else".  The last four fields are only for a tag that starts an arm.
 */
typedef struct Tag
{
	int first; /* positions of tokens */
	int last;
	struct Tag *parent; /* the arm that it lies in; for a later arm, the arm before */
	bool encloses_branch;

	struct Tag *opener; /* of the whole block */
	int block_end;		/* in an opener, the last token of the block's closing tag */
	Zone inside;		/* the zone of what this arm holds */
	Zone in_later_arms; /* that of an "elif" or "else" after it */
} Tag;

/* The state of both passes over one template. */
typedef struct Zoning
{
	JinjaTokens tokens;
	Condition condition;
	Dependence *dependence; /* by token */
	Zone *zones;
	List *tags;
	Tag *arm;					   /* the innermost that is open */
	bool has_returned_from_branch; /* so all that follows may not run */
	StrMap *dependent_variables;   /* those whose value depends on the condition */
	StrMap *variables_of_branches; /* those that some branch reads */
} Zoning;

/* Is the tag a statement that starts with this keyword? */
static bool
keyword_is(const Zoning *zoning, const Tag *tag, const char *keyword)
{
	return jinja_token_is(zoning->tokens, tag->first, "{%") &&
		   jinja_token_is(zoning->tokens, tag->first + 1, keyword);
}

/* The position of the "=" of a "set", or else of the tag's end. */
static int
find_assignment(const Zoning *zoning, const Tag *tag)
{
	int at = tag->first;

	while (at < tag->last &&
		   !(zoning->tokens.items[at].depth == 0 && jinja_token_is(zoning->tokens, at, "=")))
	{
		CHECK_FOR_INTERRUPTS();
		at++;
	}
	return at;
}

/* A "set" does only if it has no "=". */
static bool
opens_block(const Zoning *zoning, const Tag *tag)
{
	static const char *const keywords[] = {
		"if",	 "for",	 "macro",			"call",		"filter", "with",
		"block", "test", "materialization", "snapshot", "raw",	  NULL};

	if (keyword_is(zoning, tag, "set"))
		return find_assignment(zoning, tag) == tag->last;
	return jinja_token_is(zoning->tokens, tag->first, "{%") &&
		   choice_index(keywords, jinja_token(zoning->tokens, tag->first + 1).text) !=
			   NOT_FOUND;
}

static bool
closes_block(const Zoning *zoning, const Tag *tag)
{
	return jinja_token_is(zoning->tokens, tag->first, "{%") &&
		   str_starts_with(jinja_token(zoning->tokens, tag->first + 1).text, str_from("end"));
}

/* The variables that the tag sets or alters, and the macro that it defines, as tokens. */
static List *
names_defined(const Zoning *zoning, const Tag *tag)
{
	static const char *const mutators[] = {"append",	 "extend", "insert",  "update",
										   "setdefault", "add",	   "remove",  "pop",
										   "clear",		 "sort",   "reverse", NULL};
	JinjaTokens tokens = zoning->tokens;
	int targets_end = tag->first;
	List *names = NIL;

	if (keyword_is(zoning, tag, "set"))
		targets_end = find_assignment(zoning, tag);
	else if (keyword_is(zoning, tag, "macro") && tag->first > 0)
		targets_end = tag->first + 3; /* the name of a macro within the template */

	for (int at = tag->first + 1; at < tag->last; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (tokens.items[at].kind != JINJA_WORD)
			continue;
		if ((at > tag->first + 1 && at < targets_end) ||
			(jinja_token_is(tokens, at + 1, ".") &&
			 choice_index(mutators, jinja_token(tokens, at + 2).text) != NOT_FOUND))
			names = lappend(names, &tokens.items[at]);
	}
	return names;
}

static void
add_names(StrMap *set, const List *tokens)
{
	ListCell *cell;

	foreach(cell, tokens)
		strmap_add(set, ((const JinjaToken *) lfirst(cell))->text, 0);
}

static bool
has_any_name(StrMap *set, const List *tokens)
{
	ListCell *cell;

	foreach(cell, tokens)
		if (strmap_get(set, ((const JinjaToken *) lfirst(cell))->text) != NOT_FOUND)
			return true;
	return false;
}

/* Here and below, a range of tokens includes its last. */
static void
set_zone(Zoning *zoning, int first, int last, Zone zone)
{
	for (int at = first; at <= last; at++)
	{
		CHECK_FOR_INTERRUPTS();
		zoning->zones[at] = zone;
	}
}

/* Does any of these tokens ask for the condition, or read a variable that depends on it? */
static bool
is_dependent(const Zoning *zoning, int first, int last)
{
	for (int at = first; at <= last; at++)
	{
		JinjaToken token = zoning->tokens.items[at];

		CHECK_FOR_INTERRUPTS();
		if (zoning->dependence[at] != INDEPENDENT ||
			(token.kind == JINJA_WORD &&
			 strmap_get(zoning->dependent_variables, token.text) != NOT_FOUND))
			return true;
	}
	return false;
}

/* The zone of text at the point that the forward pass has reached. */
static Zone
current_zone(const Zoning *zoning)
{
	if (zoning->has_returned_from_branch)
		return ZONE_BRANCH;
	return zoning->arm ? zoning->arm->inside : ZONE_ALWAYS;
}

/* Is the rest of the tag, from this token on, just the three tokens of is_incremental()? */
static bool
is_plain_test(const Zoning *zoning, const Tag *tag, int start)
{
	return zoning->condition == CONDITION_EARLIER_RUN && start + 3 == tag->last &&
		   jinja_token_is(zoning->tokens, start, "is_incremental");
}

/*
 * Enters the arm that the tag starts.  "around" is the zone that the arm has if its own tag
 * does not depend on the condition.
 */
static void
open_arm(Zoning *zoning, Tag *tag, Zone around)
{
	Zone first_run = around == ZONE_BRANCH ? ZONE_BRANCH : ZONE_FIRST_RUN;

	tag->inside = tag->in_later_arms = around;
	if (!keyword_is(zoning, tag, "macro") && is_dependent(zoning, tag->first, tag->last))
		tag->inside = tag->in_later_arms = ZONE_BRANCH;
	set_zone(zoning, tag->first, tag->last, tag->inside);

	if (is_plain_test(zoning, tag, tag->first + 2))
		tag->in_later_arms = first_run;
	else if (jinja_token_is(zoning->tokens, tag->first + 2, "not") &&
			 is_plain_test(zoning, tag, tag->first + 3))
		tag->inside = first_run;
	zoning->arm = tag;
}

/*
 * Leaves the innermost block.  What it defines depends on the condition if any part of it
 * does.
 */
static void
close_block(Zoning *zoning, const Tag *tag)
{
	Tag *opener = zoning->arm->opener;

	opener->block_end = tag->last;
	if (opener->encloses_branch || opener->inside != ZONE_ALWAYS)
		add_names(zoning->dependent_variables, names_defined(zoning, opener));
	zoning->arm = opener->parent;
	if (zoning->arm && opener->encloses_branch)
		zoning->arm->opener->encloses_branch = true;
	set_zone(zoning, tag->first, tag->last,
			 opener->encloses_branch ? ZONE_BRANCH : current_zone(zoning));
}

/* One config that depends on the target does not make a branch of the others. */
static void
sort_config_call(Zoning *zoning, const Tag *tag)
{
	for (int start = tag->first + 3; start < tag->last;)
	{
		int end = Min(jinja_argument_end(zoning->tokens, start), tag->last);

		if (is_dependent(zoning, start, end - 1))
			set_zone(zoning, start, end - 1, ZONE_BRANCH);
		start = end + 1;
	}
}

/* The position of the name in {{ macro(...) }} or {{ package.macro(...) }}, or NOT_FOUND. */
static int
callee_position(const Zoning *zoning, const Tag *tag)
{
	if (!jinja_token_is(zoning->tokens, tag->first, "{{"))
		return NOT_FOUND;
	return tag->first + (jinja_token_is(zoning->tokens, tag->first + 2, ".") ? 3 : 1);
}

/* After a "continue" or "break" in a branch, the rest of the loop may not run either. */
static void
leave_loop_from_branch(const Zoning *zoning)
{
	for (Tag *arm = zoning->arm; arm; arm = arm->opener->parent)
	{
		CHECK_FOR_INTERRUPTS();
		arm->inside = ZONE_BRANCH;
		if (keyword_is(zoning, arm, "for"))
			return;
	}
}

/* For a tag that neither starts nor ends an arm. */
static void
sort_statement(Zoning *zoning, const Tag *tag)
{
	Zone zone = current_zone(zoning);
	int callee = callee_position(zoning, tag);

	set_zone(zoning, tag->first, tag->last, zone);
	if (jinja_token_is(zoning->tokens, tag->first + 1, "config") &&
		jinja_token_is(zoning->tokens, tag->first + 2, "("))
	{
		sort_config_call(zoning, tag);
		return;
	}

	if (is_dependent(zoning, tag->first, tag->last))
	{
		set_zone(zoning, tag->first, tag->last, ZONE_BRANCH);
		if (zone == ZONE_ALWAYS && callee != NOT_FOUND && callee < tag->last &&
			zoning->dependence[callee] == THROUGH_MACRO &&
			!is_dependent(zoning, callee + 1, tag->last))
			zoning->zones[callee] = ZONE_DELEGATED;
	}
	if (zoning->zones[tag->first] != ZONE_ALWAYS)
		add_names(zoning->dependent_variables, names_defined(zoning, tag));
	if (zone != ZONE_ALWAYS && (jinja_token_is(zoning->tokens, tag->first + 1, "return") ||
								jinja_token_is(zoning->tokens, tag->first + 2, "return")))
		zoning->has_returned_from_branch = true;
	if (zone != ZONE_ALWAYS &&
		(keyword_is(zoning, tag, "continue") || keyword_is(zoning, tag, "break")))
		leave_loop_from_branch(zoning);
}

/* Gives the tag its zone, and keeps track of the open blocks. */
static void
sort_tag(Zoning *zoning, Tag *tag)
{
	Tag *arm = zoning->arm;

	tag->parent = arm;
	tag->block_end = tag->last;
	if (arm && closes_block(zoning, tag))
	{
		close_block(zoning, tag);
		return;
	}
	if (arm && (keyword_is(zoning, tag, "elif") || keyword_is(zoning, tag, "else")))
	{
		tag->opener = arm->opener;
		open_arm(zoning, tag, arm->in_later_arms);
	}
	else if (opens_block(zoning, tag))
	{
		tag->opener = tag;
		open_arm(zoning, tag, current_zone(zoning));
	}
	else
		sort_statement(zoning, tag);

	if (zoning->arm && zoning->zones[tag->first] == ZONE_BRANCH)
		zoning->arm->opener->encloses_branch = true;
}

/* The forward pass. */
static void
follow_condition(Zoning *zoning)
{
	JinjaTokens tokens = zoning->tokens;

	for (int at = 0; at < tokens.count; at++)
	{
		Tag *tag;

		CHECK_FOR_INTERRUPTS();
		if (tokens.items[at].kind != JINJA_OPEN)
		{
			zoning->zones[at] = current_zone(zoning);
			continue;
		}
		tag = palloc0(sizeof(Tag));
		tag->first = at;
		while (at + 1 < tokens.count && tokens.items[at].kind != JINJA_CLOSE)
			at++;
		tag->last = at;
		zoning->tags = lappend(zoning->tags, tag);
		sort_tag(zoning, tag);
	}
}

/*
 * Notes the names that a branch reads among these tokens.  Returns whether any is in a branch.
 */
static bool
collect_variables(Zoning *zoning, int first, int last)
{
	bool has_branch = false;

	for (int at = first; at <= last; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (zoning->zones[at] != ZONE_BRANCH)
			continue;
		has_branch = true;
		if (zoning->tokens.items[at].kind == JINJA_WORD)
			strmap_add(zoning->variables_of_branches, zoning->tokens.items[at].text, 0);
	}
	return has_branch;
}

/* The backward pass. */
static void
add_what_branches_use(Zoning *zoning)
{
	for (int i = list_length(zoning->tags) - 1; i >= 0; i--)
	{
		const Tag *tag = list_nth(zoning->tags, i);
		int last = tag->last;

		if (has_any_name(zoning->variables_of_branches, names_defined(zoning, tag)))
		{
			last = tag->block_end;
			set_zone(zoning, tag->first, last, ZONE_BRANCH);
		}
		else if (tag->encloses_branch)
			set_zone(zoning, tag->first, last, ZONE_BRANCH);

		if (collect_variables(zoning, tag->first, last) && tag->parent &&
			!closes_block(zoning, tag))
			tag->parent->encloses_branch = true;
	}
}

/* An override of ref() may ask for the target, but a call of it is no branch of the model. */
static bool
is_plain_reference(const Mention *mention)
{
	static const char *const names[] = {"ref", "source", "config", NULL};

	return is_global_named(mention, names);
}

Zone *
find_zones(JinjaTokens tokens, const List *mentions, const Conditions *conditions,
		   Condition condition)
{
	Zoning zoning = {
		.tokens = tokens,
		.condition = condition,
		.dependence = alloc_array(Dependence, tokens.count),
		.zones = alloc_array(Zone, tokens.count),
	};
	bool has_dependence = false;
	ListCell *cell;

	foreach(cell, mentions)
	{
		const Mention *mention = lfirst(cell);
		Dependence *dependence = &zoning.dependence[mention->position];

		if (is_condition(mention, condition))
			*dependence = DIRECTLY;
		else if (*dependence == INDEPENDENT && !is_plain_reference(mention) &&
				 mention_hits(conditions->searches[condition], mention))
			*dependence = THROUGH_MACRO;
		has_dependence |= *dependence != INDEPENDENT;
	}

	StaticAssertStmt(ZONE_ALWAYS == 0, "the zones start as zeroes");
	if (has_dependence)
	{
		zoning.dependent_variables = strmap_create(8);
		zoning.variables_of_branches = strmap_create(8);
		follow_condition(&zoning);
		add_what_branches_use(&zoning);
	}
	return zoning.zones;
}
