"""A deploy and a pull request, with real dbt-postgres and pg_dbt_state: make e2echeck"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from harness.paths import EXAMPLE, ROOT
from harness.postgres import psql
from harness.project import checkout, checkout_example_pull_request
from harness.real_dbt import Dbt, install, read_json


def pg_dbt_state(project: Path, *arguments: str, status: int = 0) -> str:
    done = subprocess.run(["pg_dbt_state", *arguments], cwd=project, capture_output=True, encoding="utf-8")
    assert done.returncode == status, f"{arguments} exited with {done.returncode}: {done.stdout}{done.stderr}"
    return done.stdout


def deploy(dbt: Dbt, project: Path) -> None:
    psql("SET client_min_messages = warning; CREATE EXTENSION dbt_state;" + (EXAMPLE / "raw.sql").read_text())
    dbt.run(project, "deps")
    dbt.run(project, "build", "--target", "prod")
    pg_dbt_state(project, "save", "prod")
    assert psql("SELECT * FROM dbt_state_drift(dbt_state_artifact('prod'))") == ""


def build_selection(dbt: Dbt, project: Path) -> set[str]:
    """Do what the example workflow does, and return the nodes that dbt ran."""
    dbt.run(project, "deps")
    dbt.run(project, "parse")
    pg_dbt_state(project, "fetch", "prod", "state")
    pg_dbt_state(project, "check-tags", "--allowed-csv", "seeds/seed_tag_description.csv")
    pg_dbt_state(project, "defer", "--state", "state", "--exit-code")
    # The example's unit test rightly fails on its pull request, which would skip all the rest.
    excluded = ["--exclude", "test_type:unit"]
    terms = pg_dbt_state(project, "select", "--env", "prod", "--output", "selector", *excluded).strip()
    dbt.run(
        project, "build", "--select", terms, "--indirect-selection", "empty", "--defer", "--state", "state"
    )
    results = read_json(project / "target" / "run_results.json")["results"]
    return {result["unique_id"] for result in results if not result["unique_id"].startswith("operation.")}


def check_unchanged(dbt: Dbt, project: Path) -> None:
    assert build_selection(dbt, project) == set()
    assert pg_dbt_state(project, "report", "--env", "prod", "--exit-code").startswith("**No changes:**")


def check_example(dbt: Dbt, project: Path) -> None:
    """The docs show this report, from tables that stand in for dbt's."""
    ran = build_selection(dbt, project)
    listed = dbt.run(project, "ls", "--state", "state", "--select", "state:modified+", "--output", "json")
    wanted = {json.loads(line)["unique_id"] for line in listed.splitlines()}
    assert ran <= wanted and {node for node in wanted - ran if node.startswith(("model.", "test."))} == {
        "model.shop.int_order_payments"
    }

    report = pg_dbt_state(
        project, "report", "--env", "prod", "-s", "state:impacted+", "--exit-code", status=1
    )
    assert "| `model.shop.fct_orders` | different | 1,000 | 1,000 | 990 (99.0%) | 0 | 0 |" in report, report
    assert report.strip() in (ROOT / "docs" / "example-report.md").read_text("utf-8"), report


def check_one_model(dbt: Dbt, project: Path) -> None:
    """The last pull request has left a view in the CI schema, which would shadow prod's."""
    dbt.run(project, "deps")
    dbt.run(project, "parse")
    parents = json.loads(
        pg_dbt_state(project, "defer", "--env", "prod", "--exit-code", "-o", "json", status=1)
    )
    assert [parent["unique_id"] for parent in parents if parent["problem"]] == ["model.shop.stg_payments"]

    psql("SET client_min_messages = warning; DROP SCHEMA ci_pr_1, ci_pr_1_finance CASCADE")
    assert "model.shop.fct_orders" in build_selection(dbt, project)
    report = pg_dbt_state(project, "report", "--env", "prod")
    assert "| `model.shop.fct_orders` | different | 231 | 231 | 231 (100%) | 0 | 0 |" in report, report
    assert "not compared: 769 rows in prod and 0 in CI" in report, report


def check_recipes(dbt: Dbt, project: Path) -> None:
    """Run the jobs in the docs. The first build fails at one model, and no later one does."""
    deploy, retry, freshness = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs" / "recipes.md").read_text("utf-8"), re.S
    )

    def run(job: str, succeeds: bool = True) -> set[str]:
        """Return the models of the last build."""
        path = f"{dbt.venv / 'bin'}:{os.environ['PATH']}"
        assert dbt.execute(
            ["env", f"PATH={path}", "sh", "-c", f"({job}) >log; echo $?"], project
        ).strip() == str(int(not succeeds))
        results = read_json(project / "target" / "run_results.json")["results"]
        return {
            result["unique_id"].removeprefix("model.shop.")
            for result in results
            if result["unique_id"].startswith("model.")
        }

    def saved() -> str:
        return psql("SELECT string_agg(kind, ' ' ORDER BY id) FROM dbt_state_artifacts")

    psql("TRUNCATE dbt_state_artifacts; CREATE SEQUENCE raw.tries")
    dbt.run(project, "deps")
    run(deploy, succeeds=False)
    assert saved() == ""
    psql("ALTER SEQUENCE raw.tries RESTART")
    assert run(retry) == {"stg_events", "fct_events"}
    assert saved() == "manifest run_results"

    assert "stg_events" in run(freshness)
    psql("UPDATE raw.customers SET updated_at = updated_at + '1 day'")
    second_day = run(freshness)
    assert "stg_customers" in second_day and "stg_orders" not in second_day
    assert saved() == "manifest run_results manifest run_results sources sources"


def main() -> None:
    psql("CREATE DATABASE shop")
    os.environ["PGDATABASE"] = "shop"
    dbt = install()
    last_week_doubled = [
        ("models/marts/fct_orders.sql", "p.amount::", "(p.amount * 2)::"),
        (
            "models/marts/fct_orders.sql",
            "using (order_id)",
            "using (order_id) where ordered_at >= '2026-02-09'",
        ),
    ]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        deploy(dbt, checkout(work / "main"))
        check_unchanged(dbt, checkout(work / "unchanged"))
        check_example(dbt, checkout_example_pull_request(work / "example"))
        check_one_model(dbt, checkout(work / "one model", last_week_doubled))
        hook = "{{ config(pre_hook=\"select 1 / (nextval('raw.tries') - 1)\") }}\nselect"
        check_recipes(dbt, checkout(work / "jobs", [("models/staging/stg_events.sql", "select", hook)]))
    print("end to end: passed")


if __name__ == "__main__":
    main()
