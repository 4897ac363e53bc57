"""The SQL analysis: how its time grows, an edit's impact beside dbt compile, and lineage beside sqlglot."""

import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.analysis_workload import (
    SOURCE_SCHEMA,
    doubling_chain,
    doubling_ctes,
    edited,
    plain_chain,
    write_project,
)
from bench.measure import median_seconds, print_table, timed
from harness.paths import BUILD
from harness.postgres import literal, psql
from harness.real_dbt import Dbt, Json, install, read_json
from harness.venvs import environment

MODELS = 2500
LENGTHS = [1250, 2500, 5000, 10000]
CTE_COUNTS = [125, 250, 500, 1000]

PROD = "(SELECT doc FROM compiled WHERE side = 'prod')"
LINEAGE = f"dbt_state_lineage({PROD})"


def impact_of(side: str) -> str:
    return f"dbt_state_impact({PROD}, (SELECT doc FROM compiled WHERE side = {literal(side)}))"


def store(manifests: dict[str, Json]) -> None:
    psql("""SET client_min_messages = warning;
        DROP TABLE IF EXISTS compiled; CREATE TABLE compiled (side text, doc jsonb COMPRESSION lz4)""")
    for side, manifest in manifests.items():
        psql(f"INSERT INTO compiled VALUES ({literal(side)}, {literal(json.dumps(manifest))})")


def count_affected(side: str) -> int:
    """An analysis that gave up would be quick, so that is an error."""
    doubts = psql(f"SELECT detail FROM {impact_of(side)} WHERE effect IN ('unknown', 'broken') LIMIT 1")
    if doubts:
        raise SystemExit(f"the workload was not analysed: {doubts}")
    return int(psql(f"SELECT count(DISTINCT unique_id) FROM {impact_of(side)} WHERE effect <> 'none'"))


def measure_growth(unit: str, generate: Callable[[int], Json], length: int) -> dict[str, str]:
    """The edit is at the start, and changes a column all the way down."""
    prod = generate(length)
    store({"prod": prod, "pr": edited(prod, ["m0"], "100 as amount", "101 as amount")})
    if count_affected("pr") != len(prod["nodes"]):
        raise SystemExit("the edit did not reach the end of the chain")
    calls = {"`dbt_state_lineage`": LINEAGE, "`dbt_state_impact`": impact_of("pr")}
    seconds = median_seconds({name: f"SELECT count(*) FROM {call}" for name, call in calls.items()}, rounds=3)
    column = {unit: f"{length:,}"}
    for name in calls:
        column[name] = f"{seconds[name] * 1000:,.1f} ms"
        column[f"{name}, for each"] = f"{seconds[name] * 1e6 / length:.1f} µs"
    return column


def run_growth() -> None:
    for title, unit, generate, lengths in [
        ("a chain of models", "models", plain_chain, LENGTHS),
        ("models that each read the last one twice", "models", doubling_chain, LENGTHS),
        ("CTEs that each read the last one twice", "CTEs", doubling_ctes, CTE_COUNTS),
    ]:
        print_table(title, [measure_growth(unit, generate, length) for length in lengths])


def compile_project() -> tuple[float, Json]:
    """dbt is timed at its best: it has parsed the project before, and has no relations to list."""
    dbt = Dbt(install().venv, database="postgres")
    project = BUILD / "bench" / f"analysis-{MODELS}"
    psql(write_project(project, MODELS))
    dbt.run(project, "parse")
    seconds, _ = timed(lambda: dbt.run(project, "compile"))
    return seconds, read_json(project / "target" / "manifest.json")


def measure_edits(prod: Json, compile_seconds: float) -> list[dict[str, str]]:
    everything = [node["name"] for node in prod["nodes"].values()]
    edits = {
        "a column of one staging model": edited(prod, ["m26"], "lower(", "upper("),
        "a filter that most models depend on": edited(prod, ["accounts"], "not is_deleted", "true"),
        "a comment in every model": edited(prod, everything, "with ", "-- Reviewed.\nwith "),
    }
    store({"prod": prod} | edits)
    seconds = median_seconds({edit: f"SELECT count(*) FROM {impact_of(edit)}" for edit in edits}, rounds=5)
    return [
        {
            "the edit": edit,
            "models affected": f"{count_affected(edit):,}",
            "`dbt_state_impact`": f"{seconds[edit] * 1000:,.0f} ms",
            "`dbt compile`": f"{compile_seconds:.1f} s",
            "... over `dbt_state_impact`": f"{compile_seconds / seconds[edit]:.0f}x",
        }
        for edit in edits
    ]


def query_rows(query: str) -> Sequence[Sequence[str]]:
    return [line.split("|") for line in psql(query).splitlines()]


def ask_sqlglot(manifest: Json) -> Json:
    """It is handed the columns of every source and model, which dbt_state_lineage has to work out."""
    models = manifest["nodes"]
    schemas: dict[str, dict[str, dict[str, str]]] = {}
    for schema, table, column, data_type in query_rows(f"""
        SELECT table_schema, table_name, column_name, data_type
        FROM information_schema.columns WHERE table_schema = {literal(SOURCE_SCHEMA)}"""):
        schemas.setdefault(schema, {}).setdefault(table, {})[column] = data_type
    for unique_id, column, data_type in query_rows(
        f"SELECT unique_id, column_name, data_type FROM {LINEAGE}"
    ):
        if unique_id in models and column:
            model = models[unique_id]
            schemas.setdefault(model["schema"], {}).setdefault(model["name"], {})[column] = data_type

    sql = {model["name"]: model["compiled_code"] for model in models.values()}
    python = environment("sqlglot", ["sqlglot[c]==30.*"]) / "bin" / "python"
    request = json.dumps({"schema": {"postgres": schemas}, "models": sql})
    script = Path(__file__).with_name("ask_sqlglot.py")
    return json.loads(subprocess.check_output([python, script], input=request, encoding="utf-8"))


def measure_lineage(manifest: Json) -> dict[str, str]:
    store({"prod": manifest})
    seconds = median_seconds({"lineage": f"SELECT count(*) FROM {LINEAGE}"}, rounds=5)["lineage"]
    edges = query_rows(f"""
        SELECT split_part(unique_id, '.', -1), column_name, split_part(parent_id, '.', -1), parent_column
        FROM {LINEAGE} WHERE column_name IS NOT NULL AND parent_column IS NOT NULL""")
    peer = ask_sqlglot(manifest)
    if disputed := set(map(tuple, edges)) ^ set(map(tuple, peer["edges"])):
        raise SystemExit(
            f"sqlglot and dbt_state_lineage disagree on {len(disputed)}, such as {min(disputed)}"
        )
    sql_bytes = sum(len(model["compiled_code"]) for model in manifest["nodes"].values())
    return {
        "models": f"{MODELS:,}",
        "compiled SQL": f"{sql_bytes / 1e6:.1f} MB",
        "pairs of a column and a parent column": f"{len(edges):,}",
        "`dbt_state_lineage`": f"{seconds * 1000:,.0f} ms",
        f"sqlglot {peer['version']}, compiled": f"{peer['seconds']:.1f} s",
        "... over `dbt_state_lineage`": f"{peer['seconds'] / seconds:.1f}x",
    }


def run() -> None:
    compile_seconds, manifest = compile_project()
    print_table("the impact of an edit", measure_edits(manifest, compile_seconds))
    print_table("the whole lineage", [measure_lineage(manifest)])
