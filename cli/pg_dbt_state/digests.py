"""Records in a manifest's metadata.env what dbt leaves out: large seeds, vars and the project's flags."""

import hashlib
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.project import Mapping, Project, mapping_at, read_yaml

VARS_RECORDED = "dbt_state.vars"
COSMETIC_FLAGS = re.compile(
    r"send_anonymous_usage_stats|use_colors.*|log_.*|printer_width|print|debug|quiet|partial_parse.*"
    r"|static_parser|version_check|write_json|fail_fast|populate_cache|cache_selected_only"
    r"|hints_enabled|show_all_deprecations"
)
READS_TARGET = re.compile(r"\btarget\s*[.\[]|\benv_var\s*\(")
# In the JSON of a value. The group is empty where the name is computed.
VAR_CALL = re.compile(r"""\bvar\s*\(\s*(?:\\?["']([^"'\\]+)\\?["']\s*[,)])?""")


def with_digests(manifest: Artifact, project: Project, flag_vars: Mapping | None) -> Artifact:
    """flag_vars is the --vars that dbt had. Where that is not known, no var is recorded.

    A manifest of another project, or one that has its digests, comes back as it is.
    """
    recorded = mapping_at(manifest.metadata, "env")
    if not project.exists or manifest.metadata.get("project_name") != project.name:
        return manifest
    if any(key.startswith("dbt_state.") for key in recorded):
        return manifest
    digests = {"dbt_state.flags": flags_digest(project)} | seed_digests(manifest, project)
    if flag_vars is not None:
        digests |= {VARS_RECORDED: "recorded"} | var_digests(project, flag_vars)
    return manifest.with_metadata(env=recorded | digests)


def flags_digest(project: Project) -> str:
    """Of the settings that can change what dbt runs in prod, and that a manifest does not show."""
    flags = with_text_keys(mapping_at(project.settings, "flags"))
    weighty = {name: value for name, value in flags.items() if not COSMETIC_FLAGS.fullmatch(name)}
    settings = [weighty, project.settings.get("dispatch") or [], *sources_named_by_target(project)]
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode()).hexdigest()


def sources_named_by_target(project: Project) -> list[list[str]]:
    """Each name of a source that can be another in prod than in CI, as it is written."""
    found = []
    for folder in project.settings.get("model-paths") or ["models"]:
        for file in (project.root / folder).rglob("*.y*ml"):
            if not file.is_file() or not READS_TARGET.search(file.read_text("utf-8", "replace")):
                continue
            for source in mappings_in(read_yaml(file).get("sources")):
                for entry in source, *mappings_in(source.get("tables")):
                    found += [
                        [str(source.get("name")), str(entry.get("name")), key, str(entry[key])]
                        for key in ("database", "schema", "identifier")
                        if READS_TARGET.search(str(entry.get(key)))
                    ]
    return sorted(found)


def mappings_in(value: object) -> list[Mapping]:
    return [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []


def seed_digests(manifest: Artifact, project: Project) -> dict[str, str]:
    """For the seeds whose checksum is only their path."""
    if b'"name": "path"' not in manifest.contents and b'"name":"path"' not in manifest.contents:
        return {}
    written = Path(manifest.name).stat().st_mtime
    digests = {}
    for unique_id, node in manifest.nodes.items():
        if node.get("resource_type") == "seed" and mapping_at(node, "checksum").get("name") == "path":
            file = seed_file(node, project)
            # What was edited after dbt ran is not what dbt loaded.
            if file and file.stat().st_mtime <= written:
                digests[f"dbt_state.seed.{unique_id}"] = file_digest(file)
    return digests


def seed_file(seed: Mapping, project: Project) -> Path | None:
    package = str(seed.get("package_name"))
    if package == project.name:
        folders = [project.root]
    else:
        # dbt 2 gives a package's paths from the root project.
        folders = [project.packages_folder / package, project.root / (seed.get("root_path") or "")]
    files = (folder / str(seed.get("original_file_path")) for folder in folders)
    return next((file for file in files if file.is_file()), None)


def file_digest(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def var_digests(project: Project, flag_vars: Mapping) -> dict[str, str]:
    """A var's digest also covers the vars that its value reads, as in "{{ var('other') }}"."""
    texts = {
        name: json.dumps(sorted(scopes.items()), default=str)
        for name, scopes in vars_by_scope(project, flag_vars).items()
    }
    digests = {}
    for name in texts:
        reached = [name]
        for reader in reached:
            named = set(VAR_CALL.findall(texts.get(reader, "")))
            reached += sorted((set(texts) if "" in named else named) - set(reached))
        covered = json.dumps([texts.get(var) for var in reached])
        digests[f"dbt_state.var.{name}"] = hashlib.sha256(covered.encode()).hexdigest()
    return digests


def vars_by_scope(project: Project, flag_vars: Mapping) -> dict[str, Mapping]:
    """Each var's value in every place that sets it. --vars overrides them all."""
    packages = [read_yaml(file) for file in sorted(project.packages_folder.glob("*/dbt_project.yml"))]
    package_names = {project.name, *(package.get("name") for package in packages)}
    blocks = {"": project.file_vars | mapping_at(project.settings, "vars")}
    blocks |= {str(package.get("name")): mapping_at(package, "vars") for package in packages}

    values: dict[str, Mapping] = defaultdict(dict)
    for owner, block in blocks.items():
        for name, value in with_text_keys(block).items():
            values[name][f"{owner}/"] = value
            if name in package_names and isinstance(value, dict):
                for scoped_name, scoped_value in value.items():
                    values[scoped_name][f"{owner}/{name}"] = scoped_value
    return values | {name: {"/": value} for name, value in with_text_keys(flag_vars).items()}


def with_text_keys(value: Any) -> Any:
    """YAML has keys that JSON lacks, such as dates. Their order stays, because Jinja can loop over them."""
    if isinstance(value, dict):
        return {str(key): with_text_keys(member) for key, member in value.items()}
    if isinstance(value, list):
        return [with_text_keys(member) for member in value]
    return value
