/*
 * function_facts.c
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

#include "analysis/function_facts.h"
#include "analysis/statement.h"
#include "util/spelling.h"
#include "util/words.h"

/* These read whatever query or table they are handed. */
static const char *const query_functions[] = {"cursor_to_xml",
											  "database_to_xml",
											  "database_to_xml_and_xmlschema",
											  "query_to_xml",
											  "query_to_xml_and_xmlschema",
											  "query_to_xmlschema",
											  "schema_to_xml",
											  "schema_to_xml_and_xmlschema",
											  "table_to_xml",
											  "table_to_xml_and_xmlschema",
											  "table_to_xmlschema",
											  "ts_rewrite",
											  "ts_stat",
											  NULL};

bool
is_query_function(const char *name)
{
	return choice_index(query_functions, str_from(name)) != NOT_FOUND;
}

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

/* The code of a function that is not compiled. */
static Str
body_of(HeapTuple tuple)
{
	bool is_null;

	SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosqlbody, &is_null);
	if (is_null)
		return str_of_datum(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null));
	return str_of_datum(DirectFunctionCall1(
		pg_get_function_sqlbody, ObjectIdGetDatum(((Form_pg_proc) GETSTRUCT(tuple))->oid)));
}

static bool
is_written_in_sql(const FormData_pg_proc *entry)
{
	return entry->prolang == SQLlanguageId ||
		   strcmp(get_language_name(entry->prolang, false), "plpgsql") == 0;
}

/*
 * Goes by the function's body.  Its volatility is no guide: most functions are volatile by
 * default, and some are wrongly immutable.
 */
static bool
may_read_tables(HeapTuple tuple)
{
	return !is_written_in_sql((Form_pg_proc) GETSTRUCT(tuple)) ||
		   body_may_read_tables(body_of(tuple));
}

/* Does it declare an argument that could be the text of a query, or the name of a table? */
static bool
takes_text_or_table(const FormData_pg_proc *entry)
{
	for (int i = 0; i < entry->pronargs; i++)
	{
		Oid type = entry->proargtypes.values[i];

		if (type == TEXTOID || type == VARCHAROID || type == NAMEOID || type == REGCLASSOID ||
			get_typtype(type) == TYPTYPE_PSEUDO)
			return true;
	}
	return false;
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
	facts.may_run_queries = facts.is_compiled && facts.volatility != PROVOLATILE_IMMUTABLE &&
							(facts.is_builtin ? is_query_function(NameStr(facts.name)) :
												takes_text_or_table(entry));
	ReleaseSysCache(tuple);
	return facts;
}

bool
add_words_of_functions(StrMap *words, const char *name)
{
	CatCList *functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	bool is_readable = true;

	for (int i = 0; i < functions->n_members && is_readable; i++)
	{
		HeapTuple tuple = &functions->members[i]->tuple;
		const FormData_pg_proc *entry = (Form_pg_proc) GETSTRUCT(tuple);
		FunctionFacts facts = function_facts(entry->oid);

		CHECK_FOR_INTERRUPTS();
		if (facts.is_builtin || facts.is_compiled)
			is_readable = !facts.may_run_queries;
		else if ((is_readable = is_written_in_sql(entry)))
			add_words(words, body_of(tuple));
	}
	ReleaseSysCacheList(functions);
	return is_readable && !has_name(words, "execute");
}
