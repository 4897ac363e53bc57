"""Deploys that fail halfway, and foreign keys in CI, with real dbt. end_to_end.py runs these."""

import json
from pathlib import Path

from harness.postgres import psql
from harness.project import Edit, checkout
from live.jobs import ci, shell, write_files

DEPLOY = "pg_dbt_state deploy prod --target prod"

DEPLOYED_PROJECT = {
    "dbt_project.yml": "{name: halfway, profile: shop, models: {+materialized: table}}",
    "selectors.yml": """selectors: [{name: slim, definition: {union: [
        {method: state, value: modified}, {exclude: [{method: fqn, value: unwanted}]}]}}]""",
    "seeds/rates.csv": "rate\n1\n",
    "models/amounts.sql": "select rate * 10 as amount from {{ ref('rates') }}",
    "models/inlined.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('amounts') }}",
    "models/recent.sql": "{{ config(materialized='view') }} select * from {{ ref('inlined') }}",
    "models/cached.sql": "{{ config(materialized='materialized_view') }} select * from {{ ref('recent') }}",
    "models/unwanted.sql": "{{ config(materialized='view') }} select * from {{ ref('amounts') }}",
    "models/total.sql": "select sum(amount) as total from {{ ref('recent') }}",
    "models/log.sql": "{{ config(materialized='incremental') }} select * from {{ ref('amounts') }}",
    "tests/small.sql": "select * from {{ ref('log') }} where amount > 100",
}


def check_failed_deploy(work: Path) -> None:
    main = write_files(work / "main", DEPLOYED_PROJECT)
    shell(main, DEPLOY)

    # The table is built through a view that the selection passes over, and that dbt would drop first.
    edits: list[Edit] = [("models/amounts.sql", "10", "20"), ("models/total.sql", "sum", "max")]
    main = checkout(work / "slim", edits, source=main)
    shell(main, f"{DEPLOY} -- --selector slim --defer")
    assert (
        psql("SELECT amount, total, to_regclass('analytics.unwanted') FROM analytics.cached, analytics.total")
        == "20|20|"
    )

    bad = checkout(work / "bad", [("seeds/rates.csv", "1", "100")], source=main)
    shell(bad, f"{DEPLOY} -- --select state:modified+", status=1)
    kinds = {
        (finding["kind"], finding["name"]) for finding in ci(main, status=1)["findings"] if finding["blocks"]
    }
    assert {("data_differs", "rates"), ("data_differs", "total"), ("unfinished_deploy", "log")} <= kinds, (
        kinds
    )

    shell(main, f"{DEPLOY} -- --select state:modified --full-refresh")
    assert psql("SELECT log.amount, total FROM analytics.log, analytics.total, analytics.unwanted") == "20|20"

    # dbt would read this file itself, and select nothing but the seed.
    (main / ".env").write_text("DBT_RESOURCE_TYPES=seed")
    assert ci(main)["verdict"] == "no_changes"
    harmless = ci(checkout(work / "harmless", [("models/total.sql", "max", "min")], source=main))
    assert harmless["verdict"] == "no_data_differences", harmless["findings"]


def contract(name: str, columns: dict[str, list[object]], constraints: list[object]) -> dict[str, object]:
    declared = [{"name": column, "data_type": "int", "constraints": own} for column, own in columns.items()]
    return {
        "name": name,
        "config": {"contract": {"enforced": True}},
        "columns": declared,
        "constraints": constraints,
    }


KEYED_MODELS = [
    contract("customers", {"id": [{"type": "primary_key"}]}, []),
    contract(
        "orders",
        {
            "buyer": [{"type": "foreign_key", "to": "ref('customers')", "to_columns": ["id"]}],
            "payer": [
                {"type": "foreign_key", "expression": "{{ target.schema }}.customers on delete cascade"}
            ],
            "shop": [{"type": "not_null"}],
        },
        [{"type": "foreign_key", "columns": ["shop"], "to": "source('raw', 'shops')", "to_columns": ["id"]}],
    ),
]
KEYED_PROJECT = {
    "dbt_project.yml": "{name: keyed, profile: shop, models: {+materialized: table}}",
    "models/keys.yml": json.dumps(
        {"models": KEYED_MODELS, "sources": [{"name": "raw", "tables": [{"name": "shops"}]}]}
    ),
    "models/customers.sql": "select generate_series(1, 3) as id",
    "models/orders.sql": "select id as buyer, 1 as payer, 7 as shop from {{ ref('customers') }}",
}


def check_foreign_keys(work: Path) -> None:
    """CI's role may only read production."""
    psql("""CREATE SCHEMA raw; CREATE TABLE raw.shops (id int UNIQUE, name text NOT NULL);
            INSERT INTO raw.shops VALUES (7, '');
            CREATE ROLE only_reads LOGIN IN ROLE pg_read_all_data;
            GRANT CREATE ON DATABASE keyed TO only_reads""")
    main = write_files(work / "main", KEYED_PROJECT)
    shell(main, DEPLOY)

    def failures(name: str, *edits: Edit, status: int) -> list[str]:
        line = "PGUSER=only_reads pg_dbt_state ci --env prod --output json --accept fqn:*"
        review = json.loads(shell(checkout(work / name, edits, source=main), line, status))
        return [finding["cause"].partition(" that")[0] for finding in review["findings"] if finding["blocks"]]

    assert failures("equal", ("models/orders.sql", "1 as", "2 - 1 as"), status=0) == []
    assert (
        psql("SELECT 1 FROM pg_constraint WHERE confrelid > 0 AND conrelid = 'ci_pr_1.orders'::regclass")
        == ""
    )
    orphans: list[Edit] = [("models/orders.sql", "1 as payer, 7", "4 as payer, 8")]
    assert failures("orphans", *orphans, status=1) == [
        "its foreign key (payer) has values",
        "its foreign key (shop) has values",
    ]
    new_parent = ("models/customers.sql", "3", "4")
    assert failures("new parent", *orphans, new_parent, status=1) == ["its foreign key (shop) has values"]
