"""Copies onto the engine as much of the warehouse's catalog as a project can reach, and none of its rows.

A project reaches what its words name, and from there what pg_depend records and what functions' bodies name.
"""

import re
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple

from psycopg import sql

from pg_dbt_state.engine.words import Words, has_name, words_in
from pg_dbt_state.extension import Connection

# The OIDs of catalogs, which are the same on every server.
PG_CLASS, PG_PROC, PG_TYPE = 1259, 1255, 1247

# Under these, what the warehouse prints means the same to the engine.
PRINTING_SETTINGS = """
    SET LOCAL search_path = pg_catalog; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres;
    SET LOCAL extra_float_digits = 1; SET LOCAL standard_conforming_strings = on;
    SET LOCAL quote_all_identifiers = on; SET LOCAL jit = off;"""

# A catalog and an OID in it.
Address = tuple[int, int]


class Statement(NamedTuple):
    """A row of describe.sql, in the order in which to run them."""

    stage: int
    oid: int
    sql: str
    fallback: str | None
    name: str


@dataclass(frozen=True)
class Reach:
    """What to mirror. A schema that whole_schemas names has all its relations mirrored."""

    words: Words
    whole_schemas: Words = frozenset()


def resource(name: str, **parameters: object) -> sql.Composed:
    """A file of SQL, with a literal for each :parameter. Logs keep those, so none is from a manifest."""
    text = files(__package__).joinpath(name).read_text()
    parts = re.split(f"(?<!:):({'|'.join(parameters)})\\b", text) if parameters else [text]
    return sql.Composed(
        [sql.Literal(parameters[part]) if place % 2 else sql.SQL(part) for place, part in enumerate(parts)]
    )


class Survey:
    """Reads the warehouse's catalog. It takes a query for each level of functions that name others."""

    def __init__(self, warehouse: Connection, engine: Connection, reach: Reach) -> None:
        self.warehouse = warehouse
        self.words = set(reach.words) | {b"pg_catalog"}
        self.whole_schemas = reach.whole_schemas
        self.statements: list[Statement] = []
        # The engine has Postgres's own functions already, and those are not described again.
        self.engine_functions = set(
            engine.execute("SELECT oid::int8, proname FROM pg_proc WHERE oid < 10000")
        )
        self.described: set[Address] = set()
        warehouse.execute(PRINTING_SETTINGS)
        query = resource("names.sql", engine_version=engine.info.server_version // 10000)
        self.entries = warehouse.execute(query).fetchall()[0][0]

    def run(self) -> list[Statement]:
        while wanted := self.reached() - self.described:
            self.describe(wanted)
        return sorted(self.statements, key=lambda statement: statement[:3])

    def reached(self) -> set[Address]:
        schemas = {
            schema for _, _, schema, name, _ in self.entries if name == "" and has_name(self.words, schema)
        }
        whole_schemas = {
            schema for schema in schemas if self.whole_schemas and has_name(self.whole_schemas, schema)
        }
        return {
            (catalog, oid)
            for catalog, oid, schema, name, types in self.entries
            if (schema in schemas and self.is_named(catalog, oid, name))
            or (schema in whole_schemas and catalog == PG_CLASS)
            or types == []
            or (types and any((PG_TYPE, type_oid) in self.described for type_oid in types))
        }

    def is_named(self, catalog: int, oid: int, name: str) -> bool:
        if catalog == PG_PROC and self.is_engines(oid, name):
            return False
        return has_name(self.words, name)

    def is_engines(self, oid: int, name: str) -> bool:
        """The OIDs between these are of what initdb makes by script, and differ from version to version."""
        return (oid, name) in self.engine_functions or 10000 <= oid < 16384

    def describe(self, wanted: set[Address]) -> None:
        catalogs, oids = zip(*sorted(wanted), strict=True)
        query = resource(
            "describe.sql",
            catalogs=list(catalogs),
            oids=list(oids),
            known_catalogs=[catalog for catalog, _ in self.described],
            known_oids=[oid for _, oid in self.described],
            # That would wait for a build, and only the columns matter to whoever asks for whole schemas.
            reads_views=not self.whole_schemas,
        )
        self.described |= wanted
        for catalog, oid, stage, statement, fallback, name, code in self.warehouse.execute(query):
            self.described.add((catalog, oid))
            if statement and not (catalog == PG_PROC and self.is_engines(oid, name)):
                self.statements.append(Statement(stage, oid, statement, fallback, name))
                self.words.update(words_in((code or "").encode()))


def build_mirror(engine: Connection, statements: list[Statement]) -> set[str]:
    """Returns the names of what could not be mirrored. An empty one stands for something that has none."""
    [(failed,)] = engine.execute(
        "SELECT dbt_state_engine.run_statements(%s::text[], %s::text[])",
        [[statement.sql for statement in statements], [statement.fallback for statement in statements]],
    )
    return {statements[place - 1].name for place in failed}
