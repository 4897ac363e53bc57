"""Calls dbt, and reads what it wrote."""

import dataclasses
import itertools
import json
import os
import re
import tempfile
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from pg_dbt_state import dotenv_file
from pg_dbt_state.artifacts import Artifact, read_if_there
from pg_dbt_state.digests import with_digests
from pg_dbt_state.jobs.dbt_arguments import DbtArguments
from pg_dbt_state.jobs.program import Process, Program
from pg_dbt_state.messages import CommandError, say
from pg_dbt_state.profiles import Target
from pg_dbt_state.progress import step
from pg_dbt_state.project import Mapping, Project, read_yaml

# What would make dbt defer, select or refresh other than it is told to.
STEERING_VARIABLES = re.compile(
    r"DBT_(ENGINE_)?(STATE|DEFER|DEFER_STATE|FAVOR_STATE|FAVOR_STATE_MODE|DEFER_TO_STATE|ARTIFACT_STATE_PATH"
    r"|FULL_REFRESH|RESOURCE_TYPES|EXCLUDE_RESOURCE_TYPES)"
)
COLOURS = re.compile(r"\x1b\[[0-9;]*m")
ARTIFACT_FILES = ("manifest.json", "run_results.json")
# How dbt 1 and dbt 2 open an error. Its message runs on to the next empty line.
ERROR_OPENING = re.compile(r"\b[A-Z]\w+ Error\b|^\W*error\b")
ERROR_LINES = 3
LAST_LINES = 200
# A line of dbt ls, for one node.
LISTED_NODE = re.compile(r'\{\s*"unique_id"\s*:\s*".*"\s*\}$')
# These would hide those lines, or wrap them.
LOGGING_FLAGS = ("--log-format", "--log-level", "--quiet", "-q", "--debug", "-d")


class StepFailed(Exception):
    """dbt could not do a step, which is most likely the fault of the project's code."""


@dataclass(frozen=True)
class Outcome:
    """What one call of dbt left: its exit status, and each artifact that this very call wrote."""

    status: int
    manifest: Artifact | None
    run_results: Artifact | None
    # Those of the first error that dbt printed.
    error_lines: list[str]
    # The unique_ids that dbt ls printed.
    listed: list[str]
    # The end of all that it printed.
    last_lines: list[str]
    # When it began and ended.
    period: tuple[datetime, datetime]

    @property
    def first_error(self) -> str:
        return "\n".join(self.error_lines[:ERROR_LINES])

    @property
    def results(self) -> list[Mapping]:
        return self.run_results.results if self.run_results else []


@dataclass(frozen=True)
class Dbt:
    """dbt, for one project and target. Every call gets the running_flags."""

    program: Program
    project: Project
    target: Target
    running_flags: DbtArguments
    # Variables to set for dbt alone.
    environment: dict[str, str] = field(default_factory=dict, repr=False)

    def run(self, command: str, *arguments: str, steerable: bool = False) -> Outcome:
        """Run a command of dbt, and pass its log on to standard error. A failure of dbt does not raise.

        The manifest comes back with its digests. Only a steerable call obeys such variables as DBT_STATE and
        DBT_FULL_REFRESH.
        """
        with self.running(command, *arguments, steerable=steerable) as outcome:
            return outcome()

    @contextmanager
    def running(
        self, command: str, *arguments: str, steerable: bool = False
    ) -> Iterator[Callable[[], Outcome]]:
        """As run, but dbt works beside the block. That may wait for the outcome, or else dbt is stopped."""
        folder = self.project.target_folder
        for name in ARTIFACT_FILES:
            (folder / name).unlink(missing_ok=True)
        flags = ["--target-path", str(folder.absolute()), "--write-json", *self.running_flags.words()]
        began = datetime.now(timezone.utc)

        def outcome() -> Outcome:
            ended = self._follow(process, command, began)
            manifest, run_results = (read_if_there(folder / name) for name in ARTIFACT_FILES)
            if manifest:
                manifest = with_digests(manifest, self.project, self.project.flag_vars)
            return dataclasses.replace(ended, manifest=manifest, run_results=run_results)

        with self._call(command, [*flags, *arguments], steerable) as process:
            yield outcome

    def _call(self, command: str, arguments: list[str], steerable: bool) -> AbstractContextManager[Process]:
        line = [command, "--project-dir", str(self.project.root.absolute())]
        line += ["--profiles-dir", str(self.target.profiles_dir.absolute()), "--target", self.target.name]
        line += ["--profile", self.project.profile] if self.project.profile else []
        line += ["--vars", self.project.vars] if self.project.vars else []
        environment = (dict(os.environ) if steerable else without_steering()) | self.environment
        return self.program.call([*line, *arguments], environment)

    def _follow(self, process: Process, command: str, began: datetime) -> Outcome:
        """The outcome, without the artifacts."""
        error_lines: list[str] = []
        listed: list[str] = []
        last_lines: deque[str] = deque(maxlen=LAST_LINES)
        for printed in process.output():
            text = self._without_password(COLOURS.sub("", printed.rstrip()))
            if command == "ls" and (node := LISTED_NODE.search(text)):
                listed.append(json.loads(node[0])["unique_id"])
                continue
            say(text)
            last_lines.append(text)
            if len(error_lines) < LAST_LINES and (error_lines or ERROR_OPENING.search(text)):
                error_lines.append(text.strip())
        first_error = list(itertools.takewhile(bool, error_lines))
        period = began, datetime.now(timezone.utc)
        assert process.status is not None
        return Outcome(process.status, None, None, first_error, listed, list(last_lines), period)

    def _without_password(self, line: str) -> str:
        """dbt quotes a value that it refuses in a profile, such as a password of digits."""
        password = self.target.libpq.get("password")
        return line.replace(password, "*****") if password and "credentials" in line.lower() else line

    def install_packages(self) -> None:
        """Run dbt deps, if the project needs it."""
        if not needs_packages(self.project):
            return
        arguments = self.running_flags.without("--threads").words()
        with step("Installing packages"), self._call("deps", arguments, steerable=False) as process:
            status = self._follow(process, "deps", datetime.now(timezone.utc)).status
        if status:
            raise CommandError(f"dbt deps exited with {status}")

    def parse(self) -> Artifact:
        """A manifest with no compiled SQL. Raises StepFailed if dbt cannot parse the project."""
        with self.running("parse") as outcome:
            return parsed_manifest(outcome)

    @contextmanager
    def parsing_ahead(self) -> Iterator[Callable[[], Artifact]]:
        """Gives parse, for a block that may need it. A process that can be stopped cleanly begins at once."""
        if not self.program.python:
            yield self.parse
            return
        with self.running("parse") as outcome:
            yield partial(parsed_manifest, outcome)

    def list_nodes(self, *selection: str) -> Outcome:
        """Run dbt ls with the flags that select, under the variables that would steer a build."""
        plain = dataclasses.replace(
            self, running_flags=self.running_flags.without("--threads", *LOGGING_FLAGS)
        )
        printing = ["--output", "json", "--output-keys", "unique_id", "--log-format", "text", "--quiet"]
        return plain.run("ls", *printing, *selection, steerable=True)

    @contextmanager
    def keeping_artifacts(self) -> Iterator[None]:
        """After the block, put back the artifacts of the target path, for dbt retry and for later steps."""
        kept = [read_if_there(self.project.target_folder / name) for name in ARTIFACT_FILES]
        try:
            yield
        finally:
            for artifact in filter(None, kept):
                Path(artifact.name).write_bytes(artifact.contents)


def parsed_manifest(outcome: Callable[[], Outcome]) -> Artifact:
    with step("Parsing"):
        parsed = outcome()
    if parsed.status or not parsed.manifest:
        raise StepFailed(f"dbt parse exited with {parsed.status}.\n{parsed.first_error}".strip())
    return parsed.manifest


def without_steering() -> dict[str, str]:
    """The environment less the STEERING_VARIABLES. One from .env stays empty, or dbt would read it again."""
    steering = set(filter(STEERING_VARIABLES.fullmatch, os.environ))
    kept = {name: value for name, value in os.environ.items() if name not in steering}
    return kept | dict.fromkeys(steering & dotenv_file.loaded, "")


def needs_packages(project: Project) -> bool:
    """Whether the project's packages are missing, or older than a file that says which it wants.

    A folder from a CI cache would otherwise hide that a pull request takes another version of a package.
    """
    lists = [project.root / "packages.yml", project.root / "dependencies.yml"]
    if not any(read_yaml(file).get("packages") for file in lists):
        return False
    if not any(project.packages_folder.glob("*")):
        return True
    installed = project.packages_folder.stat().st_mtime
    files = [*lists, project.root / "package-lock.yml"]
    return any(file.exists() and file.stat().st_mtime > installed for file in files)


@contextmanager
def state_folder(manifest: Artifact | None) -> Iterator[Path]:
    """A temporary folder for dbt's --state."""
    with tempfile.TemporaryDirectory() as folder:
        if manifest:
            Path(folder, "manifest.json").write_bytes(manifest.contents)
        yield Path(folder)


def result_for(unique_id: str, status: str) -> Mapping:
    """A member of a run's results, with all that dbt requires of one."""
    idle: Mapping = {"timing": [], "thread_id": "", "execution_time": 0, "adapter_response": {}}
    unset = dict.fromkeys(["message", "failures", "compiled", "compiled_code", "relation_name"])
    return idle | unset | {"unique_id": unique_id, "status": status}


def made_up_run(results: list[Mapping]) -> Artifact:
    """A run_results.json that both dbt and the extension accept."""
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json",
        "dbt_version": "1.8.0",
        "generated_at": "2000-01-01T00:00:00Z",
        "invocation_id": "00000000-0000-0000-0000-000000000000",
        "env": {},
    }
    run = {"metadata": metadata, "elapsed_time": 0, "args": {"which": "build", "command": "build"}}
    return Artifact("run_results.json", json.dumps(run | {"results": results}).encode())


def select_exactly(unique_ids: Collection[str], state: Path) -> list[str]:
    """Flags for dbt build that select these nodes and no others, however many. It writes into state.

    A command line has room for only so many names, and dbt searches the whole graph for each. But it
    looks up result:success in a set, so the nodes are handed over as the results of an earlier run.
    """
    run = made_up_run([result_for(unique_id, "success") for unique_id in unique_ids])
    (state / run.name).write_bytes(run.contents)
    return ["--select", "result:success", "--indirect-selection", "empty", "--state", str(state)]
