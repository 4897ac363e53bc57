"""Drops the CI schemas that no job has used for days.

GitHub starts no workflow for a pull request that is closed with a conflict, so nothing else would.
"""

from collections import defaultdict

from pg_dbt_state.extension import stored
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.pending import read_pending
from pg_dbt_state.jobs.placement import schemas_named_by
from pg_dbt_state.jobs.schemas import Mark, give_up_schemas, server_time, survey
from pg_dbt_state.messages import CommandError, warn

SECONDS_PER_DAY = 24 * 60 * 60


def clean_idle(job: Job, days: int) -> tuple[dict[str, str], bool]:
    """Returns what was done to each schema, and whether all went well. One failure does not stop the rest."""
    done: dict[str, str] = {}
    went_well = True
    for marks in idle_marks(job, days):
        try:
            done |= give_up_schemas(job.as_dbt, marks)
        except CommandError as error:
            warn(str(error))
            went_well = False
    return done, went_well


def idle_marks(job: Job, days: int) -> list[dict[str, Mark]]:
    """The idle schemas of each pull request. Those of one go together, because they depend on each other."""
    schemas = survey(job.as_dbt)
    with job.as_dbt.transaction() as connection:
        latest = server_time(connection) - days * SECONDS_PER_DAY
    in_use = schemas_of_all_environments(job)
    by_target: dict[str, dict[str, Mark]] = defaultdict(dict)
    for name, schema in sorted(schemas.items()):
        mark = schema.mark
        if not mark or mark.project != job.dbt.project.name or not schema.is_owned or name in in_use:
            continue
        if mark.marked_at is not None and mark.marked_at <= latest:
            by_target[mark.target_schema][name] = mark
    return list(by_target.values())


def schemas_of_all_environments(job: Job) -> set[str]:
    """Those that any baseline or any pending deploy names, whatever its project."""
    names: set[str] = set()
    with job.database.extension() as extension:
        for environment in extension.environments():
            names.update(read_pending(extension, environment).schemas)
            if baseline := extension.document(stored(environment, missing_ok=True), environment):
                names |= schemas_named_by(baseline, job.dbt.target)
    return names
