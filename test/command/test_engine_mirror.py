"""The engine's answers beside the extension's, where the mirror of the catalog decides them."""

import json
import re
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import pytest

from engine.ways import both_ways, on_engine
from harness.postgres import psql
from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Database
from pg_dbt_state.engine import session
from pg_dbt_state.engine.mirror import Statement, Survey, build_mirror
from pg_dbt_state.engine.relay import Relay
from pg_dbt_state.extension import Call

CATALOG = """
    CREATE EXTENSION dbt_state; CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION pg_trgm;
    CREATE EXTENSION ltree;
    CREATE SCHEMA raw; CREATE SCHEMA prod; CREATE SCHEMA ci; CREATE SCHEMA bi; CREATE SCHEMA closed;
    CREATE TYPE raw.mood AS ENUM ('sad', 'glad');
    CREATE DOMAIN raw.code AS varchar(3) CHECK (VALUE <> '');
    CREATE COLLATION raw.backwards (locale = 'C');
    CREATE SEQUENCE raw.numbers;
    CREATE TABLE raw.t (id int PRIMARY KEY, gone int, name citext, tags hstore, mood raw.mood, code raw.code,
                        email text COLLATE raw.backwards);
    ALTER TABLE raw.t DROP gone;
    INSERT INTO raw.t VALUES (1, 'Ann', 'a=>1', 'sad', 'a', 'one@example.com'),
                             (2, 'ann', NULL, 'glad', 'b', NULL);
    CREATE TABLE raw."Größe ""x" AS SELECT 1 AS id;
    CREATE TABLE raw.parted (id int) PARTITION BY RANGE (id);
    CREATE TABLE prod.a_partition PARTITION OF raw.parted DEFAULT;
    CREATE TABLE raw.triggered (id int);
    CREATE TRIGGER skip BEFORE UPDATE ON raw.triggered
        FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
    CREATE FUNCTION raw.f(int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 1';
    CREATE FUNCTION raw.f(numeric, more int DEFAULT 0) RETURNS int IMMUTABLE RETURN 2;
    CREATE AGGREGATE raw.product(numeric) (SFUNC = numeric_mul, STYPE = numeric, INITCOND = 1);

    CREATE TABLE prod.m AS SELECT id, email FROM raw.t;
    CREATE TABLE ci.m AS SELECT id + 1 AS id, email FROM raw.t;
    CREATE TABLE prod.orphan ();
    CREATE VIEW bi.on_m AS SELECT id, email AS contact FROM prod.m;
    CREATE FUNCTION bi.inner_count() RETURNS int8 LANGUAGE plpgsql
        AS 'BEGIN RETURN (SELECT count(*) FROM bi.on_m); END';
    CREATE FUNCTION bi.outer_count() RETURNS int8 LANGUAGE sql AS 'SELECT bi.inner_count()';
    -- The engine cannot read these subscripts.
    CREATE VIEW bi.odd AS SELECT (hstore('k', contact))['k'] AS contact FROM bi.on_m;

    CREATE MATERIALIZED VIEW prod.empty AS SELECT 1 AS id WITH NO DATA;
    CREATE TABLE prod.guarded AS SELECT 1 AS id; CREATE TABLE ci.guarded AS SELECT 1 AS id;
    ALTER TABLE prod.guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON prod.guarded USING (id < 5);
    CREATE TABLE prod.partly AS SELECT 1 AS id, 2 AS secret; CREATE TABLE ci.partly AS TABLE prod.partly;
    CREATE TABLE prod.denied AS SELECT 1 AS id;
    CREATE TABLE closed.t AS SELECT 1 AS id;

    CREATE ROLE mirror_reader LOGIN;
    GRANT USAGE ON SCHEMA raw, prod, ci, bi TO mirror_reader;
    GRANT SELECT ON ALL TABLES IN SCHEMA raw, ci, bi, closed TO mirror_reader;
    GRANT SELECT ON prod.m, prod.empty, prod.guarded TO mirror_reader;
    GRANT SELECT (id) ON prod.partly TO mirror_reader;
"""
READER = Database({"dbname": "mirror", "user": "mirror_reader"})
PERSONAL = {"columns": {"email": {"name": "email", "meta": {"contains_pii": True}}}}


@pytest.fixture(scope="module", autouse=True)
def catalog() -> Iterator[None]:
    psql("CREATE DATABASE mirror", "-d", "postgres")
    psql(CATALOG, "-d", "mirror")
    yield
    psql("DROP DATABASE mirror WITH (FORCE); DROP ROLE mirror_reader", "-d", "postgres")


def manifest(schema: str, models: dict[str, str], more: dict[str, Any]) -> Artifact:
    """@name is a ref. more has further fields, by model."""
    nodes = {
        f"model.p.{name}": {
            "unique_id": f"model.p.{name}", "resource_type": "model", "package_name": "p", "name": name,
            "fqn": ["p", name], "language": "sql", "database": "mirror", "schema": schema, "alias": name,
            "raw_code": sql, "compiled_code": sql.replace("@", f"mirror.{schema}."),
            "config": {"materialized": "table"},
            "depends_on": {"nodes": [f"model.p.{parent}" for parent in re.findall(r"@(\w+)", sql)]},
        } | more.get(name, {})
        for name, sql in models.items()
    }  # fmt: skip
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "dbt_version": "1.12.8",
        "project_name": "p", "adapter_type": "postgres", "invocation_id": schema,
    }  # fmt: skip
    return Artifact(schema, json.dumps({"metadata": metadata, "nodes": nodes}).encode())


def pull_request(
    function: str, models: dict[str, str], edits: dict[str, str], more: Any = None, **arguments: object
) -> Call:
    prod, pr = manifest("prod", models, more or {}), manifest("ci", models | edits, more or {})
    return Call(function, prod=prod, pr=pr, **arguments)


def agreed(call: Call) -> Any:
    answers = both_ways(READER, call)
    assert answers.engine == answers.native
    return answers.engine


def effects(rows: Any) -> set[str]:
    return {f"{row['unique_id'].removeprefix('model.p.')} {row['effect']}" for row in rows}


def edit_of_t(before: str, after: str) -> Call:
    return pull_request(
        "dbt_state_impact", {"n": f"select {before} from raw.t"}, {"n": f"select {after} from raw.t"}
    )


@pytest.mark.parametrize(
    ("before", "after", "effect"),
    [
        ("name = 'ann' as x", "(name = 'ann') as x", "none"),
        ("name = 'ann' as x", "name::text = 'ann' as x", "values"),
        ("name", "name::text as name", "retyped"),
        ("distinct name, mood, tags", "distinct name, mood, (tags)", "none"),
        ("max(name) as x", "max(name::text)::citext as x", "values"),
        ("tags -> 'a' as x", "tags->'a' as x", "none"),
        ("email % 'a' as x", "(email % 'a') as x", "none"),
        ("raw.f(id) as x", "raw.f(id::numeric) as x", "values"),
        ("raw.product(id) as x", "raw.product((id)) as x", "none"),
        ("email < 'a' as x", "email COLLATE \"C\" < 'a' as x", "values"),
        ("code", "code::varchar(3)", "retyped"),
        ("mood = 'sad' as x", "mood = 'angry' as x", "broken"),
        ("nextval('raw.numbers') as x", "nextval('raw.numbers') + 1 as x", "values"),
        ("id", "gone as id", "broken"),
        ("id", "id from", "broken"),
        ("id", '(select id from raw."Größe ""x") as id', "values"),
        ("id", "(select id from raw.parted) as id", "values"),
        ("id", "(select max(name) from (select id, name from raw.t group by id) as a) as id", "retyped"),
        ("id", "(select id from closed.t) as id", "unknown"),
        # Only the warehouse can tell that this is no hstore.
        ("id", "(with unused as (select 'a..b'::ltree) select id) as id", "broken"),
    ],
)
def test_analysis(before: str, after: str, effect: str) -> None:
    assert effects(agreed(edit_of_t(before, after))) == {f"n {effect}"}


@pytest.mark.parametrize(
    ("table", "waits"), [("raw.triggered", True), ("raw.parted", True), ("bi.on_m", True), ("raw.t", False)]
)
def test_hook_whose_write_is_passed_on(table: str, waits: bool) -> None:
    hook = {"post-hook": [{"sql": f"delete from {table}"}]}
    hooked = {"n": {"config": {"materialized": "table", **hook}, "unrendered_config": hook}}
    prod, pr = manifest("prod", {"n": "select 1"}, {}), manifest("ci", {"n": "select 1"}, hooked)
    review = json.dumps(agreed(Call("dbt_state_review", prod=prod, pr=pr)))
    assert ("may reach other tables" in review) == waits


def test_sql_that_only_the_warehouse_can_read_is_unknown() -> None:
    [row] = on_engine(READER, edit_of_t("tags -> 'a' as x", "tags['a'] as x"))
    assert row["effect"] == "unknown" and "the warehouse accepts it" in row["detail"]


def test_statement_is_confirmed_with_stand_ins_for_its_parents() -> None:
    cte = "with __dbt__cte__e as (select (id), tags from raw.t) select {} from __dbt__cte__e"
    reader = cte.format("'{}'::ltree as x, tags, (select max(added) from @parent) as y")
    more = {
        "e": {"config": {"materialized": "ephemeral"}},
        "n": {"depends_on": {"nodes": ["model.p.e", "model.p.parent"]}},
    }
    models = {"e": "select (id), tags from raw.t", "parent": "select 1 as id", "n": cte.format("true as x")}
    for literal, is_broken in ("a.b", False), ("a..b", True):
        edits = {"parent": "select 1 as id, 2 as added", "n": reader.format(literal)}
        found = effects(agreed(pull_request("dbt_state_impact", models, edits, more)))
        assert ("n broken" in found) == is_broken and "n unknown" not in found


@pytest.mark.parametrize(
    ("failing", "other_effect"), [('CREATE FUNCTION "raw"."f"(integer)', "none"), ("CREATE CAST", "unknown")]
)
def test_what_could_not_be_mirrored_is_unknown(failing: str, other_effect: str) -> None:
    describe = Survey.run

    def spoil(survey: Survey) -> list[Statement]:
        return [
            statement._replace(sql="?", fallback=None) if statement.sql.startswith(failing) else statement
            for statement in describe(survey)
        ]

    models = {"n": "select raw.f(id) as x from raw.t", "other": "select id from raw.t"}
    edits = {"n": "select raw.f(id::numeric) as x from raw.t", "other": "select (id) from raw.t"}
    with patch.object(Survey, "run", spoil):
        found = on_engine(READER, pull_request("dbt_state_impact", models, edits))
    assert effects(found) == {"n unknown", f"other {other_effect}"}


@pytest.mark.parametrize(
    "reader", ["select id from bi.on_m", "select bi.outer_count() as n", "select contact from bi.odd"]
)
def test_read_through_outside_objects(reader: str) -> None:
    models = {"m": "select id, email from raw.t", "n": reader}
    call = pull_request("dbt_state_impact", models, {"m": "select id + 1 as id, email from raw.t"})
    assert "n unknown" in effects(agreed(call))


@pytest.mark.parametrize("view", ["bi.on_m", "bi.odd"])
def test_personal_data_behind_a_view_stays_masked(view: str) -> None:
    models = {"m": "select id, email from raw.t", "n": f"select contact from {view}"}
    edits = {"n": f"select contact || '!' as contact from {view}"}
    review = str(
        on_engine(READER, pull_request("dbt_state_review_preview", models, edits, {"m": PERSONAL}, sample=5))
    )
    assert "data_differs" in review and "one@example.com" not in review


def test_other_data_behind_a_view_is_shown() -> None:
    models, edits = (
        {"n": "select contact from bi.on_m"},
        {"n": "select contact || '!' as contact from bi.on_m"},
    )
    assert "one@example.com" in str(agreed(pull_request("dbt_state_review_preview", models, edits, sample=5)))


def test_deferral() -> None:
    models = dict.fromkeys(["m", "empty", "partly", "denied", "missing"], "select 1 as id")
    reader = " union all ".join(f"select id from @{name}" for name in models)
    rows = agreed(pull_request("dbt_state_defer", models, {"n": reader}, favor_state=True))
    assert {row["unique_id"].removeprefix("model.p."): row["problem"] for row in rows} == {
        "m": None,
        "partly": None,
        "empty": "the materialized view is not populated",
        "denied": "role mirror_reader lacks SELECT on it",
        "missing": "the relation is missing",
    }


@pytest.mark.parametrize(
    ("role", "is_missing"), [("postgres", False), ("pg_monitor", False), ("nobody_at_all", True)]
)
def test_role_of_a_grant(role: str, is_missing: bool) -> None:
    granted = {"n": {"config": {"materialized": "table", "grants": {"select": [role]}}}}
    as_production = {"dbt_state.rendered_as": "prod"}
    prod = manifest("prod", {}, {}).with_env(as_production)
    pr = manifest("prod", {"n": "select 1 as id"}, granted).with_env(as_production)
    [review] = agreed(Call("dbt_state_review", prod=prod, pr=pr))
    assert (role in str(review["findings"])) == is_missing


def test_role_with_a_reserved_name() -> None:
    database = Database({"dbname": "mirror"}, role="pg_monitor")
    answers = both_ways(
        database, pull_request("dbt_state_defer", {"m": ""}, {"n": "select id from @m"}, favor_state=True)
    )
    assert answers.engine == answers.native and "role pg_monitor lacks USAGE" in str(answers.engine)


def test_drift() -> None:
    rows = agreed(Call("dbt_state_drift", manifest=manifest("prod", {"empty": "", "m": "", "gone": ""}, {})))
    found = {(row["kind"], row["relation_name"].rpartition(".")[2]) for row in rows}
    assert found == {("missing_relation", "gone"), ("wrong_relation_kind", "empty")} | {
        ("orphan_relation", name) for name in ("orphan", "guarded", "partly", "denied")
    }


@pytest.mark.parametrize(
    ("model", "words"), [("partly", "permission denied"), ("m", "'status': 'different'")]
)
def test_review_of_built_tables(model: str, words: str) -> None:
    assert words in str(
        agreed(pull_request("dbt_state_compare", {model: "select 1 as id"}, {model: "select 2 as id"}))
    )


def test_comparison_under_row_security(capsys: pytest.CaptureFixture[str]) -> None:
    on_engine(READER, Call("dbt_state_diff_summary", prod="prod.guarded", ci="ci.guarded"))
    assert capsys.readouterr().err == "WARNING:  row security may hide rows of prod from the comparison\n"


def test_preview_under_row_security() -> None:
    models = {"n": "select id from prod.guarded"}
    call = pull_request("dbt_state_review_preview", models, {"n": "select id * 1 as id from prod.guarded"})
    assert "row security hides" in str(agreed(call))


@pytest.mark.parametrize(("value", "words"), [("'abc '", "no_data_differences"), ("'abcd'", "22001")])
def test_preview_casts_as_a_contract_does(value: str, words: str) -> None:
    contract = {"enforced": True}
    more = {"config": {"materialized": "table", "contract": contract}, "contract": contract}
    more |= {"columns": {"x": {"name": "x", "data_type": "varchar(3)"}}}
    edit = {"n": f"select {value}::text as x"}
    review = agreed(
        pull_request("dbt_state_review_preview", {"n": "select 'abc'::text as x"}, edit, {"n": more})
    )
    assert words in str(review)


def test_table_that_gets_other_columns_after_it_was_mirrored() -> None:
    psql(
        "CREATE TABLE ci.a (id int); CREATE TABLE ci.b (id int); GRANT SELECT ON ci.a, ci.b TO PUBLIC",
        "-d",
        "mirror",
    )

    def alter_first(*arguments: Any) -> Relay:
        psql("ALTER TABLE ci.b ADD more int", "-d", "mirror")
        return Relay(*arguments)

    with patch.object(session, "Relay", alter_first):
        assert "ci.b got other columns" in on_engine(
            READER, Call("dbt_state_diff_summary", prod="ci.a", ci="ci.b")
        )


def test_table_that_is_swapped_during_a_preview() -> None:
    psql("CREATE TABLE raw.swapped AS SELECT 1 AS id; GRANT SELECT ON raw.swapped TO PUBLIC", "-d", "mirror")
    hold = Relay.hold

    def swap_first(relay: Relay, name: bytes, sql: bytes) -> None:
        psql("TRUNCATE raw.swapped; INSERT INTO raw.swapped VALUES (1)", "-d", "mirror")
        hold(relay, name, sql)

    models, edits = {"n": "select id from raw.swapped"}, {"n": "select id + 1 as id from raw.swapped"}
    with patch.object(Relay, "hold", swap_first):
        assert "raw.swapped was rebuilt" in str(
            on_engine(READER, pull_request("dbt_state_review_preview", models, edits))
        )


@pytest.mark.parametrize("key", [None, ["id"], ["same"]])
def test_rows_that_differ_are_counted_there(key: list[str] | None) -> None:
    psql(
        """SET client_min_messages = error; DROP TABLE IF EXISTS ci.c, ci.d;
            CREATE TABLE ci.c AS SELECT id, 0 AS same, id AS x FROM generate_series(1, 30000) AS id;
            CREATE TABLE ci.d AS SELECT id, same, -x AS x FROM ci.c; GRANT SELECT ON ci.c, ci.d TO PUBLIC""",
        "-d",
        "mirror",
    )
    values, fetched = Relay.values, []

    def count(relay: Relay) -> Iterator[bytes]:
        for value in values(relay):
            fetched.append(value)
            yield value

    with patch.object(Relay, "values", count):
        [summary] = agreed(Call("dbt_state_diff_summary", prod="ci.c", ci="ci.d", key=key))
    assert summary["identical"] == 0 and len(fetched) < 100


@pytest.mark.parametrize(("columns", "repeated"), [("value", 1), ("id, value", 2)])
def test_row_without_a_key_repeats_however_it_is_spelt(columns: str, repeated: int) -> None:
    rows = "(1, '[1]'::json), (1, '[1.0]'), (2, '[1]'), (2, '[1]'), (2, '[ 1]'), (2, '[ 1]'), (3, '[1]')"
    psql(
        f"""SET client_min_messages = error; DROP TABLE IF EXISTS ci.spelt;
            CREATE TABLE ci.spelt AS SELECT {columns} FROM (VALUES {rows}) AS v (id, value);
            GRANT SELECT ON ci.spelt TO mirror_reader""",
        "-d",
        "mirror",
    )
    [summary] = agreed(Call("dbt_state_diff_summary", prod="ci.spelt", ci="ci.spelt"))
    assert (summary["identical"], summary["nonunique_keys"]) == (7, repeated)


WIDE = ", ".join(f"{number}.0 AS c{number}" for number in range(1598))
BOTH_ORDERS = "x from unnest('{1,2}'::int[]) as x", "x from unnest('{2,1}'::int[]) as x"


@pytest.mark.parametrize(
    ("before", "after", "reader", "is_same"),
    [
        ("0 as x", "null::int as x", "*", False),
        ("''::text as x", "null::text as x", "*", False),
        ("''::char(1) as x", "null::char(1) as x", "*", False),
        ("1.0 as x", "1.00 as x", "*", False),
        ("1::int8 as x", "4294967296 as x", "*", False),
        ("'a'::citext as x", "'A'::citext as x", "*", False),
        ("1 as x, 2 as y", "2 as x, 1 as y", "*", False),
        (
            "* from (values (1, 2), (3, 4)) as v (x, y)",
            "* from (values (1, 4), (3, 2)) as v (x, y)",
            "*",
            False,
        ),
        pytest.param(f"1 as x, {WIDE}", f"2 as x, {WIDE}", "x", False, id="wide"),
        pytest.param(f"1 as x, {WIDE}", f"0 + 1 as x, {WIDE}", "x", True, id="wide and equal"),
        (*BOTH_ORDERS, "array_agg(x)", False),
        (*BOTH_ORDERS, "sum(x)", True),
    ],
)
def test_reader_is_run_unless_its_parent_is_exactly_the_same(
    before: str, after: str, reader: str, is_same: bool
) -> None:
    models = {"a": f"select {before}", "b": f"select {reader} from @a"}
    [review] = agreed(
        pull_request("dbt_state_review_preview", models, {"a": f"select {after}"}, selector="b")
    )
    [model] = review["models"]
    assert model["status"] in ("identical", "different")
    assert ("it was not run" in str(model["detail"])) == is_same


def test_mirror_is_extended_for_a_new_table_and_rebuilt_for_a_changed_one() -> None:
    call = Call("dbt_state_diff_summary", prod="raw.t", ci="ci.growing")
    create = "CREATE TABLE ci.growing AS SELECT id FROM raw.t; GRANT SELECT ON ci.growing TO PUBLIC"
    assert "does not exist" in agreed(call)
    with patch.object(session, "build_mirror", wraps=build_mirror) as build:
        psql(create, "-d", "mirror")
        assert agreed(call)[0]["columns_added"] == []
        assert {statement.name for statement in build.call_args.args[1]} == {"growing"}
        psql("ALTER TABLE ci.growing ADD more int", "-d", "mirror")
        assert agreed(call)[0]["columns_added"] == ["more"]
