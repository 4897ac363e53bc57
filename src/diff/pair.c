/*
 * pair.c
 *		The second phase: matching up the records of each partition.
 *
 * A hash table settles the keys that occur at most once on each side, which is nearly all
 * of them.  The others are left to merge.c, as is a partition too large for memory.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "diff/merge.h"
#include "diff/pair.h"

/* In an offset, which so is never 0. */
#define IS_PRESENT (1U << 31)
#define IS_REPEATED (1U << 30)
#define OFFSET_MASK (IS_REPEATED - 1)

/* The first record of a key on each side, by its offset in the partition. */
typedef struct Slot
{
	uint32 hash;
	uint32 offsets[2];
} Slot;

typedef struct Pairer
{
	const JobSpec *spec;
	Tally *tally;
	Sorter *unsettled;

	/* The slots, and then the records. */
	char *space;
	Size space_size;

	Slot *slots;
	uint32 slot_count;
	char *records;
	uint32 records_size;
} Pairer;

static inline Str
record_at(const Pairer *pairer, uint32 offset)
{
	return spilled_record(pairer->records + (offset & OFFSET_MASK));
}

static inline Slot *
find_slot(const Pairer *pairer, Str key)
{
	uint32 hash = (uint32) hash_of_key(key);

	for (uint32 index = (uint64) hash * pairer->slot_count >> 32;;
		 index = index + 1 < pairer->slot_count ? index + 1 : 0)
	{
		Slot *slot = &pairer->slots[index];
		uint32 offset = slot->offsets[PROD] ? slot->offsets[PROD] : slot->offsets[CI];

		if (offset == 0)
		{
			slot->hash = hash;
			return slot;
		}
		if (slot->hash == hash && str_starts_with(record_at(pairer, offset), key))
			return slot;
	}
}

static void
index_chunk(Str chunk, void *argument)
{
	Pairer *pairer = argument;
	char *copy = memcpy(pairer->records + pairer->records_size, chunk.data, chunk.len);
	Str rest = {copy, chunk.len};
	Str record;

	pairer->records_size += chunk.len;
	for (const char *position = rest.data; take_record(&rest, &record); position = rest.data)
	{
		Slot *slot = find_slot(pairer, record_key(pairer->spec, record));
		uint32 *offset = &slot->offsets[record_side(pairer->spec, record)];

		if (*offset == 0)
			*offset = IS_PRESENT | (uint32) (position - pairer->records);
		else
		{
			*offset |= IS_REPEATED;
			sorter_add(pairer->unsettled, record);
		}
	}
}

static void
settle_slots(Pairer *pairer)
{
	for (const Slot *slot = pairer->slots; slot < pairer->slots + pairer->slot_count; slot++)
	{
		uint32 prod = slot->offsets[PROD];
		uint32 ci = slot->offsets[CI];

		CHECK_FOR_INTERRUPTS();
		if ((prod | ci) & IS_REPEATED)
		{
			foreach_side(side)
				if (slot->offsets[side])
					sorter_add(pairer->unsettled, record_at(pairer, slot->offsets[side]));
		}
		else if (prod && ci)
			tally_pair(pairer->tally, record_at(pairer, prod), record_at(pairer, ci));
		else if (prod || ci)
			tally_leftover(pairer->tally, record_at(pairer, prod | ci));
	}
}

static void
pair_partition(Pairer *pairer, int partition, Size memory)
{
	Spill *spill = pairer->tally->job->records;
	SpillExtent extent = spill_extent(spill, partition);

	/* Most keys have two records, but even if none does the table does not fill up. */
	uint64 slot_count = extent.records + extent.records / 8 + 1;
	uint64 size = slot_count * sizeof(Slot) + extent.bytes;

	if (size > Min(memory, OFFSET_MASK))
	{
		spill_read(spill, partition, sort_chunk, pairer->unsettled);
		return;
	}
	if (size > pairer->space_size)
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
	settle_slots(pairer);
}

void
pair_share(Job *job)
{
	MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "dbt_state pairing",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Size eighth = job->memory / 8;
	Pairer pairer = {.spec = job->spec,
					 .tally = tally_begin(job),
					 .unsettled = sorter_begin(2 * eighth, NO_LIMIT)};
	uint32 partition;

	spill_begin_writing(job->differences, job->participant, eighth);
	while ((partition = pg_atomic_fetch_add_u32(&job->shared->next_partition, 1)) <
		   (uint32) job->shared->partitions)
	{
		pair_partition(&pairer, (int) partition, 5 * eighth);
		job_report_progress(job);
	}
	if (pairer.space)
		pfree(pairer.space);

	merge_records(pairer.tally, pairer.unsettled, 2 * eighth);
	sorter_end(pairer.unsettled);
	tally_end(pairer.tally);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
