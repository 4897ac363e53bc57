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
from pg_dbt_state.database import Database
from pg_dbt_state.extension import Connection
from pg_dbt_state.jobs.dbt import Dbt
from pg_dbt_state.jobs.nodes import Relation, makes_relation, materialization_of, relation_of
from pg_dbt_state.jobs.overrides import with_macro
from pg_dbt_state.project import Mapping, mapping_at

# The macro of dbt's that writes the part of CREATE TABLE in parentheses.
MACRO = "table_columns_and_constraints"
OVERRIDE = """
{% macro table_columns_and_constraints() %}
    {% set columns = {} %}
    {% for name, column in model['columns'].items() %}
        {% set others = column['constraints'] | rejectattr('type', 'eq', 'foreign_key') | list %}
        {% do columns.update({name: dict(column, constraints=others)}) %}
    {% endfor %}
    {% set others = model['constraints'] | rejectattr('type', 'eq', 'foreign_key') | list %}
    {% set parts = adapter.render_raw_columns_constraints(raw_columns=columns) | list
                   + adapter.render_raw_model_constraints(raw_constraints=others) | list %}
    ({{ parts | join(', ') }})
{% endmacro %}"""

# A ref() or source(): the function, its names, and a model's version.
CALL = re.compile(r"""(ref|source)\s*\((.*?)(?:,\s*v(?:ersion)?\s*=\s*['"]?([^'"\s]+)['"]?)?\s*\)""")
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


def table_named_by(to: str, manifest: Artifact) -> str:
    """The SQL for a constraint's "to". dbt 1 has rendered that in a build's manifest, and dbt 2 has not."""
    call = CALL.fullmatch(to.strip())
    if not call:
        return to
    function, names, version = call[1], re.findall(r"['\"](.*?)['\"]", call[2]), call[3]
    nodes = mapping_at(manifest.document, "sources") if function == "source" else manifest.nodes
    for node in nodes.values():
        full_name = [node.get("source_name", node.get("package_name")), node.get("name")]
        is_version = str(node.get("version")) == (version or str(node.get("latest_version")))
        if full_name[-len(names) :] == names and is_version and node.get("relation_name"):
            return str(node["relation_name"])
    return to


def foreign_keys_of(node: Mapping, manifest: Artifact) -> Iterator[ForeignKey]:
    """Those that dbt would create for a node of the manifest."""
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
            table = table_named_by(constraint["to"], manifest)
            yield ForeignKey(columns, f"{table} ({', '.join(constraint['to_columns'])})")
        elif constraint.get("expression"):
            yield ForeignKey(columns, constraint["expression"])


def without_foreign_keys(
    dbt: Dbt, manifest: Artifact, to_build: Collection[str]
) -> AbstractContextManager[Dbt]:
    """The dbt to build these nodes with."""
    is_projects_own = f"macro.{dbt.project.name}.{MACRO}" in mapping_at(manifest.document, "macros")
    if not is_projects_own and any(
        any(foreign_keys_of(manifest.nodes.get(node, {}), manifest)) for node in to_build
    ):
        return with_macro(dbt, OVERRIDE)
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
        for key in foreign_keys_of(node, built):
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
