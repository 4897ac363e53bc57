"""Keeps one comment on a pull request."""

import itertools
from dataclasses import dataclass

from pg_dbt_state.github.api import Api, Refusal, with_retries
from pg_dbt_state.project import Mapping

LONGEST_COMMENT = 65_536
PAGE_SIZE = 100


@dataclass(frozen=True)
class Comment:
    """One job's comment on a pull request. It is known by the marker with which its body opens."""

    api: Api
    number: int
    marker: str

    def read(self) -> str:
        """What follows the marker, or "" if there is no comment yet. Raises ApiError."""
        own = with_retries(self.find)
        return str(own["body"]).removeprefix(self.marker).lstrip() if own else ""

    def write(self, text: str) -> None:
        """Replace the comment, or create it. Raises ApiError."""
        body = f"{self.marker}\n{text}"
        if len(body) > LONGEST_COMMENT:
            ending = "\n\nThe job's summary has the rest."
            body = body[: LONGEST_COMMENT - len(ending)] + ending
        with_retries(lambda: self.put(body))

    def put(self, body: str) -> None:
        issues = f"/repos/{self.api.repository}/issues"
        if own := self.find():
            self.api.request("PATCH", f"{issues}/comments/{own['id']}", {"body": body})
        else:
            self.api.request("POST", f"{issues}/{self.number}/comments", {"body": body})

    def find(self) -> Mapping | None:
        """Anyone can write the marker, so the author must be the token's too."""
        login = self.login()
        for page in itertools.count(1):
            comments = self.api.get(f"/issues/{self.number}/comments?per_page={PAGE_SIZE}&page={page}")
            for comment in comments:
                author = comment["user"] or {}
                is_own = author.get("login") == login if login else author.get("type") == "Bot"
                if is_own and comment["body"].startswith(self.marker):
                    return dict(comment)
            if len(comments) < PAGE_SIZE:
                break
        return None

    def login(self) -> str | None:
        """The token's user. None for the token of a workflow or an app, which may not ask who it is."""
        try:
            return str(self.api.request("GET", "/user")["login"])
        except Refusal:
            return None
