"""The commands that print the rows of one function."""

import re
from pathlib import Path

import click

from pg_dbt_state.artifacts import read_artifact, read_if_there
from pg_dbt_state.commands.options import (
    FILE,
    Words,
    answer_options,
    baseline_options,
    command,
    schema_map_option,
    selection_options,
)
from pg_dbt_state.database import choose_database, choose_for_artifacts
from pg_dbt_state.extension import NULL, Call, may_analyse_sql
from pg_dbt_state.output import Answer, print_rows
from pg_dbt_state.project import Project, dbt_variable
from pg_dbt_state.scope import (
    Baseline,
    Selection,
    read_compiled_pull_request,
    read_manifest,
    read_pull_request,
)

# dbt builds everything for an empty selector, so an empty selection is printed as this.
MATCHES_NOTHING = "resource_type:exposure,resource_type:metric"


@command("select")
@baseline_options
@selection_options("state:modified+")
@click.option(
    "--resource-type",
    "--resource-types",
    "resource_types",
    cls=Words,
    metavar="TYPE...",
    help="List only these, such as model or test.",
)
@click.option(
    "--indirect-selection",
    metavar="MODE",
    help="Which tests of the selected nodes to add: eager (the default), cautious, buildable or empty.",
)
@click.option(
    "--on-breaking-change",
    metavar="MODE",
    help="What to do if a change breaks a contract: error (the default) or warn.",
)
@click.option(
    "--run-results",
    type=FILE,
    metavar="FILE",
    help="The run_results.json that result: reads. Default: production's.",
)
@answer_options("table", "ids", "json", "selector", found_if="a node is selected")
def select(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    selection: Selection,
    resource_types: tuple[str, ...],
    indirect_selection: str | None,
    on_breaking_change: str | None,
    run_results: Path | None,
    answer: Answer,
) -> int:
    """List the nodes that dbt would select.

    It compares the manifest in the target path with production's, which --state or --env names.
    """
    terms = selection.arguments("state:modified+")
    needs_prod = "state:" in str(terms["selector"])
    prod = baseline.required_manifest(project, "select") if needs_prod else baseline.manifest(project)
    database = choose_for_artifacts(
        dbname, project, reads_table=bool(baseline.env), wants_catalog=may_analyse_sql(terms.values())
    )
    found = database.rows(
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
    if answer.output == "ids":
        print("".join(f"{unique_id}\n" for unique_id in found.column("unique_id")), end="")
    elif answer.output == "selector":
        print(" ".join(filter(None, found.column("dbt_selector"))) or MATCHES_NOTHING)
    else:
        print_rows(found, answer.output, optional=["dbt_selector", "name", "resource_type"])
    return answer.exit_status(found_something=bool(found.rows))


@command("changes")
@baseline_options
@answer_options("table", "json", found_if="anything changed")
def changes(dbname: str | None, project: Project, baseline: Baseline, answer: Answer) -> int:
    """List what was added, removed or changed, field by field.

    It compares the manifest in the target path with production's, which --state or --env names.
    """
    prod = baseline.required_manifest(project, "changes")
    call = Call("dbt_state_changes", prod=prod, pr=read_pull_request(project, prod))
    found = choose_for_artifacts(dbname, project, reads_table=bool(baseline.env)).rows(call)
    print_rows(found, answer.output, optional=["resource_type"])
    return answer.exit_status(found_something=bool(found.rows))


@command("impact")
@baseline_options
@schema_map_option
@answer_options("table", "json", found_if="a node can change")
def impact(
    dbname: str | None, project: Project, baseline: Baseline, schema_map: str | None, answer: Answer
) -> int:
    """Show which columns and rows the edits can change.

    It compares the manifest in the target path with production's, which --state or --env names. Both must be
    compiled, as by dbt compile or by ci.
    """
    prod = baseline.required_manifest(project, "impact")
    pr = read_compiled_pull_request(project, prod)
    call = Call("dbt_state_impact", prod=prod, pr=pr, schema_map=schema_map)
    found = choose_database(dbname, project).rows(call)
    print_rows(found, answer.output)
    return answer.exit_status(found_something=any(effect != "none" for effect in found.column("effect")))


@command("defer")
@baseline_options
@selection_options("state:modified+")
@click.option(
    "--favor-state", is_flag=True, help="As in dbt: take production's parent even if the target has one."
)
@schema_map_option
@answer_options("table", "json", found_if="a parent has a problem")
def defer(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    selection: Selection,
    favor_state: bool,
    schema_map: str | None,
    answer: Answer,
) -> int:
    """Show where dbt build --defer would find each parent.

    It compares the manifest in the target path with production's, which --state or --env names. It lists the
    parents that are not selected themselves.
    """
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
    print_rows(found, answer.output)
    return answer.exit_status(found_something=any(found.column("problem")))


@command("drift")
@baseline_options
@schema_map_option
@answer_options("table", "json", found_if="a finding is an error")
def drift(
    dbname: str | None, project: Project, baseline: Baseline, schema_map: str | None, answer: Answer
) -> int:
    """Show where the database differs from a manifest.

    The manifest is production's with --state or --env, and otherwise the one in the target path.
    """
    manifest = baseline.given_manifest(project) or read_manifest(project)
    found = choose_database(dbname, project).rows(
        Call("dbt_state_drift", manifest=manifest, schema_map=schema_map)
    )
    print_rows(found, answer.output, optional=["relation_name"])
    return answer.exit_status(found_something="error" in found.column("severity"))
