"""Follows one column through the rows of dbt_state_lineage, up to its sources and down to its readers."""

import difflib
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pg_dbt_state.extension import Rows
from pg_dbt_state.messages import CommandError, some_of

Direction = Literal["up", "down"]


class Column(NamedTuple):
    """With no name, it stands for a node's rows, or for a node that could not be analysed."""

    node: str
    name: str | None

    @property
    def label(self) -> str:
        return short_name(self.node) + (f".{self.name}" if self.name else "")


class Link(NamedTuple):
    parent: Column
    child: Column
    kind: str

    def far_end(self, direction: Direction) -> Column:
        return self.parent if direction == "up" else self.child


class Step(NamedTuple):
    """A link as a walk meets it, which is one line of the tree."""

    link: Link
    depth: int
    is_last_sibling: bool
    was_followed_earlier: bool


def short_name(unique_id: str) -> str:
    """A unique_id without its type and package. A relation that no node names stays schema.table."""
    return unique_id.split(".", 2)[2] if unique_id.count(".") >= 2 else unique_id


@dataclass(frozen=True)
class Lineage:
    """The graph of all columns."""

    # Every column, with its kind as dbt_state_lineage has it, or "source" if it has no row there.
    kinds: dict[Column, str]
    links: dict[tuple[Direction, Column], list[Link]]
    # By unique_id: why the node could not be analysed.
    why_unknown: dict[str, str]
    # By unique_id: the node's children that could not be analysed.
    unknown_readers: dict[str, list[str]]

    def find(self, wanted: str) -> Column:
        """The column that MODEL.COLUMN or UNIQUE_ID.COLUMN names. Raises CommandError unless there is one.

        Letter case counts only where it tells two columns apart.
        """
        spellings = defaultdict(list)
        for column in self.kinds:
            for spelling in {column.label, f"{column.node}.{column.name}"} if column.name else ():
                spellings[spelling].append(column)
        found = spellings.get(wanted) or [
            column
            for spelling in spellings
            if spelling.lower() == wanted.lower()
            for column in spellings[spelling]
        ]
        if len(found) == 1:
            return found[0]
        if found:
            choices = some_of([f"{column.node}.{column.name}" for column in found])
            raise CommandError(f'"{wanted}" is ambiguous; write one of: {choices}')
        for node, reason in self.why_unknown.items():
            if wanted.rpartition(".")[0] in (node, short_name(node)):
                raise CommandError(f"the columns of {node} are unknown: {reason}")
        close = difflib.get_close_matches(wanted, [column.label for column in self.kinds if column.name], 1)
        advice = f'did you mean "{close[0]}"?' if close else "write it as MODEL.COLUMN"
        raise CommandError(f'there is no column "{wanted}"; {advice}')

    def links_from(self, column: Column, direction: Direction) -> list[Link]:
        """Downwards, these include a link to each child that was not analysed, and so may read it."""
        links = self.links.get((direction, column), [])
        if direction == "up":
            return links
        readers = self.unknown_readers.get(column.node, []) if column.name else []
        return links + [Link(column, Column(reader, None), "unknown") for reader in readers]

    def walk(self, start: Column, direction: Direction) -> list[Step]:
        """Depth first. A column that is reached again is listed, but not followed again."""
        steps, seen = [], {start}
        pending: list[tuple[Link, int, bool]] = []

        def follow(column: Column, depth: int) -> None:
            links = reversed(self.links_from(column, direction))
            pending.extend((link, depth, place == 0) for place, link in enumerate(links))

        follow(start, 0)
        while pending:
            link, depth, is_last = pending.pop()
            column = link.far_end(direction)
            steps.append(
                Step(link, depth, is_last, column in seen and bool(self.links_from(column, direction)))
            )
            if column not in seen:
                seen.add(column)
                follow(column, depth + 1)
        return steps


def read_lineage(rows: Rows, edges: Rows) -> Lineage:
    """Takes the results of dbt_state_lineage and dbt_state_edges."""
    kinds, why_unknown = {}, {}
    links: dict[tuple[Direction, Column], list[Link]] = defaultdict(list)
    for row in rows:
        column = Column(row["unique_id"], row["column_name"])
        kinds[column] = row["kind"]
        if row["kind"] == "unknown":
            why_unknown[column.node] = row["detail"]
        if row["parent_id"]:
            link = Link(Column(row["parent_id"], row["parent_column"]), column, row["kind"])
            kinds.setdefault(link.parent, "source")
            links["up", link.child].append(link)
            links["down", link.parent].append(link)
    unknown_readers = defaultdict(list)
    for edge in edges:
        if edge["child_id"] in why_unknown:
            unknown_readers[edge["parent_id"]].append(edge["child_id"])
    return Lineage(kinds, links, why_unknown, unknown_readers)
