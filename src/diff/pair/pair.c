/*
 * pair.c
 *		Matching up the records of each partition.
 *
 * A hash table settles the keys that occur at most once on each side, which is nearly all
 * of them.  The others are left to merge.c, as is a partition too large for memory.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "diff/pair/merge.h"
#include "diff/pair/pair.h"

/* Flags in the offsets of a Slot.  An offset of 0 means that the side has no such record. */
#define IS_PRESENT (1U << 31)
#define IS_REPEATED (1U << 30) /* the side has more records with this hash, in the sorter */
#define OFFSET_MASK (IS_REPEATED - 1)

/* How far ahead memory is asked for, so that the waits overlap. */
#define LOOKAHEAD 16

/* The first record with a hash on each side, by its offset in the partition. */
typedef struct Slot
{
	uint32 hash;
	uint32 offsets[2];
} Slot;

struct Pairer
{
	const RecordLayout *layout;
	Tally *tally;
	Sorter *unsettled; /* the records that are left to merge.c, from all partitions */
	Size table_memory;
	Size sort_memory;

	/* One allocation, reused for each partition: the slots, and then the records. */
	char *space;
	Size space_size;

	/* The current partition, within that space. */
	Slot *slots;
	uint32 slot_count;
	char *records;
	uint32 records_size;
};

/* Takes an offset of a Slot, with its flags. */
static inline Str
record_at(const Pairer *pairer, uint32 offset)
{
	return spilled_record(pairer->records + (offset & OFFSET_MASK));
}

/* The slot at which the search for a hash starts. */
static inline Slot *
home_slot(const Pairer *pairer, uint32 hash)
{
	return &pairer->slots[(uint64) hash * pairer->slot_count >> 32];
}

/*
 * Enters a record in the slot of its hash.  If its side has one there, it goes to the sorter.
 */
static inline void
index_record(Pairer *pairer, uint32 hash, const char *position)
{
	Str record = spilled_record(position);
	Slot *slot = home_slot(pairer, hash);
	uint32 *offset;

	while (slot->hash != hash && (slot->offsets[PROD] | slot->offsets[CI]))
		if (++slot == pairer->slots + pairer->slot_count)
			slot = pairer->slots;
	slot->hash = hash;

	offset = &slot->offsets[record_side(pairer->layout, record)];
	if (*offset == 0)
		*offset = IS_PRESENT | (uint32) (position - pairer->records);
	else
	{
		*offset |= IS_REPEATED;
		sorter_add(pairer->unsettled, record);
	}
}

/*
 * A ChunkReader that copies the records into the pairer's space, and enters each in the table.
 */
static void
index_chunk(Str chunk, void *argument)
{
	Pairer *pairer = argument;

	chunk.data = memcpy(pairer->records + pairer->records_size, chunk.data, chunk.len);
	pairer->records_size += chunk.len;
	while (chunk.len > 0)
	{
		const char *positions[LOOKAHEAD + 1] = {chunk.data};
		uint32 hashes[LOOKAHEAD];
		int count = 0;
		Str record;

		while (count < LOOKAHEAD && take_record(&chunk, &record))
		{
			hashes[count] = (uint32) hash_of_key(record_key(pairer->layout, record));
			__builtin_prefetch(home_slot(pairer, hashes[count]), 1);
			positions[++count] = chunk.data;
		}
		for (int i = 0; i < count; i++)
			index_record(pairer, hashes[i], positions[i]);
	}
}

/*
 * Counts the records of a slot.  Returns false, and counts nothing, if a key repeats or two
 * keys have one hash.
 */
static inline bool
settle_slot(Pairer *pairer, uint32 prod_offset, uint32 ci_offset)
{
	Str prod = record_at(pairer, prod_offset);
	Str ci = record_at(pairer, ci_offset);

	if ((prod_offset | ci_offset) & IS_REPEATED)
		return false;
	if (prod_offset && ci_offset)
		return tally_pair(pairer->tally, prod, ci);
	tally_leftover(pairer->tally, prod_offset ? prod : ci);
	return true;
}

/* Counts or sorts the records of every slot.  The table cannot be searched afterwards. */
static void
settle_slots(Pairer *pairer)
{
	Slot *slots = pairer->slots;
	uint32 count = 0;

	/* Closing the gaps first takes no branch that could be mispredicted. */
	for (uint32 i = 0; i < pairer->slot_count; i++)
	{
		slots[count] = slots[i];
		count += (slots[i].offsets[PROD] | slots[i].offsets[CI]) != 0;
	}

	for (uint32 i = 0; i < count; i++)
	{
		const uint32 *offsets = slots[i].offsets;

		CHECK_FOR_INTERRUPTS();
		foreach_side(side)
			__builtin_prefetch(
				pairer->records +
				(slots[Min(i + LOOKAHEAD, count - 1)].offsets[side] & OFFSET_MASK));
		if (settle_slot(pairer, offsets[PROD], offsets[CI]))
			continue;
		foreach_side(side)
			if (offsets[side])
				sorter_add(pairer->unsettled, record_at(pairer, offsets[side]));
	}
}

Pairer *
pairer_begin(Tally *tally, Size memory)
{
	Pairer *pairer = palloc0(sizeof(Pairer));

	pairer->layout = &tally->layout;
	pairer->tally = tally;
	pairer->sort_memory = memory / 4;
	pairer->table_memory = memory - pairer->sort_memory;
	pairer->unsettled = sorter_begin(pairer->sort_memory, NO_LIMIT);
	return pairer;
}

void
pair_partition(Pairer *pairer, Spill *spill, int partition)
{
	Size memory = pairer->table_memory;
	SpillExtent extent = spill_extent(spill, partition);

	/* Most keys have two records, but even if none does the table does not fill up. */
	uint64 slot_count = extent.records + extent.records / 8 + 1;
	uint64 size = slot_count * sizeof(Slot) + extent.bytes;

	if (size > Min(memory, OFFSET_MASK))
	{
		spill_read(spill, partition, sort_chunk, pairer->unsettled);
		return;
	}
	if (pairer->space == NULL || size > pairer->space_size)
	{
		if (pairer->space)
			pfree(pairer->space);
		pairer->space_size = Min(memory, size + size / 8);
		pairer->space = MemoryContextAllocHuge(CurrentMemoryContext, pairer->space_size);
	}

	pairer->slots = memset(pairer->space, 0, slot_count * sizeof(Slot));
	pairer->slot_count = slot_count;
	pairer->records = (char *) (pairer->slots + slot_count);
	pairer->records_size = 0;
	spill_read(spill, partition, index_chunk, pairer);
	Assert(pairer->records_size == extent.bytes);
	settle_slots(pairer);
}

void
pairer_end(Pairer *pairer, Progress progress)
{
	if (pairer->space)
		pfree(pairer->space);
	merge_records(pairer->tally, pairer->unsettled, pairer->sort_memory, progress);
	sorter_end(pairer->unsettled);
}
