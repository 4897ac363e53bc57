"""Runs inside dbt's environment: ask_connection.py QUERY, with a JSON list of profiles' folders as its input.

For each folder it connects as dbt does, and prints what went to the driver and what the query gave.
"""

import argparse
import dataclasses
import json
import os
import sys
from typing import Any

import psycopg2  # type: ignore[import-untyped]
from dbt.adapters.contracts.connection import Connection
from dbt.adapters.postgres.connections import PostgresConnectionManager, PostgresCredentials
from dbt.config.profile import Profile, read_profile
from dbt.config.renderer import ProfileRenderer
from dbt.flags import set_from_args
from dbt_common.context import set_invocation_context


def answer_for(folder: str, query: str) -> dict[str, Any]:
    given: dict[str, Any] = {}

    def connect(**parameters: Any) -> Any:
        given.update(parameters)
        return real_connect(**parameters)

    profile = Profile.from_raw_profiles(read_profile(folder), "p", ProfileRenderer({}))
    connection = Connection(type="postgres", name="test", credentials=profile.credentials)
    real_connect, psycopg2.connect = psycopg2.connect, connect
    try:
        cursor = PostgresConnectionManager.open(connection).handle.cursor()
    finally:
        psycopg2.connect = real_connect
    cursor.execute(query)
    return {"parameters": given, "session": cursor.fetchone(), "schema": profile.credentials.schema}


def main() -> None:
    set_invocation_context(os.environ)
    set_from_args(argparse.Namespace(), {})
    answers = [answer_for(folder, sys.argv[1]) for folder in json.load(sys.stdin)]
    fields = [field.name for field in dataclasses.fields(PostgresCredentials)]
    print(json.dumps({"fields": fields, "answers": answers}))


if __name__ == "__main__":
    main()
