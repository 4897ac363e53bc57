"""ci and clean touch only their own schemas."""

import dataclasses
import json
import os
import time

import pytest

from command.support import dbt_commands, edit_models, read, refusal, run, write, write_project
from harness.postgres import literal, psql
from pg_dbt_state.database import Database
from pg_dbt_state.jobs.nodes import makes_object, schema_of
from pg_dbt_state.jobs.schemas import MARK_OPENING, MarkChanged, give_up_schemas, survey

SAME_ORDERS = {"sql": "select 2 - 1 as id"}


@pytest.fixture(autouse=True)
def deployed(warehouse: None) -> None:
    write_project(
        orders={"sql": "select 1 as id"},
        history={"sql": "select 1 as id", "schema": "snapshots", "config": {"target_schema": "snapshots"}},
    )
    run("deploy prod --target prod")
    edit_models(orders=SAME_ORDERS)


def catalog() -> str:
    """Every schema with its comment, and every relation with its oid."""
    return psql("""SELECT nspname, obj_description(n.oid, 'pg_namespace'), c.oid FROM pg_namespace AS n
                   LEFT JOIN pg_class AS c ON relnamespace = n.oid
                   WHERE nspname !~ '^(pg_|information_schema)' ORDER BY 1, 3""")


def assert_refused(options: str, message: str) -> None:
    before = catalog()
    printed = run(f"ci --env prod {options}", status=2)
    assert message in printed.err and "refusing to touch anything" in printed.out
    assert message in refusal(f"clean --env prod {options}")
    assert catalog() == before and "build" not in dbt_commands()


def test_prods_target() -> None:
    assert_refused("--target prod", 'schema "analytics", which belongs to the baseline')
    assert_refused("-- -tprod", "which belongs to the baseline")


def test_prods_target_with_only_a_new_schema_to_build() -> None:
    edit_models(orders={"sql": "select 1 as id"}, fresh={"sql": "select 1", "schema": "{}_fresh"})
    assert_refused("--target prod", "which belongs to the baseline")


def test_target_of_another_environment() -> None:
    psql("CREATE SCHEMA staging; CREATE FUNCTION staging.f() RETURNS int RETURN 1")
    assert_refused("--target staging", "holds objects that pg_dbt_state ci did not build")


def test_snapshot_with_a_target_schema() -> None:
    run("ci --env prod")
    edit_models(history=read("models.json")["history"] | SAME_ORDERS)
    assert_refused("", 'leave them out, as with "--exclude history"')
    run("ci --env prod --exclude history", status=1)
    assert run("clean --env prod --exclude history").out == "dropped schema ci_1\n"


def test_misplaced_node_that_cannot_change_is_no_obstacle() -> None:
    history = read("models.json")["history"] | {"sql": "select 1 as id from {orders}"}
    edit_models(orders={"sql": "select 1 as id"}, history=history)
    run("deploy prod --target prod")
    edit_models(orders=SAME_ORDERS)
    run("ci --env prod")
    run("ci --env prod")
    assert dbt_commands()[3:] == ["compile", "parse", "build"]
    assert run("clean --env prod").out == "dropped schema ci_1\n"


def test_shared_schema() -> None:
    edit_models(fresh={"sql": "select 1", "schema": "public"})
    assert_refused("", "generate_schema_name")


def forget_target() -> None:
    """Make the baseline one that does not say how production names its schemas."""
    psql("UPDATE dbt_state_artifacts SET artifact = artifact #- '{metadata,env,dbt_state.target}'")


@pytest.mark.parametrize("knows_target", [True, False])
@pytest.mark.parametrize("schema", ["finance", "dw_social_1"])
def test_new_schema_that_production_will_use(schema: str, knows_target: bool) -> None:
    if not knows_target:
        forget_target()
    edit_models(fresh={"sql": "select 1", "schema": schema})
    before = catalog()
    assert "would be production's too" in run("ci --env prod", status=2).err
    assert catalog() == before


def test_own_schema_that_production_will_use() -> None:
    profiles = read("profiles.yml")
    profiles["tiny"]["outputs"]["ci"]["schema"] = "analytics_ci"
    write("profiles.yml", profiles)
    edit_models(fresh={"sql": "select 1", "schema": "{}_ci"})
    assert '"analytics_ci" would be production\'s too' in run("ci --env prod", status=2).err


@pytest.mark.parametrize("knows_target", [True, False])
def test_schemas_that_a_variable_names(knows_target: bool) -> None:
    os.environ["PREFIX"] = "dw"
    edit_models(orders={"sql": "select 1 as id", "schema": "{PREFIX}_marts"})
    run("deploy prod --target prod")
    if not knows_target:
        forget_target()
    os.environ["PREFIX"] = "pr_7"
    edit_models(fresh={"sql": "select 1", "schema": "{PREFIX}_finance"})
    run("ci --env prod --accept fresh")
    edit_models(fresh={"sql": "select 1", "schema": "dw_finance"})
    assert "would be production's too" in run("ci --env prod", status=2).err


def test_schema_of_another_pull_request() -> None:
    run("ci --env prod --target other_ci")
    edit_models(fresh={"sql": "select 1", "schema": "ci_2"})
    assert_refused("", 'belongs to the CI target with the schema "ci_2"')


def test_schema_that_a_deploy_has_taken_over() -> None:
    run("ci --env prod --target staging")
    run("deploy staging --target staging")
    edit_models()
    assert_refused("--target staging", "holds objects")


def test_mark_is_gone_before_a_deploy_builds() -> None:
    run("ci --env prod --target staging")
    comment = "select obj_description('staging'::regnamespace, 'pg_namespace') is null as is_unmarked"
    edit_models(orders={"sql": comment})
    run("deploy staging --target staging")
    assert psql("TABLE staging.orders") == "t"


def test_deploy_stops_at_a_mark_that_it_cannot_remove() -> None:
    run("ci --env prod --target staging")
    profiles = read("profiles.yml")
    profiles["tiny"]["outputs"]["staging"]["role"] = "pg_read_all_data"
    write("profiles.yml", profiles)
    edit_models()
    assert "has marked staging as its own" in refusal("deploy staging --target staging")
    assert dbt_commands() == ["ls"]


def test_nothing_is_dropped_once_a_deploy_has_removed_the_mark() -> None:
    run("ci --env prod --target staging")
    seen = survey(Database())["staging"].mark
    assert seen
    run("deploy staging --target staging")
    with pytest.raises(MarkChanged):
        give_up_schemas(Database(), {"staging": seen})
    assert psql("TABLE staging.orders") == "1"


def test_schema_of_a_deploy_that_has_not_finished() -> None:
    psql("""SELECT dbt_state_set_pending('prod', '{"schemas": ["ci_1"]}')""")
    assert_refused("", "belongs to a deploy that has not finished")


def edit_mark(schema: str, **changes: object) -> None:
    """None removes a member."""
    mark = dataclasses.asdict(survey(Database())[schema].mark or pytest.fail()) | changes
    text = json.dumps({name: value for name, value in mark.items() if value is not None})
    psql(f"COMMENT ON SCHEMA {schema} IS {literal(MARK_OPENING + text)}")


def test_idle_schemas_go() -> None:
    run("ci --env prod")
    run("ci --env prod --target other_ci")
    edit_mark("ci_1", marked_at=int(time.time()) - 8 * 86400)
    edit_mark("ci_2", marked_at=int(time.time()) - 6 * 86400)
    edit_models()
    assert run("clean --env prod --idle-days 7").out == "dropped schema ci_1\n"
    assert dbt_commands() == []


@pytest.mark.parametrize("protection", ["no time", "another project", "a baseline", "a pending deploy"])
def test_idle_schema_that_stays(protection: str) -> None:
    run("ci --env prod")
    run("ci --env prod --target other_ci")
    if protection == "no time":
        edit_mark("ci_1", marked_at=None)
    elif protection == "another project":
        edit_mark("ci_1", project="other")
    elif protection == "a baseline":
        psql(
            """SELECT dbt_state_save('qa', replace(prod::text, 'analytics', 'ci_1')::jsonb)
                FROM dbt_state_artifact('prod') AS prod"""
        )
    else:
        psql("""SELECT dbt_state_set_pending('qa', '{"schemas": ["ci_1"]}')""")
    assert run("clean --env prod --idle-days 0").out == "dropped schema ci_2\n"


def test_idle_schema_that_cannot_go_stops_no_other() -> None:
    run("ci --env prod")
    run("ci --env prod --target other_ci")
    psql("CREATE VIEW analytics.reader AS TABLE ci_1.orders")
    printed = run("clean --env prod --idle-days 0", status=2)
    assert printed.out == "dropped schema ci_2\n" and "analytics.reader" in printed.err


def test_schema_of_another_role() -> None:
    psql("CREATE SCHEMA ci_1")
    profiles = read("profiles.yml")
    profiles["tiny"]["outputs"]["ci"]["role"] = "pg_read_all_data"
    write("profiles.yml", profiles)
    assert_refused("", "is owned by another role")


def test_clean_drops_this_pull_requests_schemas() -> None:
    run("ci --env prod --target other_ci")
    before = catalog()
    edit_models(fresh={"sql": "select 1 as id", "schema": "{}_It's 100%"})
    run("ci --env prod", status=1)
    edit_models(fresh=None)
    assert [row["schema"] for row in run("clean --env prod -o json").json] == ["ci_1", "ci_1_It's 100%"]
    assert catalog() == before
    assert run("clean --env prod").out == "nothing to drop\n"


def test_schema_found_empty_keeps_its_grants() -> None:
    psql("""CREATE SCHEMA ci_1; GRANT USAGE ON SCHEMA ci_1 TO pg_monitor;
            ALTER DEFAULT PRIVILEGES IN SCHEMA ci_1 GRANT SELECT ON TABLES TO pg_monitor""")
    before = catalog()
    run("ci --env prod")
    run("ci --env prod")
    assert psql("SELECT has_table_privilege('pg_monitor', 'ci_1.orders', 'SELECT')") == "t"
    assert run("clean --env prod").out == "emptied schema ci_1\n"
    assert catalog() == before


def test_every_kind_of_object_goes() -> None:
    run("ci --env prod")
    psql("""SET search_path = ci_1; ALTER TABLE analytics.orders ADD PRIMARY KEY (id);
        CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN cents AS int CHECK (VALUE > 0);
        CREATE TYPE pair AS (a int); CREATE TYPE span AS RANGE (subtype = cents);
        CREATE FUNCTION f(mood) RETURNS pair LANGUAGE sql AS 'SELECT 1';
        CREATE TABLE t (id serial PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY, m mood DEFAULT 'ok',
                        x text, o int REFERENCES analytics.orders);
        CREATE POLICY p ON t USING (m = 'ok'); CREATE STATISTICS s ON id, n FROM t;
        CREATE TABLE whole (a int) PARTITION BY LIST (a); CREATE TABLE part PARTITION OF whole DEFAULT;
        CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW "M v" AS TABLE v;
        SELECT format('CREATE VIEW v%s AS SELECT', n) FROM generate_series(1, 250) AS n \\gexec""")
    assert run("clean --env prod").out == "dropped schema ci_1\n"


@pytest.mark.parametrize(
    "dependent",
    [
        "CREATE VIEW analytics.reader AS TABLE ci_1.orders",
        "CREATE TABLE analytics.reader (x ci_1.orders)",
        "CREATE TABLE analytics.reader () INHERITS (ci_1.orders)",
        "CREATE TABLE ci_1.t (a int) PARTITION BY LIST (a);"
        "CREATE TABLE analytics.reader PARTITION OF ci_1.t DEFAULT",
        "CREATE UNIQUE INDEX ON ci_1.orders (id);"
        "CREATE TABLE analytics.reader (id int REFERENCES ci_1.orders (id))",
        "CREATE SEQUENCE ci_1.s; CREATE TABLE analytics.reader (id int DEFAULT nextval('ci_1.s'))",
    ],
)
def test_no_drop_cascades_out(dependent: str) -> None:
    run("ci --env prod")
    psql(dependent)
    assert "analytics.reader" in refusal("clean --env prod")
    assert "objects outside them depend on what they hold" in run("ci --env prod", status=2).err
    assert psql("SELECT count(*) FROM ci_1.orders FULL JOIN analytics.reader ON true") == "1"


def test_names_are_read_as_postgres_reads_them() -> None:
    assert schema_of({"schema": "Analytics", "relation_name": '"db".Analytics."t"'}) == "analytics"
    assert schema_of({"schema": "Analytics", "relation_name": '"db"."Analytics"."t"'}) == "Analytics"
    assert schema_of({"schema": "é" * 40}) == "é" * 31


def test_stored_failures_count_as_building() -> None:
    def test(**config: object) -> dict[str, object]:
        return {"resource_type": "test", "config": config}

    assert makes_object(test(store_failures=True)) and makes_object(test(), stores_failures=True)
    assert not makes_object(test()) and not makes_object(test(store_failures=False), stores_failures=True)
