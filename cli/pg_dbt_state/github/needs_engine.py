"""Tells the action whether it must get the engine, which takes a build, and under which key to cache it."""

import hashlib
import os
import platform
import shlex
from pathlib import Path

from pg_dbt_state import __version__, dotenv_file
from pg_dbt_state.database import installed_extension, target_database
from pg_dbt_state.github.action import action_input, append_to_file
from pg_dbt_state.jobs.dbt_arguments import split_arguments
from pg_dbt_state.messages import CommandError
from pg_dbt_state.profiles import read_target
from pg_dbt_state.project import Project

ENGINE_SOURCES = ("src/**/*.[ch]", "sql/*.sql", "engine/*.py", "Makefile")


def needs_engine() -> bool:
    """False if the database cannot be asked. The job itself then says why."""
    try:
        dotenv_file.load()
        named = {name: action_input(name) or None for name in ("project_dir", "profiles_dir", "target")}
        project, _ = split_arguments(shlex.split(action_input("dbt-arguments")), Project(**named))
        with target_database(read_target(project)).transaction() as connection:
            return installed_extension(connection) is None
    except (CommandError, ValueError):
        return False


def cache_key(checkout: Path) -> str:
    """Another for other code of the engine, and for another system."""
    digest = hashlib.sha256(repr([__version__, platform.machine(), platform.libc_ver()]).encode())
    for file in sorted(file for pattern in ENGINE_SOURCES for file in checkout.glob(pattern)):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return f"pg-dbt-state-engine-{digest.hexdigest()}"


def write_outputs() -> None:
    append_to_file("GITHUB_OUTPUT", f"needed={str(needs_engine()).lower()}")
    append_to_file("GITHUB_OUTPUT", f"cache-key={cache_key(Path(os.environ['GITHUB_ACTION_PATH']))}")


if __name__ == "__main__":
    write_outputs()
