"""What every job works with."""

from collections.abc import Sequence
from dataclasses import dataclass

from pg_dbt_state import dotenv_file
from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.builds import failures_in
from pg_dbt_state.database import Database, choose_dbt_database, target_database
from pg_dbt_state.extension import Call, stored
from pg_dbt_state.jobs.dbt import Dbt, Outcome
from pg_dbt_state.jobs.dbt_arguments import RUNNING_FLAGS, DbtArguments, split_arguments
from pg_dbt_state.jobs.nodes import makes_relation, schema_of
from pg_dbt_state.jobs.program import Program
from pg_dbt_state.jobs.settings import presumed_settings, recorded_settings, with_settings
from pg_dbt_state.messages import CommandError
from pg_dbt_state.profiles import read_target
from pg_dbt_state.project import Project, mapping_at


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

    @property
    def stores_failures(self) -> bool:
        flags = mapping_at(self.dbt.project.settings, "flags")
        return self.arguments.is_on("--store-failures") or bool(flags.get("store_failures"))

    def select(
        self, prod: Artifact, pr: Artifact, selector: str | None, **options: str | None
    ) -> dict[str, list[str]]:
        """The selected unique_ids, each with its reasons. A broken contract is left to the review."""
        call = Call(
            "dbt_state_select", prod=prod, pr=pr, selector=selector, on_breaking_change="warn", **options
        )
        return {row["unique_id"]: row["reasons"] for row in self.database.rows(call)}

    def failed_in(self, outcome: Outcome) -> set[str]:
        if not outcome.status or not outcome.run_results:
            return set()
        with self.database.extension() as extension:
            return set(failures_in(extension, outcome.run_results))

    def stored_baseline(self, environment: str) -> Artifact | None:
        """The environment's newest manifest, or None if it has none."""
        with self.database.extension() as extension:
            return extension.document(stored(environment, missing_ok=True), f"the baseline of {environment}")

    def required_baseline(self, environment: str) -> Artifact:
        """The same with the settings that it was built under, which are presumed if it records none."""
        baseline = self.stored_baseline(environment)
        if baseline is None:
            raise CommandError(
                f'environment "{environment}" has no baseline yet; on the main branch, and with '
                f'the target of production, run "pg_dbt_state deploy {environment} --target TARGET"'
            )
        if recorded_settings(baseline):
            return baseline
        schemas = {schema_of(node) for node in baseline.nodes.values() if makes_relation(node)}
        return with_settings(baseline, presumed_settings(self.as_dbt, schemas))


def start_job(program: Program, dbname: str | None, project: Project, dbt_words: Sequence[str]) -> Job:
    """dbt_words are the arguments after --. This finds the target, and builds nothing yet."""
    dotenv_file.unload_unless_read_by(program.version_line())
    program.warm_up()
    project, arguments = split_arguments(dbt_words, project)
    target = read_target(project)
    dbt = Dbt(program, project, target, arguments.only(*RUNNING_FLAGS))
    return Job(dbt, arguments.without(*RUNNING_FLAGS), choose_dbt_database(dbname, target))
