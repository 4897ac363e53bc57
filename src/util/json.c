/*
 * json.c
 *		Reading a jsonb document in place.
 *
 * This decodes jsonb's on-disk layout, which never changes, because the server's
 * own iterator allocates for each container and reads a manifest several times
 * slower.
 */
#include "postgres.h"

#include "utils/numeric.h"

#include "util/json.h"
#include "compat.h"

Json
json_root(const Jsonb *document)
{
	Json root = {(const char *) &document->root, (int) (VARSIZE(document) - VARHDRSZ),
				 JsonContainerIsObject(&document->root) ? JK_OBJECT : JK_ARRAY};

	/* A top-level scalar is stored as an array of one. */
	return JsonContainerIsScalar(&document->root) ? json_value_at(root, 0) : root;
}

Json
json_parse(const char *text)
{
	return json_root(DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text))));
}

JsonCursor
json_cursor(Json container)
{
	const JsonbContainer *header = (const JsonbContainer *) container.data;
	JsonCursor cursor = {
		.key = {"", 0}, .value = MISSING_JSON, .index = -1, .count = json_size(container)};

	if (cursor.count == 0)
		return cursor;

	cursor.values = header->children;
	if (container.kind == JK_OBJECT)
	{
		cursor.keys = header->children;
		cursor.values += cursor.count;
		cursor.value_offset = getJsonbOffset(header, cursor.count);
	}
	cursor.base = (const char *) (cursor.values + cursor.count);
	return cursor;
}

Json
json_value_at(Json container, int index)
{
	const JsonbContainer *header = (const JsonbContainer *) container.data;
	int count = json_size(container);
	int key_count = container.kind == JK_OBJECT ? count : 0;
	JEntry entry;
	uint32 start;
	uint32 end;

	if (index < 0 || index >= count)
		return MISSING_JSON;

	entry = header->children[key_count + index];
	start = end = getJsonbOffset(header, key_count + index);
	JBE_ADVANCE_OFFSET(end, entry);
	return json_decode(entry, (const char *) (header->children + key_count + count), start,
					   end);
}

/* Scans the keys, which beats a binary search at the size of dbt's objects. */
Json
json_member(Json object, Str key)
{
	const JsonbContainer *header = (const JsonbContainer *) object.data;
	int count = object.kind == JK_OBJECT ? json_size(object) : 0;
	uint32 end = 0;

	for (int i = 0; i < count; i++)
	{
		const char *base = (const char *) (header->children + (Size) 2 * count);
		uint32 start = end;
		int order;

		CHECK_FOR_INTERRUPTS();
		JBE_ADVANCE_OFFSET(end, header->children[i]);
		order = json_key_order((Str){base + start, (int) (end - start)}, key);
		if (order == 0)
			return json_value_at(object, i);
		if (order > 0)
			break;
	}
	return MISSING_JSON;
}

JsonPairCursor
json_pair_cursor(Json left, Json right)
{
	JsonPairCursor cursor = {
		.sides = {json_cursor(left.kind == JK_OBJECT ? left : MISSING_JSON),
				  json_cursor(right.kind == JK_OBJECT ? right : MISSING_JSON)}};

	for (int side = 0; side < 2; side++)
		cursor.has_more[side] = json_next(&cursor.sides[side]);
	return cursor;
}

/* Returns the current value of one side, makes its key the pair's, and moves that side on. */
static Json
take_member(JsonPairCursor *cursor, int side)
{
	Json value = cursor->sides[side].value;

	cursor->key = cursor->sides[side].key;
	cursor->has_more[side] = json_next(&cursor->sides[side]);
	return value;
}

bool
json_pair_next(JsonPairCursor *cursor)
{
	int order;

	if (cursor->has_more[0] && cursor->has_more[1])
		order = json_key_order(cursor->sides[0].key, cursor->sides[1].key);
	else if (cursor->has_more[0] || cursor->has_more[1])
		order = cursor->has_more[0] ? -1 : 1;
	else
		return false;

	cursor->left = order <= 0 ? take_member(cursor, 0) : MISSING_JSON;
	cursor->right = order >= 0 ? take_member(cursor, 1) : MISSING_JSON;
	return true;
}

Str
json_scalar_text(Json value)
{
	if (value.kind == JK_NUMBER)
		return str_from(
			DatumGetCString(DirectFunctionCall1(numeric_out, PointerGetDatum(value.data))));
	if (value.kind & JK_BOOLEAN)
		return str_from(value.kind == JK_TRUE ? "true" : "false");
	return json_str(value);
}

static List *
append_word(List *words, Json value)
{
	if (!json_is_set(value) || (value.kind & JK_CONTAINER))
		return words;
	return lappend(words, str_to_cstring(json_scalar_text(value)));
}

List *
json_words(Json value)
{
	List *words = append_word(NIL, value);

	foreach_json(item, value.kind == JK_ARRAY ? value : MISSING_JSON)
		words = append_word(words, item.value);
	return words;
}

/* Takes a number or a boolean, which counts as 0 or 1. */
static Datum
as_numeric(Json value)
{
	if (value.kind == JK_NUMBER)
		return PointerGetDatum(value.data);
	return NumericGetDatum(int64_to_numeric(value.kind == JK_TRUE));
}

bool
json_equal(Json a, Json b)
{
	JsonCursor left;
	JsonCursor right;

	check_stack_depth();
	if (json_same_bytes(a, b))
		return true;
	if ((a.kind & (JK_NUMBER | JK_BOOLEAN)) && (b.kind & (JK_NUMBER | JK_BOOLEAN)))
		return DatumGetBool(DirectFunctionCall2(numeric_eq, as_numeric(a), as_numeric(b)));
	if (a.kind != b.kind || !(a.kind & JK_CONTAINER) || json_size(a) != json_size(b))
		return false;

	left = json_cursor(a);
	right = json_cursor(b);
	while (json_next(&left) && json_next(&right))
		if (!str_equal(left.key, right.key) || !json_equal(left.value, right.value))
			return false;
	return true;
}

bool
json_is_truthy(Json value)
{
	if (value.kind == JK_NUMBER)
		return !json_equal(value, json_of_bool(false));
	return value.kind == JK_TRUE || json_size(value) > 0 || json_str(value).len > 0;
}

float8
json_to_float(Json value)
{
	if (value.kind != JK_NUMBER)
		return 0;
	return DatumGetFloat8(
		DirectFunctionCall1(numeric_float8_no_overflow, PointerGetDatum(value.data)));
}
