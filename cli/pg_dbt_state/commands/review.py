"""The review of a build that was made elsewhere."""

from pathlib import Path

import click

from pg_dbt_state.artifacts import Artifact, read_artifact, read_if_there
from pg_dbt_state.commands.options import (
    FILE,
    baseline_options,
    command,
    exit_code_option,
    output_option,
    rerun_options,
    review_options,
    selection_options,
)
from pg_dbt_state.database import Call, choose_database
from pg_dbt_state.messages import OK
from pg_dbt_state.project import Project
from pg_dbt_state.reviews import Rerun, ReviewOptions, ask_review, rendered
from pg_dbt_state.scope import Baseline, Selection, read_pull_request


@command("report")
@baseline_options
@selection_options("state:impacted")
@click.option(
    "--run-results",
    type=FILE,
    multiple=True,
    help="Of the CI build; repeat it for several runs, oldest first. Default: the one in the target path.",
)
@review_options
@rerun_options(default=False)
@output_option("markdown", "json")
@exit_code_option("the pull request does not pass")
def report(
    dbname: str | None,
    project: Project,
    baseline: Baseline,
    selection: Selection,
    run_results: tuple[Path, ...],
    review: ReviewOptions,
    rerun: Rerun,
    output: str,
    exit_code: bool,
) -> int:
    """Print the review of a pull request that dbt has built."""
    prod = baseline.required_manifest(project, "report")
    pr = read_pull_request(project, prod, for_verdict=True)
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
    found.print(output)
    return found.exit_status if exit_code else OK


def read_runs(files: tuple[Path, ...]) -> Artifact:
    runs = [read_artifact(file) for file in files]
    if len(runs) == 1:
        return runs[0]
    return Artifact(" and ".join(map(str, files)), b"[" + b",".join(run.contents for run in runs) + b"]")
