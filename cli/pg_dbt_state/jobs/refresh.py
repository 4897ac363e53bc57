"""The refreshes that models and seeds declare, in meta.dbt_state.refresh.

A refresh is owed while the environment has never recorded that text for that relation.
"""

import copy
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.dbt import Dbt, StepFailed
from pg_dbt_state.jobs.nodes import makes_relation, materialization_of, relation_of
from pg_dbt_state.jobs.overrides import with_project_file
from pg_dbt_state.messages import some_of
from pg_dbt_state.project import Mapping, mapping_at

RECORD_KEY = "dbt_state.refreshed"
OWED_PREFIX = "dbt_state.refresh."

# By schema.name, the texts that are settled.
Record = dict[str, list[str]]


def full_refresh_config(node: Mapping) -> bool | None:
    value = mapping_at(node, "config").get("full_refresh")
    return None if value is None else bool(value)


def may_be_refreshed(node: Mapping) -> bool:
    """A table or a view is built from nothing in any case."""
    return (
        node.get("resource_type") in ("model", "seed")
        and materialization_of(node) not in ("table", "view", "ephemeral")
        and full_refresh_config(node) is not False
    )


def declared_text(node: Mapping) -> str | None:
    meta = mapping_at(mapping_at(node, "config"), "meta") or mapping_at(node, "meta")
    text = mapping_at(meta, "dbt_state").get("refresh")
    return None if text is None or not makes_relation(node) else str(text)


def key_of(node: Mapping) -> str:
    return ".".join(relation_of(node))


def with_texts_of(record: Record, nodes: Collection[Mapping]) -> Record:
    declared = {key_of(node): [text] for node in nodes if (text := declared_text(node)) is not None}
    return merged(record, declared)


def merged(one: Record, other: Record) -> Record:
    return {key: sorted({*one.get(key, []), *other.get(key, [])}) for key in one | other}


def record_of(baseline: Artifact, paid_since: Record) -> Record:
    """A baseline from save has no record, and stands for the texts that it declares."""
    stored = mapping_at(baseline.metadata, "env").get(RECORD_KEY)
    return merged(json.loads(stored) if stored else with_texts_of({}, baseline.nodes.values()), paid_since)


def with_record(manifest: Artifact, record: Record) -> Artifact:
    return manifest.with_env({RECORD_KEY: json.dumps(record, sort_keys=True)})


def is_owed(node: Mapping, record: Record, in_production: Mapping) -> bool:
    """in_production is a version of the node that names production's relation."""
    text = declared_text(node)
    return text is not None and may_be_refreshed(node) and text not in record.get(key_of(in_production), [])


def with_owed_marked(manifest: Artifact, unique_ids: Collection[str]) -> Artifact:
    """For the extension, which then selects these nodes and reports what the refresh loses."""
    return manifest.with_env({OWED_PREFIX + unique_id: "owed" for unique_id in unique_ids})


def marked_as_owed(manifest: Artifact) -> set[str]:
    marks = mapping_at(manifest.metadata, "env")
    return {key.removeprefix(OWED_PREFIX) for key in marks if key.startswith(OWED_PREFIX)}


@contextmanager
def refreshing(dbt: Dbt, manifest: Artifact, unique_ids: Collection[str]) -> Iterator[Dbt]:
    """The same dbt, for the project with full_refresh: true on just these nodes.

    Unlike the flag, that config spares the other nodes of a build. Unlike an override of should_full_refresh,
    it holds for microbatch models too.
    """
    if not unique_ids:
        yield dbt
        return
    settings = copy.deepcopy(dbt.project.settings)
    paths = [config_path(manifest.nodes[unique_id]) for unique_id in unique_ids]
    for unique_id, node in manifest.nodes.items():
        # The path of a model is also that of a folder which has its name.
        if makes_relation(node) and any(config_path(node)[: len(path)] == path for path in paths):
            set_full_refresh(
                settings, config_path(node), unique_id in unique_ids or full_refresh_config(node)
            )
    with with_project_file(dbt, settings) as linked:
        yield linked


def config_path(node: Mapping) -> list[str]:
    return [f"{node['resource_type']}s", *node["fqn"]]


def set_full_refresh(settings: Mapping, path: list[str], value: bool | None) -> None:
    level = settings
    for name in path:
        level[name] = mapping_at(level, name)
        level = level[name]
    level.pop("full_refresh", None)
    level["+full_refresh"] = value


def require_exact_refresh(dbt: Dbt, manifest: Artifact, unique_ids: Collection[str]) -> None:
    """Takes the dbt of refreshing. A node that it refreshed by mistake would lose its history."""
    wrong = [
        unique_id
        for unique_id, node in dbt.parse().nodes.items()
        if makes_relation(node)
        and full_refresh_config(node)
        != (unique_id in unique_ids or full_refresh_config(manifest.nodes.get(unique_id, {})))
    ]
    if wrong:
        raise StepFailed(
            f"the declared refresh cannot be given to dbt without mistaking {some_of(sorted(wrong))}; "
            "remove full_refresh from that config, or rename the folder that has a model's name"
        )
