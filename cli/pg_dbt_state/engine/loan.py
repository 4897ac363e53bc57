"""Lends the engine what one call needs of the warehouse's plain store, and takes back what it wrote."""

from psycopg import sql

from pg_dbt_state import plain_store
from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.engine.server import OWNER
from pg_dbt_state.extension import STORE, Call, Connection
from pg_dbt_state.plain_store import COLUMNS, TABLE

ENGINES_TABLE = f"{OWNER}.{STORE}"

# The environment's rows. Only the newest of some kinds, and perhaps all runs, have their documents.
ROWS_OF_ENVIRONMENT = f"""
    SELECT id, {COLUMNS.replace("artifact", "CASE WHEN is_needed THEN artifact ELSE 'null' END")}
    FROM (SELECT *, kind = 'run_results' AND {{all_runs}} OR kind = ANY ({{kinds}}) AND
                    row_number() OVER (PARTITION BY kind ORDER BY generated_at DESC, id DESC) = 1 AS is_needed
          FROM {TABLE} WHERE environment = {{environment}}) AS stored"""


def environment_of(call: Call) -> str | None:
    """The one whose rows the call itself reads or writes."""
    config = call.arguments.get("config")
    named = (
        config.document.get("environment")
        if isinstance(config, Artifact)
        else call.arguments.get("environment")
    )
    return named if isinstance(named, str) else None


def reads_runs(warehouse: Connection, call: Call, environment: str) -> bool:
    """An audit does, unless it is of a pull request: a manifest that is not stored, against a baseline."""
    manifest = call.arguments.get("manifest")
    if call.function != "dbt_state_audit" or not isinstance(manifest, Artifact):
        return False
    query = f"SELECT FROM {TABLE} WHERE environment = %s AND kind = 'manifest' AND %s IN ('', invocation_id)"
    invocation = str(manifest.metadata.get("invocation_id") or "")
    return "baseline" not in call.arguments or bool(
        warehouse.execute(query, [environment, invocation]).rowcount
    )


class Loan:
    """The engine's table must be empty, and the caller rolls back what this puts there."""

    def __init__(self, warehouse: Connection, engine: Connection, call: Call) -> None:
        self.warehouse, self.engine, self.call = warehouse, engine, call
        self.writes = call.function in plain_store.WRITERS
        self.exists = False
        self.last_id = 0

    def lend(self) -> None:
        calls = [call for call in self.call.with_inner_calls() if environment_of(call) is not None]
        if self.writes:
            plain_store.lock(self.warehouse)
        self.exists = bool(calls) and plain_store.exists(self.warehouse)
        if self.exists:
            self.copy_environments(calls)
        if self.writes and self.exists:
            [(self.last_id,)] = self.warehouse.execute(f"SELECT coalesce(max(id), 0) FROM {TABLE}")
        self.engine.execute(f"SELECT setval('{ENGINES_TABLE}_id_seq', %s, false)", [self.last_id + 1])

    def copy_environments(self, calls: list[Call]) -> None:
        # The record of an unfinished deploy goes with the manifest, and each writer reads it.
        kinds = ["pending", *(str(call.arguments["kind"]) for call in calls if "kind" in call.arguments)]
        for environment in {str(environment_of(call)) for call in calls}:
            query = sql.SQL(ROWS_OF_ENVIRONMENT).format(
                environment=sql.Literal(environment),
                kinds=sql.Literal(kinds),
                all_runs=sql.Literal(reads_runs(self.warehouse, self.call, environment)),
            )
            plain_store.copy_rows(self.warehouse, query, self.engine, ENGINES_TABLE)

    def take_back(self) -> None:
        if not self.writes:
            return
        if self.call.function == "dbt_state_prune" and self.exists:
            kept = [kept_id for (kept_id,) in self.engine.execute(f"SELECT id FROM {ENGINES_TABLE}")]
            self.warehouse.execute(
                f"DELETE FROM {TABLE} WHERE environment = %s AND id <> ALL (%s::int8[])",
                [environment_of(self.call), kept],
            )
        new_rows = f"FROM {ENGINES_TABLE} WHERE id > {self.last_id}"
        if self.engine.execute(f"SELECT {new_rows}").rowcount:
            if not self.exists:
                plain_store.create(self.warehouse)
            plain_store.copy_rows(
                self.engine, sql.SQL(f"SELECT id, {COLUMNS} {new_rows}"), self.warehouse, TABLE
            )
