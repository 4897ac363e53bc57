/*
 * flowchart.c
 *		The changed nodes and what lies downstream, as a Mermaid flowchart.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "report/report.h"

#define MAX_LABEL_BYTES 60

/* Everything that Mermaid, its Markdown or HTML could act on becomes an entity. */
static void
append_label(StringInfo out, Str text)
{
	text.len = pg_mbcliplen(text.data, text.len, MAX_LABEL_BYTES);
	for (int i = 0; i < text.len; i++)
	{
		unsigned char c = text.data[i];
		bool is_inner = i > 0 && i + 1 < text.len &&
						isalnum((unsigned char) text.data[i - 1]) &&
						isalnum((unsigned char) text.data[i + 1]);

		if (IS_HIGHBIT_SET(c) || isalnum(c) || (is_inner && (c == '_' || c == '.' || c == ' ')))
			appendStringInfoChar(out, (char) c);
		else
			appendStringInfo(out, "#%d;", Max(c, ' '));
	}
}

static void
append_node(StringInfo out, Json node, int number)
{
	Str type = json_str(json_get(node, "resource_type"));
	Str name = json_str(json_get(node, "name"));
	bool is_exposure = str_is(type, "exposure");

	appendStringInfo(out, "  n%d%s", number, is_exposure ? "([\"" : "[\"");

	/* A unique_id begins with the type already. */
	if (!str_is(type, "model") && !str_starts_with(name, type))
	{
		append_label(out, type);
		appendStringInfoChar(out, ' ');
	}
	append_label(out, name.len > 0 ? name : str_from("unnamed"));
	appendStringInfoString(out, is_exposure ? "\"])" : "\"]");
	if (member_is(node, "change", "added"))
		appendStringInfoString(out, ":::added");
	else if (member_is(node, "change", "modified"))
		appendStringInfoString(out, ":::modified");
	appendStringInfoChar(out, '\n');
}

/* Says how many were left out, if any were. */
static void
append_omission(StringInfo out, int64 count, const char *noun)
{
	if (count > 0)
		appendStringInfo(out, "\n*%s left out for space.*\n", count_of(count, noun));
}

/* Empty if no changed node has anything below it. */
char *
draw_graph(const Document *document)
{
	Json graph = json_get(document->root, "graph");
	Json nodes = json_get(graph, "nodes");
	int edges = 0;
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfoString(
		&out, "\nGreen is added, and amber is modified.\n\n```mermaid\nflowchart LR\n");
	foreach_json(node, nodes)
		append_node(&out, node.value, node.index + 1);
	foreach_json(node, nodes)
	{
		foreach_json(parent, json_get(node.value, "parents"))
		{
			appendStringInfo(&out, "  n%.0f --> n%d\n", json_to_float(parent.value) + 1,
							 node.index + 1);
			edges++;
		}
	}
	appendStringInfoString(&out,
						   "  classDef added fill:#aceebb,stroke:#1a7f37,color:#000\n"
						   "  classDef modified fill:#fae17d,stroke:#9a6700,color:#000\n```\n");
	append_omission(&out, count_in(graph, "omitted_nodes"), "more node");
	append_omission(&out, count_in(graph, "omitted_edges"), "more edge");
	return edges > 0 ? folded_block("What lies downstream", out.data) : "";
}
