"""The pairs of tables that the benchmarks compare, and reladiff as a peer."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness.postgres import psql
from harness.venvs import environment

ROWS = 5_000_000
NARROW_COLUMNS = ["user_id", "amount", "status", "event_time", "updated_at"]

# Of the kinds that a mart has. Each is used six times, with another offset for n.
WIDE_KINDS = [
    "({n} * 7919 % 100000)::int",
    "{n} * 104729",
    "({n} * 104729 % 990000 / 100.0)::numeric(12, 2)",
    "sqrt({n}::float8)",
    "(ARRAY['completed', 'returned', NULL])[1 + {n} % 3]",
    "'customer ' || {n} % 50000",
    "timestamptz '2026-01-17 00:00+00' + {n} % 2592000 * interval '1 second'",
    "date '2020-01-01' + ({n} % 2000)::int",
    "{n} % 7 = 0",
    "md5({n}::text)::uuid",
]
WIDE_COLUMNS = ["amount"] + [f"c{i}" for i in range(1, 59)]

RELADIFF_LIMIT = 200
STOP_OTHER_SESSIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"""


def create_narrow(name: str, rows: int = ROWS) -> str:
    """Six columns over 30 days."""
    return f"""
        CREATE TABLE {name} AS
        SELECT i AS id, (i * 7919 % 100000)::int AS user_id,
               (i * 104729 % 990000 / 100.0 + 1)::numeric(10, 2) AS amount,
               (ARRAY['completed', 'returned', 'pending'])[1 + i % 3] AS status,
               timestamp '2026-01-17' + i * 2654435761 % 2592000 * interval '1 second' AS event_time,
               timestamp '2026-02-16' AS updated_at
        FROM generate_series(1, {rows}::bigint) AS i;
        VACUUM (ANALYZE, FREEZE) {name};
    """


def create_ci(
    name: str, modified: str, moved: str = "false", where: str = "true", order: str = "user_id"
) -> str:
    """A copy of prod, by default in another order.

    A moved row gets another id, and so is removed and added.
    """
    return f"""
        CREATE TABLE {name} AS
        SELECT CASE WHEN {moved} THEN -id ELSE id END AS id, user_id,
               (CASE WHEN {modified} THEN amount * 2 ELSE amount END)::numeric(10, 2) AS amount,
               status, event_time, updated_at
        FROM prod WHERE {where} ORDER BY {order};
        VACUUM (ANALYZE, FREEZE) {name};
    """


def create_reference_ci(name: str, where: str = "true", order: str = "user_id") -> str:
    return create_ci(name, "id % 100 = 0", "id % 1000 = 1", where, order)


def create_wide(name: str, modified: str, order: str) -> str:
    columns = ", ".join(
        WIDE_KINDS[i % len(WIDE_KINDS)].format(n=f"(i + {i})") + f" AS c{i}"
        for i in range(1, len(WIDE_COLUMNS))
    )
    return f"""
        CREATE TABLE {name} AS
        SELECT md5(i::text) AS id, (i % 9900 + ({modified})::int)::numeric(10, 2) AS amount, {columns}
        FROM generate_series(1, {ROWS // 5}::bigint) AS i ORDER BY {order};
        VACUUM (ANALYZE, FREEZE) {name};
    """


def run_reladiff(
    tables: Sequence[tuple[str, int]], columns: Sequence[str], where: str | None = None
) -> tuple[float, list[int]] | None:
    """Take each table with its server's port. Return the seconds, and the modified, added and removed."""
    python = environment("reladiff", ["reladiff", "psycopg2-binary"]) / "bin" / "python"
    request = json.dumps({"tables": tables, "columns": columns, "where": where})
    try:
        done = subprocess.run(
            [python, Path(__file__).with_name("ask_reladiff.py")],
            input=request.encode(),
            stdout=subprocess.PIPE,
            timeout=RELADIFF_LIMIT,
            check=True,
        )
    except subprocess.TimeoutExpired:
        for _, port in tables:
            psql(STOP_OTHER_SESSIONS, f"--port={port}")
        return None
    answer = json.loads(done.stdout)
    return answer["seconds"], answer["counts"]
