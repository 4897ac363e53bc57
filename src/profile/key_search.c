/*
 * key_search.c
 *		Finding, in the data, columns that tell the rows of both sides apart.
 *
 * A column such as an amount can be unique too, so the best key is the one whose values the
 * sides share most.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/lsyscache.h"

#include "profile/key_search.h"
#include "profile/measures.h"
#include "profile/row_sample.h"
#include "util/alloc.h"

#define MAX_KEY_COLUMNS 3
#define MAX_SEARCHED_COLUMNS 20
#define MAX_CANDIDATES 4

/* Once a key pairs this share of the rows, keys of more columns are not tried. */
#define GOOD_ENOUGH 0.9

/* With fewer, a comparison takes less time than a search. */
#define MIN_ROWS_TO_SEARCH_FIRST 500000

/* A power of 2, and several times what a sample holds. */
#define SET_SIZE 65536

StaticAssertDecl(MAX_SEARCHED_COLUMNS < 32, "a set of columns fits in a uint32");

/* A set of hashes that is emptied by raising its generation. */
typedef struct HashSet
{
	uint64 hashes[SET_SIZE];
	uint32 generations[SET_SIZE];
	uint32 generation;
} HashSet;

typedef struct Candidate
{
	uint32 columns;	 /* a bit for each searched column */
	int paired_rows; /* in the samples */
	int rank; /* in the order of the search, which has the shorter and likelier ones first */
} Candidate;

typedef struct KeySearch
{
	List *columns; /* the Columns that are searched, likeliest first */
	RowSample samples[2];
	HashSet *sets[2];
	List *candidates;
	int most_paired; /* by any candidate so far */
} KeySearch;

/* The slot that holds the hash, or else the free one where it would go. */
static uint32
slot_of(const HashSet *set, uint64 hash)
{
	uint32 slot = (uint32) (hash % SET_SIZE);

	while (set->generations[slot] == set->generation && set->hashes[slot] != hash)
		slot = (slot + 1) % SET_SIZE;
	return slot;
}

static bool
set_has(const HashSet *set, uint64 hash)
{
	return set->generations[slot_of(set, hash)] == set->generation;
}

static void
set_add(HashSet *set, uint64 hash)
{
	uint32 slot = slot_of(set, hash);

	set->hashes[slot] = hash;
	set->generations[slot] = set->generation;
}

/* A hash of a sampled row's values in the columns whose bits are set. */
static uint64
hash_of_columns(const RowSample *sample, uint32 columns, int row)
{
	uint64 hash = 0;

	for (int column = 0; columns >> column; column++)
		if (columns & (1U << column))
			hash = hash_combine64(hash, sample->columns[column][row].hash);
	return hash;
}

/*
 * With these columns as the key, how many rows of ci's sample have a partner in prod's?  -1 if
 * a side repeats a key.
 */
static int
count_paired_rows(KeySearch *search, uint32 columns)
{
	int paired = 0;

	CHECK_FOR_INTERRUPTS();
	foreach_side(side)
	{
		search->sets[side]->generation++;
		for (int row = 0; row < search->samples[side].row_count; row++)
		{
			uint64 hash = hash_of_columns(&search->samples[side], columns, row);

			if (set_has(search->sets[side], hash))
				return -1;
			set_add(search->sets[side], hash);
			paired += side == CI && set_has(search->sets[PROD], hash);
		}
	}
	return paired;
}

/* Are some of these columns a candidate already, so that the others add nothing? */
static bool
contains_candidate(const KeySearch *search, uint32 columns)
{
	ListCell *cell;

	foreach(cell, search->candidates)
		if ((((Candidate *) lfirst(cell))->columns & ~columns) == 0)
			return true;
	return false;
}

/*
 * Tries each way of adding "missing" more columns, from "first" on, to those that are chosen.
 * Those that are unique become candidates.
 */
static void
try_combinations(KeySearch *search, uint32 chosen, int first, int missing)
{
	Candidate *candidate;
	int paired;

	check_stack_depth();
	if (missing > 0)
	{
		for (int column = first; column < list_length(search->columns); column++)
			try_combinations(search, chosen | (1U << column), column + 1, missing - 1);
		return;
	}
	if (contains_candidate(search, chosen))
		return;
	paired = count_paired_rows(search, chosen);
	if (paired < 0)
		return;
	candidate = palloc(sizeof(Candidate));
	*candidate = (Candidate){chosen, paired, list_length(search->candidates)};
	search->candidates = lappend(search->candidates, candidate);
	search->most_paired = Max(search->most_paired, paired);
}

/*
 * How unlikely a column is to be in a key: 0 for a name like an id's, 1 for most, and 2 for
 * what is likely an amount or a document.
 */
static int
unlikeliness(const Column *column)
{
	static const char *const endings[] = {"id", "key", "code", "sk", "pk"};
	Str name = str_from(column->name);
	Str last_word = str_rest(name, str_find_last(name, "_") + 1);
	Oid type = getBaseType(column->types[CI]);

	for (Size i = 0; i < lengthof(endings); i++)
		if (str_equal_nocase(last_word, str_from(endings[i])))
			return 0;
	if (type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID || type == JSONBOID ||
		class_of_type(type) == TYPE_OPAQUE)
		return 2;
	return 1;
}

/* The likeliest first, and then in ci's order. */
static int
compare_columns(const ListCell *a, const ListCell *b)
{
	const Column *first = lfirst(a);
	const Column *second = lfirst(b);
	int order = unlikeliness(first) - unlikeliness(second);

	return order != 0 ? order : first->numbers[CI] - second->numbers[CI];
}

/* The one that pairs the most rows first, and then in the order of the search. */
static int
compare_candidates(const ListCell *a, const ListCell *b)
{
	const Candidate *first = lfirst(a);
	const Candidate *second = lfirst(b);

	return first->paired_rows != second->paired_rows ?
			   second->paired_rows - first->paired_rows :
			   first->rank - second->rank;
}

static List *
names_of(const KeySearch *search, const Candidate *candidate)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, search->columns)
		if (candidate->columns & (1U << foreach_current_index(cell)))
			names = lappend(names, pstrdup(((Column *) lfirst(cell))->name));
	return names;
}

/* The sides have about so many rows, by Side.  The best candidate comes first. */
static KeySearch
search_keys(const DiffPlan *plan, const int64 rows[2])
{
	KeySearch search = {.columns = list_copy(plan->columns->compared)};
	int pairable;

	/* A key of every column pairs nothing that whole rows do not. */
	int widest = Min(MAX_KEY_COLUMNS, list_length(search.columns) - 1);

	if (widest < 1)
		return search;

	list_sort(search.columns, compare_columns);
	search.columns = list_truncate(search.columns, MAX_SEARCHED_COLUMNS);
	foreach_side(side)
	{
		search.samples[side] =
			sample_rows(plan, rows[side], side, search.columns, SAMPLE_HASHES);
		search.sets[side] = palloc0(sizeof(HashSet));
	}
	pairable = Min(search.samples[PROD].row_count, search.samples[CI].row_count);
	for (int width = 1; width <= widest && search.most_paired < GOOD_ENOUGH * pairable; width++)
		try_combinations(&search, 0, 0, width);

	list_sort(search.candidates, compare_candidates);
	return search;
}

List *
find_candidate_keys(const DiffPlan *plan, const DiffSummary *summary)
{
	KeySearch search = search_keys(plan, summary->rows);
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, list_truncate(search.candidates, MAX_CANDIDATES))
		keys = lappend(keys, names_of(&search, lfirst(cell)));
	return keys;
}

List *
find_key_of_large_tables(const DiffPlan *plan)
{
	int64 rows = estimate_rows(plan);
	KeySearch search = {0};

	if (rows >= MIN_ROWS_TO_SEARCH_FIRST)
		search = search_keys(plan, (int64[]){rows, rows});
	return search.candidates ? names_of(&search, linitial(search.candidates)) : NIL;
}

bool
identify_most_rows(const DiffPlan *plan, const DiffSummary *summary, const List *columns)
{
	List *searched = list_truncate(list_copy(columns), MAX_SEARCHED_COLUMNS);
	RowSample sample = sample_rows(plan, summary->rows[PROD], PROD, searched, SAMPLE_HASHES);
	HashSet *seen = palloc0(sizeof(HashSet));
	int distinct = 0;

	seen->generation = 1;
	for (int row = 0; row < sample.row_count; row++)
	{
		uint64 hash = hash_of_columns(&sample, (1U << list_length(searched)) - 1, row);

		distinct += !set_has(seen, hash);
		set_add(seen, hash);
	}
	return distinct >= GOOD_ENOUGH * sample.row_count;
}
