"""Chooses the nodes whose deploy is to be rehearsed."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from pg_dbt_state.database import Call
from pg_dbt_state.jobs.ci_build import CiBuild
from pg_dbt_state.jobs.inventory import read_relations
from pg_dbt_state.jobs.nodes import Relation, makes_relation, materialization_of, parents_of, relation_of
from pg_dbt_state.jobs.production import has_had_partial_deploy
from pg_dbt_state.jobs.pull_request import AFFECTED
from pg_dbt_state.jobs.refresh import marked_as_owed
from pg_dbt_state.jobs.views import is_replaced
from pg_dbt_state.project import Mapping, mapping_at

# The reasons of state:impacted for which the same hook can run other SQL.
REASONS_IN_HOOKS = {"macros", "unlisted_macro", "var"}


@dataclass(frozen=True)
class RehearsalPlan:
    # By unique_id, the name of each node's relation in production, if that is known.
    nodes: dict[str, Relation | None]
    # For some, why dbt would not do to a stand-in what it does in production.
    obstacles: dict[str, str]
    # By the unique_id of a node, the data tests on it that are new or edited.
    changed_tests: dict[str, list[str]]

    # These are oids in production. The deploy replaces the last ones, and so drops the views on them.
    dbts_relations: set[int]
    replaced_by_any_deploy: set[int]
    replaced_by_merge: set[int]


def plan_rehearsal(build: CiBuild) -> RehearsalPlan:
    plan, baseline = build.plan, build.pull_request.baseline
    nodes, old_nodes = plan.manifest.nodes, baseline.nodes
    relations = read_relations(build.job.as_dbt)

    def oids_of(some: Collection[Mapping]) -> set[int]:
        return {oid for node in some if makes_relation(node) and (oid := relations.get(relation_of(node)))}

    reasons = select(build, "state:impacted")
    affected = plan.selected if plan.terms["selector"] == AFFECTED else select(build, AFFECTED)
    in_production = old_nodes if plan.in_ci is plan.manifest else nodes
    by_relation = {relation_of(node): node for node in old_nodes.values() if makes_relation(node)}
    chosen: dict[str, Relation | None] = {}
    for unique_id in sorted(set(plan.to_build).intersection(affected, nodes)):
        if not makes_relation(nodes[unique_id]) or not makes_relation(plan.in_ci.nodes[unique_id]):
            continue
        relation = relation_of(in_production[unique_id]) if unique_id in in_production else None
        old = by_relation.get(relation) if relation else None
        if needs_rehearsal(nodes[unique_id], old, reasons.get(unique_id, [])) or (
            relation in relations and not old
        ):
            chosen[unique_id] = relation

    changed_tests = defaultdict(list)
    for test in sorted(reasons.keys() & set(build.built)):
        for parent in parents_of(nodes[test]) if test.startswith("test.") else []:
            changed_tests[parent].append(test)

    replaced = oids_of([node for node in old_nodes.values() if is_replaced(node, is_full_refresh=False)])
    owed = marked_as_owed(plan.manifest)
    rebuilt = [
        in_production[key]
        for key in in_production.keys() & set(plan.to_build)
        if key in owed or is_replaced(nodes.get(key, {}), is_full_refresh=False)
    ]
    return RehearsalPlan(
        nodes=chosen,
        obstacles={
            unique_id: f"CI's target gives it the materialization {in_ci}"
            for unique_id in chosen
            if (in_ci := materialization_of(plan.in_ci.nodes[unique_id]))
            != materialization_of(nodes[unique_id])
        },
        changed_tests=changed_tests,
        dbts_relations=oids_of([*in_production.values(), *old_nodes.values()]),
        replaced_by_any_deploy=replaced,
        replaced_by_merge=oids_of(rebuilt) | (set() if has_had_partial_deploy(baseline) else replaced),
    )


def select(build: CiBuild, selector: str) -> dict[str, list[str]]:
    """The nodes that the selector itself takes, each with its reasons."""
    call = Call(
        "dbt_state_select",
        prod=build.pull_request.baseline,
        pr=build.plan.manifest,
        selector=selector,
        indirect_selection="empty",
        on_breaking_change="warn",
    )
    return {row["unique_id"]: row["reasons"] for row in build.job.database.rows(call)}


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
