"""Says what a job is doing, how far it has got, and at the end how long each step took."""

import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pg_dbt_state.messages import say

if TYPE_CHECKING:
    from rich.progress import Progress

# The notice that the extension sends under dbt_state.model_progress.
NOTICE = re.compile(r"(?P<doing>(?:comparing|checking|running) .+) \((?P<number>\d+) of (?P<total>\d+)\)")


@dataclass
class Timing:
    """Of one job. A step within another counts for the outer one."""

    began: float = field(default_factory=time.monotonic)
    # By the first word of their titles, which leaves out the counts.
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    depth: int = 0
    bar: "Progress | None" = None


timing = Timing()


@contextmanager
def timed_job() -> Iterator[None]:
    global timing
    timing = Timing()
    try:
        yield
    finally:
        if timing.seconds:
            steps = ", ".join(f"{name.lower()} {seconds:.1f}" for name, seconds in timing.seconds.items())
            say(f"==> Took {time.monotonic() - timing.began:.1f} s: {steps}")


@contextmanager
def step(title: str) -> Iterator[None]:
    """Announce a step of a job. A terminal also gets a bar meanwhile."""
    say(f"==> {title}")
    started = time.monotonic()
    timing.depth += 1
    try:
        with bar_on_terminal(title):
            yield
    finally:
        timing.depth -= 1
        if not timing.depth:
            timing.seconds[title.split()[0]] += time.monotonic() - started


@contextmanager
def bar_on_terminal(title: str) -> Iterator[None]:
    if timing.bar or not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as timing.bar:
        timing.bar.add_task(title, total=None)
        try:
            yield
        finally:
            timing.bar = None


def shows_as_progress(notice: str) -> bool:
    """Show the notice, if it is one of the extension's on its progress."""
    if not (found := NOTICE.fullmatch(notice)):
        return False
    done, total = int(found["number"]) - 1, int(found["total"])
    text = f"{found['doing']}, and {total - done - 1:,} left"
    if timing.bar:
        timing.bar.update(timing.bar.task_ids[0], description=text, completed=done, total=total)
    else:
        say(f"    {text}")
    return True
