"""Hold ci against the history of a dbt project: make replay REPLAY='REPOSITORY RANGE'"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gate.dbts import warm_dbt1
from gate.main import install_command
from gate.warehouse import create_reporter
from harness.paths import BUILD
from replay.trial import BUILT_BY_CI, BUILT_BY_DBT, NEEDED, Outcome, Setup, Trial


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("repository", type=Path)
    option("range", nargs="+", help="the commits, as git log takes them; put -- before its options")
    option("--project-dir", default=".", help="where dbt_project.yml is in the repository")
    option("--prepare", help="a shell command that makes a checkout ready, such as dbt deps")
    option("--load", help="a shell command that loads a checkout's sources into the database of PG*")
    option("--exclude", help="a selector for the nodes that no build is to run")
    option("--jobs", type=int, default=1, help="how many commits to work on at once")
    option("--command", help="a program to try in place of pg_dbt_state")
    return parser.parse_args()


def list_commits(repository: Path, revisions: list[str]) -> list[list[str]]:
    """The id and the subject of each commit that has a parent, oldest first."""
    log = ["git", "-C", str(repository), "log", "--reverse", "--min-parents=1", "--format=%h %s", *revisions]
    return [line.split(" ", 1) for line in subprocess.check_output(log, encoding="utf-8").splitlines()]


def main() -> None:
    options = parse_arguments()
    program = options.command or install_command()
    setup = Setup(
        options.repository, options.project_dir, options.prepare, options.load, options.exclude, program
    )
    commits = list_commits(options.repository, options.range)
    if not commits:
        sys.exit("there is no commit to replay")

    create_reporter()
    with tempfile.TemporaryDirectory() as folder, warm_dbt1(Path(folder)) as dbt:

        def replay(commit: list[str]) -> tuple[Outcome, Counter[str]]:
            trial = Trial(setup, dbt, commit[0], BUILD / "replay" / commit[0])
            outcome, detail = trial.run()
            line = f"{commit[0]} {commit[-1][:50]}: {outcome.value}{f' ({detail})' if detail else ''}"
            print(line, *(f"{count} {name}" for name, count in trial.counts.items()), sep="; ", flush=True)
            return outcome, trial.counts

        with ThreadPoolExecutor(options.jobs) as pool:
            results = list(pool.map(replay, commits))
    counts = Counter(outcome for outcome, _ in results)

    print("\n| outcome | commits |\n|---|--:|")
    for outcome in Outcome:
        print(f"| {outcome.value} | {counts[outcome]} |")
    for name in NEEDED, BUILT_BY_CI, BUILT_BY_DBT:
        print(f"| {name} | {sum(models[name] for _, models in results)} |")
    sys.exit(counts[Outcome.FALSE_PASS] > 0)


if __name__ == "__main__":
    main()
