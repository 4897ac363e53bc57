/*
 * accept.c
 *		What a person has approved: a selector, unique_ids, columns, "vars" or "flags".
 */
#include "postgres.h"

#include "utils/guc.h"

#include "review/accept.h"
#include "review/findings.h"
#include "util/alloc.h"
#include "util/errors.h"
#include "util/settings.h"
#include "util/subtransaction.h"
#include "util/topological_order.h"
#include "util/words.h"

#define COLUMN_PREFIX "column:"

struct Acceptance
{
	const Review *review;
	StrMap *subjects; /* what is accepted: unique_ids, "vars" and "flags" */

	List **columns; /* by the index of a pr node: C strings, as the catalog spells them */

	/* The words that make up a selector, and how many nodes that has matched. */
	const char *selector;
	int matches;
};

static bool
is_column_term(Str word)
{
	return str_starts_with(word, str_from(COLUMN_PREFIX));
}

/* The NodeLineages of a node of pr: its own, and prod's if that has the node. */
static List *
both_lineages(const Review *review, const DbtNode *node)
{
	const DbtNode *previous = version_in_prod(review, node);
	List *lineages =
		list_make1(unconstify(NodeLineage *, node_lineage(impact_pr(review->impact), node)));

	return previous ? lappend(lineages,
							  unconstify(NodeLineage *,
										 node_lineage(impact_prod(review->impact), previous))) :
					  lineages;
}

/* As in SQL, a name in double quotes is exact.  Any other is tried in lower case first. */
static char *
catalog_name(const Review *review, const DbtNode *node, Str written, bool *is_found)
{
	bool is_quoted =
		written.len > 2 && written.data[0] == '"' && written.data[written.len - 1] == '"';
	char *exact = str_to_cstring(is_quoted ? str_slice(written, 1, written.len - 1) : written);
	char *folded = is_quoted ? exact : str_to_cstring(lower_case(written));
	bool has_exact = false;
	ListCell *cell;

	foreach(cell, both_lineages(review, node))
	{
		const NodeLineage *lineage = lfirst(cell);

		/* The columns that a seed or unanalysed SQL gains are not known before the comparison.
		 */
		*is_found |= lineage->unknown_reason || column_lineage(lineage, folded) ||
					 column_lineage(lineage, exact);
		if (column_lineage(lineage, folded))
			return folded;
		has_exact |= column_lineage(lineage, exact) != NULL;
	}
	return has_exact ? exact : folded;
}

static bool
has_source_among(const Manifest *pr, const ColumnLineage *column, List *const *by_node)
{
	ListCell *cell;

	foreach(cell, column->sources)
	{
		const ParentColumn *source = lfirst(cell);
		const DbtNode *parent = manifest_node(pr, source->parent_id);

		CHECK_FOR_INTERRUPTS();
		if (parent && has_word(by_node[parent->index], source->column))
			return true;
	}
	return false;
}

/* Adds each column that is made from one of these, in either version of its node. */
static void
add_columns_below(const Review *review, List **by_node)
{
	const Manifest *pr = review->manifests->pr;
	const int *order = topological_order(&review->selection.graph.children, pr->node_count);
	ListCell *cell;

	for (int step = 0; step < pr->node_count; step++)
	{
		const DbtNode *node = &pr->nodes[order[step]];

		CHECK_FOR_INTERRUPTS();
		if (!node->enabled || !(node->kind & NK_BUILT) || !is_affected(review->impact, node))
			continue;
		foreach(cell, both_lineages(review, node))
		{
			const NodeLineage *lineage = lfirst(cell);

			for (int i = 0; i < lineage->column_count; i++)
				if (has_source_among(pr, &lineage->columns[i], by_node))
					by_node[node->index] =
						lappend(by_node[node->index], pstrdup(lineage->columns[i].name));
		}
	}
}

/* The DbtNodes that a unique_id, or a name as a selector takes it, stands for. */
static List *
models_named(const Review *review, Str name)
{
	const DbtNode *by_id = manifest_node(review->manifests->pr, name);
	Scope scope = review->scope;

	if (by_id)
		return list_make1(unconstify(DbtNode *, by_id));
	scope.kinds = NK_BUILT;
	return select_quietly(scope, psprintf("fqn:%.*s", STR_ARGS(name))).nodes;
}

/* Takes column:MODEL.COLUMN, with or without "+".  Warns if it names nothing. */
static void
accept_column(Acceptance *acceptance, Str term)
{
	const Review *review = acceptance->review;
	int node_count = review->manifests->pr->node_count;
	bool goes_on = term.data[term.len - 1] == '+';
	Str path = str_slice(term, strlen(COLUMN_PREFIX), term.len - goes_on);
	int dot = str_find_last(str_slice(path, 0, str_find(path, '"')), ".");
	List **by_node = alloc_array(List *, node_count);
	bool is_found = false;
	ListCell *cell;

	if (dot <= 0 || dot == path.len - 1 || str_has_any(str_slice(path, 0, dot), "+@:"))
		bad_argument(
			errmsg("\"%.*s\" in accept must name a model and a column", STR_ARGS(term)),
			errhint("Write it as column:orders.amount, or as column:orders.amount+."));
	foreach(cell, models_named(review, str_slice(path, 0, dot)))
	{
		const DbtNode *node = lfirst(cell);

		by_node[node->index] =
			list_make1(catalog_name(review, node, str_rest(path, dot + 1), &is_found));
	}
	if (!is_found)
		ereport(WARNING, errmsg("\"%.*s\" in accept matches no column of either manifest",
								STR_ARGS(term)));
	if (goes_on)
		add_columns_below(review, by_node);
	for (int index = 0; index < node_count; index++)
		acceptance->columns[index] = list_concat(acceptance->columns[index], by_node[index]);
}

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
			accept_column(acceptance, parts[i]);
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
	foreach(cell, select_quietly(scope, acceptance->selector).nodes)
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
	acceptance->selector = selector;
	accept_matches(acceptance, acceptance->review->scope);

	/* It is well formed by now, and fails only if prod lacks something that it refers to. */
	try_and_roll_back(accept_matches_in_prod, acceptance);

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

	*acceptance =
		(Acceptance){.review = review,
					 .subjects = strmap_create(0),
					 .columns = alloc_array(List *, review->manifests->pr->node_count)};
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
	return acceptance->columns[node->index];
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
		Str subject = str_from(term_that_accepts(finding));

		CHECK_FOR_INTERRUPTS();
		finding->is_accepted |= finding_rules[finding->kind].can_be_accepted &&
								strmap_get(acceptance->subjects, subject) != NOT_FOUND;
	}
}
