"""What production's tables hold, by plain SQL alone. Nothing here uses the extension or its command."""

from collections.abc import Collection

from gate.warehouse import Database, Layout
from harness.postgres import literal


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
    layouts = one.layout(), other.layout()
    rows = digests(one, layouts[0]), digests(other, layouts[1])
    return sorted(
        name
        for name in layouts[0] | layouts[1]
        if layouts[0].get(name) != layouts[1].get(name) or rows[0][name] != rows[1][name]
    )


def differs_beyond_chance(relation: str, before: Database, after: Database, before_again: Database) -> bool:
    """Whether the relation differs in the columns on which two builds of one commit agree."""
    columns = before.layout().get(relation)
    if columns is None or columns != after.layout().get(relation):
        return True
    steady = [
        name for name in columns if digest(before, relation, [name]) == digest(before_again, relation, [name])
    ]
    rows_are_steady = digest(before, relation, steady) == digest(before_again, relation, steady)
    return any(
        digest(before, relation, names) != digest(after, relation, names)
        for names in ([steady] if rows_are_steady else [[name] for name in steady])
    )
