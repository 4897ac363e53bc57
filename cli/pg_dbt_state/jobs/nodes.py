"""What a node of a manifest puts in the database, and where."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from pg_dbt_state.project import Mapping, mapping_at

LONGEST_NAME = 63  # in bytes

# How the unique_ids begin that dbt build runs something for.
BUILDABLE = ("model.", "seed.", "snapshot.", "function.", "test.", "unit_test.")

# A schema and a name, as the catalog spells them.
Relation = tuple[str, str]


def catalog_name(name: str, is_quoted: bool) -> str:
    """The name as Postgres will read it: folded unless dbt quotes it, and cut to length."""
    spelt = name.encode() if is_quoted else name.encode().strip().lower()
    return spelt[:LONGEST_NAME].decode(errors="ignore")


def schema_of(node: Mapping) -> str:
    schema, relation = str(node.get("schema")), node.get("relation_name")
    return catalog_name(schema, is_quoted=not relation or f'"{schema}".' in relation)


def relation_of(node: Mapping) -> Relation:
    name, relation = str(node.get("alias") or node.get("name")), node.get("relation_name")
    return schema_of(node), catalog_name(name, is_quoted=not relation or relation.endswith('"'))


def materialization_of(node: Mapping) -> str:
    return str(mapping_at(node, "config").get("materialized"))


def is_microbatch(node: Mapping) -> bool:
    return mapping_at(node, "config").get("incremental_strategy") == "microbatch"


def parents_of(node: Mapping) -> list[str]:
    return list(mapping_at(node, "depends_on").get("nodes") or [])


def makes_relation(node: Mapping) -> bool:
    return node.get("resource_type") in ("model", "seed", "snapshot") and makes_object(node)


def makes_object(node: Mapping, stores_failures: bool = False) -> bool:
    """Whether building the node puts something in its schema. stores_failures is dbt's flag."""
    config = mapping_at(node, "config")
    if config.get("enabled") is False:
        return False
    if node.get("resource_type") == "test":
        stores = config.get("store_failures")
        return config.get("store_failures_as") in ("table", "view") or bool(
            stores_failures if stores is None else stores
        )
    is_built = node.get("resource_type") in ("model", "seed", "snapshot", "function")
    return is_built and config.get("materialized") != "ephemeral"


def with_inliners(nodes: dict[str, Mapping], unique_ids: Iterable[str]) -> set[str]:
    """These nodes, and each one whose SQL holds one of them as an ephemeral model."""
    found = set(unique_ids)
    while True:
        inlined = {node for node in found if materialization_of(nodes.get(node, {})) == "ephemeral"}
        readers = {unique_id for unique_id, node in nodes.items() if not inlined.isdisjoint(parents_of(node))}
        if readers <= found:
            return found
        found |= readers


def with_descendants(nodes: dict[str, Mapping], unique_ids: Iterable[str]) -> set[str]:
    children = defaultdict(list)
    for unique_id, node in nodes.items():
        for parent in parents_of(node):
            children[parent].append(unique_id)
    found = set(unique_ids)
    pending = list(found)
    while pending:
        new = set(children[pending.pop()]) - found
        found |= new
        pending += new
    return found


def ancestors_of(
    nodes: dict[str, Mapping], unique_ids: Iterable[str], goes_through: Callable[[str], bool] = lambda _: True
) -> set[str]:
    """The parents of these nodes, and those of each ancestor that goes_through accepts."""
    found: set[str] = set()
    pending = list(unique_ids)
    while pending:
        parents = set(parents_of(nodes.get(pending.pop(), {}))) - found
        found |= parents
        pending += filter(goes_through, parents)
    return found
