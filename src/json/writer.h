/*
 * writer.h
 *		Laying out jsonb as its values arrive, with no tree in between.  See the README.
 */
#ifndef DBT_STATE_JSON_WRITER_H
#define DBT_STATE_JSON_WRITER_H

#include "utils/jsonb.h"

#include "compat.h"

/* Every buffer has this much room past its capacity, so short copies can have one size. */
#define JSONB_BUFFER_SLACK 32

/* Objects with fewer keys than this start their sort from the order of the last such object. */
#define REMEMBERED_KEY_ORDERS 64

/* Like a StringInfo, but not terminated, and not bound by 1 GB. */
typedef struct JsonbBuffer
{
	char *data;
	Size len;
	Size capacity;
} JsonbBuffer;

typedef struct JsonbWriter
{
	const char *file_name;

	JsonbBuffer values;		  /* the bytes of the innermost open container's children */
	JsonbBuffer outer_values; /* the same for its parent, where it goes once it is closed */
	JsonbBuffer entries;	  /* a JEntry, with a length, for each child of an open container */

	JsonbBuffer members; /* room to sort one object in */

	/* For each number of keys, the order that sorted the last object with so many. */
	uint8 key_orders[REMEMBERED_KEY_ORDERS][REMEMBERED_KEY_ORDERS];
} JsonbWriter;

/* Where the children of an open container start. */
typedef struct OpenContainer
{
	Size values_before; /* the buffer's length before it was aligned */
	Size first_entry;	/* a byte offset into the writer's entries */
} OpenContainer;

/*
 * Between these two, the writer takes exactly one value.  The file's name is for the error if
 * that is too large.  jsonb_writer_end frees all but the result.
 */
extern void jsonb_writer_begin(JsonbWriter *writer, const char *file_name, Size expected_size);
extern Jsonb *jsonb_writer_end(JsonbWriter *writer);

/*
 * Opens an array or an object, whose children are all that is added until it is closed.  An
 * object's children are keys and values in turns.  The keys may come in any order, and of two
 * that are equal the later wins.
 */
extern OpenContainer jsonb_writer_open(JsonbWriter *writer);
extern void jsonb_writer_close_array(JsonbWriter *writer, OpenContainer array);
extern void jsonb_writer_close_object(JsonbWriter *writer, OpenContainer object);

extern void jsonb_writer_add_number(JsonbWriter *writer, Numeric number);

/* The slow paths of the functions below. */
extern void jsonb_buffer_enlarge(JsonbBuffer *buffer, Size more);
pg_noreturn extern void jsonb_writer_refuse_size(const JsonbWriter *writer);

/* Returns the end of the buffer, with room for so many more bytes.  The buffer may move. */
static inline char *
jsonb_buffer_reserve(JsonbBuffer *buffer, Size more)
{
	if (unlikely(more > buffer->capacity - buffer->len))
		jsonb_buffer_enlarge(buffer, more);
	return buffer->data + buffer->len;
}

static inline void
jsonb_buffer_append_byte(JsonbBuffer *buffer, char byte)
{
	*jsonb_buffer_reserve(buffer, 1) = byte;
	buffer->len++;
}

/*
 * Raises as soon as the document so far is too large, which keeps every length within a JEntry.
 */
static inline void
jsonb_writer_check_size(const JsonbWriter *writer)
{
	if (unlikely(writer->values.len + writer->outer_values.len + writer->entries.len >
				 JENTRY_OFFLENMASK))
		jsonb_writer_refuse_size(writer);
}

/* Ends a child whose bytes are those of writer->values from start on.  A null has none. */
static inline void
jsonb_writer_end_child(JsonbWriter *writer, JEntry type, Size start)
{
	JEntry entry = type | (JEntry) (writer->values.len - start);

	memcpy(jsonb_buffer_reserve(&writer->entries, sizeof(entry)), &entry, sizeof(entry));
	writer->entries.len += sizeof(entry);
	jsonb_writer_check_size(writer);
}

#endif
