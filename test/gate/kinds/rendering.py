"""Edits whose verdict rests on how production renders the project, and on whose a difference is."""

from gate.files import Edit, append, configure, delete, move, replace, write
from gate.kinds.jinja import LOSE_A_ROW, PROD, macro, only_if
from gate.kinds.kind import DIFFERS, FAILS, HARMLESS, REWRITE, WAITS, Kind
from gate.kinds.sql import mart

ORDERS = "{{ ref('stg_orders') }}"
CUSTOMERS = "{{ source('raw', 'customers') }}"
KEEP_ALL_ROWS = "where o.order_id > 0"
COMMENT_IN_ORDERS = replace("orders", "select", "-- One row for each order.\nselect")
EQUAL_STAGING = replace("stg_orders", "    status,", "    status || '' as status,")

VAR_OF_TARGET = replace("dbt_project.yml", "vars:", 'vars:\n  env: "{{ target.name }}"')
OTHER_FLAG_VARS = [write("deploy_vars.yml", "{env: prod}"), write("ci_vars.yml", "{env: ci}")]
IS_PROD_BY_VAR = "var('env') == 'prod'"


def tiers(in_production: str, in_ci: str) -> list[Edit]:
    """Give the jobs these values of a variable, and orders a branch on it."""
    branch = only_if("env_var('TIER') == 'gold'", KEEP_ALL_ROWS)
    return [write("deploy.env", f"TIER={in_production}"), write("ci.env", f"TIER={in_ci}"), branch]


LIMITED = mart(
    "limited", f"select order_id, amount from {ORDERS} order by 1 {{{{ 'limit 1' if not {PROD} }}}}"
)
ONLY_IN_PROD = mart("only_in_prod", f"{{{{ config(enabled={PROD}) }}}} select order_id, amount from {ORDERS}")
STAMPED = mart(
    "stamped", f"select order_id, amount, '{{{{ run_started_at }}}}'::timestamptz as loaded_at from {ORDERS}"
)
WITH_RUN_ID = mart(
    "stamped", f"select order_id, amount, '{{{{ invocation_id }}}}' as loaded_at from {ORDERS}"
)
SEEN = [
    mart(
        "seen",
        "{{ config(materialized='incremental') }}\n"
        f"with s as (select order_id, greatest(order_id, 0) as seen from {ORDERS}) select order_id from s\n"
        "{% if is_incremental() %} where seen > (select max(order_id) from {{ this }}) {% endif %}",
    )
]
WRITER = mart(
    "writer",
    "{{ config(materialized='incremental', unique_key='order_id') }}\n"
    "{% if is_incremental() %}{% do run_query('delete from ' ~ this ~ ' where order_id > 2; commit') %}"
    f"{{% endif %}} select order_id, amount from {ORDERS}",
)
RELATED = [
    mart("known_visits", "select id from raw.visits"),
    mart("long_visits", "select id, seconds from raw.visits"),
    write(
        "models/related.yml",
        "models: [{name: long_visits, columns: [{name: id, data_tests: "
        "[{relationships: {arguments: {to: \"ref('known_visits')\", field: id}}}]}]}]",
    ),
]
IN_A_PACKAGE = write(
    "vendor/utils/models/names.sql", "{{ config(materialized='table') }} select id, name from raw.customers"
)
READS_NAMES = mart("name_count", "select count(distinct name) from {{ ref('names') }}")
OUT_OF_THE_PACKAGE = move("vendor/utils/models/names.sql", "models/names.sql")


def equal_amount(model: str) -> Edit:
    return replace(model, "order_id, amount", "order_id, (amount + 0)::numeric(10,2) as amount")


def capped_amount(model: str) -> Edit:
    """It leaves the first order as it is."""
    capped = "(case when order_id > 1 then 0 else amount end)::numeric(10,2) as amount"
    return replace(model, "order_id, amount", f"order_id, {capped}")


KINDS = [
    Kind(DIFFERS, "var-follows-the-target", [only_if(IS_PROD_BY_VAR, LOSE_A_ROW)], merged=[VAR_OF_TARGET]),
    Kind(
        REWRITE,
        "var-follows-the-target-equal",
        [only_if(IS_PROD_BY_VAR, KEEP_ALL_ROWS)],
        merged=[VAR_OF_TARGET],
    ),
    Kind(DIFFERS, "var-of-the-deploy", [only_if(IS_PROD_BY_VAR, LOSE_A_ROW)], merged=OTHER_FLAG_VARS),
    Kind(REWRITE, "var-of-ci", [only_if("var('env') == 'ci'", LOSE_A_ROW)], merged=OTHER_FLAG_VARS),
    Kind(REWRITE, "ci-branch", [only_if(f"not {PROD}", LOSE_A_ROW)]),
    Kind(DIFFERS, "env-branch", [replace("orders", KEEP_ALL_ROWS, LOSE_A_ROW)], merged=tiers("gold", "tin")),
    Kind(WAITS, "env-branch-equal", [replace("orders", "> 0", ">= 0")], merged=tiers("gold", "tin")),
    Kind(REWRITE, "env-branch-comment", [COMMENT_IN_ORDERS], merged=tiers("gold", "tin")),
    Kind(REWRITE, "env-branch-parent-equal", [EQUAL_STAGING], merged=tiers("gold", "tin")),
    Kind(
        REWRITE, "shared-env-branch-equal", [replace("orders", "> 0", ">= 0")], merged=tiers("gold", "gold")
    ),
    Kind(DIFFERS, "user-branch", [only_if("target.user != 'nobody'", LOSE_A_ROW)]),
    Kind(DIFFERS, "build-branch-in-prod", [only_if(f"flags.WHICH == 'build' and {PROD}", LOSE_A_ROW)]),
    Kind(DIFFERS, "beyond-the-limit", [capped_amount("limited")], merged=[LIMITED]),
    Kind(REWRITE, "beyond-the-limit-equal", [equal_amount("limited")], merged=[LIMITED]),
    Kind(REWRITE, "beside-a-model-of-prod-alone", [EQUAL_STAGING], merged=[ONLY_IN_PROD]),
    Kind(DIFFERS, "model-of-prod-alone", [capped_amount("only_in_prod")], merged=[ONLY_IN_PROD]),
    Kind(REWRITE, "model-of-prod-alone-equal", [equal_amount("only_in_prod")], merged=[ONLY_IN_PROD]),
    Kind(DIFFERS, "model-of-prod-alone-added", [ONLY_IN_PROD]),
    Kind(DIFFERS, "model-of-prod-alone-removed", [delete("only_in_prod")], merged=[ONLY_IN_PROD]),
    Kind(REWRITE, "run-started-at-equal", [equal_amount("stamped")], merged=[STAMPED]),
    Kind(REWRITE, "invocation-id-equal", [equal_amount("stamped")], merged=[WITH_RUN_ID]),
    Kind(DIFFERS, "beside-run-started-at", [capped_amount("stamped")], merged=[STAMPED]),
    Kind(
        REWRITE,
        "comment-in-the-incremental-branch",
        [replace("order_log", "where {{", "/* Only the latest. */ WHERE {{")],
    ),
    Kind(
        REWRITE,
        "comment-in-the-incremental-macro",
        [replace("recent", "updated_at >", "updated_at /* late */ >")],
    ),
    Kind(DIFFERS, "column-of-later-runs", [replace("seen", "order_id, 0", "order_id, 99999")], merged=SEEN),
    Kind(
        REWRITE,
        "comment-in-the-macro-of-a-hook",
        [replace("grants", "grant select", "{# For the reports. #}grant select")],
    ),
    Kind(REWRITE, "beside-a-writer", [COMMENT_IN_ORDERS], merged=[WRITER]),
    Kind(WAITS, "writer-equal", [equal_amount("writer")], merged=[WRITER]),
    Kind(
        DIFFERS,
        "writer",
        [
            replace(
                "writer", "' where order_id > 2; commit'", "'; insert into ' ~ this ~ ' values (0); commit'"
            )
        ],
        merged=[WRITER],
    ),
    Kind(
        REWRITE,
        "relationship-to-a-stale-parent",
        [replace("long_visits", "id, seconds", "id, abs(seconds) as seconds")],
        merged=RELATED,
        needs_moving_sources=True,
    ),
    Kind(
        FAILS,
        "relationship-broken",
        [replace("long_visits", "id, seconds", "-id as id, seconds")],
        merged=RELATED,
    ),
    Kind(REWRITE, "out-of-a-package", [OUT_OF_THE_PACKAGE], merged=[IN_A_PACKAGE, READS_NAMES]),
    Kind(
        DIFFERS,
        "out-of-a-package-and-edited",
        [OUT_OF_THE_PACKAGE, replace("names", "id, name", "id, upper(name) as name")],
        merged=[IN_A_PACKAGE, READS_NAMES],
    ),
    Kind(
        DIFFERS,
        "parent-in-another-order",
        [replace("sorted", "by id", "by id desc")],
        merged=[
            mart("sorted", f"select id from {CUSTOMERS} order by id"),
            mart("first_sorted", "select (array_agg(id))[1] as id from {{ ref('sorted') }}"),
        ],
    ),
    Kind(
        DIFFERS,
        "parent-with-another-scale",
        [replace("scaled", "1::numeric", "1.0")],
        merged=[
            mart("scaled", "select 1::numeric as n"),
            mart("spelt", "select n::text from {{ ref('scaled') }}"),
        ],
    ),
    Kind(
        DIFFERS,
        "var-of-a-naming-macro",
        [replace("dbt_project.yml", "vars:", "vars:\n  suffix: _new")],
        merged=[
            macro(
                "generate_alias_name(custom, node)",
                "{{ node.name }}{{ var('suffix', '') if node.name == 'order_export' }}",
            )
        ],
    ),
    Kind(
        HARMLESS,
        "incremental-in-prod-alone-equal",
        [replace("order_log", "status, amount,", "status || '' as status, amount,")],
        merged=[replace("order_log", "'incremental',", f"'incremental' if {PROD} else 'table',")],
    ),
    Kind(
        DIFFERS,
        "config-of-prod-alone",
        [
            configure(
                "orders", f"post_hook=('delete from {{{{ this }}}} where order_id = 2' if {PROD} else [])"
            )
        ],
    ),
    Kind(FAILS, "parent-disabled-in-prod", [configure("stg_payments", f"enabled=not {PROD}")]),
    Kind(
        FAILS, "macro-missing-in-prod", [append("orders", f"{{{{ missing_macro() if execute and {PROD} }}}}")]
    ),
]
