"""Runs dbt on a folder of links to the project, in which a setting or a macro is replaced."""

import dataclasses
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pg_dbt_state.jobs.dbt import Dbt
from pg_dbt_state.project import Mapping

MACRO_FOLDER = "pg_dbt_state_macros"


@contextmanager
def with_project_file(dbt: Dbt, settings: Mapping) -> Iterator[Dbt]:
    """The same dbt, for the project with this dbt_project.yml. It writes to the same target path."""
    import yaml

    project = dbt.project
    settings = settings | {"packages-install-path": str(project.packages_folder.absolute())}
    with tempfile.TemporaryDirectory() as folder:
        for entry in project.root.iterdir():
            if entry.name != "dbt_project.yml":
                Path(folder, entry.name).symlink_to(entry.absolute())
        Path(folder, "dbt_project.yml").write_text(yaml.safe_dump(settings, sort_keys=False))
        target_path = str(project.target_folder.absolute())
        yield dataclasses.replace(
            dbt, project=dataclasses.replace(project, project_dir=folder, target_path=target_path)
        )


@contextmanager
def with_macro(dbt: Dbt, macro: str) -> Iterator[Dbt]:
    """The same, for the project with this macro added. Only one of the project can replace dbt's own."""
    settings = dbt.project.settings
    paths = [*settings.get("macro-paths", ["macros"]), MACRO_FOLDER]
    with with_project_file(dbt, settings | {"macro-paths": paths}) as linked:
        (linked.project.root / MACRO_FOLDER).mkdir()
        (linked.project.root / MACRO_FOLDER / "override.sql").write_text(macro)
        yield linked


def writing_to(dbt: Dbt, target_path: str) -> Dbt:
    """The same dbt with another target path, so that it disturbs neither artifacts nor the partial parse."""
    return dataclasses.replace(dbt, project=dataclasses.replace(dbt.project, target_path=target_path))
