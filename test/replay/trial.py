"""Takes one commit through deploy and ci, and holds the verdict against full builds."""

import json
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from gate.dbts import Dbt
from gate.warehouse import Database
from replay.contents import differing_relations, differs_beyond_chance

PROFILES = """
replay:
  outputs:
    prod: &server
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT') | int }}"
      user: "{{ env_var('PGUSER') }}"
      password: unused
      dbname: "{{ env_var('PGDATABASE') }}"
      schema: analytics
    ci: {<<: *server, schema: ci_pr_1}
"""


NEEDED = "models that were edited or really changed"
BUILT_BY_CI = "models that ci built"
BUILT_BY_DBT = "models that Slim CI builds"


def models_run_in(checkout: Path) -> set[str]:
    """By the results that the last command left there."""
    file = checkout / "target" / "run_results.json"
    results = json.loads(file.read_bytes())["results"] if file.exists() else []
    return {result["unique_id"] for result in results if result["status"] != "skipped"}


class Outcome(Enum):
    PASSED = "changes no data, and passed"
    BLOCKED = "changes data or fails, and was blocked"
    FALSE_BLOCK = "changes no data, and was blocked"
    FALSE_PASS = "FALSE PASS"
    SKIPPED = "its parent does not build"


@dataclass(frozen=True)
class Setup:
    """prepare and load are shell commands, which run in a checkout. exclude is a selector for dbt."""

    repository: Path
    project_dir: str
    prepare: str | None
    load: str | None
    exclude: str | None
    program: str


@dataclass(frozen=True)
class Trial:
    setup: Setup
    dbt: Dbt
    commit: str
    folder: Path
    # How many models ci built, and so on. It stays empty unless both commits build.
    counts: Counter[str] = field(default_factory=Counter)

    def run(self) -> tuple[Outcome, str]:
        """Returns the outcome, and a line on why. The folder keeps the log and the report."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        (self.folder / "profiles.yml").write_text(PROFILES)
        databases = [Database(f"{self.commit}_{role}") for role in ("sources", "prod", "after", "again")]
        try:
            return self.judge(
                self.check_out(f"{self.commit}^", "parent"), self.check_out(self.commit, "commit"), *databases
            )
        finally:
            for database in databases:
                database.drop()

    def judge(
        self, parent: Path, commit: Path, sources: Database, prod: Database, after: Database, again: Database
    ) -> tuple[Outcome, str]:
        # A source that the commit starts to read is there before it is merged.
        sources.create()
        for checkout in (parent, commit) if self.setup.load else ():
            self.call(["sh", "-c", str(self.setup.load)], checkout, sources, check=True)
        prod.create(template=sources)
        prod.run("CREATE EXTENSION dbt_state")
        exclusion = ["--exclude", self.setup.exclude] if self.setup.exclude else []
        if self.call(
            [self.setup.program, "deploy", "prod", "--target", "prod", "--", *exclusion], parent, prod
        ).returncode:
            return Outcome.SKIPPED, ""
        ci = [self.setup.program, "ci", "--env", "prod", "--target", "ci", "--output", "json", *exclusion]
        answer = self.call(ci, commit, prod)
        (self.folder / "review.json").write_text(answer.stdout)

        built = models_run_in(commit)

        def builds(checkout: Path, database: Database) -> bool:
            database.create(template=sources)
            return not self.call(
                ["dbt", "build", "--target", "prod", *exclusion], checkout, database
            ).returncode

        changed = differing_relations(prod, after) if builds(commit, after) else ["the build fails"]
        # The parent is built once more after the commit, to learn what the clock and chance change.
        if changed and changed != ["the build fails"] and builds(parent, again):
            changed = [name for name in changed if differs_beyond_chance(name, prod, after, again)]
        if changed != ["the build fails"]:
            self.count_models(parent, commit, prod, built, changed)
        if answer.returncode == 0:
            return (Outcome.FALSE_PASS if changed else Outcome.PASSED), ", ".join(changed)
        findings = json.loads(answer.stdout)["findings"]
        causes = ", ".join(sorted({finding["kind"] for finding in findings if finding["blocks"]}))
        return (Outcome.BLOCKED if changed else Outcome.FALSE_BLOCK), causes

    def count_models(
        self, parent: Path, commit: Path, prod: Database, built: set[str], changed: list[str]
    ) -> None:
        """dbt says which models were edited, and the full builds which ones changed."""
        nodes = json.loads((commit / "target" / "manifest.json").read_bytes())["nodes"]
        relations = {
            unique_id: f"{node['schema']}.{node['alias']}"
            for unique_id, node in nodes.items()
            if unique_id.startswith("model.") and node["config"]["materialized"] != "ephemeral"
        }

        def listed(selector: str) -> set[str]:
            flags = ["--target", "prod", "--state", str(parent / "target"), "--select", selector, "--quiet"]
            flags += ["--output", "json", "--output-keys", "unique_id"]
            flags += ["--exclude", self.setup.exclude] if self.setup.exclude else []
            lines = self.call(["dbt", "ls", *flags], commit, prod, check=True).stdout.splitlines()
            return relations.keys() & {json.loads(line)["unique_id"] for line in lines if line[:1] == "{"}

        changed_names = {name.replace('"', "") for name in changed}
        really_changed = {unique_id for unique_id, name in relations.items() if name in changed_names}
        self.counts[NEEDED] = len(listed("state:modified") | really_changed)
        self.counts[BUILT_BY_CI] = len(built & relations.keys())
        self.counts[BUILT_BY_DBT] = len(listed("state:modified+"))

    def check_out(self, revision: str, name: str) -> Path:
        checkout = self.folder / name
        checkout.mkdir()
        archive = subprocess.check_output(["git", "-C", self.setup.repository, "archive", revision])
        subprocess.run(["tar", "-x", "-C", checkout], input=archive, check=True)
        if self.setup.prepare:
            subprocess.run(self.setup.prepare, shell=True, cwd=checkout, check=True)
        return checkout / self.setup.project_dir

    def call(
        self, command: Sequence[str], checkout: Path, database: Database, check: bool = False
    ) -> subprocess.CompletedProcess[str]:
        environment = {
            "DBT_PROFILES_DIR": str(self.folder),
            "DBT_PROFILE": "replay",
            "PGDATABASE": database.name,
        }
        done = subprocess.run(
            command,
            cwd=checkout,
            env=self.dbt.environment | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        with (self.folder / "log").open("a") as log:
            print("$", *command, f"# in {checkout.name}\n{done.stderr}{done.stdout}", file=log)
        if check:
            done.check_returncode()
        return done
