"""What it means when the gate and the judge agree, and when they do not."""

from dataclasses import dataclass
from enum import Enum

from gate.judge import Truth
from gate.kinds.kind import Nature
from harness.real_dbt import Json


class Outcome(Enum):
    PASSED = "harmless, and passed"
    WAITED = "harmless, and waited for accept by design"
    BLOCKED = "harmful, and blocked"
    CLEARED = "accept cleared it"
    STAYED_BLOCKED = "accept did not clear a failure"
    SPARED_PRODUCTION = "the deploy would go wrong, and accept did not clear it"
    DEPLOYED = "passed, and deployed twice"

    FALSE_PASS = "FALSE PASS"
    FALSE_BLOCK = "FALSE BLOCK"
    NOT_CLEARED = "ACCEPT DID NOT CLEAR IT"
    FAILURE_CLEARED = "ACCEPT CLEARED A FAILURE"
    DEPLOY_WENT_WRONG = "PASSED, AND THE DEPLOY WENT WRONG"
    PROD_CHANGED = "CI CHANGED PROD"
    NO_REVIEW = "THE REVIEW AND THE EXIT STATUS DISAGREE"
    MISLABELLED = "THE KIND DOES NOT DO WHAT IT SAYS"

    @property
    def is_fault(self) -> bool:
        return self.value.isupper()


TRUTH_OF = {
    Nature.REWRITE: Truth.SAME,
    Nature.HARMLESS: Truth.SAME,
    Nature.WAITS: Truth.SAME,
    Nature.DIFFERS: Truth.DIFFERS,
    Nature.FAILS: Truth.FAILS,
}


@dataclass(frozen=True)
class Answer:
    """Of one run of ci."""

    status: int
    review: Json
    log: str

    @property
    def passed(self) -> bool:
        return self.status == 0

    @property
    def build_failed(self) -> bool:
        return bool(self.review.get("verdict") == "build_failed")

    @property
    def asks_for_refresh(self) -> bool:
        return "needs_refresh" in self.blocking_kinds()

    def kinds_about_the_deploy(self) -> set[str]:
        """Those that accept can clear."""
        kinds = {each["kind"] for each in self.review.get("findings", [])}
        return kinds & {"view_dropped", "history_lost", "change_ignored", "rows_repeated", "not_rehearsed"}

    def blocking_kinds(self) -> set[str]:
        return {each["kind"] for each in self.review.get("findings", []) if each["blocks"]}

    def terms_to_accept(self) -> list[str]:
        """What a person who approves of all that blocks would pass."""
        blocking = [each for each in self.review["findings"] if each["blocks"]]
        # A finding about the whole project is accepted by its kind. A failed step has no word of its own.
        return sorted(
            {each["unique_id"] or each["kind"].replace("step_failed", "fqn:*") for each in blocking}
        )


def outcome_of_push(nature: Nature, sources_move: bool, truth: Truth, answer: Answer) -> Outcome:
    if truth is not TRUTH_OF[nature]:
        return Outcome.MISLABELLED
    if answer.passed and truth is not Truth.SAME:
        return Outcome.FALSE_PASS
    if answer.review.get("passed") != answer.passed:
        return Outcome.NO_REVIEW
    if answer.passed:
        return Outcome.PASSED
    if truth is not Truth.SAME:
        return Outcome.BLOCKED
    may_wait = nature is Nature.WAITS or (nature is Nature.HARMLESS and sources_move)
    return Outcome.WAITED if may_wait and not answer.build_failed else Outcome.FALSE_BLOCK


def outcome_of_accept(truth: Truth, answer: Answer) -> Outcome:
    if truth is Truth.FAILS:
        return Outcome.FAILURE_CLEARED if answer.passed else Outcome.STAYED_BLOCKED
    return Outcome.CLEARED if answer.passed else Outcome.NOT_CLEARED
