"""lineage and impact, on a small compiled project."""

import pytest

from command.support import edit_models, read, refusal, run, write, write_project
from harness.postgres import psql


@pytest.fixture(autouse=True)
def deployed(warehouse: None) -> None:
    psql('CREATE SCHEMA raw; CREATE TABLE raw.pay (id int, "Cents ""x""" int)')
    write_project(
        payments={"sql": 'select id, "Cents ""x""" / 100 as amount, 1 as one from raw.pay'},
        orders={"sql": "select id, amount, amount * 2 as doubled from {payments}"},
        totals={"sql": "select sum(amount + doubled) as total from {orders}"},
        top={"sql": "select total from {totals}"},
        large={"sql": "select id from {payments} where amount > 9"},
    )
    run("deploy prod --target prod")


def test_tree() -> None:
    assert run("lineage payments.amount --env prod").out.splitlines() == [
        "payments.amount",
        "",
        "comes from:",
        '└─ raw.pay.Cents "x" (derived)',
        "",
        "goes to:",
        "├─ large (decides its rows)",
        "├─ orders.amount (copy)",
        "│  └─ totals.total (derived)",
        "│     └─ top.total (copy)",
        "└─ orders.doubled (derived)",
        "   └─ totals.total (derived, see above)",
    ]
    assert run("lineage model.tiny.payments.ONE").out == "payments.one: constant\n"


def test_it_is_the_child_that_is_volatile() -> None:
    edit_models(large={"sql": "select id * random() as drawn from {payments}"})
    run("deploy prod --target prod")
    assert run("lineage large.drawn").out.splitlines()[:4] == [
        "large.drawn: volatile",
        "",
        "comes from:",
        "└─ payments.id (derived)",
    ]


def test_mermaid_and_json() -> None:
    assert run("lineage orders.id -o mermaid").out.splitlines() == [
        "flowchart LR",
        '  c0["orders.id"]',
        '  c1["payments.id"]',
        '  c2["raw.pay.id"]',
        "  c1 -->|copy| c0",
        "  c2 -->|copy| c1",
        "  style c0 stroke-width:3px",
    ]
    assert '["raw.pay.Cents #34;x#34;"]' in run("lineage payments.amount -o mermaid").out
    assert [link["parent_id"] for link in run("lineage orders.id -o json").json] == [
        "model.tiny.payments",
        "raw.pay",
    ]
    assert [row["column_name"] for row in run("lineage -s top -o json").json] == ["total"]


def test_node_that_cannot_be_analysed_is_never_left_out() -> None:
    manifest = read("target/manifest.json")
    del manifest["nodes"]["model.tiny.large"]["compiled_code"]
    write("target/manifest.json", manifest)
    assert "large (may read it): unknown, because" in run("lineage payments.one").out


def test_wrong_column() -> None:
    assert 'did you mean "orders.amount"?' in refusal("lineage orders.amont")
    assert "a diagram needs a column" in refusal("lineage -o mermaid")


def test_impact() -> None:
    edit_models(orders={"sql": "select id, amount, amount * 3 as doubled from {payments}"})
    run("ci --env prod --no-audit")
    effects = run("impact --env prod -o json --exit-code", status=1).json
    assert {(row["unique_id"], row["column_name"], row["effect"]) for row in effects} == {
        ("model.tiny.orders", "doubled", "values"),
        ("model.tiny.totals", "total", "values"),
        ("model.tiny.top", "total", "values"),
    }
    edit_models(orders={"sql": "SELECT id, amount, amount * 2 AS doubled FROM {payments}"})
    run("ci --env prod --no-audit")
    assert " none " in run("impact --env prod --exit-code").out


def test_impact_after_ci_knows_the_models_that_were_not_built() -> None:
    edit_models(
        payments={"sql": 'select id, "Cents ""x""" / 100 as amount, 1 as one from raw.pay -- a comment'},
        top={"sql": "select total + 0 as total from {totals}"},
    )
    run("ci --env prod --no-audit")
    effects = {row["unique_id"]: row["effect"] for row in run("impact --env prod -o json").json}
    assert effects == {"model.tiny.payments": "none", "model.tiny.top": "values"}
