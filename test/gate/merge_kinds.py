"""Pull requests for one node, as a product: each way to materialize it, by each change to it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from json import dumps
from pathlib import Path

from gate.files import Files
from gate.shop import LAST_MONTH

# More rows than a stand-in takes, so that the oldest are in production alone.
FIRST_LOAD = """
CREATE SCHEMA raw;
CREATE TABLE raw.items AS
    SELECT id, 'item ' || id AS name, (id / 7.0)::numeric(10,2) AS amount, id % 50 AS stock,
           CASE id WHEN 4 THEN 'none' WHEN 5 THEN NULL ELSE id::text END AS code,
           :'last_month'::timestamp + id * interval '1 minute' AS updated_at
    FROM generate_series(1, 1100) AS id;
""".replace(":'last_month'", f"'{LAST_MONTH}'")

# After the deploy the source loses some rows, mends others, and gains a few.
NEXT_LOAD = """
DELETE FROM raw.items WHERE id <= 3;
UPDATE raw.items SET code = id WHERE id IN (4, 5);
INSERT INTO raw.items SELECT 2000 + n, 'new', n, n, n, current_date - 1 FROM generate_series(1, 5) AS n;
"""

OUTSIDE_VIEW = "CREATE SCHEMA bi; CREATE VIEW bi.board AS SELECT id, name, stock FROM analytics.subject"


@dataclass(frozen=True)
class Column:
    type: str
    sql: str
    # What a seed has in its first row.
    value: str


COLUMNS = {
    "id": Column("integer", "id", "1"),
    "name": Column("text", "name", "first"),
    "amount": Column("numeric(10,2)", "amount", "1.25"),
    "stock": Column("integer", "stock", "3"),
    "code": Column("text", "code", "7"),
    "updated_at": Column("timestamp", "updated_at", "2020-01-01 00:00:00"),
}

SOURCE = "{{ source('raw', 'items') }}"
NEW_ROWS = "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
KEYED = {"materialized": "incremental", "unique_key": "id"}


@dataclass(frozen=True)
class Subject:
    """The node that the pull request changes."""

    config: dict[str, object]
    filter: str = ""
    columns: dict[str, Column] = field(default_factory=lambda: COLUMNS)
    constraints: list[dict[str, object]] = field(default_factory=list)
    tests: list[dict[str, object]] = field(default_factory=list)

    @property
    def materialization(self) -> str:
        return str(self.config["materialized"])

    def configured(self, **settings: object) -> "Subject":
        return replace(self, config=self.config | settings)

    def with_columns(self, **changes: Column | None) -> "Subject":
        return replace(self, columns={name: c for name, c in (self.columns | changes).items() if c})

    @property
    def files(self) -> Files:
        kind = self.materialization if self.materialization in ("seed", "snapshot") else "model"
        properties: dict[str, object] = {"name": "subject", "data_tests": self.tests}
        if self.constraints:
            columns = [{"name": name, "data_type": column.type} for name, column in self.columns.items()]
            properties |= {"columns": columns, "constraints": self.constraints}
        project = {"name": "merges", "profile": "shop", "models": {"+materialized": "table"}}
        project["seeds"] = {"+column_types": {name: column.type for name, column in self.columns.items()}}
        settings = ", ".join(f"{key}={value!r}" for key, value in self.config.items())
        select = ", ".join(f"{column.sql}::{column.type} as {name}" for name, column in self.columns.items())
        code = f"{{{{ config({settings}) }}}} select {select} from {SOURCE} {self.filter}"
        values = ",".join(column.value for column in self.columns.values())
        subject = {
            "model": {"models/subject.sql": code},
            "snapshot": {"snapshots/subject.sql": f"{{% snapshot subject %}} {code} {{% endsnapshot %}}"},
            "seed": {"seeds/subject.csv": f"{','.join(self.columns)}\n{values}\n"},
        }[kind]
        source = {"name": "raw", "tables": [{"name": "items"}]}
        described = {f"{kind}s": [properties]} if self.tests or self.constraints else {}
        return subject | {
            "dbt_project.yml": dumps(project),
            "profiles.yml": Path(__file__).with_name("project").joinpath("profiles.yml").read_text(),
            "models/properties.yml": dumps({"sources": [source], **described}),
            "models/ids.sql": "{{ config(materialized='view') }} select id from {{ ref('subject') }}",
        }


SNAPSHOT: dict[str, object] = {"materialized": "snapshot", "unique_key": "id"}
MICROBATCH: dict[str, object] = {
    "incremental_strategy": "microbatch",
    "event_time": "updated_at",
    "batch_size": "month",
    "begin": str(LAST_MONTH),
}

BASES = {
    "table": Subject({"materialized": "table"}),
    "view": Subject({"materialized": "view"}),
    "materialized-view": Subject({"materialized": "materialized_view"}),
    "seed": Subject({"materialized": "seed"}),
    "never-refreshed": Subject({"materialized": "incremental", "full_refresh": False}, NEW_ROWS),
    "microbatch": Subject({**KEYED, **MICROBATCH}),
    "checking-snapshot": Subject(SNAPSHOT | {"strategy": "check", "check_cols": "all"}),
    "timed-snapshot": Subject(SNAPSHOT | {"strategy": "timestamp", "updated_at": "updated_at"}),
} | {
    f"{name}-{choice.split('_')[0]}": subject.configured(on_schema_change=choice)
    for name, subject in {
        "keyed": Subject({**KEYED}),
        "appending": Subject({"materialized": "incremental"}, NEW_ROWS),
    }.items()
    for choice in ("ignore", "fail", "append_new_columns", "sync_all_columns")
}

# A change gives None for a subject that it does not apply to.
Change = Callable[[Subject], Subject | None]


def retype(name: str, type_name: str) -> Change:
    return lambda subject: subject.with_columns(**{name: replace(COLUMNS[name], type=type_name)})


def only_for(materializations: str, change: Change) -> Change:
    return lambda subject: change(subject) if subject.materialization in materializations.split() else None


def constrain(**constraint: object) -> Change:
    def change(subject: Subject) -> Subject | None:
        allows_contract = subject.config.get("on_schema_change") in ("fail", "append_new_columns")
        if subject.materialization != "table" and not allows_contract:
            return None
        return replace(subject.configured(contract={"enforced": True}), constraints=[constraint])

    return change


def turn_into(other: Subject) -> Change:
    return lambda subject: None if subject.materialization == other.materialization else other


def with_test(column: str) -> Callable[[Subject], Subject]:
    return lambda subject: replace(subject, tests=[{"not_null": {"arguments": {"column_name": column}}}])


def add_column(subject: Subject) -> Subject:
    return subject.with_columns(twice=Column("integer", "(stock * 2)", "6"))


def without_key(subject: Subject) -> Subject | None:
    config = {key: value for key, value in subject.config.items() if key != "unique_key"}
    return None if config == subject.config else replace(subject, config=config)


STORED = "table incremental materialized_view snapshot"

CHANGES: dict[str, Change] = {
    "column-added": add_column,
    "tested-column-added": lambda subject: with_test("twice")(add_column(subject)),
    "column-removed": lambda subject: subject.with_columns(amount=None),
    "read-column-removed": lambda subject: subject.with_columns(name=None),
    "column-renamed": lambda subject: subject.with_columns(amount=None, price=COLUMNS["amount"]),
    "columns-reordered": lambda subject: replace(subject, columns=dict(reversed(subject.columns.items()))),
    "values-changed": lambda subject: subject.with_columns(name=Column("text", "upper(name)", "FIRST")),
    "read-column-widened": retype("stock", "bigint"),
    "scale-widened": retype("amount", "numeric(14,4)"),
    "number-to-text": retype("amount", "text"),
    "text-to-number": retype("code", "integer"),
    "old-rows-tested": lambda subject: with_test("code")(
        subject.with_columns(name=Column("text", "(name || '')", "a"))
    ),
    "other-key": only_for(
        "incremental snapshot", lambda subject: subject.configured(unique_key=["id", "name"])
    ),
    "key-removed": only_for("incremental", without_key),
    "named-key": constrain(type="primary_key", name="subject_key", columns=["id"]),
    "unnamed-key": constrain(type="primary_key", columns=["id"]),
    "check": constrain(type="check", name="subject_check", expression="stock >= 0"),
    "index": only_for(STORED, lambda subject: subject.configured(indexes=[{"columns": ["id"]}])),
    "named-index": only_for(
        STORED, lambda subject: subject.configured(post_hook="create index by_id on {{ this }} (id)")
    ),
    **{
        f"to-{name}": turn_into(BASES[name])
        for name in ("table", "view", "materialized-view", "seed", "keyed-ignore", "checking-snapshot")
    },
    "to-appender": turn_into(Subject({"materialized": "incremental"})),
}


@dataclass(frozen=True)
class MergeKind:
    base: str
    change: str
    subject: Subject

    @property
    def name(self) -> str:
        return f"{self.base}/{self.change}"


MERGE_KINDS = {
    kind.name: kind
    for base, subject in BASES.items()
    for name, change in CHANGES.items()
    if (changed := change(subject))
    for kind in [MergeKind(base, name, changed)]
}
