"""Takes the generated pull requests of one base through ci, and holds each answer against the deploy."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gate.dbts import Dbt
from gate.files import Files, check_out, patch
from gate.merge import PLAIN_BUILD, Merge, deploy_twice, with_refreshes
from gate.merge_kinds import BASES, FIRST_LOAD, NEXT_LOAD, OUTSIDE_VIEW, MergeKind
from gate.outcomes import Answer, Outcome
from gate.trial import Gate
from gate.warehouse import Database, Layout

SUBJECT = "analytics.subject"
ROWS = f"SELECT count(*), count(DISTINCT id), count(*) FILTER (WHERE id = 2) FROM {SUBJECT}"


def contents_of(database: Database, columns: Iterable[str]) -> str:
    """Of the subject: a digest of those columns, and its SQL if it is a view."""
    row = f"ROW({', '.join(columns)})::text"
    return database.run(f"SELECT sum(hashtext({row})), pg_get_viewdef('{SUBJECT}') FROM {SUBJECT}")


@dataclass(frozen=True)
class MergeResult:
    kind: MergeKind
    commit: Files
    outcome: Outcome
    answer: Answer
    detail: str = ""

    def story(self) -> str:
        change = patch(BASES[self.kind.base].files, self.commit)
        parts = [f"{self.outcome.value}: {self.kind.name}", self.detail, change, self.answer.log]
        return "\n".join([*parts, json.dumps(self.answer.review, indent=1)])


class MergeTrial:
    """ci is given an accept for everything, so that what still blocks is what must never be merged."""

    def __init__(self, gate: Gate, base: str, dbt: Dbt, work: Path) -> None:
        label = base.replace("-", "_")
        self.gate, self.base, self.dbt, self.checkout = gate, BASES[base], dbt, work / label
        self.warehouse, self.deployed = Database(label), Database(f"{label}_deployed")
        self.scratch = Database(f"{label}_scratch")
        self.keeps_history = self.base.materialization in ("incremental", "snapshot")

    def run(self, kinds: Sequence[MergeKind]) -> Iterator[MergeResult]:
        try:
            self.deploy_base()
            for kind in kinds:
                self.warehouse.create(template=self.deployed)
                result = self.try_commit(kind, kind.subject.files, PLAIN_BUILD)
                yield result
                if result.outcome is Outcome.SPARED_PRODUCTION and result.answer.asks_for_refresh:
                    yield self.try_commit(kind, with_refreshes(result.commit, result.answer), None)
        finally:
            for database in self.warehouse, self.deployed, self.scratch:
                database.drop()

    def deploy_base(self) -> None:
        self.warehouse.create()
        self.warehouse.run("CREATE EXTENSION dbt_state;" + FIRST_LOAD)
        done = self.dbt.run(self.gate.deploy, check_out(self.base.files, self.checkout), self.warehouse)
        if done.returncode:
            raise RuntimeError(f"deploy failed:\n{done.stdout}{done.stderr}")
        # Any deploy drops a view on a table or on a view.
        if self.base.materialization not in ("table", "view"):
            self.warehouse.run(OUTSIDE_VIEW)
        self.warehouse.run(NEXT_LOAD)
        self.deployed.create(template=self.warehouse)

    def try_commit(self, kind: MergeKind, commit: Files, if_blocked: Sequence[str] | None) -> MergeResult:
        """if_blocked is what to merge with then. Only the command knows of a declared refresh."""
        prod = self.warehouse.contents()
        answer = self.gate.ci(self.dbt, check_out(commit, self.checkout), self.warehouse, "--accept", "fqn:*")
        if prod != self.warehouse.contents():
            return MergeResult(kind, commit, Outcome.PROD_CHANGED, answer)

        self.scratch.create()
        self.scratch.run(FIRST_LOAD + NEXT_LOAD)
        builds = not self.dbt.run(PLAIN_BUILD, check_out(commit, self.checkout), self.scratch).returncode
        if not builds:
            outcome = Outcome.FALSE_PASS if answer.passed else Outcome.BLOCKED
            return MergeResult(kind, commit, outcome, answer, "it does not build from nothing")
        fresh = self.scratch.layout()
        fresh_subject = contents_of(self.scratch, fresh[SUBJECT])

        if if_blocked and not answer.passed:
            self.scratch.create(template=self.warehouse)
            command, database = if_blocked, self.scratch
        else:
            command, database = self.gate.deploy, self.warehouse
        merge = deploy_twice(self.dbt, command, commit, self.checkout, database)
        harm = merge.harm(fresh)
        if not harm and kind.subject.materialization not in ("incremental", "snapshot"):
            harm = ["it has other rows or SQL"] * (contents_of(database, fresh[SUBJECT]) != fresh_subject)
        if not answer.passed:
            return MergeResult(
                kind, commit, Outcome.SPARED_PRODUCTION if harm else Outcome.FALSE_BLOCK, answer
            )
        if faults := harm or merge.faults_of_pass(fresh, answer):
            return MergeResult(kind, commit, Outcome.DEPLOY_WENT_WRONG, answer, "\n".join(faults))

        found, happened = answer.kinds_about_the_deploy(), self.what_happened(merge, fresh)
        if found != happened:
            outcome = Outcome.DEPLOY_WENT_WRONG if happened - found else Outcome.FALSE_BLOCK
            return MergeResult(kind, commit, outcome, answer, f"found {found}, and there was {happened}")
        return MergeResult(kind, commit, Outcome.DEPLOYED, answer)

    def what_happened(self, merge: Merge, fresh: Layout) -> set[str]:
        """The kinds of finding that the review should have had."""
        rows, ids, has_lost_row = map(int, self.warehouse.run(ROWS).split("|"))
        before, after = merge.before[SUBJECT], merge.after[SUBJECT]
        loses_history = not has_lost_row or any(after.get(name) != before[name] for name in before)
        has_happened = {
            "view_dropped": bool(merge.dropped_views),
            "history_lost": self.keeps_history and loses_history,
            "change_ignored": bool(merge.lacks(fresh, {SUBJECT})),
            "rows_repeated": rows > ids and "dbt_scd_id" not in after,
        }
        return {kind for kind, is_so in has_happened.items() if is_so}
