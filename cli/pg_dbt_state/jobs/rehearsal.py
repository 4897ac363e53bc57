"""Runs dbt over stand-ins for production's relations, as the deploy would and then once more.

This only watches. The extension assesses what was seen, which docs/rehearsal.md lists.
"""

import dataclasses
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

import psycopg
from psycopg import sql

from pg_dbt_state.artifacts import with_status
from pg_dbt_state.extension import Connection
from pg_dbt_state.jobs import stand_ins
from pg_dbt_state.jobs.ci_build import CiBuild
from pg_dbt_state.jobs.dbt import Outcome, StepFailed
from pg_dbt_state.jobs.inventory import read_relations
from pg_dbt_state.jobs.nodes import Relation, materialization_of, relation_of
from pg_dbt_state.jobs.readers import Readers, find_readers
from pg_dbt_state.jobs.refresh import marked_as_owed, may_be_refreshed
from pg_dbt_state.jobs.rehearsal_plan import RehearsalPlan, plan_rehearsal
from pg_dbt_state.jobs.schemas import holding
from pg_dbt_state.jobs.stand_ins import Found
from pg_dbt_state.messages import counted
from pg_dbt_state.progress import step
from pg_dbt_state.project import Mapping, mapping_at


@dataclass
class Subject:
    """One node. Its relation is noted as production has it, as CI built it, and at each later step."""

    node: Mapping
    original: Found | None
    fresh: Found
    stand_in: Found | None = None
    deployed: Found | None = None

    # Why the original has no stand-in.
    obstacle: str | None = None
    # By the oid of a view in production, the one that stands in for it.
    readers: dict[int, Relation] = field(default_factory=dict)
    dropped_views: list[str] = field(default_factory=list)
    uncastable_columns: list[str] = field(default_factory=list)
    rows_after_deploy: int | None = None
    repeated_rows: int = 0
    tests: list[str] = field(default_factory=list)

    @property
    def config(self) -> Mapping:
        return mapping_at(self.node, "config")

    @property
    def was_kept(self) -> bool:
        return bool(self.stand_in and self.deployed and self.stand_in.oid == self.deployed.oid)

    @property
    def keeps_old_rows(self) -> bool:
        return self.was_kept and materialization_of(self.node) in ("incremental", "snapshot")

    @property
    def replacing_key(self) -> list[str]:
        """The SQL of the key by which a new row replaces an old one, if any does."""
        key = self.config.get("unique_key")
        only_adds = self.config.get("incremental_strategy") == "append"
        if not key or only_adds or materialization_of(self.node) != "incremental":
            return []
        return [key] if isinstance(key, str) else list(key)

    def seen(self) -> Mapping:
        return {
            "columns_in_prod": self.original and self.original.types,
            "fresh_columns": self.fresh.types,
            "deployed_columns": self.deployed and self.deployed.types,
            "obstacle": self.obstacle,
            "was_kept": self.was_kept,
            "repeated_rows": self.repeated_rows,
            "dropped_views": self.dropped_views,
            "uncastable_columns": self.uncastable_columns,
            "tests": self.tests,
        }


def rehearse(build: CiBuild) -> Mapping | None:
    """Takes a build that has succeeded, and leaves its relations as they are.

    Returns the member "rehearsal" for the review, or None if no node needs one.
    """
    plan = plan_rehearsal(build)
    return Rehearsal(build, plan).run() if plan.nodes else None


@dataclass
class Rehearsal:
    build: CiBuild
    plan: RehearsalPlan
    subjects: dict[str, Subject] = field(default_factory=dict)
    # The run results, by their name in the document.
    runs: dict[str, Mapping] = field(default_factory=dict)

    def transaction(self) -> AbstractContextManager[Connection]:
        return holding(self.build.job.as_dbt, self.build.marks)

    def each(self, action: Callable[[Connection, Subject], None], unique_ids: Collection[str]) -> None:
        """A transaction apiece, because each holds its locks to the end."""
        for unique_id in unique_ids:
            with self.transaction() as connection:
                action(connection, self.subjects[unique_id])

    def run(self) -> Mapping:
        with self.transaction() as connection:
            readers = find_readers(connection)
            for unique_id, production in self.plan.nodes.items():
                node = self.build.plan.in_ci.nodes[unique_id]
                if fresh := stand_ins.find(connection, relation_of(node)):
                    original = production and stand_ins.find(connection, production)
                    obstacle = self.plan.obstacles.get(unique_id) if original else None
                    self.subjects[unique_id] = Subject(node, original, fresh, obstacle=obstacle)
        title = f"Rehearsing the deploy of {counted(len(self.subjects), 'node')}"
        with step(title), self.build.job.dbt.keeping_artifacts(), self.built_relations_set_aside():
            self.each(lambda connection, subject: self.stand_in(connection, subject, readers), self.subjects)
            self.run_twice(readers)
        return {"nodes": {key: subject.seen() for key, subject in self.subjects.items()}, **self.runs}

    @contextmanager
    def built_relations_set_aside(self) -> Iterator[None]:
        """They keep their oids, so CI's views go on reading them."""
        old_names: dict[Relation, str] = {}
        database = self.build.job.as_dbt
        before = read_relations(database)
        try:
            for subject in self.subjects.values():
                with self.transaction() as connection:
                    moved = stand_ins.set_aside(connection, subject.fresh)
                old_names |= moved
            yield
        finally:
            freed = {(schema, name) for (schema, _), name in old_names.items()}
            for relation in read_relations(database).keys() - old_names.keys():
                if relation[0] in self.build.marks and (relation in freed or relation not in before):
                    with self.transaction() as connection:
                        stand_ins.drop(connection, relation)
            for relation, name in old_names.items():
                with self.transaction() as connection:
                    stand_ins.rename(connection, relation, name)

    def stand_in(self, connection: Connection, subject: Subject, readers: Readers) -> None:
        """Without one, the first run builds the node from nothing."""
        original, relation = subject.original, subject.fresh.relation
        if not original or subject.obstacle:
            return
        if original.relkind not in stand_ins.KINDS:
            subject.obstacle = "production's table is partitioned or foreign"
            return
        # The deploy drops such a view with its parent, before it comes to the view itself.
        if original.relkind == "m" and original.oid in readers.dropped_with(self.plan.replaced_by_merge):
            return
        time = "dbt_valid_from" if subject.node["resource_type"] == "snapshot" else None
        views = readers.views_on.get(original.oid, {})
        names = {view: f"dbt_state_reader_{original.oid}_{view}" for view in views}
        try:
            with connection.transaction():
                stand_in = stand_ins.create_stand_in(
                    connection, original, relation, subject.config.get("event_time") or time
                )
                for view, columns in views.items():
                    stand_ins.create_reader(connection, stand_in, names[view], columns)
        except psycopg.Error as error:
            # The message of any other error can quote a row.
            reason = error.diag.message_primary if isinstance(error, psycopg.ProgrammingError) else None
            subject.obstacle = f"production's relation could not be copied: {reason or type(error).__name__}"
            return
        subject.stand_in = stand_in
        subject.readers = {view: (relation[0], name) for view, name in names.items()}

    def run_twice(self, readers: Readers) -> None:
        refreshed = marked_as_owed(self.build.plan.manifest).intersection(self.subjects)
        first, failed = self.run_dbt("first_run", self.subjects, refreshed)
        succeeded = self.subjects.keys() - failed - with_status(first.results, "skipped")
        self.each(lambda connection, subject: self.inspect(connection, subject, readers), succeeded)

        # For a node that failed, the second run is to show whether a refresh mends that.
        retried = {key for key in failed - refreshed if may_be_refreshed(self.subjects[key].node)}
        if again := (succeeded - self.plan.never_run_again) | retried:
            _, failed_again = self.run_dbt("second_run", again, retried)
            failed |= failed_again
        if not failed:
            self.each(count_repeats, succeeded)
            self.run_tests()

    def run_dbt(
        self, name: str, unique_ids: Collection[str], refreshed: Collection[str] = ()
    ) -> tuple[Outcome, set[str]]:
        """Also gives those that failed. Any other failure raises StepFailed: the review would not see it."""
        outcome = self.build.build_again(unique_ids, refreshed)
        failed = self.build.job.failed_in(outcome)
        if not outcome.run_results or failed.difference(unique_ids) or (outcome.status and not failed):
            raise StepFailed(f"dbt exited with {outcome.status} in the rehearsal: see the job's log")
        self.runs[name] = outcome.run_results.document
        return outcome, failed

    def inspect(self, connection: Connection, subject: Subject, readers: Readers) -> None:
        """What the first run has done."""
        deployed = subject.deployed = stand_ins.find(connection, subject.fresh.relation)
        gone = {view for view, name in subject.readers.items() if not stand_ins.find(connection, name)}
        if gone:
            gone |= readers.dropped_with(gone)
            gone -= self.plan.dbts_relations | readers.dropped_with(self.plan.replaced_by_any_deploy)
            subject.dropped_views = sorted(readers.names[view] for view in gone)
        if not deployed or deployed.relkind != "r" or materialization_of(subject.node) == "table":
            return
        subject.rows_after_deploy = stand_ins.count_rows(connection, deployed)
        if subject.original and subject.keeps_old_rows:
            subject.uncastable_columns = [
                column.name
                for column in deployed.columns
                if subject.original.types.get(column.name, column.type) != column.type
                and not stand_ins.survives_cast(connection, subject.original, column)
            ]

    def run_tests(self) -> None:
        """Run the new and edited tests of the nodes that keep their rows, over all of those."""
        for unique_id, subject in self.subjects.items():
            if subject.uncastable_columns:
                return
            if subject.keeps_old_rows:
                subject.tests = self.plan.changed_tests.get(unique_id, [])
        if tests := {test for subject in self.subjects.values() for test in subject.tests}:
            self.each(show_all_rows, self.subjects)
            self.run_dbt("test_run", tests)


def count_repeats(connection: Connection, subject: Subject) -> None:
    """Rows that a source has gained between the runs are new, and so repeat none."""
    found = stand_ins.find(connection, subject.fresh.relation)
    if found and subject.rows_after_deploy is not None:
        added = stand_ins.count_rows(connection, found) - subject.rows_after_deploy
        subject.repeated_rows = min(added, stand_ins.count_repeats(connection, found)) if added > 0 else 0


def show_all_rows(connection: Connection, subject: Subject) -> None:
    """Put a view of all that the node will hold in the place of what the runs left, which lacks rows."""
    (schema, name), fresh = subject.fresh.relation, subject.fresh
    query = sql.SQL("TABLE {}").format(sql.Identifier(schema, stand_ins.name_aside(name, fresh.oid)))
    if left := stand_ins.find(connection, fresh.relation):
        stand_ins.rename(connection, left.relation, stand_ins.name_aside(name, left.oid))
        if subject.original and subject.keeps_old_rows:
            moved = dataclasses.replace(left, relation=(schema, stand_ins.name_aside(name, left.oid)))
            query = stand_ins.query_after_deploy(subject.original, moved, subject.replacing_key)
    connection.execute(sql.SQL("CREATE VIEW {} AS {}").format(fresh.identifier, query))
