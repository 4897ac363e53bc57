"""Hold deploy and ci against full builds of random pull requests: make gatecheck [GATE='--count 10']"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gate.dbts import dbt2, warm_dbt1
from gate.kinds import KINDS
from gate.outcomes import Outcome
from gate.plan import Mix, PullRequest, plan
from gate.shop import Shop
from gate.trial import Gate, Result, Trial
from gate.warehouse import create_reporter
from harness.paths import BUILD, ROOT

STORIES = BUILD / "gate"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("--seed", type=int, default=1)
    option("--count", type=int, default=len(KINDS), help="of pull requests; by default one of each kind")
    option("--only", nargs="+", choices=KINDS, metavar="KIND", help="of those, run only these kinds")
    option("--moving", type=float, default=0.3, help="the share whose sources move after the deploy")
    option("--dbt2", type=float, default=0, help="the share that run on dbt 2")
    option("--jobs", type=int, default=1, help="how many projects to work on at once")
    option("--command", help="a program to try in place of pg_dbt_state, such as true")
    option("ci_arguments", nargs="*", metavar="-- CI_ARGUMENT", help="further arguments for ci")
    return parser.parse_args()


def install_command() -> str:
    subprocess.run([ROOT / "scripts" / "install-command"], check=True)
    return str(BUILD / "bin" / "pg_dbt_state")


def announce(result: Result, seed: int) -> Result:
    request = result.pull_request
    setting = ", dbt 2" * request.shop.on_dbt2 + ", moving" * request.sources_move
    line = f"{request.number:3} {result.push.kind.name}{setting}: {result.outcome.value}"
    if blocking := result.answer.blocking_kinds():
        line += f" ({', '.join(sorted(blocking))})"
    if result.outcome.is_fault:
        story = STORIES / f"{seed}-{request.number}-{result.push.kind.name}.txt"
        story.write_text(result.story())
        line += f"; see {story.relative_to(ROOT)}"
    print(line, flush=True)
    return result


def print_counts(requests: Sequence[PullRequest], results: Sequence[Result]) -> None:
    pushes = sum(len(request.pushes) for request in requests)
    print(
        f"\n{len(requests)} pull requests of {len({r.kind.name for r in requests})} kinds, {pushes} pushes\n"
    )
    print("| outcome | all | with moving sources | on dbt 2 |\n|---|--:|--:|--:|")
    columns = [
        Counter(result.outcome for result in results),
        Counter(result.outcome for result in results if result.pull_request.sources_move),
        Counter(result.outcome for result in results if result.pull_request.shop.on_dbt2),
    ]
    for outcome in Outcome:
        print(f"| {outcome.value} | {' | '.join(str(column[outcome]) for column in columns)} |")


def main() -> None:
    options = parse_arguments()
    requests = plan(options.seed, options.count, Mix(options.moving, options.dbt2))
    requests = [request for request in requests if request.kind.name in (options.only or KINDS)]
    if not requests:
        sys.exit("there is no pull request to run")
    by_shop: dict[Shop, list[PullRequest]] = defaultdict(list)
    for request in requests:
        by_shop[request.shop].append(request)

    gate = Gate(options.command or install_command(), options.ci_arguments)
    STORIES.mkdir(parents=True, exist_ok=True)
    for request in requests:
        for story in STORIES.glob(f"{options.seed}-{request.number}-*.txt"):
            story.unlink()
    create_reporter()
    with tempfile.TemporaryDirectory() as folder, warm_dbt1(Path(folder)) as dbt1:
        trials = [Trial(gate, shop, dbt2() if shop.on_dbt2 else dbt1, Path(folder)) for shop in by_shop]

        def run(trial: Trial) -> list[Result]:
            return [announce(result, options.seed) for result in trial.run(by_shop[trial.shop])]

        with ThreadPoolExecutor(options.jobs) as pool:
            results = [result for results in pool.map(run, trials) for result in results]

    print_counts(requests, results)
    sys.exit(any(result.outcome.is_fault for result in results))


if __name__ == "__main__":
    main()
