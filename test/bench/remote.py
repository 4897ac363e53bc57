"""A comparison with prod on another server: the bytes that cross, and the time."""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

from bench.measure import print_table, timed
from bench.table_workload import NARROW_COLUMNS, RELADIFF_LIMIT, ROWS, create_ci, create_narrow, run_reladiff
from harness.postgres import psql

REMOTE_PORT = 5433
METERED_PORT = 5440


class Meter:
    """A socket that leads to the remote server, and counts the bytes in both directions."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.listener = socket.create_server(self.address(METERED_PORT), family=socket.AF_UNIX)
        os.chmod(self.address(METERED_PORT), 0o777)
        threading.Thread(target=self.serve, daemon=True).start()

    @staticmethod
    def address(port: int) -> str:
        return str(Path(os.environ["PGHOST"]) / f".s.PGSQL.{port}")

    def serve(self) -> None:
        while True:
            near, _ = self.listener.accept()
            far = socket.socket(socket.AF_UNIX)
            far.connect(self.address(REMOTE_PORT))
            for ends in ((near, far), (far, near)):
                threading.Thread(target=self.forward, args=ends, daemon=True).start()

    def forward(self, source: socket.socket, destination: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.sizes.append(len(data))
                destination.sendall(data)
            destination.shutdown(socket.SHUT_WR)


def link(name: str, port: int, options: str) -> str:
    return f"""
        CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{os.environ["PGHOST"]}', port '{port}', fetch_size '10000' {options});
        CREATE USER MAPPING FOR CURRENT_USER SERVER {name};
        CREATE SCHEMA {name};
        IMPORT FOREIGN SCHEMA public FROM SERVER {name} INTO {name};
    """


def summarize(schema: str) -> list[int]:
    query = f"SELECT modified, added, removed FROM dbt_state_diff_summary('{schema}.prod', 'ci', '{{id}}')"
    return [int(count) for count in psql(f"SET dbt_state.progress_interval = 0; {query}").split("|")]


def measure(meter: Meter, differing: int) -> dict[str, str]:
    psql(create_ci("ci", f"id % {ROWS // differing} = 0" if differing else "false") + "CHECKPOINT")
    table_bytes = int(psql("SELECT pg_table_size('ci')"))
    meter.sizes.clear()
    answers = [summarize("metered")]
    hashing, counts = timed(lambda: summarize("hashing"))
    fetching, plain_counts = timed(lambda: summarize("fetching"))
    peer = run_reladiff([("prod", REMOTE_PORT), ("ci", 5432)], NARROW_COLUMNS)
    answers += [counts, plain_counts] + ([peer[1]] if peer else [])
    if any(answer != [differing, 0, 0] for answer in answers):
        raise SystemExit(f"the counts for {differing} differing rows disagree: {answers}")
    psql("DROP TABLE ci")
    return {
        "rows that differ": str(differing),
        "bytes on the connection": f"{sum(meter.sizes) / 1e6:.1f} MB",
        "... of the table's": f"{sum(meter.sizes) / table_bytes:.2%}",
        "`dbt_state_diff_summary`": f"{hashing:.1f} s",
        "... without the extension there": f"{fetching:.1f} s",
        "reladiff": f"{peer[0]:.1f} s" if peer else f"> {RELADIFF_LIMIT} s",
    }


def run() -> None:
    meter = Meter()
    psql("CREATE EXTENSION dbt_state;" + create_narrow("prod"), f"--port={REMOTE_PORT}")
    ships = ", extensions 'dbt_state'"
    psql(
        create_narrow("prod")
        + "CREATE EXTENSION postgres_fdw;"
        + link("metered", METERED_PORT, ships)
        + link("hashing", REMOTE_PORT, ships)
        + link("fetching", REMOTE_PORT, "")
    )
    print_table(f"{ROWS:,} rows a side, prod on another server", [measure(meter, n) for n in (0, 100)])
    psql("DROP TABLE prod")
