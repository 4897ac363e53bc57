"""Reading the command line. No mistake may end with status 0 or 1."""

import os
import subprocess
import sys

import click
import pytest

from command.support import MODELS, MODIFIED, PROGRAM, refusal, run, write
from harness.paths import ROOT
from pg_dbt_state import __version__
from pg_dbt_state.main import COMMANDS

pytestmark = pytest.mark.usefixtures("shop")


@pytest.mark.parametrize("line", ["--help", "-h", "select --help", "select -h"])
def test_help(line: str) -> None:
    assert run(line).out.startswith("Usage: pg_dbt_state")


def test_help_is_complete() -> None:
    assert "..." not in run("--help").out.partition("Commands:")[2]
    options = [
        option for command in COMMANDS for option in command.params if isinstance(option, click.Option)
    ]
    assert [option.name for option in options if not option.help] == []


def test_no_command_is_an_error() -> None:
    assert run("", status=2).err.startswith("Usage: ")


def test_version_is_the_extensions() -> None:
    assert f"default_version = '{__version__}'" in (ROOT / "dbt_state.control").read_text()
    assert run("--version").out == f"pg_dbt_state {__version__}\n"


def test_every_command_prints_json() -> None:
    for command in COMMANDS:
        assert "json" in run(f"{command.name} --help").out.partition("--output")[2].split()[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report --state prod --exit-code -h db.example", "report has no option -h; name the server with"),
        ("report --state prod --exit-code -h", "report has no option -h"),
        ("report --state prod --exclude --exit-code", "--exclude needs a value"),
        ("select --state prod -s ''", "--select needs a value"),
        ("select --state prod -s -o ids", "--select needs a value"),
        ("select --state=", "--state needs a value"),
        ("fetch prod ''", "fetch got an empty argument"),
        ("fetch prod", "Missing argument"),
        ("select --state nowhere", "cannot read nowhere/manifest.json"),
        ("select --state empty", "empty/manifest.json is empty"),
        ("select --state broken", "cannot read broken/manifest.json as JSON"),
        ("select --state ./target", "are the same manifest"),
        ("select --state prod/manifest.json", "--state takes a folder"),
        ("select", "select needs --state DIR or --env ENV"),
        ("select --state prod --env prod", "give --state or --env, not both"),
        ("defer --sample 1", "defer has no option --sample"),
        ("select --state prod -o xml", 'select has no output format "xml"'),
        ("selct", 'unknown command "selct"'),
        ("report prod", 'report takes no argument "prod"'),
        ("report --state prod --sample -1", "Invalid value for '--sample'"),
        ("select --state prod -d absent", 'database "absent" does not exist'),
        ("select --state prod -s state:modifed", 'Did you mean "state:modified"?'),
        ('select -s "x\'); DROP SCHEMA raw;:a"', 'invalid selector method "raw;"'),
        ("select --state prod --project-dir prod", "prod has no dbt_project.yml"),
    ],
)
def test_mistake(line: str, message: str) -> None:
    write("empty/manifest.json", "")
    write("broken/manifest.json", '{"password": "hunter2hunter2')
    assert message in refusal(line)


def test_installed_program_writes_utf8_in_any_locale() -> None:
    program = [PROGRAM, "select", "-s", "tag:注文"]
    environment = os.environ | {"LC_ALL": "C", "PGCLIENTENCODING": "LATIN1"}
    done = subprocess.run(program, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "(0 rows)" in done.stdout and "tag:注文" in done.stderr


def test_select_imports_only_what_it_needs() -> None:
    script = f"""import sys; from pg_dbt_state.main import main
main("select --state prod {MODELS}".split()); print({{"jinja2", "rich", "yaml"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{MODIFIED}set()\n"
