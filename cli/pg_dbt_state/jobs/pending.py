"""The record of what a deploy is about to build. It outlasts a deploy that fails or is killed.

While a node is in it, the baseline that the store gives out has that node marked as unsettled.
"""

import graphlib
import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Database
from pg_dbt_state.extension import Call, Extension, stored
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import makes_object, makes_relation, parents_of, relation_of
from pg_dbt_state.jobs.refresh import Record
from pg_dbt_state.project import Mapping, mapping_at

UNSETTLED_PREFIX = "dbt_state.unsettled."

# By unique_id, a digest of the code that may have written the node's relation. None if that is unknown.
Versions = dict[str, str | None]


@dataclass
class Pending:
    # The nodes that may hold what other code than the baseline's has written.
    nodes: Versions = field(default_factory=dict)
    # The schemas that the deploy builds in, and that the baseline does not name.
    schemas: set[str] = field(default_factory=set)
    # The nodes whose relations it may have dropped. They block nobody, but the next deploy owes them.
    owed: set[str] = field(default_factory=set)
    # The declared refreshes that were settled when it failed.
    refreshed: Record = field(default_factory=dict)

    def add_nodes(self, versions: Versions) -> None:
        for unique_id, version in versions.items():
            self.nodes[unique_id] = version if self.nodes.get(unique_id, version) == version else None


def read_pending(extension: Extension, environment: str) -> Pending:
    record = extension.value(stored(environment, "pending", missing_ok=True)) or {}
    return Pending(
        record.get("nodes", {}),
        set(record.get("schemas", [])),
        set(record.get("owed", [])),
        record.get("refreshed", {}),
    )


@contextmanager
def editing_pending(database: Database, environment: str) -> Iterator[tuple[Pending, Extension]]:
    """Stores the record as the block leaves it, in one transaction with whatever the block saves."""
    with database.extension() as extension:
        lock = "SELECT pg_advisory_xact_lock(hashtext('dbt_state pending'), hashtext(%s))"
        extension.connection.execute(lock, [environment])
        pending = read_pending(extension, environment)
        yield pending, extension
        members = {
            "nodes": pending.nodes,
            "schemas": sorted(pending.schemas),
            "owed": sorted(pending.owed),
            "refreshed": pending.refreshed,
        }
        record = json.dumps({name: value for name, value in members.items() if value})
        extension.value(Call("dbt_state_set_pending", environment=environment, pending=record))


def unsettled_nodes(baseline: Artifact) -> set[str]:
    marks = mapping_at(baseline.metadata, "env")
    return {key.removeprefix(UNSETTLED_PREFIX) for key in marks if key.startswith(UNSETTLED_PREFIX)}


def as_dbt_state(baseline: Artifact) -> Artifact:
    """The baseline for dbt's --state. dbt ignores the marks, so each unsettled node gets other code."""
    unsettled = unsettled_nodes(baseline)
    if not unsettled:
        return baseline
    unknown = {"raw_code": "-- unknown", "checksum": {"name": "sha256", "checksum": "unknown"}}
    return baseline.with_members(
        **{
            collection: {
                unique_id: node | unknown if unique_id in unsettled else node
                for unique_id, node in baseline.document[collection].items()
            }
            for collection in ("nodes", "functions")
            if baseline.document.get(collection)
        }
    )


def versions_to_record(
    job: Job, baseline: Artifact, manifest: Artifact, selected: Collection[str]
) -> Versions:
    """The nodes that building this selection would leave unlike the baseline, if it stopped halfway."""
    nodes = manifest.nodes
    changed = [
        unique_id
        for unique_id in job.select(baseline, manifest, "state:impacted+")
        if unique_id in selected
        and makes_object(nodes.get(unique_id, {}))
        and not unique_id.startswith("test.")
    ]
    if not changed:
        return {}
    versions = code_versions(manifest, unknown=unsettled_nodes(baseline).difference(selected))
    # A model that was renamed, and kept its alias, overwrites the table of the old name.
    written = {relation_of(nodes[unique_id]) for unique_id in changed}
    overwritten = [
        unique_id
        for unique_id, node in baseline.nodes.items()
        if makes_relation(node) and relation_of(node) in written
    ]
    return dict.fromkeys(overwritten) | {unique_id: versions[unique_id] for unique_id in changed}


def code_versions(manifest: Artifact, unknown: Collection[str]) -> Versions:
    """A digest of each node's code, the macros, the vars and all above it. None below an unknown node."""
    nodes: Mapping = manifest.nodes | mapping_at(manifest.document, "sources")
    macros = {
        unique_id: macro.get("macro_sql")
        for unique_id, macro in mapping_at(manifest.document, "macros").items()
    }
    project = digest(
        [
            macros,
            {
                key: value
                for key, value in mapping_at(manifest.metadata, "env").items()
                if key.startswith("dbt_state.")
            },
        ]
    )
    versions: Versions = {}
    for unique_id in graphlib.TopologicalSorter(
        {key: parents_of(node) for key, node in nodes.items()}
    ).static_order():
        node = nodes.get(unique_id, {})
        above = [versions[parent] for parent in sorted(parents_of(node))]
        code = [node.get(key) for key in ("checksum", "raw_code", "config", "relation_name")]
        versions[unique_id] = (
            None if unique_id in unknown or None in above else digest([project, above, code])
        )
    return versions


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
