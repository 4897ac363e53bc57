/*
 * tags.c
 *		dbt_state_check_tags.
 */
#include "postgres.h"

#include "select/evaluate.h"
#include "util/call.h"

enum
{
	ARG_MANIFEST,
	ARG_ALLOWED,
	ARG_SELECTOR
};

/* A tag that is not allowed. */
typedef struct StrayTag
{
	Str tag;
	List *ids;					 /* of the nodes that have it, as C strings */
	const DbtNode *last_carrier; /* so that a node is listed once */
} StrayTag;

/* It is neither a position nor NOT_FOUND. */
#define IS_ALLOWED (-2)

typedef struct TagCheck
{
	StrMap *tags; /* to IS_ALLOWED, or to a position among the strays */
	List *strays;
} TagCheck;

/* Notes the node under each of these tags that is not allowed. */
static void
check_tags(TagCheck *check, const DbtNode *node, Json tags)
{
	ListCell *cell;

	foreach(cell, json_words(tags))
	{
		int index = strmap_add(check->tags, str_from(lfirst(cell)), list_length(check->strays));
		StrayTag *stray;

		CHECK_FOR_INTERRUPTS();
		if (index == IS_ALLOWED)
			continue;
		if (index == list_length(check->strays))
			check->strays = lappend(check->strays, palloc0(sizeof(StrayTag)));
		stray = list_nth(check->strays, index);
		stray->tag = str_from(lfirst(cell));
		if (stray->last_carrier != node)
			stray->ids = lappend(stray->ids, str_to_cstring(node->identity.unique_id));
		stray->last_carrier = node;
	}
}

static int
compare_strays(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return str_compare(((StrayTag *) lfirst(a))->tag, ((StrayTag *) lfirst(b))->tag);
}

static int
compare_strs(const void *a, const void *b)
{
	CHECK_FOR_INTERRUPTS();
	return str_compare(*(const Str *) a, *(const Str *) b);
}

static List *
nodes_to_check(const Manifest *manifest, const char *selector)
{
	/* A hook's tag is dbt's own. */
	Scope scope = {.manifest = manifest,
				   .kinds = NK_ANY & ~NK_OPERATION,
				   .indirect = INDIRECT_EAGER,
				   .on_break = ON_BREAK_WARN};

	return selector ? select_nodes(&scope, selector, NULL).nodes :
					  nodes_by_id(manifest, scope.kinds);
}

SQL_FUNCTION(dbt_state_check_tags);

Datum
dbt_state_check_tags(PG_FUNCTION_ARGS)
{
	const Manifest *manifest = manifest_read("manifest", optional_jsonb(fcinfo, ARG_MANIFEST));
	const StrArray *allowed = optional_words(fcinfo, ARG_ALLOWED, "allowed");
	TagCheck check = {strmap_create(0), NIL};
	ResultRow row = {.count = 0};
	ListCell *cell;

	if (allowed == NULL)
		bad_argument(errmsg("allowed must not be NULL"),
					 errhint("array_agg() gives NULL for an empty table."));
	InitMaterializedSRF(fcinfo, 0);

	/* A CSV file often has spaces around its values. */
	for (int i = 0; i < allowed->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		allowed->items[i] = str_trim(allowed->items[i]);
		strmap_add(check.tags, allowed->items[i], IS_ALLOWED);
	}

	/* Which of two equally near tags is suggested must not depend on the order of the rows. */
	qsort(allowed->items, allowed->count, sizeof(Str), compare_strs);

	foreach(cell, nodes_to_check(manifest, optional_text(fcinfo, ARG_SELECTOR)))
	{
		const DbtNode *node = lfirst(cell);

		check_tags(&check, node, node_tags(node));
		foreach_json(column, node_columns(node))
			check_tags(&check, node, column_tags(node, column.value));
	}

	list_sort(check.strays, compare_strays);
	foreach(cell, check.strays)
	{
		const StrayTag *stray = lfirst(cell);
		Suggestion suggestion = {.word = stray->tag};

		for (int i = 0; i < allowed->count; i++)
			suggestion_consider(&suggestion, allowed->items[i]);
		row_add_str(&row, stray->tag);
		row_add_cstrings(&row, stray->ids);
		row_add_cstring(&row, suggestion.found ? str_to_cstring(suggestion.best) : NULL);
		row_emit(&row, fcinfo);
	}
	return (Datum) 0;
}
