"""What the checks on random chains share: their options, their batches and their report."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.postgres import literal, psql
from impact.chains import TABLES, Chain, make_chain

BATCH_SIZE = 100
LEAST_USABLE_SHARE = 0.9


@dataclass
class Result:
    """What a check found in one chain. Each model has one of the classes, which the report counts."""

    faults: list[str]
    classes: list[str]


@dataclass
class Check:
    name: str
    description: str | None
    default_chains: int
    # SQL that runs before each batch.
    helpers: str
    # Takes a chain and its manifests as SQL arguments. Each statement that it gives prints one JSON value.
    statements: Callable[[Chain, str], list[str]]
    # Consumes those values. None if prod's side does not build, so that the chain shows nothing.
    judge: Callable[[Chain, Iterator[Any]], Result | None]


def script_for(check: Check, chain: Chain, database: str) -> str:
    manifests = f"{literal(chain.manifest('prod', database))}, {literal(chain.manifest('ci', database))}"
    statements = check.statements(chain, manifests)
    return "\n".join(["BEGIN; CREATE SCHEMA prod; CREATE SCHEMA ci;", *statements, "ROLLBACK;\n"])


def results(check: Check, seeds: range) -> Iterator[tuple[Chain, Result | None]]:
    database = psql(f"{TABLES} CREATE EXTENSION IF NOT EXISTS dbt_state; SELECT current_database();")
    for first in range(0, len(seeds), BATCH_SIZE):
        chains = [make_chain(seed) for seed in seeds[first : first + BATCH_SIZE]]
        script = "".join(script_for(check, chain, database) for chain in chains)
        output = psql(f"{check.helpers}{script}VACUUM;")
        # A number's scale is a part of its value.
        answers = (json.loads(line, parse_float=str) for line in output.splitlines())
        for chain in chains:
            yield chain, check.judge(chain, answers)


def print_faults(chain: Chain, faults: list[str]) -> None:
    models = [f"{name}: {sql}" for name, sql in chain.prod.items()]
    edit = f"{chain.edit} makes {chain.edited}: {chain.ci[chain.edited]}"
    print(f"seed {chain.seed}:", *faults, *models, edit, sep="\n    ", flush=True)


def run(check: Check) -> None:
    parser = argparse.ArgumentParser(description=check.description)
    parser.add_argument("--chains", type=int, default=check.default_chains)
    parser.add_argument("--seed", type=int, default=0, help="that of the first chain")
    options = parser.parse_args()

    checked = faulty = 0
    classes: Counter[str] = Counter()
    for chain, result in results(check, range(options.seed, options.seed + options.chains)):
        if result is None:
            continue
        checked += 1
        classes.update(result.classes)
        if result.faults:
            faulty += 1
            print_faults(chain, result.faults)

    unusable = options.chains - checked
    print(f"{check.name}: {faulty} of {checked} chains have a fault; {unusable} more do not build in prod")
    for name, count in sorted(classes.items()):
        print(f"    {count} models {name}")
    sys.exit(faulty > 0 or checked < LEAST_USABLE_SHARE * options.chains)
