"""A pull request's plan, and the tables of its earlier pushes. README.md has the order of the steps."""

import dataclasses
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Call
from pg_dbt_state.jobs.dbt import StepFailed, state_folder
from pg_dbt_state.jobs.dbt_arguments import RESOURCE_TYPE_FLAGS, SELECT_FLAGS
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import BUILDABLE
from pg_dbt_state.jobs.pending import read_pending
from pg_dbt_state.jobs.placement import Placement
from pg_dbt_state.jobs.production import future_schemas
from pg_dbt_state.jobs.schemas import empty_schemas, give_up_schemas, survey, write_marks
from pg_dbt_state.messages import CommandError, step
from pg_dbt_state.project import mapping_at
from pg_dbt_state.scope import Selection

# What the compiled SQL shows that a change can alter.
AFFECTED = "state:affected"
# All that lies below a change. This needs no compiled SQL.
ALL_DOWNSTREAM = "state:impacted+"

# With one of these, dbt would not build what the job has checked, or not read prod for the rest.
RESERVED_FLAGS = (
    *("--state", "--defer-state", "--no-defer", "--no-favor-state"),
    *("--indirect-selection", "--no-write-json"),
    *RESOURCE_TYPE_FLAGS,
)


@dataclass(frozen=True)
class Plan:
    """What a run of ci builds, and where.

    terms are the selector and the exclude for the extension's functions. to_build has the unique_ids that dbt
    must be given for them.
    """

    manifest: Artifact
    terms: dict[str, str | None]
    to_build: list[str]
    placement: Placement


@dataclass(frozen=True)
class PullRequest:
    """What ci and clean share. run_id tells this run from others in the marks of the schemas."""

    job: Job
    environment: str
    baseline: Artifact
    selection: Selection
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def prepare(self, state: Path, selector: str) -> Plan:
        """A plan that is safe to build, compiled with no table of an earlier push to mislead a macro.

        state is a folder with the baseline. selector applies unless the user has given a selection.
        """
        if self.may_have_leftovers():
            parsed = self.plan(self.job.dbt.parse(), ALL_DOWNSTREAM)
            parsed.placement.refuse_wrong_target()
            if not parsed.placement.misplaced(parsed.to_build):
                self.drop_leftovers(parsed.placement)
        plan = self.compile_and_plan(state, selector)
        if self.drop_leftovers(plan.placement):
            # They were still there during that compile.
            plan = self.compile_and_plan(state, selector)
        return plan

    def held_against_production(self, plan: Plan) -> Plan:
        """The plan, with what production would do known. Raises if both would build in one schema."""
        future = future_schemas(self.job, self.baseline, plan.manifest)
        placement = dataclasses.replace(plan.placement, future_schemas=future)
        placement.refuse_misplaced(plan.to_build)
        return dataclasses.replace(plan, placement=placement)

    def may_have_leftovers(self) -> bool:
        return any(
            schema.mark and schema.mark.target_schema == self.job.dbt.target.schema and not schema.is_empty
            for schema in survey(self.job.as_dbt).values()
        )

    def drop_leftovers(self, placement: Placement) -> bool:
        """Empty the schemas of earlier pushes, and return whether they held anything."""
        filled = [name for name in placement.own_schemas if not placement.schemas[name].is_empty]
        if filled:
            with step(f"Emptying {', '.join(filled)}"):
                # A run that is still at work here sees from the marks that it has lost its tables.
                marks = write_marks(
                    self.job.as_dbt, placement.marks_for(set(), self.run_id), placement.schemas
                )
                empty_schemas(self.job.as_dbt, marks)
        return bool(filled)

    def compile_and_plan(self, state: Path, selector: str) -> Plan:
        """Plan from a compiled manifest, or failing that from a parsed one. Raises for a misplaced node.

        A macro that queries a new model cannot compile before the build, so a failure is not yet final.
        """
        compiled = self.job.dbt.compile("--defer", "--favor-state", "--state", str(state))
        plan = self.plan(compiled, selector) if compiled else self.plan(self.job.dbt.parse(), ALL_DOWNSTREAM)
        plan.placement.refuse_misplaced(plan.to_build)
        return plan

    def plan(self, manifest: Artifact, default_selector: str) -> Plan:
        """Select from the manifest, and look at the schemas. It changes and refuses nothing."""
        terms = self.selection.arguments(default_selector)
        with step("Selecting"):
            call = Call(
                "dbt_state_select", prod=self.baseline, pr=manifest, **terms, on_breaking_change="warn"
            )
            selected = self.job.database.rows(call).column("unique_id")
        with self.job.database.extension() as extension:
            pending = read_pending(extension, self.environment)
        placement = Placement(
            manifest,
            self.baseline,
            self.job.dbt.target,
            survey(self.job.as_dbt),
            self.job.stores_failures,
            pending.schemas,
        )
        return Plan(manifest, terms, nodes_to_build(manifest, selected), placement)

    def clean(self) -> dict[str, str]:
        """Returns what was done to each schema."""
        self.job.dbt.install_packages()
        try:
            plan = self.plan(self.job.dbt.parse(), ALL_DOWNSTREAM)
        except StepFailed:
            raise CommandError(
                "dbt cannot parse the project, so its schemas are unknown; clean from main"
            ) from None
        plan.placement.refuse_wrong_target()
        if plan.placement.misplaced(plan.to_build):
            # Only the compiled SQL tells whether ci would have built those.
            with state_folder(self.baseline) as state:
                plan = self.compile_and_plan(state, AFFECTED)
        return give_up_schemas(self.job.as_dbt, plan.placement.own_schemas)


def open_pull_request(job: Job, environment: str, selection: Selection) -> PullRequest:
    """Fetch the baseline, and refuse the arguments that ci cannot pass on to dbt.

    A selection among dbt's arguments becomes the job's own, so that the review knows of it too.
    """
    arguments = job.arguments
    if reserved := arguments.only(*RESERVED_FLAGS).flags:
        raise CommandError(f"ci chooses what dbt builds and defers, so it cannot pass on {reserved[0][0]}")
    selection = Selection(
        select=selection.select + arguments.values(*SELECT_FLAGS),
        exclude=selection.exclude + arguments.values("--exclude"),
        selector=next(iter(arguments.values("--selector")), selection.selector),
    )
    job = dataclasses.replace(job, arguments=arguments.without(*SELECT_FLAGS, "--exclude", "--selector"))
    with step(f"Fetching the baseline of {environment}"):
        return PullRequest(job, environment, job.required_baseline(environment), selection)


def nodes_to_build(manifest: Artifact, selected: list[str]) -> list[str]:
    """What to give dbt build for a selection.

    That adds the model of each unit test, without which dbt does not run it, and leaves out such nodes as
    exposures.
    """
    unit_tests = mapping_at(manifest.document, "unit_tests")
    tested = [unit_tests[test]["depends_on"]["nodes"][0] for test in selected if test in unit_tests]
    return sorted({unique_id for unique_id in selected + tested if unique_id.startswith(BUILDABLE)})
