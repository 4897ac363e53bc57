"""Holds dbt_state_preview against building both sides and comparing them, on random chains of models."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from harness.postgres import literal, psql
from impact.chains import TABLES, Chain, make_chain

BATCH_SIZE = 100
COUNTS = [
    "status", "key", "prod_rows", "ci_rows", "modified", "added", "removed", "changed_columns",
    "columns_added", "columns_removed", "columns_retyped",
]  # fmt: skip

HELPERS = """
SET jit = off;
SET client_min_messages = error;
CREATE FUNCTION pg_temp.builds(statement text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RETURN true;
EXCEPTION WHEN OTHERS THEN
    RETURN false;
END $$;
"""

Row = dict[str, Any]


def script_for(chain: Chain, database: str) -> str:
    """The preview comes before CI's build, so that it can read none of it."""
    manifests = f"{literal(chain.manifest('prod', database))}, {literal(chain.manifest('ci', database))}"

    def build(statements: dict[str, str]) -> list[str]:
        return [f"SELECT to_json(pg_temp.builds({literal(sql)}));" for sql in statements.values()]

    def rows_of(function: str) -> str:
        call = f"{function}({manifests}, {literal(' '.join(chain.builds('ci')))}, sample => 0)"
        return f"SELECT jsonb_object_agg(split_part(unique_id, '.', 3), m) FROM {call} AS m;"

    return "\n".join([
        "BEGIN; CREATE SCHEMA prod; CREATE SCHEMA ci;",
        *build(chain.builds("prod")), rows_of("dbt_state_preview"),
        *build(chain.builds("ci")), rows_of("dbt_state_compare"),
        "ROLLBACK;\n",
    ])  # fmt: skip


def agree(previewed: Row, compared: Row) -> bool:
    if compared["status"] == "not_built":
        return previewed["status"] in ("error", "not_previewed")
    if previewed["status"] == "identical" and previewed["prod_rows"] is None:
        return bool(compared["status"] == "identical")
    return all(previewed[count] == compared[count] for count in COUNTS)


def check_chain(chain: Chain, answers: Iterator[Any], tally: Counter[str]) -> None:
    prod_builds = [next(answers) for _ in chain.builds("prod")]
    previewed = next(answers)
    ci_builds = [next(answers) for _ in chain.builds("ci")]
    compared = next(answers)
    if not all(prod_builds):
        tally["unusable"] += 1
        return

    tally["chains"] += 1
    wrong = []
    for position, name in enumerate(chain.builds("ci")):
        preview, build = previewed[name], compared[name]
        was_skipped = preview["status"] == "identical" and preview["prod_rows"] is None
        tally[f"models are {preview['status']}" + " without being run" * was_skipped] += 1
        # The build has nothing to show of a model whose parent failed.
        follows_failure = not all(ci_builds[:position]) and build["status"] == "not_built"
        if not agree(preview, build) and not follows_failure:
            wrong.append(f"{name}: previewed {preview}, built {build}")
    if wrong:
        tally["faults"] += 1
        models = [f"{name}: {sql}" for name, sql in chain.prod.items()]
        edit = f"{chain.edit} makes {chain.edited}: {chain.ci[chain.edited]}"
        print(f"seed {chain.seed}:", *wrong, *models, edit, sep="\n    ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chains", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="that of the first chain")
    options = parser.parse_args()
    database = psql(f"{TABLES} CREATE EXTENSION IF NOT EXISTS dbt_state; SELECT current_database();")

    tally: Counter[str] = Counter()
    end = options.seed + options.chains
    for first in range(options.seed, end, BATCH_SIZE):
        chains = [make_chain(seed) for seed in range(first, min(first + BATCH_SIZE, end))]
        output = psql(HELPERS + "".join(script_for(chain, database) for chain in chains) + "VACUUM;")
        answers = map(json.loads, output.splitlines())
        for chain in chains:
            check_chain(chain, answers, tally)

    checked, unusable, faults = (tally.pop(key, 0) for key in ("chains", "unusable", "faults"))
    print(f"preview: {faults} of {checked} chains disagree with a build; {unusable} more are unusable")
    for kind, count in sorted(tally.items()):
        print(f"    {count} {kind}")
    sys.exit(faults > 0 or checked < 0.9 * options.chains)


if __name__ == "__main__":
    main()
