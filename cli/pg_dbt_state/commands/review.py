"""The review of a build that was made elsewhere."""

from pathlib import Path

import click

from pg_dbt_state.artifacts import Artifact, read_artifact, read_if_there
from pg_dbt_state.commands.options import (
    FILE,
    answer_options,
    baseline_options,
    command,
    rerun_options,
    review_options,
    selection_options,
)
from pg_dbt_state.database import choose_database
from pg_dbt_state.digests import with_digests
from pg_dbt_state.extension import Call
from pg_dbt_state.output import Answer
from pg_dbt_state.project import Project
from pg_dbt_state.reviews import Rerun, ReviewOptions, ask_review, rendered
from pg_dbt_state.scope import Baseline, Selection, known_flag_vars, read_manifest, refuse_same_manifest


@command("report")
@baseline_options
@selection_options("state:impacted")
@click.option(
    "--run-results",
    type=FILE,
    multiple=True,
    metavar="FILE",
    help="The run_results.json of the build. Repeat it for several runs, oldest first. "
    "Default: the one in the target path.",
)
@review_options
@rerun_options(default=False)
@answer_options("markdown", "json", found_if="the pull request does not pass")
def report(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    selection: Selection,
    run_results: tuple[Path, ...],
    review: ReviewOptions,
    rerun: Rerun,
    answer: Answer,
) -> int:
    """Review a pull request that you have built with dbt.

    It compares the manifest in the target path, and its tables, with production's, which --state or --env
    names.
    """
    prod = baseline.required_manifest(project, "report")
    pr = read_manifest(project)
    refuse_same_manifest(prod, pr)
    # A verdict must not rest on a guess, so if dbt's --vars is unknown, no var is recorded.
    pr = with_digests(pr, project, known_flag_vars(project, pr))
    runs = (
        read_runs(run_results) if run_results else read_if_there(project.target_folder / "run_results.json")
    )
    with choose_database(dbname, project).extension() as extension:
        call = Call(
            "dbt_state_review",
            prod=prod,
            pr=pr,
            **selection.arguments("state:impacted"),
            run_results=runs,
            **review.arguments(extension),
            **rerun.arguments(extension),
        )
        found = rendered(extension, ask_review(extension, call))
    found.print(answer.output)
    return answer.exit_status(found_something=not found.passed)


def read_runs(files: tuple[Path, ...]) -> Artifact:
    """Several runs become one JSON array, as dbt_state_review takes them."""
    runs = [read_artifact(file) for file in files]
    if len(runs) == 1:
        return runs[0]
    return Artifact(" and ".join(map(str, files)), b"[" + b",".join(run.contents for run in runs) + b"]")
