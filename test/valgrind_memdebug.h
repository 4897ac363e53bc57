
/*
 * scripts/test-asserted appends this to PostgreSQL's utils/memdebug.h.
 *
 * Valgrind sorts all the chunks of a memory pool whenever one of them is resized, so each
 * repalloc costs more the fuller its context is, and the tests would take many hours.  So
 * valgrind is told of no pools.  It still sees each overrun and each use of freed or unset
 * memory, because the allocators mark the padding and what they free themselves.  But a finding
 * cannot say where its chunk was allocated.
 */
#undef VALGRIND_CREATE_MEMPOOL
#undef VALGRIND_DESTROY_MEMPOOL
#undef VALGRIND_MEMPOOL_ALLOC
#undef VALGRIND_MEMPOOL_CHANGE
#undef VALGRIND_MEMPOOL_FREE

#define VALGRIND_CREATE_MEMPOOL(context, redzones, zeroed) ((void) 0)
#define VALGRIND_DESTROY_MEMPOOL(context) ((void) 0)
#define VALGRIND_MEMPOOL_ALLOC(context, chunk, size) VALGRIND_MAKE_MEM_UNDEFINED(chunk, size)
#define VALGRIND_MEMPOOL_CHANGE(context, old_chunk, chunk, size) ((void) 0)
#define VALGRIND_MEMPOOL_FREE(context, chunk) ((void) 0)
