"""The views that a partial build would drop. dbt drops a relation that it replaces with CASCADE."""

from collections.abc import Collection, Iterator

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.dbt_arguments import SELECT_FLAGS
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import materialization_of, with_descendants
from pg_dbt_state.project import Mapping, dbt_variable, mapping_at

VIEWS = ("view", "materialized_view")
# The name under which a YAML selector's exclusions are handed to the extension.
EXCLUSIONS = "pg_dbt_state_exclusions"


def is_view(node: Mapping) -> bool:
    return node.get("resource_type") == "model" and materialization_of(node) in VIEWS


def is_replaced(node: Mapping, is_full_refresh: bool) -> bool:
    """Whether dbt builds the node under another name, and then drops the relation that was there."""
    if node.get("resource_type") == "seed" or materialization_of(node) in (
        "incremental",
        "materialized_view",
    ):
        own = mapping_at(node, "config").get("full_refresh")
        return is_full_refresh if own is None else bool(own)
    return materialization_of(node) in ("table", "view")


def views_below(manifest: Artifact, selected: Collection[str], refreshed: Collection[str]) -> set[str]:
    """The views outside the selection that go with a relation which it replaces.

    Building them in their place keeps them there for the selected models that read them. A view that goes in
    some other way is seen to be missing afterwards.
    """
    nodes = manifest.nodes
    readers = {
        unique_id: node
        for unique_id, node in nodes.items()
        if is_view(node) or materialization_of(node) == "ephemeral"
    }
    replaced = [key for key in selected if is_replaced(nodes.get(key, {}), is_full_refresh=key in refreshed)]
    reached = with_descendants(readers, replaced)
    return {unique_id for unique_id in reached if unique_id not in selected and is_view(nodes[unique_id])}


def excluded_among(job: Job, baseline: Artifact | None, manifest: Artifact, candidates: set[str]) -> set[str]:
    """Those of the nodes that the build is told to leave out, and does not merely pass over."""
    if not candidates:
        return set()
    excluded = {unique_id for unique_id in candidates if is_type_excluded(job, unique_id.partition(".")[0])}
    selectors = mapping_at(manifest.document, "selectors")
    terms = " ".join(job.arguments.values("--exclude"))
    if definition := selector_in_force(job, selectors):
        exclusions = list(exclusions_in(definition))
        added = {EXCLUSIONS: {"name": EXCLUSIONS, "definition": {"union": exclusions}}}
        manifest = manifest.with_members(selectors=selectors | added)
        terms = f"selector:{EXCLUSIONS}" if exclusions else ""
    if terms:
        excluded |= candidates.intersection(job.select(baseline or manifest, manifest, terms))
    return excluded


def is_type_excluded(job: Job, resource_type: str) -> bool:
    def named(flag: str) -> list[str]:
        given = " ".join(job.arguments.values(f"--{flag}", f"--{flag}s"))
        return (given or dbt_variable(f"{flag}s".replace("-", "_").upper()) or "").split()

    wanted = named("resource-type") or ["all"]
    return resource_type in named("exclude-resource-type") or {resource_type, "all", "default"}.isdisjoint(
        wanted
    )


def selector_in_force(job: Job, selectors: Mapping) -> object:
    """The definition that --selector names, or the default one if no flag selects, or None."""
    if named := job.arguments.values("--selector"):
        return mapping_at(selectors, named[-1]).get("definition")
    if job.arguments.has(*SELECT_FLAGS, "--exclude"):
        return None
    return next((selector["definition"] for selector in selectors.values() if selector.get("default")), None)


def exclusions_in(definition: object) -> Iterator[object]:
    """The members of each "exclude" in a selector's definition, at any depth."""
    if isinstance(definition, list):
        for member in definition:
            yield from exclusions_in(member)
    elif isinstance(definition, dict):
        # dbt 1 writes a list, and dbt 2 one definition.
        excluded = definition.get("exclude") or []
        yield from excluded if isinstance(excluded, list) else [excluded]
        for key in "union", "intersection":
            yield from exclusions_in(definition.get(key))
