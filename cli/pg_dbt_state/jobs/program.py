"""Starts dbt's program. A start of dbt 1 takes seconds, so its processes are kept for the next call."""

import json
import os
import re
import shutil
import subprocess
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pg_dbt_state.jobs.tether import tethered
from pg_dbt_state.messages import CommandError

# The script that pip, pipx or uv writes for dbt 1. Where the path is too long for "#!", sh starts Python.
INSTALLED_SCRIPT = re.compile(
    r"""\#!(?:/bin/sh\n'''exec'\ ["']?(?P<long>/[^\n"']+?)["']?\ "\$0"\ "\$@"\n'\ '''
            |(?P<short>/\S*/python[\d.]*)(?P<option>\ -\w+)?)\n
        (?:\#.*\n|import\ \w+\n)*
        from\ dbt\.cli\.main\ import\ cli\n
        if\ __name__""",
    re.VERBOSE,
)
SCRIPT_BYTES = 4096
END_OF_CALL = f"{uuid.uuid4()} exits with "
PRINT_RELEASE = "from importlib.metadata import version; print('installed:', version('dbt-core'))"


@dataclass
class Process:
    """One of dbt's. If is_kept, it is dbt_worker.py, and outlasts its call."""

    popen: "subprocess.Popen[str]"
    is_kept: bool
    ending: ExitStack
    # Of the last call, once all of its output has been read.
    status: int | None = None

    def begin(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self.status = None
        # The output of a worker that has died says why.
        with suppress(BrokenPipeError):
            request = json.dumps([os.getcwd(), dict(environment), list(arguments)])
            print(request, file=self.popen.stdin, flush=True)

    def output(self) -> Iterator[str]:
        for line in self.popen.stdout or ():
            text, has_ended, status = line.partition(END_OF_CALL)
            if text:
                yield text
            if has_ended:
                self.status = int(status)
                return
        self.is_kept = False
        self.status = self.popen.wait()


class Program:
    """Call close at the end. Any program but dbt 1's own script, such as a wrapper, starts for each call."""

    def __init__(self, name: str) -> None:
        if not (path := shutil.which(name)):
            raise CommandError(f'cannot find the program "{name}"; install dbt, or name it with --dbt')
        self.name = name
        self.path = Path(path).resolve()
        self.python = python_of(self.path)
        self.idle: list[Process] = []

    def version_line(self) -> list[str]:
        """A command line that prints dbt's release."""
        return [*self.python, "-c", PRINT_RELEASE] if self.python else [self.name, "--version"]

    def warm_up(self) -> None:
        """Have dbt load while the job does something else."""
        if self.python:
            self.idle.append(self._start_worker())

    @contextmanager
    def call(self, arguments: Sequence[str], environment: Mapping[str, str]) -> Iterator[Process]:
        """dbt works while the block does. It is interrupted unless the block reads all of its output."""
        if self.python:
            process = self.idle.pop() if self.idle else self._start_worker()
        else:
            process = start([self.name, *arguments], environment, is_kept=False)
        try:
            if process.is_kept:
                process.begin(arguments, environment)
            yield process
        finally:
            if process.is_kept and process.status is not None:
                self.idle.append(process)
            else:
                process.ending.close()

    def close(self) -> None:
        while self.idle:
            self.idle.pop().ending.close()

    def _start_worker(self) -> Process:
        script = str(Path(__file__).with_name("dbt_worker.py"))
        return start([*self.python, script, str(self.path), END_OF_CALL], os.environ, is_kept=True)


def python_of(program: Path) -> list[str]:
    """The command line of the Python that runs dbt 1's script. It is empty for any other program."""
    with program.open("rb") as file:
        script = INSTALLED_SCRIPT.match(os.fsdecode(file.read(SCRIPT_BYTES)))
    if not script:
        return []
    return [script["long"] or script["short"], *(script["option"] or "").split()]


def start(line: Sequence[str], environment: Mapping[str, str], is_kept: bool) -> Process:
    ending = ExitStack()
    stdin = subprocess.PIPE if is_kept else subprocess.DEVNULL
    return Process(ending.enter_context(tethered(line, environment, stdin)), is_kept, ending)
