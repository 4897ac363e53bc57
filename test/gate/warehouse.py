"""Scratch databases, and what their tables hold, by plain SQL alone."""

import json
import os
from dataclasses import dataclass

from harness.postgres import psql

# A relation's name, with a digest of its columns' names and types and of its rows.
Contents = dict[str, str]

# For each relation, the type of each column.
Layout = dict[str, dict[str, str]]

# Stored test failures are no one's data.
LAYOUT = """
SELECT coalesce(json_object_agg(name, columns), '{}') FROM (
    SELECT attrelid::regclass::text, json_object_agg(attname, format_type(atttypid, atttypmod))
    FROM pg_attribute JOIN pg_class AS c ON c.oid = attrelid
    WHERE attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'v', 'm', 'p')
          AND relnamespace::regnamespace::text !~ '^(pg_|information_schema$|public$|ci_)|_dbt_test__audit$'
    GROUP BY attrelid) AS relations (name, columns)"""

# The columns that are left out hold the time of the build. Stored test failures are no one's data.
DIGESTS = """
SELECT format($$SELECT %L, md5(%L || coalesce(string_agg(r::text, ',' ORDER BY r::text), ''))
                FROM (SELECT to_jsonb(whole_row) - %L::text[] AS r FROM %s AS whole_row) AS t$$,
              c.oid::regclass,
              string_agg(attname || ' ' || format_type(atttypid, atttypmod), ',' ORDER BY attname),
              '{loaded_at,dbt_scd_id,dbt_updated_at,dbt_valid_from,dbt_valid_to}',
              c.oid::regclass)
FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
WHERE relkind IN ('r', 'v', 'm')
  AND relnamespace::regnamespace::text ~ '^(analytics|raw)(?!.*_dbt_test__audit)'
GROUP BY c.oid \\gexec
"""


@dataclass(frozen=True)
class Database:
    label: str

    @property
    def name(self) -> str:
        return f"gate_{os.getpid()}_{self.label}"

    def create(self, template: "Database | None" = None) -> None:
        """In place of any that has this name."""
        self.drop()
        psql(f"CREATE DATABASE {self.name} TEMPLATE {template.name if template else 'template0'}")

    def drop(self) -> None:
        psql(f"SET client_min_messages = error; DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")

    def run(self, script: str) -> str:
        return psql(script, "--dbname", self.name)

    def contents(self) -> Contents:
        """Of the sources, and of all that the prod target builds."""
        return dict(line.split("|") for line in self.run(DIGESTS).splitlines())

    def layout(self) -> Layout:
        return dict(json.loads(self.run(LAYOUT)))


def differing(one: Contents, other: Contents) -> list[str]:
    return sorted(name for name in one | other if one.get(name) != other.get(name))


def create_reporter() -> None:
    """The role that the project's hooks grant to."""
    psql("SELECT 'CREATE ROLE reporter' WHERE to_regrole('reporter') IS NULL \\gexec")
