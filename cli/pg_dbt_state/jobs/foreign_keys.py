"""A contract's foreign keys, in CI.

dbt would point one at production's table if that is deferred, or is a source. That takes the right
REFERENCES, and then stops production from deleting rows. So CI's tables are built without their foreign keys,
and each is tried afterwards, on a copy of the keys that it refers to.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import psycopg
from psycopg import sql

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Connection, Database
from pg_dbt_state.jobs.dbt import Dbt
from pg_dbt_state.jobs.nodes import Relation, makes_relation, materialization_of, relation_of
from pg_dbt_state.jobs.overrides import with_macro
from pg_dbt_state.project import Mapping, mapping_at

# dbt calls the first of these, and that calls the second. A project may have its own version of either.
MACROS = ("get_table_columns_and_constraints", "table_columns_and_constraints")
OVERRIDE = """
{% macro NAME() %}
    {% for holder in [model] + model['columns'].values() | list %}
        {% set others = holder['constraints'] | rejectattr('type', 'eq', 'foreign_key') | list %}
        {% do holder.update({'constraints': others}) %}
    {% endfor %}
    {{ return(dbt.NAME()) }}
{% endmacro %}"""

IDENTIFIER = r"""(?:"(?:[^"]|"")+"|[^\s."(]+)"""
# What follows REFERENCES: a table's name, and then its columns and the key's options.
REFERENCE = re.compile(rf"\s*({IDENTIFIER}(?:\s*\.\s*{IDENTIFIER})*)(.*)", re.DOTALL)

# The schema and name that some SQL means. A qualified name need not exist.
RESOLVE = """
    SELECT coalesce(parts[cardinality(parts) - 1], (
               SELECT nspname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
               WHERE c.oid = to_regclass(quote_ident(parts[1]))), current_schema(), '')::name,
           parts[cardinality(parts)]::name
    FROM parse_ident(%s) AS parts"""

# A table's columns, and whether each is in a unique index.
COLUMNS = """
    SELECT attname,
           EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisunique AND attnum = ANY (indkey))
    FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""


@dataclass(frozen=True)
class ForeignKey:
    """Both members are SQL from the project, as dbt would write it."""

    columns: str
    reference: str


def foreign_keys_of(node: Mapping) -> Iterator[ForeignKey]:
    """Those that dbt would create. The node must be compiled for them to name their tables."""
    if not mapping_at(node, "contract").get("enforced") or materialization_of(node) not in (
        "table",
        "incremental",
    ):
        return
    declared = [
        (", ".join(constraint.get("columns") or []), constraint)
        for constraint in node.get("constraints") or []
    ]
    for column in mapping_at(node, "columns").values():
        name = f'"{column["name"]}"' if column.get("quote") else column["name"]
        declared += [(name, constraint) for constraint in column.get("constraints") or []]
    for columns, constraint in declared:
        if constraint.get("type") != "foreign_key":
            continue
        if constraint.get("to") and constraint.get("to_columns"):
            yield ForeignKey(columns, f"{constraint['to']} ({', '.join(constraint['to_columns'])})")
        elif constraint.get("expression"):
            yield ForeignKey(columns, constraint["expression"])


def without_foreign_keys(
    dbt: Dbt, manifest: Artifact, to_build: Collection[str]
) -> AbstractContextManager[Dbt]:
    """The dbt to build these nodes with."""
    own_macros = mapping_at(manifest.document, "macros")
    free = [name for name in MACROS if f"macro.{dbt.project.name}.{name}" not in own_macros]
    if free and any(any(foreign_keys_of(manifest.nodes.get(unique_id, {}))) for unique_id in to_build):
        return with_macro(dbt, OVERRIDE.replace("NAME", free[0]))
    return nullcontext(dbt)


def failed_foreign_keys(
    database: Database, built: Artifact, baseline: Artifact, succeeded: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Each node whose foreign key Postgres refuses, with the reason. built is the build's manifest."""
    places: dict[Relation, Relation] = {}
    for unique_id, node in built.nodes.items():
        if makes_relation(node):
            in_ci, in_prod = relation_of(node), relation_of(baseline.nodes.get(unique_id, node))
            places[in_ci] = places[in_prod] = in_ci if unique_id in succeeded else in_prod
    in_this_build = {
        relation_of(built.nodes[unique_id]) for unique_id in succeeded if unique_id in built.nodes
    }

    for unique_id in sorted(succeeded):
        node = built.nodes.get(unique_id, {})
        for key in foreign_keys_of(node):
            with database.transaction() as connection:
                try:
                    with connection.transaction(force_rollback=True):
                        try_key(connection, relation_of(node), key, places, in_this_build)
                except psycopg.errors.ForeignKeyViolation:
                    yield (
                        unique_id,
                        f"its foreign key ({key.columns}) has values that are not in {key.reference}; "
                        "if that table is only behind, select it too",
                    )
                except (psycopg.ProgrammingError, psycopg.DataError) as error:
                    yield (
                        unique_id,
                        f"its foreign key ({key.columns}) cannot be made: {error.diag.message_primary}",
                    )


def try_key(
    connection: Connection,
    table: Relation,
    key: ForeignKey,
    places: dict[Relation, Relation],
    in_this_build: set[Relation],
) -> None:
    """Add the key, for the caller to roll back. places leads from both names of a node to what CI read."""
    parts = REFERENCE.match(key.reference)
    name, rest = parts.groups() if parts else (key.reference, "")
    schema, relation = connection.execute(RESOLVE, [name]).fetchall()[0]
    parent = places.get((schema, relation), (schema, relation))
    if parent not in in_this_build:
        parent = copy_keys(connection, parent, table[0])
    connection.execute(
        sql.SQL("ALTER TABLE {} ADD FOREIGN KEY ({}) REFERENCES {} {}").format(
            sql.Identifier(*table), sql.SQL(key.columns), sql.Identifier(*parent), sql.SQL(rest)
        )
    )


def copy_keys(connection: Connection, parent: Relation, schema: str) -> Relation:
    """A new table in this schema, with the parent's unique indexes and only the columns in them."""
    copy = schema, f"{parent[1][:20]}__dbt_keys"
    original, copied = sql.Identifier(*parent), sql.Identifier(*copy)
    connection.execute(sql.SQL("CREATE TABLE {} (LIKE {} INCLUDING INDEXES)").format(copied, original))
    kept = []
    for name, is_in_key in connection.execute(COLUMNS, [copied.as_string(connection)]).fetchall():
        if is_in_key:
            kept.append(sql.Identifier(name))
        else:
            connection.execute(sql.SQL("ALTER TABLE {} DROP COLUMN {}").format(copied, sql.Identifier(name)))
    if kept:
        connection.execute(
            sql.SQL("INSERT INTO {} SELECT {} FROM {}").format(copied, sql.SQL(", ").join(kept), original)
        )
    return copy
