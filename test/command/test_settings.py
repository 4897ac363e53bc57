"""Jobs under other settings than production's, and with a .env."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pytest

from command.support import blocking, edit_models, output, read, run, write, write_project
from harness.paths import ROOT
from harness.postgres import literal, psql

DEPLOY = "deploy prod --target prod"
CI = "ci --env prod -o json"
AT = "timestamptz '2026-01-02 02:00Z'"


@pytest.fixture(autouse=True)
def project(warehouse: None) -> Iterator[None]:
    """Production is built by a role of its own."""
    psql("CREATE ROLE deployer LOGIN SUPERUSER")
    write_project()
    profiles = read("profiles.yml")
    profiles["tiny"]["outputs"]["prod"] = output(schema="analytics", user="deployer")
    write("profiles.yml", profiles)
    yield
    psql("ALTER DATABASE jobs RESET ALL; DROP OWNED BY deployer; DROP ROLE deployer")


def deploy(sql: str) -> None:
    edit_models(m={"sql": sql})
    run(DEPLOY)


def review(sql: str, options: str = "", status: int = 0) -> list[tuple[str, str | None]]:
    """In an environment of its own, as a job has."""
    edit_models(m={"sql": sql})
    with mock.patch.dict(os.environ):
        return blocking(run(f"{CI} {options}", status).json)


@pytest.mark.parametrize(
    ("setting", "expression", "same_in_ci"),
    [
        ("TimeZone = 'America/New_York'", f"{AT}::date", f"({AT} at time zone 'UTC')::date"),
        ("DateStyle = 'ISO, DMY'", "'01/02/2026'::text::date", "date '2026-01-02'"),
        ("IntervalStyle = iso_8601", "interval '1 day'::text", "'1 day'::text"),
        ("app.tenant = 'a b\\c'", "coalesce(current_setting('app.tenant', true), '')", "''::text"),
    ],
)
def test_ci_builds_under_the_deploy_roles_settings(setting: str, expression: str, same_in_ci: str) -> None:
    psql(f"ALTER ROLE deployer SET {setting}")
    deploy(f"select {expression} as v")
    assert review(f"select {same_in_ci} as v", status=1) == [("data_differs", "model.tiny.m")]
    assert review(f"select {expression} as v where 1 < 2", "--no-rerun") == []


def test_search_path_is_only_rerun_under() -> None:
    psql("""CREATE SCHEMA deployer; CREATE TABLE deployer.t AS SELECT 1 AS id;
            CREATE SCHEMA postgres; CREATE TABLE postgres.t AS SELECT 1 AS id""")
    deploy("select id from t")
    assert review("select id + 0 as id from t") == []
    assert review("select id + 0 as id from t", "--no-rerun", status=1) == [
        ("other_settings", "model.tiny.m")
    ]
    assert review("select id + 0 as id from deployer.t", "--no-rerun") == []


def test_server_with_another_date_style() -> None:
    psql("ALTER DATABASE jobs SET DateStyle = 'SQL, DMY'")
    deploy("select 1 as id")
    assert (
        psql("SELECT dbt_state_artifact('prod') #>> '{metadata,env,dbt_state.setting.DateStyle}'")
        == "ISO, DMY"
    )
    assert review("select 2 - 1 as id", "--since 2026-01-02") == []


def test_baseline_of_the_last_release() -> None:
    """The fixture is what 0.2.0 stored for this model. Its role's time zone is found in the catalog."""
    psql("ALTER ROLE deployer SET TimeZone = 'America/New_York'")
    deploy(f"select {AT}::date as v")
    stored = (ROOT / "test" / "fixtures" / "baseline_0.2.0.json").read_text()
    psql(f"TRUNCATE dbt_state_artifacts; SELECT dbt_state_save('prod', {literal(stored)})")
    unchanged = run("ci --env prod").out
    assert unchanged.startswith("**No changes") and "deploy once" in unchanged
    assert review(f"select ({AT} at time zone 'UTC')::date as v", status=1) == [
        ("data_differs", "model.tiny.m")
    ]
    run(DEPLOY)
    assert "deploy once" not in run("ci --env prod").out


@pytest.mark.parametrize(("release", "schema"), [("1.9.11", "unset"), ("1.12.0", "from_file")])
def test_dotenv_reaches_only_a_dbt_that_reads_it(release: str, schema: str) -> None:
    write(".env", "PLACE=from_file")
    write("bin/dbt", Path("bin/dbt").read_text().replace("exec ", "PLACE=${PLACE:-unset} exec "))
    os.environ["STAND_IN_RELEASE"] = release
    edit_models(m={"sql": "select 1 as id", "schema": "{PLACE}"})
    run(DEPLOY)
    assert psql("SELECT schemaname FROM pg_tables WHERE tablename = 'm'") == schema
