"""Edits to seeds and sources."""

from gate.files import append, replace, rewrite, write
from gate.kinds.kind import DIFFERS, FAILS, HARMLESS, REWRITE, Kind
from gate.kinds.sql import COMMENT

# dbt keeps no checksum of a seed over 1 MiB.
LARGE_SEED = write("seeds/terms.csv", "id,body\n" + "\n".join(f"{n},{'x' * 100_000}" for n in range(11)))
IDENTIFIER = "identifier: orders"


def reverse_rows(csv: str) -> str:
    header, *rows = csv.splitlines(keepends=True)
    return "".join([header, *reversed(rows)])


KINDS = [
    Kind(HARMLESS, "seed-reordered", [rewrite("countries.csv", reverse_rows)]),
    Kind(HARMLESS, "seed-line-endings", [rewrite("countries.csv", lambda text: text.replace("\n", "\r\n"))]),
    Kind(HARMLESS, "seed-quoted", [replace("countries.csv", "North America", '"North America"')]),
    Kind(REWRITE, "large-seed-untouched", [COMMENT], merged=[LARGE_SEED]),
    Kind(HARMLESS, "large-seed-reordered", [rewrite("terms.csv", reverse_rows)], merged=[LARGE_SEED]),
    Kind(REWRITE, "source-described", [replace("sources.yml", "application writes", "till records")]),
    Kind(REWRITE, "source-added", [append("sources.yml", "      - name: orders_v2")]),
    Kind(HARMLESS, "source-to-an-equal-table", [replace("sources.yml", IDENTIFIER, IDENTIFIER + "_copy")]),
    Kind(DIFFERS, "seed-value", [replace("countries.csv", "0.19", "0.16", "")]),
    Kind(DIFFERS, "seed-row-unread", [append("countries.csv", "NZ,Oceania,0.15")]),
    Kind(DIFFERS, "seed-column-type", [replace("dbt_project.yml", "numeric(4,2)", "numeric(4,1)")]),
    Kind(DIFFERS, "large-seed-edited", [replace("terms.csv", "7,x", "7,y")], merged=[LARGE_SEED]),
    Kind(DIFFERS, "source-to-another-table", [replace("sources.yml", IDENTIFIER, IDENTIFIER + "_v2")]),
    Kind(
        DIFFERS,
        "source-named-by-a-var",
        [replace("dbt_project.yml", "vars:", "vars:\n  orders_table: orders_v2")],
        merged=[replace("sources.yml", IDENTIFIER, "identifier: \"{{ var('orders_table', 'orders') }}\"")],
    ),
    Kind(
        DIFFERS,
        "source-in-prod-only",
        [
            replace(
                "sources.yml",
                IDENTIFIER,
                "identifier: \"orders{{ '_v2' if target.name == 'prod' else '' }}\"",
            )
        ],
    ),
    Kind(
        DIFFERS, "source-bypassed", [replace("stg_orders", "{{ source('raw', 'orders') }}", "raw.orders_v2")]
    ),
    Kind(FAILS, "seed-malformed", [append("countries.csv", "NZ,Oceania,much")]),
    Kind(FAILS, "source-missing", [replace("sources.yml", IDENTIFIER, "identifier: no_such_table")]),
]
