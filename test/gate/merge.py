"""What a merge really does to the production that exists. The judge of a pass is the deploy itself."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gate.dbts import Dbt
from gate.files import Files, check_out
from gate.outcomes import Answer
from gate.warehouse import Database, Layout

PLAIN_BUILD = ["dbt", "build", "--target", "prod", "--quiet"]

# The schema of the views that are not dbt's.
OUTSIDE = "bi."


@dataclass(frozen=True)
class Merge:
    """failure is the output of the deploy that failed. The rest is only known if there is none."""

    failure: str | None
    before: Layout
    after: Layout
    # The relations that a refresh would give the columns of a build from nothing.
    refreshable: set[str]

    @property
    def dropped_views(self) -> set[str]:
        return {name for name in self.before.keys() - self.after.keys() if name.startswith(OUTSIDE)}

    def lacks(self, fresh: Layout, relations: set[str]) -> list[str]:
        return [
            f"{relation} lacks {column} {type_name}"
            for relation in sorted(relations.intersection(fresh))
            for column, type_name in fresh[relation].items()
            if self.after.get(relation, {}).get(column) != type_name
        ]

    def harm(self, fresh: Layout) -> list[str]:
        """What no accept may clear."""
        return [self.failure] if self.failure else self.lacks(fresh, self.refreshable)

    def faults_of_pass(self, fresh: Layout, answer: Answer) -> list[str]:
        report = " ".join(finding["detail"] for finding in answer.review.get("findings", []))
        unnamed = [f"{view} is gone" for view in sorted(self.dropped_views) if view not in report]
        return self.harm(fresh) or unnamed


def deploy_twice(dbt: Dbt, command: Sequence[str], commit: Files, folder: Path, database: Database) -> Merge:
    before = database.layout()
    for _ in range(2):
        done = dbt.run(command, check_out(commit, folder), database)
        if done.returncode:
            return Merge(done.stdout + done.stderr, before, before, set())
    nodes = json.loads((folder / "target" / "manifest.json").read_bytes())["nodes"].values()
    refreshable = {
        f"{node['schema']}.{node['alias']}"
        for node in nodes
        if node["resource_type"] in ("model", "seed") and node["config"].get("full_refresh") is not False
    }
    return Merge(None, before, database.layout(), refreshable)


def with_refreshes(commit: Files, answer: Answer) -> Files:
    """The commit with each line added that the review asks for."""
    files = dict(commit)
    lines = {each["unique_id"]: each["line"] for each in answer.review["findings"] if "line" in each}
    for unique_id, line in lines.items():
        kind, _, name = unique_id.split(".")[:3]
        if kind == "seed":
            files[f"seeds/{name}_refresh.yml"] = f"seeds: [{{name: {name}, config: {{{line}}}}}]\n"
        else:
            (path,) = (path for path in files if path.startswith("models/") and path.endswith(f"/{name}.sql"))
            files[path] += f"\n{line}\n"
    return files
