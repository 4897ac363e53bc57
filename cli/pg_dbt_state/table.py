"""Prints rows as psql would, but within the width of the terminal."""

import json
import shutil
import textwrap
from collections.abc import Collection, Iterator

from pg_dbt_state.extension import Rows
from pg_dbt_state.messages import counted

WIDTH_WITHOUT_TERMINAL = 120
MEMBERS_SHOWN = 3  # of an array
LONGEST_VALUE = 600  # in characters
SEPARATOR = " | "


def format_table(found: Rows, optional: Collection[str] = ()) -> str:
    """Where the rows are too wide, the optional columns go, and then the widest move below their row."""
    from rich.cells import cell_len

    limit = shutil.get_terminal_size((WIDTH_WITHOUT_TERMINAL, 0)).columns
    rows = [{name: cell_text(value) for name, value in row.items()} for row in found]
    widths = {name: max(cell_len(name), *(cell_len(row[name]) for row in rows), 0) for name in found.columns}

    def is_too_wide() -> bool:
        return sum(width + len(SEPARATOR) for width in widths.values()) - 1 > limit

    for name in optional:
        if is_too_wide():
            widths.pop(name, None)
    first, below = next(iter(widths)), set()
    while is_too_wide() and len(widths) > 1:
        widest = max((name for name in widths if name != first), key=lambda name: widths[name])
        below.add(widest)
        del widths[widest]
    widths[first] = min(widths[first], limit - 2)

    def line(row: dict[str, str]) -> str:
        cells = (row[name] + " " * (width - cell_len(row[name])) for name, width in widths.items())
        return f" {SEPARATOR.join(cells)}".rstrip()

    def lines_below(row: dict[str, str]) -> Iterator[str]:
        for name in found.columns:
            if name in below and row[name]:
                text = f"{name}: {row[name]}"
                yield from textwrap.wrap(
                    text,
                    max(limit, 20),
                    initial_indent="     ",
                    subsequent_indent="       ",
                    break_on_hyphens=False,
                )

    lines = [line({name: name for name in widths}), "+".join("-" * (width + 2) for width in widths.values())]
    for row in rows:
        lines += [line(row), *lines_below(row)]
    return "\n".join([*lines, f"({counted(len(rows), 'row')})"])


def cell_text(value: object) -> str:
    """The value on one line, with control characters escaped. A long one is cut short."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "t" if value else "f"
    if isinstance(value, list):
        more = [f"+{len(value) - MEMBERS_SHOWN:,} more"] if len(value) > MEMBERS_SHOWN else []
        return "{" + ",".join([*map(cell_text, value[:MEMBERS_SHOWN]), *more]) + "}"
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)
    if len(text) > LONGEST_VALUE:
        text = text[:LONGEST_VALUE] + "..."
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
