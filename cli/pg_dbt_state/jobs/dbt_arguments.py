"""Reads the arguments after --, which are for dbt build, as far as they concern the rest of a job."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pg_dbt_state.messages import CommandError
from pg_dbt_state.project import Project, dbt_variable

# Every call of dbt in a job must agree on these. Each is a field of Project.
PROJECT_FLAGS = {
    "--project-dir": "project_dir",
    "--profiles-dir": "profiles_dir",
    "--profile": "profile",
    "--target": "target",
    "-t": "target",
    "--target-path": "target_path",
    "--vars": "vars",
}

SELECT_FLAGS = ("--select", "-s", "--models", "--model", "-m")
RESOURCE_TYPE_FLAGS = (
    "--resource-type",
    "--resource-types",
    "--exclude-resource-type",
    "--exclude-resource-types",
)

# These say how dbt runs, not what it builds, so every call gets them too.
RUNNING_FLAGS = (
    *("--threads", "--no-version-check", "--no-partial-parse", "--no-send-anonymous-usage-stats"),
    *("--log-format", "--log-level", "--log-path", "--quiet", "-q", "--debug", "-d"),
)


@dataclass(frozen=True)
class DbtArguments:
    """Arguments for dbt, as one tuple for each flag: its name, and then its values."""

    flags: tuple[tuple[str, ...], ...] = ()

    def words(self) -> list[str]:
        """The arguments as a command line has them."""
        return [word for flag in self.flags for word in flag]

    def has(self, *names: str) -> bool:
        return any(flag[0] in names for flag in self.flags)

    def values(self, *names: str) -> tuple[str, ...]:
        return tuple(value for flag in self.flags if flag[0] in names for value in flag[1:])

    def only(self, *names: str) -> "DbtArguments":
        return DbtArguments(tuple(flag for flag in self.flags if flag[0] in names))

    def without(self, *names: str) -> "DbtArguments":
        return DbtArguments(tuple(flag for flag in self.flags if flag[0] not in names))

    def is_on(self, name: str) -> bool:
        """Whether a switch such as --empty is set, here or by its environment variable."""
        variable = dbt_variable(name.removeprefix("--").replace("-", "_").upper()) or ""
        by_variable = variable.lower() in ("1", "true", "t", "yes", "y", "on")
        return self.has(name) or (by_variable and not self.has(name.replace("--", "--no-")))


def short_flags(word: str) -> list[list[str]]:
    """Split a word into flags as dbt does: -xsorders is -x, and -s with the value orders."""
    letters = re.fullmatch(r"-([dfqx]*)(?:([smt])(.*))?", word, re.DOTALL)
    if not letters or word == "-":
        return [[word]]
    switches, valued, value = letters.groups()
    flags = [[f"-{switch}"] for switch in switches]
    return [*flags, [f"-{valued}", *filter(None, [value])]] if valued else flags


def split_arguments(words: Sequence[str], project: Project) -> tuple[Project, DbtArguments]:
    """Move the PROJECT_FLAGS among the words into the project. Returns that, and the other arguments."""
    flags: list[list[str]] = []
    for word in words:
        if word.startswith("--"):
            flags.append(word.split("=", 1))
        elif word.startswith("-"):
            flags += short_flags(word)
        elif flags:
            flags[-1].append(word)
        else:
            raise CommandError(f'only flags for dbt build can follow --, and "{word}" is none')

    for name, *values in flags:
        if field := PROJECT_FLAGS.get(name):
            if len(values) != 1 or not values[0]:
                raise CommandError(f"{name} needs one value")
            if getattr(project, field) not in (None, values[0]):
                raise CommandError(f"{name} is given twice, with different values")
            project = dataclasses.replace(project, **{field: values[0]})
    return project, DbtArguments(tuple(map(tuple, flags))).without(*PROJECT_FLAGS)
