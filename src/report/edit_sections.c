/*
 * edit_sections.c
 *		The edits: first a line for each, and later a section with what follows from it.
 *
 * An origin is an edited node.  Its heirs are the models that differ only because it does.
 */
#include "postgres.h"

#include "report/report.h"

#define ORIGIN_LINES_BUDGET 9000
#define LATER_SQL_BUDGET 6000

/* For the models that inherit from one edit, however many other edits share the space. */
#define MIN_HEIRS_BUDGET 3000

/* What an edit's own part is taken to need. */
#define BYTES_PER_ORIGIN 5000

/* More edits with one outcome than this share a line. */
#define MAX_LINES_OF_OUTCOME 3

#define MAX_NAMED_ORIGINS 8
#define MAX_NAMED_EDITS 3
#define MAX_NAMED_EXPOSURES 5

static Str
field_of(Json edit)
{
	return json_str(json_get(edit, "field"));
}

static bool
is_macro(Json edit)
{
	return str_starts_with(field_of(edit), str_from("macro."));
}

static char *
name_of_edit(Json edit)
{
	Str field = field_of(edit);
	Str last = str_rest(field, str_find_last(field, ".") + 1);

	if (str_is(field, "raw_code"))
		return "its code";
	if (str_is(field, "checksum"))
		return "its file";
	if (!is_macro(edit))
		return code_span(field);

	/* To a reader, default__cents is the macro cents. */
	if (str_starts_with(last, str_from("default__")) ||
		str_starts_with(last, str_from("postgres__")))
		last = str_rest(last, str_search(last, str_from("__")) + (int) strlen("__"));
	return psprintf("macro %s", code_span(last));
}

/* Is it to the docs, or to another node that this one reads? */
static bool
is_incidental(Json edit)
{
	static const char *const kinds[] = {"columns", "description", "function",
										"model",   "source",	  NULL};
	Str field = field_of(edit);

	return choice_index(kinds, str_slice(field, 0, str_find(field, '.'))) != NOT_FOUND;
}

/* What was edited in the node, such as "its code, macro `cents`". */
static char *
describe_edits(Json node)
{
	Json edits = json_get(node, "edits");
	List *names = NIL;

	if (member_is(node, "change", "added"))
		return psprintf("new %s", escaped_prose(json_str(json_get(node, "resource_type"))));
	foreach_json(edit, edits)
		if (!is_incidental(edit.value) && !has_word(names, name_of_edit(edit.value)))
			names = lappend(names, name_of_edit(edit.value));
	if (list_length(names) > MAX_NAMED_EDITS)
		return psprintf("%s and more", join_words(list_truncate(names, MAX_NAMED_EDITS), ", "));
	return names ? join_words(names, ", ") :
				   code_spans(json_words(json_get(node, "reasons")), MAX_NAMED_EDITS);
}

/* What became of the node's own data.  NULL if it has no two relations to compare. */
static const char *
describe_own_data(const Document *document, Json origin)
{
	Str id = json_str(json_get(origin, "unique_id"));
	Json model = model_with_id(document, id);
	Json cause = json_get(origin, "caused_by");

	if (member_is(origin, "standing", "spared") || member_is(origin, "standing", "same"))
		return strmap_get(document->not_fully_checked, id) == NOT_FOUND ?
				   "the data stays the same" :
				   "a first build gives the same data, but see below";
	if (member_is(origin, "standing", "data_moved"))
		return "it differs, but only because the data moved";
	if (member_is(model, "status", "build_failed"))
		return "not built";
	if (!model_differs(model))
		return member_is(origin, "standing", "one_sided") ? NULL : "not checked";
	if (member_is(origin, "standing", "unchecked"))
		return psprintf("%s (not proven to be this code's)", summarize_model(model));
	if (json_is_set(cause))
		return psprintf("%s, all because of the edit to %s", summarize_model(model),
						code_span(json_str(cause)));
	return summarize_model(model);
}

/* All that follows the name and the edits on an origin's line. */
static char *
describe_outcome(const Document *document, Json origin)
{
	const char *own = describe_own_data(document, origin);
	int heirs = json_size(json_get(origin, "inherited_by"));
	List *exposures = json_words(json_get(origin, "exposures"));
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "%s%s.", own ? ": " : "", own ? own : "");
	if (heirs > 0)
		appendStringInfo(&text, " %s below it %s.", count_of(heirs, "model"),
						 heirs == 1 ? "differs" : "differ");
	if (exposures != NIL)
		appendStringInfo(&text, " It reaches the %s %s.",
						 list_length(exposures) == 1 ? "exposure" : "exposures",
						 code_spans(exposures, MAX_NAMED_EXPOSURES));
	return text.data;
}

/* The origins that have one outcome.  Each list holds C strings. */
typedef struct SameOutcome
{
	const char *outcome;
	List *names;
	List *edits; /* from describe_edits */
} SameOutcome;

static List *
group_by_outcome(const Document *document)
{
	StrMap *indexes = strmap_create(0);
	List *groups = NIL;

	foreach_json(origin, json_get(document->root, "origins"))
	{
		Json node = node_with_id(document, json_str(json_get(origin.value, "unique_id")));
		char *outcome = describe_outcome(document, origin.value);
		int index = strmap_add(indexes, str_from(outcome), list_length(groups));
		SameOutcome *group;

		if (index == list_length(groups))
			groups = lappend(groups, palloc0(sizeof(SameOutcome)));
		group = list_nth(groups, index);
		group->outcome = outcome;
		group->names = lappend(group->names, str_to_cstring(json_str(json_get(node, "name"))));
		group->edits = lappend(group->edits, describe_edits(node));
	}
	return groups;
}

void
append_origin_lines(StringInfo out, const Document *document)
{
	Listing lines = listing_create("\n### What changed\n\n", ORIGIN_LINES_BUDGET);
	ListCell *cell;
	ListCell *name;
	ListCell *edits;

	foreach(cell, group_by_outcome(document))
	{
		const SameOutcome *group = lfirst(cell);

		if (list_length(group->names) > MAX_LINES_OF_OUTCOME)
			listing_add(&lines,
						psprintf("- Each of %s%s", code_spans(group->names, MAX_NAMED_ORIGINS),
								 group->outcome[0] == ':' ?
									 group->outcome :
									 psprintf(" is new or edited%s", group->outcome)));
		else
			forboth(name, group->names, edits, group->edits)
				listing_add(&lines, psprintf("- %s (%s)%s", code_span(str_from(lfirst(name))),
											 (char *) lfirst(edits), group->outcome));
	}
	append_listing(out, &lines);
}

/* The state of writing the sections, in which each macro's diff and each model appears once. */
typedef struct Details
{
	const Document *document;
	Verbosity verbosity;
	StrMap *shown;	  /* the macros and models that have been written */
	int heirs_budget; /* in bytes, for each edit */
	int omitted_heirs;
} Details;

static void
mark_as_shown(Details *details, Str subject)
{
	strmap_add(details->shown, subject, true);
}

/* Also marks the subject as shown. */
static bool
is_first_mention(Details *details, Str subject)
{
	bool is_first = strmap_get(details->shown, subject) == NOT_FOUND;

	mark_as_shown(details, subject);
	return is_first;
}

/* Takes an object with "lines" and "omitted_lines". */
static char *
diff_block(Json diff)
{
	List *lines = json_words(json_get(diff, "lines"));
	int64 omitted = count_in(diff, "omitted_lines");

	if (omitted > 0)
		lines = lappend(lines, psprintf("... and %s", count_of(omitted, "more line")));
	return code_block("diff", lines);
}

void
append_later_sql(StringInfo out, const Document *document)
{
	Listing diffs = listing_create("\n### Later runs\n", LATER_SQL_BUDGET);

	foreach_json(model, json_get(document->root, "later_sql"))
		listing_add(&diffs,
					psprintf("\nThe change to what %s runs once its table exists:\n\n%s",
							 name_span(model.value), diff_block(model.value)));
	append_listing(out, &diffs);
}

static void
append_diffs(StringInfo out, Details *details, Json node)
{
	foreach_json(edit, json_get(node, "edits"))
	{
		List *lines = json_words(json_get(edit.value, "lines"));

		if (lines == NIL ||
			(is_macro(edit.value) && !is_first_mention(details, field_of(edit.value))))
			continue;
		appendStringInfo(out, "\nThe change to %s:\n\n%s\n", name_of_edit(edit.value),
						 diff_block(edit.value));
	}
}

static char *
model_section(Details *details, Json model)
{
	mark_as_shown(details, json_str(json_get(model, "unique_id")));
	return psprintf("\n#### %s\n%s", name_span(model),
					describe_model(model, details->verbosity));
}

/* The edit's diff, its own difference and its heirs.  NULL if no data differs because of it. */
static char *
origin_section(Details *details, Json origin)
{
	const Document *document = details->document;
	Str id = json_str(json_get(origin, "unique_id"));
	Json node = node_with_id(document, id);
	Json model = model_with_id(document, id);
	Json heirs = json_get(origin, "inherited_by");
	Listing inherited = listing_create("", details->heirs_budget);
	bool differs = model_differs(model) && !member_is(model, "standing", "data_moved") &&
				   !json_is_set(json_get(origin, "caused_by"));
	StringInfoData out;

	if (!differs && json_size(heirs) == 0)
		return NULL;
	initStringInfo(&out);
	appendStringInfo(&out, "\n### %s\n", name_span(node));
	if (details->verbosity == WITH_ILLUSTRATIONS)
		append_diffs(&out, details, node);
	if (differs && is_first_mention(details, id))
		appendStringInfo(&out, "%s\n", describe_model(model, details->verbosity));

	foreach_json(heir, heirs)
		listing_add(&inherited,
					model_section(details, model_with_id(document, json_str(heir.value))));
	appendStringInfoString(
		&out, folded_listing(psprintf("%s only %s the difference",
									  count_of(json_size(heirs), "model"),
									  json_size(heirs) == 1 ? "inherits" : "inherit"),
							 &inherited));
	details->omitted_heirs += inherited.omitted;

	/* Whoever lists this adds the last newline. */
	return pnstrdup(out.data, out.len - 1);
}

/* An even share, so that the heirs of one edit cannot push out the next edit. */
static int
budget_of_heirs(const Document *document, int budget)
{
	int edits = 0;

	foreach_json(origin, json_get(document->root, "origins"))
		edits += member_is(origin.value, "standing", "differs") ||
				 json_size(json_get(origin.value, "inherited_by")) > 0;
	return Max(MIN_HEIRS_BUDGET, budget / Max(edits, 1) - BYTES_PER_ORIGIN);
}

Listing
list_differences(const Document *document, Verbosity verbosity, int budget, bool *is_complete)
{
	Details details = {document, verbosity, strmap_create(0), budget_of_heirs(document, budget),
					   0};
	Listing sections = listing_create("", budget);
	Listing moved = listing_create("", MIN_HEIRS_BUDGET);

	foreach_json(origin, json_get(document->root, "origins"))
	{
		char *section = origin_section(&details, origin.value);

		if (section)
			listing_add(&sections, section);
	}

	foreach_json(model, document->models)
	{
		Str id = json_str(json_get(model.value, "unique_id"));

		if (member_is(model.value, "standing", "data_moved"))
			listing_add(&moved, model_section(&details, model.value));
		else if (model_differs(model.value) && is_first_mention(&details, id))
			listing_add(&sections, psprintf("\n### %s\n\nNo edit explains this difference.\n%s",
											name_span(model.value),
											describe_model(model.value, verbosity)));
	}
	if (moved.lines.len > 0)
	{
		char *block = folded_listing("Data that moved", &moved);

		listing_add(&sections, pnstrdup(block, strlen(block) - 1));
	}
	*is_complete = sections.omitted == 0 && details.omitted_heirs == 0;
	return sections;
}
