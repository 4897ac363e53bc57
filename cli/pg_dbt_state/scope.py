"""Which two manifests a command compares, and which of their nodes."""

from dataclasses import dataclass
from pathlib import Path

from pg_dbt_state.artifacts import Artifact, read_artifact, read_if_there, read_own_run
from pg_dbt_state.database import Call, stored
from pg_dbt_state.digests import with_digests
from pg_dbt_state.messages import CommandError
from pg_dbt_state.project import Mapping, Project, dbt_variable


@dataclass(frozen=True)
class Selection:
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
    """Prod's artifacts: in a folder, or in the store."""

    state: str | None = None
    env: str | None = None

    def folder(self, project: Project) -> Path | None:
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
        if folder := self.folder(project):
            return read_artifact(folder / "manifest.json")
        return stored(self.env) if self.env else None

    def given_manifest(self, project: Project) -> Artifact | Call | None:
        """For a command that works without prod too, and so must not be swayed by DBT_STATE."""
        return self.manifest(project) if self.state or self.env else None

    def required_manifest(self, project: Project, command: str) -> Artifact | Call:
        manifest = self.manifest(project)
        if manifest is None:
            raise CommandError(f"{command} needs --state DIR or --env ENV")
        return manifest

    def optional(self, project: Project, kind: str) -> Artifact | Call | None:
        if folder := self.folder(project):
            return read_if_there(folder / f"{kind}.json")
        return stored(self.env, kind, missing_ok=True) if self.env else None


def read_manifest(project: Project) -> Artifact:
    return read_artifact(project.target_folder / "manifest.json")


def known_flag_vars(project: Project, manifest: Artifact) -> Mapping | None:
    """The --vars that a manifest was made with, if its run or the caller says so."""
    run = read_own_run(manifest) if project.exists else None
    if run and isinstance(flag_vars := run.arguments.get("vars"), dict):
        return flag_vars
    return project.flag_vars if project.vars else None


def refuse_same_manifest(prod: object, pr: Artifact) -> None:
    if isinstance(prod, Artifact) and prod.contents == pr.contents:
        raise CommandError(f"{prod.name} and {pr.name} are the same manifest, so nothing would differ")


def read_pull_request(project: Project, prod: object, *, for_verdict: bool = False) -> Artifact:
    """The manifest in the target path, with its digests. Only a verdict does not assume an empty --vars."""
    manifest = read_manifest(project)
    refuse_same_manifest(prod, manifest)
    flag_vars = known_flag_vars(project, manifest)
    return with_digests(manifest, project, flag_vars if for_verdict else flag_vars or {})
