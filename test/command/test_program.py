"""The processes of dbt 1 that a job keeps, and the progress that it shows."""

import os
import pty
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from command.support import (
    PROGRAM,
    blocking,
    dbt_commands,
    edit_models,
    install_as_dbt_1,
    kill_during_sleep,
    run,
    wait_until,
    write,
    write_project,
)
from pg_dbt_state.jobs.program import python_of

CI = "ci --env prod -o json"
SCRIPT = """import re
import sys
from dbt.cli.main import cli
if __name__ == '__main__':
    sys.exit(cli())
"""


@pytest.fixture
def deployed(warehouse: None) -> None:
    write_project(orders={"sql": "select 1 as id"}, totals={"sql": "select sum(id) as total from {orders}"})
    install_as_dbt_1()
    run("deploy prod --target prod")
    assert len(started()) == 1 < len(dbt_commands())
    write("starts.log", "")


def started() -> list[Path]:
    return [Path("/proc", pid) for pid in Path("starts.log").read_text().split()]


@pytest.mark.parametrize(
    ("text", "python"),
    [
        (f"#!/venv/bin/python3.11\n# -*- coding: utf-8 -*-\n{SCRIPT}", ["/venv/bin/python3.11"]),
        (f"#!/pipx/bin/python -E\n{SCRIPT}", ["/pipx/bin/python", "-E"]),
        (f"#!/bin/sh\n'''exec' \"/a b/python\" \"$0\" \"$@\"\n' '''\n{SCRIPT}", ["/a b/python"]),
        (f"#!/usr/bin/env python3\n{SCRIPT}", []),
        (f"#!/venv/bin/python\nimport os\nos.environ['DBT_TARGET'] = 'ci'\n{SCRIPT}", []),
        ('#!/bin/sh\nexec docker run dbt "$@"\n', []),
        (b"\x7fELF\xff\x00", []),
    ],
)
def test_only_the_installed_script_is_kept(text: str | bytes, python: list[str]) -> None:
    write("dbt", text)
    assert python_of(Path("dbt")) == python


@pytest.mark.usefixtures("deployed")
def test_two_processes_serve_a_job_and_end_with_it() -> None:
    edit_models(orders={"sql": "select 2 as id"})
    write("json.py", "raise SystemExit('a file of the project was imported')")
    assert {kind for kind, _ in blocking(run(CI, status=1).json)} == {"data_differs"}
    assert sorted(dbt_commands()) == ["build", "build", "compile", "parse"]
    assert len(started()) == 2 and not any(process.exists() for process in started())


@pytest.mark.usefixtures("deployed")
def test_process_that_dies_fails_its_step() -> None:
    module = Path("bin/packages/dbt/cli/main.py")
    dying = "    'build' in arguments and os._exit(9)\n    runpy"
    module.write_text(module.read_text().replace("    runpy", dying))
    edit_models(orders={"sql": "select 2 as id"})
    assert "dbt build exited with 9" in run("ci --env prod", status=1).out
    module.write_text("import no_such_module")
    assert "no_such_module" in run("ci --env prod", status=1).err


@pytest.mark.usefixtures("deployed")
def test_processes_die_with_the_command() -> None:
    edit_models(orders={"sql": "select 1 as id from pg_sleep(600)"})
    kill_during_sleep(CI)
    wait_until(lambda: not any((process / "cwd").exists() for process in started()))


@pytest.mark.usefixtures("deployed")
def test_terminal_gets_a_bar_in_place_of_lines() -> None:
    edit_models(orders={"sql": "select 2 as id"})
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen(
        [PROGRAM, *CI.split()], stdout=subprocess.DEVNULL, stderr=terminal, env=environment
    ):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert "━" in shown.decode() and b"model.tiny." in shown and b"    comparing model" not in shown
