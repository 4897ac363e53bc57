"""Everything for one pull request, and cleaning up after it. README.md has the order of the steps."""

import dataclasses
import tempfile
import textwrap
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.audits import read_config
from pg_dbt_state.database import Call
from pg_dbt_state.jobs.dbt import Outcome, select_exactly
from pg_dbt_state.jobs.job import Job
from pg_dbt_state.jobs.placement import Placement
from pg_dbt_state.jobs.schemas import drop_empty_schemas, empty_schemas, remove_marks, survey, write_marks
from pg_dbt_state.messages import CommandError, counted, say, step
from pg_dbt_state.project import Mapping, dbt_variable, mapping_at
from pg_dbt_state.reviews import Report, ReviewOptions, as_artifact, ask_review, finding, rendered
from pg_dbt_state.scope import Selection

AFFECTED = "state:affected"
ALL_DOWNSTREAM = "state:impacted+"

AUDIT_FINDINGS = {"error": "audit_error", "warn": "audit_warning"}

SELECT_FLAGS = ("--select", "-s", "--models", "--model", "-m")
# With one of these, dbt would not build what the job has checked, or not read prod for the rest.
RESERVED_FLAGS = (
    *(
        "--state",
        "--defer-state",
        "--no-defer",
        "--no-favor-state",
        "--indirect-selection",
        "--no-write-json",
    ),
    *("--resource-type", "--resource-types", "--exclude-resource-type", "--exclude-resource-types"),
)


@dataclass(frozen=True)
class CiOptions:
    all_downstream: bool = False
    audit: bool = True
    audit_config: Path | None = None


@dataclass(frozen=True)
class Plan:
    manifest: Artifact
    terms: dict[str, str | None]
    selected: list[str]
    placement: Placement


@dataclass
class PullRequest:
    """One run of ci or clean."""

    job: Job
    environment: str
    baseline: Artifact
    selection: Selection
    options: ReviewOptions
    steps: CiOptions
    findings: list[dict[str, str | None]] = field(default_factory=list)
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def check(self) -> Report:
        with self.job.database.extension() as extension:
            self.options.arguments(extension)
        self.job.dbt.install_missing_packages()
        with tempfile.TemporaryDirectory() as folder:
            state = Path(folder)
            (state / "manifest.json").write_bytes(self.baseline.contents)
            plan = self.prepare(state)
            built = self.build(plan, state) if plan.selected and self.can_build(plan) else None
            review = self.compare(plan, built)
            second_run = self.build_again(plan, built, state) if built else None
        if built:
            self.check_still_own(plan)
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

    def prepare(self, state: Path) -> Plan:
        """A plan that is safe to build, compiled with no table of an earlier push to mislead a macro."""
        if self.may_have_leftovers():
            parsed = self.plan(self.job.dbt.parse(), ALL_DOWNSTREAM)
            parsed.placement.refuse_wrong_target()
            if not parsed.placement.misplaced(parsed.selected):
                self.drop_leftovers(parsed.placement)
        plan = self.compile_and_plan(state)
        return self.compile_and_plan(state) if self.drop_leftovers(plan.placement) else plan

    def may_have_leftovers(self) -> bool:
        return any(
            schema.mark and schema.mark.target_schema == self.job.dbt.target.schema and not schema.is_empty
            for schema in survey(self.job.as_dbt).values()
        )

    def drop_leftovers(self, placement: Placement) -> bool:
        filled = [name for name in placement.own_schemas if not placement.schemas[name].is_empty]
        if filled:
            with step(f"Emptying {', '.join(filled)}"):
                # A run that is still at work here sees from the marks that it has lost its tables.
                write_marks(self.job.as_dbt, placement.marks_for([], self.run_id), absent=())
                empty_schemas(self.job.as_dbt, filled)
        return bool(filled)

    def compile_and_plan(self, state: Path) -> Plan:
        """A macro that queries a new model cannot compile before the build, so a failure is not yet final."""
        compiled = self.job.dbt.compile("--defer", "--favor-state", "--state", str(state))
        selector = AFFECTED if compiled and not self.steps.all_downstream else ALL_DOWNSTREAM
        plan = self.plan(compiled or self.job.dbt.parse(), selector)
        plan.placement.refuse_misplaced(plan.selected)
        return plan

    def plan(self, manifest: Artifact, default_selector: str) -> Plan:
        terms = self.selection.arguments(default_selector)
        with step("Selecting"):
            call = Call(
                "dbt_state_select", prod=self.baseline, pr=manifest, **terms, on_breaking_change="warn"
            )
            selected = self.job.database.rows(call).column("unique_id")
        flags = mapping_at(self.job.dbt.project.settings, "flags")
        stores_failures = self.job.arguments.is_on("--store-failures") or bool(flags.get("store_failures"))
        placement = Placement(
            manifest, self.baseline, self.job.dbt.target, survey(self.job.as_dbt), stores_failures
        )
        return Plan(manifest, terms, selected, placement)

    def can_build(self, plan: Plan) -> bool:
        return not self.has_broken_node(plan) and self.has_readable_parents(plan)

    def has_broken_node(self, plan: Plan) -> bool:
        """The review reports such a node by itself, but only under this selector."""
        if plan.terms["selector"] != AFFECTED:
            return False
        call = Call(
            "dbt_state_impact", prod=self.baseline, pr=plan.manifest, schema_map=self.options.schema_map
        )
        broken = {row["unique_id"] for row in self.job.database.rows(call) if row["effect"] == "broken"}
        return not broken.isdisjoint(plan.selected)

    def has_readable_parents(self, plan: Plan) -> bool:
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
        self.findings += [finding("deferral_problem", row["problem"], row["unique_id"]) for row in problems]
        return not problems

    def build(self, plan: Plan, state: Path) -> Outcome:
        marks = plan.placement.marks_for(plan.selected, self.run_id)
        write_marks(self.job.as_dbt, marks, absent=set(marks) - set(plan.placement.schemas))
        with step(f"Building {counted(len(plan.selected), 'node')}"):
            flags = [*select_exactly(plan.selected, state), "--defer", "--favor-state"]
            return self.job.dbt.run("build", *flags, *self.job.arguments.words())

    def compare(self, plan: Plan, built: Outcome | None) -> Artifact:
        evidence = None
        if built and built.run_results:
            evidence = Call(
                "dbt_state_stamp",
                run_results=self.with_limits(built.run_results),
                manifest=plan.manifest,
                dropped=[node for node in plan.selected if node in plan.placement.placed_nodes],
            )
        with step("Comparing"), self.job.database.extension() as extension:
            call = Call(
                "dbt_state_review",
                prod=self.baseline,
                pr=plan.manifest,
                **plan.terms,
                run_results=evidence,
                **self.options.arguments(extension),
            )
            review = ask_review(extension, call)
        if built and built.status and not has_failure(built):
            self.findings.append(finding("step_failed", failure_without_node("dbt build", built)))
        return review

    def with_limits(self, run: Artifact) -> Artifact:
        """dbt 2 does not record the flags that leave out rows."""
        if "empty" in run.arguments:
            return run
        limits: Mapping = {"empty": self.job.arguments.is_on("--empty")}
        for name in "event_time_start", "event_time_end":
            given = self.job.arguments.values("--" + name.replace("_", "-"))
            if value := given[-1] if given else dbt_variable(name.upper()):
                limits[name] = value
        return run.with_members(args=run.arguments | limits)

    def build_again(self, plan: Plan, built: Outcome, state: Path) -> Artifact | None:
        """A first build never takes the branch that every later run in prod will."""
        nodes = plan.manifest.nodes
        repeated = [node for node in plan.selected if is_topped_up(nodes.get(node, {}))]
        if built.status or not repeated:
            return None
        # Under --favor-state, the parents that the first run has built would be read from prod.
        arguments = self.job.arguments.without("--full-refresh", "-f", "--favor-state").words()
        with (
            step(f"Running {counted(len(repeated), 'incremental node')} again"),
            self.job.dbt.keeping_artifacts(),
        ):
            again = self.job.dbt.run("build", *select_exactly(repeated, state), "--defer", *arguments)
        if again.status and not has_failure(again):
            self.findings.append(finding("step_failed", failure_without_node("The second dbt build", again)))
        return again.run_results

    def audit(self, manifest: Artifact) -> None:
        """A fault in the config blocks, but does not cost the reader the rest of the report."""
        file, project = self.steps.audit_config, self.job.dbt.project
        try:
            with step("Auditing"):
                config = read_config(file, project, manifest, self.environment, self.options.schema_map)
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

    def check_still_own(self, plan: Plan) -> None:
        schemas = survey(self.job.as_dbt)
        for name in sorted(plan.placement.schemas_for(plan.selected)):
            mark = schemas[name].mark if name in schemas else None
            if not mark or mark.run != self.run_id:
                raise CommandError(
                    f'another job has used the schema "{name}" meanwhile, so its tables prove nothing; '
                    "give each pull request its own schema, and run one job for it at a time"
                )

    def clean(self) -> dict[str, str]:
        """Returns what was done to each schema. One that ci did not create is only emptied."""
        self.job.dbt.install_missing_packages()
        plan = self.plan(self.job.dbt.parse(), ALL_DOWNSTREAM)
        plan.placement.refuse_misplaced(plan.selected)
        own = plan.placement.own_schemas
        empty_schemas(self.job.as_dbt, own)
        drop_empty_schemas(self.job.as_dbt, [name for name, mark in own.items() if mark.was_created])
        remove_marks(self.job.as_dbt, [name for name, mark in own.items() if not mark.was_created])
        return {name: "dropped" if mark.was_created else "emptied" for name, mark in sorted(own.items())}


def open_pull_request(
    job: Job, environment: str, selection: Selection, options: ReviewOptions, steps: CiOptions
) -> PullRequest:
    """A selection among dbt's arguments counts as the job's own, so that the review knows of it too."""
    arguments = job.arguments
    if reserved := arguments.only(*RESERVED_FLAGS).flags:
        raise CommandError(f"ci chooses what dbt builds and defers, so it cannot pass on {reserved[0][0]}")
    selection = Selection(
        select=selection.select + arguments.values(*SELECT_FLAGS),
        exclude=selection.exclude + arguments.values("--exclude"),
        selector=next(iter(arguments.values("--selector")), selection.selector),
    )
    job = dataclasses.replace(job, arguments=arguments.without(*SELECT_FLAGS, "--exclude", "--selector"))
    with step(f"Fetching the baseline of {environment}"):
        return PullRequest(job, environment, job.required_baseline(environment), selection, options, steps)


def is_topped_up(node: Mapping) -> bool:
    return mapping_at(node, "config").get("materialized") in ("incremental", "snapshot")


def has_failure(outcome: Outcome) -> bool:
    """Whether the results name a node that failed, which the review then reports."""
    results = outcome.run_results.document.get("results", []) if outcome.run_results else []
    return any(
        str(result.get("status")).lower() in ("error", "fail", "partial success") for result in results
    )


def failure_without_node(name: str, outcome: Outcome) -> str:
    """dbt's message stays out of the report, because it can quote data."""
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
