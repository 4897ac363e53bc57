"""save, fetch and prune."""

from pathlib import Path
from typing import Any

import pytest

from command.support import MODELS, MODIFIED, read, refusal, run, write
from harness.paths import EXAMPLE

pytestmark = pytest.mark.usefixtures("shop")


def write_run(*, is_own: bool = True, status: str = "success", **arguments: object) -> None:
    results = read(EXAMPLE / "pr" / "run_results.json")
    own = read("prod/manifest.json")["metadata"]["invocation_id"]
    results["metadata"]["invocation_id"] = own if is_own else "another"
    results["args"] = {"which": "build"} | arguments
    results["results"] = [result | {"status": status} for result in results["results"][:2]]
    write("prod/run_results.json", results)


def saved_files(line: str) -> list[str]:
    return [Path(row["file"]).stem for row in run(f"{line} -o json").json]


def test_save_and_fetch() -> None:
    write_run()
    assert run("save prod --target-path prod").out.splitlines() == [
        "saved prod/manifest.json as artifact 1",
        "saved prod/run_results.json as artifact 2",
        "saved prod/sources.json as artifact 3",
    ]
    assert run("save prod prod/manifest.json").out == "saved prod/manifest.json as artifact 1\n"
    assert run(f"select --env prod {MODELS}").out == MODIFIED
    assert run("fetch prod new/state").out.splitlines()[0] == "wrote new/state/manifest.json"
    assert read("new/state/manifest.json") == read("prod/manifest.json")
    assert run(f"select --state new/state {MODELS}").out == MODIFIED


def test_fetch_from_an_empty_environment() -> None:
    assert 'environment "prod" has no saved manifest' in refusal("fetch prod state")
    assert run("fetch prod state --missing-ok").out == ""
    assert "prod/manifest.json was there before" in run("fetch prod prod --missing-ok").err


def test_save_stores_all_or_nothing() -> None:
    write("broken.json", "{")
    assert "cannot read broken.json" in refusal("save prod prod/sources.json broken.json")
    assert run("fetch prod state --missing-ok -o json").json == []


@pytest.mark.parametrize(
    ("run_results", "message"),
    [
        (None, "no build wrote this manifest"),
        ({"is_own": False}, "no build wrote this manifest"),
        ({"which": "generate"}, "from dbt docs generate"),
        ({"which": "compile"}, "from dbt compile"),
        ({"empty": True}, "with --empty"),
        ({"status": "error"}, "failed or skipped 2 nodes"),
        ({"status": "partial success"}, "failed or skipped 2 nodes"),
    ],
)
def test_save_refuses_unbuilt_code(run_results: dict[str, Any] | None, message: str) -> None:
    if run_results:
        write_run(**run_results)
    assert message in refusal("save prod --target-path prod")
    assert run("fetch prod state --missing-ok").out == ""
    assert "manifest" in saved_files("save prod --target-path prod --force")


def test_save_leaves_out_another_runs_results() -> None:
    write_run(is_own=False)
    assert saved_files("save prod --target-path prod --force") == ["manifest", "sources"]


def test_named_manifest_is_refused_only_for_its_own_failure() -> None:
    write_run(status="error")
    assert "failed or skipped" in refusal("save prod prod/manifest.json")
    assert saved_files("save prod prod/run_results.json") == ["run_results"]
    write_run(status="error", is_own=False)
    assert saved_files("save prod prod/manifest.json") == ["manifest"]


def test_prune() -> None:
    run("save prod prod/manifest.json target/manifest.json")
    assert run("prune prod --keep 1").out == "deleted 1 artifact\n"
    assert run("prune prod --keep 1 -o json").json == {"deleted": 0}
    assert "keep must be at least 1" in refusal("prune prod --keep 0")
