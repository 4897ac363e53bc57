"""The GitHub action, against a stand-in for GitHub's API."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import pytest
import yaml

from command.stand_in_github import BOT, Comments, GitHub, serving_github
from command.support import dbt_calls, dbt_commands, edit_models, write, write_project
from harness.paths import ROOT
from harness.postgres import psql
from pg_dbt_state.github.action import act
from pg_dbt_state.github.needs_engine import cache_key, write_outputs
from pg_dbt_state.output import annotation

MARKER = "<!-- pg_dbt_state prod: -->"


@pytest.fixture(autouse=True)
def github(warehouse: None) -> Iterator[GitHub]:
    write_project(orders={"sql": "select 1 as id"})
    with serving_github() as serving:
        assert run_action("push", {"ref": "refs/heads/main"}, target="prod") == 0
        edit_models(orders={"sql": "select 2 as id"})
        yield serving


@pytest.fixture
def comments(github: GitHub) -> Comments:
    return github.comments


def run_action(event_name: str, event: dict[str, Any], **inputs: str) -> int:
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


@pytest.mark.parametrize(
    ("database", "needed"), [("jobs", "false"), ("template1", "true"), ("absent", "false")]
)
def test_gets_the_engine_only_if_it_is_needed(database: str, needed: str) -> None:
    os.environ.update(PGDATABASE=database, GITHUB_ACTION_PATH=str(ROOT), GITHUB_OUTPUT="engine")
    write_project()
    write_outputs()
    assert Path("engine").read_text().startswith(f"needed={needed}\ncache-key=pg-dbt-state-engine-")


def test_other_code_has_another_engine() -> None:
    write("action/src/diff/diff.c", "old")
    old = cache_key(Path("action"))
    write("action/README.md", "new")
    assert cache_key(Path("action")) == old
    write("action/src/diff/diff.c", "new")
    assert cache_key(Path("action")) != old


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
    assert "(HTTP 403); the workflow needs pull-requests: write" in capsys.readouterr().out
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
    assert run_action("schedule", {}, target="prod") == 2
    assert dbt_commands() == []
    assert run_action("workflow_dispatch", {}, command="ci") == 1
    assert run_action("schedule", {}, command="clean", idle_days="0") == 0
    assert psql("SELECT to_regnamespace('ci_1')") == ""


def with_labels(sha: str, *labels: str, number: int = 7) -> dict[str, object]:
    sides = {"head": {"sha": sha, "repo": {"full_name": "o/r"}}, "base": {"repo": {"full_name": "o/r"}}}
    return sides | {
        "number": number,
        "state": "open",
        "user": {"login": "author"},
        "labels": [{"name": name} for name in labels],
    }


def label_event(action: str, sender: str, sha: str, *labels: str, **inputs: str) -> int:
    """The last of the labels is the one that the event is about."""
    event = {
        "action": action,
        "sender": {"login": sender},
        "label": {"name": labels[-1]},
        "pull_request": with_labels(sha, *labels),
    }
    return run_action("pull_request", event, **{"accept_label": "accept-data"} | inputs)


def test_label_approves_one_commit_whatever_other_labels_come(comments: Comments) -> None:
    assert label_event("labeled", "reviewer", "abc", "bug") == 1
    assert label_event("labeled", "reviewer", "abc", "bug", "accept-data") == 0
    assert label_event("labeled", "author", "abc", "accept-data", "urgent") == 0
    assert label_event("synchronize", "author", "def", "accept-data") == 1
    assert "remove the label and add it again" in comments[0]["body"]
    assert label_event("labeled", "reviewer", "def", "accept-data", "urgent") == 1


def test_removing_the_label_withdraws_the_approval() -> None:
    assert label_event("labeled", "reviewer", "abc", "accept-data") == 0
    assert label_event("unlabeled", "reviewer", "abc", "bug") == 1


def test_author_cannot_approve(comments: Comments) -> None:
    assert label_event("labeled", "author", "abc", "accept-data") == 1
    assert "allow-self-approval" in comments[0]["body"]
    assert label_event("labeled", "reviewer", "abc", "accept-data", "bug") == 1
    assert label_event("labeled", "author", "abc", "accept-data", accept_label="", accept="fqn:*") == 1
    assert label_event("labeled", "author", "abc", "accept-data", allow_self_approval="true") == 0


def test_merge_queue_keeps_the_approvals_and_cleans_up(github: GitHub) -> None:
    queue = "heads/gh-readonly-queue/main/"
    github.resources = {
        "/repos/o/r/pulls/7": with_labels("abc", "accept-data"),
        "/repos/o/r/pulls/8": with_labels("def", number=8),
        f"/repos/o/r/git/matching-refs/{queue}": [{"ref": f"refs/{queue}pr-7-aaa", "object": {"sha": "bbb"}}],
    }

    def merge_group(branch: str) -> int:
        event = {"head_ref": f"refs/{queue}{branch}"}
        return run_action("merge_group", {"merge_group": event}, accept_label="accept-data")

    assert merge_group("pr-7-aaa") == 1
    label_event("labeled", "reviewer", "abc", "accept-data")
    assert (merge_group("pr-7-aaa"), merge_group("pr-8-bbb"), merge_group("pr-8-ccc")) == (0, 0, 1)
    assert psql("SELECT to_regnamespace('ci_1')") == ""


def test_dependabots_run_without_secrets_is_explained(comments: Comments) -> None:
    os.environ["GITHUB_ACTOR"] = "dependabot[bot]"
    assert pull_request() == 1 and "Dependabot" not in comments[0]["body"]
    assert pull_request(ci_options="--dbname absent") == 2
    assert "only the repository's Dependabot secrets" in comments[0]["body"]


@pytest.mark.parametrize(
    ("fault", "wait", "message"),
    [
        ((502, {}), 1, "not available (HTTP 502)"),
        ((429, {"Retry-After": "7"}), 7, "rate limit is reached (HTTP 429)"),
        ((429, {}), 60, "rate limit is reached (HTTP 429)"),
        (
            (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "0"}),
            1,
            "rate limit is reached (HTTP 403)",
        ),
        ((200, {"Content-Length": "100"}), 1, "reply was cut short"),
    ],
)
def test_outage_is_retried_and_named(
    github: GitHub,
    capsys: pytest.CaptureFixture[str],
    fault: tuple[int, dict[str, str]],
    wait: int,
    message: str,
) -> None:
    with mock.patch("pg_dbt_state.github.api.time", wraps=time) as clock:
        clock.sleep = mock.Mock()
        github.faults = [fault]
        assert pull_request() == 1
        assert clock.sleep.call_args_list == [mock.call(wait)]
        [comment] = github.comments
        assert "**Differences found" in comment["body"] and "::warning" not in capsys.readouterr().out

        github.faults = [fault] * 100
        assert pull_request(accept="orders") == 0
    printed = capsys.readouterr().out
    assert message in printed and "pull-requests: write" not in printed


def test_annotations_are_escaped() -> None:
    assert annotation("error", "50%\n::stop", file="a,b:c") == "::error file=a%2Cb%3Ac::50%25%0A::stop"
