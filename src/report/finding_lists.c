/*
 * finding_lists.c
 *		The findings of a review, by section and by kind.
 */
#include "postgres.h"

#include "report/report.h"

/* In bytes.  The kinds of finding in a review share it evenly, so none can push another out. */
#define FINDINGS_BUDGET 28000
#define MAX_BUDGET_OF_KIND 8000

/* What a name is taken to need, with its comma. */
#define BYTES_PER_NAME 60

typedef enum Section
{
	SECTION_FAILED,
	SECTION_BLOCKS,
	SECTION_NOT_CHECKED,
	SECTION_ACCEPTED,
	SECTION_NOTES
} Section;

static const char *const section_titles[] = {"Failed", "What blocks", "Not checked", "Accepted",
											 "Notes"};

/* The findings of one kind that have one cause. */
typedef struct SameCause
{
	const char *cause;
	List *names;
} SameCause;

/* Skipped nodes are listed beside the failure that they were usually skipped for. */
static Section
section_of(const Finding *finding)
{
	ReviewVerdict verdict = finding_rules[finding->kind].verdict;

	if (finding->is_accepted && !finding_blocks(finding))
		return SECTION_ACCEPTED;
	if (verdict == VERDICT_BUILD_FAILED || finding->kind == FINDING_SKIPPED)
		return SECTION_FAILED;
	if (verdict == VERDICT_DIFFERENCES_FOUND)
		return SECTION_BLOCKS;
	return verdict == VERDICT_NOT_FULLY_CHECKED ? SECTION_NOT_CHECKED : SECTION_NOTES;
}

/* The findings of this kind in this section, as SameCause groups. */
static List *
group_by_cause(const Document *document, Section section, FindingKind kind)
{
	StrMap *indexes = strmap_create(0);
	List *groups = NIL;
	ListCell *cell;

	foreach(cell, document->findings)
	{
		const Finding *finding = lfirst(cell);
		SameCause *group;
		int index;

		CHECK_FOR_INTERRUPTS();
		if (finding->kind != kind || section_of(finding) != section || is_only_in_plan(kind))
			continue;
		index = strmap_add(indexes, str_from(finding->cause), list_length(groups));
		if (index == list_length(groups))
			groups = lappend(groups, palloc0(sizeof(SameCause)));
		group = list_nth(groups, index);
		group->cause = finding->cause;
		if (finding->name)
			group->names = lappend(group->names, unconstify(char *, finding->name));
	}
	return groups;
}

/* The names and then the cause, with as many names as fit in the budget.  May be empty. */
static char *
describe_group(const SameCause *group, int budget)
{
	char *cause = escaped_prose(str_from(group->cause));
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
	char *remedy = blocks ? psprintf(" %s", rule->remedy) : "";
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

/* Appends what there is to paste, below the item of its kind.  A node has one such line. */
static void
append_lines(StringInfo out, const Document *document, FindingKind kind, int budget)
{
	Listing blocks = listing_create("", budget);
	const char *last_name = "";
	ListCell *cell;

	foreach(cell, document->findings)
	{
		const Finding *finding = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (finding->kind != kind || !finding->line || !finding->name ||
			strcmp(finding->name, last_name) == 0)
			continue;
		last_name = finding->name;
		listing_add(&blocks,
					psprintf("\nFor %s:\n\n%s\n", code_span(str_from(finding->name)),
							 code_block("", list_make1(unconstify(char *, finding->line)))));
	}
	append_listing(out, &blocks);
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
		List *groups = group_by_cause(document, section, (FindingKind) kind);

		if (groups == NIL)
			continue;
		if (!has_title)
			appendStringInfo(out, "\n### %s\n\n", section_titles[section]);
		has_title = true;
		append_kind(out, (FindingKind) kind, section, groups, budget);
		append_lines(out, document, (FindingKind) kind, budget / 2);
	}
}

void
append_failures(StringInfo out, const Document *document)
{
	append_section(out, document, SECTION_FAILED);
}

void
append_other_findings(StringInfo out, const Document *document)
{
	for (Section section = SECTION_BLOCKS; section <= SECTION_NOTES; section++)
		append_section(out, document, section);
}
