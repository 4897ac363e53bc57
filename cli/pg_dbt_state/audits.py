"""Gathers an audit's config from the project's files. The extension checks and applies it."""

import json
from pathlib import Path

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.messages import CommandError, warn
from pg_dbt_state.project import Project, read_yaml, with_text_keys
from pg_dbt_state.seeds import read_seed, seed_file

CONFIG_FILE = "dbt_state_audit.yml"
EXCEPTIONS_SEED = "dbt_project_evaluator_exceptions"


def read_config(
    file: Path | None, project: Project, manifest: Artifact, environment: str | None, schema_map: str | None
) -> Artifact:
    """The config for dbt_state_audit, from the file that is named, or else from the project's, if any.

    environment is the one whose run history the audit reads, unless the file names another.
    """
    if file and not file.is_file():
        raise CommandError(f"{file} does not exist")
    file = file or project.root / CONFIG_FILE
    config = with_text_keys(read_yaml(file))
    if environment:
        config.setdefault("environment", environment)
    if schema_map:
        try:
            config["schema_map"] = json.loads(schema_map)
        except ValueError as error:
            raise CommandError(f"--schema-map is not JSON: {error}") from None
    exceptions = evaluator_exceptions(manifest, project)
    if exceptions and isinstance(own := config.setdefault("evaluator_exceptions", []), list):
        own += exceptions
    return Artifact(str(file), json.dumps(config, default=str).encode())


def evaluator_exceptions(manifest: Artifact, project: Project) -> list[dict[str, str]]:
    """The rows of dbt-project-evaluator's exceptions seed, if the project has one of its own."""
    if EXCEPTIONS_SEED.encode() not in manifest.contents:
        return []
    seed = manifest.nodes.get(f"seed.{manifest.metadata.get('project_name')}.{EXCEPTIONS_SEED}")
    if not seed:
        return []
    if file := seed_file(seed, project):
        return read_seed(file, manifest, project, ["fct_name", "column_name", "id_to_exclude"])
    warn(f"cannot find the file of the seed {EXCEPTIONS_SEED}, so its exceptions do not apply")
    return []
