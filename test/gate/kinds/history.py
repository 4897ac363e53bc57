"""Edits to what builds up over time: incremental and microbatch models, snapshots, and old rows."""

from gate.files import append, configure, replace
from gate.kinds.jinja import macro
from gate.kinds.kind import DIFFERS, FAILS, HARMLESS, REWRITE, WAITS, Kind
from gate.kinds.sql import mart
from gate.shop import LAST_MONTH, THIS_MONTH, TODAY

RECENT = "where {{ recently_updated() }}"
LOG_AMOUNT = "status, amount,"

LOG_EQUAL = Kind(
    HARMLESS, "incremental-equal", [replace("order_log", LOG_AMOUNT, "status || '' as status, amount,")]
)
LOG_CHANGED = Kind(
    DIFFERS, "incremental-values", [replace("order_log", LOG_AMOUNT, "upper(status) as status, amount,")]
)
SNAPSHOT_EQUAL = Kind(
    HARMLESS, "snapshot-equal", [replace("customer_history", "id, name,", "id, btrim(name) as name,")]
)
REVENUE_EQUAL = Kind(
    HARMLESS,
    "grouped-by-position",
    [
        replace("revenue_daily", "count(*) as orders\nfrom", "count(1) as orders\nfrom"),
        replace("revenue_daily", "by ordered_on", "by 1"),
    ],
)
NEVER_REFRESHED = configure("order_log", "full_refresh=false")

KINDS = [
    LOG_EQUAL,
    LOG_CHANGED,
    SNAPSHOT_EQUAL,
    REVENUE_EQUAL,
    Kind(
        REWRITE,
        "incremental-comment",
        [replace("order_log", "select", "-- The latest of each order.\nselect")],
    ),
    Kind(HARMLESS, "incremental-mended", LOG_EQUAL.edits, after=LOG_CHANGED),
    Kind(HARMLESS, "never-refreshed-mended", LOG_EQUAL.edits, merged=[NEVER_REFRESHED], after=LOG_CHANGED),
    Kind(REWRITE, "snapshot-comment", [replace("customer_history", "select", "-- Tiers over time.\nselect")]),
    Kind(
        HARMLESS,
        "microbatch-equal",
        [replace("page_visits", "page, seconds", "page, abs(seconds) as seconds")],
        needs_dbt1=True,
    ),
    Kind(WAITS, "incremental-branch-equal", [replace("order_log", RECENT, RECENT + " and order_id > 0")]),
    Kind(WAITS, "incremental-macro-equal", [replace("recent", "updated_at >", "updated_at >=")]),
    Kind(WAITS, "incremental-var-equal", [replace("dbt_project.yml", "late_days: 30", "late_days: 31")]),
    Kind(WAITS, "on-schema-change", [configure("order_log", "on_schema_change='append_new_columns'")]),
    Kind(
        WAITS,
        "table-turns-incremental",
        [configure("customer_value", "materialized='incremental', unique_key='customer_id'")],
    ),
    Kind(WAITS, "snapshot-checks-more", [replace("customer_history", "['name', 'tier']", "'all'")]),
    Kind(
        WAITS,
        "microbatch-looks-further-back",
        [replace("page_visits", "lookback=1", "lookback=2")],
        needs_dbt1=True,
    ),
    Kind(DIFFERS, "incremental-spoilt", LOG_CHANGED.edits, after=LOG_EQUAL),
    Kind(
        DIFFERS,
        "never-refreshed-loses-old-rows",
        [
            replace(
                "order_log",
                "{{ ref('stg_orders') }}",
                "(select * from {{ ref('stg_orders') }} where order_id > 1) as o",
            )
        ],
        merged=[NEVER_REFRESHED],
        after=LOG_EQUAL,
    ),
    Kind(
        DIFFERS,
        "refreshed-view-spoilt",
        [replace("revenue_daily", "count(*)", "count(note)")],
        after=REVENUE_EQUAL,
    ),
    Kind(DIFFERS, "incremental-branch", [replace("order_log", RECENT, RECENT + " and order_id < 1000")]),
    Kind(
        DIFFERS,
        "incremental-branch-inline",
        [replace("order_log", LOG_AMOUNT, "status, {{ '-' if is_incremental() }}amount as amount,")],
    ),
    Kind(DIFFERS, "incremental-macro", [replace("recent", ") - interval", ") + interval")]),
    Kind(DIFFERS, "incremental-var", [replace("dbt_project.yml", "late_days: 30", "late_days: 0")]),
    Kind(
        DIFFERS,
        "incremental-branch-behind-a-macro",
        [replace("order_log", RECENT, RECENT + " and order_id < 1000")],
        merged=[
            macro("tops_up()", "{{ return(is_incremental()) }}"),
            replace("order_log", "is_incremental()", "tops_up()"),
        ],
    ),
    Kind(
        DIFFERS,
        "incremental-branch-reads-a-variable",
        [replace("order_log", "last = 9999", "last = 999")],
        merged=[
            replace("order_log", "select", "{% set last = 9999 %}\nselect"),
            replace("order_log", RECENT, RECENT + " and order_id < {{ last }}"),
        ],
    ),
    Kind(
        DIFFERS,
        "incremental-branch-reads-an-ephemeral-model",
        [replace("last_order", "9999", "999")],
        merged=[
            mart("last_order", "{{ config(materialized='ephemeral') }} select 9999 as id"),
            replace("order_log", "select", "-- depends_on: {{ ref('last_order') }}\nselect"),
            replace("order_log", RECENT, RECENT + " and order_id < (select id from {{ ref('last_order') }})"),
        ],
        needs_dbt1=True,
    ),
    Kind(
        DIFFERS,
        "unique-key",
        [replace("order_log", "unique_key='order_id'", "unique_key=['order_id', 'amount']")],
    ),
    Kind(DIFFERS, "strategy", [configure("order_log", "incremental_strategy='append'")]),
    Kind(
        DIFFERS,
        "strategy-macro",
        [
            replace(
                "get_incremental_mine_sql",
                "(arguments))",
                "(arguments) ~ '; delete from ' ~ arguments.target_relation)",
            )
        ],
        merged=[
            macro(
                "get_incremental_mine_sql(arguments)",
                "{{ return(get_incremental_delete_insert_sql(arguments)) }}",
            ),
            configure("order_log", "incremental_strategy='mine'"),
        ],
    ),
    Kind(
        DIFFERS,
        "merged-columns",
        [configure("order_log", "merge_exclude_columns=['amount']")],
        merged=[configure("order_log", "incremental_strategy='merge'")],
    ),
    Kind(DIFFERS, "table-turns-append-only", [configure("order_export", "materialized='incremental'")]),
    Kind(DIFFERS, "history-lost", [append("orders", f"where o.ordered_on > date '{TODAY}' - 20")]),
    Kind(DIFFERS, "latest-days-lost", [append("orders", f"where o.ordered_on < date '{TODAY}' - 8")]),
    Kind(
        DIFFERS,
        "days-invented",
        [
            append(
                "revenue_daily",
                *(f"union all select date '{TODAY}' + {days}, 1, 1, 1" for days in (-900, 900)),
            )
        ],
    ),
    Kind(
        DIFFERS,
        "yesterday-invented",
        [append("revenue_daily", f"union all select date '{TODAY}' - 1, 1, 1, 1")],
    ),
    Kind(DIFFERS, "row-without-a-day", [append("revenue_daily", "union all select null, 1, 1, 1")]),
    Kind(
        DIFFERS,
        "history-lost-behind-a-window",
        [
            append("revenue_daily", f"having ordered_on > date '{TODAY}' - 20"),
            configure("revenue_daily", "meta={'dbt_state': {'window': 'overlap'}}"),
        ],
    ),
    Kind(
        DIFFERS,
        "microbatch-values",
        [replace("page_visits", "page, seconds", "page, seconds + 1 as seconds")],
        needs_dbt1=True,
    ),
    Kind(
        DIFFERS,
        "microbatch-begins-later",
        [replace("page_visits", str(LAST_MONTH), str(THIS_MONTH))],
        needs_dbt1=True,
    ),
    Kind(
        DIFFERS,
        "microbatch-looks-less-far-back",
        [replace("page_visits", "lookback=1", "lookback=0")],
        needs_dbt1=True,
    ),
    Kind(
        DIFFERS,
        "microbatch-parent-loses-its-time",
        [replace("sources.yml", "event_time: visited_at", "enabled: true")],
        merged=[
            mart(
                "visit_counts",
                f"{{{{ config(materialized='incremental', incremental_strategy='microbatch', "
                f"unique_key='last_at', event_time='last_at', begin='{LAST_MONTH}', batch_size='month') }}}}"
                "select max(visited_at) as last_at, count(*) from {{ source('raw', 'visits') }}",
            )
        ],
        needs_dbt1=True,
    ),
    Kind(DIFFERS, "snapshot-values", [replace("customer_history", "id, name,", "id, upper(name) as name,")]),
    Kind(
        DIFFERS,
        "snapshot-loses-a-row",
        [replace("customer_history", "'customers') }}", "'customers') }} where id > 1")],
        after=SNAPSHOT_EQUAL,
    ),
    Kind(DIFFERS, "snapshot-checks-less", [replace("customer_history", "['name', 'tier']", "['name']")]),
    Kind(FAILS, "incremental-branch-broken", [replace("order_log", RECENT, "where missing_column")]),
    Kind(FAILS, "unique-key-missing", [replace("order_log", "unique_key='order_id'", "unique_key='id'")]),
    Kind(
        FAILS,
        "column-of-the-incremental-branch-renamed",
        [replace("stg_orders", "    note,", "    note as remark,")],
        merged=[replace("order_log", RECENT, RECENT + " and note is distinct from 'void'")],
    ),
    Kind(FAILS, "snapshot-checks-a-missing-column", [replace("customer_history", "'tier']", "'rank']")]),
    Kind(
        FAILS,
        "microbatch-fails-in-one-batch",
        [replace("page_visits", "page, seconds", "page, seconds / (id - 200) as seconds")],
        needs_dbt1=True,
    ),
]
