"""Edits to macros and vars, and to Jinja that a compile in CI does not show."""

from gate.files import Edit, append, delete, replace, write
from gate.kinds.kind import DIFFERS, FAILS, HARMLESS, REWRITE, Kind
from gate.kinds.sql import customer_name, mart


def macro(signature: str, body: str) -> Edit:
    name = signature.partition("(")[0]
    return write(f"macros/{name}.sql", f"{{% macro {signature} %}}{body}{{% endmacro %}}")


def only_if(condition: str, sql: str) -> Edit:
    return append("orders", f"{{% if {condition} %}} {sql} {{% endif %}}")


PROD = "target.name == 'prod'"
LOSE_A_ROW = "where o.order_id <> 2"
OWN_TO_DOLLARS = macro("postgres__to_dollars(cents)", "round({{ cents }} / 10.0, 2)")
SEARCH_PACKAGE_ONLY = append("dbt_project.yml", "dispatch: [{macro_namespace: utils, search_order: [utils]}]")

KINDS = [
    Kind(REWRITE, "macro-layout", [replace("money", "round({{", "round(\n    {{")]),
    Kind(REWRITE, "macro-equal", [replace("money", "{{ amount }} * 2", "{{ amount }} + {{ amount }}")]),
    Kind(
        REWRITE,
        "macro-inlined",
        [replace("revenue_daily", "{{ fee('sum(amount)') }}", "round(sum(amount) * 0.03, 2)")],
    ),
    Kind(REWRITE, "macro-unused", [replace("money", "%}1{%", "%}2{%")]),
    Kind(REWRITE, "macro-added", [macro("spare()", "1")]),
    Kind(REWRITE, "package-macro-equal", [replace("utils", "/ 100.0", "* 0.01")]),
    Kind(
        HARMLESS,
        "star-spelt-out",
        [
            replace(
                "order_export",
                "{{ utils.all_columns(ref('stg_orders'), but=['updated_at']) }}",
                "order_id, customer_id, ordered_on, status, amount, note",
            )
        ],
    ),
    Kind(REWRITE, "comment-beside-a-query", [append("payments_by_method", "-- One column for each method.")]),
    Kind(REWRITE, "var-unread", [replace("dbt_project.yml", "vars:", "vars:\n  spare: 1")]),
    Kind(REWRITE, "var-inlined", [replace("orders", "{{ var('large_order') }}", "60")]),
    Kind(REWRITE, "var-equal", [replace("dbt_project.yml", "large_order: 60", "large_order: 59.999")]),
    Kind(REWRITE, "var-default-unused", [replace("orders", "'large_order'", "'large_order', 10")]),
    Kind(
        REWRITE,
        "comment-beside-a-prod-branch",
        [replace("orders", "select", "-- One row for each order.\nselect")],
        merged=[only_if(PROD, "order by 1")],
    ),
    Kind(REWRITE, "prod-branch-equal", [only_if(PROD, "where o.order_id > 0")]),
    Kind(DIFFERS, "macro-nested", [replace("money", "0.03", "0.04")]),
    Kind(DIFFERS, "macro-as-a-value", [replace("money", "* 2", "* 3")]),
    Kind(DIFFERS, "package-macro", [replace("utils", "100.0, 2", "100.0, 1")]),
    Kind(DIFFERS, "package-macro-that-queries", [replace("utils", "' order by 1'", "' order by 1 limit 2'")]),
    Kind(DIFFERS, "dispatch-candidate-added", [OWN_TO_DOLLARS]),
    Kind(DIFFERS, "dispatch-order", [SEARCH_PACKAGE_ONLY], merged=[OWN_TO_DOLLARS]),
    Kind(
        DIFFERS,
        "dispatch-candidate-removed",
        [delete("postgres__to_dollars")],
        merged=[OWN_TO_DOLLARS],
    ),
    Kind(
        DIFFERS,
        "source-overridden",
        [
            macro(
                "source(a, b)",
                "{% set r = builtins.source(a, b) %}"
                "{{ return(r.replace_path(identifier='orders_v2') if b == 'orders' else r) }}",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "adapter-macro-overridden",
        [
            macro(
                "postgres__create_view_as(relation, sql)",
                "create view {{ relation }} as select * from ({{ sql }}\n) as v where order_id <> 2;",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "materialization-edited",
        [replace("copy", "{{ sql }}", "{{ sql }} limit 3")],
        merged=[
            write(
                "macros/copy.sql",
                "{% materialization copy, default %}{% call statement('main') %}"
                "drop table if exists {{ this }}; create table {{ this }} as {{ sql }}"
                "{% endcall %}{% do adapter.commit() %}"
                "{{ return({'relations': [this.incorporate(type='table')]}) }}{% endmaterialization %}",
            ),
            mart(
                "copied", "{{ config(materialized='copy') }} select id from {{ source('raw', 'customers') }}"
            ),
        ],
    ),
    Kind(
        DIFFERS,
        "macro-by-a-computed-name",
        [replace("money", "%}1{%", "%}2{%")],
        merged=[mart("computed", "select {{ context['un' ~ 'used']() if execute else 0 }} as n")],
    ),
    Kind(DIFFERS, "var", [replace("dbt_project.yml", "large_order: 60", "large_order: 30")]),
    Kind(
        DIFFERS, "var-in-a-scope", [replace("dbt_project.yml", "vars:", "vars:\n  shop: {large_order: 30}")]
    ),
    Kind(
        DIFFERS,
        "var-set-at-last",
        [replace("dbt_project.yml", "vars:", "vars:\n  fee_rate: 0.05")],
        merged=[replace("money", "0.03", "{{ var('fee_rate', 0.03) }}")],
    ),
    Kind(
        DIFFERS,
        "var-by-a-computed-name",
        [replace("dbt_project.yml", "large_order: 60", "large_order: 30")],
        merged=[replace("orders", "'large_order'", "['large', 'order'] | join('_')")],
    ),
    Kind(
        DIFFERS,
        "var-in-a-prod-branch",
        [replace("dbt_project.yml", "vars:", "vars:\n  first_order: 3")],
        merged=[only_if(PROD, "where o.order_id >= {{ var('first_order', 0) }}")],
    ),
    Kind(
        DIFFERS,
        "env-var-default",
        [replace("dbt_project.yml", "'ORDERS', 'orders'", "'ORDERS', 'orders_v2'")],
        merged=[
            replace("dbt_project.yml", "vars:", "vars:\n  orders: \"{{ env_var('ORDERS', 'orders') }}\""),
            mart("counted", "select count(*) from raw.{{ var('orders') }}"),
        ],
    ),
    Kind(DIFFERS, "prod-branch", [only_if(PROD, LOSE_A_ROW)]),
    Kind(DIFFERS, "prod-branch-by-schema", [only_if("not this.schema.startswith('ci')", LOSE_A_ROW)]),
    Kind(
        DIFFERS, "prod-branch-in-a-macro", [replace("money", "0.03", f"{{{{ 0.05 if {PROD} else 0.03 }}}}")]
    ),
    Kind(
        DIFFERS,
        "prod-branch-through-a-variable",
        [replace("orders", "[0, 0]", "[0, 3]")],
        merged=[
            append("orders", f"{{% set is_prod = {PROD} %}}{{% set firsts = [0, 0] %}}"),
            append("orders", "where o.order_id >= {{ firsts[1] if is_prod else firsts[0] }}"),
        ],
    ),
    Kind(
        DIFFERS,
        "macro-called-in-a-prod-branch",
        [replace("money", "%}1{%", "%}3{%")],
        merged=[only_if(PROD, "where o.order_id >= {{ unused() }}")],
    ),
    Kind(
        DIFFERS,
        "prod-name-in-a-literal",
        [customer_name("case '{{ target.name }}' when 'prod' then '' else c.name end")],
    ),
    Kind(DIFFERS, "build-branch", [only_if("flags.WHICH == 'build'", LOSE_A_ROW)]),
    Kind(DIFFERS, "no-full-refresh-branch", [only_if("not flags.FULL_REFRESH", LOSE_A_ROW)]),
    Kind(DIFFERS, "second-run-branch", [only_if("execute and load_relation(this) is not none", LOSE_A_ROW)]),
    Kind(
        DIFFERS,
        "meta-read-from-the-graph",
        [replace("marts.yml", "owner: sales", "owner: finance")],
        merged=[
            mart(
                "owners",
                "select '{{ graph.nodes['model.shop.customer_value'].config.meta.owner if execute }}' as who",
            )
        ],
    ),
    Kind(
        DIFFERS,
        "description-read-by-the-model",
        [replace("marts.yml", "One row for each order.", "One row per order.")],
        merged=[
            append("orders", "where o.order_id > {{ model.description | length if execute else 0 }} - 20")
        ],
    ),
    Kind(FAILS, "jinja-error", [append("orders", "{% if %}", "{{ missing_macro() }}")]),
    Kind(FAILS, "macro-removed", [replace("money", "macro fee_rate", "macro rate_of_fees")]),
    Kind(FAILS, "var-removed", [replace("dbt_project.yml", "  large_order: 60\n", "")]),
    Kind(FAILS, "prod-branch-broken", [only_if(PROD, "where missing_column")]),
]
