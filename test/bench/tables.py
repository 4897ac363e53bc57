"""dbt_state_diff_summary beside a bare scan, a hand-written FULL JOIN and reladiff."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bench.measure import median_seconds, peak_private_bytes, print_table, temporary_bytes, timed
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
from harness.postgres import literal, psql

QUIET = "SET dbt_state.progress_interval = 0;"


@dataclass(frozen=True)
class Case:
    title: str
    create: str
    prod: str = "prod"
    columns: Sequence[str] = field(default_factory=lambda: NARROW_COLUMNS)
    has_key: bool = True
    has_window: bool = False
    excluded: str | None = None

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
        excluded = literal([self.excluded] if self.excluded else None)
        return f"""
            SELECT modified, added, removed
            FROM dbt_state_diff_summary('{self.prod}', 'ci', {key}, {event_time},
                                        exclude_columns => {excluded})"""


CASES = [
    Case("1% modified", create_reference_ci("ci")),
    Case("no key", create_reference_ci("ci"), has_key=False),
    Case("a column excluded", create_reference_ci("ci"), excluded="updated_at"),
    Case("same order", create_reference_ci("ci", order="prod.id")),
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


def for_each_case(measure: Callable[[Case], dict[str, str]], cases: Sequence[Case]) -> None:
    psql(create_narrow("prod"))
    columns = []
    created = None
    for case in cases:
        if case.create != created:
            psql("SET client_min_messages = warning; DROP TABLE IF EXISTS ci;" + case.create + "CHECKPOINT")
            created = case.create
        columns.append({"case": case.title, **measure(case)})
    print_table(f"{ROWS:,} rows a side ({ROWS // 5:,} for 60 columns)", columns)
    psql("DROP TABLE prod, wide, ci")


def measure_against_sql(case: Case) -> dict[str, str]:
    by_hand_seconds, by_hand = timed(lambda: psql(case.by_hand()))
    before = temporary_bytes()
    if (counts := psql(case.summary())) != by_hand:
        raise SystemExit(f"{case.title}: plain SQL counts {by_hand}, and the summary {counts}")
    written = temporary_bytes() - before
    size = int(psql(f"SELECT pg_table_size('{case.prod}') + pg_table_size('ci')"))
    seconds = median_seconds({"scan": case.scan(), "summary": case.summary()}, rounds=3)
    return {
        "bare scan": f"{seconds['scan']:.2f} s",
        "`dbt_state_diff_summary`": f"{seconds['summary']:.2f} s",
        "... over the scan": f"{seconds['summary'] / seconds['scan']:.1f}x",
        "plain SQL": f"{by_hand_seconds:.1f} s",
        "... over the summary": f"{by_hand_seconds / seconds['summary']:.1f}x",
        "temporary files, of the tables' size": f"{written / size:.0%}",
    }


def measure_against_reladiff(case: Case) -> dict[str, str]:
    counts = [int(count) for count in psql(case.summary()).split("|")]
    seconds = median_seconds({"summary": case.summary()}, rounds=3)["summary"]
    answer = run_reladiff([(case.prod, 5432), ("ci", 5432)], case.columns, case.condition())
    if answer and answer[1] != counts:
        raise SystemExit(f"{case.title}: reladiff counts {answer[1]}, and the summary {counts}")
    return {
        "`dbt_state_diff_summary`": f"{seconds:.2f} s",
        "reladiff": f"{answer[0]:.1f} s" if answer else f"> {RELADIFF_LIMIT} s",
        "... over the summary": f"{answer[0] / seconds:.0f}x" if answer else "",
    }


def run() -> None:
    for_each_case(measure_against_sql, CASES)


def run_reladiff_cases() -> None:
    for_each_case(measure_against_reladiff, [CASES[0], CASES[-1]])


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
