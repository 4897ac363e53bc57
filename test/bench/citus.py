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


def move_workers(host: str, ports: dict[int, int]) -> None:
    for old, new in ports.items():
        update = f"citus_update_node(nodeid, {literal(host)}, {new})"
        psql(f"SELECT {update} FROM pg_dist_node WHERE nodeport = {old}")


def measure(number: int, title: str, meters: list[Meter]) -> dict[str, str]:
    schema = f"layout_{number}"
    setup = f"SET search_path = {schema}, public; SET dbt_state.progress_interval = 0;"
    psql(f"CREATE SCHEMA {schema}")
    for side, layout in zip(("prod", "ci"), LAYOUTS[title], strict=True):
        psql(f"""{setup} CREATE TABLE {side} (LIKE public.{side}); SELECT {layout.format(literal(side))};
                 INSERT INTO {side} TABLE public.{side}; VACUUM (ANALYZE, FREEZE) {side}""")
    case = CASES[0]
    queries = {"summary": case.summary()} | ({"join": case.by_hand()} if title == "co-located" else {})
    seconds = median_seconds(queries, rounds=5, setup=setup)

    move_workers(os.environ["PGHOST"], METERED_PORTS)
    for meter in meters:
        meter.sizes.clear()
    if (counts := psql(setup + case.summary())) != f"{DIFFERING}|0|0":
        raise SystemExit(f"{title}: the summary counts {counts}")
    crossed = sum(sum(meter.sizes) for meter in meters)
    move_workers(os.environ["CITUS_ADDRESS"], {new: old for old, new in METERED_PORTS.items()})

    size = int(psql("SELECT pg_table_size('prod') + pg_table_size('ci')"))
    return {
        "layout": title,
        "`dbt_state_diff_summary`": f"{seconds['summary']:.2f} s",
        "Citus's `FULL JOIN`": f"{seconds['join']:.2f} s" if "join" in seconds else "",
        "bytes to and from the workers": f"{crossed / 1e6:.2f} MB",
        "... of the two tables'": f"{crossed / size:.2%}",
    }


def main() -> None:
    meters = [Meter(metered, port) for port, metered in METERED_PORTS.items()]
    psql(
        "CREATE EXTENSION dbt_state;"
        + create_narrow("prod", ROWS)
        + create_ci("ci", f"id % {ROWS // DIFFERING} = 0")
    )
    columns = [measure(number, title, meters) for number, title in enumerate(LAYOUTS)]
    print_table(f"{ROWS:,} rows a side, of which {DIFFERING} differ, on two workers", columns)


if __name__ == "__main__":
    main()
