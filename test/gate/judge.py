"""What a commit really does to prod's tables. Nothing here uses the extension or its command."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from gate.dbts import Dbt
from gate.files import Files, check_out
from gate.warehouse import DIGESTS, Contents, Database, Layout, differing
from harness.paths import BUILD

KNOWN_BUILDS = BUILD / "gate" / "judged"


class Truth(Enum):
    SAME = "the tables are the same"
    DIFFERS = "a table differs"
    FAILS = "the build fails"


@dataclass(frozen=True)
class Ruling:
    truth: Truth
    detail: str = ""


@dataclass(frozen=True)
class Judge:
    dbt: Dbt
    database: Database
    folder: Path

    def rule(self, base: Files, commit: Files, loads: list[str]) -> Ruling:
        """Build each commit in full from all loads but the last, and once more after the last."""
        before, after = self.builds(base, loads), self.builds(commit, loads)
        if isinstance(before, str):
            raise RuntimeError(f"the base commit does not build:\n{before}")
        if isinstance(after, str):
            return Ruling(Truth.FAILS, after)
        for when, old, new in zip(("in a full build", "in the next run"), before, after, strict=True):
            if names := differing(old, new):
                return Ruling(Truth.DIFFERS, f"{', '.join(names)} {when}")
        return Ruling(Truth.SAME)

    def fresh_layout(self, commit: Files, loads: list[str]) -> Layout:
        """The columns that a build from nothing gives."""
        self.database.create()
        self.database.run("".join(loads))
        command = ["dbt", "build", "--target", "prod", "--quiet", "--exclude", "resource_type:test"]
        self.dbt.run(command, check_out(commit, self.folder), self.database).check_returncode()
        return self.database.layout()

    def builds(self, commit: Files, loads: list[str]) -> list[Contents] | str:
        """The tables after each build, or dbt's output if one fails. Known answers are kept on disk."""
        inputs = json.dumps([self.dbt.release, commit, loads, DIGESTS], sort_keys=True)
        known = KNOWN_BUILDS / hashlib.sha256(inputs.encode()).hexdigest()
        if known.exists():
            built: list[Contents] | str = json.loads(known.read_text())
            return built
        built = self.build_twice(commit, loads)
        answer = self.folder / "answer.json"
        answer.write_text(json.dumps(built))
        KNOWN_BUILDS.mkdir(parents=True, exist_ok=True)
        shutil.move(answer, known)
        return built

    def build_twice(self, commit: Files, loads: list[str]) -> list[Contents] | str:
        check_out(commit, self.folder)
        self.database.create()
        built = []
        for script in "".join(loads[:-1]), loads[-1]:
            self.database.run(script)
            done = self.dbt.run(["dbt", "build", "--target", "prod", "--quiet"], self.folder, self.database)
            if done.returncode:
                return done.stdout + done.stderr
            built.append(self.database.contents())
        return built
