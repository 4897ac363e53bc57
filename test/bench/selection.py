"""Selection, the reading of a file and the command, each beside its floor or its peer."""

import json
import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.large_project import write_project
from bench.measure import median_seconds, peak_bytes, print_table, timed
from fixtures.dbt2 import RELEASE as DBT2_RELEASE
from harness.paths import BUILD, ROOT
from harness.postgres import literal, psql, read_file
from harness.real_dbt import Dbt, install, install_dbt2

MODEL_COUNTS = [250, 2500]
SIDES = ["prod", "pr"]
COMMAND_MODELS = 2500
COMMAND = BUILD / "bin" / "pg_dbt_state"

STORED = "(SELECT doc FROM manifests WHERE side = 'prod'), (SELECT doc FROM manifests WHERE side = 'pr')"
SELECT = f"SELECT count(*) FROM dbt_state_select({STORED}, 'state:modified+')"
WARM_UP = """SELECT count(*) FROM dbt_state_select(NULL, '{"nodes": {}, "metadata": {
    "dbt_schema_version": "/manifest/v12.json", "dbt_version": "1.12"}}', NULL), manifests"""
MODELS = "SELECT count(*) FROM manifests, dbt_state_models(doc)"
DETOAST = "SELECT sum(length(jsonb_typeof(doc))) FROM manifests"
CAST = "SELECT jsonb_typeof(as_text::jsonb) FROM file"
READ_JSON = "SELECT jsonb_typeof(dbt_state_read_json(as_bytes, 'manifest.json')) FROM file"


def parsed_project(dbt: Dbt, models: int, side: str) -> Path:
    """Kept under build/, because dbt takes minutes to parse the largest."""
    project = BUILD / "bench" / f"{models}-{side}"
    if not (project / "target" / "manifest.json").exists():
        write_project(project, models, side == "pr")
        dbt.run(project, "parse")
    return project


def list_modified(dbt: Dbt, project: Path, state: Path, *options: str) -> list[str]:
    selection = ["--state", str(state), "--select", "state:modified+", "--no-write-json"]
    listed = dbt.run(project, "ls", *selection, "--output", "json", "--output-keys", "unique_id", *options)
    return sorted(json.loads(line)["unique_id"] for line in listed.splitlines())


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
    ids = psql(f"SELECT unique_id FROM dbt_state_select({STORED})").splitlines()
    dbt_ls, listed = timed(lambda: list_modified(dbt, pr, prod / "target"))
    if listed != ids:
        raise SystemExit(f"dbt and dbt_state_select disagree on {models} models")

    return {
        "nodes": f"{models * 4:,}",
        "one manifest.json": f"{files[0].stat().st_size / 1e6:.0f} MB",
        "nodes selected": f"{len(ids):,}",
        "detoasting both values": f"{seconds['detoast'] * 1000:.1f} ms",
        "`dbt_state_select`": f"{seconds['select'] * 1000:.1f} ms",
        "... for each node": f"{seconds['select'] * 1e6 / (models * 4):.1f} µs",
        "... over detoasting": f"{seconds['select'] / seconds['detoast']:.2f}x",
        "... memory beyond the documents": f"{extra_bytes / document_bytes:.0%}",
        "`dbt_state_models` over detoasting": f"{seconds['models'] / seconds['detoast']:.2f}x",
        "`dbt ls --state`": f"{dbt_ls:.1f} s",
        "... over `dbt_state_select`": f"{dbt_ls / seconds['select']:.0f}x",
    }


def measure_reading(file: Path) -> dict[str, str]:
    """Both start from an uncompressed value in a table, whose copy counts in their time and memory."""
    psql(f"""\\lo_import {literal(str(file))}
        \\set imported :LASTOID
        TRUNCATE file;
        INSERT INTO file SELECT bytes, convert_from(bytes, 'UTF8') FROM lo_get(:imported) AS bytes;
        SELECT lo_unlink(:imported)""")
    if psql("SELECT dbt_state_read_json(as_bytes, 'manifest.json') = as_text::jsonb FROM file") != "t":
        raise SystemExit(f"dbt_state_read_json and the cast disagree on {file}")
    size = file.stat().st_size
    seconds = median_seconds({"cast": CAST, "read": READ_JSON}, rounds=5)
    warm_up = "SELECT dbt_state_read_json('1', '') FROM file"
    return {
        "one manifest.json": f"{size / 1e6:.0f} MB",
        "the cast to `jsonb`": f"{seconds['cast'] * 1000:,.0f} ms",
        "`dbt_state_read_json`": f"{seconds['read'] * 1000:,.0f} ms",
        "... the cast over that": f"{seconds['cast'] / seconds['read']:.1f}x",
        "the cast's peak memory, over the file": f"{peak_bytes(CAST, warm_up) / size:.1f}x",
        "that of `dbt_state_read_json`": f"{peak_bytes(READ_JSON, warm_up) / size:.1f}x",
    }


def measure_command(prod: Path, pr: Path) -> dict[str, str]:
    """The command reads the files of dbt-core. dbt 2 gets a manifest of its own as the state."""
    subprocess.run([ROOT / "scripts" / "install-command"], check=True)
    dbt2 = install_dbt2(DBT2_RELEASE)
    own_target = ["--target-path", "target-dbt2"]
    if not (prod / "target-dbt2" / "manifest.json").exists():
        dbt2.run(prod, "parse", *own_target)

    def select() -> list[str]:
        arguments = ["select", "--state", str(prod / "target"), "--output", "ids"]
        return subprocess.check_output([str(COMMAND), *arguments], cwd=pr, encoding="utf-8").splitlines()

    ids = select()
    seconds = statistics.median(timed(select)[0] for _ in range(5))
    dbt_ls, listed = timed(lambda: list_modified(dbt2, pr, prod / "target-dbt2", *own_target))
    if listed != ids:
        raise SystemExit("dbt 2 and pg_dbt_state select disagree")
    return {
        "one manifest.json": f"{(pr / 'target' / 'manifest.json').stat().st_size / 1e6:.0f} MB",
        "`pg_dbt_state select`, from two files": f"{seconds:.2f} s",
        "dbt 2's `dbt ls --state`": f"{dbt_ls:.1f} s",
        "... over `pg_dbt_state select`": f"{dbt_ls / seconds:.1f}x",
    }


def run() -> None:
    dbt = install()
    psql("CREATE TABLE manifests (side text, doc jsonb COMPRESSION lz4)")
    print_table("state:modified+", [measure(dbt, models) for models in MODEL_COUNTS])


def run_reading() -> None:
    dbt = install()
    psql("""CREATE TABLE file (as_bytes bytea, as_text text);
        ALTER TABLE file ALTER as_bytes SET STORAGE EXTERNAL, ALTER as_text SET STORAGE EXTERNAL""")
    files = [parsed_project(dbt, models, "pr") / "target" / "manifest.json" for models in MODEL_COUNTS]
    print_table("reading a file", [measure_reading(file) for file in files])


def run_command() -> None:
    prod, pr = (parsed_project(install(), COMMAND_MODELS, side) for side in SIDES)
    print_table("the command", [measure_command(prod, pr)])
