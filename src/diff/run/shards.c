/*
 * shards.c
 *		Comparing co-located tables of Citus shard by shard, on its workers.
 */
#include "postgres.h"

#include "diff/read/message.h"
#include "diff/run/samples.h"
#include "diff/run/gucs.h"
#include "diff/run/shards.h"

/* A worker sends all its samples as one value. */
#define LARGEST_SAMPLE 1000

bool
can_compare_shards(const DiffPlan *plan)
{
	const Distribution *prod = plan->readings[PROD]->distribution;
	const Distribution *ci = plan->readings[CI]->distribution;
	ListCell *a;
	ListCell *b;

	if (prod == NULL || ci == NULL || plan->request.sample > LARGEST_SAMPLE ||
		list_length(prod->shards) != list_length(ci->shards))
		return false;

	/* With several shards, both sides must be split alike, by a column of the key. */
	if (list_length(prod->shards) > 1 && !(plan->readings[PROD]->keeps_keys_together &&
										   prod->colocation_id == ci->colocation_id &&
										   ci->column && strcmp(prod->column, ci->column) == 0))
		return false;
	forboth(a, prod->shards, b, ci->shards)
	{
		if (!is_same_node(((Shard *) lfirst(a))->node, ((Shard *) lfirst(b))->node))
			return false;
	}
	return true;
}

/* Starts totals that keep the first "sample" rows of each status. */
static void
begin_totals(ShardTotals *totals, int column_count, int64 sample)
{
	*totals = (ShardTotals){.counts.modified_by_column = palloc0(column_count * sizeof(int64)),
							.column_count = column_count};
	for (int status = 0; status < DIFFERENCE_STATUSES; status++)
		totals->samples[status] =
			sorter_begin((Size) diff_memory_kb * 1024 / 8, Max(1, sample));
}

void
add_shard_counts(ShardTotals *totals, const DiffCounts *counts)
{
	foreach_side(side)
		totals->counts.rows[side] += counts->rows[side];
	for (int status = 0; status <= ROW_IDENTICAL; status++)
		totals->counts.rows_by_status[status] += counts->rows_by_status[status];
	totals->counts.nonunique_keys += counts->nonunique_keys;
	for (int column = 0; column < totals->column_count; column++)
		totals->counts.modified_by_column[column] += counts->modified_by_column[column];
}

/*
 * Adds a row to the samples.  The sorter's item is the row's order, with its JSON as a suffix.
 */
static void
add_sample(ShardTotals *totals, RowStatus status, Str order, Json row)
{
	StringInfoData item;

	initStringInfo(&item);
	str_append(&item, order);
	append_suffix(&item, (Str){row.data, row.len});
	sorter_add(totals->samples[status], str_of_buffer(&item));
	pfree(item.data);
}

/* Takes the next sample of a status.  After the last it ends that sorter, and returns false. */
static bool
next_sample(ShardTotals *totals, RowStatus status, Json *row)
{
	Str item;

	if (!sorter_next(totals->samples[status], &item))
	{
		sorter_end(totals->samples[status]);
		return false;
	}
	item = take_suffix(&item);
	*row = (Json){memcpy(palloc(item.len), item.data, item.len), item.len, JK_OBJECT};
	return true;
}

/* A DiffRowReader that adds the row to a ShardTotals, as JSON. */
static void
keep_sample(const DiffRow *row, void *totals)
{
	JsonBuilder object = {0};

	json_begin_object(&object);
	json_add_member(&object, "status", json_of_integer(row->status));
	message_add_text(&object, "order", bytes_to_text(row->order));
	json_add_member(&object, "key", row->key);
	json_add_member(&object, "changed_columns", json_of_cstrings(row->changed_columns));
	foreach_side(side)
		json_add_member(&object, side_names[side], row->rows[side]);
	add_sample(totals, row->status, row->order, json_end(&object));
}

/* Reads back what keep_sample made.  The row points into the object. */
static DiffRow
sample_from_json(Json object)
{
	DiffRow row = {
		.status = (RowStatus) message_integer(object, "status", 0, DIFFERENCE_STATUSES - 1),
		.key = message_member(object, "key", JK_OBJECT),
		.changed_columns = message_names(object, "changed_columns"),
		.order = bytes_from_text(json_str(message_member(object, "order", JK_STRING)))};

	foreach_side(side)
	{
		Json values = json_get(object, side_names[side]);

		row.rows[side] = values.kind == JK_OBJECT ? values : MISSING_JSON;
	}
	return row;
}

/* The window is sent as it was found here, so that all shards use the same. */
static Json
shard_request_to_json(const DiffPlan *plan)
{
	const DiffRequest *request = &plan->request;
	const Columns *columns = plan->columns;
	JsonBuilder message = {0};

	json_begin_object(&message);
	json_add_member(
		&message, "key",
		json_of_cstrings(list_truncate(list_copy(plan->rows.columns), plan->rows.key_count)));
	json_add_member(&message, "columns",
					json_of_cstrings(column_names(
						list_union_ptr(columns->shown[PROD], columns->shown[CI]))));
	json_add_member(&message, "compared", json_of_integer(list_length(columns->compared)));
	message_add_text(&message, "event_time", plan->rows.event_time);
	message_add_span(&message, plan->rows.window);
	message_add_float(&message, "tolerance", request->tolerance);
	message_add_float(&message, "absolute_tolerance", request->absolute_tolerance);
	json_add_member(&message, "sample", json_of_integer(request->sample));
	json_add_member(&message, "whole_values", json_of_bool(request->wants_whole_values));
	return json_end(&message);
}

/* Reads an array of names from a message.  NULL if it is null or empty. */
static const StrArray *
names_or_null(Json message, const char *name)
{
	const List *names = message_names(message, name);
	StrArray *array = palloc(sizeof(StrArray));

	*array = (StrArray){palloc(list_length(names) * sizeof(Str)), list_length(names)};
	for (int i = 0; i < array->count; i++)
		array->items[i] = str_from(list_nth(names, i));
	return names != NIL ? array : NULL;
}

DiffRequest
shard_request_from_json(Json message, ShardTotals *totals)
{
	Span *window = palloc(sizeof(Span));
	DiffRequest request = {.key = names_or_null(message, "key"),
						   .columns = names_or_null(message, "columns"),
						   .event_time = message_text(message, "event_time"),
						   .tolerance = message_float(message, "tolerance"),
						   .absolute_tolerance = message_float(message, "absolute_tolerance"),
						   .known_window = window,
						   .sample = message_integer(message, "sample", 0, LARGEST_SAMPLE),
						   .wants_whole_values =
							   json_get(message, "whole_values").kind == JK_TRUE,
						   .read_row = keep_sample,
						   .argument = totals};

	*window = message_span(message);
	begin_totals(totals, (int) message_integer(message, "compared", 0, MaxTupleAttributeNumber),
				 request.sample);
	return request;
}

Json
shard_totals_to_json(ShardTotals *totals)
{
	const DiffCounts *counts = &totals->counts;
	JsonBuilder message = {0};
	JsonBuilder samples = {0};
	Json row;

	json_begin_array(&samples);
	for (int status = 0; status < DIFFERENCE_STATUSES; status++)
		while (next_sample(totals, status, &row))
			json_add_element(&samples, row);

	json_begin_object(&message);
	message_add_integers(&message, "rows", counts->rows, lengthof(counts->rows));
	message_add_integers(&message, "by_status", counts->rows_by_status,
						 lengthof(counts->rows_by_status));
	message_add_integers(&message, "by_column", counts->modified_by_column,
						 totals->column_count);
	json_add_member(&message, "nonunique_keys", json_of_integer(counts->nonunique_keys));
	json_add_member(&message, "samples", json_end(&samples));
	return json_end(&message);
}

/* Adds what one worker's shard_totals_to_json gave. */
static void
add_answer(ShardTotals *totals, Json message)
{
	DiffCounts counts = {.nonunique_keys =
							 message_integer(message, "nonunique_keys", 0, PG_INT64_MAX),
						 .modified_by_column = palloc(totals->column_count * sizeof(int64))};

	message_integers(message, "rows", counts.rows, lengthof(counts.rows));
	message_integers(message, "by_status", counts.rows_by_status,
					 lengthof(counts.rows_by_status));
	message_integers(message, "by_column", counts.modified_by_column, totals->column_count);
	add_shard_counts(totals, &counts);
	foreach_json(sample, message_member(message, "samples", JK_ARRAY))
	{
		DiffRow row = sample_from_json(sample.value);

		add_sample(totals, row.status, row.order, sample.value);
	}
}

DiffCounts
compare_shards(const DiffPlan *plan)
{
	const char *request = message_literal(shard_request_to_json(plan));
	List *nodes = NIL;
	List *queries = NIL;
	ShardTotals totals;
	ListCell *prod;
	ListCell *ci;
	ListCell *answer;
	Json row;

	forboth(prod, plan->readings[PROD]->sites, ci, plan->readings[CI]->sites)
	{
		Site *site = lfirst(prod);

		Assert(is_same_node(site->node, ((Site *) lfirst(ci))->node));
		nodes = lappend(nodes, &site->node);
		queries =
			lappend(queries, psprintf("SELECT %s.dbt_state_diff_shards(%s, %s, %s)",
									  site->schema, regclass_array_literal(site->relations),
									  regclass_array_literal(((Site *) lfirst(ci))->relations),
									  request));
	}

	elog(DEBUG1, "comparing shard with shard");
	begin_totals(&totals, list_length(plan->rows.columns), plan->request.sample);
	foreach(answer, ask_citus_nodes(nodes, queries))
		add_answer(&totals, json_parse(lfirst(answer)));
	for (int i = 0; i < DIFFERENCE_STATUSES; i++)
	{
		while (next_sample(&totals, sample_order[i], &row))
		{
			DiffRow sample = sample_from_json(row);

			plan->request.read_row(&sample, plan->request.argument);
		}
	}
	return totals.counts;
}
