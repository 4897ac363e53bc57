"""Holds dbt_state_needs and a review's reruns against building all of random chains of models."""

import json
import re
from collections.abc import Iterator
from typing import Any

from harness.postgres import literal
from impact import preview
from impact.chains import Chain
from impact.runner import Check, Result, run

HELPERS = f"""{preview.HELPERS}
CREATE FUNCTION pg_temp.contents(relation text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    rows jsonb;
BEGIN
    EXECUTE format('SELECT jsonb_agg(r::text ORDER BY r::text) FROM %s AS r', relation) INTO rows;
    RETURN jsonb_build_array(rows, (SELECT jsonb_agg(ARRAY[attname, format_type(atttypid, atttypmod)]
                                                     ORDER BY attnum)
                                    FROM pg_attribute WHERE attrelid = relation::regclass AND attnum > 0));
END $$;
"""
# In every other chain, after prod was built.
MOVE_SOURCES = "DELETE FROM raw.t WHERE ctid = (SELECT min(ctid) FROM raw.t);"


def run_results(names: list[str]) -> str:
    metadata = {"dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json"}
    metadata |= {"dbt_version": "1.12.8", "invocation_id": "ci"}
    results = [{"unique_id": f"model.p.{name}", "status": "success"} for name in names]
    return literal(json.dumps({"metadata": metadata, "args": {"which": "build"}, "results": results}))


def statements(chain: Chain, manifests: str) -> list[str]:
    """The schema today gets prod's SQL over the data that CI sees."""
    unedited = Chain(chain.seed, chain.prod, chain.prod, chain.edited, "", is_harmless=True)
    today = [re.sub(r'"?\bci"?\.', "today.", sql) for sql in unedited.builds("ci").values()]
    names = list(chain.builds("ci"))

    def build(statements: list[str]) -> str:
        return f"SELECT to_json(bool_and(pg_temp.builds(s))) FROM unnest({literal(statements)}::text[]) AS s;"

    def needs_after(count: int) -> str:
        rest = literal([f"model.p.{name}" for name in names[count:]])
        call = f"dbt_state_needs({manifests}, {rest}, {run_results(names[:count])}, rerun => true)"
        return (
            f"SELECT coalesce(json_agg(split_part(unique_id, '.', 3)), '[]') FROM {call} WHERE need = 'none';"
        )

    def contents(schema: str) -> str:
        found = f"unnest({literal(names)}::text[]) AS name WHERE to_regclass('{schema}.' || name) IS NOT NULL"
        tables = f"json_object_agg(name, pg_temp.contents('{schema}.' || name))"
        return f"SELECT coalesce({tables}, '{{}}') FROM {found};"

    review = f"{manifests}, {literal(' '.join(names))}, run_results => {run_results(names)}, rerun => true"
    return [
        build(list(chain.builds("prod").values())),
        f"{MOVE_SOURCES * (chain.seed % 2)} CREATE SCHEMA today; {build(today)}",
        build(list(chain.builds("ci").values())),
        *map(contents, ["prod", "today", "ci"]),
        f"SELECT dbt_state_review({review}) -> 'models';",
        *map(needs_after, range(1, len(names))),
    ]


def judge(chain: Chain, answers: Iterator[Any]) -> Result | None:
    prod_builds, today_builds, ci_builds, prod, today, ci, models = (next(answers) for _ in range(7))
    spared = [name for _ in range(1, len(chain.builds("ci"))) for name in next(answers)]
    if not prod_builds or not today_builds:
        return None

    # A model that fails in CI has no table, and so equals nothing.
    result = Result(faults=[], classes=["are spared"] * len(set(spared)))
    for name in sorted(set(spared)):
        if ci.get(name) not in (prod[name], today[name]):
            result.faults.append(f"{name} needs no build, and would hold {ci.get(name)}")
    for model in models if ci_builds else []:
        name, shortcut = model["name"], (model["preview"] or {}).get("detail") or ""
        if model["standing"] == "differs" and ci[name] == today[name]:
            result.faults.append(f"{name} is blamed for data that moved: {model}")
        if "production's SQL" in shortcut or "has moved" in shortcut:
            result.classes.append(f"are settled because {shortcut}")
        if "what CI has built" in shortcut and ci[name] != today[name]:
            result.faults.append(f"{name} is cleared, and differs: {model}")
    return result


if __name__ == "__main__":
    run(Check("needs", __doc__, default_chains=100, helpers=HELPERS, statements=statements, judge=judge))
