"""Takes the pull requests of one shop through deploy and ci, and holds each answer against the judge's."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gate.dbts import Dbt
from gate.files import Files, check_out, patch
from gate.judge import Judge, Ruling, Truth
from gate.merge import PLAIN_BUILD, deploy_twice, with_refreshes
from gate.outcomes import Answer, Outcome, outcome_of_accept, outcome_of_push
from gate.plan import PullRequest, Push
from gate.shop import Shop
from gate.warehouse import Database, differing


@dataclass(frozen=True)
class Gate:
    """The command under test."""

    program: str
    ci_arguments: Sequence[str]

    @property
    def deploy(self) -> list[str]:
        return [self.program, "deploy", "prod", "--target", "prod"]

    def ci(self, dbt: Dbt, checkout: Path, database: Database, *arguments: str) -> Answer:
        command = [self.program, "ci", "--env", "prod", "--target", "ci", "--output", "json"]
        done = dbt.run([*command, *arguments, *self.ci_arguments], checkout, database)
        return Answer(done.returncode, json.loads(done.stdout or "{}"), done.stderr)


@dataclass(frozen=True)
class Result:
    pull_request: PullRequest
    push: Push
    outcome: Outcome
    ruling: Ruling
    answer: Answer

    def story(self) -> str:
        """All that it takes to see what happened."""
        request = self.pull_request
        return "\n".join(
            [
                f"{self.outcome.value}: {self.push.kind.name}, in {request.shop}",
                f"The sources {'moved' if request.sources_move else 'stood still'} after the deploy.",
                f"Pushes: {', '.join(push.kind.name for push in request.pushes)}",
                f"The judge: {self.ruling.truth.value}. {self.ruling.detail}",
                f"\nMerged and deployed before:\n{patch(request.shop.files, request.base)}",
                f"The push:\n{patch(request.base, self.push.files)}",
                f"ci exited with {self.answer.status}:\n{self.answer.log}",
                json.dumps(self.answer.review, indent=1),
            ]
        )


class Trial:
    """A manifest names its database, so each pull request gets a copy of the deployed one, by that name."""

    def __init__(self, gate: Gate, shop: Shop, dbt: Dbt, work: Path) -> None:
        label = f"{shop.seed}_{2 if shop.on_dbt2 else 1}"
        self.gate, self.shop, self.dbt = gate, shop, dbt
        self.checkout = work / label
        self.warehouse, self.deployed = Database(label), Database(f"{label}_deployed")
        self.judge = Judge(dbt, Database(f"{label}_judge"), work / f"{label}_judge")

    def run(self, pull_requests: Sequence[PullRequest]) -> Iterator[Result]:
        try:
            self.deploy_shop()
            for request in pull_requests:
                yield from self.try_pull_request(request)
        finally:
            for database in self.warehouse, self.deployed, self.judge.database:
                database.drop()

    def deploy_shop(self) -> None:
        self.warehouse.create()
        self.warehouse.run("CREATE EXTENSION dbt_state")
        for number in range(self.shop.deployed_loads):
            self.warehouse.run(self.shop.load(number))
            self.deploy(self.shop.files)
        self.deployed.create(template=self.warehouse)

    def deploy(self, commit: Files, *arguments: str) -> None:
        command = [*self.gate.deploy, *arguments]
        done = self.dbt.run(command, check_out(commit, self.checkout), self.warehouse)
        if done.returncode:
            raise RuntimeError(f"deploy failed:\n{patch(self.shop.files, commit)}{done.stdout}{done.stderr}")

    def try_pull_request(self, request: PullRequest) -> Iterator[Result]:
        self.warehouse.create(template=self.deployed)
        if request.kind.merged:
            slim = ["--", "--select", "state:modified+"] if request.number % 2 else []
            self.deploy(request.base, *slim)
        if request.sources_move:
            self.warehouse.run(self.shop.load(self.shop.deployed_loads))
        prod = self.warehouse.contents()

        for push in request.pushes:
            ruling, answer = self.rule(request, push), self.ci(push.files)
            outcome = outcome_of_push(push.kind.nature, request.sources_move, ruling.truth, answer)
            yield Result(request, push, outcome, ruling, answer)

        # A failure that only prod's target would meet waits for accept, and accept does clear that.
        is_seen = ruling.truth is not Truth.FAILS or answer.build_failed
        commit = push.files
        if outcome is Outcome.WAITED or (outcome is Outcome.BLOCKED and request.tries_accept and is_seen):
            if ruling.truth is not Truth.FAILS and (answer.asks_for_refresh or answer.build_failed):
                harm = self.harm_of_plain_merge(request, commit)
                yield Result(
                    request, push, Outcome.SPARED_PRODUCTION if harm else Outcome.FALSE_BLOCK, ruling, answer
                )
                commit = with_refreshes(commit, answer)
            if ruling.truth is Truth.FAILS or not answer.build_failed:
                answer = self.ci(commit, "--accept", " ".join(answer.terms_to_accept()))
                yield Result(request, push, outcome_of_accept(ruling.truth, answer), ruling, answer)
        if differing(prod, self.warehouse.contents()):
            yield Result(request, push, Outcome.PROD_CHANGED, ruling, answer)
        if answer.passed and ruling.truth is not Truth.FAILS:
            fresh = self.judge.fresh_layout(commit, self.loads(request)[:-1])
            merge = deploy_twice(self.dbt, self.gate.deploy, commit, self.checkout, self.warehouse)
            faults = "\n".join(merge.faults_of_pass(fresh, answer))
            outcome = Outcome.DEPLOY_WENT_WRONG if faults else Outcome.DEPLOYED
            yield Result(request, push, outcome, Ruling(ruling.truth, faults), answer)

    def harm_of_plain_merge(self, request: PullRequest, commit: Files) -> list[str]:
        fresh = self.judge.fresh_layout(commit, self.loads(request)[:-1])
        self.judge.database.create(template=self.warehouse)
        return deploy_twice(self.dbt, PLAIN_BUILD, commit, self.checkout, self.judge.database).harm(fresh)

    def loads(self, request: PullRequest) -> list[str]:
        """Those that ci finds in the sources, and one more."""
        return [self.shop.load(n) for n in range(self.shop.deployed_loads + request.sources_move + 1)]

    def rule(self, request: PullRequest, push: Push) -> Ruling:
        return self.judge.rule(request.base, push.files, self.loads(request))

    def ci(self, commit: Files, *arguments: str) -> Answer:
        return self.gate.ci(self.dbt, check_out(commit, self.checkout), self.warehouse, *arguments)
