/*
 * spill.c
 *		Records sorted into partitions by several processes, in memory or on disk.
 *
 * SharedTuplestore would take a file and 40 kB for each partition of each process.
 */
#include "postgres.h"

#include "storage/shmem.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "diff/pair/spill.h"
#include "compat.h"

#define LARGEST_BUFFER ((Size) 4 * 1024 * 1024)

/* Each chunk starts with the link to the one before.  A size of 0 ends the chain. */
typedef struct ChunkLink
{
	int64 offset;
	int64 size;
} ChunkLink;

/* What one writer has put on disk for one partition. */
typedef struct Chain
{
	ChunkLink last;
	SpillExtent extent;
} Chain;

struct SpillDirectory
{
	int id; /* tells its files from those of other spills in the fileset */
	int writers;
	int partitions;
	Chain chains[FLEXIBLE_ARRAY_MEMBER]; /* by writer, and then by partition */
};

Size
spill_directory_size(int writers, int partitions)
{
	return offsetof(SpillDirectory, chains) + sizeof(Chain) * writers * partitions;
}

void
spill_directory_init(SpillDirectory *directory, int id, int writers, int partitions)
{
	memset(directory, 0, spill_directory_size(writers, partitions));
	directory->id = id;
	directory->writers = writers;
	directory->partitions = partitions;
}

static Chain *
chain_of(const Spill *spill, int writer, int partition)
{
	Assert(writer >= 0 && writer < spill->directory->writers);
	Assert(partition >= 0 && partition < spill->directory->partitions);
	return &spill->directory->chains[writer * spill->directory->partitions + partition];
}

Spill *
spill_attach(SpillDirectory *directory, SharedFileSet *fileset)
{
	Spill *spill = palloc0(sizeof(Spill));

	spill->directory = directory;
	spill->fileset = fileset;
	spill->files = palloc0(directory->writers * sizeof(File));
	spill->context =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state spill", ALLOCSET_DEFAULT_SIZES);
	return spill;
}

void
spill_detach(Spill *spill)
{
	for (int writer = 0; writer < spill->directory->writers; writer++)
		if (spill->files[writer] > 0)
			FileClose(spill->files[writer]);
	MemoryContextDelete(spill->context);
}

/* Returns a writer's file, and opens it on first use.  Only the writer itself may create it. */
static File
file_of(Spill *spill, int writer, bool create)
{
	char name[32];

	if (spill->files[writer] <= 0)
	{
		snprintf(name, sizeof(name), "%d.%d", spill->directory->id, writer);
		spill->files[writer] = create ? shared_file_create(spill->fileset, name) :
										shared_file_open(spill->fileset, name);
		if (spill->files[writer] <= 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not open temporary file \"%s\": %m", name));
	}
	return spill->files[writer];
}

void
spill_begin_writing(Spill *spill, int writer, Size memory)
{
	int partitions = spill->directory->partitions;

	Assert(writer < spill->directory->writers);
	Assert(spill->buffers == NULL || spill->writer == writer);
	if (spill->buffers)
		return;
	Assert(spill->files[writer] == 0);
	spill->writer = writer;
	spill->buffers = MemoryContextAllocZero(spill->context, partitions * sizeof(SpillBuffer));
	spill->buffer_size = Min(memory / partitions, LARGEST_BUFFER);
	spill->file_size = 0;
}

/* The records in a buffer, without the room for the link. */
static Str
buffered_records(const SpillBuffer *buffer)
{
	if (buffer->start == NULL)
		return (Str){"", 0};
	return str_rest((Str){buffer->start, (int) (buffer->next - buffer->start)},
					sizeof(ChunkLink));
}

/* Writes a partition's buffer to the file, unless it is empty, and empties it. */
static void
write_chunk(Spill *spill, int partition)
{
	SpillBuffer *buffer = &spill->buffers[partition];
	Chain *chain = chain_of(spill, spill->writer, partition);
	int size = (int) (buffer->next - buffer->start);
	File file;

	if (buffered_records(buffer).len == 0)
		return;
	file = file_of(spill, spill->writer, true);
	memcpy(buffer->start, &chain->last, sizeof(ChunkLink));
	if (FileWrite(file, buffer->start, size, spill->file_size, WAIT_EVENT_BUFFILE_WRITE) !=
		size)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write to file \"%s\": %m", FilePathName(file)));

	chain->last = (ChunkLink){spill->file_size, size};
	chain->extent.bytes += buffered_records(buffer).len;
	chain->extent.records = buffer->records;
	spill->file_size += size;
	buffer->next = buffer->start + sizeof(ChunkLink);
}

void
spill_make_room(Spill *spill, int partition, Size size)
{
	SpillBuffer *buffer = &spill->buffers[partition];
	Size capacity = Max(spill->buffer_size, sizeof(ChunkLink) + size);

	write_chunk(spill, partition);
	if ((Size) (buffer->end - buffer->start) == capacity)
		return;

	/* A record too long for a buffer gets one of its own, and only one is kept at a time. */
	if (capacity > spill->buffer_size)
	{
		SpillBuffer *previous = &spill->buffers[spill->oversized];

		if ((Size) (previous->end - previous->start) > spill->buffer_size)
		{
			write_chunk(spill, spill->oversized);
			pfree(previous->start);
			previous->start = previous->next = previous->end = NULL;
		}
		spill->oversized = partition;
	}
	if (buffer->start)
		pfree(buffer->start);
	buffer->start = MemoryContextAlloc(spill->context, capacity);
	buffer->next = buffer->start + sizeof(ChunkLink);
	buffer->end = buffer->start + capacity;
}

void
spill_publish(Spill *spill)
{
	for (int partition = 0; spill->buffers && partition < spill->directory->partitions;
		 partition++)
	{
		CHECK_FOR_INTERRUPTS();
		write_chunk(spill, partition);
	}
	spill_discard(spill);
}

void
spill_discard(Spill *spill)
{
	spill->buffers = NULL;
	MemoryContextReset(spill->context);
}

SpillExtent
spill_extent(const Spill *spill, int partition)
{
	SpillExtent total = {0};

	for (int writer = 0; writer < spill->directory->writers; writer++)
	{
		SpillExtent extent = chain_of(spill, writer, partition)->extent;

		if (spill->buffers && writer == spill->writer)
		{
			extent.bytes += buffered_records(&spill->buffers[partition]).len;
			extent.records = spill->buffers[partition].records;
		}
		total.bytes += extent.bytes;
		total.records += extent.records;
	}
	return total;
}

SpillExtent
spill_total(const Spill *spill)
{
	SpillExtent total = {0};

	for (int partition = 0; partition < spill->directory->partitions; partition++)
	{
		SpillExtent extent = spill_extent(spill, partition);

		total.bytes += extent.bytes;
		total.records += extent.records;
	}
	return total;
}

/*
 * Passes on the chunks of one writer and partition, from the one at "link" back to the first.
 */
static void
read_chain(Spill *spill, int writer, ChunkLink link, ChunkReader reader, void *argument)
{
	StringInfoData chunk;

	initStringInfo(&chunk);
	while (link.size > 0)
	{
		File file = file_of(spill, writer, false);

		CHECK_FOR_INTERRUPTS();
		resetStringInfo(&chunk);
		enlargeStringInfo(&chunk, (int) link.size);
		chunk.len = (int) FileRead(file, chunk.data, (int) link.size, link.offset,
								   WAIT_EVENT_BUFFILE_READ);
		if (chunk.len < 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not read file \"%s\": %m", FilePathName(file)));
		if (chunk.len != link.size)
			ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
					errmsg("could not read file \"%s\": read %d of %d", FilePathName(file),
						   chunk.len, (int) link.size));
		memcpy(&link, chunk.data, sizeof(link));
		reader(str_rest(str_of_buffer(&chunk), sizeof(link)), argument);
	}
	pfree(chunk.data);
}

void
spill_read(Spill *spill, int partition, ChunkReader reader, void *argument)
{
	for (int writer = 0; writer < spill->directory->writers; writer++)
		read_chain(spill, writer, chain_of(spill, writer, partition)->last, reader, argument);
	if (spill->buffers)
		reader(buffered_records(&spill->buffers[partition]), argument);
}
