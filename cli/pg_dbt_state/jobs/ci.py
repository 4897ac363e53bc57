"""Builds and reviews a pull request. README.md has the order of the steps."""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pg_dbt_state.artifacts import Artifact, with_status
from pg_dbt_state.audits import read_config
from pg_dbt_state.builds import failures_in
from pg_dbt_state.extension import Call
from pg_dbt_state.jobs.ci_build import CiBuild
from pg_dbt_state.jobs.dbt import Outcome, StepFailed, made_up_run, result_for
from pg_dbt_state.jobs.foreign_keys import failed_foreign_keys
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.pull_request import AFFECTED, ALL_DOWNSTREAM, Plan, PullRequest
from pg_dbt_state.jobs.rehearsal import rehearse
from pg_dbt_state.jobs.rendering import RENDERED_AS_KEY
from pg_dbt_state.jobs.settings import adopt_settings, read_settings, recorded_settings, with_settings
from pg_dbt_state.messages import CommandError, say
from pg_dbt_state.progress import step
from pg_dbt_state.project import Mapping, dbt_variable, mapping_at
from pg_dbt_state.reviews import Report, Rerun, ReviewOptions, as_artifact, ask_review, finding, rendered
from pg_dbt_state.scope import leave_rendering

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
        if RENDERED_AS_KEY not in mapping_at(self.baseline.metadata, "env"):
            self.findings.append(finding("old_baseline", ""))
        adopt_settings(self.job.as_dbt, self.baseline)
        self.job.dbt.install_packages()
        plan = self.pull_request.prepare(ALL_DOWNSTREAM if self.steps.all_downstream else AFFECTED)
        if plan.to_build and not self.has_broken_node(plan) and self.check_parents(plan):
            review = self.build_and_compare(plan)
        else:
            review = self.compare_unbuilt(plan)
        if self.steps.audit:
            self.audit(plan)
        with self.job.database.extension() as extension:
            amended = Call(
                "dbt_state_amend_review",
                review=review,
                findings=as_artifact("the findings", self.findings),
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

    def build_and_compare(self, plan: Plan) -> Artifact:
        settings = read_settings(self.job.as_dbt, plan.manifest, recorded_settings(self.baseline))
        manifest = with_settings(plan.manifest, settings)
        build = CiBuild(self.pull_request, plan)
        with build.own_schemas():
            # A selection of the user's is built whole. Nor can dbt defer to another database.
            in_rounds = plan.terms["selector"] == AFFECTED and not self.options.schema_map
            first = build.first_run(partial(self.find_needs, build, manifest) if in_rounds else None)
            findings_before = len(self.findings)
            review = self.review_build(build, manifest, first)
            # A foreign key may have failed only since a parent that was left out is behind.
            has_failed_step = len(self.findings) > findings_before
            if not build.spared or not (has_failed_step or build.spared & unchecked_models(review)):
                return review
            say("    Starting over, since what was left out may matter after all")
            del self.findings[findings_before:]
            return self.review_build(build, manifest, build.start_over())

    def find_needs(self, build: CiBuild, manifest: Artifact, unique_ids: Collection[str]) -> dict[str, str]:
        """It leaves out the nodes that only CI's target has."""
        known = manifest.nodes.keys() | mapping_at(manifest.document, "unit_tests").keys()
        if known.isdisjoint(unique_ids):
            return {}
        with step("Finding what needs a build"), self.job.database.extension() as extension:
            call = Call(
                "dbt_state_needs",
                prod=self.baseline,
                pr=with_built(manifest, build.plan.in_ci, build.compiled),
                nodes=sorted(known.intersection(unique_ids)),
                run_results=self.evidence(build, manifest),
                **self.rerun.arguments(extension),
            )
            extension.show_progress()
            return {row["unique_id"]: row["need"] for row in extension.rows(call)}

    def evidence(self, build: CiBuild, manifest: Artifact) -> Call | None:
        if not build.outcome or not build.outcome.run_results:
            return None
        run = self.with_limits(build.outcome.run_results)
        return Call("dbt_state_stamp", run_results=run, manifest=manifest, dropped=build.absent)

    def review_build(self, build: CiBuild, manifest: Artifact, first: Outcome) -> Artifact:
        if first.manifest:
            leave_rendering(self.job.dbt.project, manifest, beside=first.manifest)
        self.check_foreign_keys(first)
        self.note_failure(first)
        rehearsal = None if first.status else self.rehearse(build)
        pr = with_built(manifest, build.plan.in_ci, build.compiled, rehearsal)
        return self.compare(build.plan, pr, self.evidence(build, manifest))

    def rehearse(self, build: CiBuild) -> Mapping | None:
        try:
            return rehearse(build)
        except StepFailed as failure:
            self.findings.append(finding("step_failed", str(failure)))
            return None

    def compare_unbuilt(self, plan: Plan) -> Artifact:
        # It is left for such commands as impact, as a build leaves its own.
        folder = self.job.dbt.project.target_folder
        (folder / "manifest.json").write_bytes(plan.manifest.contents)
        (folder / "run_results.json").unlink(missing_ok=True)
        if plan.in_ci is plan.manifest:
            return self.compare(plan, plan.manifest)
        return self.compare(plan, with_built(plan.manifest, plan.in_ci, plan.in_ci.nodes))

    def note_failure(self, outcome: Outcome) -> None:
        """For a failure of no node, as of a hook in some releases. The extension says what may be quoted."""
        if not outcome.status or self.job.failed_in(outcome):
            return
        detail = f"dbt build exited with {outcome.status}, and its results name no failure"
        if outcome.error_lines:
            error = result_for("dbt", "error") | {
                "message": "\n".join(["Database Error", *outcome.error_lines])
            }
            with self.job.database.extension() as extension:
                detail += f": {failures_in(extension, made_up_run([error]))['dbt']}"
        self.findings.append(finding("step_failed", f"{detail}; the job's log has more"))

    def check_foreign_keys(self, built: Outcome) -> None:
        if not built.manifest or not built.run_results:
            return
        succeeded = with_status(built.results, "success")
        for unique_id, reason in failed_foreign_keys(
            self.job.as_dbt, built.manifest, self.baseline, succeeded
        ):
            self.findings.append(finding("step_failed", reason, unique_id))

    def compare(self, plan: Plan, pr: Artifact, evidence: Call | None = None) -> Artifact:
        """The review of what was built, which may be nothing. check adds self.findings to it later."""
        with step("Comparing"), self.job.database.extension() as extension:
            call = Call(
                "dbt_state_review",
                prod=self.baseline,
                pr=pr,
                **plan.terms,
                run_results=evidence,
                **self.options.arguments(extension),
                **self.rerun.arguments(extension),
            )
            extension.show_progress()
            return ask_review(extension, call)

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

    def audit(self, plan: Plan) -> None:
        """Add the audit's new findings. A fault in its config blocks, but the rest of the report stays."""
        file, project = self.steps.audit_config, self.job.dbt.project
        # The rules on columns read what CI has built. With nothing to build, in_ci may be production's.
        in_ci = (
            plan.in_ci if plan.to_build else as_artifact("CI's manifest", {"metadata": plan.in_ci.metadata})
        )
        manifest = with_built(plan.manifest, in_ci, in_ci.nodes)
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
            # A mere warning about the whole project, such as its coverage, is none about this pull request.
            if (kind := AUDIT_FINDINGS.get(row["severity"])) and (row["unique_id"] or kind == "audit_error"):
                self.findings.append(finding(kind, f'"{row["rule"]}": {row["detail"]}', row["unique_id"]))
        if not_run := [row["rule"] for row in found if row["severity"] == "not_run"]:
            say(f"    These rules lack their input, and did not run: {', '.join(not_run)}")


def unchecked_models(review: Artifact) -> set[str]:
    return {model["unique_id"] for model in review.document["models"] if model["standing"] == "unchecked"}


def with_built(
    manifest: Artifact, in_ci: Artifact, nodes: dict[str, Mapping], rehearsal: Mapping | None = None
) -> Artifact:
    """The manifest for the review, with CI's own inside it. nodes are as the build compiled them."""
    built = {"metadata": in_ci.metadata, "macros": {}, "sources": mapping_at(in_ci.document, "sources")}
    for name in "nodes", "functions", "unit_tests":
        built[name] = {key: nodes.get(key, node) for key, node in mapping_at(in_ci.document, name).items()}
    return manifest.with_members(built=built, rehearsal=rehearsal)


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
