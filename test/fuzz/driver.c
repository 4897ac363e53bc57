/*
 * driver.c
 *		Runs libFuzzer inside a backend, on a SQL function that takes bytea.
 *
 * test/fuzz/run links this into a copy of the extension.  An error from the function is a
 * finding.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>
#include <signal.h>

#include "utils/memutils.h"

#include "util/call.h"

/* Postgres gives an allocation of more than this a malloc block of its own. */
#define OWN_BLOCK_BYTES ALLOCSET_SEPARATE_THRESHOLD

extern int LLVMFuzzerRunDriver(int *argc, char ***argv,
							   int (*try_input)(const uint8 *data, size_t size));

static FmgrInfo target;
static MemoryContext input_context;

/*
 * AddressSanitizer knows only malloc's blocks.  So the linker sends the extension's allocations
 * here, where each gets a whole block, with all past the size that was asked for out of bounds.
 */
extern void *__real_palloc_extended(Size size, int flags);
extern void *__real_repalloc_huge(void *chunk, Size size);
extern void *__wrap_palloc_extended(Size size, int flags);
extern void *__wrap_repalloc_huge(void *chunk, Size size);
extern void *__wrap_palloc(Size size);
extern void *__wrap_palloc0(Size size);
extern void *__wrap_repalloc(void *chunk, Size size);

static void *
fence(char *chunk, Size size)
{
	ASAN_UNPOISON_MEMORY_REGION(chunk, size);
	ASAN_POISON_MEMORY_REGION(chunk + size, OWN_BLOCK_BYTES + 1);
	return chunk;
}

void *
__wrap_palloc_extended(Size size, int flags)
{
	return fence(__real_palloc_extended(size + OWN_BLOCK_BYTES + 1, flags), size);
}

void *
__wrap_repalloc_huge(void *chunk, Size size)
{
	return fence(__real_repalloc_huge(chunk, size + OWN_BLOCK_BYTES + 1), size);
}

void *
__wrap_palloc(Size size)
{
	return __wrap_palloc_extended(size, 0);
}

void *
__wrap_palloc0(Size size)
{
	return __wrap_palloc_extended(size, MCXT_ALLOC_ZERO);
}

void *
__wrap_repalloc(void *chunk, Size size)
{
	return __wrap_repalloc_huge(chunk, size);
}

static int
try_input(const uint8 *data, size_t size)
{
	MemoryContext caller = MemoryContextSwitchTo(input_context);
	bytea *input = palloc(VARHDRSZ + size);

	SET_VARSIZE(input, VARHDRSZ + size);
	memcpy(VARDATA(input), data, size);
	PG_TRY();
	{
		FunctionCall1(&target, PointerGetDatum(input));
	}
	PG_CATCH();
	{
		EmitErrorReport();
		abort();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	MemoryContextReset(input_context);
	return 0;
}

SQL_FUNCTION(fuzz);

/* fuzz(target regproc, command_line text[]) never returns: libFuzzer ends the process. */
Datum
fuzz(PG_FUNCTION_ARGS)
{
	const StrArray *words = optional_words(fcinfo, 1, "command_line");
	int argc = words->count;
	char **argv = palloc0(sizeof(char *) * (argc + 1));

	for (int i = 0; i < argc; i++)
		argv[i] = pnstrdup(words->items[i].data, words->items[i].len);
	fmgr_info(PG_GETARG_OID(0), &target);
	input_context =
		AllocSetContextCreate(CurrentMemoryContext, "input", ALLOCSET_DEFAULT_SIZES);

	/* libFuzzer times each input by this signal, unless it finds another handler there. */
	signal(SIGALRM, SIG_DFL);
	PG_RETURN_INT32(LLVMFuzzerRunDriver(&argc, &argv, try_input));
}
