"""The audit of a project."""

import os
from collections import defaultdict
from pathlib import Path

import click

from pg_dbt_state.audits import read_config
from pg_dbt_state.commands.options import (
    Words,
    audit_config_option,
    baseline_options,
    command,
    output_option,
    schema_map_option,
)
from pg_dbt_state.database import choose_for_artifacts
from pg_dbt_state.extension import Call, Row, Rows, stored
from pg_dbt_state.markdown import code_span, prose
from pg_dbt_state.messages import FOUND, OK, counted
from pg_dbt_state.output import annotation, print_rows
from pg_dbt_state.project import Project
from pg_dbt_state.scope import Baseline, read_manifest, refuse_same_manifest

# GitHub's word for each severity, the gravest first.
ANNOTATION_LEVELS = {"error": "error", "warn": "warning", "not_run": "notice"}
FINDINGS_SHOWN = 20  # of each rule, in Markdown


@command("audit")
@baseline_options
@click.option(
    "--stored", "stored_env", metavar="ENV", help="Audit this environment's newest manifest instead."
)
@click.option("-s", "--select", cls=Words, metavar="TERM...", help="Audit only these nodes.")
@audit_config_option("--config")
@schema_map_option
@output_option("table", "json", "markdown", "github")
def audit(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    stored_env: str | None,
    select: tuple[str, ...],
    audit_config: Path | None,
    schema_map: str | None,
    output: str,
) -> int:
    """Check the project against the audit's rules.

    It reads the manifest in the target path, and exits with 1 if a finding is an error. With --state or
    --env, it shows only the findings that production does not have.
    """
    reads_table = bool(stored_env or baseline.env)
    database = choose_for_artifacts(dbname, project, reads_table=reads_table, wants_catalog=True)
    with database.extension() as extension:
        manifest = (
            extension.required_document(stored(stored_env), stored_env)
            if stored_env
            else read_manifest(project)
        )
        earlier = baseline.given_manifest(project)
        refuse_same_manifest(earlier, manifest)
        found = extension.rows(
            Call(
                "dbt_state_audit",
                manifest=manifest,
                baseline=earlier,
                config=read_config(audit_config, project, manifest, stored_env or baseline.env, schema_map),
                selector=" ".join(select) or None,
            )
        )
    if output == "github":
        print("".join(f"{as_annotation(row, project)}\n" for row in found), end="")
    elif output == "markdown":
        print(as_markdown(found))
    else:
        print_rows(found, output, optional=["path", "related"])
    if output == "table" and found.rows:
        print(f"\n{summary(found)}")
    return FOUND if "error" in found.column("severity") else OK


def as_annotation(row: Row, project: Project) -> str:
    """GitHub wants the file's path from the top of the checkout, which may be above the project."""
    checkout = os.environ.get("GITHUB_WORKSPACE", ".")
    file = row["path"] and os.path.relpath(project.root / row["path"], checkout)
    message = f"{row['unique_id']}: {row['detail']}" if row["unique_id"] else row["detail"]
    return annotation(ANNOTATION_LEVELS[row["severity"]], message, file=file, title=row["rule"])


def totals(found: Rows) -> str:
    severities = found.column("severity")
    counts = [counted(severities.count("error"), "error"), counted(severities.count("warn"), "warning")]
    if not_run := severities.count("not_run"):
        counts.append(f"{counted(not_run, 'rule')} not run")
    return ", ".join(counts)


def by_rule(found: Rows) -> dict[tuple[str, str], list[Row]]:
    """By severity and rule, the gravest first."""
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in sorted(found, key=lambda row: list(ANNOTATION_LEVELS).index(row["severity"])):
        groups[row["severity"], row["rule"]].append(row)
    return groups


def summary(found: Rows) -> str:
    lines = [
        f"{len(rows):7,}  {rule} ({severity.replace('_', ' ')})"
        for (severity, rule), rows in by_rule(found).items()
    ]
    return "\n".join([f"{totals(found)}:", *lines])


def as_markdown(found: Rows) -> str:
    lines = [f"**Audit:** {totals(found)}."]
    for (severity, rule), rows in by_rule(found).items():
        lines += ["", f"### {code_span(rule)} ({severity.replace('_', ' ')})", ""]
        for row in rows[:FINDINGS_SHOWN]:
            lines.append(
                "- " + (f"{code_span(row['unique_id'])}: " if row["unique_id"] else "") + prose(row["detail"])
            )
        if len(rows) > FINDINGS_SHOWN:
            lines.append(f"- And {len(rows) - FINDINGS_SHOWN:,} more, which `--output json` lists.")
    return "\n".join(lines)
