"""Have real dbt parse edits that its manifests hide, and harmless ones: make hiddencheck

Prod is parsed on one target and each pull request on another. For each, state:impacted must select
just the nodes listed, and the review must ask a person to accept just the changes listed. Nothing here
is rendered as production, so the blunt rule applies.
"""

import hashlib
import json
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from fixtures.dbt2 import RELEASE as DBT2
from harness.postgres import psql, read_file
from harness.project import Edit, checkout
from harness.real_dbt import Dbt, install, install_dbt2, read_json

ORDINARY = Path(__file__).with_name("ordinary")

PROJECT = "dbt_project.yml"
MACROS = "macros/macros.sql"
TOOLBOX = "toolbox/macros/toolbox.sql"
MARTS = "models/marts/marts.yml"
SOURCES = "models/staging/sources.yml"
ORDERS = "models/marts/orders.sql"
REVENUE = "models/marts/revenue.sql"

QUESTIONS = r"""
SET client_min_messages = error;
SELECT coalesce(string_agg(name, ' ' ORDER BY name), '')
FROM (SELECT regexp_replace(unique_id, '^\w+\.\w+\.', '') COLLATE "C"
      FROM dbt_state_select(:'prod', :'pr', 'state:impacted', 'resource_type:test')) AS selected (name);
SELECT coalesce(string_agg(DISTINCT kind, ' '), '')
FROM jsonb_to_recordset(dbt_state_review(:'prod', :'pr') -> 'findings') AS finding (kind text)
WHERE kind IN ('incremental_branch', 'target_branch', 'project_hook', 'vars');
"""


@dataclass(frozen=True)
class PullRequest:
    edits: list[Edit]
    impacted: str
    to_accept: str = ""
    base: list[Edit] = field(default_factory=list)  # Edits that prod has too.


REF_OVERRIDE = "{% macro ref() %}{{ return(builtins.ref(*varargs, **kwargs)) }}{% endmacro %}"

DISPATCH = "dispatch:\n  - {macro_namespace: toolbox, search_order: [toolbox, ordinary]}\n\nvars:"
ROLES = "\"{{ ['pg_read_all_data'] if target.name == 'prod' else ['pg_read_all_stats'] }}\""
MODELS_IN_MARTS = "customers.v1 customers.v2 orders report revenue visits"

PULL_REQUESTS = {
    "harmless": PullRequest(
        [
            (MACROS, "unused() %}1", "unused() %}2"),
            (MARTS, "The orders.", "All orders."),
            (SOURCES, "each visit", "each call"),
            (TOOLBOX, "hash(", "sha2("),
            (TOOLBOX, "current_date - 7", "current_date - 8"),
            (PROJECT, "vars:", "vars:\n  unread: 1"),
        ],
        "",
    ),
    "edits_outside_branches": PullRequest(
        [
            (ORDERS, "id, day, amount", "id, day, amount as amount"),
            (ORDERS, "Late rows.", "Rows that came late."),
            ("models/marts/visits.sql", "select id,", "select id as id,"),
            (REVENUE, "group by day", "group by 1"),
        ],
        "orders revenue visits",
        "incremental_branch target_branch",
    ),
    "macro_in_branch": PullRequest(
        [(MACROS, "}} > current", "}} >= current")], "orders", "incremental_branch"
    ),
    "branch_in_macro": PullRequest([(MACROS, "> (select", ">= (select")], "visits", "incremental_branch"),
    "strategy": PullRequest([(MACROS, "_append_", "_merge_")], "visits", "incremental_branch"),
    "snapshot_columns": PullRequest(
        [("snapshots/snapshots.yml", "[amount]", "[day]")], "history", "incremental_branch"
    ),
    "target_branch": PullRequest([(REVENUE, "2020", "2021")], "revenue", "target_branch"),
    "project_hook": PullRequest([(MACROS, "%}public{%", "%}pg_monitor{%")], "", "project_hook"),
    "macros_as_value_and_in_hook": PullRequest(
        [(MACROS, "* 100", "* 10"), (MACROS, "currency = ''", "true")], "rates revenue", "target_branch"
    ),
    "dispatched_override": PullRequest(
        [("toolbox/macros/own.sql", None, "{% macro postgres__row_key(columns) %}1{% endmacro %}")],
        "stg_orders",
    ),
    "order_of_dispatch": PullRequest(
        [(PROJECT, "[toolbox, ordinary]", "[ordinary, toolbox]")],
        "stg_orders",
        base=[
            (PROJECT, "vars:", DISPATCH),
            ("macros/own.sql", None, "{% macro default__row_key(columns) %}1{% endmacro %}"),
        ],
    ),
    "grant_beneath_a_models": PullRequest(
        [(PROJECT, "pg_read_all_settings", "pg_monitor")],
        MODELS_IN_MARTS,
        base=[("models/marts/report.sql", "select", "{{ config(grants={'+select': ['bi']}) }} select")],
    ),
    # Where a merged value depends on the target, it may hide an edit to another of its levels.
    "merged_grant_by_target": PullRequest([], MODELS_IN_MARTS, base=[(PROJECT, "[pg_read_all_data]", ROLES)]),
    "merged_hook_by_target": PullRequest(
        [], "revenue", "target_branch", base=[(REVENUE, "post_hook=[", "post_hook=[comment_on(this), ")]
    ),
    "incremental_in_prod_alone": PullRequest(
        [(MACROS, "> (select", ">= (select")],
        "visits",
        "target_branch",
        base=[
            (
                "models/marts/visits.sql",
                "'incremental'",
                "'incremental' if target.name == 'prod' else 'table'",
            )
        ],
    ),
    "ref_override": PullRequest(
        [("macros/ref.sql", None, REF_OVERRIDE)],
        "big_orders customers.v1 customers.v2 history orders report revenue visits",
        "incremental_branch target_branch",
    ),
    "hook_beneath_a_folders": PullRequest([(PROJECT, "where rate < 0", "where rate < 2")], "rates"),
    "column_type_and_version": PullRequest(
        [(PROJECT, "rate: numeric", "rate: integer"), (MARTS, "materialized: view", "materialized: table")],
        "customers.v1 rates",
    ),
    "source_and_function": PullRequest(
        [
            (SOURCES, "- name: orders", "- name: orders\n        identifier: sales"),
            ("functions/with_tax.sql", "1.1", "1.2"),
        ],
        "app.orders report stg_orders with_tax",
    ),
    "vars_in_sql_hook_and_yaml": PullRequest(
        [
            (PROJECT, "big_order: 1000", "big_order: 10"),
            (PROJECT, "keep_days: 90", "keep_days: 9"),
            (PROJECT, "report_kind: view", "report_kind: table"),
        ],
        "big_orders report revenue visits",
        "incremental_branch target_branch",
    ),
    "var_in_branch": PullRequest([(PROJECT, "late_days: 3", "late_days: 1")], "orders", "incremental_branch"),
}


def record_digests(project: Path, manifest: Path) -> None:
    """As pg_dbt_state does, for a project file as plain as this one."""
    settings = (project / PROJECT).read_text()
    block = settings.split("vars:\n")[1].split("\n\n")[0]
    document = read_json(manifest)
    document["metadata"]["env"] = {"dbt_state.vars": "recorded"} | {
        f"dbt_state.var.{name}": hashlib.sha256(value.encode()).hexdigest()
        for name, value in re.findall(r"(\w+): (.*)", block)
    }
    document["metadata"]["env"]["dbt_state.flags"] = str(re.findall(r"search_order: .*", settings))
    manifest.write_text(json.dumps(document))


def parse(dbt: Dbt, project: Path, edits: list[Edit], target: str) -> Path:
    checkout(project, edits, ORDINARY)
    (project / "dbt_packages").mkdir()
    (project / "dbt_packages" / "toolbox").symlink_to(project / "toolbox")
    dbt.run(project, "parse", "--target", target)
    manifest = project / "target" / "manifest.json"
    record_digests(project, manifest)
    return manifest


def find_faults(dbt: Dbt, work: Path) -> list[str]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        plain = pool.submit(parse, dbt, work / "prod", [], "prod")
        prods = {
            name: pool.submit(parse, dbt, work / f"{name}_prod", pr.base, "prod") if pr.base else plain
            for name, pr in PULL_REQUESTS.items()
        }
        parsed = {
            name: pool.submit(parse, dbt, work / name, pr.base + pr.edits, "ci")
            for name, pr in PULL_REQUESTS.items()
        }

    faults = []
    for name, pr in PULL_REQUESTS.items():
        script = read_file("prod", prods[name].result()) + read_file("pr", parsed[name].result())
        answers = psql(script + QUESTIONS).split("\n")
        if answers != [pr.impacted, pr.to_accept]:
            faults.append(f"{name}: got {answers}, want {[pr.impacted, pr.to_accept]}")
    return faults


def main() -> None:
    psql("CREATE EXTENSION IF NOT EXISTS dbt_state")
    failed = False
    for dbt in (install(), install_dbt2(DBT2)):
        with tempfile.TemporaryDirectory() as folder:
            faults = find_faults(dbt, Path(folder))
        print(*faults, f"{dbt.venv.name}: {len(PULL_REQUESTS)} pull requests, {len(faults)} wrong", sep="\n")
        failed |= bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()
