/*
 * detours.c
 *		The ways by which a change reaches a node that neither reads it nor depends on it.
 *
 * A view or a function that dbt does not know may read a changed model, and a hook may carry a
 * change from one table into another.  Such a way can lead against the order of the graph, so
 * it is followed after the nodes have been compared.  Each node at its end gets a doubt, and
 * the caller compares again.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "impact/dependents.h"
#include "impact/hook_tables.h"
#include "impact/impact_internal.h"
#include "util/alloc.h"
#include "util/words.h"

/* The hooks of one node, or one hook of the project, if they can write. */
typedef struct HookFlow
{
	const DbtNode *owner; /* pr's, or prod's if the pull request removes it */
	bool is_removed;
	bool is_followed;
	HookTables tables;
} HookFlow;

/* A relation or a function that may change, and that is no node. */
typedef struct ChangedObject
{
	bool is_function;
	const char *schema; /* NULL if any schema will do */
	const char *name;
	Str origin_id; /* empty if each reader is to be its own origin */
	const char *detail;
	const DbtNode *node_behind; /* the changed node that it reads; NULL if a hook writes it */
} ChangedObject;

/* From a name to a list of things that go by it. */
typedef struct NameLists
{
	StrMap *positions;
	List *lists;
} NameLists;

struct Detours
{
	Impact *impact;
	List *flows;
	NameLists nodes;   /* those of pr, by their names and their relations' in lower case */
	bool *is_followed; /* by the index of the pr node: its dependents have been found */

	/* What the current call of follow_detours has found. */
	NameLists objects; /* ChangedObjects, by the first words of their names */
	bool has_new_doubt;
};

static void
add_by_name(NameLists *index, Str name, const void *item)
{
	int position = strmap_add(index->positions, name, list_length(index->lists));
	ListCell *cell;

	if (position == list_length(index->lists))
		index->lists = lappend(index->lists, NIL);
	cell = list_nth_cell(index->lists, position);
	lfirst(cell) = lappend(lfirst(cell), unconstify(void *, item));
}

static List *
find_by_name(const NameLists *index, Str name)
{
	int position = strmap_get(index->positions, name);

	return position == NOT_FOUND ? NIL : list_nth(index->lists, position);
}

static List *
copy_tables(const List *tables)
{
	List *copies = NIL;
	ListCell *cell;

	foreach(cell, tables)
	{
		const HookTable *table = lfirst(cell);
		HookTable *copy = palloc(sizeof(HookTable));

		*copy = (HookTable){table->spelling, table->schema ? pstrdup(table->schema) : NULL,
							pstrdup(table->name)};
		copies = lappend(copies, copy);
	}
	return copies;
}

/* Keeps the node's hooks, if they write to any table. */
static void
add_flow(Detours *detours, const Project *side, const DbtNode *node)
{
	MemoryContext caller = MemoryContextSwitchTo(side->scratch);
	HookTables tables = {0};

	if (has_hook_that_writes(&side->macros, node))
		tables = find_hook_tables(&side->macros, node);
	MemoryContextSwitchTo(caller);
	if (tables.written != NIL)
	{
		HookFlow *flow = palloc(sizeof(HookFlow));

		*flow = (HookFlow){.owner = node,
						   .is_removed = side == side->prod,
						   .tables = {copy_tables(tables.read), copy_tables(tables.written)}};
		detours->flows = lappend(detours->flows, flow);
	}
	MemoryContextReset(side->scratch);
}

static void
index_nodes(Detours *detours)
{
	const Impact *impact = detours->impact;

	detours->nodes.positions = strmap_create(impact->pr->manifest->node_count);
	foreach_dbt_node(node, impact->pr->manifest, NK_BUILT | NK_SOURCE)
	{
		const Location *in_prod = location_on_side(impact->prod, node);
		const Location *in_pr = location_on_side(impact->pr, node);

		add_by_name(&detours->nodes, lower_case(node_str(node, FIELD_NAME)), node);
		if (in_prod)
			add_by_name(&detours->nodes, lower_case(str_from(in_prod->name)), node);
		if (in_pr)
			add_by_name(&detours->nodes, lower_case(str_from(in_pr->name)), node);
	}
}

/* The nodes of pr that have this name, or a relation of this name, with repeats. */
static List *
nodes_named(Detours *detours, const char *name)
{
	if (detours->nodes.positions == NULL)
		index_nodes(detours);
	return find_by_name(&detours->nodes, lower_case(str_from(name)));
}

Detours *
detours_begin(Impact *impact)
{
	Detours *detours = palloc0(sizeof(Detours));

	detours->impact = impact;
	detours->is_followed = alloc_array(bool, impact->pr->manifest->node_count);
	foreach_dbt_node(node, impact->pr->manifest, NK_BUILT | NK_OPERATION)
		add_flow(detours, impact->pr, node);
	foreach_dbt_node(node, impact->prod->manifest, NK_BUILT)
		if (node_on_side(impact->pr, node) == NULL)
			add_flow(detours, impact->prod, node);
	return detours;
}

/* A node that already has a doubt of its own keeps that one. */
static void
cast_doubt(Detours *detours, const DbtNode *node, Str origin_id, const char *detail)
{
	Effect *doubt = &detours->impact->detour_doubts[node->index];

	if (doubt->detail || outlook_of(detours->impact, node)->own_doubt)
		return;
	*doubt = (Effect){.kind = EFFECT_UNKNOWN,
					  .origin.id = origin_id.len > 0 ? origin_id : node->identity.unique_id,
					  .detail = detail};
	detours->has_new_doubt = true;
}

static void
note_use_of_object(Detours *detours, const DbtNode *node, const ChangedObject *object)
{
	Impact *impact = detours->impact;

	cast_doubt(detours, node, object->origin_id, object->detail);
	if (object->node_behind)
	{
		UndeclaredRead *read = palloc(sizeof(UndeclaredRead));

		*read = (UndeclaredRead){.reader = node,
								 .changed = object->node_behind,
								 .through = psprintf("%s.%s", object->schema, object->name)};
		impact->undeclared_reads = lappend(impact->undeclared_reads, read);
	}
}

static void
add_changed_object(Detours *detours, ChangedObject object)
{
	Str name = lower_case(str_from(object.name));

	add_by_name(&detours->objects, take_word(&name),
				memcpy(palloc(sizeof(object)), &object, sizeof(object)));
}

/* Case does not matter, and a NULL schema matches any. */
static bool
is_named(const char *schema, const char *name, const char *wanted_schema, const char *wanted)
{
	return pg_strcasecmp(name, wanted) == 0 && (wanted_schema == NULL || schema == NULL ||
												pg_strcasecmp(schema, wanted_schema) == 0);
}

static bool
is_built_at(const Project *side, const DbtNode *node, const HookTable *table)
{
	const Location *location = location_on_side(side, node);

	return location && is_named(location->schema, location->name, table->schema, table->name);
}

static bool
may_stand_for(const Impact *impact, const HookTable *table, const DbtNode *node)
{
	if (table->spelling == SPELT_IN_SQL)
		return is_built_at(impact->prod, node, table) || is_built_at(impact->pr, node, table);
	return (node->kind == NK_SOURCE) == (table->spelling == SPELT_AS_SOURCE) &&
		   str_equal_nocase(node_str(node, FIELD_NAME), str_from(table->name));
}

/* The nodes of pr that these HookTables of the flow may stand for, with repeats. */
static List *
nodes_of_tables(Detours *detours, const HookFlow *flow, const List *tables)
{
	List *nodes = NIL;
	ListCell *cell;
	ListCell *candidate;

	foreach(cell, tables)
	{
		const HookTable *table = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (table->spelling != SPELT_AS_THIS)
		{
			foreach(candidate, nodes_named(detours, table->name))
				if (may_stand_for(detours->impact, table, lfirst(candidate)))
					nodes = lappend(nodes, lfirst(candidate));
		}
		else if (!flow->is_removed && (flow->owner->kind & NK_BUILT))
			nodes = lappend(nodes, unconstify(DbtNode *, flow->owner));
	}
	return nodes;
}

static bool
has_other_data(const NodeOutlook *outlook)
{
	return outlook->changes_readers && has_real_effect(outlook);
}

/* The first of these nodes whose data can differ, or NULL. */
static const DbtNode *
first_changed(const Impact *impact, const List *nodes)
{
	ListCell *cell;

	foreach(cell, nodes)
		if (has_other_data(outlook_of(impact, lfirst(cell))))
			return lfirst(cell);
	return NULL;
}

/* Why the hooks may write other data than in prod, whichever table they write.  Else NULL. */
static const char *
why_writes_differ(Detours *detours, const HookFlow *flow)
{
	const DbtNode *read;

	if (flow->is_removed)
		return "is removed";
	if (changed_hook_of(detours->impact, flow->owner))
		return "changed";
	read = first_changed(detours->impact, nodes_of_tables(detours, flow, flow->tables.read));
	return read ?
			   psprintf("reads %.*s, which is affected", STR_ARGS(read->identity.unique_id)) :
			   NULL;
}

/*
 * Hooks that read nothing which changed, such as those that keep a log, write what they did
 * before.  But they can still spread a change within a table, from one column to another.
 */
static void
follow_flow(Detours *detours, HookFlow *flow)
{
	Str id = flow->owner->identity.unique_id;
	const char *why = why_writes_differ(detours, flow);
	ListCell *cell;

	foreach(cell, nodes_of_tables(detours, flow, flow->tables.written))
	{
		const DbtNode *node = lfirst(cell);
		const NodeOutlook *outlook = outlook_of(detours->impact, node);

		if (outlook->spreads_doubt && node == flow->owner)
			continue;
		if (why)
			cast_doubt(detours, node, id,
					   psprintf("a hook of %.*s writes to it, and %s", STR_ARGS(id), why));
		else if (has_other_data(outlook) && node != flow->owner)
			cast_doubt(
				detours, node, outlook->origin.id,
				psprintf("it is affected, and a hook of %.*s writes to it", STR_ARGS(id)));
	}
	if (why == NULL)
		return;

	flow->is_followed = true;
	foreach(cell, flow->tables.written)
	{
		const HookTable *table = lfirst(cell);

		if (table->spelling == SPELT_IN_SQL)
			add_changed_object(
				detours,
				(ChangedObject){
					.schema = table->schema,
					.name = table->name,
					.origin_id = id,
					.detail = psprintf("a hook of %.*s writes to a table that it reads, and %s",
									   STR_ARGS(id), why)});
	}
}

static bool
is_mapped_foreign_table(const Location *location)
{
	return location && location->is_mapped &&
		   get_rel_relkind(find_relation(*location, NoLock)) == RELKIND_FOREIGN_TABLE;
}

/* If a node's server cannot be asked, any source in its database may be a view of the node. */
static List *
dependents_of(Detours *detours, const DbtNode *changed, const Location *location)
{
	const Project *pr = detours->impact->pr;
	List *here = find_dependents(detours->impact->catalog, find_relation(*location, NoLock));
	List *remote = NIL;

	if (!is_mapped_foreign_table(location) || find_remote_dependents(pr, location, &remote))
		return list_concat(here, remote);
	foreach_dbt_node(source, pr->manifest, NK_SOURCE)
	{
		const Location *there = location_on_side(pr, source);

		if (is_mapped_foreign_table(there) && strcmp(there->database, location->database) == 0)
			cast_doubt(detours, source, str_from(""),
					   psprintf("it may be a view of %.*s, and its server could not be asked",
								STR_ARGS(changed->identity.unique_id)));
	}
	return here;
}

static bool
is_located_at(const Location *location, const Dependent *dependent)
{
	if (OidIsValid(dependent->oid))
		return find_relation(*location, NoLock) == dependent->oid;
	return strcmp(location->schema, dependent->schema) == 0 &&
		   strcmp(location->name, dependent->name) == 0;
}

/*
 * The reader of such a view or function is its own origin.  That tells a preview that running
 * the changed model first would not settle it.
 */
static void
follow_dependents(Detours *detours, const DbtNode *changed)
{
	const Project *pr = detours->impact->pr;
	const Location *location = location_on_side(detours->impact->prod, changed);
	ListCell *cell;
	ListCell *source;

	detours->is_followed[changed->index] = true;
	if (location == NULL)
		return;
	foreach(cell, dependents_of(detours, changed, location))
	{
		const Dependent *dependent = lfirst(cell);
		ChangedObject object = {
			.is_function = dependent->catalog == ProcedureRelationId,
			.schema = dependent->schema,
			.name = dependent->name,
			.origin_id = str_from(""),
			.node_behind = changed,
			.detail = psprintf("it uses %s.%s, which reads %.*s, and that is affected",
							   dependent->schema, dependent->name,
							   STR_ARGS(changed->identity.unique_id))};

		add_changed_object(detours, object);
		if (object.is_function)
			continue;
		foreach(source, nodes_named(detours, object.name))
		{
			const DbtNode *node = lfirst(source);
			const Location *there = location_on_side(pr, node);

			if (node->kind == NK_SOURCE && there && is_located_at(there, dependent))
				note_use_of_object(detours, node, &object);
		}
	}
}

/* A cheap test that spares most nodes their analysis.  The SQL is in lower case. */
static bool
can_find_object(Str sql, const ChangedObject *object)
{
	return object->is_function || object->schema == NULL ||
		   str_search(sql, lower_case(str_from(object->schema))) >= 0 ||
		   OidIsValid(RelnameGetRelid(object->name));
}

/* Call it for a node whose SQL has the first word of the object's name. */
static bool
may_use_object(Project *pr, const DbtNode *node, const ChangedObject *object)
{
	const NodeVersion *version = node_version(pr, node);
	ListCell *cell;

	if (version->fails_to_parse || !version->has_sql)
		return true;
	if (object->is_function)
		return version->calls_user_function || version->shape == NULL;
	foreach(cell, version->lineage.relations)
	{
		const ReadRelation *relation = lfirst(cell);

		if (!relation->is_node &&
			is_named(relation->schema, relation->name, object->schema, object->name))
			return true;
	}
	return false;
}

static void
follow_objects_to(Detours *detours, const DbtNode *node)
{
	Impact *impact = detours->impact;
	Str sql = lower_case(sql_of_either_side(impact, node));
	Str rest = sql;
	ListCell *cell;

	for (Str word = take_word(&rest); word.len > 0; word = take_word(&rest))
		foreach(cell, find_by_name(&detours->objects, word))
		{
			const ChangedObject *object = lfirst(cell);

			CHECK_FOR_INTERRUPTS();
			if (can_find_object(sql, object) && may_use_object(impact->pr, node, object))
				note_use_of_object(detours, node, object);
		}
	pfree(unconstify(char *, sql.data));
}

bool
follow_detours(Detours *detours)
{
	const Impact *impact = detours->impact;
	ListCell *cell;

	detours->objects = (NameLists){strmap_create(0), NIL};
	detours->has_new_doubt = false;
	foreach(cell, detours->flows)
		if (!((HookFlow *) lfirst(cell))->is_followed)
			follow_flow(detours, lfirst(cell));

	/* An edit to a source changes no table, but a detour that leads to one does. */
	foreach_dbt_node(node, impact->pr->manifest, NK_BUILT | NK_SOURCE)
		if (outlook_of(impact, node)->changes_readers && !detours->is_followed[node->index] &&
			(node->kind != NK_SOURCE || impact->detour_doubts[node->index].detail))
			follow_dependents(detours, node);

	if (detours->objects.lists != NIL)
		foreach_dbt_node(node, impact->pr->manifest, NK_WITH_SELECT)
			follow_objects_to(detours, node);
	return detours->has_new_doubt;
}
