"""Builds a pull request's plan on CI's own target."""

import dataclasses
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.ages import needed_for_one_age
from pg_dbt_state.jobs.dbt import Dbt, Outcome, select_exactly, state_folder
from pg_dbt_state.jobs.detach import detach_from_production
from pg_dbt_state.jobs.foreign_keys import without_foreign_keys
from pg_dbt_state.jobs.inventory import read_relations
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import relation_of
from pg_dbt_state.jobs.pull_request import Plan, PullRequest
from pg_dbt_state.jobs.refresh import refreshing
from pg_dbt_state.jobs.rendering import Conditions, read_conditions
from pg_dbt_state.jobs.rounds import NeedFinder, Rounds, joined, with_skipped
from pg_dbt_state.jobs.schemas import Mark, MarkChanged, empty_schemas, write_marks
from pg_dbt_state.messages import CommandError, counted, say, warn
from pg_dbt_state.progress import step
from pg_dbt_state.project import Mapping

# The members of a node that say where its relation is.
LOCATION_KEYS = ("database", "schema", "alias", "relation_name")


@dataclass
class CiBuild:
    """Call first_run, and later build_again, both within own_schemas."""

    pull_request: PullRequest
    plan: Plan
    marks: dict[str, Mark] = dataclasses.field(default_factory=dict)
    # What first_run gave dbt, and those of them that had no relation just before.
    built: list[str] = dataclasses.field(default_factory=list)
    absent: list[str] = dataclasses.field(default_factory=list)
    # The nodes of the plan that it found to need no build.
    spared: set[str] = dataclasses.field(default_factory=set)
    # All its rounds so far, and the nodes as they compiled them.
    outcome: Outcome | None = None
    compiled: dict[str, Mapping] = dataclasses.field(default_factory=dict)

    @property
    def job(self) -> Job:
        return self.pull_request.job

    @contextmanager
    def own_schemas(self) -> Iterator[None]:
        """Create and mark the schemas for the block. Raises if another job takes one meanwhile."""
        placement = self.plan.placement
        self.claim(placement.schemas_for(self.plan.to_build) | placement.schemas_for_hooks())
        try:
            yield
        finally:
            self.detach()

    def claim(self, schemas: set[str]) -> None:
        placement = self.plan.placement
        wanted = placement.marks_for(schemas, self.pull_request.run_id)
        new = {name: mark for name, mark in wanted.items() if name not in self.marks}
        self.marks |= write_marks(self.job.as_dbt, new, placement.schemas)

    def detach(self) -> None:
        try:
            detach_from_production(self.job.as_dbt, self.marks)
        except MarkChanged:
            raise
        except CommandError as error:
            warn(f"CI's relations may depend on production's until clean drops them: {error}")

    def first_run(self, find_needs: NeedFinder | None) -> Outcome:
        """Build from nothing: in rounds if there is a way to ask what needs a build, and otherwise all.

        If a test fails on data of two ages, it starts over with all that lies above.
        """
        outcome = self.build_in_rounds(find_needs) if find_needs else self.add_round(self.plan.to_build)
        if not outcome.run_results:
            return outcome
        above = needed_for_one_age(self.plan.in_ci, self.built, outcome.run_results)
        above.difference_update(*self.plan.placement.misplaced(above).values())
        if not above:
            return outcome
        say("    A test failed that reads both today's data and production's older tables")
        return self.start_over(above)

    def start_over(self, more: Collection[str] = ()) -> Outcome:
        """Drop what was built, and build all of the plan and these nodes at once."""
        empty_schemas(self.job.as_dbt, self.marks)
        self.claim(self.plan.placement.schemas_for(more))
        self.built, self.absent, self.outcome, self.spared = [], [], None, set()
        return self.add_round({*self.plan.to_build, *more})

    def build_in_rounds(self, find_needs: NeedFinder) -> Outcome:
        rounds = Rounds(self.plan.in_ci, self.plan.to_build)
        while unique_ids := rounds.next(find_needs):
            if (outcome := self.add_round(unique_ids)).status or not outcome.run_results:
                return self.keep(with_skipped(outcome, rounds.pending))
        self.spared = rounds.spared
        if self.spared:
            say(f"    Leaving out {counted(len(self.spared), 'node')} below what came out the same")
        return self.outcome or self.add_round(self.plan.to_build)

    def add_round(self, unique_ids: Collection[str]) -> Outcome:
        """Build these too. Returns all rounds as if they were one run."""
        # A relation may have come since the schemas were emptied.
        relations, placed = read_relations(self.job.as_dbt), self.plan.placement.placed_nodes
        self.absent += [
            node for node in unique_ids if node in placed and relation_of(placed[node]) not in relations
        ]
        defer_to = self.as_first_run_left_it() if self.built else self.pull_request.baseline
        self.built = sorted({*self.built, *unique_ids})
        with step(f"Building {counted(len(unique_ids), 'node')}"):
            outcome = self.build(self.job.dbt, unique_ids, defer_to, self.job.arguments.words())
        if outcome.manifest:
            self.compiled |= {
                key: node
                for key, node in self.conditions.with_clock_marked(outcome).items()
                if node.get("compiled_code") and (key in unique_ids or key not in self.built)
            }
        return self.keep(joined(self.outcome, outcome)) if self.outcome else self.keep(outcome)

    def keep(self, outcome: Outcome) -> Outcome:
        """Also in the target path, for such commands as impact and dbt retry."""
        for artifact in filter(None, [outcome.manifest, outcome.run_results]):
            Path(artifact.name).write_bytes(artifact.contents)
        self.outcome = outcome
        return outcome

    @cached_property
    def conditions(self) -> Conditions:
        return read_conditions(self.job.database, self.plan.in_ci)

    def build(
        self, dbt: Dbt, unique_ids: Collection[str], defer_to: Artifact, arguments: list[str]
    ) -> Outcome:
        with (
            state_folder(defer_to) as state,
            without_foreign_keys(dbt, self.plan.in_ci, self.built) as linked,
        ):
            return linked.run(
                "build", *select_exactly(unique_ids, state), "--defer", "--favor-state", *arguments
            )

    def build_again(self, unique_ids: Collection[str], refreshed: Collection[str]) -> Outcome:
        """Run some of the built nodes over whatever has their names now. Only the refreshed start anew."""
        arguments = self.job.arguments.without("--full-refresh", "-f", "--fail-fast", "-x").words()
        with refreshing(self.job.dbt, self.plan.in_ci, refreshed) as dbt:
            return self.build(dbt, unique_ids, self.as_first_run_left_it(), arguments)

    def as_first_run_left_it(self) -> Artifact:
        """The --state for a later run: a manifest with the built nodes in CI, and the rest in prod.

        dbt 2 defers only under --favor-state, and with the baseline as its state that would send even the
        parents that were just built to prod.
        """
        in_ci, built = self.plan.in_ci.nodes, set(self.built)
        return self.plan.in_ci.with_nodes(
            {
                unique_id: in_ci[unique_id] | {key: in_prod[key] for key in LOCATION_KEYS if key in in_prod}
                for unique_id, in_prod in self.pull_request.baseline.nodes.items()
                if unique_id in in_ci and unique_id not in built
            }
        )
