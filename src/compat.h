/*
 * compat.h
 *		Every difference between the supported PostgreSQL versions.
 */
#ifndef DBT_STATE_COMPAT_H
#define DBT_STATE_COMPAT_H

#if PG_VERSION_NUM < 140000
#error "dbt_state needs PostgreSQL 14 or later"
#endif

/* Symbols are hidden by default, and only 16 and later export the entry points. */
#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif

#include <fcntl.h>

#include "executor/executor.h"
#include "fmgr.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "utils/datetime.h"
#include "utils/tuplesort.h"
#include "utils/tuplestore.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM < 180000
#define pg_noreturn pg_attribute_noreturn()
#endif

#define SQL_FUNCTION(name) \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS); \
	PG_FUNCTION_INFO_V1(name)

/* From 18, a grouped query's output reads its keys through an entry of the range table. */
#if PG_VERSION_NUM < 180000
#define grouped_expressions(entry) NIL
#else
#define grouped_expressions(entry) ((entry)->groupexprs)
#endif

#if PG_VERSION_NUM < 150000
static inline void
InitMaterializedSRF(FunctionCallInfo fcinfo, bits32 flags pg_attribute_unused())
{
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext caller;

	if (rsinfo == NULL || !IsA(rsinfo, ReturnSetInfo) ||
		!(rsinfo->allowedModes & SFRM_Materialize))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("set-valued function called in context that cannot accept a set"));

	caller = MemoryContextSwitchTo(rsinfo->econtext->ecxt_per_query_memory);
	if (get_call_result_type(fcinfo, NULL, &rsinfo->setDesc) != TYPEFUNC_COMPOSITE)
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
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
extern PGDLLEXPORT void _PG_init(void);
#define tuplesort_copy_next_datum(sort, ...) tuplesort_getdatum(sort, true, __VA_ARGS__, NULL)
#else
#define tuplesort_copy_next_datum(sort, ...) \
	tuplesort_getdatum(sort, true, true, __VA_ARGS__, NULL)
#endif

#if PG_VERSION_NUM < 180000
#define executor_run_whole(execution) ExecutorRun(execution, ForwardScanDirection, 0, true)
#define has_virtual_columns(columns) false
#else
#define executor_run_whole(execution) ExecutorRun(execution, ForwardScanDirection, 0)
#define has_virtual_columns(columns) \
	((columns)->constr && (columns)->constr->has_generated_virtual)
#endif

#if PG_VERSION_NUM < 160000
#define PARSE_OR_RAISE false
#else
#define PARSE_OR_RAISE NULL
#endif

#endif
