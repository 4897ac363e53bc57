"""Finding the project, its files and its database as dbt does."""

import os
import shutil
from pathlib import Path
from typing import Any

import pytest

from command.support import MODELS, MODIFIED, PASSWORD, output, refusal, run, write
from harness.postgres import psql
from pg_dbt_state.database import DESTINATION_VARIABLES

pytestmark = pytest.mark.usefixtures("shop")

SELECT = f"select --state prod {MODELS}"
# This one cannot do without the database.
STORED = f"select --env prod {MODELS}"


def use_profile(file: str = "profiles.yml", **settings: object) -> None:
    run("save prod prod/manifest.json")
    outputs = {"dev": output(**settings), "absent": output(dbname="absent")}
    write(file, {"shop": {"target": "{{ env_var('WHERE', 'dev') }}", "outputs": outputs}})
    write("dbt_project.yml", "name: shop\nprofile: shop")
    for name in DESTINATION_VARIABLES:
        os.environ.pop(name, None)


def test_paths_are_relative_to_the_project() -> None:
    write("dbt_project.yml", "name: shop")
    Path("models/marts").mkdir(parents=True)
    os.chdir("models/marts")
    assert run(SELECT).out == MODIFIED
    project = Path("../..").resolve()
    os.chdir("/")
    assert run(f"{SELECT} --project-dir '{project}'").out == MODIFIED
    os.environ["DBT_PROJECT_DIR"] = str(project)
    assert run(SELECT).out == MODIFIED


def test_target_path_by_precedence() -> None:
    write("dbt_project.yml", """name: shop\ntarget-path: "{{ env_var('OUT', 'in_file') }}" """)
    assert "cannot read in_file/manifest.json" in refusal(SELECT)
    write(".env", "DBT_TARGET_PATH=in_dotenv")
    assert "in_dotenv/manifest.json" in refusal(SELECT)
    os.environ["DBT_TARGET_PATH"] = "in_variable"
    assert "in_variable/manifest.json" in refusal(SELECT)
    os.environ["DBT_ENGINE_TARGET_PATH"] = "in_engine"
    assert "in_engine/manifest.json" in refusal(SELECT)
    assert run(f"{SELECT} --target-path target").out == MODIFIED


@pytest.mark.parametrize("file", ["profiles.yml", "home/.dbt/profiles.yml"])
def test_connects_as_the_profile(file: str) -> None:
    port = os.environ["PGPORT"]
    use_profile(file, port="{{ env_var('PORT') | as_number }}", password="{{ env_var('PGPASSWORD') }}")
    os.environ["PGPASSWORD"] = PASSWORD
    assert "needs the environment variable PORT" in refusal(STORED)
    write(".env", f"PORT={port}")
    assert run(STORED).out == MODIFIED
    assert 'database "absent" does not exist' in refusal(f"{STORED} --target absent")
    os.environ["WHERE"] = "nope"
    assert 'no target "nope"; its targets are: dev, absent' in refusal(STORED)


def test_variables_and_dbname_come_before_the_profile() -> None:
    server = {name: os.environ[name] for name in ("PGHOST", "PGPORT", "PGUSER", "PGDATABASE")}
    use_profile(dbname="absent")
    connection = f"host={server['PGHOST']} port={server['PGPORT']} user=postgres dbname=shop"
    assert run(f"{STORED} -d '{connection}'").out == MODIFIED
    os.environ.update(server)
    assert run(STORED).out == MODIFIED


def test_role_and_search_path_of_the_profile() -> None:
    use_profile(role="pg_monitor", search_path="analytics")
    assert "permission denied" in refusal("fetch prod state")
    write("profiles.yml", Path("profiles.yml").read_text().replace("pg_monitor", ""))
    run("check-tags --allowed-table seed_tag_description")


@pytest.mark.parametrize(
    "dbname",
    [
        f"postgresql://me:{PASSWORD}@[::1/shop",
        f"postgresql://me:x@{PASSWORD}@localhost/shop",
        f"postgresql://me:{PASSWORD}/x@localhost/shop",
        f"password=x {PASSWORD}",
    ],
)
def test_bad_connection_string_is_not_quoted(dbname: str) -> None:
    assert "not a valid connection string" in refusal(f"{SELECT} -d '{dbname}'")


def test_bad_profile_is_not_quoted() -> None:
    use_profile(user=f"{{{{ {PASSWORD}() }}}}")
    assert 'cannot evaluate the Jinja of user of target "dev"' in refusal(STORED)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (f"{PASSWORD}: x", "at line 2: mapping values are not allowed in this context"),
        (f"*{PASSWORD}", "at line 2: found undefined alias"),
        (f"!{PASSWORD}", "at line 2: could not determine a constructor for the tag"),
        (f"!!int {PASSWORD}", ": invalid literal for int() with base 10"),
        (f"{PASSWORD}\x01", ": control characters are not allowed"),
    ],
)
def test_bad_yaml_is_explained_and_not_quoted(value: str, cause: str) -> None:
    use_profile()
    write("profiles.yml", f"shop:\n  password: {value}")
    message = refusal(STORED)
    assert "profiles.yml is not valid YAML" in message and message.endswith(f"{cause}\n")


@pytest.mark.parametrize(
    "field",
    [{"keepalives_idle": 0}, {"role": "POSTGRES"}, {"role": '"postgres"'}, {"password": f"{PASSWORD}{{%"}],
)
def test_profile_that_dbt_takes(field: dict[str, Any]) -> None:
    use_profile(**field)
    write("dbt_project.yml", "name: shop\t# a comment\nprofile: shop")
    assert run(STORED).out == MODIFIED


def test_failures_put_no_manifest_in_the_log() -> None:
    log = Path(os.environ["PGHOST"], f"{os.environ['PGPORT']}.log")
    start = log.stat().st_size
    os.environ["PGOPTIONS"] = "-c log_parameter_max_length_on_error=-1 -c log_min_duration_statement=0"
    shutil.copytree("prod", "broken")
    write("broken/manifest.json", f'{{"password": "{PASSWORD}')
    refusal("select --state broken")
    refusal("select --state prod -s state:modifed")
    logged = log.read_bytes()[start:].decode(errors="replace")
    assert "state:modifed" in logged
    for secret in PASSWORD, "dbt_schema_version":
        assert secret not in logged and secret.encode().hex() not in logged


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_old_extension(version: str) -> None:
    change_version = "UPDATE pg_extension SET extversion = '{}' WHERE extname = 'dbt_state'"
    installed = psql("SELECT extversion FROM pg_extension WHERE extname = 'dbt_state'")
    psql(change_version.format(version))
    try:
        assert "run ALTER EXTENSION dbt_state UPDATE" in refusal(SELECT)
    finally:
        psql(change_version.format(installed))
