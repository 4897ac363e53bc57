"""Connects to the warehouse, and finds the extension: there, or else on the engine.

Nothing outlives its transaction, so any pooler may stand between.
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

from pg_dbt_state import plain_store
from pg_dbt_state.engine.installation import bundled_installation, find_installation
from pg_dbt_state.extension import Call, Connection, Extension, Rows, explain, prepare_connection
from pg_dbt_state.messages import CommandError, warn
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


class ConnectionFailed(CommandError):
    """Its message names the host and the role, which a CI job may keep secret."""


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

    def opening(self, connection: Connection) -> str:
        """The SQL with which each transaction begins."""
        # dbt's driver sets that style too, and this one can read a time in no other.
        statements = [KEEP_PARAMETERS_OUT_OF_LOG, "SET LOCAL DateStyle = ISO"]
        if self.search_path:
            path = sql.Literal(self.search_path).as_string(connection)
            statements.append(f"SELECT pg_catalog.set_config('search_path', {path}, true)")
        if self.role:
            # To dbt the field is SQL, which folds case and takes quotes.
            statements.append(f"SET LOCAL ROLE {self.role}\n")
        return ";".join(statements)

    @contextmanager
    def transaction(self, *, one_snapshot: bool = False) -> Iterator[Connection]:
        """Commits if the block ends well. An error of the database comes out as a CommandError."""
        with explained_errors(), self.connect() as connection:
            prepare_connection(connection)
            if one_snapshot:
                connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            connection.execute(self.opening(connection))
            yield connection

    @contextmanager
    def extension(self, *, one_snapshot: bool = False) -> Iterator[Extension]:
        with self.transaction(one_snapshot=one_snapshot) as connection:
            yield installed_extension(connection) or engine_extension(connection, self.opening(connection))

    def rows(self, call: Call) -> Rows:
        """Run one call in a transaction of its own."""
        with self.extension() as extension:
            return extension.rows(call)

    def identity(self) -> tuple[Any, ...]:
        """A value that is equal for two routes to one database, whatever their hosts, roles and poolers."""
        with self.transaction() as connection:
            query = "SELECT pg_catalog.pg_postmaster_start_time(), pg_catalog.current_database()"
            return connection.execute(query).fetchall()[0]


class NoDatabase(Database):
    """For calls that read only artifacts. They run on the engine, whose catalog is then empty."""

    @contextmanager
    def extension(self, *, one_snapshot: bool = False) -> Iterator[Extension]:
        with explained_errors():
            yield engine_extension(None, "")


@contextmanager
def explained_errors() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        if error.diag.message_primary:
            raise CommandError(explain(error.diag)) from None
        raise ConnectionFailed(str(error).partition("\n")[0]) from None


def installed_extension(connection: Connection) -> Extension | None:
    """None if the database lacks it, or if its store lacks what was saved before it was installed."""
    found = connection.execute(FIND_EXTENSION).fetchone()
    if not found:
        return None
    schema, version = found
    if version in OLDER_VERSIONS:
        raise CommandError(f"this database has dbt_state {version}: run ALTER EXTENSION dbt_state UPDATE")
    if not plain_store.is_readable(connection):
        return Extension(connection, schema)
    extension = plain_store.WithPlainCopy(connection, schema)
    return extension if extension.catch_up() else None


def engine_extension(warehouse: Connection | None, opening: str) -> Extension:
    # Loading it takes time that a command with the extension in its database need not spend.
    from pg_dbt_state.engine.session import EngineExtension

    return EngineExtension(warehouse, opening)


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


def choose_for_artifacts(
    dbname: str | None, project: Project, *, reads_table: bool, wants_catalog: bool = False
) -> Database:
    """For a command that can do without a database, unless one is named or it reads a table there.

    The wheel's engine starts sooner than a connection to a distant host may fail, so that comes first.
    """
    if dbname or reads_table:
        return choose_database(dbname, project)
    if not wants_catalog and bundled_installation():
        return NoDatabase()
    try:
        database = choose_database(dbname, project)
        with explained_errors():
            database.connect().close()
        return database
    except CommandError as error:
        if not find_installation():
            raise
        if wants_catalog:
            warn(f"{error}; going on without a database")
        return NoDatabase()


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
