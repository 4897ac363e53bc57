"""Builds an environment, and stores its baseline. README.md has the order of the steps."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from pg_dbt_state.artifacts import Artifact, read_if_there
from pg_dbt_state.builds import why_failed
from pg_dbt_state.extension import Call
from pg_dbt_state.jobs.dbt import StepFailed
from pg_dbt_state.jobs.dbt_arguments import SELECT_FLAGS
from pg_dbt_state.jobs.deploy_build import DeployBuild, plan_build
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import makes_object, makes_relation, schema_of
from pg_dbt_state.jobs.pending import Versions, as_dbt_state, editing_pending, versions_to_record
from pg_dbt_state.jobs.placement import schemas_named_by
from pg_dbt_state.jobs.production import has_had_partial_deploy, own_persona, with_partial_deploy, with_target
from pg_dbt_state.jobs.read_only import read_only
from pg_dbt_state.jobs.refresh import with_record
from pg_dbt_state.jobs.rendering import Renderer
from pg_dbt_state.jobs.schemas import remove_marks, survey
from pg_dbt_state.jobs.settings import with_settings
from pg_dbt_state.messages import CommandError, some_of, warn
from pg_dbt_state.progress import step
from pg_dbt_state.project import dbt_variable


@dataclass(frozen=True)
class Deploy:
    """One deploy. accept names the nodes that may keep what a failed deploy wrote to them."""

    job: Job
    environment: str
    force: bool
    accept: tuple[str, ...]

    def run(self) -> list[tuple[str, int]]:
        """Returns each stored file with its id. Raises StepFailed, and stores none, unless all was built."""
        job = self.job
        if job.arguments.is_on("--empty") or job.arguments.has("--sample") or dbt_variable("SAMPLE"):
            raise CommandError("a build with --empty or --sample leaves out rows, so it cannot be a baseline")
        previous = job.stored_baseline(self.environment)
        job.dbt.install_packages()

        with tempfile.TemporaryDirectory() as folder:
            state = state_flags(job, previous, Path(folder))
            build = plan_build(job, self.environment, previous, state)
            if previous and not self.force:
                refuse_other_schemas(job, previous, build.manifest)
            accepted = self.accepted_nodes(previous, build.manifest)
            take_over_schemas(job, build.schemas)

            versions = versions_to_record(job, previous, build.manifest, build.selected) if previous else {}
            earlier = self.record_start(previous, build, versions)
            try:
                results = self.build_whole(previous, build)
            except StepFailed:
                self.record_failure(build, earlier, versions)
                raise
            manifest = compile_baseline(job, build, state)

        # The manifest and the build's results belong together, though two calls of dbt wrote them.
        manifest = manifest.with_metadata(invocation_id=results.metadata.get("invocation_id"))
        sources = read_if_there(job.dbt.project.target_folder / "sources.json")
        with step("Storing the baseline"):
            return self.store([manifest, results, *filter(None, [sources])], build, versions, accepted)

    def accepted_nodes(self, previous: Artifact | None, manifest: Artifact) -> set[str]:
        accepted = set(self.accept).intersection(manifest.nodes)
        if selector := " ".join(term for term in self.accept if term not in accepted):
            accepted.update(self.job.select(previous or manifest, manifest, selector))
        return accepted

    def record_start(self, previous: Artifact | None, build: DeployBuild, versions: Versions) -> Versions:
        """Record what is about to be built. Returns the nodes that were on record before."""
        known = schemas_named_by(previous, self.job.dbt.target) if previous else set()
        with editing_pending(self.job.database, self.environment) as (pending, _):
            earlier = dict(pending.nodes)
            pending.add_nodes(versions)
            pending.schemas |= build.schemas - known
            pending.owed |= build.added_views
        return earlier

    def build_whole(self, previous: Artifact | None, build: DeployBuild) -> Artifact:
        """Returns the run's results. Raises StepFailed if anything is left unbuilt."""
        results = build.run()
        with self.job.database.extension() as extension:
            if reason := why_failed(extension, results):
                raise StepFailed(reason)
        if previous and not self.force:
            refuse_unbuilt_changes(self.job, previous, build.manifest, build.built())
        return results

    def record_failure(self, build: DeployBuild, earlier: Versions, versions: Versions) -> None:
        """Take back what the build is known not to have reached, and add what it has lost."""
        with editing_pending(self.job.database, self.environment) as (pending, _):
            for unique_id in build.untouched().intersection(versions):
                if unique_id in earlier:
                    pending.nodes[unique_id] = earlier[unique_id]
                else:
                    pending.nodes.pop(unique_id, None)
            if (record := build.record_after(has_succeeded=False)) != build.record:
                pending.refreshed = record
            pending.owed = build.lost()

    def store(
        self, artifacts: list[Artifact], build: DeployBuild, versions: Versions, accepted: set[str]
    ) -> list[tuple[str, int]]:
        """Save the baseline, and keep on record only what this deploy has not put right."""
        built = build.built()

        def is_settled(unique_id: str, version: str | None) -> bool:
            if unique_id in accepted or not makes_object(build.manifest.nodes.get(unique_id, {})):
                return True
            is_this_code = version is not None and version == versions.get(unique_id)
            return unique_id in built and (is_this_code or build.made_from_nothing(unique_id))

        with editing_pending(self.job.database, self.environment) as (pending, extension):
            saved = [
                (
                    artifact.name,
                    extension.value(Call("dbt_state_save", environment=self.environment, artifact=artifact)),
                )
                for artifact in artifacts
            ]
            pending.nodes = {
                unique_id: version
                for unique_id, version in pending.nodes.items()
                if not is_settled(unique_id, version)
            }
            pending.schemas, pending.refreshed = set(), {}
            pending.owed = build.lost()
        if pending.nodes:
            warn(
                f"a failed deploy may have written to {some_of(sorted(pending.nodes))}, which will block "
                "pull requests; deploy those with --full-refresh, or name them in --accept"
            )
        return saved


def state_flags(job: Job, previous: Artifact | None, folder: Path) -> list[str]:
    """The --state for a build that may compare with the baseline, which is written into the folder.

    There is none if the build has a state of its own.
    """
    terms = " ".join(job.arguments.values(*SELECT_FLAGS, "--exclude"))
    is_slim = job.arguments.has("--defer", "--selector") or "state:" in terms
    if not previous or not is_slim or job.arguments.has("--state") or dbt_variable("STATE"):
        return []
    (folder / "manifest.json").write_bytes(as_dbt_state(previous).contents)
    return ["--state", str(folder)]


def compile_baseline(job: Job, build: DeployBuild, state: list[str]) -> Artifact:
    """The manifest to store, with the SQL of a first run and of a later one, and what it was built under.

    The build compiled only the nodes that it selected, and each for only one of those runs.
    """
    as_built = read_if_there(job.dbt.project.target_folder / "manifest.json")
    persona = own_persona(job, build.manifest)
    with job.dbt.keeping_artifacts(), read_only(job.dbt, persona, build.schemas) as session:
        renderer = Renderer(session, job.database, defer_to=manifest_deferred_to(job, state))
        renderer.first_run()
        renderer.later_run(renderer.first)
    if as_built:
        renderer.fill_in_from(as_built)
    manifest = with_settings(renderer.result_as_production(), persona.settings)
    manifest = with_record(with_target(manifest, job.dbt), build.record_after(has_succeeded=True))
    is_partial = any(
        key not in build.selected for key, node in manifest.nodes.items() if makes_relation(node)
    )
    return with_partial_deploy(manifest) if is_partial or has_had_partial_deploy(build.previous) else manifest


def manifest_deferred_to(job: Job, state: list[str]) -> Artifact | None:
    """state is from state_flags."""
    folders = [*job.arguments.values("--defer-state"), *job.arguments.values("--state"), *state[1:]]
    folder = next(filter(None, [*folders, dbt_variable("DEFER_STATE"), dbt_variable("STATE")]), None)
    if not folder or not job.arguments.has("--defer"):
        return None
    return read_if_there(job.dbt.project.root / folder / "manifest.json")


def take_over_schemas(job: Job, names: set[str]) -> None:
    """Remove ci's mark from the schemas that a deploy will build in, or clean would drop its tables."""
    schemas = survey(job.as_dbt)
    marks = {name: mark for name in sorted(names) if name in schemas and (mark := schemas[name].mark)}
    if others := [name for name in marks if not schemas[name].is_owned]:
        raise CommandError(
            f"refusing to build: pg_dbt_state ci has marked {some_of(others)} as its own, "
            "and dbt's role cannot undo that.\n"
            "As the owner, drop each schema if it holds only CI's tables, and otherwise remove its comment."
        )
    remove_marks(job.as_dbt, marks)
    if filled := [name for name in marks if not schemas[name].is_empty]:
        warn(f"ci has built in {some_of(filled)}, so an incremental model there may start from CI's rows")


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


def refuse_unbuilt_changes(job: Job, previous: Artifact, manifest: Artifact, built: set[str]) -> None:
    """Raise StepFailed if the build passed over a modified node, which would look deployed from then on.

    A node that a change only reaches, as through a var, gets a warning.
    """
    passed_over = {
        unique_id
        for unique_id, node in manifest.nodes.items()
        if unique_id not in built and makes_object(node) and node["resource_type"] != "test"
    }
    if not passed_over:
        return
    if modified := sorted(passed_over.intersection(job.select(previous, manifest, "state:modified"))):
        raise StepFailed(
            f"the build passed over {some_of(modified)}, changed since the last baseline; "
            "select those too, or pass --force"
        )
    if impacted := sorted(passed_over.intersection(job.select(previous, manifest, "state:impacted"))):
        warn(f"the build passed over {some_of(impacted)}, which a change reaches; rebuild those soon")
