/*
 * target_names.c
 *		The names of databases, schemas and tables that differ only because the targets do.
 */
#include "postgres.h"

#include "artifact/jinja_lexer.h"
#include "artifact/mentions.h"
#include "state/conditions.h"
#include "state/target_names.h"

struct TargetNames
{
	StrMap *pairs; /* prod's name, a zero byte, and pr's */
};

static Str
pair_key(Str prod, Str pr)
{
	char *key = palloc((Size) prod.len + 1 + pr.len);

	memcpy(key, prod.data, prod.len);
	key[prod.len] = '\0';
	memcpy(key + prod.len + 1, pr.data, pr.len);
	return (Str){key, prod.len + 1 + pr.len};
}

/* Are they equal, or known to name the same thing on the two targets? */
static bool
same_name(const TargetNames *names, Str prod, Str pr)
{
	Str key;
	bool is_pair;

	if (str_equal(prod, pr))
		return true;
	key = pair_key(prod, pr);
	is_pair = strmap_get(names->pairs, key) != NOT_FOUND;
	pfree(unconstify(char *, key.data));
	return is_pair;
}

static void
add_pair(TargetNames *names, Str prod, Str pr)
{
	if (prod.len > 0 && pr.len > 0 && !same_name(names, prod, pr))
		strmap_add(names->pairs, pair_key(prod, pr), 0);
}

/*
 * By default, a node with a schema of its own lies in TARGET_CUSTOM. This returns TARGET, or
 * nothing if the schema is not of that form.
 */
static Str
without_custom_schema(Str schema, Str custom)
{
	int length = schema.len - custom.len - 1;

	if (custom.len > 0 && length > 0 && schema.data[length] == '_' &&
		str_equal(str_rest(schema, length + 1), custom))
		return str_slice(schema, 0, length);
	return (Str){"", 0};
}

/* What a node asks for in the same words, and gets otherwise, is the target's doing. */
static void
learn_from_node(TargetNames *names, const DbtNode *prod, const DbtNode *pr)
{
	static const char *const parts[] = {"database", "schema", "alias"};

	for (Size i = 0; i < lengthof(parts); i++)
	{
		Str before = json_str(json_get(prod->json, parts[i]));
		Str after = json_str(json_get(pr->json, parts[i]));
		Str custom;

		if (str_equal(before, after))
			continue;
		custom = json_str(json_get(node_field(pr, FIELD_CONFIG), parts[i]));
		if (!str_equal(custom, json_str(json_get(node_field(prod, FIELD_CONFIG), parts[i]))))
			continue;
		add_pair(names, before, after);
		add_pair(names, without_custom_schema(before, custom),
				 without_custom_schema(after, custom));
	}
}

/* A source's database or schema counts only if it is written alike, and with the target. */
static void
learn_from_source(TargetNames *names, const DbtNode *prod, const DbtNode *pr, Field written,
				  Field rendered)
{
	List *mentions;
	bool asks_for_target = false;
	ListCell *cell;

	if (str_equal(node_str(prod, rendered), node_str(pr, rendered)) ||
		!str_equal(node_str(prod, written), node_str(pr, written)))
		return;
	mentions = mentions_in_text(node_str(pr, written), node_str(pr, FIELD_PACKAGE_NAME));
	foreach(cell, mentions)
		asks_for_target |= is_condition(lfirst(cell), CONDITION_TARGET);
	if (asks_for_target)
		add_pair(names, node_str(prod, rendered), node_str(pr, rendered));
}

TargetNames *
target_names_find(const Manifest *prod, const Manifest *pr)
{
	TargetNames *names = palloc(sizeof(TargetNames));

	names->pairs = strmap_create(8);
	foreach_dbt_node(node, pr, NK_RUN | NK_SOURCE)
	{
		const DbtNode *previous = same_node_in(prod, node);

		if (previous == NULL)
			continue;
		if (node->kind != NK_SOURCE)
		{
			learn_from_node(names, previous, node);
			continue;
		}
		learn_from_source(names, previous, node, FIELD_UNRENDERED_DATABASE, FIELD_DATABASE);
		learn_from_source(names, previous, node, FIELD_UNRENDERED_SCHEMA, FIELD_SCHEMA);
	}
	return names;
}

/*
 * The length of the word, or else the one character, that the text starts with.  Right after a
 * quote, a word may also hold the hyphens that a schema takes from the name of a branch.
 */
static int
word_length(Str text, bool is_quoted)
{
	int length = 0;

	while (length < text.len &&
		   (is_word_character(text.data[length]) || (is_quoted && text.data[length] == '-')))
	{
		CHECK_FOR_INTERRUPTS();
		length++;
	}
	return Max(length, 1);
}

bool
equal_but_for_targets(const TargetNames *names, Str prod, Str pr)
{
	bool is_quoted = false;

	if (str_equal(prod, pr))
		return true;
	while (prod.len > 0 && pr.len > 0)
	{
		Str before = str_slice(prod, 0, word_length(prod, is_quoted));
		Str after = str_slice(pr, 0, word_length(pr, is_quoted));

		if (!same_name(names, before, after))
			return false;
		is_quoted = before.data[0] == '"' || before.data[0] == '\'' || before.data[0] == '`';
		prod = str_rest(prod, before.len);
		pr = str_rest(pr, after.len);
	}
	return prod.len == pr.len;
}

bool
json_equal_but_for_targets(const TargetNames *names, Json prod, Json pr)
{
	check_stack_depth();
	if (!json_is_set(prod) && !json_is_set(pr))
		return true;
	if (prod.kind == JK_STRING && pr.kind == JK_STRING)
		return same_name(names, json_str(prod), json_str(pr)) ||
			   equal_but_for_targets(names, json_str(prod), json_str(pr));

	if (prod.kind == JK_OBJECT && pr.kind == JK_OBJECT)
	{
		foreach_json_pair(member, prod, pr)
			if (!json_equal_but_for_targets(names, member.left, member.right))
				return false;
		return true;
	}
	if (prod.kind == JK_ARRAY && pr.kind == JK_ARRAY && json_size(prod) == json_size(pr))
	{
		foreach_json(item, prod)
			if (!json_equal_but_for_targets(names, item.value, json_value_at(pr, item.index)))
				return false;
		return true;
	}
	return json_equal(prod, pr);
}
