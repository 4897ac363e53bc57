"""A comparison with prod on another server: the bytes that cross, and the time."""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

from bench.measure import median_seconds, print_table, timed
from bench.table_workload import ROWS, create_ci, create_narrow
from bench.tables import QUIET
from harness.postgres import psql

REMOTE_PORT = 5433
METERED_PORT = 5440


class Meter:
    """A socket that leads to the remote server, and counts the bytes in both directions."""

    def __init__(self, port: int = METERED_PORT, remote_port: int = REMOTE_PORT) -> None:
        self.remote_port = remote_port
        self.sizes: list[int] = []
        self.listener = socket.create_server(self.address(port), family=socket.AF_UNIX)
        os.chmod(self.address(port), 0o777)
        threading.Thread(target=self.serve, daemon=True).start()

    @staticmethod
    def address(port: int) -> str:
        return str(Path(os.environ["PGHOST"]) / f".s.PGSQL.{port}")

    def serve(self) -> None:
        while True:
            near, _ = self.listener.accept()
            far = socket.socket(socket.AF_UNIX)
            far.connect(self.address(self.remote_port))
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


def summary(schema: str) -> str:
    return f"SELECT modified, added, removed FROM dbt_state_diff_summary('{schema}.prod', 'ci', '{{id}}')"


def measure(meter: Meter, differing: int) -> dict[str, str]:
    psql(create_ci("ci", f"id % {ROWS // differing} = 0" if differing else "false") + "CHECKPOINT")
    table_bytes = int(psql("SELECT pg_table_size('ci')"))
    meter.sizes.clear()
    answers = [psql(QUIET + summary("metered"))]
    fetching, answer = timed(lambda: psql(QUIET + summary("fetching")))
    if {*answers, answer} != {f"{differing}|0|0"}:
        raise SystemExit(f"the counts for {differing} differing rows disagree: {answers}, {answer}")
    seconds = median_seconds({name: summary(name) for name in ("public", "hashing")}, rounds=3, setup=QUIET)
    psql("DROP TABLE ci")
    return {
        "rows that differ": f"{differing:,}",
        "bytes on the connection": f"{sum(meter.sizes) / 1e6:.1f} MB",
        "... of the table's": f"{sum(meter.sizes) / table_bytes:.2%}",
        "`dbt_state_diff_summary`, both local": f"{seconds['public']:.2f} s",
        "... with prod on the other server": f"{seconds['hashing']:.2f} s",
        "... over the local one": f"{seconds['hashing'] / seconds['public']:.1f}x",
        "... without the extension there": f"{fetching:.1f} s",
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
    print_table(
        f"{ROWS:,} rows a side, prod on another server", [measure(meter, n) for n in (0, 100, ROWS // 100)]
    )
    psql("DROP TABLE prod")
