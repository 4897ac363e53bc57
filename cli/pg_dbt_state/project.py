"""Finds a dbt project, its settings and its target path, as dbt does."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pg_dbt_state.messages import CommandError

Mapping = dict[str, Any]


def dbt_variable(name: str) -> str | None:
    """The environment variable for one of dbt's flags, such as TARGET_PATH."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}") or None


def parse_yaml(text: str | bytes, origin: str) -> Mapping:
    """Errors give only the line, because the text may hold a password."""
    import yaml

    try:
        document = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise CommandError(
            f"{origin} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}"
        ) from None
    if not isinstance(document, dict | None):
        raise CommandError(f"{origin} must be a YAML mapping, as in {{name: value}}")
    return document or {}


def read_yaml(file: Path) -> Mapping:
    """A missing file is an empty mapping."""
    return parse_yaml(file.read_bytes(), str(file)) if file.is_file() else {}


def mapping_at(document: Mapping, key: str) -> Mapping:
    value = document.get(key)
    return value if isinstance(value, dict) else {}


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
        """The working directory if there is no project, since artifacts alone serve most commands."""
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
        return read_yaml(self.root / "dbt_project.yml")

    @cached_property
    def flag_vars(self) -> Mapping:
        return parse_yaml(self.vars, "--vars") if self.vars else {}

    @cached_property
    def file_vars(self) -> Mapping:
        return mapping_at(read_yaml(self.root / "vars.yml"), "vars")

    @property
    def name(self) -> str | None:
        return self.setting("name")

    @cached_property
    def target_folder(self) -> Path:
        named = self.target_path or dbt_variable("TARGET_PATH") or self.setting("target-path")
        return self.root / (named or "target")

    @property
    def packages_folder(self) -> Path:
        return self.root / (self.setting("packages-install-path") or "dbt_packages")

    def setting(self, key: str) -> str | None:
        return self.render(self.settings.get(key), f"{key} in dbt_project.yml")

    def render(self, value: object, origin: str) -> str | None:
        """A scalar of a YAML file, with its Jinja evaluated."""
        if value is None:
            return None
        if "{{" not in str(value) and "{%" not in str(value):
            return str(value)
        from pg_dbt_state.templates import render

        return render(str(value), self.file_vars | self.flag_vars, origin)
