"""The engine beside a hand-written FULL JOIN, and beside the extension in the warehouse."""

import json
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench.measure import print_table, timed
from bench.table_workload import ROWS, create_narrow, create_reference_ci
from bench.tables import CASES
from harness.paths import BUILD, ROOT
from harness.postgres import psql
from harness.real_dbt import ENVIRONMENT, install

WHEELS = BUILD / "venv" / "from-wheels" / "bin"
CAFE = ROOT / "examples" / "cafe"
LATENCY = 0.02
UNUSED_TABLES = 20_000
CI = "ci --env prod --accept fqn:*"

TIMED_DBT = """#!/bin/sh
trap 'date +%s.%N >>"{log}"' EXIT
date +%s.%N >>"{log}"
"{dbt}" "$@"
"""

COMPARE = """
import json, time
from pathlib import Path
from engine.ways import on_engine
from pg_dbt_state.database import Database
from pg_dbt_state.engine.session import started_engine
from pg_dbt_state.extension import Call
engine = started_engine().connection.info.backend_pid
start = time.perf_counter()
[row] = on_engine(Database(), Call("dbt_state_diff_summary", prod="prod", ci="ci", key=["id"]))
seconds = time.perf_counter() - start
statuses = [Path(f"/proc/{pid}/status").read_text() for pid in ("self", engine)]
peak = sum(int(status.split("VmHWM:")[1].split()[0]) for status in statuses)
print(json.dumps([seconds, "{modified}|{added}|{removed}".format(**row), peak]))
"""


@dataclass
class Traffic:
    """What has passed a proxy. A round trip is the server's first answer after the client has sent."""

    host: str
    bytes_moved: int = 0
    round_trips: int = 0


@contextmanager
def proxy(latency: float = 0) -> Iterator[Traffic]:
    """A socket that leads to the server."""
    name = f".s.PGSQL.{os.environ['PGPORT']}"
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        traffic = Traffic(folder)

        def carry(source: socket.socket, target: socket.socket, asked: threading.Event, asks: bool) -> None:
            with suppress(OSError):
                while data := source.recv(1 << 16):
                    traffic.bytes_moved += len(data)
                    if asks:
                        asked.set()
                    elif asked.is_set():
                        asked.clear()
                        traffic.round_trips += 1
                        time.sleep(latency)
                    target.sendall(data)
                target.shutdown(socket.SHUT_RDWR)

        def serve() -> None:
            with suppress(OSError):
                while client := listener.accept()[0]:
                    server, asked = socket.socket(socket.AF_UNIX), threading.Event()
                    server.connect(f"{os.environ['PGHOST']}/{name}")
                    for ends in (client, server, asked, True), (server, client, asked, False):
                        threading.Thread(target=carry, args=ends, daemon=True).start()

        listener.bind(f"{folder}/{name}")
        listener.listen()
        threading.Thread(target=serve, daemon=True).start()
        yield traffic


def measure_comparison(rows: int, rounds: int) -> dict[str, str]:
    psql(create_narrow("prod", rows) + create_reference_ci("ci") + "CHECKPOINT")
    size = int(psql("SELECT pg_table_size('prod') + pg_table_size('ci')"))
    by_hand, on_engine = [], []
    for _ in range(rounds):
        seconds, counts = timed(lambda: psql(CASES[0].by_hand()))
        by_hand.append(seconds)
        with proxy() as traffic:
            environment = os.environ | {"PGHOST": traffic.host}
            printed = subprocess.check_output([WHEELS / "python", "-c", COMPARE], env=environment, text=True)
        seconds, own_counts, peak_kilobytes = json.loads(printed)
        if own_counts != counts:
            raise SystemExit(f"plain SQL counts {counts}, and the engine {own_counts}")
        on_engine.append(seconds)
    psql("DROP TABLE prod, ci")
    return {
        "rows a side": f"{rows:,}",
        "hand-written `FULL JOIN`": f"{statistics.median(by_hand):.1f} s",
        "on the engine": f"{statistics.median(on_engine):.1f} s",
        "... over the `FULL JOIN`": f"{statistics.median(on_engine) / statistics.median(by_hand):.2f}x",
        "moved, of the tables' bytes": f"{traffic.bytes_moved / size:.3%}",
        "peak memory of the command and the engine": f"{peak_kilobytes / 1e3:.0f} MB",
    }


def seconds_beside_dbt(project: Path, line: str, **variables: str) -> float:
    """Run the command. dbt's own time varies by more than all that is measured here, so it is taken out."""
    log = project / "dbt_times"
    log.write_text("")
    (project / "timed_dbt").write_text(TIMED_DBT.format(dbt=install().venv / "bin" / "dbt", log=log))
    (project / "timed_dbt").chmod(0o755)
    variables |= {"PGDATABASE": project.name, "DBT_PROFILES_DIR": ".", "PG_DBT_STATE_DBT": "./timed_dbt"}
    words = [str(WHEELS / "pg_dbt_state"), *line.split()]
    environment = os.environ | ENVIRONMENT | variables
    seconds, _ = timed(
        lambda: subprocess.run(words, cwd=project, env=environment, capture_output=True, check=True)
    )
    times = [float(word) for word in log.read_text().split()]
    return seconds - sum(times[1::2]) + sum(times[::2])


def measure_job(title: str, more: str) -> dict[str, str]:
    """ci on the example, in a database with the extension and in one without."""
    psql("CREATE DATABASE plain")
    psql((CAFE / "raw.sql").read_text() + more, "-d", "plain")
    psql("CREATE DATABASE native TEMPLATE plain")
    psql("CREATE EXTENSION dbt_state", "-d", "native")
    seconds, round_trips = {}, {}
    with tempfile.TemporaryDirectory() as work:
        for database in "native", "plain":
            project = Path(shutil.copytree(CAFE / "project", Path(work, database)))
            seconds_beside_dbt(project, "deploy prod --target prod")
            subprocess.run(["git", "apply", CAFE / "pull_request.patch"], cwd=project, check=True)
            seconds[database] = statistics.median(seconds_beside_dbt(project, CI) for _ in range(3))
            with proxy(LATENCY) as traffic:
                seconds_beside_dbt(project, CI, PGHOST=traffic.host)
            round_trips[database] = traffic.round_trips
    psql("DROP DATABASE native; DROP DATABASE plain")
    return {
        "`ci` on the example": title,
        "with the extension, less dbt's time": f"{seconds['native']:.1f} s",
        "the engine adds": f"{seconds['plain'] - seconds['native']:.1f} s",
        "round trips with the extension, dbt's included": f"{round_trips['native']}",
        "... and with the engine": f"{round_trips['plain']}",
    }


def run() -> None:
    subprocess.run([ROOT / "scripts" / "install-wheels"], check=True)
    print_table("1% modified", [measure_comparison(ROWS, rounds=3)])
    unused = (
        f"SELECT format('CREATE TABLE raw.unused_%s (id int)', generate_series(1, {UNUSED_TABLES})) \\gexec\n"
    )
    more_rows = """INSERT INTO raw.orders SELECT id + 100000 * copy, customer_id, ordered_on, status, cents
                   FROM raw.orders, generate_series(1, 99) AS copy;"""
    cases = {"as it is": "", f"{UNUSED_TABLES:,} more tables": unused, "100 times the orders": more_rows}
    print_table("The job", [measure_job(title, more) for title, more in cases.items()])


def run_scale() -> None:
    subprocess.run([ROOT / "scripts" / "install-wheels"], check=True)
    print_table("1% modified", [measure_comparison(rows, rounds=1) for rows in (ROWS, 10 * ROWS)])
