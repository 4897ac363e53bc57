"""Holds dbt_state_impact against what a build of both sides shows, on random chains of models."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.postgres import literal
from impact.chains import Chain
from impact.runner import Check, Result, run

ON_EVERYTHING = {"rows", "unknown", "broken"}
ON_COLUMNS = {"added", "removed", "retyped"}
MISSING_TABLE = "42P01"

HELPERS = """
SET jit = off;
SET temp_file_limit = '100MB';
CREATE FUNCTION pg_temp.is_refused(statement text) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
    EXECUTE statement || E'\\nWITH NO DATA';
    RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE <> 'UNDO1';
END $$;
CREATE FUNCTION pg_temp.build(relation text, statement text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    rows json;
BEGIN
    EXECUTE statement;
    EXECUTE format('SELECT coalesce(jsonb_agg(built), ''[]'') FROM %s AS built', relation) INTO rows;
    RETURN json_build_object('rows', rows, 'types', (
        SELECT jsonb_agg(ARRAY[attname::text, format_type(atttypid, atttypmod)] ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = relation::regclass AND attnum > 0));
EXCEPTION WHEN OTHERS THEN
    RETURN json_build_object('sqlstate', SQLSTATE, 'message', SQLERRM,
                             'is_refused', pg_temp.is_refused(statement));
END $$;
"""

Effects = set[tuple[str | None, str]]


@dataclass
class Outcome:
    """What became of one model. A side has either its rows and types, or an error."""

    prod: dict[str, Any]
    ci: dict[str, Any]
    effects: Effects

    def kinds(self) -> set[str]:
        return {kind for _, kind in self.effects}

    def agrees_in(self, columns: set[str]) -> bool:
        def bag(side: dict[str, Any]) -> Counter[str]:
            return Counter(repr([row[column] for column in sorted(columns)]) for row in side["rows"])

        return bag(self.prod) == bag(self.ci)


def statements(chain: Chain, manifests: str) -> list[str]:
    """The analysis comes first, so that it sees no relation of either side."""
    lines = [f"SELECT coalesce(jsonb_agg(i), '[]') FROM dbt_state_impact({manifests}) AS i;"]
    for side in ("prod", "ci"):
        for name, statement in chain.builds(side).items():
            lines.append(f"SELECT pg_temp.build('{side}.{name}', {literal(statement)});")
    return lines


def read_outcomes(chain: Chain, answers: Iterator[Any]) -> dict[str, Outcome]:
    said = next(answers)
    prod = {name: next(answers) for name in chain.builds("prod")}
    ci = prod | {name: next(answers) for name in chain.builds("ci")}

    def effects(name: str) -> Effects:
        return {(row["column_name"], row["effect"]) for row in said if row["unique_id"] == f"model.p.{name}"}

    return {name: Outcome(prod[name], ci[name], effects(name)) for name in prod}


def fault_in_failure(outcome: Outcome, follows_failure: bool) -> str | None:
    """What Postgres refuses before it plans must be broken. What fails later must at least be affected."""
    if follows_failure and outcome.ci["sqlstate"] == MISSING_TABLE:
        return None
    if outcome.ci["is_refused"] and "broken" not in outcome.kinds() and not follows_failure:
        return f"it is not called broken, but: {outcome.ci['message']}"
    return None if outcome.kinds() - {"none"} else f"it is not affected, but: {outcome.ci['message']}"


def fault_in_result(outcome: Outcome) -> str | None:
    if outcome.kinds() & {"broken", "unknown"}:
        return "it builds, and is called broken or unknown"
    before, after = dict(outcome.prod["types"]), dict(outcome.ci["types"])
    shared = before.keys() & after.keys()
    changes: Effects = {(name, "added") for name in after.keys() - shared}
    changes |= {(name, "removed") for name in before.keys() - shared}
    changes |= {(name, "retyped") for name in shared if before[name] != after[name]}
    if [name for name in before if name in shared] != [name for name in after if name in shared]:
        changes.add((None, "reordered"))
    if changes != {effect for effect in outcome.effects if effect[1] in ON_COLUMNS | {"reordered"}}:
        return f"its columns changed by {changes}"
    if "rows" not in outcome.kinds() and not outcome.agrees_in(
        shared - {name for name, _ in outcome.effects}
    ):
        return "its rows or other columns differ"
    return None


def find_faults(chain: Chain, outcomes: dict[str, Outcome]) -> Iterator[str]:
    follows_failure = False
    for name, outcome in outcomes.items():
        if "sqlstate" in outcome.ci:
            fault = fault_in_failure(outcome, follows_failure)
            follows_failure = True
        else:
            fault = fault_in_result(outcome)
        if chain.is_harmless and outcome.kinds() != ({"none"} if name == chain.edited else set()):
            fault = "the edit is harmless"
        if fault:
            yield f"{name} has the effects {outcome.effects}, but {fault}"


def classify(outcome: Outcome) -> str:
    if "sqlstate" in outcome.ci:
        return "fail to build"
    if not outcome.kinds() - {"none"}:
        return "are proved equal"
    if outcome.prod["types"] == outcome.ci["types"] and outcome.agrees_in(set(dict(outcome.ci["types"]))):
        return "are affected, and equal on this data"
    return "differ, anywhere" if outcome.kinds() & ON_EVERYTHING else "differ, only in the columns named"


def judge(chain: Chain, answers: Iterator[Any]) -> Result | None:
    outcomes = read_outcomes(chain, answers)
    if any("sqlstate" in outcome.prod for outcome in outcomes.values()):
        return None
    classes = [classify(outcomes[name]) for name in chain.builds("ci")]
    return Result(list(find_faults(chain, outcomes)), classes)


if __name__ == "__main__":
    run(Check("impact", __doc__, default_chains=300, helpers=HELPERS, statements=statements, judge=judge))
