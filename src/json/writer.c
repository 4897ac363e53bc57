/*
 * writer.c
 *		Laying out jsonb as its values arrive, with no tree in between.
 *
 * The format is that of utils/jsonb.h, and the bytes are the same as Postgres would write.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "json/writer.h"
#include "util/errors.h"

/* One key of an object, with its value. */
typedef struct ObjectMember
{
	uint64 rank; /* the key's length and first bytes, which settle most comparisons */
	const char *key;
	uint32 key_len;
	JEntry value; /* its bytes follow the key's, and its length counts its padding */
} ObjectMember;

/* A container that is being written, child by child. */
typedef struct ContainerCursor
{
	Size start; /* in its parent's buffer, before any padding */
	JEntry *entries;
	char *data;
	uint32 count;
	uint32 len;
} ContainerCursor;

StaticAssertDecl(JSONB_BUFFER_SLACK >= sizeof(uint32), "padding and a key's rank may overrun");
StaticAssertDecl(REMEMBERED_KEY_ORDERS <= PG_UINT8_MAX, "a remembered position is one byte");
StaticAssertDecl(VARHDRSZ == INTALIGN(VARHDRSZ), "the root needs no padding");

void
jsonb_writer_refuse_size(const JsonbWriter *writer)
{
	bad_argument(errmsg("cannot read %s as JSON: it is too large", writer->file_name),
				 errdetail("PostgreSQL's limit for jsonb is 256 MiB."));
}

static JsonbBuffer
make_buffer(Size capacity)
{
	return (JsonbBuffer){.data = palloc(capacity + JSONB_BUFFER_SLACK), .capacity = capacity};
}

/* The pages that are never written cost nothing, so there is no need to be sparing. */
void
jsonb_buffer_enlarge(JsonbBuffer *buffer, Size more)
{
	buffer->capacity = Max(2 * buffer->capacity, buffer->len + more);
	buffer->data = repalloc_huge(buffer->data, buffer->capacity + JSONB_BUFFER_SLACK);
}

static inline bool
needs_alignment(JEntry entry)
{
	return JBE_ISNUMERIC(entry) || JBE_ISCONTAINER(entry);
}

/* Pads with zeros, into the slack if need be, and returns the length after the padding. */
static inline Size
align_with_zeros(char *data, Size len)
{
	memset(data + len, 0, sizeof(int32));
	return INTALIGN(len);
}

/* As jsonb_buffer_reserve, for a value that must be aligned. */
static inline char *
reserve_aligned(JsonbBuffer *buffer, Size more)
{
	jsonb_buffer_reserve(buffer, sizeof(int32) + more);
	buffer->len = align_with_zeros(buffer->data, buffer->len);
	return buffer->data + buffer->len;
}

/* Most keys and values are short.  What is copied past their end is overwritten or ignored. */
static inline void
copy_bytes(char *to, const char *from, Size len)
{
	if (len <= JSONB_BUFFER_SLACK)
		memcpy(to, from, JSONB_BUFFER_SLACK);
	else
		memcpy(to, from, len);
}

/* At each bracket the two buffers change roles.  See the README. */
static inline void
swap_buffers(JsonbWriter *writer)
{
	JsonbBuffer inner = writer->values;

	writer->values = writer->outer_values;
	writer->outer_values = inner;
}

void
jsonb_writer_add_number(JsonbWriter *writer, Numeric number)
{
	Size start = writer->values.len;

	memcpy(reserve_aligned(&writer->values, VARSIZE(number)), number, VARSIZE(number));
	writer->values.len += VARSIZE(number);
	jsonb_writer_end_child(writer, JENTRY_ISNUMERIC, start);
}

OpenContainer
jsonb_writer_open(JsonbWriter *writer)
{
	OpenContainer container = {writer->outer_values.len, writer->entries.len};

	swap_buffers(writer);
	reserve_aligned(&writer->values, 0);
	return container;
}

static inline uint32
count_children(const JsonbWriter *writer, OpenContainer container)
{
	return (writer->entries.len - container.first_entry) / sizeof(JEntry);
}

/* Starts a container in its parent's buffer.  Its children's bytes take at most data_size. */
static inline ContainerCursor
begin_container(JsonbWriter *writer, uint32 header, uint32 children, Size data_size)
{
	Size start = writer->outer_values.len;
	Size size = offsetof(JsonbContainer, children) + children * sizeof(JEntry) + data_size;
	JsonbContainer *container = (JsonbContainer *) reserve_aligned(&writer->outer_values, size);

	container->header = header;
	return (ContainerCursor){.start = start,
							 .entries = container->children,
							 .data = (char *) (container->children + children)};
}

/* Describes the next child, whose bytes end at the given offset. */
static inline void
add_entry(ContainerCursor *cursor, JEntry type, uint32 end)
{
	if (cursor->count % JB_OFFSET_STRIDE == 0)
		cursor->entries[cursor->count] = type | JENTRY_HAS_OFF | end;
	else
		cursor->entries[cursor->count] = type | (end - cursor->len);
	cursor->count++;
	cursor->len = end;
}

/* Drops the children, and makes the container the last child of its parent. */
static inline void
end_container(JsonbWriter *writer, OpenContainer container, const ContainerCursor *cursor)
{
	writer->outer_values.len = cursor->data + cursor->len - writer->outer_values.data;
	writer->values.len = container.values_before;
	writer->entries.len = container.first_entry;
	swap_buffers(writer);
	jsonb_writer_end_child(writer, JENTRY_ISCONTAINER, cursor->start);
}

/* The children are in order and padded already, so they move in one piece. */
static void
close_array(JsonbWriter *writer, OpenContainer array, uint32 flags)
{
	const JEntry *children = (const JEntry *) (writer->entries.data + array.first_entry);
	uint32 count = count_children(writer, array);
	Size start = INTALIGN(array.values_before);
	Size size = writer->values.len - start;
	ContainerCursor cursor = begin_container(writer, flags | count, count, size);

	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		add_entry(&cursor, children[i] & JENTRY_TYPEMASK,
				  cursor.len + JBE_OFFLENFLD(children[i]));
	}
	Assert(cursor.len == size);
	copy_bytes(cursor.data, writer->values.data + start, size);
	end_container(writer, array, &cursor);
}

void
jsonb_writer_close_array(JsonbWriter *writer, OpenContainer array)
{
	close_array(writer, array, JB_FARRAY);
}

/*
 * Packs the length and the first four bytes into a number that sorts as jsonb's keys do.  For a
 * shorter key it reads past the end, which the buffer's slack allows, and masks that off.
 */
static inline uint64
rank_of_key(const char *key, uint32 len)
{
	uint32 prefix;

	memcpy(&prefix, key, sizeof(prefix));
	prefix = pg_ntoh32(prefix);
	if (len < sizeof(prefix))
		prefix &= ~(PG_UINT32_MAX >> (len * BITS_PER_BYTE));
	return (uint64) len << 32 | prefix;
}

/* The order of jsonb's keys: shorter first, then by bytes. */
static inline int
compare_keys(const ObjectMember *a, const ObjectMember *b)
{
	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	return memcmp(a->key, b->key, a->key_len);
}

/* Of equal keys, the last in the file comes first. */
static inline int
compare_positions(uint32 a, uint32 b, const ObjectMember *members)
{
	int order = compare_keys(&members[a], &members[b]);

	return order != 0 ? order : (int) b - (int) a;
}

#define ST_SORT sort_positions
#define ST_ELEMENT_TYPE uint32
#define ST_COMPARE(a, b, members) compare_positions(*(a), *(b), members)
#define ST_COMPARE_ARG_TYPE const ObjectMember
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Whether this order puts the keys in sequence, with none repeated. */
static inline bool
is_strictly_sorted(const ObjectMember *members, const uint32 *order, uint32 count)
{
	for (uint32 i = 1; i < count; i++)
		if (compare_keys(&members[order[i - 1]], &members[order[i]]) >= 0)
			return false;
	return true;
}

/* Lists the positions of the members that jsonb keeps, in its order, and returns how many. */
static uint32
sort_members(const ObjectMember *members, uint32 *order, uint32 count)
{
	uint32 kept = 0;

	for (uint32 i = 0; i < count; i++)
		order[i] = i;
	sort_positions(order, count, members);
	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (kept == 0 || compare_keys(&members[order[kept - 1]], &members[order[i]]) != 0)
			order[kept++] = order[i];
	}
	return kept;
}

/*
 * As sort_members.  An artifact repeats a few shapes of object many times, so the order of the
 * last object with as many keys usually fits, and checking it is much cheaper than sorting.
 */
static inline uint32
order_members(JsonbWriter *writer, const ObjectMember *members, uint32 *order, uint32 count)
{
	uint8 *remembered;
	uint32 kept;

	if (count >= REMEMBERED_KEY_ORDERS)
		return sort_members(members, order, count);

	remembered = writer->key_orders[count];
	for (uint32 i = 0; i < count; i++)
		order[i] = remembered[i];
	if (is_strictly_sorted(members, order, count))
		return count;

	kept = sort_members(members, order, count);
	for (uint32 i = 0; i < kept; i++)
		remembered[i] = order[i];
	return kept;
}

/* Describes the keys and values of the open object, in the order of the file. */
static inline void
list_members(const JsonbWriter *writer, OpenContainer object, ObjectMember *members,
			 uint32 count)
{
	const JEntry *children = (const JEntry *) (writer->entries.data + object.first_entry);
	const char *key = writer->values.data + INTALIGN(object.values_before);

	for (uint32 i = 0; i < count; i++, children += 2)
	{
		uint32 key_len = JBE_OFFLENFLD(children[0]);

		CHECK_FOR_INTERRUPTS();
		Assert(JBE_ISSTRING(children[0]));
		members[i] = (ObjectMember){rank_of_key(key, key_len), key, key_len, children[1]};
		key += key_len + JBE_OFFLENFLD(children[1]);
	}
	Assert(key == writer->values.data + writer->values.len);
}

/* Appends a key or value to the container.  Its old padding is dropped, and new is added. */
static inline void
copy_child(ContainerCursor *cursor, JEntry type, const char *start, const char *end)
{
	uint32 offset = cursor->len;

	CHECK_FOR_INTERRUPTS();
	if (needs_alignment(type))
	{
		start = (const char *) INTALIGN(start);
		offset = align_with_zeros(cursor->data, offset);
	}
	copy_bytes(cursor->data + offset, start, end - start);
	add_entry(cursor, type, offset + (end - start));
}

void
jsonb_writer_close_object(JsonbWriter *writer, OpenContainer object)
{
	uint32 count = count_children(writer, object) / 2;
	ObjectMember *members = (ObjectMember *) jsonb_buffer_reserve(
		&writer->members, count * (sizeof(ObjectMember) + sizeof(uint32)));
	uint32 *order = (uint32 *) (members + count);
	Size most_padding = count * sizeof(int32);
	ContainerCursor cursor;

	Assert(count_children(writer, object) % 2 == 0);
	list_members(writer, object, members, count);
	count = order_members(writer, members, order, count);

	cursor = begin_container(writer, JB_FOBJECT | count, 2 * count,
							 writer->values.len - object.values_before + most_padding);
	for (uint32 i = 0; i < count; i++)
	{
		const ObjectMember *member = &members[order[i]];

		copy_child(&cursor, JENTRY_ISSTRING, member->key, member->key + member->key_len);
	}
	for (uint32 i = 0; i < count; i++)
	{
		const ObjectMember *member = &members[order[i]];
		const char *value = member->key + member->key_len;

		copy_child(&cursor, member->value & JENTRY_TYPEMASK, value,
				   value + JBE_OFFLENFLD(member->value));
	}
	end_container(writer, object, &cursor);
}

void
jsonb_writer_begin(JsonbWriter *writer, const char *file_name, Size expected_size)
{
	Size capacity = VARHDRSZ + Min(expected_size, JENTRY_OFFLENMASK);

	*writer = (JsonbWriter){
		.file_name = file_name,
		.values = make_buffer(capacity),
		.outer_values = make_buffer(capacity),
		.entries = make_buffer(0),
		.members = make_buffer(0),
	};

	/* Either buffer may end up as the result. */
	writer->values.len = VARHDRSZ;
	writer->outer_values.len = VARHDRSZ;
}

Jsonb *
jsonb_writer_end(JsonbWriter *writer)
{
	Jsonb *document;

	Assert(writer->entries.len == sizeof(JEntry));

	/* jsonb keeps a lone scalar in an array. */
	if (!JBE_ISCONTAINER(*(const JEntry *) writer->entries.data))
		close_array(writer, (OpenContainer){.values_before = VARHDRSZ}, JB_FARRAY | JB_FSCALAR);

	pfree(writer->outer_values.data);
	pfree(writer->entries.data);
	pfree(writer->members.data);
	document = repalloc(writer->values.data, writer->values.len);
	SET_VARSIZE(document, writer->values.len);
	return document;
}
