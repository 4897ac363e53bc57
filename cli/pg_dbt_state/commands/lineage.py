"""A column's lineage, as a tree or a diagram."""

import re
from collections.abc import Iterator

import click

from pg_dbt_state.column_graph import Column, Direction, Lineage, Link, read_lineage
from pg_dbt_state.commands.options import Words, baseline_options, command, output_option, schema_map_option
from pg_dbt_state.database import choose_database
from pg_dbt_state.extension import Call
from pg_dbt_state.messages import OK, CommandError
from pg_dbt_state.output import cell_text, print_json, print_rows
from pg_dbt_state.project import Project
from pg_dbt_state.scope import Baseline, read_manifest

HEADINGS: dict[Direction, str] = {"up": "comes from", "down": "goes to"}
# The kinds of link that are not known to carry values.
INDIRECT_LINKS = {"rows": "decides its rows", "unknown": "may read it"}

# Any other is shown by its own name. To be volatile is said of the column, and not of a link to it.
LINK_WORDS = INDIRECT_LINKS | {"volatile": "derived"}


@command("lineage")
@click.argument("column", required=False, metavar="[MODEL.COLUMN]")
@baseline_options
@click.option("-s", "--select", cls=Words, metavar="TERM...", help="With no column, list only these nodes.")
@schema_map_option
@output_option("tree", "mermaid", "json")
def lineage(
    dbname: str | None,
    project: Project,
    column: str | None,
    baseline: Baseline,
    select: tuple[str, ...],
    schema_map: str | None,
    output: str,
) -> int:
    """Show where a column comes from, and where it goes.

    It reads the manifest that dbt compile left in the target path, or production's with --state or --env.
    With no column, it lists the parents of every column.
    """
    if column and select:
        raise CommandError("give a column or --select, not both")
    if not column and output == "mermaid":
        raise CommandError("a diagram needs a column, as MODEL.COLUMN")
    manifest = baseline.given_manifest(project) or read_manifest(project)
    with choose_database(dbname, project).extension(one_snapshot=True) as extension:
        call = Call(
            "dbt_state_lineage", manifest=manifest, selector=" ".join(select) or None, schema_map=schema_map
        )
        rows = extension.rows(call)
        if not column:
            print_rows(rows, output, optional=["data_type"])
            return OK
        graph = read_lineage(rows, extension.rows(Call("dbt_state_edges", manifest=manifest)))
    start = graph.find(column)
    if output == "json":
        print_json(as_json(graph, start))
    else:
        print("\n".join(as_tree(graph, start) if output == "tree" else as_mermaid(graph, start)))
    return OK


def as_tree(graph: Lineage, start: Column) -> Iterator[str]:
    yield cell_text(start.label + remark(graph, start))
    for direction, heading in HEADINGS.items():
        steps = graph.walk(start, direction)
        if steps:
            yield f"\n{heading}:"
        # For each depth above the present one: a line if more siblings follow there, or else a gap.
        trunks: list[str] = []
        for step in steps:
            column = step.link.far_end(direction)
            words = LINK_WORDS.get(step.link.kind, step.link.kind)
            if step.was_followed_earlier:
                words += ", see above"
            branch = "".join(trunks[: step.depth]) + ("└─ " if step.is_last_sibling else "├─ ")
            yield branch + cell_text(f"{column.label} ({words}){remark(graph, column)}")
            trunks[step.depth :] = ["   " if step.is_last_sibling else "│  "]


def remark(graph: Lineage, column: Column) -> str:
    """What follows the name of a column that its parents do not explain. Otherwise ""."""
    if reason := graph.why_unknown.get(column.node):
        return f": unknown, because {reason}"
    kind = graph.kinds.get(column)
    return f": {kind}" if kind in ("constant", "volatile") else ""


def links_around(graph: Lineage, start: Column) -> Iterator[tuple[Direction, Link]]:
    for direction in HEADINGS:
        for step in graph.walk(start, direction):
            yield direction, step.link


def as_mermaid(graph: Lineage, start: Column) -> Iterator[str]:
    links = [link for _, link in links_around(graph, start)]
    columns = dict.fromkeys([start, *(end for link in links for end in (link.parent, link.child))])
    ids = {column: f"c{number}" for number, column in enumerate(columns)}
    yield "flowchart LR"
    for column, name in ids.items():
        label = re.sub(r"[^\w. -]", lambda letter: f"#{ord(letter[0])};", column.label)
        yield f'  {name}["{label}"]'
    for link in links:
        arrow = "-.->" if link.kind in INDIRECT_LINKS else "-->"
        yield f"  {ids[link.parent]} {arrow}|{LINK_WORDS.get(link.kind, link.kind)}| {ids[link.child]}"
    yield "  style c0 stroke-width:3px"


def as_json(graph: Lineage, start: Column) -> list[dict[str, str | None]]:
    return [
        {
            "direction": direction,
            "unique_id": link.child.node,
            "column_name": link.child.name,
            "kind": link.kind,
            "parent_id": link.parent.node,
            "parent_column": link.parent.name,
            "detail": graph.why_unknown.get(link.far_end(direction).node),
        }
        for direction, link in links_around(graph, start)
    ]
