"""Compiles for a full refresh the incremental models that refuse one.

Under full_refresh: false, is_incremental() is true whenever the table exists, whatever the flags say.
"""

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.dbt import Dbt
from pg_dbt_state.jobs.overrides import with_macro, writing_to
from pg_dbt_state.messages import counted, some_of, step, warn
from pg_dbt_state.project import mapping_at

OVERRIDE = "{% macro should_full_refresh() %}{{ return(true) }}{% endmacro %}"


def with_full_refreshes(manifest: Artifact, dbt: Dbt, *arguments: str) -> Artifact:
    """The manifest, with the SQL of a full refresh for each compiled model that refuses one.

    The arguments go to dbt compile. If that fails, those models lose their SQL, which would otherwise pass
    for that of the whole table.
    """
    refusing = {
        unique_id: node
        for unique_id, node in manifest.nodes.items()
        if (config := mapping_at(node, "config")).get("materialized") == "incremental"
        if config.get("full_refresh") is False and node.get("compiled_code")
    }
    if not refusing:
        return manifest
    title = f"Compiling {counted(len(refusing), 'model')} with full_refresh: false"
    with step(title), with_macro(dbt, OVERRIDE) as linked:
        selection = ["--select", "config.materialized:incremental", "--indirect-selection", "empty"]
        compiled = writing_to(linked, "pg_dbt_state_target").run("compile", *selection, *arguments)
    fresh = compiled.manifest.nodes if compiled.manifest and not compiled.status else {}
    if not fresh:
        warn(f"going on without the compiled SQL of {some_of(sorted(refusing))}")
    mended = {
        unique_id: node
        | {"compiled_code": fresh.get(unique_id, {}).get("compiled_code"), "compiled": bool(fresh)}
        for unique_id, node in refusing.items()
    }
    return manifest.with_members(nodes=manifest.document["nodes"] | mended)
