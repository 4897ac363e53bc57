/*
 * accept.c
 *		The changes that a person has approved: a selector, unique_ids, columns, "vars" or
 * "flags".
 */
#include "postgres.h"

#include "utils/guc.h"

#include "review/accept.h"
#include "review/accept_columns.h"
#include "review/findings.h"
#include "util/settings.h"
#include "util/subtransaction.h"
#include "util/words.h"

struct Acceptance
{
	const Review *review;
	StrMap *subjects; /* what is accepted: unique_ids, "vars" and "flags" */

	AcceptedColumns *columns;

	/* The words that make up a selector, and how many nodes that has matched. */
	const char *selector;
	int matches;
};

/* A node of an unknown resource type counts too, though manifest_read has left it out. */
static bool
has_unique_id(const Manifest *manifest, Str word)
{
	return manifest_node(manifest, word) ||
		   json_is_set(json_member(manifest_collection(manifest, "nodes"), word));
}

/*
 * Is the word a unique_id, or a kind of finding about the whole project that can be accepted?
 */
static bool
is_subject(const ManifestPair *manifests, Str word)
{
	if (str_is(word, finding_rules[FINDING_VARS].name) ||
		str_is(word, finding_rules[FINDING_FLAGS].name))
		return true;
	return has_unique_id(manifests->pr, word) || has_unique_id(manifests->prod, word);
}

/*
 * Accepts a word that consists of such subjects and commas, and returns false for any other.
 * In a selector a comma is an intersection, but nobody means that between two unique_ids.
 */
static bool
accept_subjects(Acceptance *acceptance, Str word)
{
	Str *parts;
	int count = str_split(word, ",", &parts);

	for (int i = 0; i < count; i++)
		if (parts[i].len > 0 && !is_subject(acceptance->review->manifests, parts[i]) &&
			!is_column_term(parts[i]))
			return false;
	for (int i = 0; i < count; i++)
		if (is_column_term(parts[i]))
			accept_column(acceptance->columns, parts[i]);
		else
			strmap_add(acceptance->subjects, parts[i], true);
	return true;
}

/* Accepts the nodes that the selector matches in the scope's manifest. */
static void
accept_matches(Acceptance *acceptance, Scope scope)
{
	ListCell *cell;

	scope.kinds = NK_ANY;
	foreach(cell, select_nodes(&scope, acceptance->selector, NULL).nodes)
	{
		CHECK_FOR_INTERRUPTS();
		strmap_add(acceptance->subjects, ((DbtNode *) lfirst(cell))->identity.unique_id, true);
		acceptance->matches++;
	}
}

/* The manifests change places here, so that state:modified matches what is removed. */
static void
accept_matches_in_prod(void *argument)
{
	Acceptance *acceptance = argument;
	const ManifestPair *manifests = acceptance->review->manifests;

	accept_matches(acceptance,
				   (Scope){.manifest = manifests->prod,
						   .indirect = INDIRECT_EAGER,
						   .on_break = ON_BREAK_WARN,
						   .manifests = manifest_pair_begin(manifests->pr, manifests->prod)});
}

/* Accepts what the selector matches in either manifest, so that it can name a removed node. */
static void
accept_selector(Acceptance *acceptance, const char *selector)
{
	int level = NewGUCNestLevel();

	/* It is usual for a term to match on one side only, so the selection's notices mislead. */
	pin_setting("client_min_messages", "error");
	acceptance->selector = selector;
	accept_matches(acceptance, acceptance->review->scope);

	/* It is well formed by now, and fails only if prod lacks something that it refers to. */
	try_and_roll_back(accept_matches_in_prod, acceptance);
	restore_settings(level);

	if (acceptance->matches == 0)
		ereport(WARNING, errmsg("\"%s\" in accept matches no node of either manifest",
								acceptance->selector));
}

Acceptance *
read_acceptance(const Review *review, const char *accept)
{
	Acceptance *acceptance = palloc(sizeof(Acceptance));
	List *terms = NIL;
	Str *words;
	int count;

	*acceptance = (Acceptance){.review = review,
							   .subjects = strmap_create(0),
							   .columns = accepted_columns_begin(review)};
	if (accept == NULL)
		return acceptance;
	if (str_trim(str_from(accept)).len == 0)
		bad_argument(errmsg("accept must not be empty"),
					 errhint("Pass NULL to accept nothing."));

	count = str_split(str_from(accept), " \t\r\n", &words);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!accept_subjects(acceptance, words[i]))
			terms = lappend(terms, str_to_cstring(words[i]));
	}
	if (terms != NIL)
		accept_selector(acceptance, join_words(terms, " "));
	return acceptance;
}

bool
is_accepted_node(const Acceptance *acceptance, const DbtNode *node)
{
	return strmap_get(acceptance->subjects, node->identity.unique_id) != NOT_FOUND;
}

const List *
accepted_columns(const Acceptance *acceptance, const DbtNode *node)
{
	return acceptance->columns->by_node[node->index];
}

bool
is_accepted_column(const Acceptance *acceptance, const DbtNode *node, const char *column)
{
	const List *columns = accepted_columns(acceptance, node);

	return has_word(columns, column) || has_word(columns, lower_case(str_from(column)).data);
}

void
accept_findings(const Acceptance *acceptance, List *findings)
{
	ListCell *cell;

	foreach(cell, findings)
	{
		Finding *finding = lfirst(cell);
		const FindingRule *rule = &finding_rules[finding->kind];
		Str subject = str_from(finding->unique_id ? finding->unique_id : rule->name);

		CHECK_FOR_INTERRUPTS();
		finding->is_accepted |=
			rule->can_be_accepted && strmap_get(acceptance->subjects, subject) != NOT_FOUND;
	}
}
