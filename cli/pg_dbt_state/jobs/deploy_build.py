"""A deploy's dbt build: what it will take, and what it has replaced and dropped."""

import dataclasses
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from pg_dbt_state.artifacts import Artifact, with_status
from pg_dbt_state.jobs.dbt import Dbt, Outcome, StepFailed, select_exactly
from pg_dbt_state.jobs.dbt_arguments import RESOURCE_TYPE_FLAGS, SELECT_FLAGS
from pg_dbt_state.jobs.inventory import Inventory, take_inventory
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import (
    BUILDABLE,
    is_microbatch,
    makes_object,
    makes_relation,
    materialization_of,
    schema_of,
)
from pg_dbt_state.jobs.pending import read_pending
from pg_dbt_state.jobs.refresh import (
    Record,
    is_owed,
    record_of,
    refreshing,
    require_exact_refresh,
    with_texts_of,
)
from pg_dbt_state.jobs.views import excluded_among, is_view, views_below
from pg_dbt_state.messages import counted, say, some_of, warn
from pg_dbt_state.progress import step
from pg_dbt_state.project import Mapping, dbt_variable, mapping_at

# Those that dbt ls reads as dbt build does. Its --models means something else.
NARROWING_FLAGS = ("--exclude", "--selector", "--indirect-selection", "--state", *RESOURCE_TYPE_FLAGS)


@dataclass
class DeployBuild:
    """Call run once. The other methods then say what came of it, even if it raised."""

    job: Job
    previous: Artifact | None
    # The --state that deploy adds to the user's arguments, if any.
    state: list[str]
    # From dbt ls, so with no compiled SQL.
    manifest: Artifact
    # What dbt will build, the added views included.
    selected: set[str]
    added_views: set[str]
    # The refreshes that were settled before, and the selected nodes that are owed one.
    record: Record
    to_refresh: set[str]
    # The nodes that have a relation now, or had one until an earlier deploy dropped it.
    expected: set[str]
    before: Inventory
    after: Inventory
    # dbt's result for each node, by unique_id.
    results: dict[str, Mapping] = field(default_factory=dict)

    @property
    def schemas(self) -> set[str]:
        return {
            schema_of(node)
            for node in self.manifest.nodes.values()
            if makes_object(node, self.job.stores_failures)
        }

    def run(self) -> Artifact:
        """Returns the results of the main build. Raises StepFailed if dbt fails, or a relation stays lost."""
        try:
            with refreshing(self.job.dbt, self.manifest, self.to_refresh) as dbt:
                if self.to_refresh:
                    require_exact_refresh(dbt, self.manifest, self.to_refresh)
                with step("Building"):
                    built = self.build(dbt, self.selected if self.added_views or self.to_refresh else None)
                built = self.go_on_after_lost_views(dbt, built)
            if built.status or not built.run_results:
                raise StepFailed(f"dbt build exited with {built.status}")
            if views := {view for view in self.needed() if is_view(self.manifest.nodes[view])}:
                with (
                    step(f"Building {counted(len(views), 'view')} that the build dropped"),
                    self.job.dbt.keeping_artifacts(),
                ):
                    if self.build(self.job.dbt, views).status:
                        raise StepFailed(f"dbt could not build the missing {some_of(sorted(views))} again")
        finally:
            if gone := sorted(self.before.objects - self.after.objects):
                warn(f"these have gone missing during the build: {some_of(gone, limit=20)}")
        if missing := sorted(self.needed()):
            raise StepFailed(
                f"the relation of {some_of(missing)} has gone missing; select it too, or exclude it"
            )
        return built.run_results

    def go_on_after_lost_views(self, dbt: Dbt, outcome: Outcome) -> Outcome:
        """The outcome, with that of further builds where dbt has only stumbled over its own cache.

        When a materialized view takes the place of a relation, dbt does not notice that the views on that
        have gone, and fails on each. A new start of dbt builds them.
        """
        retried: set[str] = set()
        nodes = self.manifest.nodes
        while (
            outcome.run_results
            and (failed := self.job.failed_in(outcome))
            and failed <= self.lost() - retried
        ):
            has_cause = any(
                materialization_of(node) == "materialized_view"
                and self.before.oid_of(node) not in (None, self.after.oid_of(node))
                for node in nodes.values()
            )
            if not has_cause or not all(is_view(nodes[unique_id]) for unique_id in failed):
                break
            retried |= failed
            with step(f"Going on from {some_of(sorted(failed))}, which went with a replaced relation"):
                status = self.build(
                    dbt, failed | (with_status(outcome.results, "skipped") & self.selected)
                ).status
            results = outcome.run_results.with_members(results=list(self.results.values()))
            outcome = dataclasses.replace(outcome, status=status, run_results=results)
        return outcome

    def build(self, dbt: Dbt, unique_ids: set[str] | None) -> Outcome:
        """Build just these nodes, or for None what the user's arguments select."""
        with tempfile.TemporaryDirectory() as folder:
            if unique_ids is None:
                flags = [*self.job.arguments.words(), *self.state]
            else:
                flags = [*self.flags_that_do_not_select(), *select_exactly(sorted(unique_ids), Path(folder))]
            outcome = dbt.run("build", *flags, steerable=True)
        self.results |= {result["unique_id"]: result for result in outcome.results}
        self.after = take_inventory(self.job.as_dbt)
        return outcome

    def flags_that_do_not_select(self) -> list[str]:
        """select_exactly takes --state for itself, so the one to defer to gets the flag of its own."""
        arguments = self.job.arguments
        flags = arguments.without(*SELECT_FLAGS, *NARROWING_FLAGS).words()
        state = [*arguments.values("--state"), *self.state[1:], dbt_variable("STATE")][0]
        if state and not arguments.has("--defer-state") and not dbt_variable("DEFER_STATE"):
            flags += ["--defer-state", state]
        return flags

    def lost(self) -> set[str]:
        """The expected nodes that have no relation."""
        return {
            unique_id
            for unique_id in self.expected
            if self.after.oid_of(self.manifest.nodes[unique_id]) is None
        }

    def needed(self) -> set[str]:
        """Those of them that the user has not excluded."""
        return self.lost() - excluded_among(self.job, self.previous, self.manifest, self.lost())

    def built(self) -> set[str]:
        """After a success, the nodes that dbt has run. dbt 2 does not list microbatch models."""
        unlisted = {
            node
            for node in self.selected
            if not self.manifest.is_from_dbt_1 and is_microbatch(self.manifest.nodes.get(node, {}))
        }
        return set(self.results) | unlisted

    def record_after(self, has_succeeded: bool) -> Record:
        """The record of refreshes. A node's is settled once it has built, whatever failed after that."""
        built = self.built() if has_succeeded else with_status(self.results.values(), "success")
        # With no baseline, nothing is known of what the relations have been through.
        settled = built if self.previous else self.manifest.nodes
        return with_texts_of(self.record, [self.manifest.nodes.get(node, {}) for node in settled])

    def made_from_nothing(self, unique_id: str) -> bool:
        """Whether nothing is left of earlier runs, in a node that was built."""
        node = self.manifest.nodes[unique_id]
        return node["resource_type"] in ("seed", "function") or self.after.oid_of(node) != self.before.oid_of(
            node
        )

    def untouched(self) -> set[str]:
        """After a failure, the nodes that are known to be as they were."""
        return {
            unique_id
            for unique_id, result in self.results.items()
            if (node := self.manifest.nodes.get(unique_id))
            if self.after.oid_of(node) == self.before.oid_of(node) and wrote_nothing(node, result)
        }


def wrote_nothing(node: Mapping, result: Mapping) -> bool:
    """Whether dbt never began the node, or it failed in the one transaction that it takes."""
    status, config = str(result.get("status")).lower(), mapping_at(node, "config")
    if status == "skipped":
        # --fail-fast says so, with a message, also of a node that was under way.
        return not result.get("message")
    takes_one_transaction = materialization_of(node) in ("table", "view", "incremental", "snapshot") and not (
        is_microbatch(node) or config.get("pre-hook") or config.get("post-hook")
    )
    return status == "error" and takes_one_transaction


def plan_build(job: Job, environment: str, previous: Artifact | None, state: list[str]) -> DeployBuild:
    """Ask dbt what it would build, and add the views that this would drop. It changes nothing."""
    terms = job.arguments.values(*SELECT_FLAGS)
    with step("Selecting"):
        listing = job.dbt.list_nodes(
            *(["--select", *terms] if terms else []), *job.arguments.only(*NARROWING_FLAGS).words(), *state
        )
    manifest = listing.manifest
    if not manifest:
        raise StepFailed(f"dbt ls exited with {listing.status}.\n{listing.first_error}".strip())
    # A project can make an error of the warning that only dbt ls has for an empty selection.
    # Then any node may be built, for all that is known.
    selected = {
        node for node in (manifest.nodes if listing.status else listing.listed) if node.startswith(BUILDABLE)
    }

    with job.database.extension() as extension:
        pending = read_pending(extension, environment)
    before = take_inventory(job.as_dbt)
    nodes = {unique_id: node for unique_id, node in manifest.nodes.items() if makes_relation(node)}
    existing = {unique_id for unique_id, node in nodes.items() if before.oid_of(node)}
    owed = pending.owed.intersection(nodes) - existing
    record = record_of(previous, pending.refreshed) if previous else {}
    to_refresh = {key for key in existing & selected if previous and is_owed(nodes[key], record, nodes[key])}
    if to_refresh:
        say(f"    Refreshing {some_of(sorted(to_refresh))}, as declared")

    is_full_refresh = job.arguments.is_on("--full-refresh") or job.arguments.has("-f")
    views = views_below(manifest, selected, selected if is_full_refresh else to_refresh) & existing
    views |= {unique_id for unique_id in owed - selected if is_view(nodes[unique_id])}
    views -= excluded_among(job, previous, manifest, views)
    if views:
        say(f"    Adding {counted(len(views), 'view')} that would be missing: {some_of(sorted(views))}")
    return DeployBuild(
        job,
        previous,
        state,
        manifest,
        selected | views,
        views,
        record,
        to_refresh,
        existing | owed,
        before,
        after=before,
    )
