"""Runs inside reladiff's environment: ask_reladiff.py < request.json prints its counts and seconds."""

import json
import os
import sys
import time
from typing import Any

from reladiff import connect_to_table, diff_tables


def open_table(request: dict[str, Any], table: str, port: int) -> Any:
    server = {"host": os.environ["PGHOST"], "port": port, "user": "postgres", "database": "postgres"}
    return connect_to_table(
        {"driver": "postgresql", **server},
        table,
        ("id",),
        thread_count=os.cpu_count(),
        extra_columns=tuple(request["columns"]),
        where=request["where"],
    )


def main() -> None:
    request = json.load(sys.stdin)
    start = time.perf_counter()
    tables = [open_table(request, table, port) for table, port in request["tables"]]
    stats = diff_tables(*tables, max_threadpool_size=os.cpu_count()).get_stats_dict()
    counts = [stats["updated"], stats["exclusive_B"], stats["exclusive_A"]]
    print(json.dumps({"seconds": time.perf_counter() - start, "counts": counts}))


if __name__ == "__main__":
    main()
