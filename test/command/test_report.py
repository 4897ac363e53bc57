"""report, on the example's tables."""

import os
from datetime import datetime, timezone

import pytest

from command.support import read, run, write
from harness.paths import EXAMPLE

pytestmark = pytest.mark.usefixtures("shop")

FAILED_RUN = f"--run-results '{EXAMPLE}/pr/run_results.json'"


def test_exit_status_follows_the_verdict() -> None:
    assert run("report --state prod").out.startswith("**")
    assert run("report --state prod --exit-code -o json", status=1).json["passed"] is False
    unchanged = read("prod/manifest.json")
    unchanged["metadata"]["invocation_id"] = "another"
    write("unchanged/manifest.json", unchanged)
    assert run("report --state prod --target-path unchanged --exit-code").out.startswith("**No changes")


def test_times_are_utc_in_any_session() -> None:
    os.environ["PGTZ"] = "Asia/Tokyo"
    line = "report --state prod -s fct_orders --since 2026-02-09 --sample 1"
    [model] = run(f"{line} -o json").json["models"]
    assert datetime.fromisoformat(model["window_start"]) == datetime(2026, 2, 9, tzinfo=timezone.utc)
    assert len(model["samples"]) == 1


@pytest.mark.parametrize("runs", [FAILED_RUN, f"{FAILED_RUN} {FAILED_RUN}"])
def test_run_results(runs: str) -> None:
    assert run(f"report --state prod -s fct_orders {runs} -o json").json["verdict"] == "build_failed"


def test_schema_map() -> None:
    review = run(
        """report --state prod -s fct_orders --schema-map '{"shop.ci_pr_1": "nowhere"}' -o json"""
    ).json
    assert [model["status"] for model in review["models"]] == ["not_built"]
