"""Random dbt projects, and random edits to them."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

FOLDERS = ["", "staging", "staging/app", "marts", "marts/finance"]
TAGS = ["daily", "hourly", "layer/mart", "pii"]
TYPES = ["int", "INT", "bigint", "text", "varchar(10)", "varchar(20)"]
MATERIALIZATIONS = ["view", "table", "incremental", "ephemeral"]
CONFIGS: dict[str, list[Any]] = {
    "materialized": MATERIALIZATIONS,
    "tags": [[tag] for tag in TAGS],
    "meta": [{"owner": "a"}, {"owner": "b", "tier": 1}],
    "schema": ["extra", "other"],
    "persist_docs": [{"relation": True}, {"columns": True}],
    "unique_key": ["id", ["id", "a"]],
    "full_refresh": [True, False],
    "post_hook": ["select 1", "select 2"],
}
MACRO_COUNT = 5

Yaml = dict[str, Any]


@dataclass
class Model:
    name: str
    folder: str
    parents: list[str]  # each a call of ref() or source()
    macro: int | None
    comment: str = ""
    call_config: Yaml = field(default_factory=dict)
    yaml_config: Yaml = field(default_factory=dict)
    properties: Yaml = field(default_factory=dict)
    columns: dict[str, Yaml] = field(default_factory=dict)


@dataclass
class Project:
    rng: Random
    models: list[Model] = field(default_factory=list)
    macros: list[tuple[int, int | None]] = field(default_factory=list)  # a constant, and a callee
    sources: dict[str, Yaml] = field(default_factory=dict)
    seeds: dict[str, int] = field(default_factory=dict)
    snapshots: dict[str, str] = field(default_factory=dict)
    singular_tests: dict[str, list[str]] = field(default_factory=dict)
    unit_tests: dict[str, Yaml] = field(default_factory=dict)
    exposures: dict[str, Yaml] = field(default_factory=dict)
    folder_configs: dict[str, Yaml] = field(default_factory=dict)
    selectors: list[Yaml] = field(default_factory=list)
    names_given: int = 0

    def new_name(self, *prefixes: str) -> str:
        self.names_given += 1
        return f"{self.rng.choice(prefixes)}_{self.names_given}"

    def refs(self, most: int) -> list[str]:
        calls = [f"ref('{name}')" for name in [*(m.name for m in self.models), *self.seeds, *self.snapshots]]
        return self.rng.sample(calls, self.rng.randint(1, min(most, len(calls))))

    def any_model(self) -> Model:
        return self.rng.choice(self.models)

    def toggle(self, members: Yaml, choices: dict[str, list[Any]]) -> None:
        key = self.rng.choice(list(choices))
        if key in members and self.rng.random() < 0.4:
            del members[key]
        else:
            members[key] = self.rng.choice(choices[key])

    # Each edit_ and add_ method is one thing that a pull request may do.

    def add_model(self) -> None:
        rng = self.rng
        sources = [f"source('app', '{rng.choice(list(self.sources))}')"] * (rng.random() < 0.3)
        macro = rng.choice([None, None, rng.randrange(MACRO_COUNT)])
        model = Model(self.new_name("stg", "fct", "dim"), rng.choice(FOLDERS), self.refs(3) + sources, macro)
        model.columns = {name: {"data_type": rng.choice(TYPES)} for name in ("id", "a", "b")}
        if rng.random() < 0.15:
            model.properties = {"latest_version": 1, "versions": [{"v": 1}, {"v": 2}]}
        if rng.random() < 0.3:
            model.yaml_config = {"materialized": "table", "contract": {"enforced": True}}
        self.models.append(model)

    def add_source(self) -> None:
        self.sources[self.new_name("raw")] = {}

    def add_seed(self) -> None:
        self.seeds[self.new_name("codes")] = 1

    def add_snapshot(self) -> None:
        self.snapshots[self.new_name("history")] = self.refs(1)[0]

    def add_singular_test(self) -> None:
        self.singular_tests[self.new_name("assert")] = self.refs(3)

    def add_unit_test(self) -> None:
        self.unit_tests[self.new_name("unit")] = {
            "model": self.any_model().name,
            "given": [],
            "expect": {"rows": []},
        }

    def add_exposure(self) -> None:
        exposure = {"type": "dashboard", "owner": {"name": "a"}, "depends_on": self.refs(2)}
        self.exposures[self.new_name("board")] = exposure

    def edit_body(self) -> None:
        self.any_model().comment += "-- edited\n"

    def edit_folder(self) -> None:
        self.any_model().folder = self.rng.choice(FOLDERS)

    def edit_call_config(self) -> None:
        self.toggle(self.any_model().call_config, CONFIGS)

    def edit_yaml_config(self) -> None:
        self.toggle(self.any_model().yaml_config, CONFIGS | {"contract": [{"enforced": True}]})

    def edit_folder_config(self) -> None:
        self.toggle(self.folder_configs.setdefault(self.rng.choice(["staging", "marts"]), {}), CONFIGS)

    def edit_property(self) -> None:
        model = self.any_model()
        choices: dict[str, list[Any]] = {
            "description": ["one", "two"],
            "deprecation_date": ["2020-01-01", "2099-01-01"],
            "constraints": [
                [{"type": "unique", "columns": ["id"]}],
                [{"type": "check", "expression": "id > 0"}],
            ],
        }
        self.toggle(
            model.properties, choices | ({"latest_version": [1, 2]} if "versions" in model.properties else {})
        )

    def edit_column(self) -> None:
        columns = self.any_model().columns
        name = self.rng.choice(["a", "b", "c"])
        if name in columns and self.rng.random() < 0.2:
            del columns[name]
            return
        choices: dict[str, list[Any]] = {
            "description": ["one", "two"],
            "constraints": [[{"type": "not_null"}]],
        }
        self.toggle(columns.setdefault(name, {"data_type": "text"}), choices)
        columns[name]["data_type"] = self.rng.choice([columns[name]["data_type"], *TYPES])

    def edit_tests(self) -> None:
        config: Yaml = {}
        self.toggle(
            config, {"severity": ["warn", "error"], "where": ["id > 0"], "tags": [["pii"]], "limit": [5]}
        )
        tests = [
            "unique",
            {"not_null": {"config": config}},
            {"relationships": {"to": self.refs(1)[0], "field": "id"}},
        ]
        self.any_model().columns["id"]["data_tests"] = self.rng.sample(tests, self.rng.randint(0, 3))

    def edit_macro(self) -> None:
        number = self.rng.randrange(MACRO_COUNT)
        self.macros[number] = (self.rng.randrange(100), self.rng.choice([None, *range(number)]))

    def edit_source(self) -> None:
        choices: dict[str, list[Any]] = {
            "identifier": ["x", "y"],
            "description": ["one"],
            "quoting": [{"identifier": False}],
            "external": [{"location": "s3"}],
        }
        self.toggle(self.rng.choice(list(self.sources.values())), choices)

    def edit_seed(self) -> None:
        self.seeds[self.rng.choice(list(self.seeds))] += 1

    def edit_unit_test(self) -> None:
        choices: dict[str, list[Any]] = {"description": ["one"], "overrides": [{"vars": {"a": 1}}]}
        self.toggle(self.rng.choice(list(self.unit_tests.values())), choices)

    def edit_exposure(self) -> None:
        choices: dict[str, list[Any]] = {
            "maturity": ["low", "high"],
            "url": ["u"],
            "depends_on": [self.refs(2)],
        }
        self.toggle(self.rng.choice(list(self.exposures.values())), choices)

    def edit_by_deleting(self) -> None:
        model = self.any_model()
        others = [m for m in self.models if m is not model]
        users = [others, self.snapshots, self.singular_tests, self.unit_tests, self.exposures]
        if f"'{model.name}'" not in str(users):
            self.models = others

    def edit(self, count: int) -> None:
        edits = [name for name in dir(self) if name.startswith(("edit_", "add_"))]
        for name in self.rng.choices(
            edits, [3 if name.startswith("edit_") else 1 for name in edits], k=count
        ):
            getattr(self, name)()


def random_project(rng: Random) -> Project:
    project = Project(rng, macros=[(0, number - 1 if number % 3 else None) for number in range(MACRO_COUNT)])
    for add in [project.add_source, project.add_seed] * 2 + [project.add_model] * rng.randint(6, 14):
        add()
    for add in [project.add_snapshot, project.add_singular_test, project.add_unit_test, project.add_exposure]:
        add()
    for _ in range(8):
        project.edit_tests()
    project.edit(30)
    return project


def select_from(calls: list[str]) -> str:
    return "select 1 as id from " + ", ".join(f"{{{{ {call} }}}}" for call in calls) + "\n"


def model_files(model: Model) -> dict[str, str]:
    # dbt refuses an incremental model with a contract unless it says what to do about new columns.
    config = {"on_schema_change": "fail"} if "contract" in model.yaml_config else {}
    call = ", ".join(f"{key}={value!r}" for key, value in model.call_config.items())
    code = (f"{{{{ config({call}) }}}}\n" if call else "") + model.comment + select_from(model.parents)
    code += "" if model.macro is None else f"where {{{{ macro_{model.macro}() }}}} > 0\n"
    columns = [{"name": name, **column} for name, column in model.columns.items()]
    entry = {"name": model.name, "config": model.yaml_config | config, "columns": columns, **model.properties}
    path = Path("models", model.folder, model.name)
    suffixes = [f"_v{version['v']}" for version in model.properties.get("versions", [])] or [""]
    return {f"{path}.yml": json.dumps({"models": [entry]})} | {
        f"{path}{suffix}.sql": code for suffix in suffixes
    }


def write_project(project: Project, root: Path) -> Path:
    def named(entries: dict[str, Yaml]) -> list[Yaml]:
        return [{"name": name, **entry} for name, entry in entries.items()]

    folders = {
        folder: {f"+{k}": v for k, v in config.items()} for folder, config in project.folder_configs.items()
    }
    files = {
        "dbt_project.yml": json.dumps({"name": "random", "profile": "shop", "models": {"random": folders}}),
        "selectors.yml": json.dumps({"selectors": project.selectors}),
        "models/others.yml": json.dumps(
            {
                "sources": [{"name": "app", "schema": "raw", "tables": named(project.sources)}],
                "unit_tests": named(project.unit_tests),
                "exposures": named(project.exposures),
            }
        ),
    }
    for model in project.models:
        files |= model_files(model)
    for number, (constant, callee) in enumerate(project.macros):
        body = str(constant) + ("" if callee is None else f" + {{{{ macro_{callee}() }}}}")
        files[f"macros/macro_{number}.sql"] = f"{{% macro macro_{number}() %}}{body}{{% endmacro %}}"
    for name, rows in project.seeds.items():
        files[f"seeds/{name}.csv"] = "id\n" + "1\n" * rows
    for name, parent in project.snapshots.items():
        config = "{{ config(target_schema='history', unique_key='id', strategy='check', check_cols='all') }}"
        files[f"snapshots/{name}.sql"] = (
            f"{{% snapshot {name} %}}{config}{select_from([parent])}{{% endsnapshot %}}"
        )
    for name, parents in project.singular_tests.items():
        files[f"tests/{name}.sql"] = select_from(parents)

    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return root
