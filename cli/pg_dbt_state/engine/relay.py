"""Carries the engine's SQL to the warehouse, and the rows back. src/engine/README.md has the protocol.

So the engine needs no password, certificate or network of its own.
"""

import os
import select
import socket
import struct
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psycopg
from psycopg import pq

from pg_dbt_state.extension import Connection

HEAD = struct.Struct("!cI")

# A float must print with all its digits. The checks for a dead client need Linux.
OWN_SETTINGS = b"""
    SELECT pg_catalog.set_config('jit', 'off', true),
           CASE WHEN pg_catalog.current_setting('extra_float_digits')::int < 1
                THEN pg_catalog.set_config('extra_float_digits', '1', true) END,
           CASE WHEN pg_catalog.version() LIKE '%linux%'
                THEN pg_catalog.set_config('client_connection_check_interval', '1s', true) END"""

# No statement can make a transaction writable again, but the end of this savepoint does.
PROTECT = b"SAVEPOINT protected; SET LOCAL transaction_read_only = on"
RECOVER = b"ROLLBACK TO protected; SET LOCAL transaction_read_only = on"

# temp_file_limit does not bind a temporary table, so whoever has set it does not get one.
MAY_CREATE_TABLES = b"""
    SELECT pg_catalog.boolsend(true)
    WHERE pg_catalog.has_database_privilege(pg_catalog.current_database(), 'TEMPORARY')
          AND NOT pg_catalog.pg_is_in_recovery() AND pg_catalog.current_setting('temp_file_limit') = '-1'
          AND NOT pg_catalog.current_setting('default_transaction_read_only')::bool"""


class Refused(Exception):
    """An error of the warehouse. Its argument is the body of the reply."""


class Relay:
    """Serves the requests of one call.

    opening is the SQL with which each transaction begins. accepted gathers the statements that the warehouse
    has parsed, with their settings, and holds for as long as its catalog stays the same.
    """

    def __init__(self, warehouse: Connection, opening: str, accepted: set[tuple[bytes, bytes]]) -> None:
        self.accepted = accepted
        self.warehouse = warehouse
        self.pgconn = warehouse.pgconn
        self.opening = opening.encode()
        # The descriptor of the socket with the present request.
        self.engine = -1
        # The engine's calls of set_config for this request.
        self.settings = b""
        # Those that are in force. None while the transaction may be writable.
        self.settings_in_force: bytes | None = None
        self.may_create_tables: bool | None = None
        # What is held: in temporary tables, or else as the SELECTs that each query must repeat.
        self.tables: set[bytes] = set()
        self.selects: dict[bytes, bytes] = {}

    def answer(self, engine: socket.socket) -> None:
        """Serve one request. Raises OSError if the engine hangs up."""
        self.engine = engine.fileno()
        with engine.makefile("rb") as requests, engine.makefile("wb") as replies:
            head = requests.read(HEAD.size)
            kind, length = HEAD.unpack(head) if len(head) == HEAD.size else (b"", 0)
            fields = requests.read(length)
            if not kind or len(fields) < length:
                return
            self.settings, name, sql, _ = fields.split(b"\0")
            try:
                with closing(self.perform(kind, name, sql)) as values:
                    for value in values:
                        reply(replies, b"V", value)
                reply(replies, b"Z", b"")
            except Refused as error:
                reply(replies, b"E", error.args[0])
            except psycopg.Error:
                reply(replies, b"E", b"08006the connection to the warehouse was lost\0\0")

    def perform(self, kind: bytes, name: bytes, sql: bytes) -> Generator[bytes, None, None]:
        if kind == b"B":
            self.begin(sql)
            return
        if kind == b"P" and (self.settings, sql) in self.accepted:
            return
        self.make_ready()
        if kind == b"Q":
            yield from self.query(self.with_held(sql))
        elif kind == b"P":
            self.pgconn.send_prepare(b"", sql)
            list(self.values())
            self.accepted.add((self.settings, sql))
        elif kind == b"H":
            self.hold(name, sql)
        elif name in self.tables:
            self.tables.remove(name)
            self.outside_protection(b"DROP TABLE pg_temp." + name)

    def begin(self, locking_query: bytes) -> None:
        self.tables.clear()
        self.selects.clear()
        is_idle = self.pgconn.transaction_status == pq.TransactionStatus.IDLE
        start = b"BEGIN ISOLATION LEVEL REPEATABLE READ"
        try:
            self.script(b"" if is_idle else b"ROLLBACK", start, self.setting_sql(), locking_query, PROTECT)
        except (Refused, OSError):
            # It has no savepoint to go back to.
            self.pgconn.exec_(b"ROLLBACK")
            raise
        self.settings_in_force = self.settings

    def make_ready(self) -> None:
        """Have a transaction that is sound and read-only, and has the request's settings."""
        if self.pgconn.transaction_status == pq.TransactionStatus.IDLE:
            self.begin(b"")
        if self.pgconn.transaction_status == pq.TransactionStatus.INERROR:
            self.script(RECOVER)
        if self.settings != self.settings_in_force:
            self.outside_protection(b"")

    def setting_sql(self) -> bytes:
        return b";".join([self.opening, b"SELECT NULL" + self.settings, OWN_SETTINGS])

    def outside_protection(self, statement: bytes) -> None:
        """Run SQL that may write, and that runs no model. What was done before it stays.

        A model may have changed settings, so those are made again.
        """
        self.settings_in_force = None
        # Its own savepoint has the same name, so that make_ready recovers from a failure here too.
        self.script(b"RELEASE protected; SAVEPOINT protected", self.setting_sql())
        if statement:
            list(self.query(statement))
        self.script(b"RELEASE protected", PROTECT)
        self.settings_in_force = self.settings

    def hold(self, name: bytes, sql: bytes) -> None:
        if self.may_create_tables is None:
            self.may_create_tables = bool(list(self.query(MAY_CREATE_TABLES)))
        if not self.may_create_tables:
            self.selects[name] = sql
            return
        self.outside_protection(b"CREATE TEMPORARY TABLE %s AS %s WITH NO DATA" % (name, sql))
        self.tables.add(name)
        # A read-only transaction may write to a temporary table.
        list(self.query(b"INSERT INTO pg_temp.%s %s" % (name, sql)))
        self.outside_protection(b"ANALYZE pg_temp." + name)

    def with_held(self, sql: bytes) -> bytes:
        """The query after a WITH of the held SELECTs that it needs. A name may match a longer one too."""
        members: list[bytes] = []
        for name, held in reversed(self.selects.items()):
            if any(name in text for text in (sql, *members)):
                members.insert(0, b"%s AS MATERIALIZED (%s)" % (name, held))
        return b"WITH %s SELECT * FROM (%s) AS relayed" % (b", ".join(members), sql) if members else sql

    def script(self, *statements: bytes) -> None:
        self.pgconn.send_query(b";\n".join(statements))
        list(self.values())

    def query(self, sql: bytes) -> Iterator[bytes]:
        """Sent in this way, the server runs no second statement, whatever the text."""
        self.pgconn.send_query_params(sql, None, result_format=pq.Format.BINARY)
        self.pgconn.set_single_row_mode()
        return self.values()

    def values(self) -> Iterator[bytes]:
        """The first column of each row of what was sent. If they are not all taken, it is cancelled."""
        error = None
        try:
            while result := self.next_result():
                if result.status == pq.ExecStatus.SINGLE_TUPLE:
                    yield result.get_value(0, 0) or b""
                elif result.status == pq.ExecStatus.FATAL_ERROR:
                    error = error or describe(result)
        finally:
            if self.pgconn.transaction_status == pq.TransactionStatus.ACTIVE:
                self.warehouse.cancel()
                while self.pgconn.get_result():
                    pass
        if error:
            raise Refused(error)

    def next_result(self) -> pq.abc.PGresult | None:
        """The engine sends nothing after its request, so any sign from it means that it has hung up."""
        while self.pgconn.is_busy():
            if self.engine in select.select([self.pgconn.socket, self.engine], [], [])[0]:
                raise BrokenPipeError
            self.pgconn.consume_input()
        return self.pgconn.get_result()


def describe(error: pq.abc.PGresult) -> bytes:
    fields = pq.DiagnosticField
    code = error.error_field(fields.SQLSTATE) or b"08006"
    message = error.error_field(fields.MESSAGE_PRIMARY) or b"the connection to the warehouse was lost"
    return b"%s%s\0%s\0" % (code, message, error.error_field(fields.MESSAGE_HINT) or b"")


def reply(replies: BinaryIO, kind: bytes, body: bytes) -> None:
    replies.write(HEAD.pack(kind, len(body)))
    replies.write(body)


@contextmanager
def relaying(path: Path, relay: Relay) -> Iterator[None]:
    """Serve the engine at this socket during the block. Nothing else may use the connection meanwhile."""
    stop, stopper = socket.socketpair()
    with socket.socket(socket.AF_UNIX) as listener, stop, stopper:
        path.unlink(missing_ok=True)
        listener.bind(os.fsencode(path))
        # The folder keeps everyone else out, and the server may run as another user.
        path.chmod(0o666)
        listener.listen()

        def serve() -> None:
            # Should this thread fail, the engine must not wait for it.
            with listener:
                while stop not in select.select([listener, stop], [], [])[0]:
                    with suppress(OSError), listener.accept()[0] as engine:
                        relay.answer(engine)

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopper.close()
            thread.join()
