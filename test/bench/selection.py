"""dbt_state_select beside the cost of reading its arguments, and beside dbt ls."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.large_project import write_project
from bench.measure import median_seconds, peak_bytes, peak_private_bytes, print_table, timed
from harness.paths import BUILD
from harness.postgres import psql, read_file
from harness.real_dbt import Dbt, install

MODEL_COUNTS = [250, 2500, 7500]
SIDES = ["prod", "pr"]

STORED = "(SELECT doc FROM manifests WHERE side = 'prod'), (SELECT doc FROM manifests WHERE side = 'pr')"
SELECT = f"SELECT count(*) FROM dbt_state_select({STORED}, 'state:modified+')"
WARM_UP = """SELECT count(*) FROM dbt_state_select(NULL, '{"nodes": {}, "metadata": {
    "dbt_schema_version": "/manifest/v12.json", "dbt_version": "1.12"}}', NULL), manifests"""
MODELS = "SELECT count(*) FROM manifests, dbt_state_models(doc)"
DETOAST = "SELECT sum(length(jsonb_typeof(doc))) FROM manifests"


def parsed_project(dbt: Dbt, models: int, side: str) -> Path:
    """Kept under build/, because dbt takes minutes to parse the largest."""
    project = BUILD / "bench" / f"{models}-{side}"
    if not (project / "target" / "manifest.json").exists():
        write_project(project, models, side == "pr")
        dbt.run(project, "parse")
    return project


def measure(dbt: Dbt, models: int) -> dict[str, str]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        prod, pr = pool.map(lambda side: parsed_project(dbt, models, side), SIDES)
    # The server's address is in the profile, so dbt would parse everything again inside the timing.
    dbt.run(pr, "parse")
    files = [project / "target" / "manifest.json" for project in (prod, pr)]
    read_files = "".join(map(read_file, SIDES, files))

    psql(f"{read_files}TRUNCATE manifests; INSERT INTO manifests VALUES ('prod', :'prod'), ('pr', :'pr')")
    # Taking a member of the array yields the document itself, uncompressed.
    document_bytes = int(psql("SELECT sum(pg_column_size(jsonb_build_array(doc) -> 0)) FROM manifests"))
    seconds = median_seconds({"detoast": DETOAST, "select": SELECT, "models": MODELS}, rounds=15)
    extra_bytes = peak_bytes(SELECT, WARM_UP) - document_bytes
    parsing_bytes = peak_private_bytes(f"{read_files}SELECT jsonb_typeof(:'pr');")
    from_files, ids = timed(
        lambda: psql(f"{read_files}SELECT unique_id FROM dbt_state_select(:'prod', :'pr')")
    )

    arguments = ["ls", "--state", str(prod / "target"), "--select", "state:modified+", "--no-write-json"]
    dbt_ls, listed = timed(lambda: dbt.run(pr, *arguments, "--output", "json", "--output-keys", "unique_id"))
    if [line.split('"')[3] for line in listed.splitlines()] != ids.splitlines():
        raise SystemExit(f"dbt and dbt_state_select disagree on {models} models")

    return {
        "nodes": f"{models * 4:,}",
        "one manifest.json": f"{files[0].stat().st_size / 1e6:.0f} MB",
        "nodes selected": f"{len(ids.splitlines()):,}",
        "detoasting both values": f"{seconds['detoast'] * 1000:.1f} ms",
        "`dbt_state_select`": f"{seconds['select'] * 1000:.1f} ms",
        "... for each node": f"{seconds['select'] * 1e6 / (models * 4):.1f} µs",
        "... over detoasting": f"{seconds['select'] / seconds['detoast']:.2f}x",
        "... memory beyond the documents": f"{extra_bytes / document_bytes:.0%}",
        "`dbt_state_models` over detoasting": f"{seconds['models'] / seconds['detoast']:.2f}x",
        "`dbt ls --state`": f"{dbt_ls:.1f} s",
        "... over `dbt_state_select`": f"{dbt_ls / seconds['select']:.0f}x",
        "from two files, through psql": f"{from_files:.2f} s",
        "... `dbt ls --state` over that": f"{dbt_ls / from_files:.1f}x",
        "memory to parse one file": f"{parsing_bytes / 1e6:,.0f} MB",
    }


def run() -> None:
    dbt = install()
    psql("CREATE TABLE manifests (side text, doc jsonb COMPRESSION lz4)")
    print_table("state:modified+", [measure(dbt, models) for models in MODEL_COUNTS])
