"""Random selectors for a random project."""

from typing import Any

from harness.real_dbt import Query
from live.project import FOLDERS, MATERIALIZATIONS, TAGS, Project

MODES = ["eager", "cautious", "buildable", "empty"]
TYPES = ["model", "seed", "snapshot", "test", "unit_test", "source", "exposure"]
SUBSELECTORS = ["body", "configs", "relation", "persisted_descriptions", "macros", "contract"]
STATES = ["new", "old", "unmodified", *["modified"] * 5, *(f"modified.{name}" for name in SUBSELECTORS)]
OPERATORS: list[dict[str, Any]] = [
    {},
    {"children": True},
    {"parents": True, "parents_depth": 1},
    {"childrens_parents": True},
]


def method_and_value(project: Project, with_references: bool) -> tuple[str, str]:
    rng = project.rng
    model = project.any_model()
    folder = rng.choice(FOLDERS[1:])
    dotted = folder.replace("/", ".")
    values = {
        "state": STATES,
        "fqn": [
            model.name,
            f"{model.name}.v2",
            f"{model.name[:3]}_*",
            "*_1*",
            "random",
            f"random.*.{model.name}",
            dotted,
            f"{dotted}.*",
        ],
        "path": [f"models/{folder}", "models/*/*.sql", "models/**/fct_*.yml", "seeds", "models/others.yml"],
        "file": [f"{model.name}.sql", model.name, "stg_*"],
        "tag": [*TAGS, "*ly"],
        "config.materialized": MATERIALIZATIONS,
        "config.meta.owner": ["a", "b"],
        "config.unique_key": ["id", "a"],
        "config.severity": ["warn", "ERROR"],
        "config.full_refresh": ["true", "False"],
        "source": ["app", f"app.{rng.choice(list(project.sources))}", "*"],
        "exposure": ["*", rng.choice(list(project.exposures))],
        "unit_test": ["*"],
        "resource_type": TYPES,
        "test_type": ["generic", "singular", "data", "unit"],
        "test_name": ["unique", "not_*"],
        "version": ["latest", "old", "prerelease", "none"],
        "package": ["random"],
    } | ({"selector": [entry["name"] for entry in project.selectors]} if with_references else {})
    method = rng.choice([*values, *["state"] * 12, "fqn", "fqn"])
    return method, rng.choice(values[method])


def term(project: Project, with_references: bool) -> str:
    rng = project.rng
    method, value = method_and_value(project, with_references)
    text = value if method == "fqn" and rng.random() < 0.8 else f"{method}:{value}"
    if rng.random() < 0.07:
        return "@" + text
    return rng.choice(["", "", "", "+", "1+", "2+"]) + text + rng.choice(["", "", "+", "+", "+1", "+2"])


def expression(project: Project, with_references: bool) -> str:
    counts = [project.rng.choice([1, 1, 1, 2]) for _ in range(project.rng.choice([1, 1, 2, 3]))]
    return " ".join(",".join(term(project, with_references) for _ in range(count)) for count in counts)


def definition(project: Project, depth: int = 0) -> dict[str, Any]:
    rng = project.rng
    if depth < 2 and rng.random() < 0.7:
        operands = [definition(project, depth + 1) for _ in range(rng.randint(1, 3))]
        exclusion = [{"exclude": [definition(project, 2)]}] * (rng.random() < 0.4)
        return {rng.choice(["union", "union", "intersection"]): operands + exclusion}
    method, value = method_and_value(project, False)
    operator = rng.choice(OPERATORS)
    mode = rng.choice([{}, {}, {"indirect_selection": rng.choice(MODES)}])
    return {"method": method, "value": value, **operator, **mode}


def random_query(project: Project, minor_release: int) -> Query:
    """Leave out what dbt itself has changed since that release, which docs/selection.md lists."""
    rng = project.rng
    with_references = minor_release >= 12
    modes = [mode for mode in MODES if mode != "empty" or minor_release > 8]
    return {
        "selector": expression(project, with_references),
        "exclude": expression(project, with_references) if rng.random() < 0.25 else None,
        "resource_types": rng.sample(TYPES, 2) if rng.random() < 0.15 else None,
        "indirect_selection": rng.choice(modes),
    }
