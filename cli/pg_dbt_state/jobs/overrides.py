"""Runs dbt with one of its macros replaced.

Only a macro of the project can do that, so dbt gets a folder of links to the project, with one macro more.
"""

import dataclasses
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pg_dbt_state.jobs.dbt import Dbt

MACRO_FOLDER = "pg_dbt_state_macros"


@contextmanager
def with_macro(dbt: Dbt, macro: str) -> Iterator[Dbt]:
    """The same dbt, for the project with this macro added. It writes to the same target path."""
    import yaml

    project = dbt.project
    settings = project.settings | {
        "macro-paths": [*project.settings.get("macro-paths", ["macros"]), MACRO_FOLDER],
        "packages-install-path": str(project.packages_folder.absolute()),
    }
    with tempfile.TemporaryDirectory() as folder:
        for entry in project.root.iterdir():
            if entry.name != "dbt_project.yml":
                Path(folder, entry.name).symlink_to(entry.absolute())
        Path(folder, MACRO_FOLDER).mkdir()
        Path(folder, MACRO_FOLDER, "override.sql").write_text(macro)
        Path(folder, "dbt_project.yml").write_text(yaml.safe_dump(settings, sort_keys=False))
        target_path = str(project.target_folder.absolute())
        yield dataclasses.replace(
            dbt, project=dataclasses.replace(project, project_dir=folder, target_path=target_path)
        )


def writing_to(dbt: Dbt, target_path: str) -> Dbt:
    """The same dbt with another target path, so that it disturbs neither artifacts nor the partial parse."""
    return dataclasses.replace(dbt, project=dataclasses.replace(dbt.project, target_path=target_path))
