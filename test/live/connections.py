"""Holds each field of a profile against real dbt: make connectcheck

Both must make the same connection, and get the same session.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.paths import ROOT
from harness.postgres import literal, psql
from harness.real_dbt import install
from pg_dbt_state.database import target_database
from pg_dbt_state.profiles import read_target
from pg_dbt_state.project import Project

SESSION = """SELECT session_user, current_user, current_database(), current_setting('search_path'),
                    current_setting('DateStyle'), current_setting('TimeZone')"""
VARIABLES = {"SECRET": "s3cret", "DBT_ENV_SECRET_X": "s3cret", "PGOPTIONS": "-c TimeZone=Asia/Tokyo"}
SSL_FILES = ("sslcert", "sslkey", "sslrootcert")

# Each is YAML that replaces fields of a plain target. A value of None removes the field.
FIELDS: list[Mapping[str, str | None]] = [
    {},
    {"dbname": None, "database": "postgres"},
    {"password": None, "pass": "x"},
    {"host": "\"{{ env_var('PGHOST') }}\"", "port": "\"{{ env_var('PGPORT') | as_number }}\""},
    {"port": "\"{{ env_var('PGPORT') | int }}\"", "schema": "\"{{ 'a' ~ 1 }}_{{ var('v', 'b') }}\""},
    {"schema": "None\t# a tab before a comment"},
    *({"keepalives_idle": value} for value in ("0", "30", '"{{ 0 | as_number }}"')),
    *({"connect_timeout": value} for value in ("0", "3")),
    *(
        {"role": value}
        for value in ("reader", "READER", "'\"Mixed Case\"'", "\"'Mixed Case'\"", "none", "''")
    ),
    {"role": '"{{ none }}"'},
    *({"search_path": value} for value in ("a,b", "'a, \"B c\"'", "'\"$user\", public'", "''")),
    *({"sslmode": value} for value in ("disable", "prefer", "''", "null")),
    *({name: value} for name in SSL_FILES for value in ("/nowhere/file", "''")),
    *({"application_name": value} for value in ("nightly", "''")),
    {"autocommit": "true", "role": "reader"},
    {"retries": "0"},
]
# Each is a password as the profile has it, and the one that the server wants.
PASSWORDS = [
    ("'x7{%Qa9'", "x7{%Qa9"),
    ("'a{{b'", "a{{b"),
    ("'a{#b'", "a{#b"),
    ("'a{#b#}c'", "ac"),
    ("'a{{ b }}c'", "ac"),
    ("None", "None"),
    ('"it\'s a \\\\ é"', "it's a \\ é"),
    ('"line\\n"', "line"),
    ("\"{{ env_var('SECRET') }}\"", "s3cret"),
    ("\"x{{ env_var('DBT_ENV_SECRET_X') }}\"", "xs3cret"),
]


def write_project(folder: Path, fields: Mapping[str, str | None]) -> str:
    plain = {
        "type": "postgres",
        "host": os.environ["PGHOST"],
        "port": os.environ["PGPORT"],
        "dbname": "postgres",
    }
    plain |= {"user": "member", "password": "x", "schema": "s"}
    lines = [f"      {name}: {value}\n" for name, value in {**plain, **fields}.items() if value is not None]
    folder.mkdir()
    (folder / "dbt_project.yml").write_text("{name: p, profile: p}")
    (folder / "profiles.yml").write_text("p:\n  target: t\n  outputs:\n    t:\n" + "".join(lines), "utf-8")
    return str(folder)


@contextmanager
def asking_for_passwords() -> Iterator[None]:
    rules = Path(psql("SHOW hba_file"))
    before = rules.read_text()
    rules.write_text(f"local all +with_password scram-sha-256\n{before}")
    psql("SELECT pg_reload_conf(), pg_sleep(0.2)")
    try:
        yield
    finally:
        rules.write_text(before)
        psql("SELECT pg_reload_conf()")


def own_answer(folder: str) -> dict[str, object]:
    target = read_target(Project(project_dir=folder, profiles_dir=folder))
    with target_database(target).transaction() as connection:
        session = list(connection.execute(SESSION).fetchall()[0])
    return {"parameters": target.libpq, "session": session, "schema": target.schema}


def comparable(answer: dict[str, Any]) -> dict[str, object]:
    """The command has an application_name of its own, and sets the search_path after connecting."""
    parameters = {name: str(value) for name, value in answer["parameters"].items()}
    if parameters.get("application_name") == "dbt":
        del parameters["application_name"]
    return answer | {"parameters": parameters | ({"options": ""} if "options" in parameters else {})}


def main() -> None:
    os.environ.update(VARIABLES)
    psql("""CREATE ROLE reader; CREATE ROLE "Mixed Case"; CREATE ROLE with_password;
            CREATE ROLE member LOGIN IN ROLE reader, "Mixed Case";
            ALTER ROLE member SET DateStyle = 'German'""")
    cases = list(FIELDS)
    for number, (written, password) in enumerate(PASSWORDS):
        psql(f"CREATE ROLE user_{number} LOGIN IN ROLE with_password PASSWORD {literal(password)}")
        cases.append({"user": f"user_{number}", "password": written})

    with tempfile.TemporaryDirectory() as work, asking_for_passwords():
        folders = [write_project(Path(work, str(number)), fields) for number, fields in enumerate(cases)]
        asking = [
            str(install().venv / "bin" / "python"),
            str(ROOT / "test/harness/ask_connection.py"),
            SESSION,
        ]
        dbts = json.loads(subprocess.check_output(asking, input=json.dumps(folders).encode()))
        untested = set(dbts["fields"]).difference(*cases)
        assert not untested, f"dbt has more fields: {untested}"
        for fields, folder, answer in zip(cases, folders, dbts["answers"], strict=True):
            assert comparable(own_answer(folder)) == comparable(answer), (fields, own_answer(folder), answer)
    print(f"connections: {len(cases)} profiles agree with dbt")


if __name__ == "__main__":
    main()
