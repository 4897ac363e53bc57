"""Deploys and pull requests, with real dbt-postgres and pg_dbt_state: make e2echeck

It runs the example, the recipes and the tutorial on the newest dbt, and a small project on given releases.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.paths import BUILD, EXAMPLE, ROOT
from harness.postgres import psql
from harness.project import Edit, checkout, checkout_example_pull_request
from harness.real_dbt import ENVIRONMENT, NEWEST, Dbt, Json, install, install_dbt2, read_json
from live.jobs import ci, shell, write_files
from live.mishaps import check_failed_deploy, check_foreign_keys
from live.tutorial import check_tutorial

SMALL_PROJECT = {
    "dbt_project.yml": """{name: small, profile: shop, vars: {rate: 2}, on-run-start: [
        "create schema if not exists {{ target.schema }}",
        "create table if not exists {{ target.schema }}.runs ()"],
        models: {+schema: marts}, seeds: {+schema: marts}}""",
    "selectors.yml": "selectors: [{name: usual, default: true, definition: 'fqn:*'}]",
    "seeds/notes.csv": "id,note\n" + "".join(f"{number},{'x' * 20_000}\n" for number in range(60)),
    "models/prices.sql": "select id, id * {{ var('rate') }} as price from {{ ref('notes') }}",
    "models/ledger.sql": """{{ config(materialized='incremental', full_refresh=false) }}
        select id, price from {{ ref('prices') }}
        {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}""",
    "models/checks.yml": "{version: 2, models: [{name: prices, columns: [{name: id, tests: [unique]}]}]}",
    "snapshots/history.sql": """{% snapshot history %}
        {{ config(target_schema='snapshots', unique_key='id', strategy='check', check_cols='all') }}
        select id from {{ ref('notes') }} {% endsnapshot %}""",
}


def use(dbt: Dbt, database: str) -> None:
    """Put this dbt and the command on the PATH, and give them a new database."""
    psql(f"CREATE DATABASE {database}", "-d", "postgres")
    path = os.pathsep.join(map(str, [BUILD / "bin", dbt.venv / "bin", os.environ["PATH"]]))
    os.environ.update(ENVIRONMENT, PGDATABASE=database, PATH=path)
    psql("CREATE EXTENSION dbt_state")


def statuses(review: Json) -> dict[str, str]:
    return {model["unique_id"].split(".", 2)[2]: model["status"] for model in review["models"]}


def last_models(project: Path) -> set[str]:
    ids = (result["unique_id"] for result in read_json(project / "target" / "run_results.json")["results"])
    return {unique_id.split(".", 2)[2] for unique_id in ids if unique_id.startswith("model.")}


def check_example(work: Path) -> None:
    shell(checkout(work / "main"), "pg_dbt_state deploy prod --target prod")
    assert psql("SELECT * FROM dbt_state_drift(dbt_state_artifact('prod')) WHERE severity = 'error'") == ""

    project = checkout_example_pull_request(work / "pull request")
    # The example's unit test rightly fails on its pull request, which would skip all the rest.
    review = ci(project, "--exclude test_type:unit", status=1)
    assert review["verdict"] == "differences_found", review["findings"]
    [orders] = [model for model in review["models"] if model["unique_id"] == "model.shop.fct_orders"]
    assert (orders["ci_rows"], orders["modified"], orders["changed_columns"]) == (1000, 990, {"amount": 990})

    # The next push takes that back. The view that it left in the CI schema must not stand in for prod's.
    harmless = [("models/marts/fct_orders.sql", "p.amount::", "(p.amount + 0)::")]
    review = ci(checkout(work / "next push", harmless))
    assert statuses(review)["fct_orders"] == "identical", review["findings"]
    assert psql("SELECT to_regclass('ci_pr_1.stg_payments')") == ""

    assert "dropped schema ci_pr_1\n" in shell(project, "pg_dbt_state clean --env prod")
    assert psql("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'ci%'") == ""


def check_recipes(work: Path) -> None:
    """Run the jobs in the docs. A hook fails one model for as long as a sequence is at its start."""
    page = (ROOT / "docs" / "recipes.md").read_text("utf-8").partition("## Jobs")[2]
    deploy, slim, retry, freshness = re.findall(r"```sh\n(.*?)```", page, re.S)
    hook = "{{ config(pre_hook=\"select 1 / (nextval('raw.tries') - 1)\") }}\nselect"
    project = checkout(work / "jobs", [("models/staging/stg_events.sql", "select", hook)])

    def saved() -> list[str]:
        return psql("SELECT kind FROM dbt_state_artifacts WHERE kind <> 'pending' ORDER BY id").split()

    before = saved()
    psql("CREATE SEQUENCE raw.tries")
    shell(project, deploy, status=1)
    shell(project, "dbt parse --target prod && pg_dbt_state save prod", status=2)
    assert saved() == before
    shell(project, slim)
    assert last_models(project) == {"stg_events", "fct_events"}

    psql("TRUNCATE dbt_state_artifacts; ALTER SEQUENCE raw.tries RESTART")
    shell(project, retry)
    assert last_models(project) == {"stg_events", "fct_events"} and saved() == ["manifest", "run_results"]

    shell(project, freshness)
    assert "stg_events" in last_models(project)
    psql("UPDATE raw.customers SET updated_at = updated_at + '1 day'")
    shell(project, freshness)
    assert "stg_customers" in last_models(project) and "stg_orders" not in last_models(project)
    assert saved()[2:] == ["manifest", "run_results", "sources", "sources"]


def check_small_project(work: Path, runs_unit_tests: bool) -> None:
    main = write_files(work / "main", SMALL_PROJECT)

    def push(name: str, *edits: Edit) -> Path:
        return checkout(work / name, edits, source=main)

    shell(main, "pg_dbt_state deploy prod --target prod")
    ledger = psql("SELECT dbt_state_artifact('prod') #>> '{nodes,model.small.ledger,compiled_code}'")
    assert "select id, price" in ledger and "max(id)" not in ledger, ledger

    # Production does not get CI's own vars.
    assert ci(push("untouched"), "-- --vars '{rate: 3}'")["verdict"] == "no_changes"
    review = ci(push("var", ("dbt_project.yml", "rate: 2", "rate: 3")), status=1)
    assert statuses(review) == {"prices": "different", "ledger": "different"}, review["findings"]

    tripled = push("preview", ("models/prices.sql", "id *", "id * 3 *"))
    preview = json.loads(shell(tripled, "pg_dbt_state preview --env prod --output json"))
    assert statuses(preview) == {"prices": "different", "ledger": "different"}, preview["findings"]

    # The second run must read the unbuilt parent from prod too.
    assert ci(push("deferred parent", ("models/ledger.sql", "id, price", "id, price + 0 as price")))["passed"]

    broken = push("broken branch", ("models/ledger.sql", "max(id)", "max(nope)"))
    assert ci(broken, "--accept ledger", status=1)["verdict"] == "build_failed"

    if runs_unit_tests:
        given = "[{input: ref('notes'), rows: [{id: 1}]}]"
        wrong = (
            f"unit_tests: [{{name: wrong, model: prices, given: {given}, expect: {{rows: [{{price: 5}}]}}}}]"
        )
        review = ci(push("unit test", ("models/unit.yml", None, wrong)), status=1)
        assert review["findings"][0]["unique_id"] == "unit_test.small.prices.wrong", review["findings"]

    seed = push("seed", ("seeds/notes.csv", "\n7,", "\n77,"))
    assert "--exclude history" in ci(seed, status=2)["findings"][0]["detail"]
    assert psql("SELECT count(*) FROM snapshots.history") == "60"


def main() -> None:
    subprocess.run([ROOT / "scripts" / "install-command"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        for number, release in enumerate(sys.argv[1:] or [NEWEST]):
            is_dbt_2 = release.startswith("2.")
            dbt = install_dbt2(release) if is_dbt_2 else install(release)
            use(dbt, f"small_{number}")
            check_small_project(Path(folder, f"small {number}"), runs_unit_tests=not is_dbt_2)
            use(dbt, f"halfway_{number}")
            check_failed_deploy(Path(folder, f"halfway {number}"))
        use(install(), "keyed")
        check_foreign_keys(Path(folder, "keyed"))
        use(install(), "shop")
        psql("SET client_min_messages = warning;" + (EXAMPLE / "raw.sql").read_text())
        check_example(Path(folder))
        check_recipes(Path(folder))
        check_tutorial(Path(folder))
    print("end to end: passed")


if __name__ == "__main__":
    main()
