"""The commands that run dbt."""

import click

from pg_dbt_state.commands.options import (
    audit_config_option,
    bundle,
    command,
    dbt_options,
    output_option,
    review_options,
    selection_options,
)
from pg_dbt_state.database import ConnectionFailed
from pg_dbt_state.jobs import deploy as deploying
from pg_dbt_state.jobs.ci import CiOptions, CiRun, failure_report
from pg_dbt_state.jobs.dbt import StepFailed
from pg_dbt_state.jobs.job import start_job
from pg_dbt_state.jobs.pull_request import open_pull_request
from pg_dbt_state.messages import ERROR, FOUND, OK, CommandError, describe_failure, say
from pg_dbt_state.output import print_json, print_saved
from pg_dbt_state.project import Project
from pg_dbt_state.reviews import ReviewOptions
from pg_dbt_state.scope import Selection

env_option = click.option(
    "--env", required=True, metavar="ENV", help="The environment that has the baseline."
)


@command("deploy")
@click.argument("env")
@click.option("--force", is_flag=True, help="Store the baseline despite an unbuilt change, or other schemas.")
@output_option("text", "json")
@dbt_options
def deploy(
    dbname: str | None,
    project: Project,
    env: str,
    force: bool,
    output: str,
    program: str,
    dbt_words: tuple[str, ...],
) -> int:
    """Run dbt build, and store the baseline if it succeeds."""
    try:
        saved = deploying.deploy(start_job(program, dbname, project, dbt_words), env, force)
    except StepFailed as failure:
        say(f"pg_dbt_state: no baseline was stored: {failure}")
        print_saved([], output)
        return FOUND
    print_saved(saved, output)
    return OK


@command("ci")
@env_option
@selection_options("state:affected")
@review_options
@bundle(
    "steps",
    CiOptions,
    click.option("--all-downstream", is_flag=True, help="Build state:impacted+, whatever the SQL says."),
    click.option("--audit/--no-audit", default=True, help="Add the audit's new findings to the report."),
    audit_config_option("--audit-config"),
)
@output_option("markdown", "json")
@dbt_options
def ci(
    dbname: str | None,
    project: Project,
    env: str,
    selection: Selection,
    review: ReviewOptions,
    steps: CiOptions,
    output: str,
    program: str,
    dbt_words: tuple[str, ...],
) -> int:
    """Build and review a pull request, and exit with 1 unless it passes."""
    job = None
    try:
        job = start_job(program, dbname, project, dbt_words)
        report = CiRun(open_pull_request(job, env, selection), review, steps).check()
    except (Exception, KeyboardInterrupt) as failure:
        is_verdict = isinstance(failure, StepFailed)
        message = str(failure) if is_verdict else describe_failure(failure)
        say(f"pg_dbt_state: {message}")
        if isinstance(failure, ConnectionFailed):
            message = "the connection to the database failed: see the job's log"
        failure_report(job, message).print(output)
        return FOUND if is_verdict else ERROR
    report.print(output)
    return report.exit_status


@command("clean")
@env_option
@selection_options("as for ci")
@output_option("text", "json")
@dbt_options
def clean(
    dbname: str | None,
    project: Project,
    env: str,
    selection: Selection,
    output: str,
    program: str,
    dbt_words: tuple[str, ...],
) -> int:
    """Drop what ci has built for a pull request."""
    job = start_job(program, dbname, project, dbt_words)
    try:
        done = open_pull_request(job, env, selection).clean()
    except StepFailed:
        raise CommandError(
            "dbt cannot parse the project, so its schemas are unknown; clean from main"
        ) from None
    if output == "json":
        print_json([{"schema": schema, "action": action} for schema, action in done.items()])
    else:
        print("\n".join(f"{action} schema {schema}" for schema, action in done.items()) or "nothing to drop")
    return OK
