"""Gives dbt a profile under which its compile cannot write to production.

A compile runs each run_query, and under is_incremental() one may well delete rows.
"""

import dataclasses
import json
import os
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pg_dbt_state.database import Database, target_database
from pg_dbt_state.jobs.dbt import Dbt
from pg_dbt_state.jobs.settings import as_options
from pg_dbt_state.messages import CommandError, say
from pg_dbt_state.project import Mapping, parse_yaml, read_yaml
from pg_dbt_state.session_settings import Settings

# It keeps the password out of the profile that is written for dbt.
PASSWORD_VARIABLE = "PG_DBT_STATE_PASSWORD"

# Could the role change production's schemas, or anything in a schema that is not its own?
CAN_WRITE = """
    WITH schemas AS (
        SELECT oid, nspname = ANY (%s) AS is_productions, nspowner FROM pg_namespace
        WHERE nspname !~ '^(pg_|information_schema$)'
    ), guarded AS (
        SELECT oid FROM schemas
        WHERE is_productions OR nspowner <> (SELECT oid FROM pg_roles WHERE rolname = current_user)
    ), of_extensions AS (SELECT objid FROM pg_depend WHERE deptype = 'e')
    SELECT EXISTS (SELECT FROM schemas WHERE is_productions AND has_schema_privilege(oid, 'CREATE'))
        OR EXISTS (SELECT FROM pg_class
                   WHERE relnamespace IN (TABLE guarded) AND oid NOT IN (TABLE of_extensions) AND CASE
                       WHEN relkind = 'S' THEN has_sequence_privilege(oid, 'USAGE, UPDATE')
                       WHEN relkind IN ('r', 'p', 'v', 'm', 'f') THEN pg_has_role(relowner, 'USAGE')
                           OR has_table_privilege(oid, 'DELETE, TRUNCATE')
                           OR has_any_column_privilege(oid, 'INSERT, UPDATE') END)
        OR EXISTS (SELECT FROM pg_proc
                   WHERE pronamespace IN (TABLE guarded) AND oid NOT IN (TABLE of_extensions) AND prosecdef
                         AND has_schema_privilege(pronamespace, 'USAGE')
                         AND has_function_privilege(oid, 'EXECUTE'))"""


@dataclass(frozen=True)
class Persona:
    """The target that dbt is to take itself for. Its credentials stay those of the job."""

    name: str
    schema: str
    vars: str | None
    settings: Settings


@dataclass(frozen=True)
class ReadOnlyDbt:
    dbt: Dbt
    # If not, nothing keeps a query from writing, and dbt must be told to send none.
    may_query: bool


@contextmanager
def read_only(dbt: Dbt, persona: Persona, production_schemas: Collection[str]) -> Iterator[ReadOnlyDbt]:
    """dbt as that persona.

    PGOPTIONS makes its sessions read-only, and target_session_attrs has libpq refuse any that is not. So the
    proof is on each of dbt's own connections. A pooler may lose the options, and then the role must be one
    that cannot write.
    """
    settings = persona.settings | {"default_transaction_read_only": "on"}
    options = " ".join([os.environ.get("PGOPTIONS", ""), *as_options(settings)]).strip()
    environment = {PASSWORD_VARIABLE: dbt.target.libpq.get("password", "")}
    output = output_without_vars(dbt) | {
        "schema": persona.schema,
        "password": f"{{{{ env_var('{PASSWORD_VARIABLE}') }}}}",
    }
    has_read_only_sessions = takes_options(dbt, options)
    may_query = has_read_only_sessions or not can_write(dbt, production_schemas)
    if has_read_only_sessions:
        environment |= {"PGOPTIONS": options, "PGTARGETSESSIONATTRS": "read-only"}
        # dbt would send it in the place of PGOPTIONS.
        output.pop("search_path", None)
    if not may_query:
        say("    The sessions cannot be made read-only, so no node that queries the warehouse is compiled")

    with tempfile.TemporaryDirectory() as folder:
        profile = {dbt.project.profile_name: {"outputs": {persona.name: output}}}
        Path(folder, "profiles.yml").write_text(json.dumps(profile, ensure_ascii=False, default=str), "utf-8")
        disguised = dataclasses.replace(
            dbt,
            project=dataclasses.replace(dbt.project, vars=persona.vars),
            target=dataclasses.replace(
                dbt.target, name=persona.name, schema=persona.schema, profiles_dir=Path(folder)
            ),
            environment=environment,
        )
        yield ReadOnlyDbt(disguised, may_query)


def output_without_vars(dbt: Dbt) -> Mapping:
    """The job's own target, less its password, in a form that does not depend on the job's --vars."""
    profile = read_yaml(dbt.target.profiles_dir / "profiles.yml")[str(dbt.project.profile_name)]

    def settled(key: str, value: object) -> object:
        if not isinstance(value, str) or not re.search(r"\bvar\s*\(", value):
            return value
        text = dbt.project.render(value, f'{key} of target "{dbt.target.name}"')
        is_typed = re.search(r"\|\s*(as_number|as_bool|as_native|int)\b", value)
        return parse_yaml(f"value: {text}", key)["value"] if is_typed else text

    output = profile["outputs"][dbt.target.name]
    return {key: settled(key, value) for key, value in output.items() if key not in ("pass", "password")}


def takes_options(dbt: Dbt, options: str) -> bool:
    """Whether a session with these options comes out read-only. Asking first saves a start of dbt."""
    try:
        with Database(dbt.target.libpq | {"options": options}).transaction() as connection:
            return connection.execute("SHOW default_transaction_read_only").fetchall() == [("on",)]
    except CommandError:
        return False


def can_write(dbt: Dbt, production_schemas: Collection[str]) -> bool:
    with target_database(dbt.target).transaction() as connection:
        return bool(connection.execute(CAN_WRITE, [list(production_schemas)]).fetchall()[0][0])
