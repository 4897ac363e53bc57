/*
 * later_sql.c
 *		What a pull request does to the SQL of later runs, for a person to read.
 *
 * A report may be public, and compiled SQL can hold a secret or a value from a table.  So it
 * shows only the literals that stand in the project's own text.
 */
#include "postgres.h"

#include "artifact/renderings.h"
#include "review/later_sql.h"
#include "review/line_diff.h"
#include "state/unlisted_macros.h"
#include "util/json_builder.h"
#include "util/words.h"

typedef struct Masking
{
	StrMap *written;	/* the words of the model's code and macros */
	bool hides_strings; /* even those */
	bool hides_words;	/* any that is not written, and not only strings */
	StrMap *numbers;	/* from each hidden text to its number, so that a change still shows */
	int count;
} Masking;

/* The length of the word, the string, the comment or else the character that comes first. */
static int
piece_length(Str sql)
{
	int length = 1;

	if (sql.data[0] == '\'')
		return Min(sql.len, str_find(str_rest(sql, 1), '\'') + 2);
	if (str_starts_with(sql, str_from("--")))
		return str_find(sql, '\n');
	while (is_word_character(sql.data[0]) && length < sql.len &&
		   is_word_character(sql.data[length]))
		length++;
	return length;
}

static bool
is_hidden(const Masking *masking, Str piece)
{
	bool is_written = has_name(masking->written, str_to_cstring(piece));

	if (piece.data[0] == '\'')
		return masking->hides_strings || !is_written;
	return masking->hides_words && !is_written;
}

static Str
masked_sql(Masking *masking, Str sql)
{
	StringInfoData masked;

	initStringInfo(&masked);
	while (sql.len > 0)
	{
		Str piece = str_slice(sql, 0, piece_length(sql));

		CHECK_FOR_INTERRUPTS();
		if (is_hidden(masking, piece))
		{
			int number = strmap_add(masking->numbers, piece, masking->count + 1);

			masking->count = Max(masking->count, number);
			appendStringInfo(&masked, "<value %d>", number);
		}
		else
			str_append(&masked, piece);
		sql = str_rest(sql, piece.len);
	}
	return str_of_buffer(&masked);
}

static Str
sql_of_later_runs(const Manifest *manifest, const DbtNode *node)
{
	Renderings sql = renderings_of(manifest, node);

	return sql.later.len > 0 ? sql.later : sql.first;
}

/* The words that either version may spell out, with the names of what it reads. */
static StrMap *
written_words(const Review *review, const DbtNode *node)
{
	StrMap *words = strmap_create(64);
	ListCell *cell;

	foreach(cell, nodes_named_in_sql(review->manifests->pr, node))
	{
		const DbtNode *named = lfirst(cell);
		const DbtNode *previous = version_in_prod(review, named);

		add_words(words, relation_name_of(named));
		if (named != node && !node_is_ephemeral(named))
			continue;
		add_words_of_templates(words, impact_pr(review->impact), named);
		if (previous)
			add_words_of_templates(words, impact_prod(review->impact), previous);
	}
	return words;
}

/* Can the node, or an ephemeral model in it, print what is not in the project's files? */
static bool
may_print_outside_values(const Review *review, const Conditions *sharing_nothing,
						 const DbtNode *node)
{
	ListCell *cell;

	foreach(cell, nodes_named_in_sql(review->manifests->pr, node))
		if ((lfirst(cell) == node || node_is_ephemeral(lfirst(cell))) &&
			can_ask_for(sharing_nothing, CONDITION_ENVIRONMENT | CONDITION_WAREHOUSE,
						mentions_in_code(lfirst(cell))))
			return true;
	return false;
}

static List *
changed_later_lines(const Review *review, const Conditions *sharing_nothing,
					const DbtNode *node)
{
	Masking masking = {.written = written_words(review, node),
					   .hides_strings = has_masked_column(review->masks, node),
					   .hides_words = may_print_outside_values(review, sharing_nothing, node),
					   .numbers = strmap_create(8)};
	Str before = masked_sql(
		&masking, sql_of_later_runs(review->manifests->prod, version_in_prod(review, node)));

	return changed_lines(before,
						 masked_sql(&masking, sql_of_later_runs(review->manifests->pr, node)));
}

Json
later_sql_to_json(const Review *review, const NodeNames *names)
{
	const Conditions *sharing_nothing = NULL;
	JsonBuilder array = {0};
	ListCell *cell;

	json_begin_array(&array);
	foreach(cell, nodes_by_id(review->manifests->pr, NK_MODEL | NK_SNAPSHOT))
	{
		const DbtNode *node = lfirst(cell);
		JsonBuilder object = {0};
		List *lines;
		int omitted = 0;

		if (!code_edit_in(review->impact, node).unseen.is_in_later_runs ||
			(conditions_not_shown(review->manifests, node) & CONDITION_EARLIER_RUN))
			continue;
		if (sharing_nothing == NULL)
			sharing_nothing = conditions_find(
				project_facts_of(review->manifests)->macros->pr.graph, strmap_create(0));
		lines = shortened_lines(changed_later_lines(review, sharing_nothing, node), &omitted);
		if (lines == NIL)
			continue;
		json_begin_object(&object);
		json_add_member(&object, "unique_id", json_of_str(node->identity.unique_id));
		json_add_text(&object, "name", display_name(names, node->identity.unique_id));
		json_add_member(&object, "lines", json_of_cstrings(lines));
		json_add_integer(&object, "omitted_lines", omitted);
		json_add_element(&array, json_end(&object));
	}
	return json_end(&array);
}
