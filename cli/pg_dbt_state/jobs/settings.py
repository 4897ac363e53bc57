"""The server's settings that decide what a model's SQL gives, such as TimeZone.

deploy records them in the baseline. ci builds under them as far as it can, and records what it got, so
that the extension can tell whether CI's tables prove anything.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

import psycopg

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Connection, Database
from pg_dbt_state.messages import CommandError, say
from pg_dbt_state.project import mapping_at

PREFIX = "dbt_state.setting."

# The extension has this list too, and refuses any other name without a dot.
DECIDING = (
    *("DateStyle", "IntervalStyle", "TimeZone", "timezone_abbreviations"),
    *("bytea_output", "extra_float_digits", "quote_all_identifiers", "xmlbinary", "xmloption"),
    *("default_text_search_config", "lc_monetary", "lc_numeric", "lc_time"),
    *("array_nulls", "search_path", "standard_conforming_strings", "transform_null_equals"),
)
# libpq sends these by themselves, so they get past PgBouncer and past a search_path in the profile.
LIBPQ_VARIABLES = {"TimeZone": "PGTZ", "DateStyle": "PGDATESTYLE"}

# The settings of extensions and users, such as app.tenant, that are set for this role or database.
CUSTOM_NAMES = """
    SELECT DISTINCT name FROM pg_db_role_setting, unnest(setconfig) AS entry,
                              split_part(entry, '=', 1) AS name
    WHERE setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
          AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
          AND name LIKE '%.%' AND NOT starts_with(lower(name), 'dbt_state.')
          AND name NOT IN (SELECT name FROM pg_settings WHERE context <> 'user')"""

# "$user" means another schema to each role, so this gives the schemas that the path leads to.
SEARCHED_SCHEMAS = """
    SELECT array_to_string(ARRAY(
        SELECT quote_ident(name) FROM unnest(current_schemas(false)) AS name), ', ')"""

# What is set for the roles that own the schemas, with the entries for this database last.
OWNERS_SETTINGS = """
    SELECT entry FROM pg_db_role_setting, unnest(setconfig) AS entry
    WHERE setrole IN (SELECT relowner FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
                      WHERE nspname = ANY (%s))
          AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
    ORDER BY setdatabase, setrole"""

Settings = dict[str, str]


def recorded_settings(manifest: Artifact) -> Settings:
    recorded = mapping_at(manifest.metadata, "env")
    return {key.removeprefix(PREFIX): value for key, value in recorded.items() if key.startswith(PREFIX)}


def with_settings(manifest: Artifact, settings: Settings) -> Artifact:
    return manifest.with_env({PREFIX + name: value for name, value in settings.items()})


def read_settings(as_dbt: Database, manifest: Artifact, more_names: Iterable[str] = ()) -> Settings:
    """Those of a session of the dbt that wrote the manifest."""
    with as_dbt.transaction() as connection:
        if not manifest.is_from_dbt_1:
            # Only the driver of dbt 1 switches to ISO, as every transaction here does.
            connection.execute("SET LOCAL DateStyle TO DEFAULT")
        return session_settings(connection, more_names)


def session_settings(connection: Connection, more_names: Iterable[str]) -> Settings:
    custom = {*more_names, *(name for (name,) in connection.execute(CUSTOM_NAMES))} - set(DECIDING)
    query = "SELECT name, coalesce(current_setting(name, true), '') FROM unnest(%s::text[]) AS name"
    settings: Settings = dict(connection.execute(query, [list(DECIDING)]))
    for name in sorted(custom):
        # One that only a superuser may see is no business of a model's.
        with suppress(psycopg.errors.InsufficientPrivilege), connection.transaction():
            settings |= dict(connection.execute(query, [[name]]))
    return settings | {"search_path": connection.execute(SEARCHED_SCHEMAS).fetchall()[0][0]}


def presumed_settings(as_dbt: Database, schemas: Iterable[str]) -> Settings:
    """For a baseline that records none: this session's, with those set for the owners of prod's tables."""
    with as_dbt.transaction() as connection:
        for (entry,) in connection.execute(OWNERS_SETTINGS, [list(schemas)]).fetchall():
            name, _, value = entry.partition("=")
            if name in DECIDING:
                connection.execute("SELECT set_config(%s, %s, true)", [name, value])
        connection.execute("SET LOCAL DateStyle = ISO")
        return session_settings(connection, ())


def as_options(settings: Settings) -> list[str]:
    """As words of PGOPTIONS."""
    return [re.sub(r"[\\\s]", r"\\\g<0>", f"-c{name}={value}") for name, value in settings.items()]


def adopt_settings(as_dbt: Database, baseline: Artifact) -> None:
    """Set libpq's variables so that dbt's sessions get the baseline's settings, as far as they can.

    The search_path stays CI's own. With production's, a hook that names no schema would write there.
    """
    wanted = recorded_settings(baseline)
    own = read_settings(as_dbt, baseline, wanted)
    other = {
        name: value for name, value in wanted.items() if name != "search_path" and own.get(name) != value
    }
    if not other:
        return
    say(f"    Taking production's {', '.join(other)}")
    os.environ.update({LIBPQ_VARIABLES[name]: other.pop(name) for name in LIBPQ_VARIABLES if name in other})
    if not other:
        return
    given = os.environ.get("PGOPTIONS", "")
    os.environ["PGOPTIONS"] = " ".join([given, *as_options(other)]).strip()
    try:
        read_settings(as_dbt, baseline)
    except CommandError:
        # PgBouncer refuses options.
        os.environ["PGOPTIONS"] = given
