/*
 * outside_masks.c
 *		Personal data in the views, tables and functions that dbt does not build.
 *
 * A view is followed column by column, with the analysis.  The body of a function is only a
 * string, so it is taken to return whatever its words name.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/namespace.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "analysis/analysis.h"
#include "analysis/function_facts.h"
#include "review/outside_masks.h"
#include "util/settings.h"
#include "util/subtransaction.h"
#include "util/words.h"

/* A function that may read tables, or a relation. */
typedef struct NamedObject
{
	const char *name;
	Oid relid; /* InvalidOid for a function */
} NamedObject;

struct OutsideMasks
{
	MemoryContext context;
	MaskFromManifests from_manifests;
	void *argument;

	/* The answers so far: from a key to its position in "masks". */
	StrMap *positions;
	List *masks;

	/* From the first word of a name to a position in "objects".  NULL until it is needed. */
	StrMap *first_words;
	List *objects; /* lists of NamedObjects */
};

OutsideMasks *
outside_masks_begin(MaskFromManifests from_manifests, void *argument)
{
	OutsideMasks *masks = palloc(sizeof(OutsideMasks));

	*masks = (OutsideMasks){.context = CurrentMemoryContext,
							.from_manifests = from_manifests,
							.argument = argument,
							.positions = strmap_create(16)};
	return masks;
}

/*
 * Gives the mask under this key, and sets is_new if the caller must work it out.  Until then it
 * covers all, for the sake of whatever leads back to it.
 */
static Mask *
remembered_mask(OutsideMasks *masks, const char *key, bool *is_new)
{
	int position = strmap_get(masks->positions, str_from(key));

	if ((*is_new = position == NOT_FOUND))
	{
		MemoryContext caller = MemoryContextSwitchTo(masks->context);
		Mask *mask = palloc(sizeof(Mask));

		*mask = whole_mask;
		position =
			strmap_add(masks->positions, str_from(pstrdup(key)), list_length(masks->masks));
		masks->masks = lappend(masks->masks, mask);
		MemoryContextSwitchTo(caller);
	}
	return list_nth(masks->masks, position);
}

static void
index_object(OutsideMasks *masks, const char *name, Oid relid)
{
	NamedObject *object = palloc(sizeof(NamedObject));
	Str folded = lower_case(str_from(name));
	int position =
		strmap_add(masks->first_words, take_word(&folded), list_length(masks->objects));
	ListCell *namesakes;

	*object = (NamedObject){pstrdup(name), relid};
	if (position == list_length(masks->objects))
		masks->objects = lappend(masks->objects, NIL);
	namesakes = list_nth_cell(masks->objects, position);
	lfirst(namesakes) = lappend(lfirst(namesakes), object);
}

/* Indexes the functions in pg_proc, or the users' relations in pg_class that have rows. */
static void
index_catalog(OutsideMasks *masks, Oid catalog)
{
	Relation table = table_open(catalog, AccessShareLock);
	SysScanDesc scan = systable_beginscan(table, InvalidOid, false, NULL, 0, NULL);
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_proc *function = (Form_pg_proc) GETSTRUCT(tuple);
		const FormData_pg_class *relation = (Form_pg_class) GETSTRUCT(tuple);

		CHECK_FOR_INTERRUPTS();
		if (catalog == ProcedureRelationId)
		{
			if (function->oid >= FirstNormalObjectId ||
				is_query_function(NameStr(function->proname)))
				index_object(masks, NameStr(function->proname), InvalidOid);
		}
		else if (relation->oid >= FirstNormalObjectId && OidIsValid(relation->reltype))
			index_object(masks, NameStr(relation->relname), relation->oid);
	}
	systable_endscan(scan);
	table_close(table, AccessShareLock);
}

/* The NamedObjects that code with this set of words could name. */
static List *
objects_named(OutsideMasks *masks, StrMap *words)
{
	List *named = NIL;
	ListCell *word;
	ListCell *cell;

	if (masks->first_words == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(masks->context);

		masks->first_words = strmap_create(256);
		index_catalog(masks, RelationRelationId);
		index_catalog(masks, ProcedureRelationId);
		MemoryContextSwitchTo(caller);
	}
	foreach(word, strmap_keys(words))
	{
		int position = strmap_get(masks->first_words, str_from(lfirst(word)));

		foreach(cell, position == NOT_FOUND ? NIL : list_nth(masks->objects, position))
			if (has_name(words, ((const NamedObject *) lfirst(cell))->name))
				named = lappend(named, lfirst(cell));
	}
	return named;
}

static bool
has_personal_column(OutsideMasks *masks, Oid relid)
{
	return mask_covers_any(mask_of_relation(masks, relid));
}

bool
function_reads_personal_data(OutsideMasks *masks, const char *name)
{
	bool is_new;
	Mask *answer = remembered_mask(masks, psprintf("function %s", name), &is_new);
	List *called = list_make1(unconstify(char *, name));

	if (!is_new)
		return answer->covers_all;

	/* The list grows meanwhile.  A function may set any search_path, so any schema will do. */
	for (int i = 0; i < list_length(called); i++)
	{
		StrMap *words = strmap_create(64);
		ListCell *cell;

		if (!add_words_of_functions(words, list_nth(called, i)))
			return true;
		foreach(cell, objects_named(masks, words))
		{
			const NamedObject *object = lfirst(cell);

			CHECK_FOR_INTERRUPTS();
			if (OidIsValid(object->relid) && has_personal_column(masks, object->relid))
				return true;
			if (!OidIsValid(object->relid) && !has_word(called, object->name))
				called = lappend(called, unconstify(char *, object->name));
		}
	}
	*answer = (Mask){0};
	return false;
}

/* A relation's name alone is too common a word.  The code must also be able to find it. */
static bool
can_find_relation(StrMap *words, const NamedObject *relation)
{
	const char *schema = get_namespace_name(get_rel_namespace(relation->relid));

	return (schema && has_name(words, schema)) ||
		   RelnameGetRelid(relation->name) == relation->relid;
}

bool
code_reads_personal_data(OutsideMasks *masks, StrMap *words)
{
	ListCell *cell;

	foreach(cell, objects_named(masks, words))
	{
		const NamedObject *object = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (OidIsValid(object->relid) ?
				can_find_relation(words, object) && has_personal_column(masks, object->relid) :
				function_reads_personal_data(masks, object->name))
			return true;
	}
	return false;
}

static const Mask *
mask_of_input(OutsideMasks *masks, const QueryInput *input)
{
	return mask_of_relation(masks,
							RangeVarGetRelid(linitial(input->written->uses), NoLock, true));
}

static bool
is_made_of_personal_data(OutsideMasks *masks, Reads *reads)
{
	ListCell *cell;

	foreach(cell, reads_members(reads, READS_INPUT))
	{
		const Reads *member = lfirst(cell);
		const QueryInput *input = member->relation;

		if (member->position != ROWS_POSITION &&
			mask_covers(mask_of_input(masks, input),
						input->shape->columns[member->position].name))
			return true;
	}
	foreach(cell, reads_members(reads, READS_FUNCTION))
		if (function_reads_personal_data(masks, ((const Reads *) lfirst(cell))->relation))
			return true;
	return false;
}

typedef struct ViewDefinition
{
	Oid relid;
	const char *sql;
} ViewDefinition;

static void
read_definition(void *argument)
{
	ViewDefinition *view = argument;

	view->sql =
		TextDatumGetCString(DirectFunctionCall1(pg_get_viewdef, ObjectIdGetDatum(view->relid)));
}

/* The analysis fails for a view on a schema that the caller may not use.  Its words serve then.
 */
static void
follow_view(OutsideMasks *masks, Oid relid, Mask *mask)
{
	ViewDefinition view = {relid, NULL};
	Analysis analysis;
	int settings;
	ListCell *cell;

	if (try_and_roll_back(read_definition, &view))
	{
		add_mask(mask, &whole_mask);
		return;
	}
	settings = pin_analysis_settings();
	analysis = analyze_statement(
		&(AnalysisRequest){.statement = parse_statement(view.sql, NULL, NULL)});
	restore_settings(settings);
	if (analysis.failure)
	{
		StrMap *words = strmap_create(64);

		add_words(words, str_from(view.sql));
		if (code_reads_personal_data(masks, words))
			add_mask(mask, &whole_mask);
		return;
	}

	foreach(cell, analysis.inputs)
		mask->is_near |= mask_of_input(masks, lfirst(cell))->is_near;
	mask->is_near |= is_made_of_personal_data(masks, analysis.shape->rows.reads);
	for (int i = 0; i < analysis.shape->column_count; i++)
		if (is_made_of_personal_data(masks, analysis.shape->columns[i].value.reads))
			mask_column(mask, str_from(analysis.shape->columns[i].name));
}

/* The tables that this one is a partition of or inherits from, at any depth. */
static List *
ancestors_of(Oid relid)
{
	Relation inheritance = table_open(InheritsRelationId, AccessShareLock);
	List *found = list_make1_oid(relid);

	for (int i = 0; i < list_length(found); i++)
	{
		ScanKeyData key;
		SysScanDesc scan;
		HeapTuple tuple;

		CHECK_FOR_INTERRUPTS();
		ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ,
					ObjectIdGetDatum(list_nth_oid(found, i)));
		scan = systable_beginscan(inheritance, InheritsRelidSeqnoIndexId, true, NULL, 1, &key);
		while (HeapTupleIsValid(tuple = systable_getnext(scan)))
			found =
				list_append_unique_oid(found, ((Form_pg_inherits) GETSTRUCT(tuple))->inhparent);
		systable_endscan(scan);
	}
	table_close(inheritance, AccessShareLock);
	return list_delete_first(found);
}

/* Adds what the catalog shows of a relation that dbt does not build. */
static void
follow_relation(OutsideMasks *masks, Oid relid, Mask *mask)
{
	char kind = get_rel_relkind(relid);
	ListCell *cell;

	if (kind == RELKIND_VIEW || kind == RELKIND_MATVIEW)
	{
		follow_view(masks, relid, mask);
		return;
	}

	/* A table has the rows of its partitions, under the same names. */
	foreach(cell, list_concat(ancestors_of(relid),
							  list_delete_first(find_all_inheritors(relid, NoLock, NULL))))
	{
		CHECK_FOR_INTERRUPTS();
		masks->from_manifests(lfirst_oid(cell), mask, masks->argument);
	}

	/* On its own server it may be a view of anything. */
	if (kind == RELKIND_FOREIGN_TABLE && !mask->is_declared)
		add_mask(mask, &whole_mask);
}

const Mask *
mask_of_relation(OutsideMasks *masks, Oid relid)
{
	bool is_new;
	Mask *answer = remembered_mask(masks, psprintf("relation %u", relid), &is_new);
	Mask found = {0};
	MemoryContext scratch;
	MemoryContext caller;

	if (!is_new || !OidIsValid(relid))
		return answer;
	check_stack_depth();

	scratch = AllocSetContextCreate(masks->context, "dbt_state view", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	if (!masks->from_manifests(relid, &found, masks->argument))
		follow_relation(masks, relid, &found);

	MemoryContextSwitchTo(masks->context);
	*answer = (Mask){0};
	add_mask(answer, &found);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return answer;
}
