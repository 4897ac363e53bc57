"""Builds an environment, and stores its baseline."""

import tempfile
from pathlib import Path

from pg_dbt_state.artifacts import Artifact, read_if_there
from pg_dbt_state.builds import why_failed
from pg_dbt_state.database import Call
from pg_dbt_state.jobs.dbt import StepFailed
from pg_dbt_state.jobs.full_refresh import with_full_refreshes
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.placement import makes_object, schema_of
from pg_dbt_state.jobs.schemas import remove_marks, survey
from pg_dbt_state.messages import CommandError, some_of, step, warn
from pg_dbt_state.project import dbt_variable

SELECTING_FLAGS = ("--select", "-s", "--models", "--model", "-m", "--exclude", "--selector")
DEFERRING_FLAGS = ("--defer", "--state", "--defer-state", "--favor-state")


def deploy(job: Job, environment: str, force: bool) -> list[tuple[str, int]]:
    """Returns each stored file with its id. Raises StepFailed, and stores nothing, unless all was built."""
    if job.arguments.is_on("--empty") or job.arguments.has("--sample") or dbt_variable("SAMPLE"):
        raise CommandError("a build with --empty or --sample leaves out rows, so it cannot be a baseline")
    previous = job.stored_baseline(environment)
    job.dbt.install_packages()

    with tempfile.TemporaryDirectory() as folder:
        state = state_flags(job, previous, Path(folder))
        with step("Building"):
            built = job.dbt.run("build", *job.arguments.words(), *state, steerable=True)
        if built.manifest:
            take_over_schemas(job, built.manifest)
        if built.status or not built.manifest or not built.run_results:
            raise StepFailed(f"dbt build exited with {built.status}")
        with job.database.extension() as extension:
            if reason := why_failed(extension, built.run_results):
                raise StepFailed(reason)
        if previous and not force:
            refuse_other_schemas(job, previous, built.manifest)
            refuse_unbuilt_changes(job, previous, built.manifest, built.run_results)

        # The baseline needs the SQL of every whole table. The build compiled only the nodes that it
        # selected, and for an incremental model only the SQL that adds rows.
        deferral = (
            [*job.arguments.only(*DEFERRING_FLAGS).words(), *state] if job.arguments.has("--defer") else []
        )
        with job.dbt.keeping_artifacts():
            manifest = job.dbt.compile(*deferral) or job.dbt.parse()
        manifest = with_full_refreshes(manifest, job.dbt, *deferral)

    # The manifest and the build's results belong together, though two calls of dbt wrote them.
    manifest = manifest.with_metadata(invocation_id=built.run_results.metadata.get("invocation_id"))
    artifacts = manifest, built.run_results, read_if_there(job.dbt.project.target_folder / "sources.json")
    with step("Storing the baseline"), job.database.extension() as extension:
        return [
            (
                artifact.name,
                extension.value(Call("dbt_state_save", environment=environment, artifact=artifact)),
            )
            for artifact in filter(None, artifacts)
        ]


def state_flags(job: Job, previous: Artifact | None, folder: Path) -> list[str]:
    """The --state for a build that may compare with the baseline, which is written into the folder.

    There is none if the build has a state of its own.
    """
    is_slim = job.arguments.has("--defer", "--selector") or "state:" in " ".join(
        job.arguments.values(*SELECTING_FLAGS)
    )
    if not previous or not is_slim or job.arguments.has("--state") or dbt_variable("STATE"):
        return []
    (folder / "manifest.json").write_bytes(previous.contents)
    return ["--state", str(folder)]


def take_over_schemas(job: Job, manifest: Artifact) -> None:
    """Remove ci's mark from the schemas that a deploy builds in, so that ci never empties them again."""
    used = {schema_of(node) for node in manifest.nodes.values() if makes_object(node)}
    marked = {name: schema for name, schema in survey(job.as_dbt).items() if schema.mark and name in used}
    remove_marks(job.as_dbt, [name for name, schema in marked.items() if schema.is_owned])
    if others := [name for name, schema in marked.items() if not schema.is_owned]:
        warn(f"pg_dbt_state ci has marked {some_of(others)} as its own; remove the comment from each schema")


def refuse_other_schemas(job: Job, previous: Artifact, manifest: Artifact) -> None:
    """Raise StepFailed if every model has changed its schema.

    With --target forgotten, every later pull request would be compared with someone's own schema.
    """
    shared = [node for node in previous.nodes.keys() & manifest.nodes.keys() if node.startswith("model.")]
    moved = [node for node in shared if schema_of(previous.nodes[node]) != schema_of(manifest.nodes[node])]
    if shared and moved == shared:
        raise StepFailed(
            f'target "{job.dbt.target.name}" builds every model in another schema than the baseline has; '
            "pass the right --target, or --force if they have moved"
        )


def refuse_unbuilt_changes(job: Job, previous: Artifact, manifest: Artifact, run: Artifact) -> None:
    """Raise StepFailed if the run passed over a modified node, which would look deployed from then on.

    A node that a change only reaches, as through a var, gets a warning.
    """
    with job.database.extension() as extension:
        ran = set(extension.rows(Call("dbt_state_run_results", run_results=run)).column("unique_id"))
        # dbt 2 builds microbatch models without listing them.
        is_dbt_1 = str(run.metadata.get("dbt_version")).startswith("1.")
        passed_over = {
            unique_id
            for unique_id, node in manifest.nodes.items()
            if unique_id not in ran and makes_object(node) and node["resource_type"] != "test"
            if is_dbt_1 or node["config"].get("incremental_strategy") != "microbatch"
        }
        if not passed_over:
            return

        def unbuilt(selector: str) -> list[str]:
            call = Call(
                "dbt_state_select", prod=previous, pr=manifest, selector=selector, on_breaking_change="warn"
            )
            return sorted(passed_over.intersection(extension.rows(call).column("unique_id")))

        if modified := unbuilt("state:modified"):
            raise StepFailed(
                f"the build passed over {some_of(modified)}, changed since the last baseline; "
                "select those too, or pass --force"
            )
        if impacted := unbuilt("state:impacted"):
            warn(f"the build passed over {some_of(impacted)}, which a change reaches; rebuild those soon")
