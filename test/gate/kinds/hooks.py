"""Edits to what runs around a model, and around the whole build."""

from gate.files import Edit, append, configure, replace
from gate.kinds.jinja import macro
from gate.kinds.kind import DIFFERS, FAILS, HARMLESS, WAITS, Kind
from gate.kinds.sql import mart

FOLDER_HOOK = """- "{{ grant_select('reporter') }}\""""
ON_RUN_END = """- "{{ grant_usage() }}\""""
PURGE_COUNTRIES = (
    "{% if execute and adapter.get_relation(target.database, target.schema, 'countries') %}"
    "delete from {{ target.schema }}.countries where code = 'JP';{% endif %}"
)


def export_hook(*conditions: str) -> Edit:
    return replace("order_export", "status = 'returned'", *conditions)


KINDS = [
    Kind(HARMLESS, "grant-in-a-hook", [replace("dbt_project.yml", "('reporter')", "('public')")]),
    Kind(HARMLESS, "grant-macro", [replace("grants", "grant select on", "grant select on table")]),
    Kind(HARMLESS, "grants-config", [configure("customer_value", "grants={'select': ['reporter']}")]),
    Kind(HARMLESS, "hook-analyzes", [configure("orders", "post_hook='analyze {{ this }}'")]),
    Kind(HARMLESS, "hook-equal", [export_hook("status in ('returned')")]),
    Kind(
        HARMLESS,
        "index",
        [configure("customer_value", "indexes=[{'columns': ['customer_id']}]")],
        needs_dbt1=True,
    ),
    Kind(
        WAITS, "on-run-end-equal", [replace("dbt_project.yml", ON_RUN_END, ON_RUN_END + '\n  - "select 1"')]
    ),
    Kind(WAITS, "on-run-start-added", [append("dbt_project.yml", 'on-run-start: ["select 1"]')]),
    Kind(WAITS, "on-run-end-macro-equal", [replace("grants", "    select '", "    select 1, '")]),
    Kind(WAITS, "on-run-end-var", [replace("dbt_project.yml", "nightly", "hourly")]),
    Kind(DIFFERS, "hook-edited", [export_hook("status = 'placed'", "false")]),
    Kind(
        DIFFERS, "hook-added", [configure("orders", "post_hook='delete from {{ this }} where order_id = 2'")]
    ),
    Kind(DIFFERS, "hook-in-prod-only", [export_hook("status = 'returned' or {{ target.name == 'prod' }}")]),
    Kind(
        DIFFERS,
        "hook-of-a-folder",
        [
            replace(
                "dbt_project.yml",
                FOLDER_HOOK,
                FOLDER_HOOK
                + """\n        - "{% if this.name == 'order_export' %}truncate {{ this }}{% endif %}\"""",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "grant-macro-that-writes",
        [
            replace(
                "grants",
                "{{ role }}",
                "{{ role }}{% if this.name == 'order_log' %}; truncate {{ this }}{% endif %}",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "grant-macro-that-runs-a-query",
        [
            replace(
                "grants",
                "grant select",
                "{% if execute and this.name == 'order_export' and load_relation(this) %}"
                "{% do run_query('delete from ' ~ this) %}{% endif %}grant select",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "hook-macro",
        [replace("purged", "'returned'", "'placed'")],
        merged=[macro("purged()", "status = 'returned'"), export_hook("{{ purged() }}")],
    ),
    Kind(
        DIFFERS,
        "hook-var",
        [replace("dbt_project.yml", "vars:", "vars:\n  purged: placed")],
        merged=[export_hook("status = '{{ var('purged', 'returned') }}'")],
    ),
    Kind(
        DIFFERS,
        "hook-reads-an-edited-ephemeral-column",
        [replace("flagged", "id = 1", "id = 2")],
        merged=[
            mart(
                "flagged",
                "{{ config(materialized='ephemeral') }} select id, id = 1 as flag from raw.customers",
            ),
            mart("unflagged", "select id, flag from {{ ref('flagged') }}"),
            configure(
                "unflagged",
                "post_hook=['delete from {{ this }} where flag', 'alter table {{ this }} drop flag']",
            ),
        ],
        needs_dbt1=True,
    ),
    Kind(
        DIFFERS,
        "time-zone-set-before",
        [configure("visit_hours", """pre_hook="set local timezone = 'Asia/Tokyo'\"""")],
        merged=[mart("visit_hours", "select id, extract(hour from visited_at) as hour from raw.visits")],
        needs_dbt1=True,
    ),
    Kind(
        DIFFERS,
        "sql-header",
        [configure("visit_hours", """sql_header="set local timezone = 'Asia/Tokyo';\"""")],
        merged=[mart("visit_hours", "select id, extract(hour from visited_at) as hour from raw.visits")],
    ),
    Kind(
        DIFFERS,
        "on-run-end-writes",
        [replace("dbt_project.yml", ON_RUN_END, f'{ON_RUN_END}\n  - "{PURGE_COUNTRIES}"')],
    ),
    Kind(
        DIFFERS, "on-run-end-macro-writes", [replace("grants", "    select '", PURGE_COUNTRIES + " select '")]
    ),
    Kind(FAILS, "hook-broken", [export_hook("missing_column")]),
    Kind(FAILS, "grant-to-a-missing-role", [replace("dbt_project.yml", "('reporter')", "('nobody_at_all')")]),
    Kind(FAILS, "on-run-end-broken", [replace("grants", "    select '", "    select 1 / 0, '")]),
]
