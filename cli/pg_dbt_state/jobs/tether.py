"""Runs a program that cannot outlive the command, even if the command is killed.

A dbt that ran on would write into a schema that the next job takes for its own.
"""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

SECONDS_TO_STOP = 5

# It is told a process group, and then waits for the end of its input, which comes when the command dies.
WATCHDOG = 'read -r group || exit; read -r _; kill -s INT -- "-$group"; sleep 1; kill -s KILL -- "-$group"'


@contextmanager
def tethered(
    line: Sequence[str], environment: Mapping[str, str], stdin: int
) -> Iterator["subprocess.Popen[str]"]:
    """Start the program, with all its output in stdout. After the block, it and its children are gone.

    Both processes get a session of their own: the program so that a signal reaches a dbt behind a wrapper
    too, and the watchdog so that a signal to the command's group does not end it first.
    """
    with (
        subprocess.Popen(
            ["/bin/sh", "-c", WATCHDOG],
            env={"PATH": os.defpath},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            start_new_session=True,
        ) as watchdog,
        subprocess.Popen(
            line,
            env=environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process,
    ):
        try:
            print(process.pid, file=watchdog.stdin, flush=True)
            yield process
        finally:
            try:
                interrupt(process)
            finally:
                signal_group(process, signal.SIGKILL)
                watchdog.kill()


def interrupt(process: "subprocess.Popen[str]") -> None:
    """Only on SIGINT does dbt cancel its queries."""
    if process.poll() is None:
        signal_group(process, signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=SECONDS_TO_STOP)


def signal_group(process: "subprocess.Popen[str]", number: int) -> None:
    # macOS answers with a PermissionError for a group whose members have all exited.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
