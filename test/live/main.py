"""Hold the extension against live dbt on random projects: make livecheck [LIVE='--rounds 20 1.8.* 1.12.*']"""

import argparse
import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from harness.paths import BUILD
from harness.postgres import literal, psql, read_file
from harness.real_dbt import NEWEST, Dbt, Json, Query, install, read_json
from live.project import Project, random_project, write_project
from live.selectors import definition, random_query

TERMS_FED_BACK = 12

SETUP = """
CREATE EXTENSION dbt_state;
SET client_min_messages = error;
CREATE TABLE manifests AS SELECT :'prod'::jsonb AS prod, :'pr'::jsonb AS pr;
CREATE FUNCTION answer(selector text, exclude text, types text[], mode text)
RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_agg(unique_id), '[]')
            FROM manifests, dbt_state_select(prod, pr, selector, exclude, types, mode));
EXCEPTION WHEN integrity_constraint_violation THEN
    RETURN '"ContractBreakingChangeError"';
END $$;
"""


@dataclass
class Round:
    dbt: Dbt
    project: Project
    prod: Path
    pr: Path
    counts: Counter[str] = field(default_factory=Counter)

    def sql(self, script: str) -> list[Json]:
        """Each line that the script prints is JSON."""
        printed = psql("SET client_min_messages = error;\n" + script, "--dbname", self.dbt.database)
        return [json.loads(line) for line in printed.splitlines()]

    def check_selections(self, queries: Sequence[Query]) -> Iterator[str]:
        ours = self.sql("".join(f"SELECT answer({', '.join(map(literal, q.values()))});\n" for q in queries))
        nodes = self.sql("SELECT to_jsonb(s) FROM manifests, dbt_state_select(NULL, pr, NULL) AS s")
        nodes = self.project.rng.sample(nodes, TERMS_FED_BACK)
        terms = [{"selector": node["dbt_selector"], "indirect_selection": "cautious"} for node in nodes]
        theirs = self.dbt.ask(self.pr, self.prod / "target", [*queries, *terms])

        self.counts.update(selections=len(queries), terms=len(terms))
        self.counts.update({"selections with rows": sum(bool(a) and isinstance(a, list) for a in ours)})
        for query, our, their in zip(queries, ours, theirs, strict=False):
            if our != their:
                difference = sorted(set(our) ^ set(their)) if type(our) is type(their) else [our, their]
                yield f"{query}: {len(our)} here and {len(their)} in dbt, which differ in {difference}"
        for node, their in zip(nodes, theirs[len(queries) :], strict=True):
            if node["unique_id"] not in their:
                yield f"{node['dbt_selector']} does not select {node['unique_id']}"

    def leave_leftovers(self) -> None:
        nodes = read_json(self.pr / "target" / "manifest.json")["nodes"].values()
        for node in nodes:
            if node["relation_name"] and self.project.rng.random() < 0.3:
                self.sql(
                    f'CREATE SCHEMA IF NOT EXISTS "{node["schema"]}"; CREATE TABLE {node["relation_name"]} ()'
                )

    def check_deferral(self) -> Iterator[str]:
        """Every relation that the compiled SQL names is selected, a source, or where dbt_state_defer says."""
        rng = self.project.rng
        selector = " ".join(
            model.name + rng.choice(["", "+1"]) for model in rng.sample(self.project.models, 3)
        )
        favor_state = rng.random() < 0.4
        self.leave_leftovers()
        rows = self.sql(f"""
            SELECT to_jsonb(d)
            FROM manifests,
                 dbt_state_defer(prod, pr, {literal(selector)}, 'test_type:unit', {favor_state}) AS d
        """)
        flags = ["--defer", "--state", str(self.prod / "target"), *["--favor-state"] * favor_state]
        self.dbt.run(self.pr, "compile", "--select", selector, "--exclude", "test_type:unit", *flags)

        results = read_json(self.pr / "target" / "run_results.json")["results"]
        selected = {result["unique_id"]: result["compiled_code"] or "" for result in results}
        for side in (self.prod, self.pr):
            for parent, node in read_json(side / "target" / "manifest.json")["nodes"].items():
                name = node["relation_name"]
                if not name or parent in selected:
                    continue
                compiled = {reader for reader, code in selected.items() if name in code}
                said = {reader for row in rows if row["relation_name"] == name for reader in row["needed_by"]}
                if compiled != said & selected.keys():
                    yield f"{selector} {flags}: {name} is read by {compiled} in dbt, and by {said} here"
        self.counts.update(f"refs to {row['resolves_to']}" for row in rows)


def play(dbt: Dbt, release: str, seed: int, query_count: int) -> tuple[Counter[str], list[str]]:
    name = f"live_{release.removesuffix('.*').replace('.', '_')}_{seed}"
    folder = BUILD / "live" / name
    shutil.rmtree(folder, ignore_errors=True)
    project = random_project(Random(name))
    project.selectors = [{"name": f"saved_{n}", "definition": definition(project)} for n in range(3)]
    prod = write_project(project, folder / "prod")
    project.edit(project.rng.choice([1, 3, 6, 12]))
    game = Round(replace(dbt, database=name), project, prod, write_project(project, folder / "pr"))

    game.dbt.run(game.prod, "parse", "--target", "prod")
    game.dbt.run(game.pr, "parse")
    psql(f"CREATE DATABASE {name}")
    game.sql(
        "".join(read_file(side, folder / side / "target" / "manifest.json") for side in ("prod", "pr"))
        + SETUP
    )

    queries = [random_query(project, int(release.split(".")[1])) for _ in range(query_count)]
    faults = [f"{folder}: {fault}" for fault in [*game.check_selections(queries), *game.check_deferral()]]
    if not faults:
        shutil.rmtree(folder)
    return game.counts, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="*", default=[NEWEST])
    parser.add_argument("--rounds", type=int, default=2, help="projects for each release")
    parser.add_argument("--seed", type=int, default=1, help="of the first project")
    parser.add_argument("--queries", type=int, default=80, help="selections for each project")
    options = parser.parse_args()

    failed = False
    for release in options.releases:
        dbt = install(release)
        total: Counter[str] = Counter()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            seeds = range(options.seed, options.seed + options.rounds)
            for game in [pool.submit(play, dbt, release, seed, options.queries) for seed in seeds]:
                counts, faults = game.result()
                total += counts + Counter(disagreements=len(faults))
                for fault in faults:
                    print(fault, flush=True)
        print(f"dbt {release}: {dict(total)}", flush=True)
        failed |= total["disagreements"] > 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
