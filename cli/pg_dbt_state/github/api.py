"""GitHub's REST API, for one repository."""

import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

TIMEOUT_SECONDS = 30
ATTEMPTS = 4
# GitHub asks for this wait after a rate limit that names no time. A job should not idle for longer.
LONGEST_WAIT_SECONDS = 60

Result = TypeVar("Result")


class ApiError(Exception):
    """Its message says what went wrong, and what to do if there is anything."""


class Refusal(ApiError):
    """The token may not do this, so trying again is of no use."""


class Outage(ApiError):
    """The same request may well succeed later. wait is how many seconds GitHub asks for, if it does."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


@dataclass(frozen=True)
class Api:
    url: str
    repository: str
    token: str = field(repr=False)

    def request(self, method: str, path: str, body: object = None) -> Any:
        """One attempt, with a path from the API's root. Raises ApiError."""
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
        }
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            raise error_of_reply(error) from None
        except (http.client.HTTPException, ValueError):
            raise Outage("GitHub's reply was cut short") from None
        except OSError as error:
            raise Outage(f"GitHub cannot be reached ({getattr(error, 'reason', error)})") from None

    def get(self, path: str) -> Any:
        """One attempt, with a path from the repository's."""
        return self.request("GET", f"/repos/{self.repository}{path}")


def error_of_reply(reply: urllib.error.HTTPError) -> ApiError:
    """A rate limit comes as 429 or as 403, and then only its headers tell it from a missing permission."""
    retry_after, reset = reply.headers.get("retry-after", ""), reply.headers.get("x-ratelimit-reset", "")
    limited = f"GitHub's rate limit is reached (HTTP {reply.code})"
    if reply.code in (403, 429):
        if retry_after.isdecimal():
            return Outage(limited, int(retry_after))
        if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return Outage(limited, int(reset) - time.time())
        if reply.code == 429:
            return Outage(limited, LONGEST_WAIT_SECONDS)
    if reply.code >= 500:
        return Outage(f"GitHub is not available (HTTP {reply.code})")
    if reply.code in (403, 404):
        return Refusal(f"GitHub refuses (HTTP {reply.code}); the workflow needs pull-requests: write")
    return ApiError(f"GitHub answers HTTP {reply.code} {reply.reason}")


def with_retries(action: Callable[[], Result]) -> Result:
    """Repeat the whole action after an Outage, since a request that failed may still have had its effect."""
    for attempt in range(ATTEMPTS - 1):
        try:
            return action()
        except Outage as outage:
            if outage.wait > LONGEST_WAIT_SECONDS:
                raise
            time.sleep(max(outage.wait, 2**attempt))
    return action()
