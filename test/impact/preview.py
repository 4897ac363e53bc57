"""Holds dbt_state_preview against building both sides and comparing them, on random chains of models."""

from collections.abc import Iterator
from typing import Any

from harness.postgres import literal
from impact.chains import Chain
from impact.runner import Check, Result, run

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


def statements(chain: Chain, manifests: str) -> list[str]:
    """The preview comes before CI's build, so that it can read none of it."""

    def build(statements: dict[str, str]) -> list[str]:
        return [f"SELECT to_json(pg_temp.builds({literal(sql)}));" for sql in statements.values()]

    def rows_of(function: str) -> str:
        call = f"{function}({manifests}, {literal(' '.join(chain.builds('ci')))}, sample => 0)"
        return f"SELECT jsonb_object_agg(split_part(unique_id, '.', 3), m) FROM {call} AS m;"

    return [
        *build(chain.builds("prod")), rows_of("dbt_state_preview"),
        *build(chain.builds("ci")), rows_of("dbt_state_compare"),
    ]  # fmt: skip


def agree(previewed: Row, compared: Row) -> bool:
    if compared["status"] == "not_built":
        return previewed["status"] in ("error", "not_previewed")
    if previewed["status"] == "identical" and previewed["prod_rows"] is None:
        return bool(compared["status"] == "identical")
    return all(previewed[count] == compared[count] for count in COUNTS)


def judge(chain: Chain, answers: Iterator[Any]) -> Result | None:
    prod_builds = [next(answers) for _ in chain.builds("prod")]
    previewed = next(answers)
    ci_builds = [next(answers) for _ in chain.builds("ci")]
    compared = next(answers)
    if not all(prod_builds):
        return None

    result = Result(faults=[], classes=[])
    for position, name in enumerate(chain.builds("ci")):
        preview, build = previewed[name], compared[name]
        was_skipped = preview["status"] == "identical" and preview["prod_rows"] is None
        result.classes.append(f"are {preview['status']}" + (" without being run" if was_skipped else ""))
        # The build has nothing to show of a model whose parent failed.
        follows_failure = not all(ci_builds[:position]) and build["status"] == "not_built"
        if not agree(preview, build) and not follows_failure:
            result.faults.append(f"{name}: previewed {preview}, built {build}")
    return result


if __name__ == "__main__":
    run(Check("preview", __doc__, default_chains=100, helpers=HELPERS, statements=statements, judge=judge))
