"""Runs the command, and writes the files that it reads."""

import io
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.paths import BUILD
from harness.postgres import psql
from pg_dbt_state.main import main

PROGRAM = str(BUILD / "bin" / "pg_dbt_state")
PASSWORD = "hunter2hunter2"
MODIFIED = "model.shop.returns\nmodel.shop.revenue_daily\nmodel.shop.stg_payments\n"
MODELS = "-s state:modified --resource-type model -o ids"


@dataclass(frozen=True)
class Printed:
    out: str
    err: str

    @property
    def json(self) -> Any:
        return json.loads(self.out)


def run(line: str, status: int = 0) -> Printed:
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        exited = main(shlex.split(line))
    assert exited == status, out.getvalue() + err.getvalue()
    assert PASSWORD not in out.getvalue() + err.getvalue()
    return Printed(out.getvalue(), err.getvalue())


def refusal(line: str) -> str:
    """The message of a command that fails and prints no answer."""
    printed = run(line, status=2)
    assert printed.out == ""
    assert "pg_dbt_state: " in printed.err and "internal error" not in printed.err
    return printed.err


def write(file: str, contents: object) -> None:
    """Text and bytes as they are, and anything else as JSON, which is YAML too."""
    text = contents if isinstance(contents, str | bytes) else json.dumps(contents)
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_bytes(text.encode() if isinstance(text, str) else text)


def read(file: str | Path) -> Any:
    return json.loads(Path(file).read_bytes())


def output(**settings: object) -> dict[str, object]:
    """A target of a profile, on the test's server."""
    server = {"host": os.environ["PGHOST"], "port": os.environ["PGPORT"], "dbname": os.environ["PGDATABASE"]}
    return {
        "type": "postgres",
        **server,
        "user": "postgres",
        "password": PASSWORD,
        "schema": "ci_1",
    } | settings


def write_project(**models: dict[str, Any]) -> None:
    """A project for stand_in_dbt.py, with the targets prod, staging, ci and other_ci."""
    schemas = {"prod": "analytics", "staging": "staging", "ci": "ci_1", "other_ci": "ci_2"}
    outputs = {name: output(schema=schema) for name, schema in schemas.items()}
    write("dbt_project.yml", {"name": "tiny", "profile": "tiny"})
    write("profiles.yml", {"tiny": {"target": "ci", "outputs": outputs}})
    write("models.json", models)
    stand_in = Path(__file__).with_name("stand_in_dbt.py")
    write("bin/dbt", f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", str(stand_in)])} "$@"\n')
    Path("bin/dbt").chmod(0o755)
    os.environ["PG_DBT_STATE_DBT"] = "bin/dbt"


def install_as_dbt_1() -> None:
    """Give the stand-in a script and a package, as pip would. Each import adds a line to starts.log."""
    stand_in = Path(__file__).with_name("stand_in_dbt.py")
    package = f"""import os, runpy
print(os.getpid(), file=open("starts.log", "a"))
def cli(arguments=None, prog_name=None):
    runpy.run_path({str(stand_in)!r})
"""
    write("bin/packages/dbt/cli/main.py", package)
    write("bin/packages/dbt/deprecations.py", "reset_deprecations = list")
    write("bin/packages/dbt/selected_resources.py", "set_selected_resources = list")
    script = "import sys\nfrom dbt.cli.main import cli\nif __name__ == '__main__':\n    sys.exit(cli())\n"
    write("bin/dbt", f"#!{sys.executable}\n{script}")
    os.environ["PYTHONPATH"] = str(Path("bin/packages").absolute())


def use_roles(**roles: str) -> None:
    """Give each of these targets another user."""
    profiles = read("profiles.yml")
    for target, role in roles.items():
        profiles["tiny"]["outputs"][target]["user"] = role
    write("profiles.yml", profiles)


def edit_models(**models: dict[str, Any] | None) -> None:
    """Replace these models, or remove them for None. It also forgets the calls of dbt so far."""
    write("models.json", {name: model for name, model in (read("models.json") | models).items() if model})
    write("calls.log", "")


def dbt_calls() -> list[list[str]]:
    return [json.loads(line) for line in Path("calls.log").read_text().splitlines()]


def dbt_commands() -> list[str]:
    return [call[0] for call in dbt_calls()]


def blocking(review: Any) -> list[tuple[str, str | None]]:
    return [(finding["kind"], finding["unique_id"]) for finding in review["findings"] if finding["blocks"]]


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)


def kill_during_sleep(line: str) -> None:
    """Start the command, and kill its process group once a model has got to pg_sleep(600)."""
    sleeper = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    as_background_job = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
    with subprocess.Popen(
        [*as_background_job, PROGRAM, *shlex.split(line)], stderr=subprocess.DEVNULL, start_new_session=True
    ) as job:
        wait_until(lambda: psql(f"SELECT pid {sleeper}"))
        os.killpg(job.pid, signal.SIGKILL)
    # psql cancels its query when the watchdog interrupts it, and nothing else would end that.
    wait_until(lambda: not psql(f"SELECT pid {sleeper}"))
