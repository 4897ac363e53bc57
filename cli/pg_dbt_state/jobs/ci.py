"""Builds and reviews a pull request. README.md has the order of the steps."""

import dataclasses
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.audits import read_config
from pg_dbt_state.database import Call
from pg_dbt_state.jobs.dbt import Dbt, Outcome, select_exactly, state_folder
from pg_dbt_state.jobs.detach import detach_from_production
from pg_dbt_state.jobs.foreign_keys import failed_foreign_keys, without_foreign_keys
from pg_dbt_state.jobs.inventory import read_relations
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.nodes import relation_of
from pg_dbt_state.jobs.production import recorded_target
from pg_dbt_state.jobs.pull_request import AFFECTED, ALL_DOWNSTREAM, Plan, PullRequest
from pg_dbt_state.jobs.schemas import Mark, MarkChanged, write_marks
from pg_dbt_state.jobs.settings import adopt_settings, read_settings, recorded_settings, with_settings
from pg_dbt_state.messages import CommandError, counted, say, step, warn
from pg_dbt_state.project import Mapping, dbt_variable, mapping_at
from pg_dbt_state.reviews import Report, Rerun, ReviewOptions, as_artifact, ask_review, finding, rendered

# The members of a node that say where its relation is.
LOCATION_KEYS = ("database", "schema", "alias", "relation_name")
# The review's kind of finding for each severity of the audit.
AUDIT_FINDINGS = {"error": "audit_error", "warn": "audit_warning"}


@dataclass(frozen=True)
class CiOptions:
    """The options that only ci has."""

    all_downstream: bool = False
    audit: bool = True
    audit_config: Path | None = None


@dataclass(frozen=True)
class CiRun:
    """One run of ci. Call check once."""

    pull_request: PullRequest
    options: ReviewOptions
    rerun: Rerun
    steps: CiOptions
    # What happens outside the review, for the extension to add to it.
    findings: list[dict[str, str | None]] = field(default_factory=list)

    @property
    def job(self) -> Job:
        return self.pull_request.job

    @property
    def baseline(self) -> Artifact:
        return self.pull_request.baseline

    def check(self) -> Report:
        """Take all the steps. If one raises, the caller falls back on failure_report."""
        # A time that cannot be read should fail now, and not after the build.
        with self.job.database.extension() as extension:
            self.options.arguments(extension)
        if not recorded_target(self.baseline):
            self.findings.append(finding("old_baseline", ""))
        adopt_settings(self.job.as_dbt, self.baseline)
        self.job.dbt.install_packages()
        with state_folder(self.baseline) as state:
            plan = self.pull_request.prepare(state, ALL_DOWNSTREAM if self.steps.all_downstream else AFFECTED)
            if plan.to_build and not self.has_broken_node(plan) and self.check_parents(plan):
                review, second_run = self.build_and_compare(
                    self.pull_request.held_against_production(plan), state
                )
            else:
                review, second_run = self.compare(plan, None), None
        if self.steps.audit:
            self.audit(plan.manifest)
        with self.job.database.extension() as extension:
            amended = Call(
                "dbt_state_amend_review",
                review=review,
                findings=as_artifact("the findings", self.findings),
                run_results=second_run,
                sample=self.options.sample,
            )
            return rendered(extension, ask_review(extension, amended))

    def has_broken_node(self, plan: Plan) -> bool:
        """Whether Postgres would refuse the SQL of a node that is to be built.

        The review reports such a node only under state:affected. With another selector, the build must show
        it.
        """
        if plan.terms["selector"] != AFFECTED:
            return False
        call = Call(
            "dbt_state_impact", prod=self.baseline, pr=plan.manifest, schema_map=self.options.schema_map
        )
        broken = {row["unique_id"] for row in self.job.database.rows(call) if row["effect"] == "broken"}
        return not broken.isdisjoint(plan.to_build)

    def check_parents(self, plan: Plan) -> bool:
        """Whether each deferred parent can be read from prod. One that cannot becomes a finding."""
        with step("Checking the parents that will come from prod"):
            parents = self.job.database.rows(
                Call(
                    "dbt_state_defer",
                    prod=self.baseline,
                    pr=plan.manifest,
                    **plan.terms,
                    favor_state=True,
                    schema_map=self.options.schema_map,
                )
            )
        problems = [parent for parent in parents if parent["problem"]]
        self.findings.extend(
            finding("deferral_problem", row["problem"], row["unique_id"]) for row in problems
        )
        return not problems

    def build_and_compare(self, plan: Plan, state: Path) -> tuple[Artifact, Artifact | None]:
        """Returns the review, and the results of the second build if there was one."""
        settings = read_settings(self.job.as_dbt, plan.manifest, recorded_settings(self.baseline))
        plan = dataclasses.replace(plan, manifest=with_settings(plan.manifest, settings))
        with self.own_schemas(plan), without_foreign_keys(self.job.dbt, plan.manifest, plan.to_build) as dbt:
            absent = self.absent_nodes(plan)
            with step(f"Building {counted(len(plan.to_build), 'node')}"):
                flags = [*select_exactly(plan.to_build, state), "--defer", "--favor-state"]
                built = dbt.run("build", *flags, *self.job.arguments.words())
            self.check_foreign_keys(built)
            return self.compare(plan, built, absent), self.build_again(dbt, plan, built)

    @contextmanager
    def own_schemas(self, plan: Plan) -> Iterator[None]:
        """Create and mark the schemas for the block. Raises if another job takes one meanwhile."""
        placement = plan.placement
        schemas = placement.schemas_for(plan.to_build) | placement.schemas_for_hooks()
        marks = write_marks(
            self.job.as_dbt, placement.marks_for(schemas, self.pull_request.run_id), placement.schemas
        )
        try:
            yield
        finally:
            self.detach(marks)

    def detach(self, marks: dict[str, Mark]) -> None:
        try:
            detach_from_production(self.job.as_dbt, marks)
        except MarkChanged:
            raise
        except CommandError as error:
            warn(f"CI's relations may depend on production's until clean drops them: {error}")

    def absent_nodes(self, plan: Plan) -> list[str]:
        """The nodes to build that have no relation. One may have come since the schemas were emptied."""
        relations, placed = read_relations(self.job.as_dbt), plan.placement.placed_nodes
        return [
            node for node in plan.to_build if node in placed and relation_of(placed[node]) not in relations
        ]

    def check_foreign_keys(self, built: Outcome) -> None:
        if not built.manifest or not built.run_results:
            return
        results = built.run_results.document.get("results", [])
        succeeded = {
            result["unique_id"] for result in results if str(result.get("status")).lower() == "success"
        }
        for unique_id, reason in failed_foreign_keys(
            self.job.as_dbt, built.manifest, self.baseline, succeeded
        ):
            self.findings.append(finding("step_failed", reason, unique_id))

    def compare(self, plan: Plan, built: Outcome | None, absent: Sequence[str] = ()) -> Artifact:
        """The review of what was built, which may be nothing. check adds self.findings to it later."""
        evidence = None
        if built and built.run_results:
            run = self.with_limits(built.run_results)
            evidence = Call("dbt_state_stamp", run_results=run, manifest=plan.manifest, dropped=list(absent))
        with step("Comparing"), self.job.database.extension() as extension:
            call = Call(
                "dbt_state_review",
                prod=self.baseline,
                pr=plan.manifest,
                **plan.terms,
                run_results=evidence,
                **self.options.arguments(extension),
                **self.rerun.arguments(extension),
            )
            review = ask_review(extension, call)
        if built and built.status and not has_failure(built):
            self.findings.append(finding("step_failed", failure_without_node("dbt build", built)))
        return review

    def with_limits(self, run: Artifact) -> Artifact:
        """The run results with the flags that leave out rows, which dbt 2 does not record itself."""
        if "empty" in run.arguments:
            return run
        limits: Mapping = {"empty": self.job.arguments.is_on("--empty")}
        for name in "event_time_start", "event_time_end":
            given = self.job.arguments.values("--" + name.replace("_", "-"))
            if value := given[-1] if given else dbt_variable(name.upper()):
                limits[name] = value
        return run.with_members(args=run.arguments | limits)

    def build_again(self, dbt: Dbt, plan: Plan, built: Outcome) -> Artifact | None:
        """Build the incremental models and snapshots once more, and return those results, if any.

        A first build never takes the branch that every later run in prod will. This changes the tables, so it
        must come after compare.
        """
        nodes = plan.manifest.nodes
        repeated = [node for node in plan.to_build if keeps_earlier_rows(nodes.get(node, {}))]
        if built.status or not repeated:
            return None
        arguments = self.job.arguments.without("--full-refresh", "-f").words()
        with (
            step(f"Running {counted(len(repeated), 'incremental node')} again"),
            dbt.keeping_artifacts(),
            state_folder(as_first_run_left_it(plan, self.baseline)) as state,
        ):
            flags = [*select_exactly(repeated, state), "--defer", "--favor-state"]
            again = dbt.run("build", *flags, *arguments)
        if again.status and not has_failure(again):
            self.findings.append(finding("step_failed", failure_without_node("The second dbt build", again)))
        return again.run_results

    def audit(self, manifest: Artifact) -> None:
        """Add the audit's new findings. A fault in its config blocks, but the rest of the report stays."""
        file, project = self.steps.audit_config, self.job.dbt.project
        try:
            with step("Auditing"):
                config = read_config(
                    file, project, manifest, self.pull_request.environment, self.options.schema_map
                )
                call = Call("dbt_state_audit", manifest=manifest, baseline=self.baseline, config=config)
                found = self.job.database.rows(call)
        except CommandError as error:
            self.findings.append(finding("step_failed", f"The audit did not run: {error}"))
            return
        for row in found:
            if kind := AUDIT_FINDINGS.get(row["severity"]):
                self.findings.append(finding(kind, f'"{row["rule"]}": {row["detail"]}', row["unique_id"]))
        if not_run := [row["rule"] for row in found if row["severity"] == "not_run"]:
            say(f"    These rules lack their input, and did not run: {', '.join(not_run)}")


def as_first_run_left_it(plan: Plan, baseline: Artifact) -> Artifact:
    """The --state for the second build: a manifest with the built nodes in CI, and the rest in prod.

    dbt 2 defers only under --favor-state, and with the baseline as its state that would send even the parents
    that were just built to prod.
    """
    built = set(plan.to_build)
    deferred = {unique_id: node for unique_id, node in baseline.nodes.items() if unique_id not in built}

    def relocated(unique_id: str, node: Mapping) -> Mapping:
        in_prod = deferred.get(unique_id, {})
        return node | {key: in_prod[key] for key in LOCATION_KEYS if key in in_prod}

    document = plan.manifest.document
    return plan.manifest.with_members(
        **{
            collection: {
                unique_id: relocated(unique_id, node) for unique_id, node in document[collection].items()
            }
            for collection in ("nodes", "functions")
            if document.get(collection)
        }
    )


def keeps_earlier_rows(node: Mapping) -> bool:
    return mapping_at(node, "config").get("materialized") in ("incremental", "snapshot")


def has_failure(outcome: Outcome) -> bool:
    """Whether the results name a node that failed, which the review then reports."""
    results = outcome.run_results.document.get("results", []) if outcome.run_results else []
    return any(
        str(result.get("status")).lower() in ("error", "fail", "partial success") for result in results
    )


def failure_without_node(name: str, outcome: Outcome) -> str:
    """The words for a failure of no node. They leave out dbt's message, which can quote data."""
    return f"{name} exited with {outcome.status}, and its results name no failure: see the job's log"


def failure_report(job: Job | None, message: str) -> Report:
    """The report of a run that ended early. The command writes it only if the extension cannot."""
    findings = [finding("step_failed", message)]
    try:
        if job:
            with job.database.extension() as extension:
                call = Call(
                    "dbt_state_amend_review", review="{}", findings=as_artifact("the findings", findings)
                )
                return rendered(extension, ask_review(extension, call))
    except CommandError:
        pass
    document = {"verdict": "not_fully_checked", "passed": False, "nodes": [], "models": []}
    return Report(
        as_artifact("the review", document | {"findings": [findings[0] | {"blocks": True}]}),
        "**Not fully checked:** the job could not run.\n\n"
        + textwrap.indent("\n".join(message.splitlines()), "    "),
    )
