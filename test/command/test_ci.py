"""The steps and the verdicts of ci, with a stand-in for dbt."""

import os
from pathlib import Path

import pytest

from command.support import (
    blocking,
    dbt_commands,
    edit_models,
    kill_during_sleep,
    read,
    run,
    wait_until,
    write,
    write_project,
)
from harness.postgres import psql
from pg_dbt_state.database import Database
from pg_dbt_state.jobs.dbt import select_exactly
from pg_dbt_state.reviews import Rerun

CI = "ci --env prod -o json"
SAME_ORDERS = {"sql": "select 2 - 1 as id"}


@pytest.fixture(autouse=True)
def deployed(warehouse: None) -> None:
    write_project(orders={"sql": "select 1 as id"}, totals={"sql": "select sum(id) as total from {orders}"})
    run("deploy prod --target prod")
    edit_models()


def test_nothing_changed() -> None:
    assert run("ci --env prod").out.startswith("**No changes")
    assert dbt_commands() == ["compile"]
    assert psql("SELECT to_regnamespace('ci_1')") == ""


def test_harmless_edit() -> None:
    edit_models(orders=SAME_ORDERS)
    assert run(CI).json["verdict"] == "no_data_differences"
    assert dbt_commands() == ["compile", "parse", "build"]
    assert psql("SELECT tablename FROM pg_tables WHERE schemaname = 'ci_1'") == "orders"


def test_only_what_can_change_is_built() -> None:
    edit_models(orders={"sql": "SELECT 1 AS id -- a comment\n"})
    assert run(CI).json["passed"] and dbt_commands() == ["compile"]
    assert run(f"{CI} --all-downstream").json["passed"]
    assert psql("TABLE ci_1.totals") == "1"


def test_broken_model_is_reported_without_a_build() -> None:
    edit_models(orders={"sql": "select 1 as renamed"})
    review = run(CI, status=1).json
    assert review["verdict"] == "build_failed" and ("broken", "model.tiny.totals") in blocking(review)
    assert "build" not in dbt_commands()


def test_difference_and_accepting_it() -> None:
    edit_models(orders={"sql": "select 100 as id"})
    assert run(CI, status=1).json["verdict"] == "differences_found"
    assert run(f"{CI} --accept orders", status=1).json["verdict"] == "differences_found"
    assert run(f"{CI} --accept orders totals").json["verdict"] == "differences_accepted"


def test_data_that_moved_does_not_block() -> None:
    psql("CREATE SCHEMA raw; CREATE TABLE raw.orders AS SELECT 1 AS id")
    edit_models(orders={"sql": "select id from raw.orders"})
    run("deploy prod --target prod")
    psql("UPDATE raw.orders SET id = 2")
    edit_models(orders={"sql": "select id + 0 as id from raw.orders"})
    assert "data_moved" in {finding["kind"] for finding in run(CI).json["findings"]}
    assert run(f"{CI} --no-rerun", status=1).json["verdict"] == "differences_found"


def test_time_limit_reaches_the_server() -> None:
    with Database().extension() as extension:
        Rerun(rerun=True, rerun_timeout=7).arguments(extension)
        assert extension.connection.execute("SHOW dbt_state.rerun_timeout").fetchall() == [("7s",)]


def test_no_table_of_an_earlier_push_is_used() -> None:
    edit_models(orders={"sql": "select 100 as id"}, extra={"sql": "select 1 as id", "schema": "{}_extra"})
    run(CI, status=1)
    edit_models(
        orders={"sql": "select 1 as id"},
        totals={"sql": "select max(id)::int8 as total from {orders}"},
        extra=None,
    )
    run(CI)
    assert dbt_commands() == ["compile", "parse", "build"]
    assert psql("SELECT tablename FROM pg_tables WHERE schemaname LIKE 'ci%'") == "totals"


def test_changed_flags_wait_for_accept() -> None:
    settings = read("dbt_project.yml")
    write("dbt_project.yml", settings | {"flags": {"use_colors": False}})
    run(CI)
    for change in (
        {"flags": {"require_explicit_package_overrides": True}},
        {"dispatch": [{"macro_namespace": "dbt"}]},
    ):
        write("dbt_project.yml", settings | change)
        assert blocking(run(CI, status=1).json) == [("flags", None)]
    run(f"{CI} --accept flags")


@pytest.mark.parametrize("file", ["packages.yml", "package-lock.yml"])
def test_packages_from_a_cache_are_installed_again(file: str) -> None:
    for name in "packages.yml", "package-lock.yml":
        write(name, {"packages": [{"local": "utils"}]})
        os.utime(name, (1000, 1000))
    write("dbt_packages/utils/dbt_project.yml", {"name": "utils"})
    os.utime("dbt_packages", (2000, 2000))
    run(CI)
    Path(file).touch()
    run(CI)
    assert dbt_commands() == ["compile", "deps", "compile"]


def test_failed_model() -> None:
    edit_models(totals={"sql": "select 1 / 0 as total"})
    assert run(CI, status=1).json["verdict"] == "build_failed"


@pytest.mark.parametrize("fails", [["compile", "parse"], ["build"]])
def test_failed_step_ends_with_a_report(fails: list[str]) -> None:
    edit_models(orders=SAME_ORDERS | {"fails": fails})
    assert ("step_failed", None) in blocking(run(CI, status=1).json)
    assert f"dbt {fails[-1]} exited with 2" in run("ci --env prod", status=1).out


def test_parse_error_is_shown() -> None:
    edit_models(orders=SAME_ORDERS | {"fails": ["compile", "parse"]})
    assert "Compilation Error in a model" in run("ci --env prod", status=1).out


def test_what_compiles_only_after_a_build_can_pass() -> None:
    edit_models(orders=SAME_ORDERS | {"fails": ["compile"]})
    assert run(CI).json["passed"]


def test_dbt_dies_with_the_command() -> None:
    """Even behind a wrapper, and even if it ignores the interrupt."""
    dbt = Path("bin/dbt").read_text().replace("exec ", "mkfifo alive; exec 3<>alive; trap : INT; ")
    write("bin/dbt", dbt + 'if [ "$1" = build ]; then sleep 600; fi\n')
    edit_models(orders={"sql": "select 1 as id from pg_sleep(600)"})
    kill_during_sleep(CI)
    # Reading a pipe gives its end only once no process has it open for writing.
    with open(os.open("alive", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:
        wait_until(lambda: pipe.read() == b"")


def test_table_that_appears_after_the_emptying_proves_nothing() -> None:
    events = {
        "sql": "select 1 as id",
        "again": "select 1 where false",
        "config": {"materialized": "incremental"},
    }
    edit_models(events=events)
    run("deploy prod --target prod")
    edit_models(events=events | {"sql": "select 2 - 1 as id"})
    run(CI)
    edit_models(events=events | {"sql": "select 2 as id"})
    late_write = """[ "$1" = build ] && psql -qc 'CREATE TABLE ci_1.events AS SELECT 1 AS id'\nexec """
    write("bin/dbt", Path("bin/dbt").read_text().replace("exec ", late_write))
    assert blocking(run(CI, status=1).json) == [("stale_rows", "model.tiny.events")]


def test_missing_parent_stops_before_the_build() -> None:
    psql("DROP TABLE analytics.orders")
    edit_models(totals={"sql": "select max(id) as total from {orders}"})
    assert ("deferral_problem", "model.tiny.orders") in blocking(run(CI, status=1).json)
    assert "build" not in dbt_commands()


def test_failed_hook_gives_its_cause_but_no_data() -> None:
    edit_models(orders=SAME_ORDERS | {"end_hook": "GRANT USAGE ON SCHEMA ci_1 TO nobody_at_all"})
    assert "nobody_at_all" in run("ci --env prod", status=1).out
    edit_models(orders=SAME_ORDERS | {"end_hook": "SELECT ('sec' || 'ret')::int"})
    report = run("ci --env prod", status=1).out
    assert report.startswith("**Build failed") and "secret" not in report


def test_only_a_new_error_of_the_audit_blocks() -> None:
    edit_models(extra={"sql": "select 1 as id"})
    findings = run(f"{CI} --accept extra").json["findings"]
    # The project's coverage falls too, which is no news about this pull request.
    assert {row["unique_id"] for row in findings if row["kind"] == "audit_warning"} == {"model.tiny.extra"}
    write("dbt_state_audit.yml", "rules: {undocumented_models: error}")
    assert blocking(run(f"{CI} --accept extra", status=1).json) == [("audit_error", "model.tiny.extra")]
    write("dbt_state_audit.yml", "rules: {nope: error}")
    assert blocking(run(f"{CI} --accept extra", status=1).json) == [("step_failed", None)]
    run(f"{CI} --accept extra --no-audit")


def test_audit_reads_the_columns_that_ci_has_built() -> None:
    def warnings(line: str) -> list[str]:
        return [row["detail"] for row in run(line).json["findings"] if row["kind"] == "audit_warning"]

    for harmless in {"sql": "select 1 as id -- a comment"}, SAME_ORDERS:
        edit_models(orders=harmless)
        assert warnings(CI) == []
    edit_models(orders={"sql": "select 1 as id, 2 as added"})
    assert "Its YAML does not list added" in " ".join(warnings(f"{CI} --accept orders+"))


def test_selection_among_dbts_arguments_is_reviewed() -> None:
    edit_models(orders=SAME_ORDERS)
    assert run(f"{CI} -- -xstotals", status=1).json["verdict"] == "not_fully_checked"
    assert psql("SELECT tablename FROM pg_tables WHERE schemaname = 'ci_1'") == "totals"


def test_schema_that_another_job_took_proves_nothing() -> None:
    edit_models(orders=SAME_ORDERS | {"hook": "COMMENT ON SCHEMA ci_1 IS NULL"})
    assert "another job has used the schema" in run("ci --env prod", status=2).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--env staging", "pg_dbt_state deploy staging --target"),
        ("--env prod -- --state elsewhere", "cannot pass on --state"),
        ("--env prod --since soon", "invalid input syntax"),
        ("--env prod -d absent", "the connection to the database failed"),
    ],
)
def test_error_ends_with_a_report(options: str, message: str) -> None:
    review = run(f"ci -o json {options}", status=2).json
    assert review["passed"] is False and message in review["findings"][0]["detail"]
    assert message.replace('"', "") in run(f"ci {options}", status=2).out.replace("`", "")
    assert dbt_commands() == []


def test_any_number_of_nodes_takes_a_short_command_line(tmp_path: Path) -> None:
    flags = select_exactly([f"model.tiny.m{number}" for number in range(20_000)], tmp_path)
    assert len(" ".join(flags)) < 300 and len(read("run_results.json")["results"]) == 20_000
