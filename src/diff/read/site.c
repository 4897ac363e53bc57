/*
 * site.c
 *		Another server that has the extension, and holds some of the rows of a side.
 */
#include "postgres.h"

#include "diff/read/message.h"
#include "diff/read/site.h"

/*
 * Gives the schema of the extension on a server, or an empty string if that version is too old
 * to sum rows.  Gives no row if the extension is not installed.
 */
#define EXTENSION_QUERY \
	"SELECT CASE WHEN pg_catalog.to_regproc(pg_catalog.concat(s, '.dbt_state_bucket_sums')) " \
	"IS NULL THEN '' ELSE s END FROM pg_catalog.pg_extension, " \
	"pg_catalog.text(extnamespace::pg_catalog.regnamespace) AS s " \
	"WHERE extname OPERATOR(pg_catalog.=) 'dbt_state'"

static void
warn_of_missing_functions(const char *server)
{
	ereport(WARNING,
			errmsg("all rows cross the network, because %s lacks this version of dbt_state",
				   server),
			errhint("Install it there, and run ALTER EXTENSION dbt_state UPDATE."));
}

Site *
site_of_foreign_table(const ForeignLink *link, Oid relid)
{
	const RangeVar *name = remote_table_name(relid);
	Site *site;
	List *rows;

	if (!server_declares_extension(link))
		return NULL;
	rows = foreign_query_for_texts(link, EXTENSION_QUERY, 1);
	if (rows == NIL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"extension dbt_state is not installed on server \"%s\", although its \"extensions\" option names it",
				link->server_name),
			errhint("Run CREATE EXTENSION dbt_state there, or take it out of the option."));

	site = palloc(sizeof(Site));
	*site = (Site){.relations =
					   list_make1(quote_qualified_identifier(name->schemaname, name->relname)),
				   .schema = linitial(linitial(rows)),
				   .link = link,
				   .foreign_table = relid};
	if (site->schema[0] != '\0')
		return site;
	warn_of_missing_functions(psprintf("server \"%s\"", link->server_name));
	return NULL;
}

/* Returns the site of this node, and adds one to the list if there is none yet. */
static Site *
site_on_node(List **sites, CitusNode node)
{
	Site *site;
	ListCell *cell;

	foreach(cell, *sites)
		if (is_same_node(((Site *) lfirst(cell))->node, node))
			return lfirst(cell);
	site = palloc0(sizeof(Site));
	site->node = node;
	*sites = lappend(*sites, site);
	return site;
}

List *
sites_of_shards(const List *shards)
{
	List *sites = NIL;
	List *nodes = NIL;
	List *queries = NIL;
	ListCell *cell;

	foreach(cell, shards)
	{
		const Shard *shard = lfirst(cell);
		Site *site = site_on_node(&sites, shard->node);

		site->relations = lappend(site->relations, pstrdup(shard->name));
	}
	if (sites == NIL)
		return NIL;
	foreach(cell, sites)
	{
		nodes = lappend(nodes, &((Site *) lfirst(cell))->node);
		queries = lappend(queries, pstrdup(EXTENSION_QUERY));
	}
	foreach(cell, ask_citus_nodes(nodes, queries))
	{
		Site *site = list_nth(sites, foreach_current_index(cell));

		site->schema = lfirst(cell);
		if (site->schema[0] == '\0')
		{
			warn_of_missing_functions(
				psprintf("Citus node %s:%d", site->node.host, site->node.port));
			return NIL;
		}
	}
	return sites;
}

/* Takes C strings, and returns a constant in SQL: an array of this type of pg_catalog. */
static char *
array_literal(const List *texts, const char *type)
{
	List *literals = NIL;
	ListCell *cell;

	foreach(cell, texts)
		literals = lappend(literals, quote_literal_cstr(lfirst(cell)));
	return psprintf("ARRAY[%s]::pg_catalog.%s[]", join_words(literals, ", "), type);
}

char *
regclass_array_literal(const List *names)
{
	return array_literal(names, "regclass");
}

/* The spec as a constant in SQL, with the names that the columns have on the site. */
static char *
spec_literal(const Site *site, const RowSpec *spec)
{
	RowSpec there = *spec;
	ListCell *cell;

	if (site->link)
	{
		there.columns = NIL;
		foreach(cell, spec->columns)
			there.columns =
				lappend(there.columns, remote_column_name(site->foreign_table, lfirst(cell)));
		if (spec->event_time)
			there.event_time = remote_column_name(site->foreign_table, spec->event_time);
	}
	return message_literal(rowspec_to_json(&there));
}

List *
ask_sites(const List *sites, const char *function, const RowSpec *spec, const char *more)
{
	List *answers = NIL;
	List *nodes = NIL;
	List *queries = NIL;
	ListCell *cell;

	foreach(cell, sites)
	{
		Site *site = lfirst(cell);
		char *sql =
			psprintf("SELECT %s.%s(%s, %s%s)", site->schema, function,
					 regclass_array_literal(site->relations), spec_literal(site, spec), more);

		if (site->link)
			answers = lappend(answers,
							  linitial(linitial(foreign_query_for_texts(site->link, sql, 1))));
		else
		{
			nodes = lappend(nodes, &site->node);
			queries = lappend(queries, sql);
		}
	}
	Assert(answers == NIL || nodes == NIL);
	return nodes != NIL ? ask_citus_nodes(nodes, queries) : answers;
}

void
fetch_foreign_rows(const Site *site, const RowSpec *spec, TupleDesc row_type, RowReader reader,
				   void *argument)
{
	RowSpec keys = rowspec_of_keys(spec);
	List *names = NIL;
	List *outputs = NIL;

	for (int i = 0; i < row_type->natts; i++)
	{
		names =
			lappend(names, remote_column_name(site->foreign_table,
											  NameStr(TupleDescAttr(row_type, i)->attname)));
		outputs = lappend(outputs, psprintf("r[%d]", i + 1));
	}
	foreign_query(site->link,
				  psprintf("SELECT %s FROM %s.dbt_state_bucket_rows(%s, %s, %s) AS r",
						   join_words(outputs, ", "), site->schema,
						   regclass_array_literal(site->relations), spec_literal(site, &keys),
						   array_literal(names, "text")),
				  row_type, reader, argument);
}
