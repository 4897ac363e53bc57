"""Prints a command's answer."""

import io
import json
import shutil
import textwrap
from collections.abc import Collection
from dataclasses import dataclass

from pg_dbt_state.extension import Rows
from pg_dbt_state.messages import FOUND, OK, counted

WIDTH_WITHOUT_TERMINAL = 120
NARROWEST_COLUMN = 16  # One that holds ids is never narrowed, so that they can be copied.
MEMBERS_SHOWN = 3  # of an array
LONGEST_VALUE = 600  # in characters


@dataclass(frozen=True)
class Answer:
    """How a command is to answer: the values of --output and --exit-code."""

    output: str
    exit_code: bool

    def exit_status(self, *, found_something: bool) -> int:
        return FOUND if self.exit_code and found_something else OK


def print_json(value: object) -> None:
    print(json.dumps(value, indent=4, ensure_ascii=False, default=str))


def print_rows(found: Rows, output: str, optional: Collection[str] = ()) -> None:
    """Print as JSON or a table. optional names the columns that a table may drop, the least useful first."""
    if output == "json":
        print_json(found.rows)
    else:
        print(format_table(found, optional))


def format_table(found: Rows, optional: Collection[str] = ()) -> str:
    """Where the rows are too wide, the optional columns go, and text wraps. Failing that, it is a list."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table

    limit = shutil.get_terminal_size((WIDTH_WITHOUT_TERMINAL, 0)).columns
    cells = {name: list(map(cell_text, found.column(name))) for name in found.columns}
    widths = {name: max(map(cell_len, [name, *texts])) for name, texts in cells.items()}

    def fits(widths: dict[str, int]) -> bool:
        return sum(width + len(" | ") for width in widths.values()) - 1 <= limit

    for name in optional:
        if not fits(widths):
            widths.pop(name, None)
    least = {
        name: width if name.endswith("id") else min(width, NARROWEST_COLUMN) for name, width in widths.items()
    }
    rows = zip(*(cells[name] for name in widths), strict=True)
    printed = io.StringIO()
    if fits(least):
        columns = (
            Column(name, min_width=least[name], no_wrap=least[name] == widths[name], overflow="fold")
            for name in widths
        )
        table = Table(*columns, box=box.ASCII, show_edge=False)
        for row in rows:
            table.add_row(*row)
        Console(file=printed, width=limit, markup=False, emoji=False, color_system=None).print(table)
    else:
        wrapper = textwrap.TextWrapper(
            limit, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
        for row in rows:
            fields = (f"{name}: {text}" for name, text in zip(widths, row, strict=True) if text)
            print(*map(wrapper.fill, fields), "", sep="\n", file=printed)
    lines = map(str.rstrip, printed.getvalue().splitlines())
    return "\n".join([*lines, f"({counted(len(found.rows), 'row')})"])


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


def print_saved(saved: list[tuple[str, int]], output: str) -> None:
    """Takes the name of each stored file, with its id in the store."""
    if output == "json":
        print_json([{"file": file, "id": artifact_id} for file, artifact_id in saved])
    else:
        print("".join(f"saved {file} as artifact {artifact_id}\n" for file, artifact_id in saved), end="")


def annotation(level: str, message: str, **properties: str | None) -> str:
    """A workflow command of GitHub, which shows the message on the run, or on the file that it names."""

    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(letter):02X}" if letter in special else letter for letter in text)

    pairs = (name + "=" + escaped(value, "%\r\n:,") for name, value in properties.items() if value)
    return f"::{level} {','.join(pairs)}".rstrip() + "::" + escaped(message, "%\r\n")
