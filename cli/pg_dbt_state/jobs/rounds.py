"""Divides a build into rounds, so that it can stop where the difference stops.

Each round takes a call of dbt, and runs the project's hooks. So a round also takes some levels of nodes whose
parents may yet come out the same: none in the first two, and then as many as all the rounds before it.
"""

import dataclasses
from collections.abc import Callable, Collection
from graphlib import TopologicalSorter

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.dbt import Outcome, result_for
from pg_dbt_state.jobs.nodes import ancestors_of, makes_relation, materialization_of, parents_of
from pg_dbt_state.project import mapping_at

# Takes unique_ids, and gives the answers of dbt_state_needs. A node with no answer is built.
NeedFinder = Callable[[Collection[str]], dict[str, str]]

TESTS = ("test.", "unit_test.")


class Rounds:
    def __init__(self, manifest: Artifact, unique_ids: Collection[str]) -> None:
        self.nodes = manifest.nodes | mapping_at(manifest.document, "unit_tests")
        self.pending = set(unique_ids)
        self.spared: set[str] = set()
        self.count = 0
        # The nearest ones, also through nodes that are not in the plan, such as ephemeral models.
        self.planned_above = {
            key: ancestors_of(self.nodes, [key], lambda node: node not in self.pending) & self.pending
            for key in self.pending
        }

    def next(self, find_needs: NeedFinder) -> set[str]:
        """The nodes to build now, or none at the end. Each round must be built before the next call."""
        if not self.pending:
            return set()
        needs = self.with_unit_tested(find_needs(self.pending))
        self.spare({key for key in self.pending if needs.get(key) == "none"})
        guesses = self.guesses_above({key for key in self.pending if needs.get(key) == "undecided"})
        allowed = max(2 ** max(self.count - 1, 0) - 1, min(guesses.values(), default=0))
        chosen = {key for key in self.pending if guesses[key] <= allowed}
        self.pending -= chosen
        # dbt would have nothing to do, which is an error under warn_error.
        if all(materialization_of(self.nodes[key]) == "ephemeral" for key in chosen):
            return self.next(find_needs)
        self.count += 1
        return chosen

    def with_unit_tested(self, needs: dict[str, str]) -> dict[str, str]:
        """dbt runs a unit test only when it builds the model."""
        tests = [key for key in self.pending if key.startswith("unit_test.") and needs.get(key) == "build"]
        return needs | {parents_of(self.nodes[test])[0]: "build" for test in tests}

    def spare(self, unneeded: set[str]) -> None:
        """A test waits for its models, and runs with them whatever the analysis says: it costs no round."""
        models = {key for key in unneeded if not key.startswith(TESTS)}
        self.pending -= models
        tests = {key for key in unneeded - models if self.pending.isdisjoint(self.planned_above[key])}
        self.pending -= tests
        self.spared |= models | tests

    def guesses_above(self, undecided: set[str]) -> dict[str, int]:
        """For each pending node, the most undecided relations on one way down to it, with itself."""
        parents = {key: self.planned_above[key] & self.pending for key in self.pending}
        guesses: dict[str, int] = {}
        for key in TopologicalSorter(parents).static_order():
            is_guess = key in undecided and makes_relation(self.nodes[key])
            guesses[key] = max((guesses[parent] for parent in parents[key]), default=0) + is_guess
        return guesses


def joined(earlier: Outcome, last: Outcome) -> Outcome:
    """Two rounds as one run of dbt. The earlier one must have succeeded."""
    if not (earlier.manifest and earlier.run_results and last.manifest and last.run_results):
        return dataclasses.replace(earlier, status=last.status or 2, error_lines=last.error_lines)
    compiled = {
        key: node
        for each in (earlier.manifest, last.manifest)
        for key, node in each.nodes.items()
        if node.get("compiled_code")
    }
    results = {result["unique_id"]: result for each in (earlier, last) for result in each.results}
    return dataclasses.replace(
        last,
        manifest=last.manifest.with_nodes(compiled),
        run_results=last.run_results.with_members(results=list(results.values())),
    )


def with_skipped(outcome: Outcome, unique_ids: Collection[str]) -> Outcome:
    """After a failure, the later rounds are skipped, as dbt skips what lies below one."""
    if not outcome.run_results:
        return outcome
    skipped = [result_for(unique_id, "skipped") for unique_id in sorted(unique_ids)]
    return dataclasses.replace(
        outcome, run_results=outcome.run_results.with_members(results=outcome.results + skipped)
    )
