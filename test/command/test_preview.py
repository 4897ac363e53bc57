"""preview, with a stand-in for dbt."""

import os

import pytest

from command.support import blocking, dbt_commands, edit_models, refusal, run, write_project

PREVIEW = "preview --env prod -o json --exit-code"


@pytest.fixture(autouse=True)
def deployed(warehouse: None) -> None:
    write_project(orders={"sql": "select 1 as id"}, totals={"sql": "select sum(id) as total from {orders}"})
    run("deploy prod --target prod")
    os.environ["PGOPTIONS"] = "-c default_transaction_read_only=on"
    edit_models()


def test_nothing_changed() -> None:
    assert run(PREVIEW).json["verdict"] == "no_changes"
    assert dbt_commands() == ["parse"]


def test_difference() -> None:
    edit_models(orders={"sql": "select 2 as id"})
    assert [model["status"] for model in run(PREVIEW, status=1).json["models"]] == ["different"] * 2
    assert dbt_commands() == ["parse", "compile"]
    run("fetch prod state")
    assert run("preview --state state").out.startswith("**Differences found")


def test_harmless_edit() -> None:
    edit_models(orders={"sql": "select 2 - 1 as id"})
    assert run(PREVIEW).json["passed"]


def test_mistakes() -> None:
    assert "no use for --select" in refusal(f"{PREVIEW} -- --select orders")
    edit_models(orders={"sql": "select 2 as id", "fails": ["compile"]})
    assert ("not_previewed", "model.tiny.orders") in blocking(run(PREVIEW, status=1).json)
    edit_models(orders={"sql": "select 2 as id", "fails": ["parse"]})
    assert "dbt parse exited with 2" in refusal(PREVIEW)
