"""What the command records beside a manifest, and what the extension then selects."""

import json
import os
from pathlib import Path

import pytest

from command.support import read, run, write
from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.digests import column_orders, var_digests, with_digests
from pg_dbt_state.project import Project

SEED = "seed.shop.country_codes"


def changed_vars(before: str, after: str, flag_vars: dict[str, object] | None = None) -> set[str]:
    write("dbt_project.yml", f"name: shop\nvars: {before}")
    old = var_digests(Project(), {})
    write("dbt_project.yml", f"name: shop\nvars: {after}")
    new = var_digests(Project(), flag_vars or {})
    return {key.removeprefix("dbt_state.var.") for key in old | new if old.get(key) != new.get(key)}


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ("{a: 1, b: 2}", "{b: 2, a: 1}", set()),
        ("{a: 1, b: 2}", "{a: '1', c: 2}", {"a", "b", "c"}),
        ("{a: {x: 1, y: 2}}", "{a: {y: 2, x: 1}}", {"a"}),
        ("{a: {2020-01-01: 1}}", "{a: {2020-01-02: 1}}", {"a"}),
        ("{a: 1, shop: {a: 2}}", "{a: 1, shop: {a: 3}}", {"a", "shop"}),
        ("""{a: "{{ var('b') }}", b: '{{ var("c") }}', c: 1, d: 1}""", None, {"a", "b", "c"}),
        ("""{a: "{{ var('x' ~ 'y') }}", c: 1, d: 1}""", None, {"a", "c"}),
    ],
)
def test_changed_vars(before: str, after: str | None, changed: set[str]) -> None:
    assert changed_vars(before, after or before.replace("c: 1", "c: 2")) == changed


@pytest.mark.parametrize(
    ("default", "is_default"),
    [
        (True, True),
        (False, False),
        (None, False),
        ("{{ 1 == 2 }}", False),
        ("{{ target.name == 'prod' }}", True),
    ],
)
def test_default_selector_that_dbt_2_leaves_out(default: object, is_default: bool) -> None:
    write("dbt_project.yml", "name: shop")
    write("selectors.yml", {"selectors": [{"name": "nightly", "default": default, "definition": "tag:a"}]})
    metadata = {"project_name": "shop", "dbt_version": "2.0.0"}
    manifest = Artifact("m", json.dumps({"metadata": metadata, "selectors": {"nightly": {}}}).encode())
    assert (
        with_digests(manifest, Project(), {}).document["selectors"]["nightly"].get("default", False)
        == is_default
    )


def test_flag_overrides_the_file() -> None:
    assert changed_vars("{a: 1, b: 2020-01-01}", "{a: 2, b: 0}", {"a": 1, "b": "2020-01-01"}) == set()
    assert changed_vars("{a: 1}", "{a: 1}", {"a": 2}) == {"a"}


@pytest.mark.parametrize("file", ["vars.yml", "dbt_packages/utils/dbt_project.yml"])
def test_vars_in_other_files(file: str) -> None:
    write("dbt_project.yml", "name: shop")
    write(file, "name: utils\nvars: {a: 1}")
    before = var_digests(Project(), {})
    write(file, "name: utils\nvars: {a: 2}")
    assert var_digests(Project(), {})["dbt_state.var.a"] != before["dbt_state.var.a"]


@pytest.mark.parametrize(
    "text",
    ['{"metadata": {"a": "注文"}, "nodes": {"x": NaN}}', '\ufeff{"nodes": {}, "metadata": {"a": "注文"}}'],
)
def test_metadata_is_replaced_wherever_it_stands(text: str) -> None:
    artifact = Artifact("x", text.encode())
    changed = artifact.with_metadata(env={"k": "v"}).document
    assert changed["metadata"] == {"a": "注文", "env": {"k": "v"}}
    assert changed["nodes"].keys() == artifact.document["nodes"].keys()


def parse_again(seed: str, days: int) -> None:
    """Leave prod's manifest in the target path, with a large seed and a model that reads a var."""
    write("dbt_project.yml", f"name: shop\nvars: {{days: {days}}}")
    write("seeds/country_codes.csv", seed)
    manifest = read("prod/manifest.json")
    manifest["nodes"][SEED]["checksum"] = {"name": "path", "checksum": "seeds/country_codes.csv"}
    manifest["nodes"]["model.shop.stg_orders"]["raw_code"] += "{{ var('days') }}"
    write("target/manifest.json", manifest)


@pytest.mark.usefixtures("shop")
def test_digests_decide_the_selection() -> None:
    def impacted(options: str = "") -> list[str]:
        return run(
            f"select --env prod -s state:impacted --resource-type model seed -o ids {options}"
        ).out.split()

    parse_again("code\n1", days=30)
    run("save prod --force --vars {}")
    assert impacted() == []
    assert impacted("--vars '{days: 31}'") == ["model.shop.stg_orders"]
    parse_again("code\n2", days=31)
    assert impacted() == ["model.shop.stg_orders", SEED]


@pytest.mark.usefixtures("shop")
def test_what_is_not_known_is_not_recorded() -> None:
    parse_again("code\n1", days=30)
    later = Path("target/manifest.json").stat().st_mtime + 60
    os.utime("seeds/country_codes.csv", (later, later))
    run("save prod --force")
    run("fetch prod state")
    recorded = read("state/manifest.json")["metadata"]["env"]
    assert [key for key in recorded if not key.startswith("dbt_state.columns.")] == [
        "dbt_state.flags",
        "dbt_state.sources",
    ]


def test_jinja_of_vars_and_sources_is_recorded() -> None:
    by_target = "{{ target.name }}"
    write("dbt_project.yml", {"name": "p", "vars": {"plain": "x", "p": {"scoped": ["a", by_target]}}})
    write("dbt_packages/q/dbt_project.yml", {"name": "q"})
    tables = [{"name": "a", "identifier": f"a_{by_target}"}, {"name": "b"}]
    write("dbt_packages/q/models/s.yml", {"sources": [{"name": "raw", "schema": "raw", "tables": tables}]})
    source = {"package_name": "q", "original_file_path": "models/s.yml", "source_name": "raw"}
    sources = {f"source.q.raw.{name}": source | {"name": name} for name in "ab"}
    manifest = Artifact(
        "manifest.json", json.dumps({"metadata": {"project_name": "p"}, "sources": sources}).encode()
    )
    recorded = with_digests(manifest, Project(), {}).metadata["env"]
    assert {key: value for key, value in recorded.items() if "_jinja." in key} == {
        "dbt_state.var_jinja.p": by_target,
        "dbt_state.var_jinja.scoped": by_target,
        "dbt_state.source_jinja.source.q.raw.a": f"a_{by_target}",
    }


def test_the_order_of_a_contracts_columns_is_recorded() -> None:
    def model(materialized: str, enforced: bool) -> dict[str, object]:
        config, contract = {"materialized": materialized}, {"enforced": enforced}
        return {"config": config, "contract": contract, "columns": {"zz": {}, "a": {}}}

    nodes = {"m": model("table", True), "view": model("view", True), "free": model("table", False)}
    manifest = Artifact("manifest.json", json.dumps({"nodes": nodes}).encode())
    assert column_orders(manifest) == {"dbt_state.columns.m": "zz\na"}
