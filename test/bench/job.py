"""The whole of ci beside dbt's Slim CI, with the extension and on the engine."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.engine import WHEELS
from bench.measure import print_table, timed
from harness.paths import ROOT
from harness.postgres import psql
from harness.real_dbt import ENVIRONMENT, install

CHAIN_LENGTH = 10
# By their titles: the first model's amount, and the exit status of ci.
PULL_REQUESTS = {
    "a comment": ("amount /* cents */", 0),
    "an equal rewrite": ("coalesce(amount, 0)", 0),
    "a change": ("amount + (id % 100 = 0)::int", 1),
}
DATABASES = {"with the extension": "native", "on the engine": "plain"}
SLIM_CI = "build --target slim --select state:modified+ --defer --state state"
INCREMENTAL = """
    {{ config(materialized='incremental') }}
    {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"""


@dataclass(frozen=True)
class Project:
    """Chains of tables, each of which ends in an incremental model with two tests."""

    title: str
    chains: int
    rows: int
    pull_requests: tuple[str, ...] = tuple(PULL_REQUESTS)
    rounds: int = 1

    def write(self, folder: Path) -> None:
        server = {"type": "postgres", "host": os.environ["PGHOST"], "port": int(os.environ["PGPORT"])}
        server |= {"user": "postgres", "password": "x", "dbname": "{{ env_var('PGDATABASE') }}", "threads": 2}
        schemas = {"prod": "analytics", "ci": "ci", "slim": "slim"}
        files = {
            "dbt_project.yml": "{name: p, profile: p, models: {p: {+materialized: table}}}",
            "profiles.yml": json.dumps(
                {"p": {"outputs": {name: server | {"schema": schema} for name, schema in schemas.items()}}}
            ),
        }
        last = CHAIN_LENGTH - 1
        for chain in range(self.chains):
            files[f"models/m{chain}_0.sql"] = first_model("amount")
            for link in range(1, CHAIN_LENGTH):
                parent = f"{{{{ ref('m{chain}_{link - 1}') }}}}"
                sql = f"select id, amount + {link} as amount, upper(note) as note from {parent}"
                files[f"models/m{chain}_{link}.sql"] = sql + (INCREMENTAL if link == last else "")
            columns = [{"name": "id", "data_tests": ["unique", "not_null"]}]
            tested = {"name": f"m{chain}_{last}", "columns": columns}
            files[f"models/m{chain}.yml"] = json.dumps({"models": [tested]})
        (folder / "models").mkdir(exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text)


PROJECTS = [
    Project("200 small models", chains=20, rows=100, rounds=3),
    Project("10 large models", chains=1, rows=3_000_000),
    Project("2,500 small models", chains=250, rows=100, pull_requests=("a comment",)),
]


def first_model(amount: str) -> str:
    return f"select id, {amount} as amount, note from raw.t"


def seconds_of(program: Path, line: str, folder: Path, database: str, status: int = 0) -> float:
    """As in a fresh checkout, with no table of an earlier push."""
    shutil.rmtree(folder / "target", ignore_errors=True)
    psql(
        "SET client_min_messages = error; DROP SCHEMA IF EXISTS ci, slim CASCADE; CHECKPOINT", "-d", database
    )
    variables = {"PGDATABASE": database, "PG_DBT_STATE_DBT": str(install().venv / "bin" / "dbt")}
    environment = os.environ | ENVIRONMENT | variables | {"DBT_PROFILES_DIR": str(folder)}
    seconds, done = timed(
        lambda: subprocess.run(
            [program, *line.split()], cwd=folder, env=environment, capture_output=True, text=True
        )
    )
    if done.returncode != status:
        raise SystemExit(f"{line} exits with {done.returncode}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return seconds


def deploy(folder: Path, database: str) -> None:
    """From a copy, so that several can run at once."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(folder, Path(scratch, "project")))
        seconds_of(WHEELS / "pg_dbt_state", "deploy prod --target prod", copy, database)


def measure(project: Project, folder: Path) -> list[dict[str, str]]:
    command, dbt = WHEELS / "pg_dbt_state", install().venv / "bin" / "dbt"
    project.write(folder)
    for database in DATABASES.values():
        psql(f"CREATE DATABASE {database}")
        ids = f"generate_series(1, {project.rows}) AS id"
        rows = f"SELECT id, id % 977 AS amount, md5(id::text) AS note FROM {ids}"
        psql(f"CREATE SCHEMA raw; CREATE TABLE raw.t AS {rows}; ANALYZE", "-d", database)
    psql("CREATE EXTENSION dbt_state", "-d", "native")
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(deploy, folder), DATABASES.values()))
    seconds_of(command, "fetch prod state", folder, "native")

    measured = []
    for title in project.pull_requests:
        amount, status = PULL_REQUESTS[title]
        (folder / "models" / "m0_0.sql").write_text(first_model(amount))
        slim: list[float] = []
        ours: dict[str, list[float]] = {way: [] for way in DATABASES}
        for _ in range(project.rounds):
            slim.append(seconds_of(dbt, SLIM_CI, folder, "native"))
            for way, database in DATABASES.items():
                ours[way].append(seconds_of(command, "ci --env prod --target ci", folder, database, status))
        row = {"": f"{project.title}, {title}", "Slim CI": f"{statistics.median(slim):.1f} s"}
        for way, seconds in ours.items():
            row[f"`ci` {way}"] = f"{statistics.median(seconds) / statistics.median(slim):.2f}x"
        measured.append(row)
    psql("DROP DATABASE native; DROP DATABASE plain")
    return measured


def run() -> None:
    subprocess.run([ROOT / "scripts" / "install-wheels"], check=True)
    rows = []
    for project in PROJECTS:
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(project, Path(folder))
    first, *others = rows[0]
    titles = [first, *(row[first] for row in rows)]
    columns = [dict(zip(titles, [name, *(row[name] for row in rows)], strict=True)) for name in others]
    print_table("`ci` over Slim CI", columns)
