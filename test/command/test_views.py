"""dbt drops a relation with CASCADE, so a deploy must bring back the views that went with it."""

from typing import Any

import pytest

from command.support import dbt_commands, edit_models, run, write_project
from harness.postgres import psql

DEPLOY = "deploy prod --target prod"
SLIM = f"{DEPLOY} -- --select state:modified"


def view(sql: str, kind: str = "view") -> dict[str, Any]:
    return {"sql": sql, "config": {"materialized": kind}}


@pytest.fixture(autouse=True)
def deployed(warehouse: None) -> None:
    write_project(
        orders={"sql": "select 1 as id"},
        recent=view("table {orders}"),
        cached=view("table {recent}", "materialized_view"),
        totals={"sql": "table {cached}"},
        below_table=view("table {totals}"),
    )
    run(DEPLOY)
    edit_models(orders={"sql": "select 2 as id"})


def relations() -> list[str]:
    return psql(
        "SELECT relname FROM pg_class WHERE relnamespace = 'analytics'::regnamespace ORDER BY 1"
    ).split()


def test_views_below_are_built_in_their_place() -> None:
    assert "Adding 2 views that would be missing: model.tiny.cached, model.tiny.recent" in run(SLIM).err
    assert psql("SELECT cached.id, totals.id FROM analytics.cached, analytics.totals") == "2|1"
    assert dbt_commands() == ["ls", "build", "compile"]


def test_excluded_view_is_only_missed_until_the_next_deploy() -> None:
    assert (
        "gone missing during the build: materialized view analytics.cached"
        in run(f"{SLIM} --exclude cached").err
    )
    assert "cached" not in relations()
    run(SLIM)
    assert "cached" in relations()


def test_view_that_was_never_built_stays_so() -> None:
    edit_models(unwanted=view("table {orders}"))
    run(f"{DEPLOY} --force -- --exclude unwanted")
    run(f"{DEPLOY} -- --select orders")
    assert "unwanted" not in relations()


def test_view_that_names_its_parent_without_ref() -> None:
    edit_models(spelt_out=view("table analytics.orders"))
    run(DEPLOY)
    assert "Building 1 view that the build dropped" in run(f"{DEPLOY} -- --select orders").err
    assert "spelt_out" in relations()


def test_views_that_a_failed_deploy_dropped_come_back() -> None:
    psql("CREATE SCHEMA raw; CREATE TABLE raw.divisor AS SELECT 1 AS n")
    edit_models(orders={"sql": "select 1 as id", "late_hook": "select 1 / n from raw.divisor"})
    run(DEPLOY)
    psql("UPDATE raw.divisor SET n = 0")
    run(DEPLOY, status=1)
    assert "recent" not in relations() and run("ci --env prod").out.startswith("**No changes")
    run(SLIM)
    assert {"recent", "cached"} <= set(relations())


def test_lost_table_fails_each_deploy_until_it_is_built() -> None:
    edit_models(
        orders={"sql": "select 2 as id", "hook": "DROP TABLE IF EXISTS analytics.totals CASCADE"},
        below_table=None,
    )
    assert "the relation of model.tiny.totals has gone missing" in run(SLIM, status=1).err
    edit_models(orders={"sql": "select 2 as id"})
    run(SLIM, status=1)
    run(f"{SLIM} totals")
    assert "totals" in relations()


def test_warning_of_what_dbt_does_not_build() -> None:
    psql("""CREATE SCHEMA bi; CREATE VIEW bi.report AS TABLE analytics.orders;
            CREATE FUNCTION bi.size() RETURNS bigint RETURN (SELECT count(*) FROM analytics.orders);
            ALTER TABLE analytics.orders ADD UNIQUE (id);
            CREATE TABLE bi.notes (id int REFERENCES analytics.orders (id))""")
    gone = "function bi.size(), the foreign key from bi.notes to analytics.orders, view bi.report\n"
    assert f"these have gone missing during the build: {gone}" in run(SLIM).err
    assert "gone missing" not in run(DEPLOY).err


def test_ci_leaves_nothing_that_holds_on_to_production() -> None:
    run(DEPLOY)
    psql("ALTER TABLE analytics.orders ADD UNIQUE (id)")
    edit_models(
        recent=view("""select id + 0 as id, 'x'::varchar(3) collate "C" as "It's 100%" from {orders}"""),
        direct=view("table {orders}", "materialized_view"),
        reader=view("table {direct}"),
        keyed={
            "sql": "table {orders}",
            "hook": "ALTER TABLE ci_1.keyed ADD FOREIGN KEY (id) REFERENCES analytics.orders (id)",
        },
    )
    assert "warning" not in run("ci --env prod --accept fqn:*").err
    assert psql("SELECT * FROM ci_1.recent, ci_1.cached, ci_1.reader") == "2|x|2|x|2"
    psql("DROP MATERIALIZED VIEW analytics.cached; DROP VIEW analytics.recent; DROP TABLE analytics.orders")
