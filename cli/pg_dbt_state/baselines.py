"""Decides whether a run has built its manifest. A baseline of unbuilt code hides work that is still to do."""

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Call, Extension
from pg_dbt_state.messages import counted

FAILED = {"error", "fail", "skipped", "runtime error", "partial success"}
BUILDING_COMMANDS = {"build", "run"}


def why_failed(extension: Extension, run: Artifact) -> str | None:
    results = extension.rows(Call("dbt_state_run_results", run_results=run))
    failed = [result["unique_id"] for result in results if result["status"] in FAILED]
    if not failed:
        return None
    return f"this manifest's run failed or skipped {counted(len(failed), 'node')}, such as {min(failed)}"


def why_not_built(extension: Extension, run: Artifact | None) -> str | None:
    """run is the manifest's own."""
    if run is None:
        return "no build wrote this manifest (dbt parse, ls and source freshness write one too)"
    if (which := run.arguments.get("which")) not in BUILDING_COMMANDS:
        return (
            f"this manifest is from dbt {'docs generate' if which == 'generate' else which}, not from a build"
        )
    for flag in "empty", "sample":
        if run.arguments.get(flag):
            return f"this manifest's build left out rows with --{flag}"
    return why_failed(extension, run)
