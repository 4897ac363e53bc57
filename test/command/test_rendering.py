"""Compiling as production, with a stand-in for dbt."""

import json
import os
from datetime import datetime, timezone
from pathlib import Path

import pytest

from command.support import (
    PASSWORD,
    blocking,
    dbt_calls,
    dbt_commands,
    edit_models,
    read,
    run,
    write,
    write_project,
)
from harness.postgres import psql
from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.ages import mixes_ages
from pg_dbt_state.jobs.clock import Clock
from pg_dbt_state.jobs.environment import names_read
from pg_dbt_state.jobs.rendering import PATIENCE

CI = "ci --env prod -o json"
DEPLOY = "deploy prod --target prod"
WRITER = {"sql": "select 1 as id", "asks": "INSERT INTO log.compiles VALUES (1)"}


def recorded() -> dict[str, str]:
    return dict(json.loads(psql("SELECT dbt_state_artifact('prod') #> '{metadata,env}'")))


def written() -> int:
    return int(psql("SELECT count(*) FROM log.compiles"))


@pytest.fixture
def log(warehouse: None) -> None:
    psql("CREATE SCHEMA log; CREATE TABLE log.compiles (n int)")


@pytest.mark.usefixtures("warehouse")
def test_productions_branch_is_judged() -> None:
    def orders(in_prod: str) -> dict[str, object]:
        return {"sql": "select 0 as id", "by_target": {"prod": in_prod}}

    write_project(orders=orders("select 1 as id"))
    run(f"{DEPLOY} --vars '{{tier: gold}}'")
    profiles = read("profiles.yml")
    del profiles["tiny"]["outputs"]["prod"]
    write("profiles.yml", profiles)

    edit_models(orders=orders("select 2 - 1 as id"))
    assert run(f"{CI} --vars '{{tier: tin}}'").json["verdict"] == "no_data_differences"
    as_production, *own = (" ".join(call) for call in dbt_calls())
    assert "--target prod --vars {tier: gold}" in as_production
    assert all("--target ci --vars {tier: tin}" in call for call in own)
    assert blocking(run(f"{CI} --no-rerun", status=1).json) == [("target_branch", "model.tiny.orders")]

    edit_models(orders=orders("select 2 as id"))
    assert blocking(run(CI, status=1).json) == [("data_differs", "model.tiny.orders")]
    assert run("preview --env prod").out.startswith("**Differences found")


@pytest.mark.usefixtures("warehouse")
def test_later_runs_are_stored_and_shown() -> None:
    events = {
        "sql": "select 1 as id",
        "again": "select 1 as id where 2 > 3",
        "config": {"materialized": "incremental"},
    }
    write_project(events=events)
    run(DEPLOY)
    assert recorded()["dbt_state.later_sql.model.tiny.events"] == events["again"]
    edit_models(events=events | {"again": "SELECT 1 AS id WHERE (2 > 3)"})
    assert run(CI).json["passed"] and "build" not in dbt_commands()
    edit_models(events=events | {"again": "select 1 as id where 2 > 4"})
    assert "+select 1 as id where 2 > 4" in run("ci --env prod", status=1).out


@pytest.mark.usefixtures("log")
@pytest.mark.parametrize("search_path", [None, "public"])
def test_no_compile_writes(search_path: str | None) -> None:
    write_project(writer=WRITER, other={"sql": "select 1 as id"})
    profiles = read("profiles.yml")
    for output in profiles["tiny"]["outputs"].values() if search_path else ():
        output["search_path"] = search_path
    write("profiles.yml", profiles)
    run(DEPLOY)
    assert written() == 1, "only the build has run it"

    edit_models(other={"sql": "select 2 - 1 as id"})
    run(CI)
    run("preview --env prod --exit-code")
    assert written() == 1
    edit_models(writer=WRITER | {"sql": "select 2 - 1 as id"})
    assert "it writes while it compiles" in run("ci --env prod", status=1).out


@pytest.mark.usefixtures("log")
def test_many_nodes_that_fail_take_few_starts() -> None:
    write_project(plain={"sql": "select 1 as id"}, **{f"m{number}": WRITER for number in range(PATIENCE + 4)})
    run(DEPLOY)
    assert dbt_commands().count("compile") == PATIENCE + 1
    assert "dbt_state.unrendered.model.tiny.plain" not in recorded()


@pytest.mark.usefixtures("warehouse")
def test_password_is_in_no_file() -> None:
    write_project(orders={"sql": "select 1 as id"})
    dbt = Path("bin/dbt").read_text()
    keep = 'for word; do [ "$last" = --profiles-dir ] && cp "$word/profiles.yml" seen.yml; last=$word; done'
    write("bin/dbt", dbt.replace("exec ", f"{keep}\nexec "))
    run(DEPLOY)
    assert PASSWORD not in json.dumps(read("seen.yml")) and "env_var" in json.dumps(read("seen.yml"))


@pytest.mark.usefixtures("warehouse")
def test_only_the_projects_own_variables_are_digested() -> None:
    os.environ.update(TIER="gold", DBT_ENV_SECRET_KEY="k", PROFILE_ONLY="x")
    code = "select 1 as id /* {{{{ env_var('TIER') }}}} {{{{ env_var('DBT_ENV_SECRET_KEY') }}}} */"
    write_project(orders={"sql": code})
    run(DEPLOY)
    digests = {
        key.removeprefix("dbt_state.env."): value for key, value in recorded().items() if ".env." in key
    }
    assert digests.keys() == {"TIER", "target.database", "target.dbname"} and "gold" not in digests["TIER"]


def test_variables_are_found_wherever_jinja_is() -> None:
    def call(name: str) -> str:
        return f'{{{{ env_var( "{name}", 1) }}}}'

    manifest = {
        "metadata": {"env": {"dbt_state.var_jinja.v": call("IN_VAR")}},
        "nodes": {"m": {"config": {"post-hook": [{"sql": call("IN_HOOK")}]}, "description": call("IN_DOCS")}},
        "macros": {"f": {"macro_sql": call("IN_MACRO")}},
    }
    assert names_read(Artifact("", json.dumps(manifest).encode())) == {"IN_VAR", "IN_HOOK", "IN_MACRO"}


@pytest.mark.parametrize(
    ("sql", "marked"),
    [
        ("'2030-05-06 07:08:09.123456+00:00'::timestamptz", "/* clock */'now'::timestamptz"),
        ("'2030-05-06T09:08:09+02:00'", "/* clock */'now'"),
        ("'2030-05-06 07:08'", "/* clock */'now'"),
        ("date '2030-05-06'", "date /* clock */'today'"),
        ("-- it's\n'run abc-def'", "-- it's\n/* clock */'run 00000000-0000-0000-0000-000000000000'"),
        ("'2030-05-06 07:08:08'", None),
        ("'2030-05-03', '2030-05-06 07:08:11', '2030-13-45', 'on 2030-05-06'", None),
    ],
)
def test_clock(sql: str, marked: str | None) -> None:
    began, ended = (datetime(2030, 5, 6, 7, 8, second, tzinfo=timezone.utc) for second in (9, 10))
    assert Clock((began, ended), "abc-def", "").marked(sql) == (marked or sql)
    assert Clock((began, ended), "none", sql).marked(sql) == sql


@pytest.mark.parametrize(
    ("built", "mixes"),
    [
        ({"orders"}, False),
        ({"staged", "orders"}, True),
        ({"staged", "orders", "customers"}, False),
        (set(), False),
    ],
)
def test_ages(built: set[str], mixes: bool) -> None:
    parents = {
        "model.staged": ["source.a"],
        "model.orders": ["model.staged"],
        "model.view": ["model.customers"],
    }
    parents |= {"model.customers": ["source.b"], "test.t": ["model.orders", "model.view"]}
    nodes = {
        key: {
            "depends_on": {"nodes": ids},
            "config": {"materialized": "view" if key == "model.view" else "table"},
        }
        for key, ids in parents.items()
    }
    manifest = Artifact("", json.dumps({"nodes": nodes}).encode())
    assert mixes_ages(manifest, {f"model.{name}" for name in built}, "test.t") is mixes
