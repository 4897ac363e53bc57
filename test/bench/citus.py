"""Comparisons on Citus: the time, and the bytes between the coordinator and its workers.

Run it in the cluster of test/with-citus.
"""

import os

from bench.measure import median_seconds, print_table
from bench.remote import Meter
from bench.table_workload import create_ci, create_narrow
from bench.tables import CASES
from harness.postgres import literal, psql

ROWS = 1_000_000
DIFFERING = 100
CASE = CASES[0]
METERED_PORTS = {5433: 5440, 5434: 5441}

# How each side is laid out, as a call that takes the table for its {}.
BY_ID = "create_distributed_table({}, 'id')"
BY_USER = "create_distributed_table({}, 'user_id')"
LAYOUTS = {
    "co-located": (BY_ID, BY_ID),
    "other shard counts": (BY_ID, "create_distributed_table({}, 'id', shard_count => 12)"),
    "CI is local": (BY_ID, "{}"),
    "neither by the key": (BY_USER, BY_USER),
}


def entering(layout: str) -> str:
    return f'SET search_path = "{layout}", public; SET dbt_state.progress_interval = 0;'


def create(layout: str) -> None:
    psql(f'CREATE SCHEMA "{layout}"')
    for side, arrange in zip(("prod", "ci"), LAYOUTS[layout], strict=True):
        psql(f"""{entering(layout)}
                 CREATE TABLE {side} (LIKE public.{side}); SELECT {arrange.format(literal(side))};
                 INSERT INTO {side} TABLE public.{side}; VACUUM (ANALYZE, FREEZE) {side}""")


def measure_time(layout: str) -> dict[str, str]:
    queries = {"summary": CASE.summary()} | ({"join": CASE.by_hand()} if layout == "co-located" else {})
    seconds = median_seconds(queries, rounds=3, setup=entering(layout))
    return {
        "layout": layout,
        "`dbt_state_diff_summary`": f"{seconds['summary']:.2f} s",
        "Citus's `FULL JOIN`": f"{seconds['join']:.2f} s" if "join" in seconds else "",
    }


def measure_bytes(layout: str, meters: list[Meter]) -> dict[str, str]:
    size = int(psql("SELECT pg_table_size('prod') + pg_table_size('ci')"))
    for meter in meters:
        meter.sizes.clear()
    if (counts := psql(entering(layout) + CASE.summary())) != f"{DIFFERING}|0|0":
        raise SystemExit(f"{layout}: the summary counts {counts}")
    crossed = sum(sum(meter.sizes) for meter in meters)
    return {
        "bytes to and from the workers": f"{crossed / 1e6:.2f} MB",
        "... of the two tables'": f"{crossed / size:.2%}",
    }


def main() -> None:
    psql("CREATE EXTENSION dbt_state;" + create_narrow("prod", ROWS))
    psql(create_ci("ci", f"id % {ROWS // DIFFERING} = 0"))
    for layout in LAYOUTS:
        create(layout)
    times = {layout: measure_time(layout) for layout in LAYOUTS}

    meters = [Meter(metered, port) for port, metered in METERED_PORTS.items()]
    for port, metered in METERED_PORTS.items():
        update = f"citus_update_node(nodeid, {literal(os.environ['PGHOST'])}, {metered})"
        psql(f"SELECT {update} FROM pg_dist_node WHERE nodeport = {port}")
    columns = [times[layout] | measure_bytes(layout, meters) for layout in LAYOUTS]
    print_table(f"{ROWS:,} rows a side, of which {DIFFERING} differ, on two workers", columns)


if __name__ == "__main__":
    main()
