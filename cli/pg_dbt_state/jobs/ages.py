"""Finds the tests that failed on data of two ages.

CI builds from today's sources, and reads what it does not build as production's last deploy left it. A
relationships test between two such tables fails on any row that has come since.
"""

from collections.abc import Collection

from pg_dbt_state.artifacts import Artifact, with_status
from pg_dbt_state.jobs.nodes import ancestors_of, materialization_of, parents_of


def mixes_ages(manifest: Artifact, built: Collection[str], test: str) -> bool:
    nodes = manifest.nodes

    def is_computed_now(unique_id: str) -> bool:
        return unique_id in built or materialization_of(nodes.get(unique_id, {})) in ("view", "ephemeral")

    above = ancestors_of(nodes, [test], is_computed_now)
    stored = {
        node for node in above if node.startswith(("model.", "snapshot.")) and not is_computed_now(node)
    }
    # A model with no parent reads a table that is not declared as a source.
    fresh = {
        node
        for node in above - stored
        if node.startswith("source.")
        or (node.startswith(("model.", "snapshot.")) and not parents_of(nodes[node]))
    }
    return bool(stored and fresh)


def needed_for_one_age(manifest: Artifact, built: Collection[str], run_results: Artifact) -> set[str]:
    """If such a test failed: the models and snapshots above what was built. Otherwise nothing."""
    failed = with_status(run_results.results, "fail")
    if not any(mixes_ages(manifest, built, test) for test in failed if test.startswith("test.")):
        return set()
    above = ancestors_of(manifest.nodes, built).difference(built)
    return {node for node in above if node.startswith(("model.", "snapshot."))}
