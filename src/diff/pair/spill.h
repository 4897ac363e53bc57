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

/* What a writer holds of one partition.  It starts with room for a chunk's link. */
typedef struct SpillBuffer
{
	char *start;
	char *next;
	char *end;
	uint64 records; /* ever added */
} SpillBuffer;

/* One process's handle on a spill. */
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

/* The size of some records. */
typedef struct SpillExtent
{
	uint64 bytes;
	uint64 records;
} SpillExtent;

/* Gets whole records, in memory that is reused after it returns. */
typedef void (*ChunkReader)(Str chunk, void *argument);

/*
 * The leader makes the directory, before any process attaches.  Each spill of a fileset needs
 * its own id.
 */
extern Size spill_directory_size(int writers, int partitions);
extern void spill_directory_init(SpillDirectory *directory, int id, int writers,
								 int partitions);

/* Returns this process's handle, in the current memory context. */
extern Spill *spill_attach(SpillDirectory *directory, SharedFileSet *fileset);

/* Closes this process's files, and frees its buffers.  The fileset removes the files. */
extern void spill_detach(Spill *spill);

/*
 * Lets this process add records as this writer, in buffers that share this much memory.  It
 * does nothing if the writer has begun.  A writer that has published cannot begin again.
 */
extern void spill_begin_writing(Spill *spill, int writer, Size memory);

/*
 * For spill_reserve: writes out a partition's buffer, and makes sure that a record of this size
 * fits.
 */
extern void spill_make_room(Spill *spill, int partition, Size size);

/*
 * Writes out this process's buffers, if it has any, and frees them.  Until then, no other
 * process can read what it added.
 */
extern void spill_publish(Spill *spill);

/* Frees the buffers of a spill that will not be read again. */
extern void spill_discard(Spill *spill);

/* The size of one partition, or of all.  No other process may be writing. */
extern SpillExtent spill_extent(const Spill *spill, int partition);
extern SpillExtent spill_total(const Spill *spill);

/*
 * Passes on a partition's records in no order: all that were published, and this process's own.
 * No other process may be writing, and the reader must not add to this spill.
 */
extern void spill_read(Spill *spill, int partition, ChunkReader reader, void *argument);

/*
 * Returns the place for one record, which the caller fills.  Its size is not stored, so the
 * reader must know it.
 */
static inline char *
spill_reserve(Spill *spill, int partition, Size size)
{
	SpillBuffer *buffer;
	char *place;

	Assert(spill->buffers != NULL);
	buffer = &spill->buffers[partition];
	if (unlikely((Size) (buffer->end - buffer->next) < size))
		spill_make_room(spill, partition, size);
	place = buffer->next;
	buffer->next += size;
	buffer->records++;

	/* There are too many buffers for the processor to see that each is filled in order. */
	__builtin_prefetch(buffer->next + 64, 1);
	return place;
}

/*
 * A record's length is one byte if it is less than this.  Otherwise this byte and an int come
 * first.
 */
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
