"""Runs the job that a workflow's event calls for, and shows its result. The inputs are INPUT_* variables."""

import io
import json
import os
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from urllib.parse import quote

from pg_dbt_state.github.comments import Comment
from pg_dbt_state.main import main, prepare_process
from pg_dbt_state.messages import ERROR, FOUND, OK, say
from pg_dbt_state.output import annotation
from pg_dbt_state.project import Mapping

# The inputs that each command gets as options of the same name.
INPUTS_OF_COMMAND = {
    "deploy": ("target", "project-dir", "profiles-dir"),
    "ci": ("target", "project-dir", "profiles-dir", "exclude", "accept"),
    "clean": ("target", "project-dir", "profiles-dir", "exclude"),
}

FORK_EXPLANATION = (
    "This pull request comes from a fork. A review runs its code in the warehouse, and GitHub gives "
    "a fork's workflow neither the secrets for that nor a token that can comment. A maintainer who has "
    "read the code can push it to a branch of this repository, and open a pull request from there."
)
BASE_BRANCH_EXPLANATION = (
    "The event pull_request_target checks out the base branch, in which a review would find no change. "
    "Run this workflow on pull_request."
)


def action_input(name: str) -> str:
    """An input of action.yml, or "" if it was not given."""
    return os.environ.get("INPUT_" + name.upper().replace("-", "_"), "").strip()


def choose_command(event: Mapping) -> str:
    """The command for this event, or "" if the workflow must name one.

    Only a push to the default branch deploys unasked. A merge queue, for one, has code that is not yet on
    main.
    """
    if command := action_input("command"):
        return command
    if "pull_request" in event:
        return "clean" if event["pull_request"]["state"] == "closed" else "ci"
    is_on_main = event.get("ref") == f"refs/heads/{event.get('repository', {}).get('default_branch')}"
    return "deploy" if os.environ["GITHUB_EVENT_NAME"] == "push" and is_on_main else ""


def run_command(command: str) -> int:
    """Run it with the action's inputs as its options, and return its exit status."""
    words = [command, action_input("env")] if command == "deploy" else [command, "--env", action_input("env")]
    words += [f"--{name}={action_input(name)}" for name in INPUTS_OF_COMMAND[command] if action_input(name)]
    try:
        words += shlex.split(action_input("ci-options")) if command == "ci" else []
        words += ["--", *shlex.split(action_input("dbt-arguments"))]
    except ValueError as error:
        say(f"pg_dbt_state: cannot read ci-options or dbt-arguments: {error}")
        return ERROR
    return main(words)


def is_from_fork(pull_request: Mapping) -> bool:
    """A head whose repository has been deleted counts as a fork."""
    head = pull_request["head"]["repo"] or {}
    return bool(head.get("full_name") != pull_request["base"]["repo"]["full_name"])


def append_to_file(variable: str, text: str) -> None:
    """Add a line to the file that this variable of the runner names."""
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        print(text, file=file)


def comment_on(pull_request: Mapping, token: str, text: str) -> None:
    """The job's status is the gate, so a comment that cannot be written is only a warning."""
    job = quote(f"{action_input('env')}:{action_input('project-dir')}", safe=":/")
    comment = Comment(
        api_url=os.environ["GITHUB_API_URL"],
        repository=os.environ["GITHUB_REPOSITORY"],
        number=pull_request["number"],
        marker=f"<!-- pg_dbt_state {job} -->",
        token=token,
    )
    try:
        comment.write(f"### dbt review of {pull_request['head']['sha']}\n\n{text}")
    except OSError as error:
        print(annotation("warning", f"Cannot comment ({error}). The workflow needs pull-requests: write."))


def review(pull_request: Mapping | None, token: str) -> int:
    """Run ci, and publish its report. An event with no pull request gets no comment."""
    # First, so that no verdict on an earlier commit is left standing if this job is killed.
    if pull_request:
        comment_on(
            pull_request, token, "The review has not finished. If its job has ended, the log says why."
        )
    with redirect_stdout(io.StringIO()) as printed:
        status = run_command("ci")
    report = printed.getvalue() or "**Not fully checked:** the command did not start. The log says why."
    print(report)
    append_to_file("GITHUB_STEP_SUMMARY", report)
    append_to_file("GITHUB_OUTPUT", f"passed={str(status == OK).lower()}")
    if pull_request:
        comment_on(pull_request, token, report)
    return status


def refuse_review(explanation: str) -> int:
    print(annotation("error", explanation))
    append_to_file("GITHUB_STEP_SUMMARY", f"**Not fully checked.** {explanation}")
    append_to_file("GITHUB_OUTPUT", "passed=false")
    return FOUND


def act() -> int:
    """Do the whole action, and return its exit status."""
    # The token leaves the environment, because dbt inherits that and the project's Jinja can read it.
    token = os.environ.pop("INPUT_GITHUB_TOKEN", "")
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    command, pull_request = choose_command(event), event.get("pull_request")
    if command not in INPUTS_OF_COMMAND:
        print(annotation("error", "Set the input command to deploy, ci or clean for this event."))
        return ERROR
    if pull_request and is_from_fork(pull_request):
        # Nothing was ever built for a fork, so there is nothing to clean up.
        return OK if command == "clean" else refuse_review(FORK_EXPLANATION)
    if command != "ci":
        return run_command(command)
    if os.environ["GITHUB_EVENT_NAME"] == "pull_request_target":
        return refuse_review(BASE_BRANCH_EXPLANATION)
    return review(pull_request, token)


if __name__ == "__main__":
    prepare_process()
    sys.exit(act())
