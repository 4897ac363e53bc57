"""GitHub's API for the comments of pull request 7 of o/r, on this machine. Its token is "token"."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

BOT = {"login": "github-actions[bot]", "type": "Bot"}
Comments = list[dict[str, Any]]


@dataclass
class GitHub:
    # Each keeps the bodies that it has had as its history.
    comments: Comments = field(default_factory=list)
    # What else a GET finds, by path.
    resources: dict[str, object] = field(default_factory=dict)
    # How the next writes are answered after they have had their effect: a status and headers.
    faults: list[tuple[int, dict[str, str]]] = field(default_factory=list)


@contextmanager
def serving_github() -> Iterator[GitHub]:
    """Points the runner's variables at it."""
    github = GitHub()
    written = github.comments

    class Api(BaseHTTPRequestHandler):
        def answer(self, status: int, body: object = None, headers: dict[str, str] | None = None) -> None:
            self.send_response(status)
            for header in (headers or {}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self) -> None:
            page = re.fullmatch(r"/repos/o/r/issues/7/comments\?per_page=100&page=(\d+)", self.path)
            found = written[int(page[1]) * 100 - 100 :][:100] if page else github.resources.get(self.path)
            self.answer(403 if found is None else 200, found)

        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
            if self.headers["Authorization"] != "Bearer token":
                return self.answer(403)
            if self.command == "POST":
                written.append({"id": len(written), "user": BOT, "history": []})
            comment = written[-1 if self.command == "POST" else int(self.path.rpartition("/")[2])]
            comment.update(body=body, history=[*comment["history"], body])
            status, headers = github.faults.pop(0) if github.faults else (200, {})
            self.answer(status, headers=headers)

        do_PATCH = do_POST

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        os.environ.update(GITHUB_API_URL=url, GITHUB_REPOSITORY="o/r", no_proxy="127.0.0.1")
        try:
            yield github
        finally:
            server.shutdown()
