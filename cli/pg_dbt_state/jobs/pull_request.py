"""A pull request's plan, and the tables of its earlier pushes. README.md has the order of the steps."""

import dataclasses
import uuid
from dataclasses import dataclass, field
from typing import Any

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.dbt import StepFailed
from pg_dbt_state.jobs.dbt_arguments import RESOURCE_TYPE_FLAGS, SELECT_FLAGS
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import BUILDABLE, ancestors_of, materialization_of, parents_of
from pg_dbt_state.jobs.pending import read_pending
from pg_dbt_state.jobs.placement import Placement
from pg_dbt_state.jobs.production import future_schemas, own_renderer, presumed_in_ci, render_as_production
from pg_dbt_state.jobs.refresh import is_owed, record_of, with_owed_marked
from pg_dbt_state.jobs.schemas import empty_schemas, give_up_schemas, survey, write_marks
from pg_dbt_state.messages import CommandError
from pg_dbt_state.progress import step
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

    manifest is what the review takes: the pull request as production, or failing that on CI's target. terms
    are the selector and the exclude for the extension's functions. to_build has the unique_ids that dbt must
    be given for them. The placement has CI's own manifest.
    """

    manifest: Artifact
    terms: dict[str, str | None]
    selected: list[str]
    to_build: list[str]
    placement: Placement

    @property
    def in_ci(self) -> Artifact:
        return self.placement.manifest

    def with_placement(self, **changes: Any) -> "Plan":
        return dataclasses.replace(self, placement=dataclasses.replace(self.placement, **changes))


@dataclass(frozen=True)
class PullRequest:
    """What ci and clean share. run_id tells this run from others in the marks of the schemas."""

    job: Job
    environment: str
    baseline: Artifact
    selection: Selection
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def prepare(self, selector: str) -> Plan:
        """A plan that is safe to build, with no table of an earlier push left.

        selector applies unless the user has given a selection.
        """
        with self.job.dbt.parsing_ahead() as parse:
            if rendered := render_as_production(self.job, self.baseline):
                rendered = self.with_refreshes(rendered)
                plan = self.plan(rendered, rendered, selector)
                if plan.to_build:
                    plan = self.placed(rendered, parse(), plan.terms, plan.selected)
        if not rendered:
            plan = self.prepare_on_own_target(selector)
        elif not plan.to_build:
            guess = presumed_in_ci(self.job, self.baseline, rendered)
            self.drop_leftovers(dataclasses.replace(plan.placement, manifest=guess))
            return plan
        if plan.to_build:
            plan = plan.with_placement(
                future_schemas=future_schemas(self.job, self.baseline, rendered, plan.in_ci)
            )
        plan.placement.refuse_misplaced(plan.to_build)
        if self.drop_leftovers(plan.placement):
            plan = plan.with_placement(schemas=survey(self.job.as_dbt))
        return plan

    def prepare_on_own_target(self, selector: str) -> Plan:
        """A macro that asks the warehouse would see the tables of an earlier push, so those go first."""
        if self.may_have_leftovers():
            parsed = self.job.dbt.parse()
            plan = self.plan(parsed, parsed, ALL_DOWNSTREAM)
            plan.placement.refuse_wrong_target()
            if not plan.placement.misplaced(plan.to_build):
                self.drop_leftovers(plan.placement)
        plan = self.compile_and_plan(selector)
        if self.drop_leftovers(plan.placement):
            plan = self.compile_and_plan(selector)
        return plan

    def with_refreshes(self, manifest: Artifact) -> Artifact:
        """The manifest, with a mark on each node that the deploy will refresh."""
        with self.job.database.extension() as extension:
            record = record_of(self.baseline, read_pending(extension, self.environment).refreshed)
        deployed = manifest.nodes | self.baseline.nodes
        owed = [key for key, node in manifest.nodes.items() if is_owed(node, record, deployed[key])]
        return with_owed_marked(manifest, owed)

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

    def compile_and_plan(self, selector: str) -> Plan:
        """Plan from a compile on CI's target. Raises for a misplaced node."""
        with own_renderer(self.job, self.baseline) as renderer:
            renderer.first_run()
        compiled = self.with_refreshes(renderer.result())
        plan = self.plan(compiled, compiled, selector)
        plan.placement.refuse_misplaced(plan.to_build)
        return plan

    def plan(self, manifest: Artifact, in_ci: Artifact, default_selector: str) -> Plan:
        """Select from the manifest, and look at the schemas. It changes and refuses nothing."""
        terms = self.selection.arguments(default_selector)
        with step("Selecting"):
            selected = list(self.job.select(self.baseline, manifest, **terms))
        return self.placed(manifest, in_ci, terms, selected)

    def placed(
        self, manifest: Artifact, in_ci: Artifact, terms: dict[str, str | None], selected: list[str]
    ) -> Plan:
        with self.job.database.extension() as extension:
            pending = read_pending(extension, self.environment)
        placement = Placement(
            in_ci,
            self.baseline,
            self.job.dbt.target,
            survey(self.job.as_dbt),
            self.job.stores_failures,
            pending.schemas,
        )
        return Plan(manifest, terms, selected, nodes_to_build(manifest, in_ci, selected), placement)

    def clean(self) -> dict[str, str]:
        """Returns what was done to each schema."""
        self.job.dbt.install_packages()
        try:
            parsed = self.job.dbt.parse()
        except StepFailed:
            raise CommandError(
                "dbt cannot parse the project, so its schemas are unknown; clean from main"
            ) from None
        plan = self.plan(parsed, parsed, ALL_DOWNSTREAM)
        plan.placement.refuse_wrong_target()
        if plan.placement.misplaced(plan.to_build):
            # Only the compiled SQL tells whether ci would have built those.
            rendered = render_as_production(self.job, self.baseline)
            plan = self.plan(rendered, parsed, AFFECTED) if rendered else self.compile_and_plan(AFFECTED)
            plan.placement.refuse_misplaced(plan.to_build)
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


def nodes_to_build(manifest: Artifact, in_ci: Artifact, selected: list[str]) -> list[str]:
    """What to give dbt build for a selection from the manifest.

    That adds the model of each unit test, without which dbt does not run it, and the parents that only CI's
    target has. It leaves out what that target disables, and such nodes as exposures.
    """
    nodes = in_ci.nodes | mapping_at(in_ci.document, "unit_tests")
    enabled = {
        node
        for node in selected
        if node in nodes and mapping_at(nodes[node], "config").get("enabled") is not False
    }
    enabled |= {parents_of(nodes[test])[0] for test in enabled if test.startswith("unit_test.")}
    only_in_ci = in_ci.nodes.keys() - manifest.nodes.keys()
    inlined = {key for key, node in in_ci.nodes.items() if materialization_of(node) == "ephemeral"}
    enabled |= only_in_ci & ancestors_of(nodes, enabled, (only_in_ci | inlined).__contains__)
    return sorted(unique_id for unique_id in enabled if unique_id.startswith(BUILDABLE))
