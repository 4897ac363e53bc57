"""Hold deploy and ci against full builds of random pull requests: make gatecheck [GATE='--count 10']"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from random import Random

from gate.dbts import dbt2, warm_dbt1
from gate.kinds import KINDS
from gate.merge_kinds import MERGE_KINDS, MergeKind
from gate.merge_trial import MergeResult, MergeTrial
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
    option("--merges", type=int, default=len(MERGE_KINDS), help="of generated ones; by default all")
    option("--only", nargs="+", choices=[*KINDS, *MERGE_KINDS], metavar="KIND", help="of both, only these")
    option("--moving", type=float, default=0.3, help="the share whose sources move after the deploy")
    option("--dbt2", type=float, default=0, help="the share that run on dbt 2")
    option("--jobs", type=int, default=1, help="how many projects to work on at once")
    option("--command", help="a program to try in place of pg_dbt_state, such as true")
    option("ci_arguments", nargs="*", metavar="-- CI_ARGUMENT", help="further arguments for ci")
    return parser.parse_args()


def install_command() -> str:
    subprocess.run([ROOT / "scripts" / "install-command"], check=True)
    return str(BUILD / "bin" / "pg_dbt_state")


def announce(title: str, result: Result | MergeResult, story: Path) -> None:
    line = f"{title}: {result.outcome.value}"
    if kinds := result.answer.blocking_kinds() | result.answer.kinds_about_the_deploy():
        line += f" ({', '.join(sorted(kinds))})"
    if result.outcome.is_fault:
        story.write_text(result.story())
        line += f"; see {story.relative_to(ROOT)}"
    print(line, flush=True)


def run_shop(trial: Trial, requests: Sequence[PullRequest], seed: int) -> Iterator[Result]:
    for result in trial.run(requests):
        request, name = result.pull_request, result.push.kind.name
        setting = ", dbt 2" * request.shop.on_dbt2 + ", moving" * request.sources_move
        announce(
            f"{request.number:3} {name}{setting}", result, STORIES / f"{seed}-{request.number}-{name}.txt"
        )
        yield result


def run_merges(trial: MergeTrial, kinds: Sequence[MergeKind]) -> Iterator[MergeResult]:
    for result in trial.run(kinds):
        title = result.kind.name + ", refreshed" * (result.commit != result.kind.subject.files)
        announce(title, result, STORIES / f"{result.kind.base}-{result.kind.change}.txt")
        yield result


def print_counts(results: Sequence[Result], merges: Sequence[MergeResult]) -> None:
    print("\n| outcome | listed kinds | with moving sources | on dbt 2 | generated |\n|---|--:|--:|--:|--:|")
    columns = [
        Counter(result.outcome for result in results),
        Counter(result.outcome for result in results if result.pull_request.sources_move),
        Counter(result.outcome for result in results if result.pull_request.shop.on_dbt2),
        Counter(result.outcome for result in merges),
    ]
    for outcome in Outcome:
        print(f"| {outcome.value} | {' | '.join(str(column[outcome]) for column in columns)} |")


def main() -> None:
    options = parse_arguments()
    requests = plan(options.seed, options.count, Mix(options.moving, options.dbt2))
    requests = [request for request in requests if request.kind.name in (options.only or KINDS)]
    generated = Random(options.seed).sample(list(MERGE_KINDS.values()), len(MERGE_KINDS))[: options.merges]
    generated = [kind for kind in generated if kind.name in (options.only or MERGE_KINDS)]
    if not requests and not generated:
        sys.exit("there is no pull request to run")
    by_shop: dict[Shop, list[PullRequest]] = defaultdict(list)
    for request in requests:
        by_shop[request.shop].append(request)
    by_base: dict[str, list[MergeKind]] = defaultdict(list)
    for kind in generated:
        by_base[kind.base].append(kind)

    gate = Gate(options.command or install_command(), options.ci_arguments)
    STORIES.mkdir(parents=True, exist_ok=True)
    for story in STORIES.glob("*.txt"):
        story.unlink()
    create_reporter()
    with (
        tempfile.TemporaryDirectory() as folder,
        warm_dbt1(Path(folder)) as dbt1,
        ThreadPoolExecutor(options.jobs) as pool,
    ):

        def try_shop(shop: Shop) -> list[Result]:
            trial = Trial(gate, shop, dbt2() if shop.on_dbt2 else dbt1, Path(folder))
            return list(run_shop(trial, by_shop[shop], options.seed))

        def try_base(base: str) -> list[MergeResult]:
            return list(run_merges(MergeTrial(gate, base, dbt1, Path(folder)), by_base[base]))

        of_shops, of_bases = pool.map(try_shop, by_shop), pool.map(try_base, by_base)
        results, merges = list(chain(*of_shops)), list(chain(*of_bases))

    pushes = sum(len(request.pushes) for request in requests)
    print(
        f"\n{len(requests)} pull requests of listed kinds, {pushes} pushes; {len(generated)} generated ones"
    )
    print_counts(results, merges)
    sys.exit(any(result.outcome.is_fault for result in results) or any(m.outcome.is_fault for m in merges))


if __name__ == "__main__":
    main()
