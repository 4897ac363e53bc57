"""Asks the extension for a review, and prints it."""

import json
from dataclasses import dataclass

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Call, Connection, Extension
from pg_dbt_state.messages import FOUND, OK


@dataclass(frozen=True)
class ReviewOptions:
    schema_map: str | None = None
    sample: int = 0
    since: str | None = None
    until: str | None = None
    accept: tuple[str, ...] = ()

    def arguments(self, extension: Extension) -> dict[str, object]:
        return {
            "schema_map": self.schema_map,
            "sample": self.sample,
            "since": self.since and read_as_utc(extension.connection, self.since),
            "until": self.until and read_as_utc(extension.connection, self.until),
            "accept": " ".join(self.accept) or None,
        }


@dataclass(frozen=True)
class Rerun:
    rerun: bool
    rerun_timeout: int

    def arguments(self, extension: Extension) -> dict[str, object]:
        """It also sets the time limit, for the rest of the transaction."""
        limit = f"{self.rerun_timeout}s"
        extension.connection.execute(
            "SELECT pg_catalog.set_config('dbt_state.rerun_timeout', %s, true)", [limit]
        )
        return {"rerun": self.rerun}


@dataclass(frozen=True)
class Report:
    review: Artifact
    markdown: str

    @property
    def exit_status(self) -> int:
        return OK if self.review.document.get("passed") is True else FOUND

    def print(self, output: str) -> None:
        print(self.review.contents.decode() if output == "json" else self.markdown)


def read_as_utc(connection: Connection, time: str) -> str:
    """The session keeps its own zone, because the models' SQL may depend on it."""
    with connection.transaction(force_rollback=True):
        connection.execute("SET LOCAL TimeZone = 'UTC'")
        return str(connection.execute("SELECT %s::timestamptz::text", [time]).fetchall()[0][0])


def ask_review(extension: Extension, call: Call) -> Artifact:
    return extension.required_document(call, "the review")


def rendered(extension: Extension, review: Artifact) -> Report:
    return Report(review, extension.value(Call("dbt_state_render", review=review)))


def finding(kind: str, detail: str, unique_id: str | None = None) -> dict[str, str | None]:
    return {"kind": kind, "unique_id": unique_id, "detail": detail}


def as_artifact(name: str, value: object) -> Artifact:
    return Artifact(name, json.dumps(value).encode())
