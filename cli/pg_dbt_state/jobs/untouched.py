"""Finds the nodes that need no compile, because all that their Jinja can see is as the baseline has it.

The clock, the environment and the warehouse may have moved, but a node that was not edited goes by the
baseline's SQL in any case.
"""

from collections.abc import Collection

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.nodes import parents_of, with_descendants
from pg_dbt_state.project import Mapping, mapping_at

# The members of a node that a compile fills in. It also adds to the macros in depends_on.
COMPILED_MEMBERS = ("compiled", "compiled_code", "extra_ctes", "extra_ctes_injected", "depends_on")
# These tell when and where dbt ran.
INCIDENTAL_MEMBERS = ("created_at", "root_path", "build_path", "compiled_path")
# In metadata.env: the digests of the vars, the flags and the order of dispatch.
PROJECT_DIGESTS = ("dbt_state.var", "dbt_state.flags")


def renderings_to_keep(baseline: Artifact, parsed: Artifact, doubtful: Collection[str]) -> dict[str, Mapping]:
    """Those of the parsed nodes, each with the baseline's SQL. doubtful has those to compile in any case."""
    if what_all_nodes_see(baseline) != what_all_nodes_see(parsed):
        return {}
    before, after = what_nodes_name(baseline), what_nodes_name(parsed)
    edited = [key for key, node in after.items() if as_parsed(before.get(key, {})) != as_parsed(node)]
    touched = with_descendants(after, edited).union(doubtful)
    return {
        key: node | {name: before[key][name] for name in COMPILED_MEMBERS if name in before[key]}
        for key, node in parsed.nodes.items()
        if key not in touched
    }


def what_nodes_name(manifest: Artifact) -> dict[str, Mapping]:
    return (
        manifest.nodes | mapping_at(manifest.document, "sources") | mapping_at(manifest.document, "metrics")
    )


def what_all_nodes_see(manifest: Artifact) -> list[object]:
    """Any node may reach any macro or var, by a name that it computes."""
    recorded = mapping_at(manifest.metadata, "env")
    return [
        manifest.metadata.get("dbt_version"),
        {key: value for key, value in recorded.items() if key.startswith(PROJECT_DIGESTS)},
        {key: macro.get("macro_sql") for key, macro in mapping_at(manifest.document, "macros").items()},
    ]


def as_parsed(node: Mapping) -> list[object]:
    others = {name: node[name] for name in node.keys() - {*COMPILED_MEMBERS, *INCIDENTAL_MEMBERS}}
    return [others, sorted(parents_of(node))]
