"""What the command says on standard error. Standard output is kept for its answer."""

import sys
import traceback
from collections.abc import Sequence

# The exit statuses.
OK = 0
FOUND = 1
ERROR = 2


class CommandError(Exception):
    """A failure whose message is fit to show: it holds no password and no part of a manifest."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"pg_dbt_state: warning: {message}")


def describe_failure(failure: BaseException) -> str:
    """The words for a failure, which are fit for a log or a report.

    For an unforeseen one, this prints the traceback and returns only the type, since its message may quote
    anything.
    """
    if isinstance(failure, CommandError | OSError):
        return str(failure)
    if isinstance(failure, KeyboardInterrupt):
        return "interrupted"
    say("".join(traceback.format_tb(failure.__traceback__)).rstrip())
    return f"internal error: {type(failure).__name__}"


def counted(count: int, noun: str) -> str:
    """As in "1 node" and "1,200 nodes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], limit: int = 3) -> str:
    """As in "a, b, c and 4 more"."""
    shown = ", ".join(names[:limit])
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown
