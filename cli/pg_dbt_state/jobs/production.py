"""Production's target, as the baseline records it, and the schemas that it would use for a pull request."""

import dataclasses
import json
import tempfile
from pathlib import Path

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Call
from pg_dbt_state.jobs.dbt import Dbt
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import makes_object, schema_of
from pg_dbt_state.jobs.overrides import writing_to
from pg_dbt_state.messages import step, warn
from pg_dbt_state.project import Mapping, mapping_at, read_yaml

TARGET_KEY = "dbt_state.target"
# The reasons of state:impacted for which the pull request itself may have moved a node.
NAMING_REASONS = {"relation", "configs", "rendered_configs", "naming_macro", "var", "fqn"}


def with_target(manifest: Artifact, dbt: Dbt) -> Artifact:
    target = {"name": dbt.target.name, "schema": dbt.target.schema, "vars": dbt.project.vars}
    return manifest.with_env({TARGET_KEY: json.dumps(target)})


def recorded_target(baseline: Artifact) -> Mapping | None:
    """None for a baseline from save, or from a deploy of 0.2."""
    recorded = mapping_at(baseline.metadata, "env").get(TARGET_KEY)
    return dict(json.loads(recorded)) if recorded else None


def parse_as_production(dbt: Dbt, target: Mapping) -> Artifact | None:
    """The project as dbt parses it with production's target name, schema and vars. None if that fails."""
    profiles = read_yaml(dbt.target.profiles_dir / "profiles.yml")
    profile = profiles[str(dbt.project.profile_name)]
    # Parsing makes no connection, so no password need be written down.
    output = {key: value for key, value in profile["outputs"][dbt.target.name].items() if key != "pass"}
    output |= {"password": "", "schema": target["schema"]}
    with step("Parsing as production"), tempfile.TemporaryDirectory() as folder:
        only_production = {dbt.project.profile_name: {"outputs": {target["name"]: output}}}
        Path(folder, "profiles.yml").write_text(
            json.dumps(only_production, ensure_ascii=False, default=str), "utf-8"
        )
        production = dataclasses.replace(
            dbt,
            project=dataclasses.replace(dbt.project, vars=target["vars"]),
            target=dataclasses.replace(dbt.target, name=target["name"], profiles_dir=Path(folder)),
        )
        parsed = writing_to(production, folder).run("parse")
    if parsed.status or not parsed.manifest:
        warn("dbt cannot parse the project as production, so its schemas are known only by their names")
        return None
    return parsed.manifest


def future_schemas(job: Job, baseline: Artifact, in_ci: Artifact) -> set[str]:
    """The schemas that production would build in, once the pull request that has this manifest is merged.

    dbt is asked if the baseline allows. Its answer still names CI's own schemas where an environment variable
    decides them, and so does in_ci, which stands in for the answer. Those are known by their words.
    """
    target = recorded_target(baseline)
    answer = parse_as_production(job.dbt, target) if target else None
    manifest = answer or in_ci
    signs = signs_of_ci(job, baseline, manifest) + ([] if answer else [words_of(job.dbt.target.schema)])
    schemas = {schema_of(node) for node in manifest.nodes.values() if makes_object(node, job.stores_failures)}
    return {name for name in schemas if not any(sign <= words_of(name) for sign in signs)}


def signs_of_ci(job: Job, baseline: Artifact, manifest: Artifact) -> list[set[str]]:
    """The words that only CI puts in a schema's name: pr and 7, if a model of marts is in pr_7_marts."""
    moves = {
        unique_id: (words_of(schema_of(before)), words_of(schema_of(node)))
        for unique_id, node in manifest.nodes.items()
        if makes_object(node)
        and (before := baseline.nodes.get(unique_id))
        and schema_of(before) != schema_of(node)
    }
    if not moves:
        return []
    call = Call(
        "dbt_state_select", prod=baseline, pr=manifest, selector="state:impacted", on_breaking_change="warn"
    )
    renamed = {
        row["unique_id"] for row in job.database.rows(call) if NAMING_REASONS.intersection(row["reasons"])
    }
    own = words_of(job.dbt.target.schema)
    return [
        (after - before) or after
        for unique_id, (before, after) in moves.items()
        if unique_id not in renamed or own <= after - before
    ]


def words_of(schema: str) -> set[str]:
    return set(schema.lower().split("_"))
