"""dbt_state_audit beside a selection, and how it and dbt_state_defer grow with the project."""

import json
import random
from collections.abc import Callable
from typing import Any

from bench.measure import print_table
from bench.selection import parsed_project
from harness.postgres import literal, psql
from harness.real_dbt import install

Manifest = dict[str, Any]

MODEL_COUNTS = [250, 2500]
DENSE_PARENTS = 50
ROUNDS = 31

MANIFEST_ONLY = literal(json.dumps({"topics": {"warehouse": "off"}}))


def models_of(manifest: Manifest) -> list[dict[str, Any]]:
    models = [node for node in manifest["nodes"].values() if node["resource_type"] == "model"]
    return sorted(models, key=lambda model: int(model["name"].removeprefix("m_")))


def make_dense(manifest: Manifest) -> None:
    """Each model is a view on the one before it and on many others, so the paths are past counting."""
    rng = random.Random(7)
    ids = [model["unique_id"] for model in models_of(manifest)]
    for number, model in enumerate(models_of(manifest)):
        others = rng.sample(ids[:number], min(number, DENSE_PARENTS))
        model["depends_on"]["nodes"] = sorted({*ids[:number][-1:], *others})


def make_chain(manifest: Manifest, table_step: int) -> None:
    """One chain of ephemeral models. Every model at a multiple of the step is a table that the next reads."""
    pending: list[str] = []
    for number, model in enumerate(models_of(manifest)):
        if number % table_step == 0:
            model["depends_on"]["nodes"] = []
            pending.append(model["unique_id"])
        else:
            model["config"]["materialized"] = "ephemeral"
            model["depends_on"]["nodes"], pending = pending, [model["unique_id"]]


def store(name: str, manifest: Manifest, reshape: Callable[[Manifest], None] | None = None) -> str:
    """Returns the name, which is also that of its variable in median_milliseconds."""
    if reshape:
        manifest = json.loads(json.dumps(manifest))
        reshape(manifest)
    psql(f"INSERT INTO audited VALUES ('{name}', {literal(json.dumps(manifest))})")
    return name


def calls_on(models: int) -> dict[str, str]:
    dbt = install()
    old, new = (
        json.loads((parsed_project(dbt, models, side) / "target" / "manifest.json").read_text())
        for side in ("prod", "pr")
    )
    prod, pr = store(f"prod_{models}", old), store(f"pr_{models}", new)
    dense = store(f"dense_{models}", new, make_dense)
    one_input = store(f"one_input_{models}", new, lambda manifest: make_chain(manifest, models))
    many_inputs = store(f"many_inputs_{models}", new, lambda manifest: make_chain(manifest, 2))
    return {
        "`dbt_state_select`, `state:modified+`": f"select({prod}, {pr}, 'state:modified+')",
        "`dbt_state_audit`": f"audit({pr}, config => {MANIFEST_ONLY})",
        "... against a baseline": f"audit({pr}, {prod}, {MANIFEST_ONLY})",
        f"... with {DENSE_PARENTS} parents each": f"audit({dense}, config => {MANIFEST_ONLY})",
        "`dbt_state_defer`, a chain with many readers": f"defer({one_input}, {one_input}, 'm_1+')",
        "... with many inputs": f"defer({many_inputs}, {many_inputs}, 'm_{models - 1}')",
    }


def median_milliseconds(calls: list[str]) -> dict[str, float]:
    """Take the calls in turns, on manifests that are in memory, since reading them would hide the rest."""
    variables = "".join(
        f"{name} jsonb := (SELECT jsonb_build_array(doc) -> 0 FROM audited WHERE name = '{name}');"
        for name in psql("SELECT name FROM audited").split()
    )
    steps = "".join(
        f"""start := clock_timestamp();
            PERFORM count(*) FROM dbt_state_{call};
            INSERT INTO timings VALUES ({number}, clock_timestamp() - start);"""
        for number, call in enumerate(calls)
    )
    # A custom plan would copy each manifest into itself.
    medians = psql(f"""
        SET plan_cache_mode = force_generic_plan;
        CREATE TEMPORARY TABLE timings (number int, elapsed interval);
        DO $$ DECLARE start timestamptz; {variables} BEGIN FOR i IN 1..{ROUNDS} LOOP {steps} END LOOP; END $$;
        SELECT 1000 * extract(epoch FROM percentile_disc(0.5) WITHIN GROUP (ORDER BY elapsed))
        FROM timings GROUP BY number ORDER BY number""")
    return dict(zip(calls, map(float, medians.split()), strict=True))


def run() -> None:
    psql("CREATE TABLE audited (name text, doc jsonb COMPRESSION lz4)")
    calls = [calls_on(models) for models in MODEL_COUNTS]
    times = median_milliseconds([call for named in calls for call in named.values()])
    small, large = ({name: times[call] for name, call in named.items()} for named in calls)
    selection = next(iter(large.values()))

    columns = [
        {"nodes": f"{models * 4:,}"} | {name: f"{time:.1f} ms" for name, time in column.items()}
        for models, column in zip(MODEL_COUNTS, (small, large), strict=True)
    ]
    columns.append({"nodes": "growth"} | {name: f"{large[name] / small[name]:.1f}x" for name in large})
    columns.append(
        {"nodes": "over a selection"} | {name: f"{large[name] / selection:.2f}x" for name in large}
    )
    print_table("audits and deferral", columns)
