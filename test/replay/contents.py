"""What production's tables hold, by plain SQL alone. Nothing here uses the extension or its command."""

import json
from collections.abc import Collection

from gate.warehouse import Database
from harness.postgres import literal

# For each relation, the type of each column.
Layout = dict[str, dict[str, str]]

# Stored test failures are no one's data.
LAYOUT = """
SELECT coalesce(json_object_agg(name, columns), '{}') FROM (
    SELECT attrelid::regclass::text, json_object_agg(attname, format_type(atttypid, atttypmod))
    FROM pg_attribute JOIN pg_class AS c ON c.oid = attrelid
    WHERE attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'v', 'm', 'p')
          AND relnamespace::regnamespace::text !~ '^(pg_|information_schema$|public$|ci_)|_dbt_test__audit$'
    GROUP BY attrelid) AS relations (name, columns)"""


def layout_of(database: Database) -> Layout:
    return dict(json.loads(database.run(LAYOUT)))


def digest(database: Database, relation: str, columns: Collection[str]) -> str:
    """Of the rows of these columns, in any order."""
    others = f"ARRAY(SELECT jsonb_object_keys(r) EXCEPT SELECT unnest({literal(list(columns))}))"
    return database.run(
        f"""SELECT count(*), sum(hashtextextended((r - {others})::text, 0))
            FROM (SELECT to_jsonb(whole_row) AS r FROM {relation} AS whole_row) AS rows"""
    )


def digests(database: Database, layout: Layout) -> dict[str, str]:
    """Of each whole relation."""
    query = (
        "SELECT {name}, count(*) || ' ' || coalesce(sum(hashtextextended(to_jsonb(whole_row)::text, 0)), 0) "
    )
    script = "".join(f"{query.format(name=literal(name))} FROM {name} AS whole_row;" for name in layout)
    return dict(line.rsplit("|", 1) for line in database.run(script).splitlines())


def differing_relations(one: Database, other: Database) -> list[str]:
    layouts = layout_of(one), layout_of(other)
    rows = digests(one, layouts[0]), digests(other, layouts[1])
    return sorted(
        name
        for name in layouts[0] | layouts[1]
        if layouts[0].get(name) != layouts[1].get(name) or rows[0][name] != rows[1][name]
    )


def differs_beyond_chance(relation: str, before: Database, after: Database, before_again: Database) -> bool:
    """Whether the relation differs in the columns on which two builds of one commit agree."""
    columns = layout_of(before).get(relation)
    if columns is None or columns != layout_of(after).get(relation):
        return True
    steady = [
        name for name in columns if digest(before, relation, [name]) == digest(before_again, relation, [name])
    ]
    rows_are_steady = digest(before, relation, steady) == digest(before_again, relation, steady)
    return any(
        digest(before, relation, names) != digest(after, relation, names)
        for names in ([steady] if rows_are_steady else [[name] for name in steady])
    )
