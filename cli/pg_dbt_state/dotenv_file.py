"""The nearest .env, which dbt reads from 1.12 on."""

import os
import re
import subprocess

from pg_dbt_state.messages import CommandError

FIRST_RELEASE_TO_READ_IT = (1, 12)

# The variables that the file has set in this process.
loaded: set[str] = set()


def load() -> None:
    """As dbt does, fill in the variables that are not set."""
    import dotenv

    before = set(os.environ)
    if file := dotenv.find_dotenv(usecwd=True):
        dotenv.load_dotenv(file, override=False)
    loaded.update(set(os.environ) - before)


def unload() -> None:
    while loaded:
        os.environ.pop(loaded.pop(), None)


def unload_unless_read_by(version_line: list[str]) -> None:
    """An older dbt would build from values that it never has when it runs by itself."""
    if not loaded:
        return
    printed = subprocess.run(
        version_line,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    release = re.search(r"(?:installed:|^dbt\S*) (\d+)\.(\d+)", printed.stdout, re.MULTILINE)
    if not release:
        raise CommandError(
            f'cannot tell whether "{version_line[0]}" reads .env, because its --version names no release'
        )
    if (int(release[1]), int(release[2])) < FIRST_RELEASE_TO_READ_IT:
        unload()
