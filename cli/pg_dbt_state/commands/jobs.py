"""The commands that run dbt."""

from collections.abc import Sequence
from contextlib import closing

import click

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.commands.options import (
    Words,
    answer_options,
    audit_config_option,
    baseline_options,
    bundle,
    command,
    dbt_options,
    output_option,
    rerun_options,
    review_options,
    selection_options,
)
from pg_dbt_state.database import ConnectionFailed
from pg_dbt_state.extension import Call
from pg_dbt_state.jobs.ci import CiOptions, CiRun, failure_report
from pg_dbt_state.jobs.dbt import StepFailed
from pg_dbt_state.jobs.deploy import Deploy
from pg_dbt_state.jobs.idle import clean_idle
from pg_dbt_state.jobs.job import Job, start_job
from pg_dbt_state.jobs.preview import compile_working_copy
from pg_dbt_state.jobs.program import Program
from pg_dbt_state.jobs.pull_request import open_pull_request
from pg_dbt_state.messages import ERROR, FOUND, OK, CommandError, describe_failure, say
from pg_dbt_state.output import Answer, print_json, print_saved
from pg_dbt_state.progress import step, timed_job
from pg_dbt_state.project import Project
from pg_dbt_state.reviews import Rerun, ReviewOptions, ask_review, rendered
from pg_dbt_state.scope import Baseline, Selection

env_option = click.option(
    "--env",
    required=True,
    metavar="ENV",
    help="The environment that deploy stores the baseline in, such as prod.",
)


def open_job(program_name: str, dbname: str | None, project: Project, dbt_words: Sequence[str]) -> Job:
    """When the command ends, so do dbt's processes, and the times of the steps are printed."""
    context = click.get_current_context()
    context.with_resource(timed_job())
    program = context.with_resource(closing(Program(program_name)))
    return start_job(program, dbname, project, dbt_words)


@command("deploy")
@click.argument("env")
@click.option(
    "--force",
    is_flag=True,
    help="Store the baseline even if a changed node was not built, or if every model has changed its schema.",
)
@click.option(
    "--accept",
    cls=Words,
    metavar="TERM...",
    help="Let these incremental models and snapshots keep what a failed deploy wrote to them.",
)
@output_option("text", "json")
@dbt_options
def deploy(
    dbname: str | None,
    project: Project,
    env: str,
    force: bool,
    accept: tuple[str, ...],
    output: str,
    program: str,
    dbt_words: tuple[str, ...],
) -> int:
    """Run dbt build, and store the baseline if it succeeds.

    ENV is a name that you choose for what is built, such as prod. The arguments after -- go to dbt build. It
    exits with 1 if no baseline was stored.
    """
    try:
        saved = Deploy(open_job(program, dbname, project, dbt_words), env, force, accept).run()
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
@rerun_options(default=True)
@bundle(
    "steps",
    CiOptions,
    click.option(
        "--all-downstream",
        is_flag=True,
        help="Build everything below a change (state:impacted+), even what is proven not to differ.",
    ),
    click.option(
        "--audit/--no-audit", default=True, help="Add the audit's new findings to the report. Default: on."
    ),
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
    rerun: Rerun,
    steps: CiOptions,
    output: str,
    program: str,
    dbt_words: tuple[str, ...],
) -> int:
    """Build a pull request, and compare it with production.

    It builds what the edits can change, prints a report, and exits with 1 unless the pull request passes.
    dbt's target must have a schema that is this pull request's alone, because ci drops what it finds there.
    The arguments after -- go to dbt build.
    """
    job = None
    try:
        job = open_job(program, dbname, project, dbt_words)
        report = CiRun(open_pull_request(job, env, selection), review, rerun, steps).check()
    except (Exception, KeyboardInterrupt) as failure:
        is_projects_fault = isinstance(failure, StepFailed)
        message = str(failure) if is_projects_fault else describe_failure(failure)
        say(f"pg_dbt_state: {message}")
        if isinstance(failure, ConnectionFailed):
            message = "the connection to the database failed: see the job's log"
        failure_report(job, message).print(output)
        return FOUND if is_projects_fault else ERROR
    report.print(output)
    return OK if report.passed else FOUND


@command("preview")
@baseline_options
@selection_options("state:affected")
@review_options
@answer_options("markdown", "json", found_if="the working copy does not pass")
@dbt_options
def preview(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    selection: Selection,
    review: ReviewOptions,
    answer: Answer,
    program: str,
    dbt_words: tuple[str, ...],
) -> int:
    """Show what your edits do to the data, with no build.

    It runs production's SQL and the working copy's over the same data, and creates nothing in the database.
    Name production with --state or --env.
    """
    job = open_job(program, dbname, project, dbt_words)
    if job.arguments.flags:
        raise CommandError(
            f"preview builds nothing, so it has no use for {job.arguments.flags[0][0]} after --"
        )
    given = baseline.required_manifest(job.dbt.project, "preview")
    prod = given if isinstance(given, Artifact) else job.required_baseline(str(baseline.env))
    try:
        pr = compile_working_copy(job, prod)
    except StepFailed as failure:
        raise CommandError(str(failure)) from None
    with step("Previewing"), job.database.extension() as extension:
        terms = selection.arguments("state:affected")
        call = Call("dbt_state_review_preview", prod=prod, pr=pr, **terms, **review.arguments(extension))
        extension.show_progress()
        report = rendered(extension, ask_review(extension, call))
    report.print(answer.output)
    return answer.exit_status(found_something=not report.passed)


@command("clean")
@env_option
@selection_options("as for ci")
@click.option(
    "--idle-days",
    type=click.IntRange(min=0),
    metavar="DAYS",
    help="Drop the schemas of all this project's pull requests that no job has used for so many days.",
)
@output_option("text", "json")
@dbt_options
def clean(
    dbname: str | None,
    project: Project,
    env: str,
    selection: Selection,
    idle_days: int | None,
    output: str,
    program: str,
    dbt_words: tuple[str, ...],
) -> int:
    """Drop what ci has built for a pull request.

    Give it the same target and selection as ci, so that it finds the same schemas.
    """
    job = open_job(program, dbname, project, dbt_words)
    if idle_days is None:
        done, went_well = open_pull_request(job, env, selection).clean(), True
    else:
        done, went_well = clean_idle(job, idle_days)
    if output == "json":
        print_json([{"schema": schema, "action": action} for schema, action in done.items()])
    else:
        print("\n".join(f"{action} schema {schema}" for schema, action in done.items()) or "nothing to drop")
    return OK if went_well else ERROR
