"""Whether a person has approved a commit's differences with the label.

GitHub does not record for which commit a label was added. So the run that sees it added notes the commit
in its comment, and later runs for that commit read the note.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from pg_dbt_state.github.api import Api, with_retries
from pg_dbt_state.github.comments import Comment
from pg_dbt_state.project import Mapping

# What an approval accepts.
EVERYTHING = "fqn:* vars flags"
# The branch of an entry in a merge queue: its pull request, and the commit that it was made on.
QUEUE_BRANCH = re.compile(r"refs/(?P<queue>heads/gh-readonly-queue/.+/)pr-(?P<number>\d+)-(?P<base>\w+)")


def note_of_approval(pull_request: Mapping) -> str:
    """The opening of a comment. It holds for the present commit alone."""
    return f"<!-- approved {pull_request['head']['sha']} -->\n"


def is_labeled_by_author(event: Mapping) -> bool:
    sender = event.get("sender", {}).get("login")
    return event.get("action") == "labeled" and sender == event["pull_request"].get("user", {}).get("login")


@dataclass(frozen=True)
class Approvals:
    """The methods raise ApiError."""

    api: Api
    label: str
    comment_on: Callable[[int], Comment]

    def is_added_by(self, event: Mapping) -> bool:
        return event.get("action") == "labeled" and self.is_the_label(event.get("label", {}))

    def is_on(self, pull_request: Mapping) -> bool:
        return any(map(self.is_the_label, pull_request.get("labels", [])))

    def is_the_label(self, label: Mapping) -> bool:
        return bool(self.label) and str(label.get("name")).casefold() == self.label.casefold()

    def was_approved(self, pull_request: Mapping) -> bool:
        """Whether an earlier run saw the label added for this commit, and it is still on."""
        note = note_of_approval(pull_request).strip()
        return self.is_on(pull_request) and self.comment_on(pull_request["number"]).read().startswith(note)

    def is_in_merge_group(self, group: Mapping) -> bool:
        """Whether the group's pull request is approved, or one ahead of it, whose changes it has too."""
        entry = QUEUE_BRANCH.fullmatch(group.get("head_ref", ""))
        if not self.label or not entry:
            return False
        if self.was_approved(with_retries(lambda: self.api.get(f"/pulls/{entry['number']}"))):
            return True
        branches = with_retries(lambda: self.api.get(f"/git/matching-refs/{quote(entry['queue'])}"))
        ahead = [branch["ref"] for branch in branches if branch["object"]["sha"] == entry["base"]]
        return any(self.is_in_merge_group({"head_ref": ref}) for ref in ahead if ref != entry[0])
