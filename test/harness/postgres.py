"""psql, on the server that the PG* variables name."""

import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

PSQL = ["psql", "-qXAt", "-v", "ON_ERROR_STOP=1"]


def literal(value: str | Sequence[str] | None) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "ARRAY[" + ", ".join(map(literal, value)) + "]::text[]"


def read_file(variable: str, file: Path) -> str:
    """A line of script that sets a psql variable to the file's contents."""
    return f"\\set {variable} `cat {shlex.quote(str(file))}`\n"


def psql(script: str, *arguments: str) -> str:
    """Run the script in one session, and return what it printed."""
    done = subprocess.run(
        [*PSQL, *arguments], input=script, stdout=subprocess.PIPE, encoding="utf-8", check=True
    )
    return done.stdout.removesuffix("\n")
