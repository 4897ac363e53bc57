/*
 * buckets.c
 *		Rows grouped by the last bits of the hash of their key.
 */
#include "postgres.h"

#include "common/base64.h"
#include "libpq/pqformat.h"
#include "port/pg_bitutils.h"

#include "diff/read/buckets.h"
#include "util/errors.h"

/* Most rows are in none of a few buckets, and should meet an empty place at once. */
#define MIN_PLACES 4096

const BucketSet *
bucket_set(int bits, const uint32 *numbers, int count)
{
	uint32 place_count = pg_nextpower2_32(Max(MIN_PLACES, 4 * count));
	uint32 *places = palloc0(place_count * sizeof(uint32));
	BucketSet *set = palloc(sizeof(BucketSet));

	Assert(bits <= MAX_BUCKET_BITS && count <= MAX_BUCKETS);
	*set = (BucketSet){bits, count, numbers, places, place_count - 1};
	for (int i = 0; i < count; i++)
	{
		uint32 place = numbers[i] & set->place_mask;

		CHECK_FOR_INTERRUPTS();
		while (places[place] != 0)
			place = (place + 1) & set->place_mask;
		places[place] = i + 1;
	}
	return set;
}

const BucketSet *
every_bucket(void)
{
	static const uint32 only_number = 0;

	return bucket_set(0, &only_number, 1);
}

char *
bytes_to_text(Str bytes)
{
	int room = pg_b64_enc_len(bytes.len);
	char *text = palloc(room + 1);

	text[base64_encode(bytes.data, bytes.len, text, room)] = '\0';
	return text;
}

Str
bytes_from_text(Str text)
{
	int room = pg_b64_dec_len(text.len);
	char *bytes = palloc(room);
	int size = base64_decode(text.data, text.len, bytes, room);

	if (size < 0)
		bad_argument(errmsg("a message between servers is not in base 64"));
	return (Str){bytes, size};
}

/* For pq_getmsgint and the like, which raise at its end. */
static StringInfoData
message_of(Str text)
{
	Str bytes = bytes_from_text(text);

	return (StringInfoData){.data = unconstify(char *, bytes.data), .len = bytes.len};
}

char *
bucket_numbers_to_text(const BucketSet *set)
{
	StringInfoData message;

	initStringInfo(&message);
	for (int i = 0; i < set->count; i++)
		pq_sendint32(&message, set->numbers[i]);
	return bytes_to_text(str_of_buffer(&message));
}

const BucketSet *
bucket_set_from_text(int bits, Str text)
{
	StringInfoData message = message_of(text);
	int count = message.len / (int) sizeof(uint32);
	uint32 *numbers = palloc(message.len);

	if (count > MAX_BUCKETS)
		bad_argument(errmsg("there are more than %d buckets", MAX_BUCKETS));
	for (int i = 0; i < count; i++)
		numbers[i] = pq_getmsgint(&message, sizeof(uint32));
	return bucket_set(bits, numbers, count);
}

char *
bucket_sums_to_text(const BucketSum *sums, int count)
{
	StringInfoData message;

	initStringInfo(&message);
	for (int i = 0; i < count; i++)
	{
		if (sums[i].rows > PG_UINT32_MAX)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("one key has too many rows"));
		pq_sendint32(&message, sums[i].rows);
		pq_sendint64(&message, sums[i].hashes);
	}
	return bytes_to_text(str_of_buffer(&message));
}

void
add_bucket_sums_from_text(BucketSum *sums, int count, Str text)
{
	StringInfoData message = message_of(text);

	for (int i = 0; i < count; i++)
	{
		sums[i].rows += pq_getmsgint(&message, sizeof(uint32));
		sums[i].hashes += pq_getmsgint64(&message);
	}
	pq_getmsgend(&message);
	pfree(message.data);
}
