/*
 * finding_lists.c
 *		The findings of a review, by what the reader must do, and what the deploy will do.
 */
#include "postgres.h"

#include "report/report.h"

/* For each line.  The findings have the rest. */
#define MAX_NAMES 12

/* The lines in their order.  Kinds that follow one another may share a label. */
static const struct
{
	FindingKind kind;
	const char *label;
} plan_lines[] = {
	{FINDING_REFRESHED, "Refreshed, once"},
	{FINDING_HISTORY_LOST, "Old rows or values dropped from"},
	{FINDING_VIEW_DROPPED, "Views outside dbt dropped with"},
	{FINDING_MODEL_REMOVED, "Left behind in production"},
	{FINDING_MODEL_NOW_EPHEMERAL, "Left behind in production"},
	{FINDING_MODEL_MOVED, "Left behind in production"},
	{FINDING_DEFAULT_SELECTOR, "Left behind in production"},
	{FINDING_CHANGE_IGNORED, "Left without the change"},
	{FINDING_OLD_ROWS_KEPT, "Left with the rows that the old code made"},
};

/* No other section lists these. */
static bool
is_only_in_plan(FindingKind kind)
{
	return kind == FINDING_REFRESHED || kind == FINDING_OLD_ROWS_KEPT;
}

/* Adds the name of the finding's node, once.  The findings of one node follow one another. */
static List *
append_name(List *names, const Finding *finding)
{
	if (finding->name == NULL || (names != NIL && strcmp(llast(names), finding->name) == 0))
		return names;
	return lappend(names, unconstify(char *, finding->name));
}

void
append_plan(StringInfo out, const Document *document)
{
	const char *title = "\n### The deploy\n\n";
	List *names = NIL;
	ListCell *cell;

	for (size_t i = 0; i < lengthof(plan_lines); i++)
	{
		const char *label = plan_lines[i].label;

		foreach(cell, document->findings)
			if (((const Finding *) lfirst(cell))->kind == plan_lines[i].kind)
				names = append_name(names, lfirst(cell));
		if (names == NIL ||
			(i + 1 < lengthof(plan_lines) && strcmp(plan_lines[i + 1].label, label) == 0))
			continue;
		appendStringInfo(out, "%s- **%s:** %s.\n", title, label, code_spans(names, MAX_NAMES));
		title = "";
		names = NIL;
	}
}

/* In bytes.  The kinds of finding in a review share it evenly, so none can push another out. */
#define FINDINGS_BUDGET 28000
#define MAX_BUDGET_OF_KIND 8000

/* In bytes.  Past this, nobody would read the list. */
#define ACCEPT_BUDGET 6000

/* What a name is taken to need, with its comma. */
#define BYTES_PER_NAME 60

typedef enum Section
{
	SECTION_FAILED,
	SECTION_TO_MEND,
	SECTION_TO_ACCEPT,
	SECTION_ACCEPTED,
	SECTION_NOTES
} Section;

static const char *const section_titles[] = {"Failed", "To mend", "To read and accept",
											 "Accepted", "Notes"};

/* The findings of one kind that have one cause, or one line to paste. */
typedef struct FindingGroup
{
	const char *text;
	List *names;
} FindingGroup;

/* Skipped nodes are listed beside the failure that they were usually skipped for. */
static Section
section_of(const Finding *finding)
{
	ReviewVerdict verdict = finding_rules[finding->kind].verdict;

	if (finding->is_accepted && !finding_blocks(finding))
		return SECTION_ACCEPTED;
	if (verdict == VERDICT_BUILD_FAILED || finding->kind == FINDING_SKIPPED)
		return SECTION_FAILED;
	if (!finding_blocks(finding))
		return SECTION_NOTES;
	return finding_rules[finding->kind].can_be_accepted ? SECTION_TO_ACCEPT : SECTION_TO_MEND;
}

/* The findings of this kind in this section, as FindingGroups: by line, or else by cause. */
static List *
group_findings(const Document *document, Section section, FindingKind kind, bool by_line)
{
	StrMap *indexes = strmap_create(0);
	List *groups = NIL;
	ListCell *cell;

	foreach(cell, document->findings)
	{
		const Finding *finding = lfirst(cell);
		const char *text = by_line ? finding->line : finding->cause;
		FindingGroup *group;
		int index;

		CHECK_FOR_INTERRUPTS();
		if (finding->kind != kind || section_of(finding) != section || text == NULL)
			continue;
		index = strmap_add(indexes, str_from(text), list_length(groups));
		if (index == list_length(groups))
			groups = lappend(groups, palloc0(sizeof(FindingGroup)));
		group = list_nth(groups, index);
		group->text = text;
		group->names = append_name(group->names, finding);
	}
	return groups;
}

/* The names and then the cause, with as many names as fit in the budget.  May be empty. */
static char *
describe_group(const FindingGroup *group, int budget)
{
	char *cause = escaped_prose(str_from(group->text));
	int limit = Max(1, budget / BYTES_PER_NAME);
	char *names = code_spans(group->names, limit);

	while (limit > 1 && (int) strlen(names) > budget)
	{
		limit /= 2;
		names = code_spans(group->names, limit);
	}
	if (cause[0] != '\0' && cause[strlen(cause) - 1] == '.')
		cause[strlen(cause) - 1] = '\0';
	return psprintf("%s%s%s", names, names[0] != '\0' && cause[0] != '\0' ? ": " : "", cause);
}

/* Appends one item of a list, with an item inside it for each cause if there are several. */
static void
append_kind(StringInfo out, FindingKind kind, Section section, const List *groups, int budget)
{
	const FindingRule *rule = &finding_rules[kind];
	bool blocks = section != SECTION_ACCEPTED && section != SECTION_NOTES;
	char *remedy = blocks && rule->remedy ? psprintf(" %s", rule->remedy) : "";
	Listing causes = listing_create("", budget);
	ListCell *cell;

	if (list_length(groups) == 1)
	{
		char *group = describe_group(linitial(groups), budget);

		if (group[0] == '\0')
			appendStringInfo(out, "- **%s.**%s\n", rule->title, remedy);
		else
			appendStringInfo(out, "- **%s:** %s.%s\n", rule->title, group, remedy);
		return;
	}
	appendStringInfo(out, "- **%s.**%s\n", rule->title, remedy);
	foreach(cell, groups)
		listing_add(&causes, psprintf("  - %s.", describe_group(lfirst(cell), budget / 3)));
	appendStringInfoString(out, causes.lines.data);
	if (causes.omitted > 0)
		appendStringInfo(out, "  - *%s more left out for space: see `dbt_state_review`.*\n",
						 format_count(causes.omitted));
}

/* Appends what there is to paste into the nodes' code. */
static void
append_lines(StringInfo out, const List *groups, int budget)
{
	Listing blocks = listing_create("", budget);
	ListCell *cell;

	foreach(cell, groups)
	{
		const FindingGroup *group = lfirst(cell);

		listing_add(&blocks,
					psprintf("\nFor %s:\n\n%s\n", code_spans(group->names, MAX_NAMES),
							 code_block("", list_make1(unconstify(char *, group->text)))));
	}
	append_listing(out, &blocks);
}

/* Appends the argument that accepts the findings of SECTION_TO_ACCEPT, by name if it can. */
static void
append_text_to_accept(StringInfo out, const Document *document)
{
	StrMap *seen = strmap_create(0);
	List *terms = NIL;
	bool can_name_all = true;
	ListCell *cell;

	foreach(cell, document->findings)
	{
		const char *term = term_that_accepts(lfirst(cell));

		CHECK_FOR_INTERRUPTS();
		if (section_of(lfirst(cell)) != SECTION_TO_ACCEPT ||
			strmap_add(seen, str_from(term), list_length(terms)) < list_length(terms))
			continue;
		terms = lappend(terms, unconstify(char *, term));

		/* These would end the term, or the shell's quotes. */
		can_name_all &= !str_has_any(str_from(term), " \t\r\n,'");
	}
	if (terms == NIL)
		return;
	if (!can_name_all || strlen(join_words(terms, " ")) > ACCEPT_BUDGET)
		terms = list_make1("fqn:* vars flags");
	appendStringInfo(
		out, "\nIf that is all intended, add this and run the review again:\n\n%s\n",
		code_block("", list_make1(psprintf("--accept '%s'", join_words(terms, " ")))));
}

/* The bytes that one kind may take in one section. */
static int
budget_of_kind(const Document *document)
{
	bool is_used[SECTION_NOTES + 1][FINDING_KIND_COUNT] = {{false}};
	int used = 0;
	ListCell *cell;

	foreach(cell, document->findings)
	{
		const Finding *finding = lfirst(cell);
		Section section = section_of(finding);

		CHECK_FOR_INTERRUPTS();
		if (!is_used[section][finding->kind])
			used++;
		is_used[section][finding->kind] = true;
	}
	return Min(MAX_BUDGET_OF_KIND, FINDINGS_BUDGET / Max(used, 1));
}

static void
append_section(StringInfo out, const Document *document, Section section)
{
	int budget = budget_of_kind(document);
	bool has_title = false;

	for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
	{
		List *groups = group_findings(document, section, (FindingKind) kind, false);

		if (groups == NIL || is_only_in_plan((FindingKind) kind))
			continue;
		if (!has_title)
			appendStringInfo(out, "\n### %s\n\n", section_titles[section]);
		has_title = true;
		append_kind(out, (FindingKind) kind, section, groups, budget);
		append_lines(out, group_findings(document, section, (FindingKind) kind, true),
					 budget / 2);
	}

	/* What fails must be mended first, and that may change the list. */
	if (section == SECTION_TO_ACCEPT && document->verdict != VERDICT_BUILD_FAILED)
		append_text_to_accept(out, document);
}

void
append_failures(StringInfo out, const Document *document)
{
	append_section(out, document, SECTION_FAILED);
}

void
append_other_findings(StringInfo out, const Document *document)
{
	for (Section section = SECTION_TO_MEND; section <= SECTION_NOTES; section++)
		append_section(out, document, section);
}
