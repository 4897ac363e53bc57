"""Keeps one comment on a pull request."""

import itertools
import json
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from typing import Any

LONGEST_COMMENT = 65_536
PAGE_SIZE = 100
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Comment:
    """One job's comment on a pull request. It is known by the marker with which its body opens."""

    api_url: str
    repository: str
    number: int
    marker: str
    token: str = field(repr=False)

    def write(self, text: str) -> None:
        """Replace the comment, or create it. Raises OSError if GitHub refuses."""
        body = f"{self.marker}\n{text}"
        if len(body) > LONGEST_COMMENT:
            ending = "\n\nThe job's summary has the rest."
            body = body[: LONGEST_COMMENT - len(ending)] + ending
        issues = f"/repos/{self.repository}/issues"
        if (own := self.find()) is None:
            self.request("POST", f"{issues}/{self.number}/comments", {"body": body})
        else:
            self.request("PATCH", f"{issues}/comments/{own}", {"body": body})

    def find(self) -> int | None:
        """The comment's id, or None. Anyone can write the marker, so the author must be the token's too."""
        login = self.login()
        for page in itertools.count(1):
            path = f"/repos/{self.repository}/issues/{self.number}/comments?per_page={PAGE_SIZE}&page={page}"
            comments = self.request("GET", path)
            for comment in comments:
                author = comment["user"] or {}
                is_own = author.get("login") == login if login else author.get("type") == "Bot"
                if is_own and comment["body"].startswith(self.marker):
                    return int(comment["id"])
            if len(comments) < PAGE_SIZE:
                break
        return None

    def login(self) -> str | None:
        """The token's user. None for the token of a workflow or an app, which may not ask who it is."""
        try:
            return str(self.request("GET", "/user")["login"])
        except urllib.error.HTTPError:
            return None

    def request(self, method: str, path: str, body: object = None) -> Any:
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
        }
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.api_url + path, data, headers, method=method)
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return json.load(response)
