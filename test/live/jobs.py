"""Runs the command's jobs in a project, with real dbt."""

import json
import subprocess
from pathlib import Path

from harness.real_dbt import Json


def write_files(project: Path, files: dict[str, str]) -> Path:
    for path, text in files.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)
    return project


def shell(project: Path, script: str, status: int = 0) -> str:
    done = subprocess.run(["sh", "-c", script], cwd=project, capture_output=True, encoding="utf-8")
    assert done.returncode == status, f"{script} exited with {done.returncode}: {done.stdout}{done.stderr}"
    return done.stdout


def ci(project: Path, options: str = "", status: int = 0) -> Json:
    return json.loads(shell(project, f"pg_dbt_state ci --env prod --output json {options}", status))
