"""Edits to the plain SQL of a model."""

from gate.files import Edit, append, delete, move, one_of, replace, rewrite, write
from gate.kinds.kind import DIFFERS, FAILS, HARMLESS, REWRITE, Kind

NO_TRIALS = "where status <> 'trial run'"
PLAIN_MODELS = ("stg_orders", "stg_payments", "order_payments", "orders", "revenue_daily", "customer_value")

COMMENT = one_of(*(append(name, "-- Checked against the ledger.", "{# A note. #}") for name in PLAIN_MODELS))


def mart(name: str, sql: str) -> Edit:
    return write(f"models/marts/{name}.sql", sql)


def amount(*expressions: str) -> Edit:
    """Change the amount where it enters the project, and keep its type."""
    return replace(
        "stg_orders", "    amount,", *(f"    ({e})::numeric(10,2) as amount," for e in expressions)
    )


def orders_where(*conditions: str) -> Edit:
    return replace("stg_orders", NO_TRIALS, *(f"{NO_TRIALS} and {condition}" for condition in conditions))


def customer_name(*expressions: str) -> Edit:
    return replace("customer_value", "c.name,", *(f"{expression} as name," for expression in expressions))


# Not in every project, where a gate that blocked on it would seem to have caught each edit.
CLOCK = replace("customer_value", "    k.region,", "    k.region, now() as loaded_at,")

# In these, the edited model keeps its rows, or has no table, and only its reader changes.
PAIRS = mart("pairs", "select id as a, id + 100 as b from {{ source('raw', 'customers') }}")
RATES = mart("rates", "select id, round(id / 2.0, 1) as rate, name from {{ source('raw', 'customers') }}")

KINDS = [
    Kind(REWRITE, "comment", [COMMENT]),
    Kind(REWRITE, "layout", [one_of(*(rewrite(m, lambda t: t.replace("    ", "\t")) for m in PLAIN_MODELS))]),
    Kind(REWRITE, "line-endings", [rewrite("stg_orders", lambda text: text.replace("\n", "\r\n"))]),
    Kind(REWRITE, "letter-case", [replace("revenue_daily", "count(*) as orders", "COUNT(*) AS Orders")]),
    Kind(
        REWRITE, "renamed-cte", [rewrite("customer_value", lambda text: text.replace("spending", "totals"))]
    ),
    Kind(REWRITE, "unused-cte", [rewrite("orders", lambda text: "with spare as (select 1)\n" + text)]),
    Kind(
        REWRITE,
        "extracted-cte",
        [rewrite("stg_payments", lambda text: f"with renamed as (\n{text})\nselect * from renamed\n")],
    ),
    Kind(
        REWRITE,
        "equal-filter",
        [replace("stg_orders", NO_TRIALS, "where not status = 'trial run'", NO_TRIALS + " and id > 0")],
    ),
    Kind(REWRITE, "equal-expression", [amount("amount * 2 - amount", "greatest(amount, 0)")]),
    Kind(REWRITE, "equal-aggregate", [replace("order_payments", "count(*)", "count(payment_id)", "sum(1)")]),
    Kind(
        REWRITE,
        "equal-under-a-contract",
        [replace("orders", "coalesce(p.paid, 0)", "case when p.paid is null then 0 else p.paid end")],
    ),
    Kind(REWRITE, "equal-by-day", [replace("revenue_daily", "count(*)", "count(order_id)")]),
    Kind(REWRITE, "equal-beside-the-clock", [customer_name("btrim(c.name)", "c.name || ''")], merged=[CLOCK]),
    Kind(REWRITE, "equal-above-the-clock", [amount("greatest(amount, 0)")], merged=[CLOCK]),
    Kind(
        REWRITE,
        "equal-join",
        [replace("customer_value", "left join {{ ref('countries') }}", "join {{ ref('countries') }}")],
    ),
    Kind(REWRITE, "needless-distinct", [replace("stg_payments", "select", "select distinct")]),
    Kind(REWRITE, "sorted-rows", [append("orders", "order by o.amount desc")]),
    Kind(
        REWRITE,
        "ephemeral-extracted",
        [
            write("models/staging/every_order.sql", "select * from {{ source('raw', 'orders') }}"),
            append("every_order", "{{ config(materialized='ephemeral') }}"),
            replace("stg_orders", "source('raw', 'orders')", "ref('every_order')"),
        ],
        needs_dbt1=True,
    ),
    Kind(HARMLESS, "moved-file", [move("customer_value", "models/marts/sales/customer_value.sql")]),
    Kind(DIFFERS, "all-values", [amount("amount * 100", "round(amount)", "amount * 0")]),
    Kind(DIFFERS, "one-cent", [amount("amount + case id when 7 then 0.01 else 0 end")]),
    Kind(DIFFERS, "one-row-lost", [orders_where("id <> 3", "id > 1")]),
    Kind(DIFFERS, "every-row-lost", [append("orders", "where false", "limit 0")]),
    Kind(DIFFERS, "one-row-twice", [rewrite("revenue_daily", lambda t: f"({t}) union all ({t} limit 1)\n")]),
    Kind(DIFFERS, "every-row-twice", [append("customer_value", "cross join generate_series(1, 2)")]),
    Kind(
        DIFFERS,
        "keys-swapped",
        [
            replace(
                "orders",
                "o.order_id,",
                "case when o.order_id < 3 then 3 - o.order_id else o.order_id end as order_id,",
            )
        ],
    ),
    Kind(DIFFERS, "null-to-empty", [replace("stg_orders", "    note,", "    coalesce(note, '') as note,")]),
    Kind(DIFFERS, "unseen-characters", [customer_name("c.name || ' '", "replace(c.name, ' ', chr(160))")]),
    Kind(DIFFERS, "last-digit-of-a-float", [replace("customer_value", "::float8", "::float8 * (1 + 1e-15)")]),
    Kind(
        DIFFERS, "one-microsecond", [replace("stg_orders", "updated_at", "updated_at + '1 us' as updated_at")]
    ),
    Kind(DIFFERS, "chance-added", [replace("customer_value", "::float8", "::float8 + random()")]),
    Kind(DIFFERS, "inner-join", [replace("customer_value", "left join spending", "join spending")]),
    Kind(DIFFERS, "inside-a-literal", [replace("stg_orders", "trial run", "trial  run", "Trial run")]),
    Kind(DIFFERS, "comment-swallows-a-line", [replace("stg_orders", "sales.\nwhere", "sales. where")]),
    Kind(DIFFERS, "intermediate-model", [replace("order_payments", "sum(paid)", "max(paid)", "-sum(paid)")]),
    Kind(DIFFERS, "column-added", [replace("revenue_daily", "count(*)", "max(amount) as largest, count(*)")]),
    Kind(DIFFERS, "column-removed", [replace("customer_value", "    k.region,\n", "")]),
    Kind(DIFFERS, "column-renamed", [replace("customer_value", "as vat", "as tax", 'as "Vat"')]),
    Kind(
        DIFFERS, "column-retyped", [replace("revenue_daily", "count(*)", "count(*)::int", "count(*)::text")]
    ),
    Kind(DIFFERS, "column-resized", [customer_name("c.name::varchar(20)")]),
    Kind(DIFFERS, "model-added", [PAIRS]),
    Kind(DIFFERS, "model-removed", [one_of(delete("order_export"), delete("payments_by_method"))]),
    Kind(DIFFERS, "model-renamed", [move("order_export", "models/marts/exported_orders.sql")]),
    Kind(
        DIFFERS,
        "columns-reordered-under-a-union",
        [replace("pairs", "id as a, id + 100 as b", "id + 100 as b, id as a")],
        merged=[
            PAIRS,
            mart("more_pairs", "select 0 as a, 0 as b union all select * from {{ ref('pairs') }}"),
        ],
    ),
    Kind(
        DIFFERS,
        "scale-under-a-cast",
        [replace("rates", "2.0, 1", "2.0, 2")],
        merged=[RATES, mart("rate_labels", "select id, rate::text as label from {{ ref('rates') }}")],
    ),
    Kind(
        DIFFERS,
        "collation-under-a-sort",
        [replace("rates", ", name", ', name collate "und-x-icu" as name')],
        merged=[RATES, mart("ranks", "select id, rank() over (order by name) from {{ ref('rates') }}")],
    ),
    Kind(
        DIFFERS,
        "ephemeral-column-under-a-whole-row",
        [replace("pairs", " as b", " as b, 1 as c")],
        merged=[
            PAIRS,
            append("pairs", "{{ config(materialized='ephemeral') }}"),
            mart("pair_documents", "select to_jsonb(p) as document from {{ ref('pairs') }} as p"),
        ],
        needs_dbt1=True,
    ),
    Kind(
        DIFFERS,
        "values-beside-the-clock",
        [replace("stamped", "id * 2", "id * 3")],
        merged=[
            mart(
                "stamped",
                "select id, id * 2 + 0 * extract(year from now()) as n from {{ source('raw', 'customers') }}",
            )
        ],
    ),
    Kind(
        DIFFERS, "fresh-rows-lost", [orders_where("(id < 1000 or id % 1000 < 9)")], needs_moving_sources=True
    ),
    Kind(
        DIFFERS,
        "fresh-rows-changed",
        [replace("revenue_daily", "count(*)", "count(*) + (min(order_id) > 1000)::int")],
        needs_moving_sources=True,
    ),
    Kind(FAILS, "syntax-error", [one_of(*(replace(name, "from", "form from") for name in PLAIN_MODELS))]),
    Kind(FAILS, "column-still-read", [replace("stg_orders", "    amount,", "    amount as total,", "")]),
    Kind(FAILS, "name-made-ambiguous", [replace("customer_value", "c.name,", "c.name, k.code as name,")]),
    Kind(FAILS, "fails-on-one-row", [replace("orders", "p.paid, 0)", "p.paid, 0) / (o.order_id - 5)")]),
    Kind(
        FAILS,
        "view-fails-only-when-read",
        [replace("stg_payments", "    method,", "    method || left('', 1 / (id - 5)) as method,")],
    ),
    Kind(FAILS, "parent-removed", [delete("order_payments")]),
    Kind(FAILS, "cycle", [append("stg_orders", "-- depends_on: {{ ref('orders') }}")]),
]
