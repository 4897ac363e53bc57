"""Prints a command's answer."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from pg_dbt_state.extension import Rows
from pg_dbt_state.messages import FOUND, OK
from pg_dbt_state.table import format_table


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
