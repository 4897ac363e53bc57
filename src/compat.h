/*
 * compat.h
 *		Every difference between the supported PostgreSQL versions.
 */
#ifndef DBT_STATE_COMPAT_H
#define DBT_STATE_COMPAT_H

#if PG_VERSION_NUM < 140000
#error "dbt_state needs PostgreSQL 14 or later"
#endif

/*
 * The analysis hashes the fields of the query tree that it knows.  It would pass over a new
 * one, such as the IGNORE NULLS of 19, and call two different queries equal.  Before raising
 * this limit, hold each node that src/analysis reads against the new release's headers.
 */
#if PG_VERSION_NUM >= 190000
#error \
	"dbt_state has not been tested with a PostgreSQL newer than 18, and could miss changes there"
#endif

/* Symbols are hidden by default, and only 16 and later export the entry points. */
#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif

#include <fcntl.h>

#include "access/heapam.h"
#include "executor/executor.h"
#include "fmgr.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/tuplesort.h"
#include "utils/tuplestore.h"

#if PG_VERSION_NUM >= 160000
#include "nodes/miscnodes.h"
#include "varatt.h"
#endif

#if PG_VERSION_NUM < 180000
#define pg_noreturn pg_attribute_noreturn()
#endif

/* From 18, a grouped query's output reads its keys through an entry of the range table. */
#if PG_VERSION_NUM < 180000
#define grouped_expressions(entry) NIL
#else
#define grouped_expressions(entry) ((entry)->groupexprs)
#endif

#if PG_VERSION_NUM < 150000
#define MAT_SRF_USE_EXPECTED_DESC 0x01

static inline void
InitMaterializedSRF(FunctionCallInfo fcinfo, bits32 flags)
{
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext caller;

	if (rsinfo == NULL || !IsA(rsinfo, ReturnSetInfo) ||
		!(rsinfo->allowedModes & SFRM_Materialize))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("set-valued function called in context that cannot accept a set"));

	caller = MemoryContextSwitchTo(rsinfo->econtext->ecxt_per_query_memory);
	if (flags & MAT_SRF_USE_EXPECTED_DESC)
		rsinfo->setDesc = CreateTupleDescCopy(rsinfo->expectedDesc);
	else if (get_call_result_type(fcinfo, NULL, &rsinfo->setDesc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	rsinfo->returnMode = SFRM_Materialize;
	rsinfo->setResult = tuplestore_begin_heap(
		(rsinfo->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
	MemoryContextSwitchTo(caller);
}
#endif

#if PG_VERSION_NUM < 160000
#define decode_datetime(...) DecodeDateTime(__VA_ARGS__)
#else
#define decode_datetime(...) DecodeDateTime(__VA_ARGS__, &(DateTimeErrorExtra) {0})
#endif

#if PG_VERSION_NUM < 150000
#define TUPLESORT_ALLOWBOUNDED false
#define MarkGUCPrefixReserved EmitWarningsOnPlaceholders
#define parse_analyze_fixedparams parse_analyze
#define shared_file_create(set, name) SharedFileSetCreate(set, name)
#define shared_file_open(set, name) SharedFileSetOpen(set, name, O_RDONLY)
#else
#define shared_file_create(set, name) FileSetCreate(&(set)->fs, name)
#define shared_file_open(set, name) FileSetOpen(&(set)->fs, name, O_RDONLY)
#endif

#if PG_VERSION_NUM < 160000
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern PGDLLEXPORT void _PG_init(void);
#define tuplesort_copy_next_datum(sort, ...) tuplesort_getdatum(sort, true, __VA_ARGS__, NULL)
#else
#define tuplesort_copy_next_datum(sort, ...) \
	tuplesort_getdatum(sort, true, true, __VA_ARGS__, NULL)
#endif

#if PG_VERSION_NUM < 180000
#define executor_run_whole(execution) ExecutorRun(execution, ForwardScanDirection, 0, true)
#else
#define executor_run_whole(execution) ExecutorRun(execution, ForwardScanDirection, 0)
#endif

/* Pins a page in place of the last, and lists its visible tuples in rs_vistuples. */
static inline void
heap_scan_load_page(HeapScanDesc scan, BlockNumber block)
{
#if PG_VERSION_NUM < 170000
	heapgetpage(&scan->rs_base, block);
#else
	if (BufferIsValid(scan->rs_cbuf))
		ReleaseBuffer(scan->rs_cbuf);
	scan->rs_cbuf = InvalidBuffer;
	CHECK_FOR_INTERRUPTS();
	scan->rs_cbuf = ReadBufferExtended(scan->rs_base.rs_rd, MAIN_FORKNUM, block, RBM_NORMAL,
									   scan->rs_strategy);
	scan->rs_cblock = block;
	heap_prepare_pagescan(&scan->rs_base);
#endif
}

/* The role whose user mapping a foreign scan takes, or InvalidOid for the current one. */
#if PG_VERSION_NUM < 160000
#define foreign_scan_user(scan, tables) \
	(rt_fetch(bms_next_member((scan)->fs_relids, -1), tables)->checkAsUser)
#else
#define foreign_scan_user(scan, tables) ((void) (tables), (scan)->checkAsUser)
#endif

#if PG_VERSION_NUM < 180000
#define base64_encode(bytes, size, text, room) pg_b64_encode(bytes, size, text, room)
#define base64_decode(text, size, bytes, room) pg_b64_decode(text, size, bytes, room)
#else
#define base64_encode(bytes, size, text, room) \
	pg_b64_encode((const uint8 *) (bytes), size, text, room)
#define base64_decode(text, size, bytes, room) \
	pg_b64_decode(text, size, (uint8 *) (bytes), room)
#endif

/* Returns false for a document that jsonb cannot hold.  Works in parallel mode. */
static inline bool
try_jsonb_in(const char *source, Datum *jsonb)
{
#if PG_VERSION_NUM < 160000
	/* The parser holds nothing but memory, so there is no subtransaction to roll back. */
	MemoryContext caller = CurrentMemoryContext;
	volatile bool is_valid = true;

	PG_TRY();
	{
		*jsonb = DirectFunctionCall1(jsonb_in, CStringGetDatum(source));
	}
	PG_CATCH();
	{
		int code = geterrcode();

		if (ERRCODE_TO_CATEGORY(code) != ERRCODE_DATA_EXCEPTION &&
			code != ERRCODE_FEATURE_NOT_SUPPORTED && code != ERRCODE_PROGRAM_LIMIT_EXCEEDED)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		FlushErrorState();
		is_valid = false;
	}
	PG_END_TRY();
	return is_valid;
#else
	ErrorSaveContext errors = {.type = T_ErrorSaveContext};

	return DirectInputFunctionCallSafe(jsonb_in, unconstify(char *, source), InvalidOid, -1,
									   (Node *) &errors, jsonb);
#endif
}

#if PG_VERSION_NUM < 160000
#define PARSE_OR_RAISE false
#else
#define PARSE_OR_RAISE NULL
#endif

#endif
