"""audit, on the example."""

import os
from typing import Any

import pytest

from command.support import read, refusal, run, write
from pg_dbt_state.markdown import code_span, prose

pytestmark = pytest.mark.usefixtures("shop")

RULE = "undocumented_models"


def offenders(options: str = "", status: int = 0) -> list[Any]:
    return [row["unique_id"] for row in run(f"audit -o json {options}", status).json if row["rule"] == RULE]


def test_config_in_the_project() -> None:
    assert "model.shop.returns" in offenders()
    write("dbt_state_audit.yml", f"rules:\n  {RULE}: off")
    assert offenders() == []
    write("strict.yml", f"rules:\n  {RULE}: error")
    assert offenders("--config strict.yml -s returns", status=1) == ["model.shop.returns"]
    assert "nope.yml does not exist" in refusal("audit --config nope.yml")
    write("dbt_state_audit.yml", "rules: {undocumented_model: off}")
    assert RULE in refusal("audit")


def test_only_new_findings() -> None:
    everything = offenders()
    assert offenders("--state prod") == ["model.shop.returns"]
    assert "same manifest" in refusal("audit --state target")
    os.environ["DBT_STATE"] = "prod"
    assert offenders() == everything
    run("save prod prod/manifest.json")
    assert offenders("--env prod") == ["model.shop.returns"]
    assert set(offenders("--stored prod")) == set(everything) - {"model.shop.returns"}


def test_evaluators_exceptions_seed() -> None:
    name = "dbt_project_evaluator_exceptions"
    manifest = read("target/manifest.json")
    seed = manifest["nodes"]["seed.shop.country_codes"]
    manifest["nodes"][f"seed.shop.{name}"] = seed | {
        "unique_id": f"seed.shop.{name}",
        "name": name,
        "original_file_path": f"seeds/{name}.csv",
        "config": seed["config"] | {"delimiter": "|"},
    }
    write("target/manifest.json", manifest)
    write("dbt_project.yml", "name: shop")
    assert "its exceptions do not apply" in run("audit").err
    write(
        f"seeds/{name}.csv",
        f"fct_name|column_name|id_to_exclude|comment\nfct_{RULE}|resource_name|ret%|a, b\n",
    )
    assert offenders() and "model.shop.returns" not in offenders()


def test_formats() -> None:
    write("dbt_state_audit.yml", f"rules:\n  {RULE}: error")
    os.environ["GITHUB_WORKSPACE"] = ".."
    folder = os.path.basename(os.getcwd())
    annotations = run("audit --state prod -o github", status=1).out
    assert f"::error file={folder}/models/marts/returns.sql,title={RULE}::model.shop.returns: " in annotations
    markdown = run("audit --state prod -o markdown", status=1).out
    assert markdown.startswith("**Audit:** 1 error, ")
    assert f"### `{RULE}` (error)\n\n- `model.shop.returns`: " in markdown
    assert max(map(len, run("audit", status=1).out.splitlines())) <= 120


def test_table_ends_with_a_count_for_each_rule() -> None:
    write("dbt_state_audit.yml", f"rules:\n  {RULE}: error")
    summary = run("audit -s returns", status=1).out.rpartition("\n\n")[2].splitlines()
    assert summary[0].startswith("1 error, ") and summary[1].split() == ["1", RULE, "(error)"]


def test_names_add_no_markup() -> None:
    assert code_span("a`b\n") == "`` a`b\\n ``"
    assert (
        prose('Ask @team about "a b", or <b>x</b> (soon).')
        == "Ask `@team` about `a b`, or `<b>x</b>` (soon)."
    )
