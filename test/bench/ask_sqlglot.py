"""Runs inside sqlglot's environment: ask_sqlglot.py < request.json prints its lineage and seconds."""

import json
import sys
import time
from typing import Any

from sqlglot import Dialect, __version__, exp, parse_one
from sqlglot.lineage import lineage
from sqlglot.schema import MappingSchema


def parent_columns(column: Any) -> set[tuple[str, str]]:
    """The table and column at each leaf of the lineage."""
    return {
        (node.expression.name, node.name.rpartition(".")[2])
        for node in column.walk()
        if isinstance(node.expression, exp.Table)
    }


def main() -> None:
    request = json.load(sys.stdin)
    dialect = Dialect.get_or_raise("postgres")
    schema = MappingSchema(request["schema"], dialect=dialect)
    seconds = 0.0
    edges: list[tuple[str, ...]] = []
    for model, sql in request["models"].items():
        # Its fastest way: all columns in one call, with no copy of the tree and no trimmed SELECTs.
        start = time.perf_counter()
        tree = parse_one(sql, dialect=dialect)
        columns = lineage(None, tree, schema, dialect=dialect, copy=False, trim_selects=False)
        seconds += time.perf_counter() - start
        edges += [(model, name, *parent) for name, node in columns.items() for parent in parent_columns(node)]
    print(json.dumps({"version": __version__, "seconds": seconds, "edges": edges}))


if __name__ == "__main__":
    main()
