"""Which two manifests a command compares, and which of their nodes."""

from dataclasses import dataclass
from pathlib import Path

from pg_dbt_state.artifacts import Artifact, read_artifact, read_if_there, read_own_run
from pg_dbt_state.digests import with_digests
from pg_dbt_state.extension import Call, stored
from pg_dbt_state.messages import CommandError
from pg_dbt_state.project import Mapping, Project, dbt_variable, mapping_at

# In the target path. A build's own manifest has SQL only for the nodes that it built.
RENDERING_FILE = "pg_dbt_state_rendering.json"
BESIDE_KEY = "dbt_state.beside"


@dataclass(frozen=True)
class Selection:
    """The values of --select, --exclude and --selector."""

    select: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    selector: str | None = None

    def arguments(self, default: str | None) -> dict[str, str | None]:
        """The selector and exclude of a SQL function. As in dbt, --selector overrides the other two."""
        if self.selector:
            return {"selector": f"selector:{self.selector}", "exclude": None}
        return {"selector": " ".join(self.select) or default, "exclude": " ".join(self.exclude) or None}


@dataclass(frozen=True)
class Baseline:
    """Where prod's artifacts are: in the folder of --state, or in the store under --env.

    One from a folder is read here. One in the store is given as the call that reads it, so that it never
    leaves the server.
    """

    state: str | None = None
    env: str | None = None

    def folder(self, project: Project) -> Path | None:
        """The folder that --state or DBT_STATE names. None if neither does, or if --env is given."""
        if self.env and self.state:
            raise CommandError("give --state or --env, not both")
        named = None if self.env else self.state or dbt_variable("STATE")
        if not named:
            return None
        folder = project.root / named
        if folder.is_file():
            raise CommandError(f"--state takes a folder, but {folder} is a file")
        return folder

    def manifest(self, project: Project) -> Artifact | Call | None:
        """None if nothing says where prod is."""
        if folder := self.folder(project):
            return read_artifact(folder / "manifest.json")
        return stored(self.env) if self.env else None

    def given_manifest(self, project: Project) -> Artifact | Call | None:
        """The same, but DBT_STATE does not count. A command that also works without prod uses this."""
        return self.manifest(project) if self.state or self.env else None

    def required_manifest(self, project: Project, command: str) -> Artifact | Call:
        manifest = self.manifest(project)
        if manifest is None:
            raise CommandError(f"{command} needs --state DIR or --env ENV")
        return manifest

    def optional(self, project: Project, kind: str) -> Artifact | Call | None:
        """Prod's run_results or sources, which may be missing."""
        if folder := self.folder(project):
            return read_if_there(folder / f"{kind}.json")
        return stored(self.env, kind, missing_ok=True) if self.env else None


def read_manifest(project: Project) -> Artifact:
    """The manifest in the target path, as dbt wrote it."""
    return read_artifact(project.target_folder / "manifest.json")


def known_flag_vars(project: Project, manifest: Artifact) -> Mapping | None:
    """The --vars that a manifest was made with, by its own run or else the command line, or None."""
    run = read_own_run(manifest) if project.exists else None
    if run and isinstance(flag_vars := run.arguments.get("vars"), dict):
        return flag_vars
    return project.flag_vars if project.vars else None


def refuse_same_manifest(prod: object, pr: Artifact) -> None:
    """Catches a --state that names the target path, or a copy of it."""
    if isinstance(prod, Artifact) and prod.contents == pr.contents:
        raise CommandError(f"{prod.name} and {pr.name} are the same manifest, so nothing would differ")


def read_pull_request(project: Project, prod: object) -> Artifact:
    """The manifest in the target path, with its digests. If its --vars is unknown, none is assumed."""
    manifest = read_manifest(project)
    refuse_same_manifest(prod, manifest)
    return with_digests(manifest, project, known_flag_vars(project, manifest) or {})


def leave_rendering(project: Project, rendering: Artifact, beside: Artifact) -> None:
    """Keep the pull request as ci compiled it, for as long as the target path has that build's manifest."""
    marked = rendering.with_env({BESIDE_KEY: str(beside.metadata.get("invocation_id"))})
    (project.target_folder / RENDERING_FILE).write_bytes(marked.contents)


def read_compiled_pull_request(project: Project, prod: object) -> Artifact:
    """As read_pull_request, but straight after ci it is what that has left."""
    manifest = read_pull_request(project, prod)
    left = read_if_there(project.target_folder / RENDERING_FILE)
    invocation = manifest.metadata.get("invocation_id")
    return left if left and mapping_at(left.metadata, "env").get(BESIDE_KEY, "") == invocation else manifest
