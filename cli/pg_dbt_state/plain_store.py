"""The store of a warehouse without the extension: an ordinary table with the columns of the extension's.

Only the extension's functions decide what goes into it. Rows travel by COPY, which no statement log shows.
"""

from psycopg import sql

from pg_dbt_state.extension import STORE, Call, Connection, Cursor, Extension
from pg_dbt_state.messages import CommandError, say

TABLE = "dbt_state.artifacts"
# All but the id.
COLUMNS = "environment, kind, project, dbt_version, invocation_id, generated_at, saved_at, artifact, digest"
WRITERS = ("dbt_state_save", "dbt_state_set_pending", "dbt_state_prune")

CREATE = """
    CREATE TABLE dbt_state.artifacts (
        id int8 PRIMARY KEY, environment text NOT NULL, kind text NOT NULL, project text,
        dbt_version text NOT NULL, invocation_id text, generated_at timestamptz NOT NULL,
        saved_at timestamptz NOT NULL, artifact jsonb NOT NULL, digest uuid NOT NULL,
        UNIQUE (environment, digest));
    COMMENT ON TABLE dbt_state.artifacts IS 'The artifacts that pg_dbt_state has stored'"""

# No row if there is no such table. It looks in the catalog, because a name needs USAGE on its schema.
MAY_READ = """
    SELECT has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'),
           quote_ident(current_user)
    FROM pg_catalog.pg_class AS c JOIN pg_catalog.pg_namespace AS n ON n.oid = relnamespace
    WHERE nspname = 'dbt_state' AND relname = 'artifacts'"""

# What the creator's default privileges have given to others. PUBLIC has no name.
GRANTS = """
    SELECT nullif(grantee, 0)::regrole::text, bool_or(privilege_type = 'SELECT')
    FROM pg_catalog.pg_class, aclexplode(relacl)
    WHERE oid = 'dbt_state.artifacts'::regclass AND grantee <> relowner GROUP BY 1 ORDER BY 1"""


def is_readable(warehouse: Connection) -> bool:
    return any(may_read for may_read, _ in warehouse.execute(MAY_READ))


def exists(warehouse: Connection) -> bool:
    """Raises CommandError if it does, and this role may not read it."""
    found = warehouse.execute(MAY_READ).fetchone()
    if found and not found[0]:
        raise CommandError(
            f"role {found[1]} may not read the stored artifacts; as their owner, run: "
            f"GRANT USAGE ON SCHEMA dbt_state TO {found[1]}; GRANT SELECT ON {TABLE} TO {found[1]}"
        )
    return bool(found)


def lock(warehouse: Connection) -> None:
    """Writers take turns, since each gives out the next id."""
    warehouse.execute(
        "SELECT pg_catalog.pg_advisory_xact_lock(pg_catalog.hashtext('dbt_state.artifacts'), 0)"
    )


def create(warehouse: Connection) -> None:
    """Of the default privileges it keeps only SELECT for named roles, by which CI's role gets to read it."""
    # IF NOT EXISTS would need the right to create a schema even if there is one.
    if not warehouse.execute("SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'dbt_state'").rowcount:
        warehouse.execute("CREATE SCHEMA dbt_state")
    warehouse.execute(CREATE)
    readers = []
    for role, may_read in warehouse.execute(GRANTS).fetchall():
        warehouse.execute(f"REVOKE ALL ON {TABLE} FROM {role or 'PUBLIC'}")
        if role and may_read:
            warehouse.execute(f"GRANT SELECT ON {TABLE} TO {role}")
            readers.append(role)
    say(
        f"    Creating {TABLE} for the manifests, which can hold secrets. "
        f"Beside its owner, it is granted to: {', '.join(readers) or 'no role'}"
    )


def copy_rows(source: Connection, query: sql.Composable, target: Connection, table: str) -> None:
    with (
        source.cursor().copy(sql.SQL("COPY ({}) TO STDOUT (FORMAT binary)").format(query)) as reading,
        target.cursor().copy(f"COPY {table} (id, {COLUMNS}) FROM STDIN (FORMAT binary)") as writing,
    ):
        for block in reading:
            writing.write(block)


class WithPlainCopy(Extension):
    """The extension, in a database that also has the plain table from before it was installed.

    What is saved goes into both, so the history outlasts DROP EXTENSION too.
    """

    def __init__(self, connection: Connection, schema: str) -> None:
        super().__init__(connection, schema)
        self.own = sql.Identifier(schema, STORE).as_string(connection)

    def lacked_by(self, table: str) -> str:
        is_same_row = "(b.environment, b.digest) = (a.environment, a.digest)"
        return f"NOT EXISTS (SELECT FROM {table} AS b WHERE {is_same_row})"

    def may(self, privilege: str, table: str) -> bool:
        query = """
            SELECT FROM pg_catalog.pg_class AS c JOIN pg_catalog.pg_namespace AS n ON n.oid = relnamespace
            WHERE ARRAY[nspname, relname]::text[] = parse_ident(%(table)s)
                  AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, %(privilege)s)
                  AND (%(privilege)s = 'SELECT' OR NOT current_setting('transaction_read_only')::bool)"""
        return bool(self.connection.execute(query, {"table": table, "privilege": privilege}).rowcount)

    def catch_up(self) -> bool:
        """Give the extension's store the rows that it lacks. Returns False if it is behind, and stays so."""
        if not self.may("SELECT", self.own):
            return False
        if self.may("INSERT", self.own):
            self.connection.execute(
                f"INSERT INTO {self.own} ({COLUMNS}) SELECT {COLUMNS} FROM {TABLE} AS a "
                f"WHERE {self.lacked_by(self.own)} ORDER BY id ON CONFLICT DO NOTHING"
            )
            return True
        return not self.connection.execute(
            f"SELECT FROM {TABLE} AS a WHERE NOT EXISTS (SELECT FROM {self.own} AS b "
            "WHERE (b.environment, b.kind) = (a.environment, a.kind) "
            "AND b.generated_at >= a.generated_at) LIMIT 1"
        ).rowcount

    def execute(self, template: str, call: Call) -> Cursor:
        if call.function not in WRITERS or not self.may("INSERT", TABLE):
            return super().execute(template, call)
        lock(self.connection)
        cursor = super().execute(template, call)
        self.connection.execute(
            f"INSERT INTO {TABLE} (id, {COLUMNS}) "
            f"SELECT (SELECT coalesce(max(id), 0) FROM {TABLE}) + row_number() OVER (ORDER BY id), {COLUMNS} "
            f"FROM {self.own} AS a WHERE {self.lacked_by(TABLE)}"
        )
        if call.function == "dbt_state_prune":
            self.connection.execute(f"DELETE FROM {TABLE} AS a WHERE {self.lacked_by(self.own)}")
        return cursor
