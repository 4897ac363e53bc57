"""Makes one call both ways on one database: of the extension in it, and of the engine beside it."""

import difflib
import json
from dataclasses import dataclass
from typing import Any

from pg_dbt_state.database import Database, engine_extension
from pg_dbt_state.extension import Call, Extension
from pg_dbt_state.messages import CommandError


@dataclass(frozen=True)
class Answers:
    """Each is the call's rows, or the message of its error."""

    native: Any
    engine: Any

    def difference(self) -> str:
        lines = (
            json.dumps(answer, indent=1, default=str).splitlines() for answer in (self.native, self.engine)
        )
        return "\n".join(difflib.unified_diff(next(lines), next(lines), "native", "engine", lineterm=""))


def rows_of(extension: Extension, call: Call) -> list[Any]:
    """As JSON, which unlike Python has a time for infinity."""
    return [row for (row,) in extension.execute("SELECT to_jsonb(r) FROM {} AS r", call)]


def natively(database: Database, call: Call) -> Any:
    try:
        with database.extension() as extension:
            return rows_of(extension, call)
    except CommandError as error:
        return str(error)


def on_engine(database: Database, call: Call) -> Any:
    try:
        with database.transaction() as connection:
            return rows_of(engine_extension(connection, database.opening(connection)), call)
    except CommandError as error:
        return str(error)


def both_ways(database: Database, call: Call) -> Answers:
    return Answers(natively(database, call), on_engine(database, call))
