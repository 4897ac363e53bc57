"""Compiles for a full refresh the incremental models that refuse one.

Under full_refresh: false, is_incremental() is true whenever the table exists, whatever the flags say.
Only a macro of the project can override that, so dbt compiles a folder of links with one macro more.
"""

import dataclasses
import tempfile
from pathlib import Path

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.dbt import Dbt
from pg_dbt_state.messages import counted, some_of, step, warn
from pg_dbt_state.project import Project, mapping_at

MACRO_FOLDER = "pg_dbt_state_macros"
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
    with step(title), tempfile.TemporaryDirectory() as folder:
        linked = dataclasses.replace(dbt, project=link_project(dbt.project, Path(folder)))
        selection = ["--select", "config.materialized:incremental", "--indirect-selection", "empty"]
        compiled = linked.run("compile", *selection, *arguments)
    fresh = compiled.manifest.nodes if compiled.manifest and not compiled.status else {}
    if not fresh:
        warn(f"going on without the compiled SQL of {some_of(sorted(refusing))}")
    mended = {
        unique_id: node
        | {"compiled_code": fresh.get(unique_id, {}).get("compiled_code"), "compiled": bool(fresh)}
        for unique_id, node in refusing.items()
    }
    return manifest.with_members(nodes=manifest.document["nodes"] | mended)


def link_project(project: Project, folder: Path) -> Project:
    """Fill an empty folder with links to the project and with the overriding macro, and return it."""
    import yaml

    for entry in project.root.iterdir():
        if entry.name != "dbt_project.yml":
            (folder / entry.name).symlink_to(entry.absolute())
    (folder / MACRO_FOLDER).mkdir()
    (folder / MACRO_FOLDER / "override.sql").write_text(OVERRIDE)
    settings = project.settings | {
        "macro-paths": [*project.settings.get("macro-paths", ["macros"]), MACRO_FOLDER],
        "packages-install-path": str(project.packages_folder.absolute()),
    }
    (folder / "dbt_project.yml").write_text(yaml.safe_dump(settings, sort_keys=False))
    return dataclasses.replace(project, project_dir=str(folder), target_path="pg_dbt_state_target")
