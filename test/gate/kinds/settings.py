"""Edits to configs, properties and the project file."""

from gate.files import append, configure, one_of, replace, write
from gate.kinds.jinja import macro
from gate.kinds.kind import DIFFERS, FAILS, HARMLESS, REWRITE, Kind
from gate.kinds.sql import mart

VERSIONS = [
    mart("fares_v1", "select 1 as fare"),
    mart("fares_v2", "select 2 as fare"),
    mart("tickets", "select fare from {{ ref('fares') }}"),
    append("marts.yml", "  - {name: fares, latest_version: 1, versions: [{v: 1}, {v: 2}]}"),
]
HIGHER_VAT = replace("customer_value", "k.vat_rate", "k.vat_rate * 1.01")

KINDS = [
    Kind(REWRITE, "readme", [write("README.md", "How the shop counts its sales.")]),
    Kind(REWRITE, "description", [replace("marts.yml", "One row for each order.", "Every sale.")]),
    Kind(REWRITE, "tags", [configure("orders", "tags=['finance']")]),
    Kind(REWRITE, "meta", [replace("marts.yml", "owner: sales", "owner: finance")]),
    Kind(
        REWRITE,
        "exposure",
        [
            write(
                "models/exposures.yml",
                "exposures: [{name: board, type: dashboard, owner: {name: Sales}, "
                "depends_on: [ref('orders')]}]",
            )
        ],
    ),
    Kind(REWRITE, "analysis", [write("analyses/largest.sql", "select max(amount) from {{ ref('orders') }}")]),
    Kind(HARMLESS, "persisted-docs", [configure("orders", "persist_docs={'relation': true}")]),
    Kind(HARMLESS, "view-turns-table", [configure("stg_orders", "materialized='table'")]),
    Kind(HARMLESS, "table-turns-view", [configure("payments_by_method", "materialized='view'")]),
    Kind(HARMLESS, "unlogged", [configure("customer_value", "unlogged=true")]),
    Kind(DIFFERS, "alias", [configure("order_export", "alias='exported'")]),
    Kind(DIFFERS, "schema", [configure("order_export", "schema='exports'")]),
    Kind(
        DIFFERS,
        "naming-macro",
        [
            macro(
                "generate_alias_name(custom, node)",
                "{{ node.name }}{{ '_new' if node.name == 'order_export' }}",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "naming-macro-in-prod-only",
        [
            macro(
                "generate_alias_name(custom, node)",
                "{{ node.name }}{{ '_new' if node.name == 'order_export' and target.name == 'prod' }}",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "disabled",
        [one_of(configure("order_export", "enabled=false"), write(".dbtignore", "order_export.sql"))],
    ),
    Kind(DIFFERS, "disabled-in-prod-only", [configure("order_export", "enabled=(target.name != 'prod')")]),
    Kind(
        DIFFERS,
        "disabled-in-prod-by-the-project",
        [
            append(
                "dbt_project.yml",
                "      order_export:\n        +enabled: \"{{ (target.name != 'prod') | as_bool }}\"",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "turns-ephemeral",
        [
            configure("stg_payments", "materialized='ephemeral'"),
            replace(
                "payments_by_method",
                "utils.column_values(ref('stg_payments'), 'method')",
                "['card', 'cash', 'voucher']",
            ),
        ],
        needs_dbt1=True,
    ),
    Kind(
        DIFFERS,
        "latest-version",
        [replace("marts.yml", "latest_version: 1", "latest_version: 2")],
        merged=VERSIONS,
    ),
    Kind(DIFFERS, "contract-rounds", [replace("marts.yml", "numeric(12,2)", "numeric(12,0)")]),
    Kind(
        DIFFERS,
        "default-selector",
        [
            write(
                "selectors.yml",
                "selectors: [{name: nightly, default: true, "
                "definition: {union: ['fqn:*', {exclude: [order_export]}]}}]",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "column-excluded",
        [HIGHER_VAT, configure("customer_value", "meta={'dbt_state': {'exclude_columns': ['vat']}}")],
    ),
    Kind(
        DIFFERS,
        "tolerance-raised",
        [
            HIGHER_VAT,
            configure("customer_value", "meta={'dbt_state': {'key': ['customer_id'], 'tolerance': 0.1}}"),
        ],
    ),
    Kind(FAILS, "contract-unmet", [replace("orders", "o.customer_id,", "o.customer_id::text,", "")]),
    Kind(
        FAILS,
        "constraint-violated",
        [
            replace(
                "marts.yml", "{type: not_null}", "{type: not_null}, {type: check, expression: order_id > 5}"
            )
        ],
        needs_dbt1=True,
    ),
    Kind(FAILS, "yaml-malformed", [one_of(append("marts.yml", "  - ["), append("dbt_project.yml", "  - ["))]),
    Kind(FAILS, "materialization-unknown", [configure("order_export", "materialized='tabel'")]),
]
