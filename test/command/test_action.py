"""The GitHub action, against a stand-in for GitHub's API."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
import yaml

from command.stand_in_github import BOT, Comments, serving_comments
from command.support import dbt_calls, dbt_commands, edit_models, write, write_project
from harness.paths import ROOT
from harness.postgres import psql
from pg_dbt_state.github.action import act
from pg_dbt_state.output import annotation

MARKER = "<!-- pg_dbt_state prod: -->"


@pytest.fixture(autouse=True)
def comments(warehouse: None) -> Iterator[Comments]:
    """The pull request's comments, each with the bodies that it has had."""
    write_project(orders={"sql": "select 1 as id"})
    with serving_comments() as written:
        assert run_action("push", {"ref": "refs/heads/main"}, target="prod") == 0
        edit_models(orders={"sql": "select 2 as id"})
        yield written


def run_action(event_name: str, event: dict[str, object], **inputs: str) -> int:
    """Set the variables that action.yml sets, as a runner would."""
    action = yaml.safe_load((ROOT / "action.yml").read_bytes())
    values = {name: declared.get("default", "") for name, declared in action["inputs"].items()}
    values |= {"github-token": "token"} | {name.replace("_", "-"): value for name, value in inputs.items()}
    for variable, expression in action["runs"]["steps"][-1]["env"].items():
        os.environ[variable] = values[expression.removeprefix("${{ inputs.").removesuffix(" }}")]
    write("event.json", event | {"repository": {"default_branch": "main"}})
    os.environ.update(GITHUB_EVENT_NAME=event_name, GITHUB_EVENT_PATH="event.json")
    os.environ.update(GITHUB_STEP_SUMMARY="summary.md", GITHUB_OUTPUT="outputs")
    return act()


def pull_request(
    sha: str = "abc123", state: str = "open", origin: str = "o/r", event: str = "pull_request", **inputs: str
) -> int:
    sides = {"head": {"sha": sha, "repo": {"full_name": origin}}, "base": {"repo": {"full_name": "o/r"}}}
    return run_action(event, {"pull_request": {"number": 7, "state": state} | sides}, **inputs)


def test_keeps_one_comment_of_its_own(comments: Comments) -> None:
    comments += [{"id": number, "user": BOT, "body": "Coverage is 80%"} for number in range(100)]
    comments += [{"id": 100, "user": {"login": "someone", "type": "User"}, "body": MARKER}]
    assert pull_request("abc123") == 1
    assert pull_request("def456", accept="fqn:* vars") == 0
    [own] = comments[101:]
    started, found, started_again, accepted = own["history"]
    assert "abc123" in started and "has not finished" in started and "**Differences found" in found
    assert "def456" in started_again and "Differences" not in started_again
    assert accepted.startswith(MARKER) and "def456" in accepted and "**Accepted differences only" in accepted
    assert "**Differences found" in Path("summary.md").read_text()
    assert Path("outputs").read_text() == "passed=false\npassed=true\n"


@pytest.mark.parametrize("options", ["--nope", "'unclosed", "--dbt nowhere"])
def test_error_replaces_the_verdict(comments: Comments, options: str) -> None:
    pull_request(accept="orders")
    assert pull_request(ci_options=options) == 2
    assert "Accepted" not in comments[0]["body"] and "has not finished" not in comments[0]["body"]


def test_verdict_stands_without_a_comment(capsys: pytest.CaptureFixture[str]) -> None:
    assert pull_request(accept="orders", github_token="read only", dbt_arguments="--vars '{a: $(b)}'") == 0
    assert "::warning::Cannot comment (HTTP Error 403" in capsys.readouterr().out
    assert "{a: $(b)}" in dbt_calls()[-1]


def test_fork(comments: Comments) -> None:
    assert pull_request(origin="someone/r") == 1
    assert pull_request(origin="someone/r", state="closed") == 0
    assert "comes from a fork" in Path("summary.md").read_text()
    assert comments == [] and dbt_commands() == []


def test_base_branch_does_not_pass_for_the_pull_request() -> None:
    edit_models(orders={"sql": "select 1 as id"})
    assert pull_request(event="pull_request_target") == 1
    assert "checks out the base branch" in Path("summary.md").read_text()
    assert pull_request(event="pull_request_target", state="closed") == 0


def test_closing_cleans_up() -> None:
    pull_request()
    assert psql("SELECT to_regnamespace('ci_1')") == "ci_1"
    assert pull_request(state="closed", accept="orders") == 0
    assert psql("SELECT to_regnamespace('ci_1')") == ""


def test_only_main_deploys_unasked() -> None:
    assert run_action("push", {"ref": "refs/heads/feature"}, target="prod") == 2
    assert run_action("merge_group", {}, target="prod") == 2
    assert dbt_commands() == []
    assert run_action("merge_group", {}, command="ci") == 1


def test_annotations_are_escaped() -> None:
    assert annotation("error", "50%\n::stop", file="a,b:c") == "::error file=a%2Cb%3Ac::50%25%0A::stop"
