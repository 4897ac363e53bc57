"""The workloads of the SQL analysis: a generated dbt project, and manifests of extreme shapes.

The project is in the style of dbt's own guide: import CTEs, then logic, then SELECT *. Each domain
stages 8 sources, and builds 17 models on them that join, aggregate, or merge and deduplicate.
Every join also reads the model `accounts`, so an edit to that reaches most of the project.
"""

import hashlib
import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.large_project import write
from harness.real_dbt import Json

MODELS_PER_DOMAIN = 25
SOURCES_PER_DOMAIN = 8
SOURCE_SCHEMA = "landing"
KEYS = ["id", "account_id", "happened_at"]
LABELS = ["status", "channel", "country", "currency", "category", "owner", "city", "plan"]
AMOUNTS = ["gross", "net", "tax", "fee", "discount", "quantity", "weight", "cost"]

PROJECT = "name: large\nprofile: shop\n"
MACRO = "{% macro from_cents(column) %}round({{ column }} / 100.0, 2){% endmacro %}"


@dataclass(frozen=True)
class Model:
    """It has the KEYS, and then these columns of text and of numbers."""

    name: str
    labels: Sequence[str]
    amounts: Sequence[str]
    sql: str


def select(columns: Sequence[str], rest: str) -> str:
    return "select\n        " + ",\n        ".join(columns) + f"\n    {rest}"


def with_ctes(**ctes: str) -> str:
    listed = ",\n\n".join(f"{name} as (\n    {sql}\n)" for name, sql in ctes.items())
    return f"with {listed}\n\nselect * from {list(ctes)[-1]}\n"


def imported(model: Model) -> str:
    return f"select * from {{{{ ref('{model.name}') }}}}"


def staging_model(name: str) -> Model:
    columns = [
        "id",
        "cast(account as bigint) as account_id",
        "created at time zone 'UTC' as happened_at",
        *(f"nullif(lower(trim(raw_{label})), '') as {label}" for label in LABELS),
        *(f"{{{{ from_cents('{amount}_cents') }}}} as {amount}" for amount in AMOUNTS),
    ]
    sql = with_ctes(
        source=f"select * from {{{{ source('{SOURCE_SCHEMA}', '{name}') }}}}",
        renamed=select(columns, "from source\n    where not is_deleted"),
    )
    return Model(name, LABELS, AMOUNTS, sql)


def joining_model(name: str, facts: Model, details: Model, accounts: Model, rng: random.Random) -> Model:
    labels, amounts = rng.sample(facts.labels, 6), rng.sample(facts.amounts, 6)
    label, amount = rng.choice(details.labels), rng.choice(details.amounts)
    new_labels = {
        f"{name}_{label}": f"coalesce(details.{label}, accounts.{rng.choice(LABELS)}, 'unknown')",
        f"{name}_size": f"case when facts.{amounts[0]} >= 1000 then 'large'"
        f" when facts.{amounts[0]} >= 100 then 'medium' else 'small' end",
    }
    new_amounts = {
        f"{name}_margin": f"(facts.{amounts[1]} - coalesce(details.{amount}, 0))"
        f" / nullif(facts.{amounts[2]}, 0)",
        f"{name}_running": f"sum(facts.{amounts[3]})"
        " over (partition by facts.account_id order by facts.happened_at)",
    }
    columns = [f"facts.{column}" for column in [*KEYS, *labels, *amounts]]
    columns += [f"{sql} as {column}" for column, sql in (new_labels | new_amounts).items()]
    joins = """from facts
    left join details on details.id = facts.id
    inner join accounts on accounts.id = facts.account_id
    where accounts.status in ('active', 'trial') and facts.happened_at >= '2020-01-01'"""
    sql = with_ctes(
        facts=imported(facts),
        details=imported(details),
        accounts=imported(accounts),
        joined=select(columns, joins),
    )
    return Model(name, [*labels, *new_labels], [*amounts, *new_amounts], sql)


def aggregating_model(name: str, facts: Model) -> Model:
    columns = [
        "min(id) as id",
        "account_id",
        "date_trunc('month', happened_at) as happened_at",
        *(f"max({label}) as {label}" for label in facts.labels),
        *(f"sum({amount}) as {amount}" for amount in facts.amounts),
        f"count(*) filter (where {facts.labels[0]} = 'closed') as {name}_closed",
    ]
    sql = with_ctes(facts=imported(facts), monthly=select(columns, "from facts\n    group by 2, 3"))
    return Model(name, facts.labels, [*facts.amounts, f"{name}_closed"], sql)


def merging_model(name: str, recent: Model, archived: Model) -> Model:
    labels, amounts = recent.labels[:8], recent.amounts[:8]
    columns = [*KEYS, *labels, *amounts]
    archived_columns = [*KEYS, *archived.labels[:8], *archived.amounts[:8]]
    recency = "row_number() over (partition by id order by happened_at desc) as recency"
    sql = with_ctes(
        recent=imported(recent),
        archived=imported(archived),
        merged=select(columns, "from recent\n    union all\n    ")
        + select(archived_columns, "from archived"),
        ranked=select(["*", recency], "from merged"),
        latest=select(columns, "from ranked\n    where recency = 1"),
    )
    return Model(name, labels, amounts, sql)


def generate_models(count: int) -> list[Model]:
    rng = random.Random(7)
    models = [staging_model("accounts")]
    for number in range(1, count):
        name, place = f"m{number}", number % MODELS_PER_DOMAIN
        if place < SOURCES_PER_DOMAIN:
            models.append(staging_model(name))
            continue
        first, second = rng.sample(models[-place:], 2)
        choices = [
            joining_model(name, first, second, models[0], rng),
            aggregating_model(name, first),
            merging_model(name, first, second),
        ]
        models += rng.choices(choices, weights=[3, 1, 1])
    return models


def write_project(root: Path, count: int) -> str:
    """Return the SQL that creates its sources."""
    models = generate_models(count)
    sources = [model.name for model in models if "source(" in model.sql]
    declared = {"sources": [{"name": SOURCE_SCHEMA, "tables": [{"name": name} for name in sources]}]}
    write(root / "dbt_project.yml", PROJECT)
    write(root / "macros" / "from_cents.sql", MACRO)
    write(root / "models" / "sources.yml", json.dumps(declared))
    for model in models:
        write(root / "models" / f"{model.name}.sql", model.sql)

    columns = ["id bigint", "account integer", "created timestamptz", "is_deleted boolean"]
    columns += [f"raw_{label} text" for label in LABELS] + [f"{amount}_cents bigint" for amount in AMOUNTS]
    tables = (f"CREATE TABLE {SOURCE_SCHEMA}.{name} ({', '.join(columns)});" for name in sources)
    return f"CREATE SCHEMA {SOURCE_SCHEMA};\n" + "\n".join(tables)


def checksum(code: str) -> Json:
    return {"name": "sha256", "checksum": hashlib.sha256(code.encode()).hexdigest()}


def edited(manifest: Json, names: Sequence[str], old: str, new: str) -> Json:
    """The manifest that dbt would compile after this replacement in the files of these models."""
    nodes = dict(manifest["nodes"])
    for unique_id in (f"model.large.{name}" for name in names):
        node = nodes[unique_id]
        code = {key: node[key].replace(old, new, 1) for key in ("raw_code", "compiled_code")}
        nodes[unique_id] = node | code | {"checksum": checksum(code["raw_code"])}
    return manifest | {"nodes": nodes, "metadata": manifest["metadata"] | {"invocation_id": "edited"}}


def chain_manifest(selects: Sequence[str]) -> Json:
    """Models m0, m1 and so on, in whose SQL {parent} is the one before."""
    nodes: dict[str, Mapping[str, Json]] = {}
    for number, sql in enumerate(selects):
        name, parent = f"m{number}", f"m{number - 1}"
        nodes[f"model.large.{name}"] = {
            "unique_id": f"model.large.{name}",
            "resource_type": "model",
            "package_name": "large",
            "name": name,
            "alias": name,
            "fqn": ["large", name],
            "database": "postgres",
            "schema": "analytics",
            "config": {"enabled": True, "materialized": "table"},
            "depends_on": {"nodes": [f"model.large.{parent}"] if number else [], "macros": []},
            "raw_code": sql.format(parent=f"{{{{ ref('{parent}') }}}}"),
            "compiled_code": sql.format(parent=f'"postgres"."analytics"."{parent}"'),
            "checksum": checksum(sql),
        }
    metadata = {
        "dbt_schema_version": "/manifest/v12.json",
        "dbt_version": "1.12",
        "adapter_type": "postgres",
    }
    return {"metadata": metadata, "nodes": nodes, "sources": {}, "macros": {}}


FIRST_SELECT = "select 1 as id, 100 as amount"


def reading_twice(relation: str) -> str:
    return f"select a.id, a.amount + b.amount as amount from {relation} a join {relation} b on a.id < b.id"


def plain_chain(length: int) -> Json:
    step = "select id, amount + 1 as amount from {parent} where id > 0"
    return chain_manifest([FIRST_SELECT] + [step] * (length - 1))


def doubling_chain(length: int) -> Json:
    return chain_manifest([FIRST_SELECT] + [reading_twice("{parent}")] * (length - 1))


def doubling_ctes(length: int) -> Json:
    """Written out in full, its SQL would double with each CTE."""
    ctes = {f"c{number}": reading_twice(f"c{number - 1}") for number in range(1, length)}
    return chain_manifest([with_ctes(c0=FIRST_SELECT, **ctes)])
