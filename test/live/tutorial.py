"""Runs the commands of docs/tutorial.md, and then the action as its workflow would."""

import json
import os
import re
import subprocess
from pathlib import Path

from command.stand_in_github import serving_github
from harness.paths import BUILD, ROOT
from harness.postgres import psql

EVENT = {
    "pull_request": {
        "number": 7,
        "state": "open",
        "head": {"sha": "abc123", "repo": {"full_name": "o/r"}},
        "base": {"repo": {"full_name": "o/r"}},
    }
}


def check_tutorial(work: Path) -> None:
    """dbt and the command must be on the PATH."""
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    *steps, clean_up = re.findall(r"```sh\n(.*?)```", page, re.S)
    [accepted] = re.findall(r"`--accept '(.*?)'`", page)
    (work / "event.json").write_text(json.dumps(EVENT))
    action = """
        head -n 1 report.md
        PGUSER=dbt_ci "$PYTHON" -I -m pg_dbt_state.github.action
    """
    with serving_github() as github:
        environment = {name: value for name, value in os.environ.items() if name != "DBT_PROFILES_DIR"} | {
            "TMPDIR": str(work),
            "PYTHON": str(BUILD / "command" / "bin" / "python"),
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": str(work / "event.json"),
            "GITHUB_STEP_SUMMARY": str(work / "summary.md"),
            "GITHUB_OUTPUT": str(work / "outputs"),
            "INPUT_ENV": "prod",
            "INPUT_TARGET": "ci",
            "INPUT_ACCEPT": accepted,
            "INPUT_GITHUB_TOKEN": "token",
        }
        script = "".join([*steps, action, clean_up])
        done = subprocess.run(
            ["sh", "-ec", script], cwd=ROOT, env=environment, capture_output=True, encoding="utf-8"
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "exit status 1\n**Differences found" in done.stdout, done.stdout
    [comment] = github.comments
    assert "abc123" in comment["body"] and "**Accepted differences only" in comment["body"], comment["body"]
    assert psql("SELECT to_regnamespace('ci_pr_1')", "-d", "cafe") == ""
