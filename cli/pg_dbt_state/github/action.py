"""Runs the job that a workflow's event calls for, and shows its result. The inputs are INPUT_* variables."""

import io
import json
import os
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

from pg_dbt_state.github.api import Api, ApiError
from pg_dbt_state.github.approval import EVERYTHING, Approvals, is_labeled_by_author, note_of_approval
from pg_dbt_state.github.comments import Comment
from pg_dbt_state.main import main, prepare_process
from pg_dbt_state.messages import ERROR, FOUND, OK, say
from pg_dbt_state.output import annotation
from pg_dbt_state.project import Mapping

# The inputs that each command gets as options of the same name.
INPUTS_OF_COMMAND = {
    "deploy": ("target", "project-dir", "profiles-dir"),
    "ci": ("target", "project-dir", "profiles-dir", "exclude"),
    "clean": ("target", "project-dir", "profiles-dir", "exclude", "idle-days"),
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
DEPENDABOT_EXPLANATION = (
    "Dependabot started this run, and GitHub gives such a run only the repository's Dependabot secrets. "
    "Add this job's secrets there too, or have a person close and reopen the pull request."
)
OWN_LABEL_EXPLANATION = (
    "A label that the pull request's author adds approves nothing. Somebody else must add it, "
    "unless the workflow sets `allow-self-approval: true`."
)
OLD_LABEL_EXPLANATION = (
    "The label does not approve this commit. To approve it, remove the label and add it again."
)


def action_input(name: str) -> str:
    """An input of action.yml, or "" if it was not given."""
    return os.environ.get("INPUT_" + name.upper().replace("-", "_"), "").strip()


def choose_command(event: Mapping) -> str:
    """The command for this event, or "" if the workflow must name one.

    Only a push to the default branch deploys unasked.
    """
    if command := action_input("command"):
        return command
    if "pull_request" in event:
        return "clean" if event["pull_request"]["state"] == "closed" else "ci"
    if os.environ["GITHUB_EVENT_NAME"] == "merge_group":
        return "ci"
    is_on_main = event.get("ref") == f"refs/heads/{event.get('repository', {}).get('default_branch')}"
    return "deploy" if os.environ["GITHUB_EVENT_NAME"] == "push" and is_on_main else ""


def run_command(command: str, accept: str = "") -> int:
    """Run it with the action's inputs as its options, and return its exit status."""
    words = [command, action_input("env")] if command == "deploy" else [command, "--env", action_input("env")]
    words += [f"--{name}={action_input(name)}" for name in INPUTS_OF_COMMAND[command] if action_input(name)]
    words += [f"--accept={accept}"] if accept else []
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


def own_comment(api: Api, number: int) -> Comment:
    job = quote(f"{action_input('env')}:{action_input('project-dir')}", safe=":/")
    return Comment(api, number, marker=f"<!-- pg_dbt_state {job} -->")


@dataclass(frozen=True)
class Acceptance:
    """What a review accepts, whether the label has a part in that, and what its reader should know of it."""

    terms: str
    is_approved: bool = False
    remark: str = ""


def acceptance_of(event: Mapping, approvals: Approvals) -> Acceptance:
    """The input accept, and everything if the commit is approved. Raises ApiError."""
    given, pull_request = action_input("accept"), event.get("pull_request")
    approved = Acceptance(f"{given} {EVERYTHING}".strip(), is_approved=True)
    if not pull_request:
        return approved if approvals.is_in_merge_group(event.get("merge_group", {})) else Acceptance(given)

    is_own_label = is_labeled_by_author(event) and action_input("allow-self-approval").lower() != "true"
    if not approvals.label:
        # The workflow may have made accept from the label.
        return Acceptance("", remark=OWN_LABEL_EXPLANATION) if given and is_own_label else Acceptance(given)
    if approvals.is_added_by(event):
        return Acceptance(given, remark=OWN_LABEL_EXPLANATION) if is_own_label else approved
    if approvals.was_approved(pull_request):
        return approved
    return Acceptance(given, remark=OLD_LABEL_EXPLANATION if approvals.is_on(pull_request) else "")


def publish(api: Api, pull_request: Mapping, acceptance: Acceptance, text: str) -> None:
    """The job's status is the gate, so a comment that cannot be written is only a warning."""
    note = note_of_approval(pull_request) if acceptance.is_approved else ""
    try:
        own_comment(api, pull_request["number"]).write(
            f"{note}### dbt review of {pull_request['head']['sha']}\n\n{text}"
        )
    except ApiError as error:
        print(annotation("warning", f"Cannot comment: {error}."))


def is_dependabots_run() -> bool:
    return os.environ.get("GITHUB_ACTOR") == "dependabot[bot]"


def review(event: Mapping, api: Api) -> int:
    """Run ci, and publish its report. An event with no pull request gets no comment."""
    pull_request = event.get("pull_request")
    try:
        acceptance = acceptance_of(
            event, Approvals(api, action_input("accept-label"), partial(own_comment, api))
        )
    except ApiError as error:
        # Going on would overwrite the note of an approval.
        return refuse_review(f"Cannot tell whether this commit is approved: {error}. Run the job again.")

    # First, so that no verdict on an earlier commit is left standing if this job is killed.
    if pull_request:
        publish(
            api,
            pull_request,
            acceptance,
            "The review has not finished. If its job has ended, the log says why.",
        )
    with redirect_stdout(io.StringIO()) as printed:
        status = run_command("ci", acceptance.terms)
    report = printed.getvalue() or "**Not fully checked:** the command did not start. The log says why."
    remark = DEPENDABOT_EXPLANATION if status == ERROR and is_dependabots_run() else acceptance.remark
    if remark and status != OK:
        print(annotation("error", remark))
        report = f"> {remark}\n\n{report}"
    print(report)
    append_to_file("GITHUB_STEP_SUMMARY", report)
    append_to_file("GITHUB_OUTPUT", f"passed={str(status == OK).lower()}")
    if pull_request:
        publish(api, pull_request, acceptance, report)
    elif "merge_group" in event:
        # No later event would drop the group's schema.
        run_command("clean")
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
        status = run_command(command)
        if status == ERROR and is_dependabots_run():
            print(annotation("error", DEPENDABOT_EXPLANATION))
        return status
    if os.environ["GITHUB_EVENT_NAME"] == "pull_request_target":
        return refuse_review(BASE_BRANCH_EXPLANATION)
    return review(event, Api(os.environ["GITHUB_API_URL"], os.environ["GITHUB_REPOSITORY"], token))


if __name__ == "__main__":
    prepare_process()
    sys.exit(act())
