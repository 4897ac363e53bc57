"""Which views read which relations, and so what a DROP ... CASCADE takes along."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from pg_dbt_state.extension import Connection
from pg_dbt_state.jobs.schemas import MARK_OPENING

# Each view outside CI's schemas, with a relation that it reads and the columns that it names there.
READS = """
    SELECT view.oid, view.oid::regclass::text, refobjid, array_remove(array_agg(DISTINCT attname::text), NULL)
    FROM pg_class AS view JOIN pg_rewrite AS rule ON ev_class = view.oid
    JOIN pg_depend ON (classid, objid, refclassid) = ('pg_rewrite'::regclass, rule.oid, 'pg_class'::regclass)
    LEFT JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid) AND attnum > 0
    WHERE view.oid >= 16384 AND refobjid <> view.oid AND relkind IN ('v', 'm') AND relpersistence <> 't'
          AND NOT starts_with(coalesce(obj_description(relnamespace, 'pg_namespace'), ''), %s)
    GROUP BY view.oid, refobjid"""


@dataclass(frozen=True)
class Readers:
    """All by oid."""

    names: dict[int, str]
    # For each relation, the views that read it, each with the columns.
    views_on: dict[int, dict[int, list[str]]]

    def dropped_with(self, relations: Collection[int]) -> set[int]:
        """The views that read these, at any remove."""
        found: set[int] = set()
        pending = list(relations)
        while pending:
            views = self.views_on.get(pending.pop(), {}).keys() - found
            found |= views
            pending += views
        return found


def find_readers(connection: Connection) -> Readers:
    names: dict[int, str] = {}
    views_on: dict[int, dict[int, list[str]]] = defaultdict(dict)
    for view, name, relation, columns in connection.execute(READS, [MARK_OPENING]):
        names[view] = name
        views_on[relation][view] = columns
    return Readers(names, views_on)
