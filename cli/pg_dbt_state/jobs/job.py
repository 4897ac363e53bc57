"""What every job works with."""

from collections.abc import Sequence
from dataclasses import dataclass

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Database, choose_dbt_database, stored, target_database
from pg_dbt_state.jobs.dbt import Dbt
from pg_dbt_state.jobs.dbt_arguments import RUNNING_FLAGS, DbtArguments, split_arguments
from pg_dbt_state.messages import CommandError
from pg_dbt_state.profiles import read_target
from pg_dbt_state.project import Project


@dataclass(frozen=True)
class Job:
    dbt: Dbt
    # What the user gave for dbt build, less the flags that every call of dbt gets.
    arguments: DbtArguments
    # For the extension's work. --dbname can give it another role than dbt's.
    database: Database

    @property
    def as_dbt(self) -> Database:
        """The same database under dbt's role, which must own the schemas that dbt builds in."""
        return target_database(self.dbt.target)

    def stored_baseline(self, environment: str) -> Artifact | None:
        """The environment's newest manifest, or None if it has none."""
        with self.database.extension() as extension:
            return extension.document(stored(environment, missing_ok=True), f"the baseline of {environment}")

    def required_baseline(self, environment: str) -> Artifact:
        baseline = self.stored_baseline(environment)
        if baseline is None:
            raise CommandError(
                f'environment "{environment}" has no baseline yet; on the main branch, and with '
                f'the target of production, run "pg_dbt_state deploy {environment} --target TARGET"'
            )
        return baseline


def start_job(program: str, dbname: str | None, project: Project, dbt_words: Sequence[str]) -> Job:
    """dbt_words are the arguments after --. This finds dbt and the target, and runs nothing yet."""
    project, arguments = split_arguments(dbt_words, project)
    target = read_target(project)
    dbt = Dbt(program, project, target, arguments.only(*RUNNING_FLAGS))
    return Job(dbt, arguments.without(*RUNNING_FLAGS), choose_dbt_database(dbname, target))
