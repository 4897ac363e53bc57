"""The commands that print the rows of one function."""

import re
from pathlib import Path

import click

from pg_dbt_state.artifacts import read_artifact, read_if_there
from pg_dbt_state.commands.options import (
    FILE,
    Words,
    baseline_options,
    command,
    exit_code_option,
    output_option,
    schema_map_option,
    selection_options,
)
from pg_dbt_state.database import NULL, Call, choose_database
from pg_dbt_state.messages import FOUND, OK
from pg_dbt_state.output import print_rows
from pg_dbt_state.project import Project, dbt_variable
from pg_dbt_state.scope import Baseline, Selection, read_manifest, read_pull_request

# dbt builds everything for an empty selector.
MATCHES_NOTHING = "resource_type:exposure,resource_type:metric"


@command("select")
@baseline_options
@selection_options("state:modified+")
@click.option("--resource-type", "--resource-types", "resource_types", cls=Words, metavar="TYPE...")
@click.option("--indirect-selection", metavar="MODE", help="eager, cautious, buildable or empty.")
@click.option("--on-breaking-change", metavar="MODE", help="error or warn.")
@click.option("--run-results", type=FILE, help="For result:. Default: the one with prod's artifacts.")
@output_option("table", "ids", "json", "selector")
@exit_code_option("a node is selected")
def select(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    selection: Selection,
    resource_types: tuple[str, ...],
    indirect_selection: str | None,
    on_breaking_change: str | None,
    run_results: Path | None,
    output: str,
    exit_code: bool,
) -> int:
    """List the nodes that dbt would select."""
    terms = selection.arguments("state:modified+")
    needs_prod = "state:" in str(terms["selector"])
    prod = baseline.required_manifest(project, "select") if needs_prod else baseline.manifest(project)
    found = choose_database(dbname, project).rows(
        Call(
            "dbt_state_select",
            prod=prod or NULL,
            pr=read_pull_request(project, prod),
            **terms,
            resource_types=re.findall(r"[^ ,]+", " ".join(resource_types)) if resource_types else None,
            indirect_selection=indirect_selection or dbt_variable("INDIRECT_SELECTION"),
            run_results=read_artifact(run_results)
            if run_results
            else baseline.optional(project, "run_results"),
            prod_sources=baseline.optional(project, "sources"),
            pr_sources=read_if_there(project.target_folder / "sources.json"),
            on_breaking_change=on_breaking_change,
        )
    )
    if output == "ids":
        print("".join(f"{unique_id}\n" for unique_id in found.column("unique_id")), end="")
    elif output == "selector":
        print(" ".join(filter(None, found.column("dbt_selector"))) or MATCHES_NOTHING)
    else:
        print_rows(found, output, optional=["dbt_selector", "name", "resource_type"])
    return FOUND if exit_code and found.rows else OK


@command("changes")
@baseline_options
@output_option("table", "json")
@exit_code_option("anything changed")
def changes(dbname: str | None, project: Project, baseline: Baseline, output: str, exit_code: bool) -> int:
    """List what was added, removed or changed, field by field."""
    prod = baseline.required_manifest(project, "changes")
    call = Call("dbt_state_changes", prod=prod, pr=read_pull_request(project, prod))
    found = choose_database(dbname, project).rows(call)
    print_rows(found, output, optional=["resource_type"])
    return FOUND if exit_code and found.rows else OK


@command("impact")
@baseline_options
@schema_map_option
@output_option("table", "json")
@exit_code_option("a node can change")
def impact(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    schema_map: str | None,
    output: str,
    exit_code: bool,
) -> int:
    """Show which columns and rows the compiled manifest can change."""
    prod = baseline.required_manifest(project, "impact")
    call = Call("dbt_state_impact", prod=prod, pr=read_pull_request(project, prod), schema_map=schema_map)
    found = choose_database(dbname, project).rows(call)
    print_rows(found, output)
    return FOUND if exit_code and set(found.column("effect")) - {"none"} else OK


@command("defer")
@baseline_options
@selection_options("state:modified+")
@click.option("--favor-state", is_flag=True, help="As in dbt.")
@schema_map_option
@output_option("table", "json")
@exit_code_option("a parent has a problem")
def defer(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    selection: Selection,
    favor_state: bool,
    schema_map: str | None,
    output: str,
    exit_code: bool,
) -> int:
    """Show where dbt build --defer would find the unselected parents."""
    prod = baseline.required_manifest(project, "defer")
    found = choose_database(dbname, project).rows(
        Call(
            "dbt_state_defer",
            prod=prod,
            pr=read_pull_request(project, prod),
            **selection.arguments("state:modified+"),
            favor_state=favor_state,
            schema_map=schema_map,
        )
    )
    print_rows(found, output)
    return FOUND if exit_code and any(found.column("problem")) else OK


@command("drift")
@baseline_options
@schema_map_option
@output_option("table", "json")
@exit_code_option("a finding is an error")
def drift(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    schema_map: str | None,
    output: str,
    exit_code: bool,
) -> int:
    """Show where the database differs from a manifest.

    The manifest is prod's, or without --state and --env the one in the target path.
    """
    manifest = baseline.given_manifest(project) or read_manifest(project)
    found = choose_database(dbname, project).rows(
        Call("dbt_state_drift", manifest=manifest, schema_map=schema_map)
    )
    print_rows(found, output, optional=["relation_name"])
    return FOUND if exit_code and "error" in found.column("severity") else OK
