"""Calls the extension's functions. Values are bound parameters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg import sql
from psycopg.errors import Diagnostic

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.messages import say
from pg_dbt_state.progress import shows_as_progress

STORE = "dbt_state_artifacts"

Connection = psycopg.Connection[tuple[Any, ...]]
Cursor = psycopg.Cursor[tuple[Any, ...]]
Row = dict[str, Any]


class Null:
    """An argument that is NULL. One that is None is left out, and gets the function's default."""


NULL = Null()


class Call:
    """A call of one of the extension's functions. An argument can be a call or an artifact too."""

    def __init__(self, function: str, **arguments: object) -> None:
        self.function = function
        self.arguments = {name: value for name, value in arguments.items() if value is not None}

    def with_inner_calls(self) -> Iterator["Call"]:
        yield self
        for argument in self.arguments.values():
            if isinstance(argument, Call):
                yield from argument.with_inner_calls()


@dataclass(frozen=True)
class Rows:
    """The result of a function, with each row as a dict by column name."""

    columns: list[str]
    rows: list[Row]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def column(self, name: str) -> list[Any]:
        return [row[name] for row in self.rows]


class Extension:
    """Calls the extension's functions, within one transaction."""

    def __init__(self, connection: Connection, schema: str) -> None:
        # The warehouse's, for plain SQL.
        self.connection = connection
        self.schema = schema

    def rows(self, call: Call) -> Rows:
        cursor = self.execute("SELECT * FROM {}", call)
        columns = [column.name for column in cursor.description or []]
        return Rows(columns, [dict(zip(columns, row, strict=True)) for row in cursor])

    def value(self, call: Call) -> Any:
        return self.execute("SELECT {}", call).fetchall()[0][0]

    def document(self, call: Call, name: str) -> Artifact | None:
        """A jsonb result under this name, or None for NULL. It stays text, so no number loses digits."""
        text = self.execute("SELECT {}::pg_catalog.text", call).fetchall()[0][0]
        return None if text is None else Artifact(name, text.encode())

    def required_document(self, call: Call, name: str) -> Artifact:
        """The same for a call that never gives NULL."""
        document = self.document(call, name)
        assert document is not None
        return document

    def configure(self, name: str, value: str) -> None:
        """Set one of the extension's own settings, for the calls that follow."""
        self.connection.execute("SELECT pg_catalog.set_config(%s, %s, true)", [name, value])

    def show_progress(self) -> None:
        """Have the calls that follow say which model they have got to."""
        self.configure("client_min_messages", "notice")
        self.configure("dbt_state.model_progress", "on")

    def environments(self) -> list[str]:
        """Those that the store has anything of."""
        query = sql.SQL("SELECT DISTINCT environment FROM {}").format(sql.Identifier(self.schema, STORE))
        return [environment for (environment,) in self.connection.execute(query)]

    def execute(self, template: str, call: Call) -> Cursor:
        """Run the template, with the call in place of its braces."""
        return self.execute_on(self.connection, template, call)

    def execute_on(self, connection: Connection, template: str, call: Call) -> Cursor:
        parameters: list[object] = []
        return connection.execute(sql.SQL(template).format(self._compose(call, parameters)), parameters)

    def _compose(self, value: object, parameters: list[object]) -> sql.Composable:
        """The SQL for a call or an argument. It appends the value of each placeholder to parameters."""
        if isinstance(value, Artifact):
            value = Call("dbt_state_read_json", contents=value.contents, file_name=value.name)
        if isinstance(value, Call):
            arguments = sql.SQL(", ").join(
                sql.SQL("{} => {}").format(sql.Identifier(name), self._compose(argument, parameters))
                for name, argument in value.arguments.items()
            )
            # psycopg would take a % in the name for a parameter.
            function = sql.Identifier(self.schema.replace("%", "%%"), value.function)
            return sql.SQL("{}({})").format(function, arguments)
        parameters.append(None if value is NULL else value)
        return sql.Placeholder()


def prepare_connection(connection: Connection) -> None:
    # Otherwise libpq moves the rest of a parameter after each partial write: seconds for 80 MB.
    connection.pgconn.nonblocking = 0
    connection.add_notice_handler(show_notice)


def show_notice(notice: Diagnostic) -> None:
    if not shows_as_progress(notice.message_primary or ""):
        say(f"{notice.severity}:  {explain(notice)}")


def explain(message: Diagnostic) -> str:
    """The server's message without its statement and context, which can quote an artifact."""
    lines = [message.message_primary or ""]
    if message.message_detail:
        lines.append(f"DETAIL:  {message.message_detail}")
    if message.message_hint:
        lines.append(f"HINT:  {message.message_hint}")
    return "\n".join(lines)


def may_analyse_sql(selectors: Iterable[object]) -> bool:
    """Whether any of them may have state:affected, the one method that reads the catalog."""
    return any("affected" in str(selector) or "selector:" in str(selector) for selector in selectors)


def stored(environment: str, kind: str = "manifest", *, missing_ok: bool = False) -> Call:
    """The call that reads an environment's newest artifact of a kind from the store."""
    return Call("dbt_state_artifact", environment=environment, kind=kind, missing_ok=missing_ok)
