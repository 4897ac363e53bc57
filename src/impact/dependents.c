/*
 * dependents.c
 *		What lies outside dbt and can carry a change: views, functions and triggers.
 *
 * pg_depend records what a view reads, and what a function with a body in standard SQL does.
 * The body of any other function is only a string, so it is taken to use what its words name.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_rewrite.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "diff/read/foreign.h"
#include "diff/read/source.h"
#include "impact/dependents.h"
#include "impact/names.h"
#include "util/subtransaction.h"
#include "util/words.h"

typedef struct FunctionBody
{
	Oid function;
	StrMap *words;
	bool is_volatile;
	bool has_own_settings; /* which may include a search_path */
} FunctionBody;

struct DependentSearch
{
	const Project *project;
	StrMap *seen;
	List *bodies;			 /* FunctionBodies */
	StrMap *words_of_bodies; /* of them all, to rule most names out at once */
	StrMap *write_relays;	 /* see passes_writes_on; NULL until it is needed */
};

static void
note_body(DependentSearch *search, HeapTuple tuple, TupleDesc columns)
{
	const FormData_pg_proc *function = (Form_pg_proc) GETSTRUCT(tuple);
	FunctionBody *body;
	bool is_null;
	Str code;

	if (function->prolang == INTERNALlanguageId || function->prolang == ClanguageId ||
		OidIsValid(getExtensionOfObject(ProcedureRelationId, function->oid)))
		return;
	code = str_of_datum(heap_getattr(tuple, Anum_pg_proc_prosrc, columns, &is_null));
	body = palloc(sizeof(FunctionBody));
	*body = (FunctionBody){function->oid, strmap_create(32),
						   function->provolatile == PROVOLATILE_VOLATILE,
						   !heap_attisnull(tuple, Anum_pg_proc_proconfig, columns)};
	add_words(body->words, code);
	add_words(search->words_of_bodies, code);
	search->bodies = lappend(search->bodies, body);
}

DependentSearch *
dependent_search_begin(const Project *project)
{
	DependentSearch *search = palloc(sizeof(DependentSearch));
	Relation functions = table_open(ProcedureRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	*search = (DependentSearch){project, strmap_create(16), NIL, strmap_create(64), NULL};
	ScanKeyInit(&key, Anum_pg_proc_oid, BTGreaterEqualStrategyNumber, F_OIDGE,
				ObjectIdGetDatum(FirstNormalObjectId));
	scan = systable_beginscan(functions, ProcedureOidIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		CHECK_FOR_INTERRUPTS();
		note_body(search, tuple, RelationGetDescr(functions));
	}
	systable_endscan(scan);
	table_close(functions, AccessShareLock);
	return search;
}

const char *
volatile_function_among(const DependentSearch *search, StrMap *words)
{
	ListCell *cell;

	foreach(cell, search->bodies)
	{
		const FunctionBody *body = lfirst(cell);
		const char *name = body->is_volatile ? get_func_name(body->function) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (name && has_name(words, name))
			return name;
	}
	return NULL;
}

static Str
relay_key(const char *schema, const char *name)
{
	return lower_case(str_from(psprintf("%s.%s", schema ? schema : "", name)));
}

/* Each is there twice: with its schema, and without. */
static StrMap *
find_write_relays(const Project *project)
{
	StrMap *relays = strmap_create(16);
	Relation classes = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(classes, InvalidOid, false, NULL, 0, NULL);
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_class *class = (Form_pg_class) GETSTRUCT(tuple);
		const char *name = NameStr(class->relname);
		const char *schema;

		CHECK_FOR_INTERRUPTS();
		if (class->oid < FirstNormalObjectId || class->relkind == RELKIND_MATVIEW ||
			!(class->relhastriggers || class->relhasrules || class->relhassubclass ||
			  class->relispartition))
			continue;
		schema = get_namespace_name(class->relnamespace);
		if (schema == NULL || builds_relation_named(project, NULL, schema, name))
			continue;
		strmap_add(relays, relay_key(schema, name), 0);
		strmap_add(relays, relay_key(NULL, name), 0);
	}
	systable_endscan(scan);
	table_close(classes, AccessShareLock);
	return relays;
}

bool
passes_writes_on(DependentSearch *search, const char *schema, const char *name)
{
	if (search->write_relays == NULL)
		search->write_relays = find_write_relays(search->project);
	return strmap_get(search->write_relays, relay_key(schema, name)) != NOT_FOUND;
}

/* True only the first time that it is asked about an object. */
static bool
is_first_sight(DependentSearch *search, Oid catalog, Oid oid)
{
	Str key = str_from(psprintf("%u %u", catalog, oid));

	if (strmap_get(search->seen, key) != NOT_FOUND)
		return false;
	strmap_add(search->seen, key, 0);
	return true;
}

/* NULL if the object has been dropped. */
static Dependent *
describe(Oid catalog, Oid oid)
{
	Dependent *object = palloc(sizeof(Dependent));

	if (catalog == RelationRelationId)
		*object = (Dependent){catalog, oid, get_namespace_name(get_rel_namespace(oid)),
							  get_rel_name(oid)};
	else
		*object = (Dependent){catalog, oid, get_namespace_name(get_func_namespace(oid)),
							  get_func_name(oid)};
	return object->schema && object->name ? object : NULL;
}

static List *
append_if_new(List *found, DependentSearch *search, Oid catalog, Oid oid)
{
	Dependent *object = is_first_sight(search, catalog, oid) ? describe(catalog, oid) : NULL;

	if (object == NULL ||
		(catalog == RelationRelationId &&
		 builds_relation_named(search->project, NULL, object->schema, object->name)))
		return found;
	return lappend(found, object);
}

/* The view that the rule defines.  InvalidOid for a rule of any other kind. */
static Oid
view_of_rule(Oid rule)
{
	Relation rules = table_open(RewriteRelationId, AccessShareLock);
	Oid view = InvalidOid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_rewrite_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(rule));
	scan = systable_beginscan(rules, RewriteOidIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple) &&
		((Form_pg_rewrite) GETSTRUCT(tuple))->ev_type == '0' + CMD_SELECT)
		view = ((Form_pg_rewrite) GETSTRUCT(tuple))->ev_class;
	systable_endscan(scan);
	table_close(rules, AccessShareLock);
	return view;
}

/* Appends the views and functions that pg_depend has as users of the object. */
static List *
append_recorded_users(List *found, DependentSearch *search, const Dependent *used)
{
	Relation dependencies = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(used->catalog));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(used->oid));
	scan = systable_beginscan(dependencies, DependReferenceIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_depend *user = (Form_pg_depend) GETSTRUCT(tuple);

		CHECK_FOR_INTERRUPTS();
		if (user->classid == ProcedureRelationId)
			found = append_if_new(found, search, ProcedureRelationId, user->objid);
		else if (user->classid == RewriteRelationId &&
				 is_first_sight(search, RewriteRelationId, user->objid))
			found = append_if_new(found, search, RelationRelationId, view_of_rule(user->objid));
	}
	systable_endscan(scan);
	table_close(dependencies, AccessShareLock);
	return found;
}

/* A relation's name alone is too common a word.  The body must also be able to find it. */
static bool
may_use(const FunctionBody *body, const Dependent *used)
{
	if (!has_name(body->words, used->name))
		return false;
	if (used->catalog == ProcedureRelationId)
		return true;
	return (has_name(body->words, "from") || has_name(body->words, "table")) &&
		   (has_name(body->words, used->schema) || body->has_own_settings ||
			RelnameGetRelid(used->name) == used->oid);
}

static List *
append_users(List *found, DependentSearch *search, const Dependent *used)
{
	ListCell *cell;

	found = append_recorded_users(found, search, used);
	if (!has_name(search->words_of_bodies, used->name))
		return found;
	foreach(cell, search->bodies)
	{
		const FunctionBody *body = lfirst(cell);

		if (may_use(body, used))
			found = append_if_new(found, search, ProcedureRelationId, body->function);
	}
	return found;
}

List *
find_dependents(DependentSearch *search, Oid relid)
{
	const Dependent *relation = describe(RelationRelationId, relid);
	List *found;

	if (relation == NULL)
		return NIL;

	/* A view depends on itself. */
	is_first_sight(search, RelationRelationId, relid);
	found = append_users(NIL, search, relation);
	for (int i = 0; i < list_length(found); i++)
		found = append_users(found, search, list_nth(found, i));
	return found;
}

/* ---- On another server, whose views are foreign tables here, and depend on nothing ---- */

/*
 * Takes a catalog's OID, a schema and a name.  It gives the same of each view and function that
 * pg_depend has as a user of that, and of each function whose body has the name as a word.
 */
#define USERS_QUERY \
	"WITH used AS (SELECT oid, name FROM (" \
	"SELECT tableoid, oid, relnamespace, relname FROM pg_class UNION ALL " \
	"SELECT tableoid, oid, pronamespace, proname FROM pg_proc) AS o (catalog, oid, schema, name) " \
	"WHERE (catalog, schema, name) = (%1$u, to_regnamespace(quote_ident(%2$s))::oid, %3$s)), " \
	"recorded AS (SELECT classid, objid FROM pg_depend " \
	"WHERE refclassid = %1$u AND refobjid IN (SELECT oid FROM used)) " \
	"SELECT c.tableoid::text, nspname::text, relname::text FROM pg_class AS c " \
	"JOIN pg_namespace AS n ON n.oid = relnamespace JOIN pg_rewrite AS r ON ev_class = c.oid " \
	"WHERE ev_type = '1' AND (r.tableoid, r.oid) IN (TABLE recorded) UNION " \
	"SELECT p.tableoid::text, nspname::text, proname::text FROM pg_proc AS p " \
	"JOIN pg_namespace AS n ON n.oid = pronamespace WHERE (p.tableoid, p.oid) IN (TABLE recorded) " \
	"OR p.oid >= %4$u AND prosrc ~* ('(^|\\W)' || regexp_replace(%3$s, '\\W', '.', 'g') || '($|\\W)') " \
	"AND (%1$u = p.tableoid OR prosrc ~* '\\m(from|table)\\M') AND NOT EXISTS (SELECT FROM pg_depend " \
	"WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e')) ORDER BY 1, 2, 3"

typedef struct RemoteSearch
{
	const Project *project;
	const Location *location;
	List *found; /* the relation itself, and then its Dependents */
} RemoteSearch;

static bool
is_found(const RemoteSearch *search, const Dependent *object)
{
	ListCell *cell;

	foreach(cell, search->found)
	{
		const Dependent *other = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (other->catalog == object->catalog && strcmp(other->schema, object->schema) == 0 &&
			strcmp(other->name, object->name) == 0)
			return true;
	}
	return false;
}

static void
add_if_new(RemoteSearch *search, Oid catalog, const char *schema, const char *name)
{
	Dependent *object = palloc(sizeof(Dependent));

	*object = (Dependent){catalog, InvalidOid, schema, name};
	if (!is_found(search, object) &&
		(search->found == NIL || catalog == ProcedureRelationId ||
		 !builds_relation_named(search->project, search->location->database, schema, name)))
		search->found = lappend(search->found, object);
}

static void
search_server(void *argument)
{
	RemoteSearch *search = argument;
	Oid relid = find_relation(*search->location, AccessShareLock);
	const char *sql = psprintf("SELECT FROM %s", qualified_relation_name(relid));
	List *links = foreign_links(query_plan(query_rewrite(query_analyze(sql, NULL)), sql, 0));
	const RangeVar *name = remote_table_name(relid);
	ListCell *row;

	if (links == NIL)
		elog(ERROR, "only postgres_fdw can ask its server");
	add_if_new(search, RelationRelationId, name->schemaname, name->relname);
	for (int i = 0; i < list_length(search->found); i++)
	{
		const Dependent *used = list_nth(search->found, i);

		sql = psprintf(USERS_QUERY, used->catalog, quote_literal_cstr(used->schema),
					   quote_literal_cstr(used->name), FirstNormalObjectId);
		foreach(row, foreign_query_for_texts(linitial(links), sql, 3))
			add_if_new(search, atooid(linitial(lfirst(row))), lsecond(lfirst(row)),
					   lthird(lfirst(row)));
	}
}

bool
find_remote_dependents(const Project *project, const Location *location, List **dependents)
{
	RemoteSearch search = {project, location, NIL};

	if (try_and_roll_back(search_server, &search))
		return false;
	*dependents = list_delete_first(search.found);
	return true;
}
