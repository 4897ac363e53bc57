"""Production's settings, and CI's.

deploy records those that decide a result in the baseline. ci builds under them as far as it can, and
records what it got, so that the extension can tell whether CI's tables prove anything.
"""

import os
import re
from collections.abc import Iterable

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.database import Database
from pg_dbt_state.messages import CommandError, say
from pg_dbt_state.project import mapping_at
from pg_dbt_state.session_settings import DECIDING, Settings, session_settings

PREFIX = "dbt_state.setting."

# libpq sends these by themselves, so they get past PgBouncer and past a search_path in the profile.
LIBPQ_VARIABLES = {"TimeZone": "PGTZ", "DateStyle": "PGDATESTYLE"}

# What is set for the roles that own the schemas, with the entries for this database last.
OWNERS_SETTINGS = """
    SELECT entry FROM pg_db_role_setting, unnest(setconfig) AS entry
    WHERE setrole IN (SELECT relowner FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
                      WHERE nspname = ANY (%s))
          AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
    ORDER BY setdatabase, setrole"""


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
