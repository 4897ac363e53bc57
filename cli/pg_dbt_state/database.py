"""Connects, and calls the extension.

Values are bound parameters, and nothing outlives its transaction, so any pooler may stand between.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import Diagnostic

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.messages import CommandError, say
from pg_dbt_state.profiles import Target, find_profiles, read_target
from pg_dbt_state.project import Project

# The variables that say where to connect. PGPASSWORD alone does not.
DESTINATION_VARIABLES = ("PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE")

# A parameter can be a whole manifest. Only a superuser may change the second of these settings.
KEEP_PARAMETERS_OUT_OF_LOG = """
    SELECT pg_catalog.set_config('log_parameter_max_length_on_error', '0', true),
           CASE WHEN pg_catalog.current_setting('is_superuser')::bool
                THEN pg_catalog.set_config('log_parameter_max_length', '0', true) END"""

FIND_EXTENSION = """
    SELECT nspname, extversion FROM pg_catalog.pg_extension AS e
    JOIN pg_catalog.pg_namespace AS n ON n.oid = extnamespace WHERE extname = 'dbt_state'"""

OLDER_VERSIONS = ("0.1.0", "0.2.0")

Connection = psycopg.Connection[tuple[Any, ...]]
Row = dict[str, Any]


class ConnectionFailed(CommandError):
    """Its message names the host and the role, which a CI job may keep secret."""


class Null:
    """An argument that is NULL. One that is None is left out, and gets the function's default."""


NULL = Null()


class Call:
    """A call of one of the extension's functions. An argument can be a call or an artifact too."""

    def __init__(self, function: str, **arguments: object) -> None:
        self.function = function
        self.arguments = {name: value for name, value in arguments.items() if value is not None}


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

    def __init__(self, connection: Connection) -> None:
        """Raises CommandError unless the database has a version of the extension that will do."""
        self.connection = connection
        found = connection.execute(FIND_EXTENSION).fetchone()
        if not found:
            raise CommandError(
                f'database "{connection.info.dbname}" does not have the extension: '
                "run CREATE EXTENSION dbt_state"
            )
        if found[1] in OLDER_VERSIONS:
            raise CommandError(
                f"this database has dbt_state {found[1]}: run ALTER EXTENSION dbt_state UPDATE"
            )
        # psycopg would take a % in the name for a parameter.
        self.schema = found[0].replace("%", "%%")

    def rows(self, call: Call) -> Rows:
        cursor = self._execute("SELECT * FROM {}", call)
        columns = [column.name for column in cursor.description or []]
        return Rows(columns, [dict(zip(columns, row, strict=True)) for row in cursor])

    def value(self, call: Call) -> Any:
        return self._execute("SELECT {}", call).fetchall()[0][0]

    def document(self, call: Call, name: str) -> Artifact | None:
        """A jsonb result under this name, or None for NULL. It stays text, so no number loses digits."""
        text = self._execute("SELECT {}::pg_catalog.text", call).fetchall()[0][0]
        return None if text is None else Artifact(name, text.encode())

    def required_document(self, call: Call, name: str) -> Artifact:
        """The same for a call that never gives NULL."""
        document = self.document(call, name)
        assert document is not None
        return document

    def _execute(self, template: str, call: Call) -> psycopg.Cursor[tuple[Any, ...]]:
        parameters: list[object] = []
        return self.connection.execute(sql.SQL(template).format(self._compose(call, parameters)), parameters)

    def _compose(self, value: object, parameters: list[object]) -> sql.Composable:
        """The SQL for a call or an argument. It appends the value of each placeholder to parameters."""
        if isinstance(value, Artifact):
            value = Call("dbt_state_read_json", contents=value.contents, file_name=value.name)
        if isinstance(value, Call):
            arguments = sql.SQL(", ").join(
                sql.SQL("{} => {}").format(sql.Identifier(name), self._compose(argument, parameters))
                for name, argument in value.arguments.items()
            )
            return sql.SQL("{}({})").format(sql.Identifier(self.schema, value.function), arguments)
        parameters.append(None if value is NULL else value)
        return sql.Placeholder()


@dataclass(frozen=True)
class Database:
    """Where to connect. Each transaction has its own connection, so none idles while dbt runs.

    libpq has the connection's parameters. The other fields are as in a Target.
    """

    libpq: dict[str, Any] = field(default_factory=dict, repr=False)
    role: str | None = None
    search_path: str | None = None
    retries: int = 0

    def connect(self) -> Connection:
        """Waits as long between its attempts as dbt does."""
        libpq = {"fallback_application_name": "pg_dbt_state"} | self.libpq | {"client_encoding": "UTF8"}
        conninfo = psycopg.conninfo.make_conninfo(**libpq)
        for attempt in range(self.retries):
            with suppress(psycopg.OperationalError):
                return psycopg.connect(conninfo, prepare_threshold=None)
            time.sleep(attempt * attempt)
        return psycopg.connect(conninfo, prepare_threshold=None)

    @contextmanager
    def transaction(self, *, one_snapshot: bool = False) -> Iterator[Connection]:
        """Commits if the block ends well. An error of the database comes out as a CommandError."""
        try:
            with self.connect() as connection:
                # Otherwise libpq moves the rest of a parameter after each partial write: seconds for 80 MB.
                connection.pgconn.nonblocking = 0
                connection.add_notice_handler(lambda notice: say(f"{notice.severity}:  {explain(notice)}"))
                if one_snapshot:
                    connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
                connection.execute(KEEP_PARAMETERS_OUT_OF_LOG)
                # dbt's driver does the same, and this one can read a time in no other style.
                connection.execute("SET LOCAL DateStyle = ISO")
                if self.search_path:
                    connection.execute(
                        "SELECT pg_catalog.set_config('search_path', %s, true)", [self.search_path]
                    )
                if self.role:
                    # To dbt the field is SQL, which folds case and takes quotes.
                    connection.execute(sql.SQL("SET LOCAL ROLE {}").format(sql.SQL(self.role)))
                yield connection
        except psycopg.Error as error:
            if error.diag.message_primary:
                raise CommandError(explain(error.diag)) from None
            raise ConnectionFailed(str(error).partition("\n")[0]) from None

    @contextmanager
    def extension(self, *, one_snapshot: bool = False) -> Iterator[Extension]:
        with self.transaction(one_snapshot=one_snapshot) as connection:
            yield Extension(connection)

    def rows(self, call: Call) -> Rows:
        """Run one call in a transaction of its own."""
        with self.extension() as extension:
            return extension.rows(call)

    def identity(self) -> tuple[Any, ...]:
        """A value that is equal for two routes to one database, whatever their hosts, roles and poolers."""
        with self.transaction() as connection:
            query = "SELECT pg_catalog.pg_postmaster_start_time(), pg_catalog.current_database()"
            return connection.execute(query).fetchall()[0]


def explain(message: Diagnostic) -> str:
    """The server's message without its statement and context, which can quote an artifact."""
    lines = [message.message_primary or ""]
    if message.message_detail:
        lines.append(f"DETAIL:  {message.message_detail}")
    if message.message_hint:
        lines.append(f"HINT:  {message.message_hint}")
    return "\n".join(lines)


def named_database(dbname: str) -> Database:
    """As psql reads --dbname: a name, a connection string or a URI."""
    if "=" not in dbname and "://" not in dbname:
        return Database({"dbname": dbname})
    # libpq's messages quote the part that it cannot use, and a password with @ or / lands in such a part.
    try:
        libpq = conninfo_to_dict(dbname)
    except psycopg.Error:
        libpq = None
    if libpq is None or is_misread(libpq):
        raise CommandError("--dbname is not a valid connection string; in a URI, percent-encode the password")
    return Database(libpq)


def is_misread(libpq: dict[str, Any]) -> bool:
    """Whether a part of a URI's password seems to have landed in the host, the port or the database."""
    host, port, dbname = (str(libpq.get(key, "")) for key in ("host", "port", "dbname"))
    return (
        ("@" in host[1:] and host[0] != "/")
        or bool(port.strip("0123456789,"))
        or ("@" in dbname and "/" in dbname)
    )


def target_database(target: Target) -> Database:
    """The database as dbt connects to it, with the target's role and search_path."""
    return Database(target.libpq, target.role, target.search_path, target.retries)


def choose_database(dbname: str | None, project: Project) -> Database:
    """For a command that does not run dbt: --dbname, or else the PG* variables, or else the profile."""
    if dbname:
        return named_database(dbname)
    if any(map(os.environ.get, DESTINATION_VARIABLES)) or not project.exists or not find_profiles(project):
        return Database()
    return target_database(read_target(project))


def choose_dbt_database(dbname: str | None, target: Target) -> Database:
    """For a command that runs dbt. --dbname may name another role or route, but no other database."""
    own = target_database(target)
    if not dbname:
        return own
    named = named_database(dbname)
    if named.identity() != own.identity():
        raise CommandError(
            f'--dbname names another database than that of dbt\'s target "{target.name}"; leave it out'
        )
    return Database(named.libpq, search_path=target.search_path)


def stored(environment: str, kind: str = "manifest", *, missing_ok: bool = False) -> Call:
    """The call that reads an environment's newest artifact of a kind from the store."""
    return Call("dbt_state_artifact", environment=environment, kind=kind, missing_ok=missing_ok)
