"""How far ci builds and compiles, with a stand-in for dbt."""

from pathlib import Path

import pytest

from command.support import blocking, dbt_calls, dbt_commands, edit_models, read, run, write, write_project
from harness.postgres import psql
from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.rounds import Rounds
from pg_dbt_state.jobs.untouched import renderings_to_keep
from pg_dbt_state.reviews import as_artifact

CI = "ci --env prod -o json"
FIRST = "select id, amount from raw.orders"
SAME = {"sql": "select id, coalesce(amount, 0) as amount from raw.orders"}
CHANGED = {"sql": "select id, amount + 1 as amount from raw.orders"}
CHAIN = {f"m{link}": {"sql": f"select id, amount from {{m{link - 1}}} where id > 1"} for link in range(1, 7)}


@pytest.fixture
def deployed(warehouse: None) -> None:
    psql(
        "CREATE SCHEMA raw; CREATE TABLE raw.orders AS SELECT id, id AS amount FROM generate_series(1, 3) id"
    )
    write_project(m0={"sql": FIRST}, **CHAIN, apart={"sql": "select 1 as id"})
    run("deploy prod --target prod")
    edit_models()


def built() -> list[str]:
    return psql("SELECT tablename FROM pg_tables WHERE schemaname = 'ci_1' ORDER BY 1").split()


@pytest.mark.usefixtures("deployed")
@pytest.mark.parametrize("sources_move", [False, True])
def test_nothing_is_built_below_an_equal_model(sources_move: bool) -> None:
    if sources_move:
        psql("INSERT INTO raw.orders VALUES (4, 4)")
    edit_models(m0=SAME)
    assert len(run(CI).json["spared"]) == len(CHAIN) and built() == ["m0"]


@pytest.mark.usefixtures("deployed")
def test_building_stops_with_the_difference() -> None:
    edit_models(m0={"sql": "select id, case when id > 1 then amount end as amount from raw.orders"})
    assert blocking(run(CI, status=1).json) == [("data_differs", "model.tiny.m0")]
    assert built() == ["m0", "m1"]


@pytest.mark.usefixtures("deployed")
def test_edit_below_a_spared_model_reads_production() -> None:
    edit_models(m0=SAME, m3={"sql": "select id, amount from {m2} where id > 2"})
    differing = {node for _, node in blocking(run(CI, status=1).json)}
    assert differing == {f"model.tiny.m{link}" for link in range(3, 7)}
    assert built() == ["m0", "m3", "m4", "m5", "m6"]


@pytest.mark.usefixtures("deployed")
def test_rounds_grow_and_are_left_as_one_run() -> None:
    edit_models(m0=CHANGED)
    printed = run(CI, status=1)
    assert len(blocking(printed.json)) == 7 and dbt_commands().count("build") == 4
    assert len(read("target/run_results.json")["results"]) == 7
    assert '"ci_1"."m0"' in read("target/manifest.json")["nodes"]["model.tiny.m1"]["compiled_code"]
    assert "    comparing model.tiny.m2, and 4 left\n" in printed.err
    assert printed.err.splitlines()[-1].startswith("==> Took") and "building " in printed.err.splitlines()[-1]


@pytest.mark.usefixtures("deployed")
def test_failure_skips_the_later_rounds() -> None:
    edit_models(m0=CHANGED, m1={"sql": "select id, 1 / (amount - 3) as amount from {m0}"})
    assert {kind for kind, _ in blocking(run(CI, status=1).json)} == {
        "data_differs",
        "node_failed",
        "skipped",
    }


@pytest.mark.usefixtures("deployed")
def test_all_is_built_if_the_review_disagrees() -> None:
    """The build of m3 stands for a deploy that changes production's m0 after its round."""
    hook = "; ALTER TABLE analytics.m0 ADD UNIQUE (id)"
    script = f'"$0.real" "$@"; status=$?; psql -qc "TABLE ci_1.m3{hook}" >/dev/null 2>&1; exit $status'
    Path("bin/dbt").rename("bin/dbt.real")
    write("bin/dbt", f"#!/bin/sh\n{script}\n")
    Path("bin/dbt").chmod(0o755)
    edit_models(m0=SAME, m3={"sql": "select id, amount from {m2} where id > 0"})
    printed = run(CI)
    assert "Starting over" in printed.err and built() == ["m0", *CHAIN]


@pytest.mark.usefixtures("deployed")
@pytest.mark.parametrize("option", ["--all-downstream", "--select m0+"])
def test_a_selection_is_built_whole(option: str) -> None:
    edit_models(m0=SAME)
    assert run(f"{CI} {option}").json["passed"] and built() == ["m0", *CHAIN]


@pytest.mark.usefixtures("deployed")
def test_untouched_nodes_are_not_compiled() -> None:
    edit_models(m5={"sql": CHAIN["m5"]["sql"] + " -- a comment"})
    assert run(CI).json["passed"] and len(dbt_calls()) == 1
    nodes = read("target/as_production/manifest.json")["nodes"].values()
    assert [node["name"] for node in nodes if "compiled_code" in node] == ["m5", "m6"]
    assert all("compiled_code" in node for node in read("target/manifest.json")["nodes"].values())


@pytest.mark.usefixtures("deployed")
def test_readers_of_a_renamed_model_are_compiled() -> None:
    edit_models(m5=CHAIN["m5"] | {"alias": "renamed"})
    assert ("model_moved", "model.tiny.m5") in blocking(run(CI, status=1).json)
    nodes = read("target/as_production/manifest.json")["nodes"]
    assert '"renamed"' in nodes["model.tiny.m6"]["compiled_code"]


@pytest.mark.usefixtures("deployed")
def test_leftovers_go_without_a_parse() -> None:
    edit_models(m0=SAME)
    run(CI)
    edit_models(m0={"sql": FIRST})
    run(f"{CI} --vars '{{pull_request: 2}}'")
    assert built() == ["m0"]
    run(CI)
    assert built() == [] and set(dbt_commands()) == {"compile"}


def manifest(parents: dict[str, list[str]], sql: str | None = None, **members: object) -> Artifact:
    nodes = {
        key: {"resource_type": key.split(".")[0], "depends_on": {"nodes": above}, "compiled_code": sql}
        for key, above in parents.items()
    }
    return as_artifact("a manifest", {"metadata": {"dbt_version": "1.12.0"}, "nodes": nodes} | members)


@pytest.mark.parametrize(
    "change",
    [
        {"macros": {"macro.p.new": {"macro_sql": "x"}}},
        {"metadata": {"dbt_version": "1.12.1"}},
        {"metadata": {"dbt_version": "1.12.0", "env": {"dbt_state.var.days": "3"}}},
        {"metadata": {"dbt_version": "1.12.0", "env": {"dbt_state.flags": "other"}}},
        {"sources": {"source.p.s": {"identifier": "other"}}},
    ],
)
def test_what_any_node_can_see_is_compiled_again(change: dict[str, object]) -> None:
    parents = {"model.p.a": ["source.p.s"], "model.p.b": ["model.p.a"]}
    baseline = manifest(parents, "select 1")
    assert renderings_to_keep(baseline, manifest(parents), doubtful=["model.p.b"]).keys() == {"model.p.a"}
    assert renderings_to_keep(baseline, manifest(parents, None, **change), doubtful=[]) == {}


def test_tests_go_with_their_models() -> None:
    parents = {"model.p.a": [], "model.p.b": ["model.p.a"], "model.p.c": ["model.p.a"]}
    parents |= {"test.p.on_a": ["model.p.a"], "test.p.on_b": ["model.p.b"], "test.p.new": ["model.p.b"]}
    unit_tests = {"unit_test.p.new": {"depends_on": {"nodes": ["model.p.c"]}}}
    rounds = Rounds(manifest(parents, unit_tests=unit_tests), [*parents, *unit_tests])
    needs = dict.fromkeys(parents, "undecided") | {"test.p.on_a": "none"}
    needs |= dict.fromkeys(["model.p.a", "test.p.new", "unit_test.p.new"], "build")
    assert rounds.next(lambda _: needs) == {"model.p.a", "test.p.on_a", "model.p.c", "unit_test.p.new"}
    needs |= {"model.p.b": "none", "test.p.on_b": "none"}
    assert rounds.next(lambda _: needs) == {"test.p.new"}
    assert rounds.next(lambda _: needs) == set() and rounds.spared == {"model.p.b", "test.p.on_b"}


def test_ephemeral_model_takes_no_round() -> None:
    parents = {"model.p.a": [], "model.p.inlined": ["model.p.a"], "model.p.c": ["model.p.inlined"]}
    project = manifest(parents)
    project = project.with_nodes(
        {"model.p.inlined": project.nodes["model.p.inlined"] | {"config": {"materialized": "ephemeral"}}}
    )
    rounds = Rounds(project, parents)
    undecided = dict.fromkeys(["model.p.inlined", "model.p.c"], "undecided")
    assert rounds.next(lambda _: undecided) == {"model.p.a", "model.p.inlined"}
    assert rounds.next(lambda _: {}) == {"model.p.c"}
    assert Rounds(project, ["model.p.inlined"]).next(lambda _: {}) == set()
