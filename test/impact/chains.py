"""Seeded chains of models with one edit, their manifests, and the SQL that builds them."""

import json
import math
import re
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal

from impact.edits import EDITS, HARMLESS_EDITS, Model
from impact.steps import Writer, random_step

Side = Literal["prod", "ci"]

# Creates the schema raw, and drops prod and ci.
TABLES = (Path(__file__).parent / "tables.sql").read_text()

RAW_TABLES = {"raw.t": 8.0, "raw.u": 5.0}
MOST_ROWS = 200
MOST_JOINED_ROWS = 30
REF = re.compile(r"@(\w+)")


@dataclass(frozen=True)
class Chain:
    """Each side maps a model's name to its SQL, parents first. In the SQL, @name is a ref."""

    seed: int
    prod: dict[str, str]
    ci: dict[str, str]
    edited: str
    edit: str
    is_harmless: bool

    def models(self, side: Side) -> dict[str, str]:
        return self.prod if side == "prod" else self.ci

    def schema(self, side: Side, name: str) -> Side:
        """Where a build puts the model. As under --defer, those before the edit are only in prod."""
        names = list(self.prod)
        return side if names.index(name) >= names.index(self.edited) else "prod"

    def compiled(self, side: Side, name: str) -> str:
        return REF.sub(lambda ref: f'"{self.schema(side, ref[1])}"."{ref[1]}"', self.models(side)[name])

    def manifest(self, side: Side, database: str) -> str:
        nodes = {
            f"model.p.{name}": {
                "unique_id": f"model.p.{name}", "resource_type": "model", "package_name": "p", "name": name,
                "fqn": ["p", name], "language": "sql", "database": database, "schema": side, "alias": name,
                "raw_code": REF.sub(r"{{ ref('\1') }}", sql), "compiled_code": self.compiled(side, name),
                "config": {"materialized": "table"},
                "depends_on": {"nodes": sorted({f"model.p.{parent}" for parent in REF.findall(sql)})},
            }
            for name, sql in self.models(side).items()
        }  # fmt: skip
        metadata = {
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "dbt_version": "1.12.8",
            "project_name": "p", "adapter_type": "postgres", "invocation_id": side,
        }  # fmt: skip
        return json.dumps({"metadata": metadata, "nodes": nodes})

    def builds(self, side: Side) -> dict[str, str]:
        """A statement for each model that the side builds. One of ci's may fail: the edit may break it."""
        return {
            name: f"CREATE TABLE {side}.{name} AS {self.compiled(side, name)}"
            for name in self.prod
            if self.schema(side, name) == side
        }


def writer_for(random: Random, row_counts: dict[str, float]) -> Writer:
    return Writer(random, [name for name, rows in row_counts.items() if rows <= MOST_JOINED_ROWS])


def random_model(write: Writer, parent: str, rows: float) -> tuple[Model, float]:
    while True:
        steps = [random_step(write) for _ in range(write.random.randint(1, 3))]
        if rows * math.prod(max(1, step.growth) for step in steps) <= MOST_ROWS:
            model = Model(parent, steps, uses_ctes=write.random.random() < 0.6)
            return model, rows * math.prod(step.growth for step in steps)


def make_chain(seed: int) -> Chain:
    """The same seed always gives the same chain."""
    random = Random(seed)
    row_counts = dict(RAW_TABLES)
    models: dict[str, tuple[Model, Writer]] = {}
    parent = "raw.t"
    for number in range(random.randint(2, 4)):
        write = writer_for(random, row_counts)
        model, row_counts[f"@m{number}"] = random_model(write, parent, row_counts[parent])
        models[f"m{number}"] = model, write
        parent = f"@m{number}" if random.random() < 0.85 else random.choice(list(row_counts))

    prod = {name: model.sql() for name, (model, _) in models.items()}
    while True:
        name, edit = random.choice(list(models)[:-1]), random.choice(EDITS)
        model = deepcopy(models[name][0])
        edit(model, models[name][1])
        if model.sql() != prod[name]:
            return Chain(seed, prod, prod | {name: model.sql()}, name, edit.__name__, edit in HARMLESS_EDITS)
