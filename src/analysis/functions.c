/*
 * functions.c
 *		What the catalog tells of a function.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analysis/functions.h"
#include "analysis/statement.h"
#include "util/spelling.h"
#include "util/words.h"

bool
names_user_function(Str word)
{
	CatCList *functions =
		SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(str_to_cstring(word)));
	bool found = false;

	for (int i = 0; i < functions->n_members; i++)
		found |= ((Form_pg_proc) GETSTRUCT(&functions->members[i]->tuple))->oid >=
				 FirstNormalObjectId;
	ReleaseSysCacheList(functions);
	return found;
}

/* SQL reads no table without one of these words, or a call of another function that does. */
static bool
body_may_read_tables(Str body)
{
	static const char *const keywords[] = {"execute", "from", "table", "update", "using", NULL};

	body = lower_case(body);
	for (Str word = take_word(&body); word.len > 0; word = take_word(&body))
		if (choice_index(keywords, word) != NOT_FOUND ||
			(str_starts_with(str_trim(body), str_from("\"")) && str_has(body, '(')) ||
			(str_starts_with(str_trim(body), str_from("(")) && word.len < NAMEDATALEN &&
			 names_user_function(word)))
			return true;
	return false;
}

/*
 * Goes by the function's body.  Its volatility is no guide: most functions are volatile by
 * default, and some are wrongly immutable.
 */
static bool
may_read_tables(HeapTuple tuple)
{
	const FormData_pg_proc *entry = (Form_pg_proc) GETSTRUCT(tuple);
	bool is_null;
	Datum body;

	if (entry->prolang != SQLlanguageId &&
		strcmp(get_language_name(entry->prolang, false), "plpgsql") != 0)
		return true;
	SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosqlbody, &is_null);
	body = is_null ? SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null) :
					 DirectFunctionCall1(pg_get_function_sqlbody, ObjectIdGetDatum(entry->oid));
	return body_may_read_tables(str_of_datum(body));
}

FunctionFacts
function_facts(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	const FormData_pg_proc *entry;
	FunctionFacts facts;

	if (!HeapTupleIsValid(tuple))
		not_understood("a function that it calls was dropped during the analysis");
	entry = (Form_pg_proc) GETSTRUCT(tuple);
	facts = (FunctionFacts){.name = entry->proname,
							.is_builtin = function < FirstNormalObjectId,
							.is_compiled = entry->prolang == INTERNALlanguageId ||
										   entry->prolang == ClanguageId,
							.volatility = entry->provolatile,
							.argument_count = entry->pronargs};
	facts.may_read_tables = !facts.is_builtin && !facts.is_compiled && may_read_tables(tuple);
	ReleaseSysCache(tuple);
	return facts;
}
