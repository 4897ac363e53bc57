"""Copies of a dbt project, with edits."""

import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from harness.paths import EXAMPLE

# (path, old, new) replaces old by new. With no old it writes the file, and with no new it deletes it.
Edit = tuple[str, str | None, str | None]


def checkout(destination: Path, edits: Iterable[Edit] = (), source: Path = EXAMPLE / "project") -> Path:
    shutil.copytree(source, destination, ignore=shutil.ignore_patterns("target", "logs", "dbt_packages"))
    for path, old, new in edits:
        file = destination / path
        if new is None:
            file.unlink()
            continue
        if old is not None:
            text = file.read_bytes().decode()
            if old not in text:
                raise ValueError(f"{old!r} is not in {path}")
            new = text.replace(old, new, -1 if old == "\n" else 1)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(new.encode())
    return destination


def checkout_example_pull_request(destination: Path) -> Path:
    checkout(destination)
    subprocess.run(["git", "apply", EXAMPLE / "pull_request.patch"], cwd=destination, check=True)
    return destination
