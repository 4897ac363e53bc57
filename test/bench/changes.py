"""dbt_state_changes on a cycle of macros, which every model enters at another place."""

import json

from bench.measure import median_seconds, print_table
from harness.postgres import literal, psql

MACRO_COUNTS = [2_000, 20_000]


def manifest(count: int, side: str) -> str:
    """The pull request edits one macro of the cycle."""
    macros = {
        f"macro.p.m_{n}": {
            "macro_sql": f"{{{{ m_{(n + 1) % count}() }}}}" + (side if n == 0 else ""),
            "depends_on": {"macros": [f"macro.p.m_{(n + 1) % count}"]},
        }
        for n in range(count)
    }
    models = {
        f"model.p.t_{n}": {
            "resource_type": "model",
            "package_name": "p",
            "raw_code": f"select {{{{ m_{n}() }}}}",
            "depends_on": {"macros": [f"macro.p.m_{n}"]},
        }
        for n in range(count)
    }
    metadata = {"dbt_schema_version": "/manifest/v12.json", "dbt_version": "1.12.8", "project_name": "p"}
    return json.dumps({"metadata": metadata, "nodes": models, "macros": macros})


def run() -> None:
    psql("CREATE TABLE cycles (macros int, prod jsonb COMPRESSION lz4, pr jsonb COMPRESSION lz4)")
    queries = {}
    for count in MACRO_COUNTS:
        prod, pr = (literal(manifest(count, side)) for side in ("prod", "pr"))
        psql(f"INSERT INTO cycles VALUES ({count}, {prod}, {pr})")
        queries[f"{count:,}"] = (
            f"SELECT count(*) FROM cycles, dbt_state_changes(prod, pr) WHERE macros = {count}"
        )
        if int(psql(queries[f"{count:,}"])) != count + 1:
            raise SystemExit(f"dbt_state_changes does not list the macro and each of {count} models")

    seconds = median_seconds(queries, rounds=15)
    least = min(seconds.values())
    print_table(
        "dbt_state_changes on a cycle of macros",
        [
            {
                "macros and models": size,
                "time": f"{time * 1000:.1f} ms",
                "over the smallest": f"{time / least:.1f}x",
            }
            for size, time in seconds.items()
        ],
    )
