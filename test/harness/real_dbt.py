"""Real dbt, each release in a virtual environment of its own under build/."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.paths import EXAMPLE
from harness.venvs import environment

NEWEST = "1.12.*"

ENVIRONMENT = {
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DO_NOT_TRACK": "1",
    "DBT_ALLOW_EXPERIMENTAL_ADAPTERS": "true",
    "DBT_PROFILES_DIR": str(EXAMPLE / "project"),
}

Json = Any

# The arguments of one selection, named as dbt_state_select names them.
Query = Mapping[str, Json]


@dataclass(frozen=True)
class Dbt:
    venv: Path
    database: str = "shop"

    def execute(
        self, command: Sequence[str | Path], project: Path, stdin: str = "", check: bool = True
    ) -> str:
        done = subprocess.run(
            command,
            cwd=project,
            env=os.environ | ENVIRONMENT | {"PGDATABASE": self.database},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        if check and done.returncode:
            raise RuntimeError(
                f"{' '.join(map(str, command))} failed in {project}:\n{done.stdout}{done.stderr}"
            )
        return done.stdout

    def run(self, project: Path, *arguments: str, check: bool = True) -> str:
        return self.execute([self.venv / "bin" / "dbt", *arguments, "--quiet"], project, check=check)

    def ask(self, project: Path, state: Path, queries: Sequence[Query]) -> list[Json]:
        """Parse the project. For each query, return the ids that dbt ls lists, or its error's name."""
        script = Path(__file__).with_name("ask_dbt.py")
        self.execute([self.venv / "bin" / "python", script, state], project, json.dumps(queries))
        answers: list[Json] = read_json(project / "target" / "answers.json")
        return answers


def read_json(path: Path) -> Json:
    return json.loads(path.read_bytes())


def install(release: str = NEWEST) -> Dbt:
    """Take a release as pip spells it: 1.12.3, or 1.11.* for the newest of a line."""
    line = ".".join(release.split(".")[:2])
    # The source package of dbt's optional parser downloads a binary while it builds. Nothing here
    # uses that parser, so take the dependencies of the newest dbt-core for which it has a wheel.
    only_wheel = ["--only-binary", "dbt-core-experimental-parser"]
    return Dbt(
        environment(
            f"dbt-{release.removesuffix('.*')}",
            [*only_wheel, f"dbt-core=={line}.*", f"dbt-postgres<={line}.99"],
            ["--no-deps", "--upgrade", f"dbt-core=={release}"],
        )
    )


def install_dbt2(release: str) -> Dbt:
    return Dbt(environment(f"dbt-{release}", ["--only-binary", ":all:", f"dbt=={release}"]))
