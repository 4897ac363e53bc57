"""What a review's profiles add to a comparison, and a preview against two builds."""

import json
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from bench.measure import median_seconds, peak_private_bytes, print_table, timed
from bench.table_workload import create_narrow, create_reference_ci
from harness.paths import EXAMPLE
from harness.postgres import PSQL, literal, psql, read_file
from harness.project import checkout
from harness.real_dbt import install

CHAIN_ROWS = 1_000_000
CHAIN_LENGTH = 10


def manifest(table: str) -> str:
    """A project whose one model is this table, and has other code on each side."""
    node = {
        "unique_id": "model.p.m", "resource_type": "model", "name": "m", "fqn": ["p", "m"],
        "schema": "public", "alias": table, "raw_code": table,
        "config": {"materialized": "table", "unique_key": "id"},
    }  # fmt: skip
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
        "dbt_version": "1.12.8",
    }
    return literal(json.dumps({"metadata": metadata, "nodes": {"model.p.m": node}}))


def measure_profiles(title: str, create_ci: str) -> dict[str, str]:
    psql(create_ci)
    manifests = f"{manifest('prod')}, {manifest('ci')}"
    seconds = median_seconds(
        {
            "compare": f"SELECT status FROM dbt_state_compare({manifests}, sample => 0)",
            "review": f"SELECT dbt_state_review({manifests}) #> '{{models,0,profiles}}'",
        },
        rounds=3,
    )
    psql("DROP TABLE ci")
    return {
        "": title,
        "`dbt_state_compare`": f"{seconds['compare']:.2f} s",
        "`dbt_state_review`, with profiles": f"{seconds['review']:.2f} s",
        "ratio": f"{seconds['review'] / seconds['compare']:.2f}x",
    }


def run_profiles() -> None:
    psql(create_narrow("prod"))
    all_changed = """
        CREATE TABLE ci AS
        SELECT id, user_id + 1 AS user_id, (amount + 1)::numeric(10, 2) AS amount, upper(status) AS status,
               event_time + '1 hour' AS event_time, updated_at + '1 day' AS updated_at
        FROM prod ORDER BY user_id;
        VACUUM (ANALYZE, FREEZE) ci"""
    print_table(
        "Profiles of 5,000,000 rows a side",
        [
            measure_profiles("one column, in 1% of rows", create_reference_ci("ci")),
            measure_profiles("five columns, in every row", all_changed),
        ],
    )
    psql("DROP TABLE prod")


def write_chain(folder: Path) -> Path:
    """Each model reads the one before it, and the last also joins the first."""
    config = "{{ config(materialized='table', unique_key='id') }}\n"
    models = {"m1": "select id, user_id, amount, status, event_time from public.orders"}
    for number in range(2, CHAIN_LENGTH):
        columns = f"id, user_id, amount + {number} as amount, status, event_time"
        models[f"m{number}"] = f"select {columns} from {{{{ ref('m{number - 1}') }}}}"
    models[f"m{CHAIN_LENGTH}"] = (
        "select id, b.user_id, b.amount, a.amount as first_amount "
        f"from {{{{ ref('m1') }}}} a join {{{{ ref('m{CHAIN_LENGTH - 1}') }}}} b using (id)"
    )
    project = checkout(folder / "chain", source=EXAMPLE.with_name("cafe") / "project")
    for model in (project / "models").iterdir():
        model.unlink()
    for name, sql in models.items():
        (project / "models" / f"{name}.sql").write_text(config + sql)
    return project


def print_plan_of_join(script: str) -> None:
    explain = (
        "LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0; SET auto_explain.log_level = notice;"
    )
    explain += "SET auto_explain.log_nested_statements = on;\n"
    plans = subprocess.run(
        PSQL, input=explain + script, capture_output=True, encoding="utf-8", check=True
    ).stderr
    plan = next(
        plan for plan in plans.split("NOTICE:") if "first_amount from" in plan and "previewed" in plan
    )
    print("\nThe join of two held results\n")
    print(plan[plan.index(") AS previewed") :].partition("\n")[2])


def run_preview() -> None:
    dbt = replace(install(), database="postgres")
    psql(create_narrow("orders", CHAIN_ROWS))
    with tempfile.TemporaryDirectory() as folder:
        project = write_chain(Path(folder))

        def build(target: str) -> float:
            arguments = ["--profiles-dir", ".", "--target", target, "--target-path", target]
            dbt.run(project, "parse", *arguments)
            return timed(lambda: dbt.run(project, "run", *arguments))[0]

        builds = build("prod")
        first = project / "models" / "m1.sql"
        first.write_text(first.read_text().replace("amount,", "amount + (id % 100 = 0)::int as amount,"))
        builds += build("ci")

        load = read_file("prod", project / "prod" / "manifest.json") + read_file(
            "pr", project / "ci" / "manifest.json"
        )
        compare, preview = (
            f"{load}SELECT sum(modified) FROM {function}(:'prod', :'pr', 'state:affected', sample => 0);"
            for function in ("dbt_state_compare", "dbt_state_preview")
        )
        comparing, built_answer = timed(lambda: psql(compare))
        previewing, answer = timed(lambda: psql(preview))
        if answer != built_answer:
            raise RuntimeError(f"the preview finds {answer} modified rows, and the builds {built_answer}")
        memory = peak_private_bytes(preview)
        print_plan_of_join(preview)

        psql("DROP SCHEMA ci_pr_1 CASCADE; DROP TABLE orders;" + create_narrow("orders", 10 * CHAIN_ROWS))
        larger_memory = peak_private_bytes(preview)
    psql("DROP SCHEMA analytics CASCADE; DROP TABLE orders")
    row = {
        "": f"{CHAIN_LENGTH} models of {CHAIN_ROWS:,} rows",
        "`dbt run` of both versions, and `dbt_state_compare`": f"{builds + comparing:.1f} s",
        "`dbt_state_preview`": f"{previewing:.1f} s",
        "faster by": f"{(builds + comparing) / previewing:.2f}x",
        "its memory": f"{memory / 2**20:.0f} MB",
        "at ten times the rows": f"{larger_memory / 2**20:.0f} MB",
    }
    print_table("A preview", [row])
