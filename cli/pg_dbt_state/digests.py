"""Records in a manifest's metadata.env what the extension cannot see: seeds, vars, flags and the like."""

import hashlib
import json
import re
from collections import defaultdict
from pathlib import Path

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.messages import CommandError
from pg_dbt_state.project import Mapping, Project, mapping_at, read_yaml, with_text_keys
from pg_dbt_state.seeds import seed_file

# This key tells a project that has no vars from a manifest whose vars were not recorded.
VARS_RECORDED = "dbt_state.vars"
# The flags that cannot change what dbt builds.
COSMETIC_FLAGS = re.compile(
    r"send_anonymous_usage_stats|use_colors.*|log_.*|printer_width|print|debug|quiet|partial_parse.*"
    r"|static_parser|version_check|write_json|fail_fast|populate_cache|cache_selected_only"
    r"|hints_enabled|show_all_deprecations"
)
# The same for the Jinja in the names of sources.
SOURCES_RECORDED = "dbt_state.sources"
JINJA = re.compile(r"\{[{%]")
# A call of var(), within a value written as JSON. The group is the var's name, or empty if that is computed.
VAR_CALL = re.compile(r"""\bvar\s*\(\s*(?:\\?["']([^"'\\]+)\\?["']\s*[,)])?""")


def with_digests(manifest: Artifact, project: Project, flag_vars: Mapping | None) -> Artifact:
    """A copy of the manifest that has the digests of the project's files, as they are now.

    flag_vars is the --vars that dbt had, or None if that is unknown, and then no var is recorded. A manifest
    of another project, or one that has its digests, comes back as it is.
    """
    recorded = mapping_at(manifest.metadata, "env")
    if not project.exists or manifest.metadata.get("project_name") != project.name:
        return manifest
    if any(key.startswith("dbt_state.") for key in recorded):
        return manifest
    digests = {"dbt_state.flags": flags_digest(project)} | seed_digests(manifest, project)
    digests |= column_orders(manifest) | {SOURCES_RECORDED: "recorded"} | jinja_of_sources(manifest, project)
    if flag_vars is not None:
        digests |= {VARS_RECORDED: "recorded"} | var_digests(project, flag_vars)
        digests |= jinja_of_vars(project, flag_vars)
    return with_default_selector(manifest, project).with_env(digests)


def with_default_selector(manifest: Artifact, project: Project) -> Artifact:
    """dbt 2 heeds a selector's "default", but leaves it out of the manifest."""
    written = [] if manifest.is_from_dbt_1 else read_yaml(project.root / "selectors.yml").get("selectors")
    names = [str(each.get("name")) for each in mappings_in(written) if may_hold(each.get("default"), project)]
    if not names:
        return manifest
    selectors = mapping_at(manifest.document, "selectors")
    defaults = {name: mapping_at(selectors, name) | {"default": True} for name in names if name in selectors}
    return manifest.with_members(selectors=selectors | defaults)


def may_hold(flag: object, project: Project) -> bool:
    """Jinja that asks for the target cannot be evaluated here, and may well be true in production."""
    try:
        return str(project.render(flag, "default in selectors.yml")).strip().lower() == "true"
    except CommandError:
        return True


def flags_digest(project: Project) -> str:
    """One digest of the settings that can change what dbt runs in prod, and that a manifest does not show."""
    flags = with_text_keys(mapping_at(project.settings, "flags"))
    weighty = {name: value for name, value in flags.items() if not COSMETIC_FLAGS.fullmatch(name)}
    settings = [weighty, project.settings.get("dispatch") or []]
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode()).hexdigest()


def package_folders(project: Project) -> dict[object, Path]:
    """The folder of each installed package and of the project, by name."""
    files = sorted(project.packages_folder.glob("*/dbt_project.yml"))
    return {read_yaml(file).get("name"): file.parent for file in files} | {project.name: project.root}


def jinja_of_sources(manifest: Artifact, project: Project) -> dict[str, str]:
    """Each source's database, schema and identifier as they are written, where they hold Jinja."""
    folders = package_folders(project)
    ids = {
        (
            source.get("package_name"),
            source.get("original_file_path"),
            source.get("source_name"),
            source.get("name"),
        ): key
        for key, source in mapping_at(manifest.document, "sources").items()
    }
    found = {}
    for package, path in {key[:2] for key in ids if key[0] in folders}:
        for source in mappings_in(read_yaml(folders[package] / str(path)).get("sources")):
            for table in mappings_in(source.get("tables")):
                parts = source.get("database"), source.get("schema"), table.get("identifier")
                unique_id = ids.get((package, path, source.get("name"), table.get("name")))
                if unique_id and (jinja := jinja_in(parts)):
                    found[f"dbt_state.source_jinja.{unique_id}"] = jinja
    return found


def jinja_of_vars(project: Project, flag_vars: Mapping) -> dict[str, str]:
    """dbt renders a var's value where it is read, so that can ask for the target, or call a macro."""
    return {
        f"dbt_state.var_jinja.{name}": jinja
        for name, scopes in vars_by_scope(project, flag_vars).items()
        if (jinja := jinja_in(scopes))
    }


def jinja_in(value: object) -> str:
    """The strings in the value that hold Jinja, at any depth, one on each line."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return "\n".join(filter(None, map(jinja_in, value)))
    return value if isinstance(value, str) and JINJA.search(value) else ""


def mappings_in(value: object) -> list[Mapping]:
    """The members of a list that are mappings. Anything but a list has none."""
    return [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []


def column_orders(manifest: Artifact) -> dict[str, str]:
    """A table has its contract's order of columns, which jsonb loses. Each name is a line."""
    if not re.search(rb'"enforced": ?true', manifest.contents):
        return {}
    return {
        f"dbt_state.columns.{unique_id}": "\n".join(mapping_at(node, "columns"))
        for unique_id, node in manifest.nodes.items()
        if mapping_at(node, "contract").get("enforced")
        and mapping_at(node, "config").get("materialized") in ("table", "incremental")
    }


def seed_digests(manifest: Artifact, project: Project) -> dict[str, str]:
    """A digest of each seed over 1 MiB, for which dbt records the path in place of a checksum."""
    if b'"name": "path"' not in manifest.contents and b'"name":"path"' not in manifest.contents:
        return {}  # Most projects have none, and are spared the parsing of their manifest.
    written = Path(manifest.name).stat().st_mtime
    digests = {}
    for unique_id, node in manifest.nodes.items():
        if node.get("resource_type") == "seed" and mapping_at(node, "checksum").get("name") == "path":
            file = seed_file(node, project)
            # What was edited after dbt ran is not what dbt loaded.
            if file and file.stat().st_mtime <= written:
                digests[f"dbt_state.seed.{unique_id}"] = hashlib.sha256(file.read_bytes()).hexdigest()
    return digests


def var_digests(project: Project, flag_vars: Mapping) -> dict[str, str]:
    """A digest of each var. It also covers the vars that the value reads, as in "{{ var('other') }}"."""
    texts = {
        name: json.dumps(sorted(scopes.items()), default=str)
        for name, scopes in vars_by_scope(project, flag_vars).items()
    }
    digests = {}
    for name in texts:
        # The list grows while the loop goes through it. A computed name may be that of any var.
        reached = [name]
        for reader in reached:
            named = set(VAR_CALL.findall(texts.get(reader, "")))
            reached += sorted((set(texts) if "" in named else named) - set(reached))
        covered = json.dumps([texts.get(var) for var in reached])
        digests[f"dbt_state.var.{name}"] = hashlib.sha256(covered.encode()).hexdigest()
    return digests


def vars_by_scope(project: Project, flag_vars: Mapping) -> dict[str, Mapping]:
    """For each var, its value in every place that sets it. --vars overrides them all.

    A place is written OWNER/SCOPE. The owner is the package whose file sets the var, and the scope is the
    package that it is set for. The root project as an owner, and the global scope, are empty.
    """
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
