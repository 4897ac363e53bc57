"""Finds a dbt project, its settings and its target path, as dbt does."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pg_dbt_state.messages import CommandError

# An object of JSON or YAML.
Mapping = dict[str, Any]


def dbt_variable(name: str) -> str | None:
    """The value that the environment gives one of dbt's flags, such as TARGET_PATH, or None."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}") or None


def parse_yaml(text: str | bytes, origin: str) -> Mapping:
    """Raises CommandError, which names origin, the line and the cause."""
    import yaml

    try:
        # dbt's parser too. The one in Python refuses a tab before a comment.
        document = yaml.load(text, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError) as error:
        raise CommandError(f"{origin} is not valid YAML{describe_yaml_error(error)}") from None
    if not isinstance(document, dict | None):
        raise CommandError(f"{origin} must be a YAML mapping, as in {{name: value}}")
    return document or {}


def describe_yaml_error(error: Exception) -> str:
    """As in " at line 2: found undefined alias". It quotes none of the file, which may hold a password."""
    import yaml

    if isinstance(error, yaml.reader.ReaderError):
        return f" at byte {error.position + 1}: {error.reason}"
    mark = getattr(error, "problem_mark", None)
    reason = str(getattr(error, "problem", error))
    if isinstance(error, yaml.constructor.ConstructorError | ValueError):
        reason = re.sub(r"""['"].*""", "", reason, flags=re.DOTALL).rstrip(": ")
    return f" at line {mark.line + 1}: {reason}" if mark else f": {reason}"


def read_yaml(file: Path) -> Mapping:
    """A missing file is an empty mapping."""
    return parse_yaml(file.read_bytes(), str(file)) if file.is_file() else {}


def mapping_at(document: Mapping, key: str) -> Mapping:
    """The member, or {} if it is missing or is not a mapping."""
    value = document.get(key)
    return value if isinstance(value, dict) else {}


def with_text_keys(value: Any) -> Any:
    """A copy that is fit for JSON, which has no such keys as YAML's dates. The keys keep their order."""
    if isinstance(value, dict):
        return {str(key): with_text_keys(member) for key, member in value.items()}
    if isinstance(value, list):
        return [with_text_keys(member) for member in value]
    return value


@dataclass(frozen=True)
class Project:
    """The fields are the flags as given. The properties fall back on dbt's variables and defaults."""

    project_dir: str | None = None
    profiles_dir: str | None = None
    profile: str | None = None
    target: str | None = None
    target_path: str | None = None
    vars: str | None = None

    @cached_property
    def root(self) -> Path:
        """The folder of dbt_project.yml, or else the working directory: most commands need only artifacts."""
        if named := self.project_dir or dbt_variable("PROJECT_DIR"):
            if not Path(named, "dbt_project.yml").is_file():
                raise CommandError(f"the project folder {named} has no dbt_project.yml")
            return Path(named)
        for folder in Path.cwd(), *Path.cwd().parents:
            if (folder / "dbt_project.yml").is_file():
                return Path(os.path.relpath(folder))
        return Path()

    @property
    def exists(self) -> bool:
        return (self.root / "dbt_project.yml").is_file()

    @cached_property
    def settings(self) -> Mapping:
        """The contents of dbt_project.yml, with its Jinja left as it is."""
        return read_yaml(self.root / "dbt_project.yml")

    @cached_property
    def flag_vars(self) -> Mapping:
        """The vars of --vars."""
        return parse_yaml(self.vars, "--vars") if self.vars else {}

    @cached_property
    def file_vars(self) -> Mapping:
        """The vars of vars.yml."""
        return mapping_at(read_yaml(self.root / "vars.yml"), "vars")

    @property
    def name(self) -> str | None:
        return self.setting("name")

    @property
    def profile_name(self) -> str | None:
        return self.profile or dbt_variable("PROFILE") or self.setting("profile")

    @cached_property
    def target_folder(self) -> Path:
        named = self.target_path or dbt_variable("TARGET_PATH") or self.setting("target-path")
        return self.root / (named or "target")

    @property
    def packages_folder(self) -> Path:
        return self.root / (self.setting("packages-install-path") or "dbt_packages")

    def setting(self, key: str) -> str | None:
        """A top-level scalar of dbt_project.yml, with its Jinja evaluated, or None."""
        return self.render(self.settings.get(key), f"{key} in dbt_project.yml")

    def render(self, value: object, origin: str) -> str | None:
        """A scalar of a YAML file, with its Jinja evaluated."""
        if value is None:
            return None
        # Jinja also drops comments, and a final newline.
        if not re.search(r"\{[{%#]|[\r\n]", str(value)):
            return str(value)
        from pg_dbt_state.templates import render

        return render(str(value), self.file_vars | self.flag_vars, origin)
