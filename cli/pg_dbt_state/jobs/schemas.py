"""Marks, empties and drops schemas. Which ones is for placement.py to say."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from psycopg import sql

from pg_dbt_state.database import Database
from pg_dbt_state.extension import Connection
from pg_dbt_state.messages import CommandError, some_of

MARK_OPENING = "pg_dbt_state ci builds here, and drops whatever it finds. "

# Each object holds several locks until its transaction ends, and the server has room for a few thousand.
DROPS_PER_TRANSACTION = 200

# Default privileges depend on a schema too, but they are no content of it.
IS_MEMBER = "refclassid = 'pg_namespace'::regclass AND classid <> 'pg_default_acl'::regclass"

# Each schema's name and comment, whether the role owns it, and whether it is empty.
SURVEY = f"""
    SELECT nspname, obj_description(n.oid, 'pg_namespace'), pg_has_role(nspowner, 'USAGE'),
           NOT EXISTS (SELECT FROM pg_depend WHERE {IS_MEMBER} AND refobjid = n.oid)
    FROM pg_namespace AS n"""

# The objects in the schemas.
MEMBERS = f"""
    SELECT classid, objid, deptype FROM pg_depend JOIN pg_namespace AS n ON n.oid = refobjid
    WHERE {IS_MEMBER} AND nspname = ANY (%(schemas)s)"""

# The objects outside the schemas that dropping their members would take along.
# An internal dependent, such as the trigger of a foreign key, is part of its owner wherever it lies.
# A rule, a trigger, a default and a policy have no schema, but their address opens with their table's.
DEPENDENTS_OUTSIDE = f"""
    WITH RECURSIVE doomed AS (
        {MEMBERS}
        UNION
        SELECT d.classid, d.objid, d.deptype FROM doomed
        JOIN pg_depend AS d ON (d.refclassid, d.refobjid) = (doomed.classid, doomed.objid))
    SELECT DISTINCT pg_describe_object(classid, objid, 0)
    FROM doomed, pg_identify_object(classid, objid, 0) AS object,
         pg_identify_object_as_address(classid, objid, 0) AS address
    WHERE deptype <> 'i' AND coalesce(object.schema, quote_ident(object_names[1]), '') <> ALL (
        SELECT quote_ident(name) FROM unnest(%(schemas)s::text[] || 'pg_toast'::text) AS name)
    ORDER BY 1"""

# The statements for one transaction. A member that is part of another goes with that one.
# Views and other readers are newer than what they read, so the newest go first and little cascades.
NEXT_DROPS = f"""
    SELECT format('DROP %%s IF EXISTS %%s CASCADE',
                  replace(type, 'statistics object', 'statistics'), identity)
    FROM ({MEMBERS} AND NOT EXISTS (SELECT FROM pg_depend AS owner
                                    WHERE (owner.classid, owner.objid) = (pg_depend.classid, pg_depend.objid)
                                          AND owner.deptype = 'i' AND owner.objsubid = 0)
          ORDER BY objid DESC LIMIT {DROPS_PER_TRANSACTION}) AS members,
         pg_identify_object(classid, objid, 0)"""


@dataclass(frozen=True)
class Mark:
    """What ci writes in the comment of a schema that it has made its own."""

    project: str
    target_schema: str
    # The schema with most of the models. It ties in one that a later push no longer names.
    main_schema: str
    # False if ci found the schema empty. clean then leaves it, with its grants.
    was_created: bool
    # The id of the run that marked it last.
    run: str
    # When that was, by the server's clock, in seconds since 1970. A mark of 0.2 has no time.
    marked_at: int | None = None


@dataclass(frozen=True)
class Schema:
    """A schema as it is now. is_owned says whether dbt's role has its owner's rights."""

    mark: Mark | None
    is_owned: bool
    is_empty: bool


class MarkChanged(CommandError):
    """Another ci, a clean or a deploy has taken a schema."""


def use_only_catalog(connection: Connection) -> None:
    """For this transaction, let no object of the project stand in for one of the catalog's."""
    connection.execute("SET LOCAL search_path = pg_catalog, pg_temp")
    connection.execute("SET LOCAL client_min_messages = warning")


def survey(database: Database) -> dict[str, Schema]:
    """Every schema of the database, by name."""
    with database.transaction() as connection:
        use_only_catalog(connection)
        return read_schemas(connection)


def read_schemas(connection: Connection) -> dict[str, Schema]:
    return {
        name: Schema(read_mark(comment), is_owned, is_empty)
        for name, comment, is_owned, is_empty in connection.execute(SURVEY)
    }


def server_time(connection: Connection) -> int:
    return int(connection.execute("SELECT extract(epoch FROM pg_catalog.now())").fetchall()[0][0])


@contextmanager
def holding(database: Database, marks: Mapping[str, Mark | None]) -> Iterator[Connection]:
    """A transaction in which these schemas have these marks, and no other job can change that.

    Raises MarkChanged if one has another mark by now, or has none and is not empty. Without this, a job
    could drop what a deploy has built since the job last looked.
    """
    with database.transaction() as connection:
        use_only_catalog(connection)
        for name in sorted(marks):
            connection.execute(
                "SELECT pg_advisory_xact_lock(hashtext('dbt_state schema'), hashtext(%s))", [name]
            )
        schemas = read_schemas(connection)
        for name, mark in marks.items():
            schema = schemas.get(name, Schema(None, is_owned=True, is_empty=True))
            if schema.mark != mark or not (mark or schema.is_empty):
                raise MarkChanged(
                    f'another job has used the schema "{name}" meanwhile; '
                    "give each pull request its own schema, and run one job for it at a time"
                )
        yield connection


def read_mark(comment: str | None) -> Mark | None:
    """None for a comment that is no mark, or a damaged one."""
    if not comment or not comment.startswith(MARK_OPENING):
        return None
    try:
        return Mark(**json.loads(comment.removeprefix(MARK_OPENING)))
    except (ValueError, TypeError):
        return None


def write_marks(database: Database, marks: dict[str, Mark], seen: dict[str, Schema]) -> dict[str, Mark]:
    """Mark the schemas, and create those that the survey has not seen. Returns the marks with their time."""
    with holding(database, {name: seen[name].mark if name in seen else None for name in marks}) as connection:
        now = server_time(connection)
        timed = {name: dataclasses.replace(mark, marked_at=now) for name, mark in marks.items()}
        for name, mark in timed.items():
            if name not in seen:
                connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(name)))
            set_comment(connection, name, MARK_OPENING + json.dumps(dataclasses.asdict(mark)))
    return timed


def remove_marks(database: Database, marks: dict[str, Mark]) -> None:
    with holding(database, marks) as connection:
        for name in marks:
            set_comment(connection, name, None)


def set_comment(connection: Connection, schema: str, comment: str | None) -> None:
    connection.execute(
        sql.SQL("COMMENT ON SCHEMA {} IS {}").format(sql.Identifier(schema), sql.Literal(comment))
    )


def empty_schemas(database: Database, marks: dict[str, Mark]) -> None:
    """Drop all that the schemas hold, and keep their grants. Raises if that would reach outside them."""
    names = sorted(marks)
    parameters = {"schemas": names}
    while names:
        with holding(database, marks) as connection:
            if outside := [name for (name,) in connection.execute(DEPENDENTS_OUTSIDE, parameters)]:
                described = [name.removeprefix("rule _RETURN on ") for name in outside]
                raise CommandError(
                    f"cannot empty the CI schemas ({some_of(names)}), because objects outside them "
                    f"depend on what they hold: {some_of(described)}; drop or repoint those first"
                )
            statements = connection.execute(NEXT_DROPS, parameters).fetchall()
            for (statement,) in statements:
                connection.execute(statement)
        if len(statements) < DROPS_PER_TRANSACTION:
            return


def give_up_schemas(database: Database, marks: dict[str, Mark]) -> dict[str, str]:
    """Drop the schemas, and return what was done to each. One that ci did not create is only emptied."""
    empty_schemas(database, marks)
    with holding(database, marks) as connection:
        for name, mark in marks.items():
            if mark.was_created:
                connection.execute(sql.SQL("DROP SCHEMA {} RESTRICT").format(sql.Identifier(name)))
            else:
                set_comment(connection, name, None)
    return {name: "dropped" if mark.was_created else "emptied" for name, mark in sorted(marks.items())}
