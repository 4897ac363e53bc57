"""Prints a command's answer."""

import json
from collections.abc import Collection

from pg_dbt_state.database import Rows
from pg_dbt_state.table import format_table


def print_json(value: object) -> None:
    print(json.dumps(value, indent=4, ensure_ascii=False, default=str))


def print_rows(found: Rows, output: str, optional: Collection[str] = ()) -> None:
    """optional names the columns that a table can do without, the least useful first."""
    if output == "json":
        print_json(found.rows)
    else:
        print(format_table(found, optional))


def print_saved(saved: list[tuple[str, int]], output: str) -> None:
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
