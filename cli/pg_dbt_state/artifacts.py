"""dbt's JSON files. They stay bytes for the server to parse, unless the command needs to look inside."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pg_dbt_state.messages import CommandError
from pg_dbt_state.project import Mapping, mapping_at

# dbt writes the metadata first, so it can be read and replaced without parsing the rest.
OPENING = re.compile(rb'\s*\{\s*"metadata"\s*:\s*(?=\{)')
METADATA_BYTES = 64 * 1024


@dataclass(frozen=True)
class Artifact:
    """A JSON document as bytes. Its name, which errors show, is its path if it came from a file."""

    name: str
    contents: bytes = field(repr=False)

    @cached_property
    def document(self) -> Mapping:
        """The parsed contents, or {} if they are no JSON object. The server then says what is wrong."""
        try:
            document = json.loads(self.contents)
        except (ValueError, RecursionError):
            return {}
        return document if isinstance(document, dict) else {}

    @cached_property
    def _leading_metadata(self) -> tuple[Mapping, slice] | None:
        """The metadata and its place in the contents, or None if the file does not open with it."""
        opening = OPENING.match(self.contents)
        if not opening:
            return None
        start = opening.end()
        text = self.contents[start : start + METADATA_BYTES].decode(errors="surrogateescape")
        try:
            metadata, length = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            return None
        return metadata, slice(start, start + len(text[:length].encode(errors="surrogateescape")))

    @property
    def metadata(self) -> Mapping:
        leading = self._leading_metadata
        return leading[0] if leading else mapping_at(self.document, "metadata")

    @property
    def is_manifest(self) -> bool:
        return "/manifest/" in str(self.metadata.get("dbt_schema_version"))

    @property
    def is_from_dbt_1(self) -> bool:
        return str(self.metadata.get("dbt_version")).startswith("1.")

    @property
    def nodes(self) -> dict[str, Mapping]:
        """A manifest's nodes and functions, by unique_id. Sources and unit tests are not among them."""
        return mapping_at(self.document, "nodes") | mapping_at(self.document, "functions")

    @property
    def arguments(self) -> Mapping:
        """The command line that a run_results.json records. dbt 2 keeps only the name of the command."""
        return mapping_at(self.document, "args")

    @property
    def results(self) -> list[Mapping]:
        """Those of a run_results.json."""
        return list(self.document.get("results", []))

    def is_same_invocation(self, other: "Artifact") -> bool:
        invocation = self.metadata.get("invocation_id")
        return invocation is not None and invocation == other.metadata.get("invocation_id")

    def with_metadata(self, **changes: Any) -> "Artifact":
        """A copy with these members of the metadata replaced."""
        metadata = self.metadata | changes
        if not self._leading_metadata:
            return self.with_members(metadata=metadata)
        place, old = self._leading_metadata[1], memoryview(self.contents)
        contents = b"".join([old[: place.start], json.dumps(metadata).encode(), old[place.stop :]])
        if "document" not in vars(self):
            return Artifact(self.name, contents)
        return self._copy(contents, self.document | {"metadata": metadata})

    def with_env(self, entries: dict[str, str]) -> "Artifact":
        """A copy with more in metadata.env, where dbt allows any strings and ignores them."""
        return self.with_metadata(env=mapping_at(self.metadata, "env") | entries)

    def with_members(self, **changes: Any) -> "Artifact":
        """A copy with these top-level members replaced. It parses the whole document."""
        document = self.document | changes
        return self._copy(json.dumps(document).encode(), document)

    def _copy(self, contents: bytes, document: Mapping) -> "Artifact":
        """It need not be parsed again. The two share their members, so nothing may change a document."""
        copy = Artifact(self.name, contents)
        vars(copy)["document"] = document
        return copy

    def with_nodes(self, replacements: dict[str, Mapping]) -> "Artifact":
        """A copy of a manifest with these of its nodes and functions replaced."""
        return self.with_members(
            **{
                name: {unique_id: replacements.get(unique_id, node) for unique_id, node in nodes.items()}
                for name in ("nodes", "functions")
                if (nodes := mapping_at(self.document, name))
            }
        )


def with_status(results: Iterable[Mapping], status: str) -> set[str]:
    """The unique_ids of the results that have it. For those that failed, ask builds.failures_in."""
    return {result["unique_id"] for result in results if str(result.get("status")).lower() == status}


def read_artifact(file: Path) -> Artifact:
    """Raises CommandError if the file is unreadable or empty. Whether it is JSON is not checked."""
    try:
        contents = file.read_bytes()
    except OSError as error:
        raise CommandError(f"cannot read {file}: {error.strerror}") from None
    if not contents:
        raise CommandError(f"{file} is empty")
    return Artifact(str(file), contents)


def read_if_there(file: Path) -> Artifact | None:
    return read_artifact(file) if file.exists() else None


def read_own_run(manifest: Artifact) -> Artifact | None:
    """The run_results.json beside a manifest's file, if one invocation of dbt wrote both."""
    run = read_if_there(Path(manifest.name).with_name("run_results.json"))
    return run if run and run.is_same_invocation(manifest) else None
