/*
 * node_term.c
 *		From a node back to a selector that takes it, and as little else as can be.
 *
 * The term is the one that dbt ls prints, unless that would take other nodes too:
 * shop.marts.orders also names a metric beside the model, the model's unit tests,
 * and a folder called orders.  Such rivals are found in one pass over all names,
 * and each kind is ruled out by an intersection or a wildcard.
 */
#include "postgres.h"

#include "select/methods.h"
#include "select/node_term.h"
#include "select/qualified_name.h"
#include "select/wildcard.h"
#include "util/alloc.h"

/* The kinds that are selected by a method of their own name. */
#define NK_WITH_METHOD \
	(NK_SOURCE | NK_EXPOSURE | NK_METRIC | NK_SEMANTIC_MODEL | NK_SAVED_QUERY | NK_UNIT_TEST)

/* The kinds of node that a selected node's plain term takes. */
typedef struct Rivals
{
	NodeKinds same;		/* with this very name, the selected node among them */
	NodeKinds twins;	/* the same, where there are two of a resource type */
	NodeKinds unscoped; /* with this name once their package is left off */
	NodeKinds other;	/* beneath this name, or the same version of a namesake */
} Rivals;

struct TermWriter
{
	const Selection *selection;
	StrMap *slots; /* from a name to its place in rivals */
	Rivals *rivals;
};

/* The kinds that share the node's resource_type. */
static NodeKinds
same_type_as(const DbtNode *node)
{
	return node->kind & NK_DATA_TEST ? NK_DATA_TEST : node->kind;
}

/*
 * The name under which a node's rivals are kept.  Unit tests are the only nodes with a method
 * of their own whose names need not be unique.
 */
static Str
lookup_name(const TermWriter *writer, const DbtNode *node)
{
	if (node->kind == NK_UNIT_TEST)
		return str_from(psprintf("unit_test:%.*s.%.*s",
								 STR_ARGS(node_str(node, FIELD_PACKAGE_NAME)),
								 STR_ARGS(node_str(node, FIELD_NAME))));
	return qualified_name(writer->selection->scope, node)->full;
}

/* Slot 0 soaks up what is noted for the names that no selected node has. */
static Rivals *
rivals_of(const TermWriter *writer, Str name)
{
	int slot = strmap_get(writer->slots, name);

	return &writer->rivals[slot == NOT_FOUND ? 0 : slot];
}

/* Notes a node that has this very name.  A second of one type makes twins. */
static void
note_same(Rivals *rivals, const DbtNode *node)
{
	rivals->twins |= rivals->same & same_type_as(node);
	rivals->same |= same_type_as(node);
}

/* Notes the node as a rival of each name that its own starts with. */
static void
note_folders(const TermWriter *writer, const DbtNode *node, Str name)
{
	for (int dot = str_find(name, '.'); dot < name.len;
		 dot += 1 + str_find(str_rest(name, dot + 1), '.'))
	{
		CHECK_FOR_INTERRUPTS();
		rivals_of(writer, str_slice(name, 0, dot))->other |= node->kind;
	}
}

/* Notes the node under every name that would select it. */
static void
note_rival(const TermWriter *writer, const DbtNode *node)
{
	const QualifiedName *name = qualified_name(writer->selection->scope, node);

	note_same(rivals_of(writer, name->full), node);
	rivals_of(writer, name->unscoped)->unscoped |= node->kind;
	note_folders(writer, node, name->full);
	note_folders(writer, node, name->unscoped);
	if (str_has(name->leaf, '.'))
		rivals_of(writer, name->leaf)->other |= node->kind;
	if (node->kind == NK_UNIT_TEST)
		note_same(rivals_of(writer, lookup_name(writer, node)), node);
}

static Str
last_two_parts(Str name)
{
	int last_dot = str_find_last(name, ".");

	if (last_dot < 0)
		return name;
	return str_rest(name, str_find_last(str_slice(name, 0, last_dot), ".") + 1);
}

/* Any name that ends in orders.v2 takes version 2 of every model called orders. */
static void
note_version_rivals(const TermWriter *writer)
{
	Scope *scope = writer->selection->scope;
	StrMap *first_model = strmap_create(0);
	StrMap *shared = strmap_create(0);
	ListCell *cell;

	foreach_dbt_node(model, scope->manifest, NK_MODEL)
	{
		const QualifiedName *name = qualified_name(scope, model);
		Str ending = {name->leaf.data, name->leaf.len + 1 + name->version.len};

		if (name->version.len > 0 &&
			strmap_add(first_model, ending, model->index) != model->index)
			strmap_add(shared, ending, 0);
	}
	foreach(cell, writer->selection->nodes)
	{
		const DbtNode *node = lfirst(cell);
		Str name;
		Str ending;
		int model;

		CHECK_FOR_INTERRUPTS();
		if (node->kind & NK_WITH_METHOD)
			continue;
		name = lookup_name(writer, node);
		ending = last_two_parts(name);
		model = strmap_get(first_model, ending);
		if (model != NOT_FOUND &&
			(model != node->index || strmap_get(shared, ending) != NOT_FOUND))
			rivals_of(writer, name)->other |= NK_MODEL;
	}
}

TermWriter *
term_writer_create(const Selection *selection)
{
	TermWriter *writer = palloc(sizeof(TermWriter));
	int count = list_length(selection->nodes);
	ListCell *cell;

	*writer = (TermWriter){selection, strmap_create(count), alloc_array(Rivals, count + 1)};
	if (count == 0)
		return writer;

	foreach(cell, selection->nodes)
	{
		const DbtNode *node = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (node->kind == NK_UNIT_TEST || !(node->kind & NK_WITH_METHOD))
			strmap_add(writer->slots, lookup_name(writer, node),
					   foreach_current_index(cell) + 1);
	}
	foreach_dbt_node(node, selection->scope->manifest, NK_ANY & ~NK_SOURCE)
		note_rival(writer, node);
	note_version_rivals(writer);
	return writer;
}

/* Where in a term a name stands. */
typedef enum Place
{
	IN_FOLDER,
	IN_NAME,
	IN_DOTTED_PART /* where a dot would start the next part */
} Place;

/* dbt has no quoting, so a character with a meaning becomes the narrowest wildcard for it. */
static void
append_literal(StringInfo term, Str name, Place place)
{
	for (int i = 0; i < name.len; i++)
	{
		char c = name.data[i];
		bool is_blank = (unsigned char) c <= ' ';

		CHECK_FOR_INTERRUPTS();
		if (place == IN_FOLDER && (c == ',' || is_blank))
			appendStringInfoChar(term, '?');
		else if (c == ',')
			appendStringInfoString(term, "[+--]"); /* the range around a comma */
		else if (is_blank)
			appendStringInfoString(term, "[!!-~]"); /* anything but visible ASCII */
		else if (c == '.' && place == IN_DOTTED_PART)
			appendStringInfoString(term, "[--/]"); /* the range around a dot */
		else if (strchr("*?[+", c))
			appendStringInfo(term, "[%c]", c);
		else
			appendStringInfoChar(term, c);
	}
}

/* Writes source:shop.app.orders, or the like. */
static void
append_method_term(StringInfo term, const DbtNode *node)
{
	appendStringInfo(term, "%s:", resource_type_name(node->kind));
	append_literal(term, node_str(node, FIELD_PACKAGE_NAME), IN_DOTTED_PART);
	appendStringInfoChar(term, '.');
	if (node->kind == NK_SOURCE)
	{
		append_literal(term, node_str(node, FIELD_SOURCE_NAME), IN_DOTTED_PART);
		appendStringInfoChar(term, '.');
	}
	append_literal(term, node_str(node, FIELD_NAME), IN_DOTTED_PART);
}

/*
 * With a wildcard, a pattern takes only the names that it matches to their end, and no
 * namesake's version.  A set of the leaf's first character changes nothing else.
 */
static void
append_fqn_term(StringInfo term, const QualifiedName *name, bool to_the_end)
{
	Str full = name->full;
	int folders = name->leaf.len > 0 ? (int) (name->leaf.data - full.data) : 0;
	Str rest = str_rest(full, folders);

	if (!reads_as_fqn(full))
		appendStringInfoString(term, "fqn:");
	append_literal(term, str_slice(full, 0, folders), IN_FOLDER);

	/* The characters up to the comma include most that mean something in a set or a term. */
	if (to_the_end && rest.len > 0 && (unsigned char) rest.data[0] > ',')
	{
		int length = first_character_length(rest);

		appendStringInfo(term, "[%.*s]", length, rest.data);
		rest = str_rest(rest, length);
	}
	append_literal(term, rest, IN_NAME);
}

/* Writes the term that dbt ls prints.  For to_the_end, see append_fqn_term. */
static void
append_plain_term(StringInfo term, Scope *scope, const DbtNode *node, bool to_the_end)
{
	if (node->kind & NK_WITH_METHOD)
		append_method_term(term, node);
	else
		append_fqn_term(term, qualified_name(scope, node), to_the_end);
}

/* Nothing in their names tells twins apart, but their files or the nodes they test may. */
static void
rule_out_twins(StringInfo term, const Selection *selection, const DbtNode *node)
{
	const Manifest *manifest = selection->scope->manifest;

	if (node->kind != NK_UNIT_TEST && file_name_of(node).len > 0)
	{
		appendStringInfoString(term, ",file:");
		append_literal(term, file_name_of(node), IN_NAME);
	}
	if (!(node->kind & NK_TEST))
		return;
	foreach_neighbor(parent, &selection->graph.parents, node->index)
	{
		if (!manifest->nodes[*parent].enabled)
			continue;
		appendStringInfoChar(term, ',');
		append_plain_term(term, selection->scope, &manifest->nodes[*parent], true);
		appendStringInfoString(term, "+1");
	}
}

Str
node_term(const TermWriter *writer, const DbtNode *node)
{
	NodeKinds own_type = same_type_as(node);
	Rivals rivals = {0};
	StringInfoData term;

	if (node->kind == NK_UNIT_TEST || !(node->kind & NK_WITH_METHOD))
		rivals = *rivals_of(writer, lookup_name(writer, node));

	initStringInfo(&term);
	append_plain_term(&term, writer->selection->scope, node, rivals.other & own_type);
	if ((rivals.same | rivals.unscoped | rivals.other) & ~own_type)
		appendStringInfo(&term, ",resource_type:%s", resource_type_name(node->kind));
	if (rivals.unscoped & own_type)
	{
		appendStringInfoString(&term, ",package:");
		append_literal(&term, node_str(node, FIELD_PACKAGE_NAME), IN_NAME);
	}
	if (rivals.twins & own_type)
		rule_out_twins(&term, writer->selection, node);
	return str_of_buffer(&term);
}
