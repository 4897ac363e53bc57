"""meta.dbt_state.refresh has deploy build a node from nothing, once."""

from typing import Any

import pytest

from command.support import blocking, edit_models, run, write_project
from harness.postgres import psql

DEPLOY = "deploy prod --target prod"
CI = "ci --env prod --output json --no-audit"


def log(refresh: str | None = None, **config: Any) -> dict[str, Any]:
    """It gains a row with each run."""
    meta = {"dbt_state": {"refresh": refresh}} if refresh else {}
    settings = {"materialized": "incremental", "meta": meta} | config
    return {"sql": "select 1 as id", "again": "select 2", "config": settings}


def rows(*names: str) -> list[int]:
    return [int(psql(f"SELECT count(*) FROM analytics.{name}")) for name in names]


@pytest.fixture(autouse=True)
def deployed(warehouse: None) -> None:
    write_project(a=log("first"), b=log(), over_a={"sql": "table {a}", "config": {"materialized": "view"}})
    run(DEPLOY)
    run(DEPLOY)


def test_once_and_that_node_alone() -> None:
    assert rows("a", "b") == [2, 2]
    edit_models(a=log("second"))
    assert "Refreshing model.tiny.a" in run(f"{DEPLOY} -- --select a b").err
    assert rows("a", "b", "over_a") == [1, 3, 1]
    run(DEPLOY)
    assert rows("a") == [2]


def test_a_revert_refreshes_nothing() -> None:
    edit_models(a=log("second"))
    run(DEPLOY)
    edit_models(a=log("first"))
    assert run(CI).json["spared"] == ["model.tiny.a", "model.tiny.over_a"]
    run(DEPLOY)
    assert rows("a") == [2]


def test_with_no_baseline_the_text_is_only_recorded() -> None:
    psql("TRUNCATE dbt_state_artifacts")
    edit_models(a=log("second"))
    run(DEPLOY)
    run(DEPLOY)
    assert rows("a") == [4]


def test_owed_until_the_node_has_built() -> None:
    edit_models(a=log("second") | {"sql": "select 1 / 0 as id"})
    run(DEPLOY, status=1)
    assert rows("a") == [2]
    edit_models(a=log("second"))
    run(f"{DEPLOY} --force -- --select b")
    run(DEPLOY)
    assert rows("a") == [1]


def test_paid_although_something_else_fails() -> None:
    edit_models(a=log("second"), later={"sql": "select id / 0 from {a}"})
    run(DEPLOY, status=1)
    edit_models(later=None)
    run(DEPLOY)
    run(DEPLOY)
    assert rows("a") == [3]


def test_never_where_it_is_forbidden() -> None:
    edit_models(a=log("second", full_refresh=False))
    run(DEPLOY)
    assert rows("a") == [3]


def test_lost_rows_block_until_accepted() -> None:
    edit_models(a=log("second"))
    review = run(CI, status=1).json
    assert blocking(review) == [("history_lost", "model.tiny.a")]
    assert "1 of production's rows" in review["findings"][0]["cause"]
    assert "**Refreshed, once:** `a`" in run("ci --env prod --accept a").out
