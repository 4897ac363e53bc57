"""Compiles the working copy for a preview. It builds nothing, and writes nothing in the database."""

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Call
from pg_dbt_state.jobs.dbt import StepFailed, select_exactly, state_folder
from pg_dbt_state.jobs.full_refresh import with_full_refreshes
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.pull_request import ALL_DOWNSTREAM
from pg_dbt_state.messages import counted, step


def compile_working_copy(job: Job, baseline: Artifact) -> Artifact:
    """The working copy's manifest, with SQL only for what a change reaches. Raises StepFailed.

    That is faster, and dbt then defers the other nodes, so no macro looks at the analyst's stale tables.
    """
    job.dbt.install_packages()
    parsed = job.dbt.parse()
    call = Call(
        "dbt_state_select", prod=baseline, pr=parsed, selector=ALL_DOWNSTREAM, on_breaking_change="warn"
    )
    reached = [node for node in job.database.rows(call).column("unique_id") if node in parsed.nodes]
    if not reached:
        return parsed
    with state_folder(baseline) as state:
        deferral = ["--defer", "--favor-state"]
        with step(f"Compiling {counted(len(reached), 'node')}"):
            compiled = job.dbt.run("compile", *select_exactly(reached, state), *deferral, "--full-refresh")
        if compiled.status or not compiled.manifest:
            raise StepFailed(f"dbt compile exited with {compiled.status}: see its message in the log")
        return with_full_refreshes(compiled.manifest, job.dbt, *deferral, "--state", str(state))
