"""Chooses the nodes whose deploy is to be rehearsed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from pg_dbt_state.jobs.ci_build import CiBuild
from pg_dbt_state.jobs.inventory import read_relations
from pg_dbt_state.jobs.nodes import (
    Relation,
    makes_relation,
    materialization_of,
    parents_of,
    relation_of,
    schema_of,
)
from pg_dbt_state.jobs.production import has_had_partial_deploy
from pg_dbt_state.jobs.pull_request import AFFECTED
from pg_dbt_state.jobs.refresh import marked_as_owed
from pg_dbt_state.jobs.views import is_replaced, views_below
from pg_dbt_state.project import Mapping, mapping_at

# The reasons of state:impacted for which the same hook can run other SQL.
REASONS_IN_HOOKS = {"macros", "unlisted_macro", "var"}


@dataclass(frozen=True)
class RehearsalPlan:
    # By unique_id, the name of each node's relation in production, if that is known.
    nodes: dict[str, Relation | None]
    # For some, why dbt would not do to a stand-in what it does in production.
    obstacles: dict[str, str]
    # The materialized views that each later build drops with a parent, so that dbt never finds them there.
    never_run_again: set[str]
    # By the unique_id of a node, the data tests on it that are new or edited.
    changed_tests: dict[str, list[str]]

    # These are oids in production. The deploy replaces the last ones, and so drops the views on them.
    dbts_relations: set[int]
    replaced_by_any_deploy: set[int]
    replaced_by_merge: set[int]


def plan_rehearsal(build: CiBuild) -> RehearsalPlan:
    plan, baseline = build.plan, build.pull_request.baseline
    nodes, in_ci = plan.manifest.nodes, plan.in_ci.nodes
    relations = read_relations(build.job.as_dbt)
    owners = {relation_of(node): node for node in baseline.nodes.values() if makes_relation(node)}
    names = {
        key: relation_in_production(node, in_ci.get(key), baseline.nodes.get(key))
        for key, node in nodes.items()
        if makes_relation(node)
    }

    def oids_of(some: Iterable[Relation | None]) -> set[int]:
        return {relations[name] for name in some if name and name in relations}

    reasons = select(build, "state:impacted")
    affected = plan.selected if plan.terms["selector"] == AFFECTED else select(build, AFFECTED)
    built = {key: names[key] for key in sorted(set(build.built).intersection(affected, names))}
    chosen = {
        key: name
        for key, name in built.items()
        if makes_relation(in_ci[key])
        and (
            needs_rehearsal(nodes[key], owners.get(name) if name else None, reasons.get(key, []))
            or (name in relations and name not in owners)
        )
    }

    changed_tests = defaultdict(list)
    for test in sorted(reasons.keys() & set(build.built)):
        for parent in parents_of(nodes[test]) if test.startswith("test.") else []:
            changed_tests[parent].append(test)

    owed = marked_as_owed(plan.manifest)
    rebuilt = oids_of(name for key, name in built.items() if is_replaced(nodes[key], key in owed))
    replaced = oids_of(name for name, node in owners.items() if is_replaced(node, is_full_refresh=False))
    return RehearsalPlan(
        nodes=chosen,
        obstacles={
            key: f"CI's target gives it the materialization {materialization_of(in_ci[key])}"
            for key in chosen
            if materialization_of(in_ci[key]) != materialization_of(nodes[key])
        },
        never_run_again=views_below(
            plan.manifest, {key for key, node in nodes.items() if is_replaced(node, False)}, refreshed=()
        ),
        changed_tests=changed_tests,
        dbts_relations=oids_of([*names.values(), *owners]),
        replaced_by_any_deploy=replaced,
        replaced_by_merge=rebuilt if has_had_partial_deploy(baseline) else rebuilt | replaced,
    )


def relation_in_production(node: Mapping, in_ci: Mapping | None, old: Mapping | None) -> Relation | None:
    """The node has CI's schema if it was not rendered as production, or if a variable names that."""
    schema, name = relation_of(node)
    if not in_ci or schema != schema_of(in_ci):
        return schema, name
    return (schema_of(old), name) if old else None


def select(build: CiBuild, selector: str) -> dict[str, list[str]]:
    """The nodes that the selector itself takes, each with its reasons."""
    baseline = build.pull_request.baseline
    return build.job.select(baseline, build.plan.manifest, selector, indirect_selection="empty")


def needs_rehearsal(node: Mapping, old: Mapping | None, reasons: list[str]) -> bool:
    """old is the baseline's node for the same relation."""
    if materialization_of(node) not in ("table", "view"):
        return True
    if old and materialization_of(old) != materialization_of(node):
        return True
    # While dbt builds a table, the old one still holds the names of its constraints and indexes.
    extras = extras_of(node)
    return any(extras) and (extras != extras_of(old or {}) or not REASONS_IN_HOOKS.isdisjoint(reasons))


def extras_of(node: Mapping) -> list[object]:
    """What dbt does for the node besides its SELECT."""
    config = mapping_at(node, "config")
    constraints = [node, *mapping_at(node, "columns").values()] if is_enforced(config) else []
    return [
        *(config.get(key) or None for key in ("pre-hook", "post-hook", "indexes")),
        [each["constraints"] for each in constraints if each.get("constraints")],
    ]


def is_enforced(config: Mapping) -> bool:
    return bool(mapping_at(config, "contract").get("enforced"))
