"""Runs the private server. It has only a socket in a folder of its own, and does not outlive the command."""

import fcntl
import os
import shutil
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

from pg_dbt_state.engine.installation import Installation
from pg_dbt_state.extension import Connection
from pg_dbt_state.messages import CommandError

FOLDER_PREFIX = "pg_dbt_state-engine-"
# The name of the superuser, and of the schema with the extension.
OWNER = "dbt_state_engine"
PORT = 5432

# The server refuses to run as root.
NOBODY = 65534
# A socket's path has at most 103 bytes on any system, and this leaves room for the rest of it.
LONGEST_PARENT = 55
SECONDS_TO_START = 60

SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    # It may lose everything at any time, so it spends nothing on keeping it.
    "fsync": "off",
    "full_page_writes": "off",
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "wal_init_zero": "off",
    "autovacuum": "off",
    # A container may have no /dev/shm.
    "dynamic_shared_memory_type": "mmap",
    "shared_buffers": "32MB",
    "max_connections": 8,
    # One transaction creates the whole mirror.
    "max_locks_per_transaction": 16384,
    "allow_system_table_mods": "on",
    "check_function_bodies": "off",
    "max_parallel_workers_per_gather": 0,
    "jit": "off",
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
}

# It starts the server and waits for the end of its input, which also comes if the command is killed.
# The folder is the first argument, and the server's command line is the rest.
KEEPER = """
    folder=$1; shift
    { "$@" </dev/null >"$folder/log" 2>&1 & echo $! >"$folder/pid"; wait $!; : >"$folder/ended"; } &
    read -r _
    [ -e "$folder/ended" ] || kill -s QUIT "$(cat "$folder/pid")"
    wait
    rm -rf "$folder"
"""


@dataclass(frozen=True)
class Server:
    folder: Path

    def connect(self) -> Connection:
        """Waits until the server has started."""
        deadline = time.monotonic() + SECONDS_TO_START
        while time.monotonic() < deadline and not (self.folder / "ended").exists():
            with suppress(psycopg.OperationalError), without_libpq_variables():
                return psycopg.connect(
                    host=str(self.folder),
                    port=PORT,
                    user=OWNER,
                    dbname="template1",
                    client_encoding="UTF8",
                    prepare_threshold=None,
                )
            time.sleep(0.005)
        raise CommandError(f"the engine did not start: {(self.folder / 'log').read_text().strip()}")


@contextmanager
def without_libpq_variables() -> Iterator[None]:
    """They are meant for the warehouse."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("PG")}
    try:
        yield
    finally:
        os.environ.update(hidden)


def is_root() -> bool:
    return os.geteuid() == 0


def is_open_to_all(folder: Path) -> bool:
    return all(above.stat().st_mode & stat.S_IXOTH for above in (folder, *folder.parents))


def parent_folder() -> Path:
    """The folder for temporary files, unless the server could not use it."""
    folder = Path(tempfile.gettempdir()).resolve()
    is_usable = len(os.fsencode(folder)) <= LONGEST_PARENT and "," not in str(folder)
    return folder if is_usable and (not is_root() or is_open_to_all(folder)) else Path("/tmp")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Raises OSError if a living command has the folder."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def remove_abandoned(parent: Path) -> None:
    """Those of commands that were killed along with their keepers. An empty one may be about to be locked."""
    for folder in parent.glob(f"{FOLDER_PREFIX}*"):
        with suppress(OSError):
            if any(folder.iterdir()):
                with locked(folder):
                    shutil.rmtree(folder)


def as_owner() -> dict[str, Any]:
    """The arguments of subprocess for running a program as the server's user."""
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []} if is_root() else {}


def within_reach(installation: Installation, folder: Path) -> Installation:
    """The server's user may not be able to enter root's home, where the wheel's files can be."""
    bundle = installation.bundle
    if not bundle or not is_root() or is_open_to_all(installation.bindir):
        return installation
    copy = Path(shutil.copytree(bundle, folder / "bundle", copy_function=shutil.copy))
    give_to_owner(copy)
    return Installation(copy / installation.bindir.relative_to(bundle), copy)


def give_to_owner(folder: Path) -> None:
    for path in (folder, *folder.rglob("*")) if is_root() else ():
        os.chown(path, NOBODY, NOBODY, follow_symlinks=False)


def create_data_folder(installation: Installation, data: Path) -> None:
    """The wheel has a copy of what initdb makes, which is slow and needs an entry in passwd."""
    if installation.bundle:
        shutil.unpack_archive(installation.bundle / "template.tar", data)
        (data / "zoneinfo").symlink_to(installation.bundle / "zoneinfo")
        data.chmod(0o700)
        give_to_owner(data)
        return
    options = ["--no-sync", "--auth=trust", f"--username={OWNER}", "--encoding=UTF8", "--no-locale"]
    done = subprocess.run(
        [installation.bindir / "initdb", *options, data],
        env={"PATH": os.defpath},
        cwd="/",
        capture_output=True,
        text=True,
        **as_owner(),
    )
    if done.returncode:
        raise CommandError(f"the engine did not start: {done.stderr.strip()}")


@contextmanager
def running_server(installation: Installation) -> Iterator[Server]:
    parent = parent_folder()
    remove_abandoned(parent)
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix=FOLDER_PREFIX, dir=parent))
        stack.enter_context(locked(folder))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        give_to_owner(folder)
        installation = within_reach(installation, folder)
        create_data_folder(installation, folder / "data")

        settings = SETTINGS | {"unix_socket_directories": folder}
        server: list[str | Path] = [installation.bindir / "postgres", "-D", folder / "data"]
        server += [f"--{name}={value}" for name, value in settings.items()]
        libraries = [f"LD_LIBRARY_PATH={installation.bundle / 'libraries'}"] if installation.bundle else []
        # Leaving the block closes the keeper's input, and waits for it.
        with subprocess.Popen(
            ["/bin/sh", "-c", KEEPER, "sh", folder, "env", *libraries, *server],
            env={"PATH": os.defpath},
            # The wheel's server finds its time zones from here.
            cwd=folder / "data",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            **as_owner(),
        ):
            yield Server(folder)
