"""deploy, with a stand-in for dbt."""

import os

import pytest

from command.support import dbt_calls, dbt_commands, edit_models, read, refusal, run, write_project
from harness.postgres import psql

DEPLOY = "deploy prod --target prod"


@pytest.fixture(autouse=True)
def project(warehouse: None) -> None:
    write_project(orders={"sql": "select 1 as id"}, totals={"sql": "select count(*) from {orders}"})


def baseline_sql() -> list[str]:
    nodes = "jsonb_each(dbt_state_artifact('prod', missing_ok => true) -> 'nodes')"
    return psql(f"SELECT value ->> 'compiled_code' FROM {nodes} ORDER BY key").splitlines()


def test_slim_deploy_stores_the_sql_of_every_node() -> None:
    run(DEPLOY)
    edit_models(totals={"sql": "select 2 as id"})
    saved = run(f"{DEPLOY} -o json -- --select totals --vars '{{a: 1}}' --threads=8").json
    assert [row["file"] for row in saved] == ["target/manifest.json", "target/run_results.json"]
    assert baseline_sql() == ["select 1 as id", "select 2 as id"]
    _, build, compile_all = dbt_calls()
    assert {"{a: 1}", "--threads"} <= set(build) & set(compile_all) and "--full-refresh" in compile_all
    assert read("target/run_results.json")["args"]["which"] == "build"
    assert psql("SELECT dbt_state_artifact('prod', 'run_results') #>> '{args,which}'") == "build"
    assert psql("SELECT dbt_state_artifact('prod') #> '{metadata,env}' ? 'dbt_state.var.a'") == "t"


@pytest.mark.parametrize("model", [{"sql": "select 1 / 0"}, {"sql": "select 1", "fails": ["build"]}])
def test_failed_build_stores_nothing(model: dict[str, object]) -> None:
    edit_models(totals=model)
    assert "no baseline was stored" in run(DEPLOY, status=1).err
    assert baseline_sql() == [] and dbt_commands() == ["ls", "build"]


def test_unbuilt_change_does_not_become_the_baseline() -> None:
    run(DEPLOY)
    edit_models(orders={"sql": "select 2 as id"})
    assert "passed over model.tiny.orders" in run(f"{DEPLOY} -- --select totals", status=1).err
    assert baseline_sql()[0] == "select 1 as id"
    run(f"{DEPLOY} --force -- --select totals")
    assert baseline_sql()[0] == "select 2 as id"


def test_forgotten_target_does_not_become_the_baseline() -> None:
    run(DEPLOY)
    assert "pass the right --target" in run("deploy prod", status=1).err
    assert '"analytics"."orders"' in baseline_sql()[1] and psql("SELECT to_regnamespace('ci_1')") == ""


def test_built_code_is_stored_even_if_it_does_not_compile() -> None:
    edit_models(totals={"sql": "select 1", "fails": ["compile"]})
    assert "going on without compiling model.tiny.totals" in run(DEPLOY).err
    assert psql("SELECT count(*) FROM dbt_state_models(dbt_state_artifact('prod'))") == "2"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-- --empty", "cannot be a baseline"),
        ("-- --sample '3 days'", "cannot be a baseline"),
        ("-- -t staging", "-t is given twice"),
        ("-- build", 'only flags for dbt build can follow --, and "build" is none'),
        ("--dbt nowhere", 'cannot find the program "nowhere"'),
        ("-d postgres", "--dbname names another database"),
    ],
)
def test_refusal_before_dbt_runs(options: str, message: str) -> None:
    edit_models()
    assert message in refusal(f"{DEPLOY} {options}")
    assert dbt_commands() == []


def test_ends_up_in_dbts_database() -> None:
    os.environ["PGDATABASE"] = "postgres"
    run("deploy prod -- --target=prod")
    assert psql("SELECT dbt_state_artifact('prod') ? 'nodes' FROM analytics.orders", "-d", "jobs") == "t"
    run(f"{DEPLOY} -d jobs")
