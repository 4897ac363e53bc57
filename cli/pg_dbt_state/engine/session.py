"""Calls the extension on the engine, as if it were in the warehouse."""

import atexit
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache

import psycopg

from pg_dbt_state import plain_store
from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.engine.installation import HOW_TO_GET_ONE, find_installation
from pg_dbt_state.engine.loan import Loan
from pg_dbt_state.engine.mirror import Reach, Statement, Survey, build_mirror, resource
from pg_dbt_state.engine.relay import Relay, relaying
from pg_dbt_state.engine.server import OWNER, Server, running_server
from pg_dbt_state.engine.words import words_in, words_in_json
from pg_dbt_state.extension import Call, Connection, Cursor, Extension, may_analyse_sql, prepare_connection
from pg_dbt_state.messages import CommandError
from pg_dbt_state.session_settings import Settings, session_settings

# Any other function, also one that is added later, gets the mirror and the relay.
READ_ONLY_ARTIFACTS = {
    *("dbt_state_changes", "dbt_state_check_tags", "dbt_state_conditions", "dbt_state_edges"),
    *("dbt_state_run_results", "dbt_state_amend_review", "dbt_state_render", "dbt_state_artifact"),
    *plain_store.WRITERS,
}

# The engine lacks the warehouse's locales and dictionaries. Of those, the analysis only needs to read money.
NOT_FOR_ENGINE = ("lc_monetary", "lc_numeric", "lc_time", "default_text_search_config")
LOCALES_WITH_DECIMAL_POINT = ("C", "POSIX", "en_")

# The engine's work may leave the warehouse's transaction idle for a while.
NO_IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = 0"

# dbt may drop an object while it is being described, which the catalog's functions do not expect.
SURVEY_ATTEMPTS = 3
CHANGES_UNDERFOOT = (
    psycopg.errors.InternalError_,
    psycopg.errors.UndefinedTable,
    psycopg.errors.UndefinedColumn,
)

SET = "SELECT count(set_config(name, value, true)) FROM unnest(%s::text[], %s::text[]) AS s (name, value)"


@dataclass
class Engine:
    """Its one connection stays in a transaction that has the mirror. Each call has a savepoint in that."""

    server: Server
    connection: Connection
    mirrored: list[Statement] = field(default_factory=list)
    unmirrored: set[str] = field(default_factory=set)
    accepted: set[tuple[bytes, bytes]] = field(default_factory=set)

    def mirror(self, statements: list[Statement]) -> None:
        """If the catalog has only grown, as it does with each round of a build, the rest is kept."""
        if statements == self.mirrored:
            return
        kept = set(self.mirrored)
        if self.unmirrored or not kept.issubset(statements):
            kept = set()
        # Should this be interrupted, the next call starts over.
        self.mirrored, self.accepted = [], set()
        if not kept:
            self.connection.rollback()
        self.unmirrored = build_mirror(self.connection, [each for each in statements if each not in kept])
        self.mirrored = statements

    def set(self, settings: Settings) -> None:
        self.connection.execute(SET, [list(settings), list(settings.values())])

    @contextmanager
    def leaving_nothing(self) -> Iterator[None]:
        self.connection.execute("SAVEPOINT call")
        try:
            yield
        finally:
            # After an interrupt the connection may be unusable, and the command is about to end.
            with suppress(psycopg.OperationalError):
                self.connection.execute("ROLLBACK TO call; RELEASE call")


@cache
def started_engine() -> Engine:
    """One engine serves the whole process."""
    installation = find_installation()
    if not installation:
        raise CommandError(f"the database lacks the extension, and there is no engine: {HOW_TO_GET_ONE}")
    with ExitStack() as stack:
        server = stack.enter_context(running_server(installation))
        connection = server.connect()
        stack.callback(connection.close)
        connection.execute(resource("setup.sql"))
        connection.commit()
        prepare_connection(connection)
        connection.execute("SET client_min_messages = error")
        connection.commit()
        atexit.register(stack.pop_all().close)
    return Engine(server, connection)


def needs_warehouse(call: Call) -> bool:
    """Whether it may read the warehouse's catalog or rows."""
    if call.function == "dbt_state_select":
        return may_analyse_sql(call.arguments.get(name) for name in ("selector", "exclude"))
    return call.function not in READ_ONLY_ARTIFACTS


class EngineExtension(Extension):
    """opening is the SQL that begins a transaction in the warehouse.

    A call that needs the warehouse's catalog or rows commits the transaction there, and begins another.
    """

    def __init__(self, warehouse: Connection | None, opening: str) -> None:
        self.engine = started_engine()
        self.warehouse = warehouse
        self.opening = f"{opening};{NO_IDLE_TIMEOUT}"
        self.own_settings: Settings = {"client_min_messages": "notice"}
        super().__init__(warehouse or self.engine.connection, OWNER)
        self.connection.execute(NO_IDLE_TIMEOUT)

    def configure(self, name: str, value: str) -> None:
        self.own_settings[name] = value

    def environments(self) -> list[str]:
        if not plain_store.exists(self.connection):
            return []
        query = f"SELECT DISTINCT environment FROM {plain_store.TABLE}"
        return [environment for (environment,) in self.connection.execute(query)]

    def execute(self, template: str, call: Call) -> Cursor:
        if self.warehouse and needs_warehouse(call):
            return self.execute_over_mirror(self.warehouse, template, call)
        if needs_warehouse(call):
            self.engine.mirror([])
        with self.engine.leaving_nothing():
            loan = self.lend_store(call)
            self.engine.set(self.own_settings)
            cursor = self.execute_on(self.engine.connection, template, call)
            if loan:
                loan.take_back()
            return cursor

    def lend_store(self, call: Call) -> Loan | None:
        if not self.warehouse:
            return None
        loan = Loan(self.warehouse, self.engine.connection, call)
        loan.lend()
        return loan

    def execute_over_mirror(self, warehouse: Connection, template: str, call: Call) -> Cursor:
        call = self.with_stored_fetched(call)
        settings = session_settings(warehouse, ())
        [(database, role)] = warehouse.execute("SELECT pg_catalog.current_database(), current_user")
        warehouse.commit()
        self.engine.mirror(self.survey(warehouse, reach_of(call, f"{role} {settings['search_path']}")))
        path = self.engine.server.folder / "relay"
        with self.engine.leaving_nothing():
            warehouse.execute(self.opening)
            self.lend_store(call)
            warehouse.commit()
            self.take_part_of(database, role, settings, {"dbt_state.relay": str(path)})
            with relaying(path, Relay(warehouse, self.opening, self.engine.accepted)):
                cursor = self.execute_on(self.engine.connection, template, call)
        warehouse.rollback()
        warehouse.execute(self.opening)
        return cursor

    def with_stored_fetched(self, call: Call) -> Call:
        """The call with each stored artifact in its arguments as a document, whose words can be read."""
        arguments = dict(call.arguments)
        for name, argument in call.arguments.items():
            if isinstance(argument, Call) and argument.function == "dbt_state_artifact":
                arguments[name] = self.document(argument, f"the stored {argument.arguments['kind']}")
        return Call(call.function, **arguments)

    def survey(self, warehouse: Connection, reach: Reach) -> list[Statement]:
        for attempts_left in reversed(range(SURVEY_ATTEMPTS)):
            try:
                warehouse.execute(
                    f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;{self.opening}"
                )
                statements = Survey(warehouse, self.engine.connection, reach).run()
                break
            except CHANGES_UNDERFOOT:
                if not attempts_left:
                    raise
            finally:
                warehouse.rollback()
        return statements

    def take_part_of(self, database: str, role: str, settings: Settings, more: Settings) -> None:
        """Give the engine's session the name, the role and the settings of that with the warehouse."""
        unmirrored = set(self.engine.unmirrored)
        if not settings["lc_monetary"].startswith(LOCALES_WITH_DECIMAL_POINT):
            unmirrored.add("money")
        self.engine.connection.execute("UPDATE pg_database SET datname = %s", [database])
        self.engine.set(
            {f"warehouse.{name}": value for name, value in settings.items()}
            | {"warehouse.unmirrored": "".join(f"{name}\n" for name in sorted(unmirrored))}
            | self.own_settings
            | more
            | {name: value for name, value in settings.items() if name not in NOT_FOR_ENGINE}
            | {"role": role}
        )


def reach_of(call: Call, more_names: str) -> Reach:
    words = set(words_in(more_names.encode()))
    for argument in call.arguments.values():
        if isinstance(argument, Artifact):
            words |= words_in_json(argument.contents)
        elif isinstance(argument, str):
            words.update(words_in(argument.encode()))
    manifest = call.arguments.get("manifest")
    if call.function != "dbt_state_drift" or not isinstance(manifest, Artifact):
        return Reach(words)
    # Any relation in a schema that the project builds in may be an orphan.
    schemas = [str(node.get("schema")) for node in manifest.nodes.values() if isinstance(node, dict)]
    schemas.append(str(call.arguments.get("schema_map", "")))
    return Reach(words, whole_schemas=set(words_in(" ".join(schemas).encode())))
