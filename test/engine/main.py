"""Holds the engine against the extension itself, on random tables and on random chains of models."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from engine.tables import KINDS, KINDS_OF_EXTENSIONS, TYPES, make_pair
from engine.ways import Answers, both_ways
from harness.postgres import literal, psql
from impact.chains import TABLES, Side, make_chain
from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Database
from pg_dbt_state.engine.mirror import Reach, Survey
from pg_dbt_state.engine.session import started_engine
from pg_dbt_state.engine.words import words_in
from pg_dbt_state.extension import Call
from pg_dbt_state.messages import CommandError

NAME = "both_ways"
DATABASE = Database({"dbname": NAME, "options": "-c client_min_messages=error -c TimeZone=Asia/Kolkata"})
# It can hold nothing in temporary tables.
READ_ONLY = Database(
    DATABASE.libpq | {"options": f"{DATABASE.libpq['options']} -c default_transaction_read_only=on"}
)

ALL_NAMES = """
    SELECT string_agg(name, ' ')
    FROM (SELECT nspname FROM pg_namespace UNION SELECT relname FROM pg_class
          UNION SELECT proname FROM pg_proc UNION SELECT typname FROM pg_type) AS n (name)"""

Trial = tuple[str, Call, Answers]


def run(statements: str) -> None:
    with DATABASE.transaction() as connection:
        connection.execute(statements)


def without_shapes(sample: Any) -> Any:
    """The extension shows a geometry as GeoJSON, and the engine as its text."""
    if (isinstance(sample, dict) and "coordinates" in sample) or str(sample).startswith("0101000020E6"):
        return "a geometry"
    if isinstance(sample, dict):
        return {name: without_shapes(value) for name, value in sample.items()}
    return [without_shapes(value) for value in sample] if isinstance(sample, list) else sample


def as_equal_values(sample: Any) -> Any:
    """Of rows that are equal, such as those with 1.0 and 1.00, either may be the one that is left over."""
    if not isinstance(sample, list):
        return sample
    return [row if row["status"] == "modified" else row["status"] for row in sample]


def table_trials(seeds: range, extensions: list[str]) -> Iterator[Trial]:
    run(TYPES)
    kinds = KINDS + [KINDS_OF_EXTENSIONS[name] for name in extensions] * 2
    for seed in seeds:
        pair = make_pair(seed, kinds)
        run(pair.setup)
        summary, samples = (both_ways(DATABASE, call) for call in pair.calls)
        yield f"tables {seed}: {pair.setup}", pair.calls[0], summary
        samples = Answers(without_shapes(samples.native), without_shapes(samples.engine))
        if samples.native != samples.engine:
            samples = Answers(as_equal_values(samples.native), as_equal_values(samples.engine))
        yield f"tables {seed}: {pair.setup}", pair.calls[1], samples


def chain_trials(seeds: range) -> Iterator[Trial]:
    psql(TABLES, "-d", NAME)
    for seed in seeds:
        chain = make_chain(seed)
        label = f"chain {seed}: {chain.prod}, and {chain.edited} becomes {chain.ci[chain.edited]}"
        prod, pr = (Artifact(side, chain.manifest(side, NAME).encode()) for side in ("prod", "ci"))
        selector = " ".join(chain.builds("ci"))
        run("DROP SCHEMA IF EXISTS prod, ci CASCADE; CREATE SCHEMA prod; CREATE SCHEMA ci")
        steps: list[tuple[Side | None, Call]] = [
            (None, Call("dbt_state_impact", prod=prod, pr=pr)),
            ("prod", Call("dbt_state_review_preview", prod=prod, pr=pr, selector=selector, sample=3)),
            ("ci", Call("dbt_state_review", prod=prod, pr=pr, selector=selector, sample=3, rerun=True)),
        ]
        for side, call in steps:
            for statement in chain.builds(side).values() if side else ():
                with suppress(CommandError):
                    run(statement)
            yield label, call, both_ways(READ_ONLY if seed % 2 else DATABASE, call)


def unmirrored_names() -> set[str]:
    """What fails when the whole catalog is mirrored, with all that the extensions have."""
    engine = started_engine()
    with DATABASE.transaction() as connection:
        [(names,)] = connection.execute(ALL_NAMES)
        engine.mirror(Survey(connection, engine.connection, Reach(set(words_in(names.encode())))).run())
    print(f"the whole catalog: {len(engine.mirrored)} statements, which fail for {sorted(engine.unmirrored)}")
    return engine.unmirrored


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=300)
    parser.add_argument("--chains", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="that of the first of each")
    parser.add_argument("--extensions", nargs="*", default=["citext"], choices=list(KINDS_OF_EXTENSIONS))
    parser.add_argument("--icu-locale", help="that of the warehouse, in place of C")
    options = parser.parse_args()

    locale = f"LOCALE_PROVIDER icu ICU_LOCALE {literal(options.icu_locale)}" if options.icu_locale else ""
    psql(f"""SET client_min_messages = error; DROP DATABASE IF EXISTS {NAME};
             CREATE DATABASE {NAME} TEMPLATE template0 {locale}""")
    run("".join(f"CREATE EXTENSION {name};" for name in ["dbt_state", *options.extensions]))
    tally: Counter[str] = Counter()
    for trials in (
        table_trials(range(options.seed, options.seed + options.tables), options.extensions),
        chain_trials(range(options.seed, options.seed + options.chains)),
    ):
        for label, call, answers in trials:
            if answers.native != answers.engine:
                tally["disagree"] += 1
                shown = {
                    name: value for name, value in call.arguments.items() if not isinstance(value, Artifact)
                }
                print(label, f"{call.function} {shown}", answers.difference(), sep="\n", flush=True)
            else:
                tally["agree on an error" if isinstance(answers.native, str) else "agree"] += 1
    print(
        "both ways:",
        ", ".join(f"{tally[kind]} calls {kind}" for kind in ("agree", "agree on an error", "disagree")),
    )
    return (
        not unmirrored_names() and not tally["disagree"] and tally["agree"] > 10 * tally["agree on an error"]
    )


if __name__ == "__main__":
    sys.exit(not main())
