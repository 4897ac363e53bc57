"""The private server: who can reach it, where it can run, and what it leaves."""

import os
import stat
import tempfile
from pathlib import Path

import pytest

from pg_dbt_state.engine.installation import Installation, local_installation
from pg_dbt_state.engine.server import FOLDER_PREFIX, locked, remove_abandoned, running_server
from pg_dbt_state.engine.words import has_name, words_in_json
from pg_dbt_state.messages import CommandError


def installation() -> Installation:
    found = local_installation()
    assert found
    return found


def test_it_is_private_and_leaves_nothing(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    long_folder = tmp_path / ("long" * 40)
    long_folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long_folder))
    os.environ.update(PGPASSWORD="hunter2", PGSSLMODE="require", PGOPTIONS="-c no_such_setting=1")
    with running_server(installation()) as server, server.connect() as connection:
        assert connection.execute("SHOW listen_addresses").fetchall() == [("",)]
        assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
        process = Path("/proc", (server.folder / "pid").read_text().strip())
        assert b"hunter2" not in (process / "cmdline").read_bytes()
        remove_abandoned(server.folder.parent)
        assert server.folder.exists()
    assert not server.folder.exists() and not process.exists() and os.environ["PGPASSWORD"] == "hunter2"


def test_the_next_run_removes_what_was_abandoned(tmp_path: Path) -> None:
    abandoned, in_use = (tmp_path / f"{FOLDER_PREFIX}{name}" for name in ("abandoned", "in_use"))
    for folder in abandoned, in_use, tmp_path / "other":
        (folder / "data").mkdir(parents=True)
    (tmp_path / f"{FOLDER_PREFIX}link").symlink_to(tmp_path / "other")
    with locked(in_use):
        remove_abandoned(tmp_path)
    assert not abandoned.exists() and in_use.exists() and (tmp_path / "other" / "data").exists()


def test_a_server_that_fails_says_why(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("pg_dbt_state.engine.server.SETTINGS", {"no_such_setting": 1})
    with pytest.raises(CommandError, match="no_such_setting"), running_server(installation()) as server:
        server.connect()
    assert not server.folder.exists()


@pytest.mark.parametrize(
    ("text", "name", "is_found"),
    [
        (rb'"from\norders"', "orders", True),
        (rb'"from\\norders"', "norders", True),
        (rb'"\"Gr\u00f6\u00dfe 2\""', "Größe 2", True),
        ('"Größe"'.encode(), "größe", True),
        (b"a" * 70, "a" * 63, True),
        (b"a" * 70, "a" * 62 + "b", False),
        (b"orders", "old_orders", False),
    ],
)
def test_names_in_a_manifest(text: bytes, name: str, is_found: bool) -> None:
    assert has_name(words_in_json(text), name) == is_found
