"""A deploy that fails or is killed leaves production unlike its baseline, and everyone must learn of it."""

from typing import Any

import pytest

from command.support import blocking, edit_models, kill_during_sleep, read, run, write_project
from harness.postgres import psql

DEPLOY = "deploy prod --target prod"
SLIM = f"{DEPLOY} -- --select state:modified"
CI = "ci --env prod -o json"

ORDERS = {"sql": "select 1 as id"}
BAD_ORDERS = {"sql": "select 100 as id"}
EVENTS = {
    "sql": "select id from {orders}",
    "again": "table analytics.orders",
    "config": {"materialized": "incremental"},
}
CHECK = {"sql": "select 1 / (100 - id) as id from {orders}"}


@pytest.fixture(autouse=True)
def deployed(warehouse: None) -> None:
    write_project(orders=ORDERS, other={"sql": "select 1 as id"}, check=CHECK)
    run(DEPLOY)


def on_record() -> list[str]:
    nodes = "dbt_state_artifact('prod', 'pending', missing_ok => true) -> 'nodes'"
    return psql(f"SELECT split_part(id, '.', 3) FROM jsonb_object_keys({nodes}) AS id ORDER BY 1").split()


def fail_and_revert(**models: dict[str, Any]) -> None:
    edit_models(**models)
    run(DEPLOY)
    edit_models(orders=BAD_ORDERS)
    run(DEPLOY, status=1)
    edit_models(orders=ORDERS)


def test_revert_is_a_change() -> None:
    fail_and_revert()
    assert on_record() == ["orders"]
    assert blocking(run(CI, status=1).json) == [("data_differs", "model.tiny.orders")]
    assert not run("preview --env prod -o json").json["passed"]
    run(SLIM)
    assert psql("TABLE analytics.orders") == "1" and on_record() == []
    assert run(CI).json["verdict"] == "no_changes"


def test_killed_deploy() -> None:
    edit_models(orders=BAD_ORDERS, check={"sql": "select 1 as id from {orders}, pg_sleep(600)"})
    kill_during_sleep(DEPLOY)
    edit_models(orders=ORDERS, check=CHECK)
    assert on_record() == ["check", "orders"]
    assert run(CI, status=1).json["verdict"] == "differences_found"


def test_deploy_that_passes_over_the_node_does_not_settle_it() -> None:
    fail_and_revert()
    assert "may have written to model.tiny.orders" in run(f"{DEPLOY} -- --select other").err
    assert on_record() == ["orders"]


def test_renamed_model_that_overwrote_the_old_ones_table() -> None:
    edit_models(other=None, renamed=BAD_ORDERS | {"alias": "other"}, last={"sql": "select 1 / 0"})
    run(DEPLOY, status=1)
    edit_models(other=ORDERS, renamed=None, last=None)
    assert blocking(run(CI, status=1).json) == [("data_differs", "model.tiny.other")]


def test_failure_on_the_baselines_own_code_blocks_nobody() -> None:
    psql("CREATE SCHEMA raw; CREATE TABLE raw.orders AS SELECT 1 AS id")
    edit_models(orders={"sql": "select id from raw.orders"}, events=EVENTS)
    run(DEPLOY)
    psql("UPDATE raw.orders SET id = 100")
    run(DEPLOY, status=1)
    assert run(CI).json["verdict"] == "no_changes"


@pytest.mark.parametrize("remedy", ["-- --full-refresh", "--accept events", "--accept model.tiny.events"])
def test_incremental_model_stays_unchecked(remedy: str) -> None:
    fail_and_revert(events=EVENTS)
    assert ("unfinished_deploy", "model.tiny.events") in blocking(run(CI, status=1).json)
    run(f"{CI} --accept orders+")
    run(SLIM)
    assert on_record() == ["events"]
    run(f"{DEPLOY} {remedy}")
    assert run(CI).json["verdict"] == "no_changes"


def test_incremental_model_that_was_not_written_to() -> None:
    fail_and_revert(
        skipped=EVENTS | {"sql": "select id from {check}"},
        failed=EVENTS | {"again": CHECK["sql"].format(orders="analytics.orders")},
    )
    assert on_record() == ["orders"]


def test_incremental_model_that_failed_after_its_commit() -> None:
    fail_and_revert(events=EVENTS | {"late_hook": CHECK["sql"].format(orders="analytics.orders")})
    assert on_record() == ["events", "orders"]


def test_rows_of_code_that_is_then_deployed_are_sound() -> None:
    fail_and_revert(events=EVENTS)
    edit_models(orders=BAD_ORDERS, check={"sql": "select id from {orders}"})
    run(DEPLOY)
    assert on_record() == []


def test_save_clears_the_record() -> None:
    fail_and_revert(events=EVENTS)
    run("fetch prod state")
    assert "dbt_state.unsettled.model.tiny.events" in read("state/manifest.json")["metadata"]["env"]
    run("save prod state/manifest.json")
    assert run(CI).json["verdict"] == "no_changes"
