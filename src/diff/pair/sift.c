/*
 * sift.c
 *		Settling the rows that are equal by their fingerprints alone.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "diff/pair/sift.h"

StaticAssertDecl(sizeof(Fingerprint) * BITS_PER_BYTE == 64 + 32 + POSITION_BITS + 1,
				 "a fingerprint has no padding");

/* How far ahead memory is asked for, so that the waits overlap. */
#define LOOKAHEAD 8

typedef enum KeyState
{
	KEY_UNSEEN,
	KEY_SEEN_ONCE,
	KEY_MATCHED,  /* seen once on each side, with equal fingerprints */
	KEY_UNSETTLED /* its rows so far have been passed on */
} KeyState;

/* What is known of one hash of a key. */
typedef struct Slot
{
	uint32 key;
	KeyState state;
	uint64 row;		   /* the first row's fingerprint */
	uint64 origins[2]; /* of the first and the second row */
} Slot;

struct Sifter
{
	UnsettledReader reader;
	void *argument;

	Slot *slots;
	uint32 allocated;
	uint32 max_slots;

	/* For the current partition. */
	uint32 slot_count;
	uint32 room;	 /* for further keys */
	int64 matched;	 /* slots in KEY_MATCHED */
	int64 seen_once; /* slots in KEY_SEEN_ONCE */
};

Sifter *
sifter_begin(Size memory, UnsettledReader reader, void *argument)
{
	Sifter *sifter = palloc0(sizeof(Sifter));

	sifter->reader = reader;
	sifter->argument = argument;
	sifter->max_slots = Min(memory, MaxAllocSize) / sizeof(Slot);
	return sifter;
}

static inline Side
side_of_origin(uint64 origin)
{
	return (Side) (origin & 1);
}

/* Gives a row to the reader, to be compared cell by cell. */
static void
pass_on(const Sifter *sifter, uint64 origin)
{
	sifter->reader(origin >> 1, sifter->argument);
}

/* The slot at which the search for a key starts. */
static inline Slot *
home_slot(const Sifter *sifter, uint32 key)
{
	return &sifter->slots[(uint64) key * sifter->slot_count >> 32];
}

/* Passes on the rows that a slot remembers, and takes back what was counted for them. */
static void
unsettle(Sifter *sifter, Slot *slot)
{
	if (slot->state == KEY_SEEN_ONCE)
		sifter->seen_once--;
	if (slot->state == KEY_MATCHED)
	{
		sifter->matched--;
		pass_on(sifter, slot->origins[1]);
	}
	if (slot->state != KEY_UNSETTLED)
		pass_on(sifter, slot->origins[0]);
	slot->state = KEY_UNSETTLED;
}

/* Moves the row's key on from one KeyState to the next. */
static inline void
sift_row(Sifter *sifter, const Fingerprint *print)
{
	uint64 origin = (uint64) print->origin_high << 32 | print->origin_low;
	Slot *slot = home_slot(sifter, print->key);

	while (slot->key != print->key && slot->state != KEY_UNSEEN)
		if (++slot == sifter->slots + sifter->slot_count)
			slot = sifter->slots;

	if (slot->state == KEY_UNSEEN && sifter->room > 0)
	{
		*slot = (Slot){print->key, KEY_SEEN_ONCE, print->row, {origin}};
		sifter->room--;
		sifter->seen_once++;
	}
	else if (slot->state == KEY_SEEN_ONCE && slot->row == print->row &&
			 side_of_origin(slot->origins[0]) != side_of_origin(origin))
	{
		slot->state = KEY_MATCHED;
		slot->origins[1] = origin;
		sifter->seen_once--;
		sifter->matched++;
	}
	else
	{
		/* A key that finds no room is never entered later, so all its rows come here. */
		if (slot->state != KEY_UNSEEN)
			unsettle(sifter, slot);
		pass_on(sifter, origin);
	}
}

/* A ChunkReader for fingerprints. */
static void
sift_chunk(Str chunk, void *sifter)
{
	const Fingerprint *prints = (const Fingerprint *) chunk.data;
	int count = chunk.len / (int) sizeof(Fingerprint);

	Assert(chunk.len % sizeof(Fingerprint) == 0);
	for (int i = 0; i < count; i++)
	{
		if (i + LOOKAHEAD < count)
			__builtin_prefetch(home_slot(sifter, prints[i + LOOKAHEAD].key), 1);
		sift_row(sifter, &prints[i]);
	}
}

int64
sift_partition(Sifter *sifter, Spill *fingerprints, int partition)
{
	/* Most keys have two rows, which leaves the table a third full. */
	uint64 wanted = spill_extent(fingerprints, partition).records * 3 / 2 + 4;

	CHECK_FOR_INTERRUPTS();
	sifter->slot_count = Min(wanted, sifter->max_slots);
	if (sifter->slot_count > sifter->allocated)
	{
		if (sifter->slots)
			pfree(sifter->slots);
		sifter->allocated = Min(wanted + wanted / 8, sifter->max_slots);
		sifter->slots = palloc(sifter->allocated * sizeof(Slot));
	}
	memset(sifter->slots, 0, sifter->slot_count * sizeof(Slot));

	/* Some slots stay empty, so that every search ends. */
	sifter->room = sifter->slot_count / 4 * 3;
	sifter->matched = sifter->seen_once = 0;

	spill_read(fingerprints, partition, sift_chunk, sifter);

	/* A key that only one side has is a difference, whose row may be wanted. */
	for (Slot *slot = sifter->slots; sifter->seen_once > 0; slot++)
		if (slot->state == KEY_SEEN_ONCE)
			unsettle(sifter, slot);
	return sifter->matched;
}
