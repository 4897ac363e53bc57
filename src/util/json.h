/*
 * json.h
 *		Reading a jsonb document in place.
 *
 * A Json is a typed view of a value inside a detoasted document, and is valid for as long as
 * that document is.  Moving about in a document copies and allocates nothing.  Every accessor
 * is safe on a value of any kind: what is not there reads as missing or empty.
 */
#ifndef DBT_STATE_JSON_H
#define DBT_STATE_JSON_H

#include "miscadmin.h"
#include "utils/jsonb.h"

#include "util/str.h"

/* Bits, so that a set of them can say what a field may hold. */
typedef enum JsonKind
{
	JK_MISSING = 0, /* there is no such member or element; JSON's null is JK_NULL */
	JK_NULL = 1 << 0,
	JK_FALSE = 1 << 1,
	JK_TRUE = 1 << 2,
	JK_NUMBER = 1 << 3,
	JK_STRING = 1 << 4,
	JK_ARRAY = 1 << 5,
	JK_OBJECT = 1 << 6
} JsonKind;

typedef uint32 JsonKinds;

#define JK_BOOLEAN (JK_FALSE | JK_TRUE)
#define JK_CONTAINER (JK_ARRAY | JK_OBJECT)

typedef struct Json
{
	const char *data; /* a string's bytes, a Numeric or a JsonbContainer; never NULL */
	int len;
	JsonKind kind;
} Json;

#define MISSING_JSON ((Json) {"", 0, JK_MISSING})

/* A position among an object's members, in jsonb's key order, or an array's elements. */
typedef struct JsonCursor
{
	Str key; /* empty in an array */
	Json value;
	int index;

	/* The rest is private to json_next. */
	const JEntry *keys; /* NULL for an array */
	const JEntry *values;
	const char *base;
	int count;
	uint32 key_offset;
	uint32 value_offset;
} JsonCursor;

/* A position in the union of two objects' keys.  The side that lacks the key is missing. */
typedef struct JsonPairCursor
{
	Str key;
	Json left;
	Json right;

	/* The rest is private to json_pair_next. */
	JsonCursor sides[2];
	bool has_more[2];
} JsonPairCursor;

/* Declares a JsonCursor, and runs the body for each member or element.  A scalar has none. */
#define foreach_json(cursor, container) \
	for (JsonCursor cursor = json_cursor(container); json_next(&(cursor));)

/* The same with a JsonPairCursor.  A side that is no object counts as an empty one. */
#define foreach_json_pair(cursor, left, right) \
	for (JsonPairCursor cursor = json_pair_cursor(left, right); json_pair_next(&(cursor));)

/* The document must be detoasted. */
extern Json json_root(const Jsonb *document);

/* Parses JSON text into a new document in the current memory context.  Raises if it is bad. */
extern Json json_parse(const char *text);

/* Missing if there is no such key, or if the value is no object. */
extern Json json_member(Json object, Str key);

/* An array's element, or the value of an object's member.  Missing if it is out of range. */
extern Json json_value_at(Json container, int index);

/* A cursor starts before the first item.  Each step returns false once none is left. */
extern JsonCursor json_cursor(Json container);
extern JsonPairCursor json_pair_cursor(Json left, Json right);
extern bool json_pair_next(JsonPairCursor *cursor);

/* Returns a string as it is, and a number or boolean as JSON spells it.  All else is empty. */
extern Str json_scalar_text(Json value);

/* Returns 0 for anything but a number, and an infinity for one that is too large. */
extern float8 json_to_float(Json value);

/*
 * Lists the scalars in an array, or one lone scalar, as C strings.  Nulls, objects and nested
 * arrays are left out.
 */
extern List *json_words(Json value);

/* Equality and truth as Python has them, where 1, 1.0 and true are one value. */
extern bool json_equal(Json a, Json b);
extern bool json_is_truthy(Json value);

/* As json_member, with a C string for the key. */
static inline Json
json_get(Json object, const char *key)
{
	return json_member(object, str_from(key));
}

/* Is it there, and not null? */
static inline bool
json_is_set(Json value)
{
	return value.kind != JK_MISSING && value.kind != JK_NULL;
}

/* The text of a string.  It is empty for any other kind of value. */
static inline Str
json_str(Json value)
{
	return value.kind == JK_STRING ? (Str) {value.data, value.len} : (Str) {"", 0};
}

/* Makes a JSON string that points to the same bytes. */
static inline Json
json_of_str(Str s)
{
	return (Json) {s.data, s.len, JK_STRING};
}

static inline Json
json_of_bool(bool value)
{
	return (Json) {"", 0, value ? JK_TRUE : JK_FALSE};
}

/* Counts an object's members or an array's elements.  Returns 0 for anything else. */
static inline int
json_size(Json value)
{
	if (!(value.kind & JK_CONTAINER))
		return 0;
	return (int) JsonContainerSize((const JsonbContainer *) value.data);
}

/* True proves that they are equal.  False proves nothing, since 1.0 equals 1.00. */
static inline bool
json_same_bytes(Json a, Json b)
{
	return a.kind == b.kind && a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

/*
 * Starts loading both ends of a node, where all but its columns and code lie.  A manifest
 * is far larger than the cache, and waiting for memory is most of what reading it costs.
 * Unless it is inlined, GCC takes this for a function without effect and drops the call.
 */
static pg_attribute_always_inline void
json_prefetch(Json value)
{
	const int cache_line = 64;
	const int bytes_at_each_end = 20 * cache_line;

	for (int offset = 0; offset < Min(bytes_at_each_end, value.len / 2); offset += cache_line)
	{
		__builtin_prefetch(value.data + offset);
		__builtin_prefetch(value.data + value.len - 1 - offset);
	}
}

/* The order of an object's keys in jsonb: shorter first, then by bytes. */
static inline int
json_key_order(Str a, Str b)
{
	if (a.len != b.len || a.len == 0)
		return a.len - b.len;
	if (a.data[0] != b.data[0])
		return (unsigned char) a.data[0] - (unsigned char) b.data[0];
	return memcmp(a.data, b.data, a.len);
}

/* The value that an entry describes, given where its bytes start and end.  See jsonb.h. */
static inline Json
json_decode(JEntry entry, const char *base, uint32 start, uint32 end)
{
	JsonKind kind;

	switch (entry & JENTRY_TYPEMASK)
	{
		case JENTRY_ISSTRING:
			kind = JK_STRING;
			break;
		case JENTRY_ISNUMERIC:
			start = INTALIGN(start);
			kind = JK_NUMBER;
			break;
		case JENTRY_ISCONTAINER:
			start = INTALIGN(start);
			kind = JsonContainerIsObject((const JsonbContainer *) (base + start)) ? JK_OBJECT :
																					JK_ARRAY;
			break;
		case JENTRY_ISBOOL_FALSE:
			kind = JK_FALSE;
			break;
		case JENTRY_ISBOOL_TRUE:
			kind = JK_TRUE;
			break;
		default:
			kind = JK_NULL;
			break;
	}
	return (Json) {base + start, (int) (end - start), kind};
}

/* Moves the cursor to the next item, or returns false.  It checks for interrupts. */
static inline bool
json_next(JsonCursor *cursor)
{
	int index = cursor->index + 1;
	uint32 start;

	CHECK_FOR_INTERRUPTS();
	if (index >= cursor->count)
		return false;
	cursor->index = index;

	if (cursor->keys)
	{
		start = cursor->key_offset;
		JBE_ADVANCE_OFFSET(cursor->key_offset, cursor->keys[index]);
		cursor->key = (Str) {cursor->base + start, (int) (cursor->key_offset - start)};
	}
	start = cursor->value_offset;
	JBE_ADVANCE_OFFSET(cursor->value_offset, cursor->values[index]);
	cursor->value =
		json_decode(cursor->values[index], cursor->base, start, cursor->value_offset);
	return true;
}

#endif
