"""Random pairs of small tables, with the values on which plain SQL and the extension could disagree."""

import random
from base64 import b64encode
from dataclasses import dataclass
from hashlib import sha256

from harness.postgres import literal
from pg_dbt_state.extension import Call

NUMBERS = ["0", "1", "1.0", "1.00", "1.004", "1.2", "-1", "100", "101", "1e30"]
FLOATS = [*NUMBERS, "-0", "0.1", "0.10000001", "NaN", "Infinity", "-Infinity"]
INTEGERS = ["0", "1", "2", "3", "-1", "100", "101"]
STRINGS = ["", " ", "a", "A", "a ", "1", "é", "true", "a\\b\t'"]
LONG = "long" * 50
DAYS = ["2024-01-01", "2024-01-02", "2024-03-31", "infinity"]
TIMES = [*DAYS, "2024-01-01 00:00:00.000001", "2024-01-01 01:00"]
JSONS = ['{"a": 1, "b": 2}', '{"b":2,"a":1.0}', '{"a": 2}', "null", "[]", '"a"']

# The types of a column on each side, and the values that both take.
Kind = tuple[list[str], list[str]]
KINDS: list[Kind] = [
    (["int2", "int4", "int8", "numeric", "float8", "text", "far.amount"], INTEGERS),
    (["numeric"], [*NUMBERS, "NaN", "Infinity", "1e200", "1.0000000000000000000001"]),
    (["float8"], [*FLOATS, "1e308", "-1e308", "5e-324"]),
    (["float4", "float8", "numeric"], FLOATS),
    (["text", "varchar", "char(6)", 'text COLLATE "C"', "name"], STRINGS),
    (["text", "varchar"], [LONG, LONG + "x", b64encode(sha256(LONG.encode()).digest()).decode()]),
    (["date", "timestamp", "timestamptz", "text"], DAYS),
    (["timestamp", "timestamptz"], TIMES),
    (["bool", "text"], ["true", "false"]),
    (["json", "jsonb"], JSONS),
    (["interval"], ["1 month", "30 days", "720 hours", "1 day"]),
    (["numeric[]", "float8[]"], ["{}", "{1}", "{1.0}", "{1,NULL}", "[2:2]={1}", "{{1}}"]),
    (["int4[]", "int8[]", "text[]"], ["{}", "{1}", "{1,NULL}", "[2:2]={1}"]),
    (["box"], ["(2,2),(0,0)", "(4,1),(0,0)"]),
    (["bytea"], ["", "\\x00", "a"]),
    (["inet"], ["10.0.0.1", "10.0.0.1/32", "10.0.0.1/8"]),
    (["money"], ["1", "2"]),
    (["numrange", "far.span"], ["empty", "[1,2)", "[1.0,2)", "[1,2]"]),
    (["far.mood", "text"], ["sad", "glad"]),
    (["far.mood[]"], ["{sad}", "{glad,sad}"]),
    (["far.pair"], ["(1,a)", "(1.0,a)", "(,)", "(1,A)"]),
]
# By the extension that the database must have for them.
KINDS_OF_EXTENSIONS: dict[str, Kind] = {
    "citext": (["citext", "text"], STRINGS),
    "vector": (["vector(2)", "vector"], ["[1,2]", "[1.0,2]", "[1,2.0001]"]),
    "postgis": (["geometry(Point,4326)", "geometry"], [f"SRID=4326;POINT(1 {y})" for y in ("2", "2.0", "3")]),
}

TYPES = """
    CREATE SCHEMA far;
    CREATE DOMAIN far.amount AS numeric(9, 2) CHECK (VALUE > -5);
    CREATE TYPE far.mood AS ENUM ('sad', 'glad');
    CREATE TYPE far.pair AS (number numeric, name text);
    CREATE TYPE far.span AS RANGE (subtype = numeric);"""


@dataclass(frozen=True)
class Pair:
    setup: str
    calls: list[Call]


def make_pair(seed: int, kinds: list[Kind]) -> Pair:
    chance = random.Random(seed)
    chosen = [(["int4", "int8"], [str(n) for n in range(chance.choice([5, 40]))]), (["timestamptz"], TIMES)]
    chosen += chance.choices(kinds, k=chance.randint(1, 3))
    names = ["id", "at", "c1", "system_user", 'Odd "name'][: len(chosen)]
    null_share = chance.choice([0, 0, 0.1])

    def value(column: int) -> str | None:
        return None if chance.random() < null_share else chance.choice(chosen[column][1])

    prod = [[value(column) for column in range(len(chosen))] for _ in range(chance.choice([0, 1, 6, 30]))]
    if chance.random() < 0.6:
        for number, row in enumerate(prod):
            row[0] = str(number)
    share = chance.choice([0, 0.05, 0.3, 1])
    ci = [
        [value(column) if column > 1 and chance.random() < share else old for column, old in enumerate(row)]
        for row in prod
        for _ in range(chance.choice([0, 2]) if chance.random() < share / 3 else 1)
    ]
    ci += [[value(column) for column in range(len(chosen))] for _ in range(chance.choice([0, 0, 2]))]

    types = [chance.choice(options) for options, _ in chosen]
    other_types = [
        chance.choice(kind[0]) if chance.random() < 0.3 else old
        for kind, old in zip(chosen, types, strict=True)
    ]
    setup = "DROP TABLE IF EXISTS far.old_rows, far.new_rows CASCADE;"
    setup += table("far.old_rows", names, types, prod) + table("far.new_rows", names, other_types, ci)
    setup += "CREATE VIEW far.new_view AS TABLE far.new_rows;"

    key = chance.choice(
        [None, None, names[:1], names[:1], names[:1], names[2:3], [names[0], names[2]], names]
    )
    arguments = {
        "prod": "far.old_rows",
        "ci": chance.choice(["far.new_rows", "far.new_view"]),
        "key": key,
        "event_time": chance.choice([None, None, "at"]),
        "tolerance": chance.choice([0, 0.01]) if key else 0,
        "absolute_tolerance": chance.choice([0, 0, 1]) if key else 0,
    }
    return Pair(
        setup, [Call("dbt_state_diff_summary", **arguments), Call("dbt_state_diff", **arguments, sample=100)]
    )


def table(name: str, columns: list[str], types: list[str], rows: list[list[str | None]]) -> str:
    quoted = ['"' + column.replace('"', '""') + '"' for column in columns]
    create = f"CREATE TABLE {name} ({', '.join(map(' '.join, zip(quoted, types, strict=True)))});"
    return create + "".join(f"INSERT INTO {name} VALUES ({', '.join(map(literal, row))});" for row in rows)
