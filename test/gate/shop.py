"""Random variants of the project in project/, with their source data."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from string import Template

from gate.files import Files, delete, edited, replace, rewrite

TEMPLATE = Path(__file__).with_name("project")

# A microbatch model is built up to the present, so the data must lie near it.
TODAY = datetime.now(UTC).date()
THIS_MONTH = TODAY.replace(day=1)
LAST_MONTH = (THIS_MONTH - timedelta(days=1)).replace(day=1)

CHOICES = {
    "payments_materialization": ["view", "table"],
    "intermediate_materialization": ["ephemeral", "view", "table"],
    "revenue_materialization": ["table", "materialized_view"],
    "marts_schema": ["null", "marts"],
    "incremental_strategy": ["delete+insert", "merge"],
    "customer_meta": ["{owner: sales}", "{owner: sales, dbt_state: {key: [customer_id]}}"],
}

# On PostgreSQL 15, dbt 2 can neither run a microbatch or an ephemeral model, nor list a parent's columns.
FOR_DBT2 = [
    delete("page_visits"),
    rewrite("dbt_project.yml", lambda text: text.replace("ephemeral", "view")),
    replace(
        "utils",
        "adapter.get_columns_in_relation(relation) | map(attribute='name')",
        "(run_query('table ' ~ relation ~ ' limit 0').column_names if load_relation(relation) else [])",
    ),
]

FIRST_LOAD = """
CREATE SCHEMA raw;
CREATE FUNCTION raw.pick(VARIADIC choices text[]) RETURNS text
    RETURN choices[1 + floor(random() * cardinality(choices))];
CREATE TABLE raw.customers AS
    SELECT id, raw.pick('Shop ', 'shop ', 'Store ') || id AS name,
           raw.pick('DE', 'FR', 'JP', 'US') AS country, raw.pick('gold', 'plain') AS tier
    FROM generate_series(1, 40) AS id;
CREATE TABLE raw.orders AS
    SELECT id, 1 + floor(random() * 36)::int AS customer_id, :'today'::date - 5 - id % 40 AS ordered_on,
           raw.pick('placed', 'shipped', 'shipped', 'returned', 'trial run') AS status,
           (1 + random() * 99)::numeric(10,2) AS amount, raw.pick('gift', 'rush', NULL) AS note,
           :'today'::timestamp - (5 + id % 40) * interval '1 day' AS updated_at
    FROM generate_series(1, 300) AS id;
UPDATE raw.orders SET status = 'shipped' WHERE id <= 10;
CREATE TABLE raw.payments AS
    SELECT id, 1 + floor(random() * 280)::int AS order_id, raw.pick('card', 'cash', 'voucher') AS method,
           1 + floor(random() * 5000)::int AS cents
    FROM generate_series(1, 400) AS id;
CREATE TABLE raw.visits AS
    SELECT id, start + (:'today'::timestamptz - interval '1 hour' - start) * id / 200 AS visited_at,
           raw.pick('home', 'cart') AS page, 1 + floor(random() * 90)::int AS seconds
    FROM generate_series(1, 200) AS id, CAST(:'last_month' AS timestamptz) AS start;
CREATE VIEW raw.orders_copy AS TABLE raw.orders;
CREATE VIEW raw.orders_v2 AS SELECT * FROM raw.orders WHERE id % 50 <> 1;
"""

# Fresh rows, rows that arrive late, and updates: all of which the project's incremental models pick up.
NEXT_LOAD = """
INSERT INTO raw.customers SELECT max(id) + 1, 'Shop ' || max(id) + 1, 'JP', 'plain' FROM raw.customers;
UPDATE raw.customers SET tier = 'tier ' || :load WHERE id % 9 = :load;
INSERT INTO raw.orders
    SELECT :load * 1000 + n, n, :'today'::date - 5 + :load - CASE WHEN n <= 3 THEN 10 ELSE 0 END, 'placed',
           (1 + random() * 99)::numeric(10,2), NULL,
           :'today'::timestamp - (5 - :load + CASE WHEN n <= 3 THEN 10 ELSE 0 END) * interval '1 day'
    FROM generate_series(1, 12) AS n;
UPDATE raw.orders SET amount = amount + 1, updated_at = :'today'::timestamp - (5 - :load) * interval '1 day'
    WHERE id % 30 = :load;
INSERT INTO raw.payments
    SELECT :load * 1000 + n, :load * 1000 + n, 'card', 100 * n FROM generate_series(1, 9) AS n;
INSERT INTO raw.visits
    VALUES (:load * 1000, :'today'::timestamptz - (60 - :load) * interval '1 minute', 'home', 5),
           (:load * 1000 + 1, :'last_month'::timestamptz + interval '1 day', 'cart', 7);
"""


@dataclass(frozen=True)
class Shop:
    seed: int
    on_dbt2: bool

    @property
    def files(self) -> Files:
        rng = Random(self.seed)
        settings = {name: rng.choice(choices) for name, choices in CHOICES.items()}
        files = {
            path.relative_to(TEMPLATE).as_posix(): Template(path.read_text()).substitute(
                settings, last_month=LAST_MONTH
            )
            for path in sorted(TEMPLATE.rglob("*"))
            if path.is_file()
        }
        return edited(files, FOR_DBT2, "") if self.on_dbt2 else files

    @property
    def deployed_loads(self) -> int:
        """Prod was deployed after each, so with two its incremental models and snapshot have a past."""
        return 1 + self.seed % 2

    def load(self, number: int) -> str:
        """The psql script of a load of the sources. The first has the number 0, and the last at most 4."""
        return (
            f"\\set today {TODAY}\n\\set last_month {LAST_MONTH}\n\\set load {number}\n"
            f"SET timezone = 'UTC'; SELECT setseed({Random(f'{self.seed} {number}').random()});\n"
            + (NEXT_LOAD if number else FIRST_LOAD)
        )
