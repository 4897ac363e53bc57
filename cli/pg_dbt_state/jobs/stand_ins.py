"""Relations in CI that stand in for production's, while dbt rehearses the deploy.

Production is only read. A stand-in has no foreign key to it, and uses none of its sequences.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import psycopg
from psycopg import sql

from pg_dbt_state.extension import Connection
from pg_dbt_state.jobs.nodes import LONGEST_NAME, Relation

# Enough for dbt's statements to meet rows. What all of them must satisfy is asked of production itself.
STAND_IN_ROWS = 1000

# The kinds of relation that can have a stand-in, by relkind.
KINDS = {"r": "TABLE", "v": "VIEW", "m": "MATERIALIZED VIEW"}

FIND = """
    SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE (nspname, relname) = (%s, %s) AND relkind IN ('r', 'p', 'v', 'm', 'f')"""

COLUMNS = """
    SELECT attname, format_type(atttypid, atttypmod), format_type(atttypid, -1), attgenerated <> ''
    FROM pg_attribute WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""

INDEXES = """
    SELECT relname, indexrelid FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = %s"""

# Each default that draws on a sequence gives way to one on a sequence of the stand-in's own.
OWN_SEQUENCES = """
    SELECT DISTINCT format('CREATE SEQUENCE %%1$s OWNED BY %%2$s.%%3$I;'
                           'ALTER TABLE %%2$s ALTER %%3$I SET DEFAULT nextval(%%1$L)',
                  format('%%s.dbt_state_%%s_%%s', own.relnamespace::regnamespace, adrelid, adnum),
                  adrelid::regclass, attname)
    FROM pg_attrdef AS d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
    JOIN pg_class AS own ON own.oid = adrelid
    JOIN pg_depend ON (classid, objid, refclassid) = ('pg_attrdef'::regclass, d.oid, 'pg_class'::regclass)
    JOIN pg_class AS used ON used.oid = refobjid AND used.relkind = 'S'
    WHERE adrelid = %s"""

# Those sequences, and the ones of identity columns, must begin after the copied rows.
ADVANCE_SEQUENCES = """
    SELECT format('SELECT setval(%%L, max(%%I)) FROM %%s HAVING max(%%2$I) > 0',
                  sequence, attname, attrelid::regclass)
    FROM pg_attribute, pg_get_serial_sequence(attrelid::regclass::text, attname) AS sequence
    WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped AND sequence IS NOT NULL
          AND atttypid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype)"""

# LIKE would give them new names, and it is by a name that a second build fails.
KEYS_AND_INDEXES = """
    SELECT CASE WHEN conname IS NULL
        THEN format('CREATE %%s INDEX %%I ON %%s %%s', CASE WHEN indisunique THEN 'UNIQUE' END, relname,
                    %(stand_in)s::oid::regclass,
                    split_part(pg_get_indexdef(indexrelid), format(' ON %%s ', indrelid::regclass), 2))
        ELSE format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s',
                    %(stand_in)s::oid::regclass, conname, pg_get_constraintdef(key.oid)) END
    FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
    LEFT JOIN pg_constraint AS key ON conindid = indexrelid AND contype IN ('p', 'u', 'x')
    WHERE indrelid = %(original)s AND indisvalid"""


@dataclass(frozen=True)
class Column:
    name: str
    # Both as SQL: with the modifier, as in numeric(10,2), and without.
    type: str
    bare_type: str
    is_generated: bool

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(self.name)


@dataclass(frozen=True)
class Found:
    """A relation as the catalog had it at one moment."""

    relation: Relation
    oid: int
    relkind: str
    columns: list[Column]

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(*self.relation)

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.type for column in self.columns}


def find(connection: Connection, relation: Relation) -> Found | None:
    for oid, relkind in connection.execute(FIND, relation).fetchall():
        return Found(relation, oid, relkind, [Column(*row) for row in connection.execute(COLUMNS, [oid])])
    return None


def listed(parts: Sequence[sql.Composable]) -> sql.Composed:
    return sql.SQL(", ").join(parts)


def execute_each(connection: Connection, query: str, parameters: Sequence[int] | dict[str, int]) -> None:
    for (statement,) in connection.execute(query, parameters).fetchall():
        connection.execute(statement)


def rename(connection: Connection, relation: Relation, name: str) -> None:
    """ALTER TABLE takes a view or an index too."""
    connection.execute(
        sql.SQL("ALTER TABLE {} RENAME TO {}").format(sql.Identifier(*relation), sql.Identifier(name))
    )


def set_aside(connection: Connection, found: Found) -> dict[Relation, str]:
    """Free the names of a relation and its indexes. Returns the old name for each new one."""
    schema, own_name = found.relation
    old_names = {}
    for name, oid in [(own_name, found.oid), *connection.execute(INDEXES, [found.oid]).fetchall()]:
        rename(connection, (schema, name), name_aside(name, oid))
        old_names[schema, name_aside(name, oid)] = name
    return old_names


def name_aside(name: str, oid: int) -> str:
    """In the manner of dbt's own scratch relations. The oid makes it unique, so the name may be cut."""
    ending = f"__dbt_aside_{oid}"
    return name.encode()[: LONGEST_NAME - len(ending)].decode(errors="ignore") + ending


def drop(connection: Connection, relation: Relation) -> None:
    if found := find(connection, relation):
        kind = KINDS.get(found.relkind, "FOREIGN TABLE" if found.relkind == "f" else "TABLE")
        connection.execute(sql.SQL("DROP {} {} CASCADE").format(sql.SQL(kind), found.identifier))


def create_stand_in(connection: Connection, original: Found, relation: Relation, time: str | None) -> Found:
    """time is the column that tells which rows are the newest. Otherwise those that lie last are."""
    name = sql.Identifier(*relation)
    if original.relkind == "r":
        connection.execute(
            sql.SQL(
                "CREATE TABLE {} (LIKE {} INCLUDING CONSTRAINTS INCLUDING DEFAULTS "
                "INCLUDING GENERATED INCLUDING IDENTITY)"
            ).format(name, original.identifier)
        )
    else:
        # Its real query would tie it to production, and dbt never looks at that.
        nulls = [sql.SQL("NULL::{} AS {}").format(sql.SQL(c.type), c.identifier) for c in original.columns]
        connection.execute(
            sql.SQL("CREATE {} {} AS SELECT {} WHERE false").format(
                sql.SQL(KINDS[original.relkind]), name, listed(nulls)
            )
        )
    stand_in = find(connection, relation)
    assert stand_in
    if original.relkind == "r":
        execute_each(connection, OWN_SEQUENCES, [stand_in.oid])
        copy_newest_rows(connection, original, stand_in, time if time and time in original.types else "ctid")
        execute_each(connection, ADVANCE_SEQUENCES, [stand_in.oid])
    execute_each(connection, KEYS_AND_INDEXES, {"stand_in": stand_in.oid, "original": original.oid})
    return stand_in


def copy_newest_rows(connection: Connection, original: Found, stand_in: Found, time: str) -> None:
    columns = listed([column.identifier for column in original.columns if not column.is_generated])
    connection.execute(
        sql.SQL(
            "INSERT INTO {0} ({1}) OVERRIDING SYSTEM VALUE "
            "SELECT {1} FROM {2} ORDER BY {3} DESC NULLS LAST LIMIT {4}"
        ).format(stand_in.identifier, columns, original.identifier, sql.Identifier(time), STAND_IN_ROWS)
    )


def create_reader(connection: Connection, stand_in: Found, name: str, columns: Sequence[str]) -> None:
    """A view that holds on to those columns, and so shares the fate of one in production that does."""
    connection.execute(
        sql.SQL("CREATE VIEW {} AS SELECT {} FROM {}").format(
            sql.Identifier(stand_in.relation[0], name),
            listed([sql.Identifier(column) for column in columns]),
            stand_in.identifier,
        )
    )


def count_rows(connection: Connection, found: Found) -> int:
    return int(
        connection.execute(sql.SQL("SELECT count(*) FROM {}").format(found.identifier)).fetchall()[0][0]
    )


def count_repeats(connection: Connection, found: Found) -> int:
    """How many rows equal another. A column of times is left out, as it may hold that of the run."""
    steady = [column for column in found.columns if not column.type.startswith("time")] or found.columns
    query = sql.SQL("SELECT count(*) - count(DISTINCT md5(ROW({})::text)) FROM {}")
    columns = listed([column.identifier for column in steady])
    return int(connection.execute(query.format(columns, found.identifier)).fetchall()[0][0])


def survives_cast(connection: Connection, original: Found, column: Column) -> bool:
    """Whether all the original's values can be assigned to that column. A plain cast would cut a string."""
    query = sql.SQL(
        "SELECT count(new.value) FROM {} AS old, "
        "json_to_record(json_build_object('value', old.{}::{})) AS new (value {})"
    ).format(original.identifier, column.identifier, sql.SQL(column.bare_type), sql.SQL(column.type))
    try:
        with connection.transaction():
            connection.execute(query)
    except (psycopg.DataError, psycopg.IntegrityError):
        return False
    return True


def query_after_deploy(original: Found, deployed: Found, key: Sequence[str]) -> sql.Composed:
    """All the rows that production will have, in the columns of the stand-in that dbt has run over.

    key is the SQL of a unique_key, by which a row that dbt wrote takes the place of an old one.
    """
    columns = [
        sql.SQL("{}::{} AS {}").format(
            column.identifier if column.name in original.types else sql.NULL,
            sql.SQL(column.type),
            column.identifier,
        )
        for column in deployed.columns
    ]
    old_rows = sql.SQL("SELECT {} FROM {}").format(listed(columns), original.identifier)
    if not key:
        return old_rows
    return sql.SQL(
        "SELECT * FROM ({0}) AS old WHERE NOT EXISTS ("
        "SELECT FROM (SELECT ROW({1}) AS dbt_state_key FROM {2}) AS new WHERE dbt_state_key = ROW({1})) "
        "UNION ALL TABLE {2}"
    ).format(old_rows, listed([sql.SQL(part) for part in key]), deployed.identifier)
