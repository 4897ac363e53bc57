"""The commands that move artifacts into the store and out of it."""

from pathlib import Path

import click

from pg_dbt_state.artifacts import Artifact, read_artifact, read_if_there, read_own_run
from pg_dbt_state.builds import why_not_built, why_own_run_failed
from pg_dbt_state.commands.options import FILE, command, output_option
from pg_dbt_state.database import choose_database
from pg_dbt_state.digests import with_digests
from pg_dbt_state.extension import Call, stored
from pg_dbt_state.messages import OK, CommandError, counted, warn
from pg_dbt_state.output import print_json, print_saved
from pg_dbt_state.project import Project
from pg_dbt_state.scope import known_flag_vars, read_manifest

FETCHED_KINDS = ("manifest", "run_results", "sources")


@command("save")
@click.argument("env")
@click.argument("files", nargs=-1, type=FILE, metavar="[FILE...]")
@click.option("--force", is_flag=True, help="Save a manifest although no build of it succeeded.")
@output_option("text", "json")
def save(
    dbname: str | None, project: Project, env: str, files: tuple[Path, ...], force: bool, output: str
) -> int:
    """Store the artifacts of a dbt build that you ran.

    ENV is a name that you choose for what was built, such as prod. With no FILE, it takes manifest.json and
    the artifacts beside it from the target path.
    """
    artifacts = [read_artifact(file) for file in files] or artifacts_in_target_path(project)
    # Whoever names a file vouches for it, unless its own run says otherwise.
    why_unfit = why_own_run_failed if files else why_not_built
    with choose_database(dbname, project).extension() as extension:
        saved = []
        for artifact in artifacts:
            recorded = with_own_digests(artifact, project) if artifact.is_manifest else artifact
            artifact_id = extension.value(Call("dbt_state_save", environment=env, artifact=recorded))
            saved.append((artifact.name, artifact_id))
            if artifact.is_manifest and not force and (reason := why_unfit(extension, artifact)):
                # This rolls back all that was saved.
                raise CommandError(
                    f"{reason}, so as a baseline it would hide unbuilt code; "
                    "save right after a dbt build that succeeded, or pass --force"
                )
    print_saved(saved, output)
    return OK


def artifacts_in_target_path(project: Project) -> list[Artifact]:
    """The manifest, its own run results, and sources.json and catalog.json if they are there."""
    manifest = read_manifest(project)
    others = (read_if_there(project.target_folder / name) for name in ("sources.json", "catalog.json"))
    return [artifact for artifact in (manifest, read_own_run(manifest), *others) if artifact]


def with_own_digests(manifest: Artifact, project: Project) -> Artifact:
    """Add digests to a manifest in the target path. The project's files say nothing of any other."""
    if Path(manifest.name).resolve().parent != project.target_folder.resolve():
        return manifest
    return with_digests(manifest, project, known_flag_vars(project, manifest))


@command("fetch")
@click.argument("env")
@click.argument("folder", type=FILE, metavar="DIR")
@click.option("--missing-ok", is_flag=True, help="Succeed, and write nothing, if the environment is empty.")
@output_option("text", "json")
def fetch(dbname: str | None, project: Project, env: str, folder: Path, missing_ok: bool, output: str) -> int:
    """Write an environment's newest artifacts into a folder.

    The folder then serves as dbt's --state.
    """
    with choose_database(dbname, project).extension(one_snapshot=True) as extension:
        artifacts = {
            kind: extension.document(stored(env, kind, missing_ok=missing_ok or kind != "manifest"), kind)
            for kind in FETCHED_KINDS
        }
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for kind, artifact in artifacts.items():
        file = folder / f"{kind}.json"
        if artifact:
            partial = file.with_suffix(".partial")
            partial.write_bytes(artifact.contents + b"\n")
            partial.replace(file)
            written.append({"kind": kind, "file": str(file)})
        elif file.exists():
            warn(f"{file} was there before, and is not from this environment")
    if output == "json":
        print_json(written)
    else:
        print("".join(f"wrote {entry['file']}\n" for entry in written), end="")
    return OK


@command("prune")
@click.argument("env")
@click.option("--keep", type=int, required=True, metavar="COUNT", help="How many of each kind to keep.")
@output_option("text", "json")
def prune(dbname: str | None, project: Project, env: str, keep: int, output: str) -> int:
    """Delete all but an environment's newest artifacts."""
    with choose_database(dbname, project).extension() as extension:
        deleted = extension.value(Call("dbt_state_prune", environment=env, keep=keep))
    if output == "json":
        print_json({"deleted": deleted})
    else:
        print(f"deleted {counted(deleted, 'artifact')}")
    return OK
