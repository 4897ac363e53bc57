"""What a database holds, so that a job can see what a build has replaced or dropped."""

from dataclasses import dataclass

from pg_dbt_state.database import Database
from pg_dbt_state.jobs.nodes import Relation, relation_of
from pg_dbt_state.jobs.schemas import MARK_OPENING, use_only_catalog
from pg_dbt_state.project import Mapping

RELATIONS = """
    SELECT nspname, relname, c.oid FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'"""

# What a DROP ... CASCADE can take along. CI's schemas and dbt's scratch relations come and go by themselves.
# A foreign key goes by its two tables, because Postgres numbers its name anew in each build.
OBJECTS = """
    SELECT label FROM (
        SELECT relnamespace, pg_describe_object(tableoid, oid, 0) FROM pg_class
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'
        UNION ALL
        SELECT connamespace,
               format('the foreign key from %%s to %%s', conrelid::regclass, confrelid::regclass)
        FROM pg_constraint WHERE contype = 'f'
        UNION ALL
        SELECT pronamespace, pg_describe_object(tableoid, oid, 0) FROM pg_proc WHERE oid >= 16384
    ) AS objects (schema, label)
    WHERE label !~ '__dbt_(tmp|backup)' AND schema NOT IN (
        SELECT objoid FROM pg_description
        WHERE classoid = 'pg_namespace'::regclass AND starts_with(description, %s))"""


def read_relations(database: Database) -> dict[Relation, int]:
    """Every table and view, with its oid."""
    with database.transaction() as connection:
        use_only_catalog(connection)
        return {(schema, name): oid for schema, name, oid in connection.execute(RELATIONS)}


@dataclass(frozen=True)
class Inventory:
    relations: dict[Relation, int]
    # In words, such as "view reports.daily".
    objects: set[str]

    def oid_of(self, node: Mapping) -> int | None:
        return self.relations.get(relation_of(node))


def take_inventory(database: Database) -> Inventory:
    with database.transaction() as connection:
        use_only_catalog(connection)
        objects = {label for (label,) in connection.execute(OBJECTS, [MARK_OPENING])}
    return Inventory(read_relations(database), objects)
