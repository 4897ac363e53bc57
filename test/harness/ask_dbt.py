"""Runs inside dbt's environment, in a project: ask_dbt.py STATE < queries.json

One process answers all the queries, because starting dbt takes far longer than selecting.
"""

import json
import sys
from pathlib import Path
from typing import Any

from dbt.cli.main import dbtRunner

QUIET = ["--quiet", "--log-level", "none", "--log-level-file", "none"]
FLAGS = {"selector": "--select", "exclude": "--exclude", "indirect_selection": "--indirect-selection"}


def must(*arguments: str) -> Any:
    done = dbtRunner().invoke([*arguments, *QUIET])
    if not done.success:
        sys.exit(f"dbt {arguments[0]} failed: {done.exception}")
    return done.result


def answer(manifest: Any, state: str, query: dict[str, Any]) -> list[str] | str:
    arguments = ["ls", "--state", state, "--no-write-json", "--output", "json", "--output-keys", "unique_id"]
    for name, flag in FLAGS.items():
        if query.get(name) is not None:
            arguments += [flag, query[name]]
    for resource_type in query.get("resource_types") or []:
        arguments += ["--resource-type", resource_type]
    done = dbtRunner(manifest=manifest).invoke([*arguments, *QUIET])
    if not done.success:
        return type(done.exception).__name__
    return sorted(json.loads(line)["unique_id"] for line in done.result)


def main() -> None:
    if Path("packages.yml").exists():
        must("deps")
    manifest = must("parse", "--no-partial-parse")
    answers = [answer(manifest, sys.argv[1], query) for query in json.load(sys.stdin)]
    Path("target/answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    main()
