"""Makes one call both ways on one database: of the extension in it, and of the engine beside it."""

from dataclasses import dataclass
from typing import Any

from pg_dbt_state.database import Database, engine_extension
from pg_dbt_state.extension import Call
from pg_dbt_state.messages import CommandError


@dataclass(frozen=True)
class Answers:
    """Each is the call's rows, or the message of its error."""

    native: Any
    engine: Any


def natively(database: Database, call: Call) -> Any:
    try:
        return database.rows(call).rows
    except CommandError as error:
        return str(error)


def on_engine(database: Database, call: Call) -> Any:
    try:
        with database.transaction() as connection:
            return engine_extension(connection, database.opening(connection)).rows(call).rows
    except CommandError as error:
        return str(error)


def both_ways(database: Database, call: Call) -> Answers:
    return Answers(natively(database, call), on_engine(database, call))
