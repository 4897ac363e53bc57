"""Compiles the working copy for a preview. It builds nothing, and writes nothing in the database."""

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.production import own_renderer, render_as_production, selected
from pg_dbt_state.jobs.pull_request import ALL_DOWNSTREAM


def compile_working_copy(job: Job, baseline: Artifact) -> Artifact:
    """The working copy's manifest, with SQL only for what a change reaches. Raises StepFailed."""
    job.dbt.install_packages()
    if rendered := render_as_production(job, baseline, only_changes=True):
        return rendered
    with own_renderer(job, baseline) as renderer:
        # dbt defers the other nodes, so no macro looks at the analyst's stale tables.
        renderer.first_run(selected(job, baseline, renderer.parse(), ALL_DOWNSTREAM))
        return renderer.result()
