"""pg_dbt_state, with each call that reads the warehouse also made on the engine. Another answer ends it."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from engine.ways import Answers
from pg_dbt_state.database import Database, engine_extension, installed_extension
from pg_dbt_state.engine.session import needs_warehouse
from pg_dbt_state.extension import Call, Cursor, Extension
from pg_dbt_state.main import run

DISAGREEMENT = 3


def as_document(cursor: Cursor) -> Any:
    rows = cursor.fetchall()
    return json.loads(rows[0][0]) if len(rows) == 1 and str(rows[0][0]).startswith('{"') else rows


class Twice(Extension):
    def __init__(self, database: Database, native: Extension) -> None:
        super().__init__(native.connection, native.schema)
        self.database = database

    def execute(self, template: str, call: Call) -> Cursor:
        cursor = super().execute(template, call)
        if needs_warehouse(call):
            with self.database.transaction() as connection:
                engine = engine_extension(connection, self.database.opening(connection))
                answers = Answers(as_document(cursor), as_document(engine.execute(template, call)))
            may_be_chance = call.function != "dbt_state_needs" and answers.native != answers.engine
            if may_be_chance and answers.native != as_document(super().execute(template, call)):
                # A model draws by chance, so no two reruns agree on more than this.
                answers = Answers(answers.native["verdict"], answers.engine["verdict"])
            if answers.native != answers.engine:
                print(
                    f"the engine disagrees on {call.function}:\n{answers.difference()}",
                    file=sys.stderr,
                    flush=True,
                )
                os._exit(DISAGREEMENT)
            if cursor.rowcount:
                cursor.scroll(0, "absolute")
        return cursor


@contextmanager
def extension(database: Database, *, one_snapshot: bool = False) -> Iterator[Extension]:
    with database.transaction(one_snapshot=one_snapshot) as connection:
        native = installed_extension(connection)
        assert native
        yield Twice(database, native)


if __name__ == "__main__":
    with patch.object(Database, "extension", extension):
        run()
