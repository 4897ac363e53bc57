"""Has dbt compile a project for a first run and for a later one. docs/rendering.md says what is recorded."""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, field

from pg_dbt_state.artifacts import Artifact, with_status
from pg_dbt_state.database import Database
from pg_dbt_state.extension import Call
from pg_dbt_state.jobs.clock import Clock
from pg_dbt_state.jobs.dbt import Dbt, Outcome, StepFailed, select_exactly, state_folder
from pg_dbt_state.jobs.environment import with_environment
from pg_dbt_state.jobs.nodes import materialization_of, with_inliners
from pg_dbt_state.jobs.overrides import with_macro, writing_to
from pg_dbt_state.jobs.read_only import ReadOnlyDbt
from pg_dbt_state.jobs.untouched import renderings_to_keep
from pg_dbt_state.messages import counted, some_of, warn
from pg_dbt_state.progress import step
from pg_dbt_state.project import Mapping, mapping_at

RENDERED_AS_KEY = "dbt_state.rendered_as"
LATER_SQL_PREFIX = "dbt_state.later_sql."
UNRENDERED_PREFIX = "dbt_state.unrendered."

EVERYTHING = "fqn:*"
# Mostly all that must be compiled. It is only a guess, which saves a call of dbt.
EDITED_AND_BELOW = "state:modified.body+"

# Under full_refresh: false, is_incremental() is true whenever the table exists, whatever the flags say.
ALWAYS_REFRESH = "{% macro should_full_refresh() %}{{ return(true) }}{% endmacro %}"

# dbt stops at the first node that fails. After this many starts, all that query the warehouse are left out.
PATIENCE = 8
# How dbt 1 names the node of an error: by its name and its file.
NODE_OF_ERROR = re.compile(r"Error in [a-z_ ]+ (\S+) \((.+)\)$")
REFUSED_WRITE = re.compile(r"in a read-only transaction|during recovery|permission denied|must be owner")


class NotParsed(StepFailed):
    """dbt cannot even parse the project as that target."""


def target_text(dbt: Dbt) -> str:
    """It is the same for two manifests exactly if they were rendered as one target."""
    return json.dumps([dbt.target.name, dbt.target.schema, dbt.target.libpq.get("dbname")])


def is_rendered_as(manifest: Artifact, dbt: Dbt) -> bool:
    return mapping_at(manifest.metadata, "env").get(RENDERED_AS_KEY) == target_text(dbt)


def lacks_sql(node: Mapping) -> bool:
    """Whether a compile could give it some, and has not."""
    can_have = node.get("resource_type") != "seed" and mapping_at(node, "config").get("enabled") is not False
    return can_have and node.get("compiled_code") is None


@dataclass
class Conditions:
    """Which nodes of a manifest depend on each condition of dbt_state_conditions."""

    manifest: Artifact
    by_name: dict[str, set[str]]

    def nodes_with(self, *names: str) -> set[str]:
        """Also those that inline one."""
        return with_inliners(self.manifest.nodes, set().union(*(self.by_name[name] for name in names)))

    def with_clock_marked(self, outcome: Outcome) -> dict[str, Mapping]:
        """The nodes of the outcome's manifest, whose SQL can then be held against that of another run."""
        assert outcome.manifest
        nodes = outcome.manifest.nodes
        if not (readers := self.nodes_with("clock").intersection(nodes)):
            return nodes
        macros = mapping_at(self.manifest.document, "macros").values()
        texts = [str(each.get("raw_code") or each.get("macro_sql")) for each in [*nodes.values(), *macros]]
        clock = Clock(outcome.period, str(outcome.manifest.metadata.get("invocation_id")), "\n".join(texts))
        return nodes | {unique_id: clock.marked_node(nodes[unique_id]) for unique_id in readers}


def read_conditions(database: Database, manifest: Artifact) -> Conditions:
    by_name = defaultdict(set)
    for row in database.rows(Call("dbt_state_conditions", manifest=manifest)):
        by_name[row["condition"]].add(row["unique_id"])
    return Conditions(manifest, by_name)


@dataclass
class Renderer:
    """Call first_run, then later_run if that is wanted, and then result.

    defer_to is a manifest for dbt's --defer. Under favor_state, it gives each node that is not compiled.
    """

    session: ReadOnlyDbt
    database: Database
    defer_to: Artifact | None = None
    favor_state: bool = False

    conditions: Conditions = field(init=False)
    first: dict[str, Mapping] = field(default_factory=dict)
    later: dict[str, str] = field(default_factory=dict)
    # The nodes that were left out, each with "writes" or "fails".
    unrendered: dict[str, str] = field(default_factory=dict)

    @property
    def manifest(self) -> Artifact:
        return self.conditions.manifest

    def parse(self) -> Artifact:
        """For a caller that chooses what to compile. Raises NotParsed."""
        with step("Parsing"):
            self.take_manifest(self.session.dbt.run("parse"))
        return self.manifest

    def take_manifest(self, outcome: Outcome) -> None:
        if not outcome.manifest:
            raise NotParsed(f"dbt parse exited with {outcome.status}.\n{outcome.first_error}".strip())
        self.conditions = read_conditions(self.database, outcome.manifest)
        self.first = outcome.manifest.nodes

    def first_run(self, wanted: Collection[str] | None = None) -> None:
        """Compile these nodes, after parse, or else all. Raises NotParsed."""
        if wanted is not None:
            self.compile_first_run(wanted)
            return
        attempt = self.parse_and_compile(EVERYTHING)
        self.compile_first_run(self.first, attempt)

    def first_run_of_changes(self, baseline: Artifact) -> None:
        """Compile what may come out otherwise than in a baseline of this target, which gives the rest."""
        attempt = self.parse_and_compile(EDITED_AND_BELOW)
        recorded = mapping_at(baseline.metadata, "env")
        left_out = {key for key in self.first if UNRENDERED_PREFIX + key in recorded}
        graph_readers = self.conditions.nodes_with("properties")
        kept = renderings_to_keep(baseline, self.manifest, graph_readers | left_out)
        wanted = self.first.keys() - kept.keys()
        has_all = not any(lacks_sql(self.first[key]) for key in wanted)
        self.compile_first_run(wanted, attempt if attempt and not attempt.status and has_all else None)
        self.first |= kept

    def parse_and_compile(self, selector: str) -> Outcome | None:
        """One call of dbt does both. If dbt may not query, it must first be known which nodes would."""
        if not self.session.may_query:
            self.parse()
            return None
        with step("Compiling"):
            attempt = self.run_compile(self.session.dbt, selector, ["--full-refresh"])
        self.take_manifest(attempt)
        return attempt

    def compile_first_run(self, wanted: Collection[str], attempt: Outcome | None = None) -> None:
        dbt = self.session.dbt
        title = f"Compiling {counted(len(wanted), 'node')}"
        with step(title) if wanted and (not attempt or attempt.status) else nullcontext():
            self.first |= self.compile(dbt, wanted, ["--full-refresh"], attempt)

        refusing = {
            unique_id
            for unique_id in self.conditions.nodes_with("earlier_run").intersection(wanted)
            if mapping_at(node := self.first[unique_id], "config").get("full_refresh") is False
            and materialization_of(node) == "incremental"
            and node.get("compiled_code")
        }
        if refusing:
            title = f"Compiling {counted(len(refusing), 'model')} with full_refresh: false"
            with step(title), with_macro(dbt, ALWAYS_REFRESH) as linked:
                fresh = self.compile(writing_to(linked, "pg_dbt_state_target"), refusing, ["--full-refresh"])
            for unique_id in refusing:
                sql = fresh.get(unique_id, {}).get("compiled_code")
                self.first[unique_id] = self.first[unique_id] | {"compiled_code": sql, "compiled": bool(sql)}

    def later_run(self, among: Collection[str]) -> None:
        """Compile those of these nodes that can tell whether they were built before."""
        wanted = self.conditions.nodes_with("earlier_run").intersection(among).difference(self.unrendered)
        if wanted:
            with step(f"Compiling {counted(len(wanted), 'node')} for a later run"):
                compiled = self.compile(self.session.dbt, wanted, [])
            self.later = {unique_id: node["compiled_code"] for unique_id, node in compiled.items()}

    def fill_in_from(self, as_built: Artifact) -> None:
        """For a node that could not be compiled, take the SQL that a build ran, if every run has the same."""
        varying = self.conditions.nodes_with("earlier_run", "clock")
        for unique_id, why in list(self.unrendered.items()):
            node = as_built.nodes.get(unique_id, {})
            if node.get("compiled_code") and unique_id not in varying:
                self.first[unique_id] = node
                if why == "fails":
                    del self.unrendered[unique_id]

    def result(self) -> Artifact:
        """The manifest of the first run, with all that was found. It is not yet marked as production's."""
        recorded = {UNRENDERED_PREFIX + unique_id: why for unique_id, why in self.unrendered.items()}
        recorded |= {
            LATER_SQL_PREFIX + unique_id: sql
            for unique_id, sql in self.later.items()
            if sql != self.first[unique_id].get("compiled_code")
        }
        rendered = self.manifest.with_nodes(self.first)
        return with_environment(rendered, self.session.dbt.target).with_env(recorded)

    def result_as_production(self) -> Artifact:
        return self.result().with_env({RENDERED_AS_KEY: target_text(self.session.dbt)})

    def compile(
        self, dbt: Dbt, wanted: Collection[str], flags: list[str], attempt: Outcome | None = None
    ) -> dict[str, Mapping]:
        """Those of the nodes that compile, with their SQL. attempt is the first try, if one was made."""
        if not self.session.may_query:
            self.leave_out(self.conditions.nodes_with("warehouse").intersection(wanted), "fails")
        for count in range(1, PATIENCE + 2):
            if not (remaining := set(wanted).difference(self.unrendered)):
                return {}
            outcome = attempt if attempt and count == 1 else self.run_compile(dbt, remaining, flags)
            if not outcome.status and outcome.manifest:
                nodes = self.conditions.with_clock_marked(outcome)
                return {
                    key: nodes[key]
                    for key in remaining
                    if nodes.get(key, {}).get("compiled_code") is not None
                }
            why = "writes" if REFUSED_WRITE.search("\n".join(outcome.last_lines)) else "fails"
            culprits = self.failed_nodes(outcome) & remaining
            if not culprits or count == PATIENCE:
                culprits |= self.conditions.nodes_with("warehouse") & remaining
            self.leave_out(culprits if culprits and count <= PATIENCE else remaining, why)
        return {}

    def run_compile(self, dbt: Dbt, nodes: str | set[str], flags: list[str]) -> Outcome:
        """nodes is a selector or some unique_ids. Either overrides a default selector in selectors.yml."""
        with state_folder(self.defer_to) as state:
            flags = flags + (["--select", nodes] if isinstance(nodes, str) else select_exactly(nodes, state))
            if self.defer_to:
                flags += ["--defer"] + ["--favor-state"] * self.favor_state
                flags += ["--state", str(state)] if isinstance(nodes, str) else []
            return dbt.run("compile", *flags, *([] if self.session.may_query else ["--no-introspect"]))

    def failed_nodes(self, outcome: Outcome) -> set[str]:
        """dbt 2 writes results after a failure, and dbt 1 only names the node."""
        failed = with_status(outcome.results, "error")
        named = {found.groups() for line in outcome.last_lines if (found := NODE_OF_ERROR.search(line))}
        failed |= {
            key
            for key, node in self.first.items()
            if (node.get("name"), node.get("original_file_path")) in named
        }
        return with_inliners(self.first, failed)

    def leave_out(self, unique_ids: Collection[str], why: str) -> None:
        if new := sorted(set(unique_ids).difference(self.unrendered)):
            cause = ": a compile may not write" if why == "writes" else ""
            warn(f"going on without compiling {some_of(new)}{cause}")
            self.unrendered |= dict.fromkeys(new, why)
