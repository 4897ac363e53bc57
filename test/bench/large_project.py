"""The selection workload: a generated dbt project, and a pull request against it.

Each model has 20 documented columns, 3 tests and up to 3 parents, so 2,500 models make 10,000 nodes.
The pull request edits 1% of the models and one of the 200 macros.
"""

import json
import random
from pathlib import Path

MODELS_PER_FOLDER = 100
MACROS = 200

PROJECT = """\
name: large
profile: shop
models:
  large:
    +persist_docs: {relation: true, columns: true}
"""


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_model(root: Path, number: int, is_pr: bool, rng: random.Random, words: list[str]) -> None:
    domain, place = divmod(number, MODELS_PER_FOLDER)
    file = root / "models" / f"domain_{domain}" / f"m_{number}"
    columns = ["id"] + [f"{rng.choice(words)}_{k}" for k in range(19)]
    parents = {rng.randrange(number - place, number) for _ in range(3)} if place else set()
    body = ",\n".join(f"    coalesce(nullif({c}, ''), '{rng.choice(words)}') as {c}" for c in columns[2:])
    joins = (
        " natural join ".join(f"{{{{ ref('m_{parent}') }}}}" for parent in sorted(parents)) or "raw.events"
    )
    edit = "\nwhere id > 0" if is_pr and place == 60 else ""
    call = f"{{{{ clean_{rng.randrange(MACROS)}('{columns[1]}') }}}}"
    write(file.with_suffix(".sql"), f"select\n    id,\n    {call},\n{body}\nfrom {joins}{edit}\n")

    tests = [["unique", "not_null"], ["not_null"]] + [[]] * 18
    model = {
        "name": file.name,
        "description": " ".join(rng.choices(words, k=30)),
        "config": {"tags": [f"domain/{domain}"]},
        "columns": [
            {"name": column, "description": " ".join(rng.choices(words, k=12)), "data_tests": data_tests}
            for column, data_tests in zip(columns, tests, strict=True)
        ],
    }
    write(file.with_suffix(".yml"), json.dumps({"models": [model]}))


def write_project(root: Path, models: int, is_pr: bool) -> None:
    rng = random.Random(7)
    words = ["".join(rng.choices("etaoinshrdlucm", k=rng.randint(3, 9))) for _ in range(800)]
    functions = ["btrim" if is_pr else "trim"] + ["trim"] * (MACROS - 1)
    macros = (
        f"{{% macro clean_{i}(c) %}}{name}({{{{ c }}}}){{% endmacro %}}" for i, name in enumerate(functions)
    )
    write(root / "dbt_project.yml", PROJECT)
    write(root / "macros" / "clean.sql", "\n".join(macros))
    for number in range(models):
        write_model(root, number, is_pr, rng, words)
