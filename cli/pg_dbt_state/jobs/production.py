"""Production's target, as the baseline records it, and what it would make of a pull request."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.dbt import Dbt
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import makes_object, schema_of
from pg_dbt_state.jobs.overrides import writing_to
from pg_dbt_state.jobs.placement import schemas_named_by
from pg_dbt_state.jobs.read_only import Persona, read_only
from pg_dbt_state.jobs.rendering import NotParsed, Renderer, is_rendered_as
from pg_dbt_state.jobs.settings import read_settings, recorded_settings
from pg_dbt_state.messages import say, warn
from pg_dbt_state.project import Mapping, mapping_at

# Under the target path. It keeps production's SQL and its partial parse apart from the job's own.
AS_PRODUCTION = "as_production"
TARGET_KEY = "dbt_state.target"
PARTIAL_KEY = "dbt_state.partial_deploys"
# The reasons of state:impacted for which the pull request itself may have moved a node.
NAMING_REASONS = {"relation", "configs", "rendered_configs", "naming_macro", "var", "fqn"}


def with_target(manifest: Artifact, dbt: Dbt) -> Artifact:
    target = {"name": dbt.target.name, "schema": dbt.target.schema, "vars": dbt.project.vars}
    return manifest.with_env({TARGET_KEY: json.dumps(target)})


def recorded_target(baseline: Artifact) -> Mapping | None:
    """None for a baseline from save, or from a deploy of 0.2."""
    recorded = mapping_at(baseline.metadata, "env").get(TARGET_KEY)
    return dict(json.loads(recorded)) if recorded else None


def with_partial_deploy(manifest: Artifact) -> Artifact:
    return manifest.with_env({PARTIAL_KEY: "true"})


def has_had_partial_deploy(baseline: Artifact | None) -> bool:
    """If so, the deploy of a merge may well leave out the nodes that it does not change."""
    return baseline is not None and PARTIAL_KEY in mapping_at(baseline.metadata, "env")


def own_persona(job: Job, manifest: Artifact) -> Persona:
    """The job's own target. The manifest tells which dbt it runs."""
    target = job.dbt.target
    return Persona(target.name, target.schema, job.dbt.project.vars, read_settings(job.as_dbt, manifest))


@contextmanager
def own_renderer(job: Job, baseline: Artifact) -> Iterator[Renderer]:
    """For a baseline that was not rendered as production: the job's own target, deferring to the baseline."""
    with read_only(
        job.dbt, own_persona(job, baseline), schemas_named_by(baseline, job.dbt.target)
    ) as session:
        yield Renderer(session, job.database, defer_to=baseline, favor_state=True)


def render_as_production(job: Job, baseline: Artifact, only_changes: bool = False) -> Artifact | None:
    """The working copy as production would compile it. Raises NotParsed if production could not parse it.

    It is None if the baseline was not rendered so itself, or if the project needs a variable that is not set.
    """
    if not (target := recorded_target(baseline)):
        return None
    persona = Persona(target["name"], target["schema"], target["vars"], recorded_settings(baseline))
    dbt = writing_to(job.dbt, str(job.dbt.project.target_folder.absolute() / AS_PRODUCTION))
    with read_only(dbt, persona, schemas_named_by(baseline, job.dbt.target)) as session:
        if not is_rendered_as(baseline, session.dbt):
            return None
        say(f'    As production: target "{persona.name}", schema "{persona.schema}"')
        # Where a variable names the schemas, only deferral leads a ref to production.
        renderer = Renderer(session, job.database, defer_to=baseline)
        try:
            if only_changes:
                renderer.first_run(selected(job, baseline, renderer.parse(), "state:impacted+"))
            else:
                renderer.first_run_of_changes(baseline)
        except NotParsed as failure:
            if "env_var" not in str(failure) and "Env var" not in str(failure):
                raise
            warn(
                "as production the project needs a variable that is not set here, so each branch is unchecked"
            )
            return None
        if renderer.conditions.nodes_with("earlier_run"):
            # Any other node runs what the baseline has, unless it reads the project itself.
            changed = selected(job, baseline, renderer.result_as_production(), "state:impacted")
            renderer.later_run(
                {*changed, *([] if only_changes else renderer.conditions.nodes_with("properties"))}
            )
        return renderer.result_as_production()


def selected(job: Job, baseline: Artifact, manifest: Artifact, selector: str) -> list[str]:
    """The nodes with code that the selector takes."""
    return [node for node in job.select(baseline, manifest, selector) if node in manifest.nodes]


def presumed_in_ci(job: Job, baseline: Artifact, rendered: Artifact) -> Artifact:
    """Production's rendering with CI's schema in each name, as dbt's own naming would give it.

    It spares a parse that would only find an earlier push's tables. Those that it misses stay until the next
    build or clean, as do all if CI's own --vars may decide whose they are.
    """
    prefix = str((recorded_target(baseline) or {})["schema"])
    if job.dbt.project.vars:
        return rendered.with_members(nodes={}, functions={})
    return rendered.with_nodes(
        {
            key: node
            | {"schema": f"{job.dbt.target.schema}{schema.removeprefix(prefix)}", "relation_name": None}
            for key, node in rendered.nodes.items()
            if (schema := str(node.get("schema"))).startswith(prefix)
        }
    )


def future_schemas(job: Job, baseline: Artifact, answer: Artifact | None, in_ci: Artifact) -> set[str]:
    """The schemas that production would build in, once the pull request is merged.

    answer is dbt's, from render_as_production. It still names CI's own schemas where an environment variable
    decides them, and so does in_ci, which stands in for it. Those are known by their words.
    """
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
    impacted = job.select(baseline, manifest, "state:impacted")
    renamed = {key for key, reasons in impacted.items() if NAMING_REASONS.intersection(reasons)}
    own = words_of(job.dbt.target.schema)
    return [
        (after - before) or after
        for unique_id, (before, after) in moves.items()
        if unique_id not in renamed or own <= after - before
    ]


def words_of(schema: str) -> set[str]:
    return set(schema.lower().split("_"))
