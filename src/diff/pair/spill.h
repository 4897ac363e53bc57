/*
 * spill.h
 *		Records sorted into partitions by several processes, in memory or on disk.
 *
 * Each writer has one file, and one buffer for each partition.  A buffer that is full
 * goes to the end of the file as a chunk that links back to that partition's last.
 */
#ifndef DBT_STATE_SPILL_H
#define DBT_STATE_SPILL_H

#include "storage/fd.h"
#include "storage/sharedfileset.h"

#include "util/str.h"

/* In shared memory, as one piece of spill_directory_size bytes. */
typedef struct SpillDirectory SpillDirectory;

typedef struct SpillBuffer
{
	char *start;
	char *next;
	char *end;
	uint64 records; /* ever added */
} SpillBuffer;

/* One process's view. */
typedef struct Spill
{
	SpillDirectory *directory;
	SharedFileSet *fileset;
	MemoryContext context;
	File *files; /* by writer; 0 until opened */

	/* While this process writes, or still holds what it wrote. */
	int writer;
	SpillBuffer *buffers;
	Size buffer_size;
	int oversized; /* the partition whose buffer may be larger than that */
	off_t file_size;
} Spill;

typedef struct SpillExtent
{
	uint64 bytes;
	uint64 records;
} SpillExtent;

/* Gets whole records, in memory that is reused after it returns. */
typedef void (*ChunkReader)(Str chunk, void *argument);

extern Size spill_directory_size(int writers, int partitions);
extern void spill_directory_init(SpillDirectory *directory, int id, int writers,
								 int partitions);

extern Spill *spill_attach(SpillDirectory *directory, SharedFileSet *fileset);
extern void spill_detach(Spill *spill);

/* Does nothing if this writer has begun.  Once it has published, it cannot begin again. */
extern void spill_begin_writing(Spill *spill, int writer, Size memory);
extern void spill_make_room(Spill *spill, int partition, Size size);

/* Frees the buffers.  Until then, only this process can read what it wrote. */
extern void spill_publish(Spill *spill);

/* Frees the buffers of a spill that will not be read again. */
extern void spill_discard(Spill *spill);

extern SpillExtent spill_extent(const Spill *spill, int partition);
extern SpillExtent spill_total(const Spill *spill);
extern void spill_read(Spill *spill, int partition, ChunkReader reader, void *argument);

/* Returns the place for one record, which the caller fills and must be able to measure again.
 */
static inline char *
spill_reserve(Spill *spill, int partition, Size size)
{
	SpillBuffer *buffer = &spill->buffers[partition];
	char *place;

	if (unlikely((Size) (buffer->end - buffer->next) < size))
		spill_make_room(spill, partition, size);
	place = buffer->next;
	buffer->next += size;
	buffer->records++;

	/* There are too many buffers for the processor to see that each is filled in order. */
	__builtin_prefetch(buffer->next + 64, 1);
	return place;
}

/* The length before a record is one byte, or this one and then four. */
#define LONG_RECORD 255

/* Adds a record with its length, for take_record. */
static inline void
spill_add(Spill *spill, int partition, Str record)
{
	bool is_long = record.len >= LONG_RECORD;
	char *out =
		spill_reserve(spill, partition, 1 + (is_long ? sizeof(record.len) : 0) + record.len);

	*out++ = (char) Min(record.len, LONG_RECORD);
	if (is_long)
		out = (char *) memcpy(out, &record.len, sizeof(record.len)) + sizeof(record.len);
	memcpy(out, record.data, record.len);
}

/* The record that starts at a position in a chunk.  The next one starts where it ends. */
static inline Str
spilled_record(const char *position)
{
	Str record = {position + 1, (uint8) *position};

	if (record.len == LONG_RECORD)
	{
		memcpy(&record.len, record.data, sizeof(record.len));
		record.data += sizeof(record.len);
	}
	return record;
}

/* Takes the first record off a chunk, unless it is empty. */
static inline bool
take_record(Str *chunk, Str *record)
{
	if (chunk->len == 0)
		return false;
	*record = spilled_record(chunk->data);
	*chunk = str_rest(*chunk, (int) (record->data + record->len - chunk->data));
	return true;
}

#endif
