"""Asks the extension for a review, and prints it."""

import json
from dataclasses import dataclass

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.extension import Call, Connection, Extension


@dataclass(frozen=True)
class ReviewOptions:
    """The options that ci, preview and report share."""

    schema_map: str | None = None
    sample: int = 0
    since: str | None = None
    until: str | None = None
    accept: tuple[str, ...] = ()

    def arguments(self, extension: Extension) -> dict[str, object]:
        """The arguments for dbt_state_review. The server raises here for a time that it cannot read."""
        return {
            "schema_map": self.schema_map,
            "sample": self.sample,
            "since": self.since and read_as_utc(extension.connection, self.since),
            "until": self.until and read_as_utc(extension.connection, self.until),
            "accept": " ".join(self.accept) or None,
        }


@dataclass(frozen=True)
class Rerun:
    """Whether to run both versions of a model that differs, and for how many seconds in all."""

    rerun: bool
    rerun_timeout: int

    def arguments(self, extension: Extension) -> dict[str, object]:
        """The argument for dbt_state_review. This also sets the time limit, until the transaction ends."""
        extension.configure("dbt_state.rerun_timeout", f"{self.rerun_timeout}s")
        return {"rerun": self.rerun}


@dataclass(frozen=True)
class Report:
    """A review's document, and the same as Markdown."""

    review: Artifact
    markdown: str

    @property
    def passed(self) -> bool:
        return self.review.document.get("passed") is True

    def print(self, output: str) -> None:
        print(self.review.contents.decode() if output == "json" else self.markdown)


def read_as_utc(connection: Connection, time: str) -> str:
    """The time with its zone spelled out, which is UTC if it names none.

    The session keeps its own zone, because the models' SQL may depend on it.
    """
    with connection.transaction(force_rollback=True):
        connection.execute("SET LOCAL TimeZone = 'UTC'")
        return str(connection.execute("SELECT %s::timestamptz::text", [time]).fetchall()[0][0])


def ask_review(extension: Extension, call: Call) -> Artifact:
    """Run a call that gives a review's document."""
    return extension.required_document(call, "the review")


def rendered(extension: Extension, review: Artifact) -> Report:
    return Report(review, extension.value(Call("dbt_state_render", review=review)))


def finding(kind: str, detail: str, unique_id: str | None = None) -> dict[str, str | None]:
    """A finding as dbt_state_amend_review takes it."""
    return {"kind": kind, "unique_id": unique_id, "detail": detail}


def as_artifact(name: str, value: object) -> Artifact:
    return Artifact(name, json.dumps(value).encode())
