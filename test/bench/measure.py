"""Timing, memory and tables for the benchmarks."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from harness.postgres import PSQL, psql

T = TypeVar("T")


def timed(action: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def median_seconds(queries: Mapping[str, str], rounds: int, setup: str = "") -> dict[str, float]:
    """Take the queries in turns, in one session, so that a busy moment slows them all. One round warms up."""
    script = "".join(f"{query};\n" for query in queries.values()) * (rounds + 1)
    times = [
        float(ms) / 1000
        for ms in re.findall(r"^Time: ([\d.]+) ms", psql(f"{setup}\n\\timing on\n{script}"), re.M)
    ]
    return {
        name: statistics.median(times[len(queries) + i :: len(queries)]) for i, name in enumerate(queries)
    }


def peak_bytes(query: str, warm_up: str) -> int:
    """How far the backend's resident memory rises during the query. Linux only.

    The warm-up, which prints one line, pays first for what a session loads only once.
    """
    with subprocess.Popen(
        PSQL, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", bufsize=1
    ) as session:

        def ask(statement: str) -> str:
            assert session.stdin and session.stdout
            session.stdin.write(statement + ";\n")
            return session.stdout.readline().strip()

        def status(field: str) -> int:
            return int((process / "status").read_text().split(field + ":")[1].split()[0]) * 1024

        process = Path("/proc") / ask("SELECT pg_backend_pid()")
        ask(warm_up)
        private_before = status("VmRSS") - status("RssShmem")
        ask(query)
        # Pages of the shared buffers stay resident once they are read, and are not the query's own.
        return status("VmHWM") - status("RssShmem") - private_before


def print_table(title: str, columns: Sequence[Mapping[str, str]]) -> None:
    """Print Markdown, with a row for each key."""
    print(f"\n{title}\n")
    for number, name in enumerate(columns[0]):
        print(f"| {name} | " + " | ".join(column[name] for column in columns) + " |")
        if number == 0:
            print("|---|" + "--:|" * len(columns))


def temporary_bytes() -> int:
    """Written so far. A backend reports them as it exits."""
    time.sleep(1)
    return int(psql("SELECT sum(temp_bytes) FROM pg_stat_database"))


def peak_private_bytes(query: str) -> int:
    """The most that the backend and its workers hold at once, sampled. Linux only."""
    postmaster = (Path(psql("SHOW data_directory")) / "postmaster.pid").read_text().split()[0]
    children = Path(f"/proc/{postmaster}/task/{postmaster}/children")
    others = set(children.read_text().split())

    def private_bytes(pid: str) -> int:
        with suppress(OSError, IndexError):
            return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) * 1024
        return 0

    peak = 0
    with subprocess.Popen(
        PSQL, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, encoding="utf-8"
    ) as session:
        assert session.stdin
        session.stdin.write(query)
        session.stdin.close()
        while session.poll() is None:
            peak = max(peak, sum(map(private_bytes, set(children.read_text().split()) - others)))
            time.sleep(0.01)
    return peak
