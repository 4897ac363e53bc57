"""ci runs dbt over stand-ins for production's relations. make gatecheck does so with real dbt."""

import os
from typing import Any

import pytest

from command.support import blocking, dbt_calls, edit_models, read, run, write_project
from harness.postgres import psql
from pg_dbt_state.jobs.stand_ins import STAND_IN_ROWS

CI = "ci --env prod --output json --no-audit"
EVENTS = "model.tiny.events"
ROWS = f"select id, id::text as code from generate_series(1, {2 * STAND_IN_ROWS}) as id"


def incremental(sql: str = ROWS, **more: Any) -> dict[str, Any]:
    return {"sql": sql, "config": {"materialized": "incremental"}, "again": "select 0 where false"} | more


def rewritten(**more: Any) -> dict[str, Any]:
    return incremental(ROWS.replace("select id", "select id + 0 as id"), **more)


@pytest.fixture(autouse=True)
def deployed(warehouse: None) -> None:
    write_project(events=incremental(), recent={"sql": "table {events}", "config": {"materialized": "view"}})
    run("deploy prod --target prod")


def test_built_relations_and_artifacts_stay_as_they_were() -> None:
    edit_models(events=rewritten(hook="create index if not exists by_id on ci_1.events (id)"))
    assert run(f"{CI} --all-downstream --accept events -- --full-refresh").json["passed"]
    *_, build, first, second = dbt_calls()
    assert "--full-refresh" in set(build) - set(first) - set(second) and "--favor-state" in second
    assert read("target/run_results.json")["results"][0]["adapter_response"]["code"] == "SELECT"
    names = psql("SELECT relname FROM pg_class WHERE relnamespace = 'ci_1'::regnamespace ORDER BY 1")
    assert names.split() == ["by_id", "events", "recent"]
    assert psql("SELECT count(*) FROM ci_1.recent") == str(2 * STAND_IN_ROWS)


def test_stand_in_is_like_production_and_has_no_tie_to_it() -> None:
    psql(
        """CREATE TABLE analytics.parents AS SELECT id FROM analytics.events;
           ALTER TABLE analytics.parents ADD UNIQUE (id);
           ALTER TABLE analytics.events ADD CONSTRAINT "The Key" PRIMARY KEY (id),
               ADD CONSTRAINT positive CHECK (id > 0), ADD FOREIGN KEY (id) REFERENCES analytics.parents (id),
               ADD number serial UNIQUE, ADD other int GENERATED ALWAYS AS IDENTITY UNIQUE,
               ADD twice int GENERATED ALWAYS AS (id * 2) STORED;
           CREATE INDEX by_code ON analytics.events (lower(code)) WHERE id > 5;
           CREATE TABLE seen (rows int, oldest int, names text)"""
    )
    look = """insert into seen select count(*), min(id), (
                  select string_agg(name, ', ' order by name) from (
                      select conname from pg_constraint
                      where conrelid = 'ci_1.events'::regclass and contype <> 'n'
                      union select indexname from pg_indexes where schemaname = 'ci_1') as names (name))
              from ci_1.events"""
    edit_models(events=rewritten(again="select max(id) + 1, 'new' from ci_1.events", hook=look))
    assert run(f"{CI} --accept events+").json["passed"]
    names = "The Key, by_code, events_number_key, events_other_key, positive"
    assert (
        psql(f"SELECT oldest, names FROM seen WHERE rows = {STAND_IN_ROWS + 1}")
        == f"{STAND_IN_ROWS + 1}|{names}"
    )
    assert psql("SELECT last_value FROM analytics.events_number_seq") == str(2 * STAND_IN_ROWS)


def test_failure_of_a_later_run_is_not_for_accept() -> None:
    edit_models(
        events=rewritten(again="select nope", config={"materialized": "incremental", "full_refresh": False})
    )
    assert blocking(run(f"{CI} --accept events+", status=1).json) == [("node_failed", EVENTS)]


def test_cast_is_tried_on_all_of_productions_rows() -> None:
    psql("UPDATE analytics.events SET code = 'none' WHERE id = 1; CREATE INDEX ON analytics.events (id)")
    psql("CLUSTER analytics.events USING events_id_idx; DROP VIEW analytics.recent")
    retype = "alter table ci_1.events alter code type int using code::int"
    edit_models(events=incremental(ROWS.replace("id::text", "id"), hook=retype), recent=None)
    review = run(f"{CI} --accept fqn:*", status=1).json
    assert blocking(review) == [("needs_refresh", EVENTS)]
    assert 'old values of "code"' in review["findings"][0]["cause"] and "none" not in str(review["findings"])


def test_only_views_that_deploys_have_left_alone_are_named() -> None:
    psql("CREATE SCHEMA bi; CREATE VIEW bi.board AS TABLE analytics.events")
    psql("CREATE VIEW bi.top AS TABLE bi.board")
    psql("CREATE VIEW bi.doomed AS SELECT id FROM bi.board NATURAL JOIN analytics.recent")
    edit_models(events={"sql": ROWS})
    findings = run(CI, status=1).json["findings"]
    assert [each["cause"] for each in findings if each["kind"] == "view_dropped"] == ['"bi.board", "bi.top"']
    assert psql("SELECT count(*) FROM bi.top") == str(2 * STAND_IN_ROWS)


def test_partitioned_table_gets_no_stand_in() -> None:
    psql(
        """DROP TABLE analytics.events CASCADE;
           CREATE TABLE analytics.events (id int, code text) PARTITION BY RANGE (id)"""
    )
    edit_models(events=incremental(ROWS.replace("as code", "as code, 1 as one")))
    assert ("not_rehearsed", EVENTS) in blocking(run(CI, status=1).json)


def test_what_the_analysis_clears_is_not_rehearsed() -> None:
    edit_models(events=incremental(ROWS + " /* A comment. */"))
    assert "Rehearsing" not in run(f"{CI} --all-downstream").err


@pytest.mark.parametrize("has_partial_deploys", [False, True])
def test_materialized_view_keeps_its_sql_unless_its_parent_is_sure_to_be_replaced(
    has_partial_deploys: bool,
) -> None:
    cached = {"sql": "select id from {orders}", "config": {"materialized": "materialized_view"}}
    edit_models(orders={"sql": "select 1 as id"}, cached=cached)
    run("deploy prod --target prod")
    if has_partial_deploys:
        run("deploy prod --target prod -- --select recent")
        run("deploy prod --target prod")
    edit_models(cached=cached | {"sql": "select id + 0 as id from {orders}"})
    review = run(CI, status=int(has_partial_deploys)).json
    assert blocking(review) == [("needs_refresh", "model.tiny.cached")] * has_partial_deploys


def test_schema_that_a_variable_names() -> None:
    os.environ["AREA"] = "analytics"
    edit_models(events=incremental(schema="{AREA}"), recent=None)
    run("deploy prod --target prod")
    os.environ["AREA"] = "ci_1"
    edit_models(events=incremental(ROWS.replace("as code", "as code, 1 as one"), schema="{AREA}"))
    assert blocking(run(f"{CI} --accept events", status=1).json) == [("needs_refresh", EVENTS)]


def test_materialized_view_that_goes_with_its_parent_is_never_run_over() -> None:
    cached = {"sql": "table {recent}", "config": {"materialized": "materialized_view"}}
    edit_models(cached=cached | {"hook": "create index by_id on ci_1.cached (id)"})
    assert run(f"{CI} --accept cached").json["passed"]
