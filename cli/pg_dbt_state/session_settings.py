"""The settings of a session that decide what a model's SQL gives, such as TimeZone."""

from collections.abc import Iterable
from contextlib import suppress

import psycopg

from pg_dbt_state.extension import Connection

# The extension has this list too, and refuses any other name without a dot.
DECIDING = (
    *("DateStyle", "IntervalStyle", "TimeZone", "timezone_abbreviations"),
    *("bytea_output", "extra_float_digits", "quote_all_identifiers", "xmlbinary", "xmloption"),
    *("default_text_search_config", "lc_monetary", "lc_numeric", "lc_time"),
    *("array_nulls", "search_path", "standard_conforming_strings", "transform_null_equals"),
)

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

Settings = dict[str, str]


def session_settings(connection: Connection, more_names: Iterable[str]) -> Settings:
    custom = {*more_names, *(name for (name,) in connection.execute(CUSTOM_NAMES))} - set(DECIDING)
    query = "SELECT name, coalesce(current_setting(name, true), '') FROM unnest(%s::text[]) AS name"
    settings: Settings = dict(connection.execute(query, [list(DECIDING)]))
    for name in sorted(custom):
        # One that only a superuser may see is no business of a model's.
        with suppress(psycopg.errors.InsufficientPrivilege), connection.transaction():
            settings |= dict(connection.execute(query, [[name]]))
    return settings | {"search_path": connection.execute(SEARCHED_SCHEMAS).fetchall()[0][0]}
