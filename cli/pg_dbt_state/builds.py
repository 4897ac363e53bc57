"""Decides whether a run has built its manifest. A baseline of unbuilt code hides work that is still to do."""

from pg_dbt_state.artifacts import Artifact, read_own_run, with_status
from pg_dbt_state.extension import Call, Extension
from pg_dbt_state.messages import counted

BUILDING_COMMANDS = {"build", "run"}
CLEAN_REVIEW = '{"verdict": "no_changes", "findings": []}'


def failures_in(extension: Extension, run: Artifact) -> dict[str, str]:
    """By unique_id, what a review would say of each node that failed. That quotes no data."""
    review = extension.value(Call("dbt_state_amend_review", review=CLEAN_REVIEW, run_results=run))
    return {finding["unique_id"]: finding["cause"] for finding in review["findings"]}


def why_failed(extension: Extension, run: Artifact) -> str | None:
    """A clause that names a node which the run failed or skipped, or None if there is none."""
    unbuilt = failures_in(extension, run).keys() | with_status(run.results, "skipped")
    if not unbuilt:
        return None
    return f"this manifest's run failed or skipped {counted(len(unbuilt), 'node')}, such as {min(unbuilt)}"


def why_own_run_failed(extension: Extension, manifest: Artifact) -> str | None:
    """The same for the run that wrote a manifest's file. None also if no such run lies beside it."""
    run = read_own_run(manifest)
    return why_failed(extension, run) if run else None


def why_not_built(extension: Extension, manifest: Artifact) -> str | None:
    """None only if the run that wrote a manifest's file was a build that succeeded, with all rows."""
    run = read_own_run(manifest)
    if run is None:
        return "no build wrote this manifest (dbt parse, ls and source freshness write one too)"
    if (which := run.arguments.get("which")) not in BUILDING_COMMANDS:
        command = "docs generate" if which == "generate" else which
        return f"this manifest is from dbt {command}, not from a build"
    for flag in "empty", "sample":
        if run.arguments.get(flag):
            return f"this manifest's build left out rows with --{flag}"
    return why_failed(extension, run)
