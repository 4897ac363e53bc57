"""dbt_state_diff_summary beside a bare scan, a hand-written FULL JOIN and reladiff."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bench.measure import median_seconds, peak_private_bytes, print_table, temporary_bytes
from bench.table_workload import (
    NARROW_COLUMNS,
    RELADIFF_LIMIT,
    ROWS,
    WIDE_COLUMNS,
    create_ci,
    create_narrow,
    create_reference_ci,
    create_wide,
    run_reladiff,
)
from harness.postgres import psql

QUIET = "SET dbt_state.progress_interval = 0;"


@dataclass(frozen=True)
class Case:
    title: str
    create: str
    prod: str = "prod"
    columns: Sequence[str] = field(default_factory=lambda: NARROW_COLUMNS)
    has_key: bool = True
    has_window: bool = False

    def scan(self) -> str:
        last = self.columns[-1]
        return f"SELECT (SELECT count({last}) FROM {self.prod}), (SELECT count({last}) FROM ci)"

    def condition(self) -> str:
        if not self.has_window:
            return "true"
        return "event_time BETWEEN (SELECT min(event_time) FROM ci) AND (SELECT max(event_time) FROM ci)"

    def by_hand(self) -> str:
        prod = f"(SELECT * FROM {self.prod} WHERE {self.condition()})"
        if not self.has_key:
            columns = ", ".join(["id", *self.columns])
            return f"""
                SELECT 0, sum(greatest(n, 0)), sum(greatest(-n, 0))
                FROM (SELECT sum(n) AS n
                      FROM (SELECT *, -1 AS n FROM {prod} p UNION ALL SELECT *, 1 FROM ci) AS both_sides
                      GROUP BY {columns}) AS balance"""
        p, c = (", ".join(f"{side}.{column}" for column in self.columns) for side in "pc")
        return f"""
            SELECT count(*) FILTER (WHERE p.id = c.id AND ({p}) IS DISTINCT FROM ({c})),
                   count(*) FILTER (WHERE p.id IS NULL), count(*) FILTER (WHERE c.id IS NULL)
            FROM {prod} p FULL JOIN ci c ON p.id = c.id"""

    def summary(self) -> str:
        key = "'{id}'" if self.has_key else "NULL"
        event_time = "'event_time'" if self.has_window else "NULL"
        return f"""
            SELECT modified, added, removed
            FROM dbt_state_diff_summary('{self.prod}', 'ci', {key}, {event_time})"""


CASES = [
    Case("1% modified", create_reference_ci("ci")),
    Case("no key", create_reference_ci("ci"), has_key=False),
    Case("identical", create_ci("ci", "false")),
    Case("100% modified", create_ci("ci", "true")),
    Case("7 of 30 days", create_reference_ci("ci", "event_time >= '2026-02-09'"), has_window=True),
    Case(
        "60 columns",
        create_wide("wide", "false", "i") + create_wide("ci", "i % 100 = 0", "id"),
        prod="wide",
        columns=WIDE_COLUMNS,
    ),
]


def reladiff_rows(case: Case, counts: list[int], seconds: float) -> dict[str, str]:
    if not case.has_key:
        return {"reladiff": "needs a key", "... over the summary ": ""}
    answer = run_reladiff([(case.prod, 5432), ("ci", 5432)], case.columns, case.condition())
    if answer is None:
        return {"reladiff": f"> {RELADIFF_LIMIT} s", "... over the summary ": ""}
    if answer[1] != counts:
        raise SystemExit(f"{case.title}: reladiff counts {answer[1]}, and the summary {counts}")
    return {"reladiff": f"{answer[0]:.1f} s", "... over the summary ": f"{answer[0] / seconds:.0f}x"}


def measure(case: Case) -> dict[str, str]:
    psql("SET client_min_messages = warning; DROP TABLE IF EXISTS ci;" + case.create + "CHECKPOINT")
    counts = psql(case.summary())
    if counts != (by_hand := psql(case.by_hand())):
        raise SystemExit(f"{case.title}: plain SQL counts {by_hand}, and the summary {counts}")
    queries = {"scan": case.scan(), "by hand": case.by_hand(), "summary": case.summary()}
    seconds = median_seconds(queries, rounds=3)
    return {
        "case": case.title,
        "bare scan": f"{seconds['scan']:.2f} s",
        "`dbt_state_diff_summary`": f"{seconds['summary']:.2f} s",
        "... over the scan": f"{seconds['summary'] / seconds['scan']:.1f}x",
        "plain SQL": f"{seconds['by hand']:.1f} s",
        "... over the summary": f"{seconds['by hand'] / seconds['summary']:.1f}x",
        **reladiff_rows(case, [int(count) for count in counts.split("|")], seconds["summary"]),
    }


def run() -> None:
    psql(create_narrow("prod"))
    print_table(f"{ROWS:,} rows a side ({ROWS // 5:,} for 60 columns)", [measure(case) for case in CASES])
    psql("DROP TABLE prod, wide, ci")


def measure_size(rows: int) -> dict[str, str]:
    psql(create_narrow("prod", rows) + create_reference_ci("ci") + "CHECKPOINT")
    case = CASES[0]
    seconds = median_seconds({"scan": case.scan(), "summary": case.summary()}, rounds=3, setup=QUIET)
    before = temporary_bytes()
    peak = peak_private_bytes(QUIET + case.summary())
    written = temporary_bytes() - before
    size = int(psql("SELECT pg_table_size('prod') + pg_table_size('ci'); DROP TABLE prod, ci"))
    return {
        "rows a side": f"{rows:,}",
        "both tables": f"{size / 1e6:,.0f} MB",
        "bare scan": f"{seconds['scan']:.2f} s",
        "`dbt_state_diff_summary`": f"{seconds['summary']:.2f} s",
        "peak memory of all processes": f"{peak / 1e6:.0f} MB",
        "temporary files": f"{written / 1e6:,.0f} MB",
    }


def run_scale() -> None:
    print_table("1% modified", [measure_size(rows) for rows in (ROWS, 10 * ROWS)])
