"""Finds a PostgreSQL that has this version of the extension: the engine's wheel, or else a local one."""

import importlib.util
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pg_dbt_state import __version__

WHEEL_PACKAGE = "pg_dbt_state_engine"

HOW_TO_GET_ONE = (
    'in a clone of dbt_state, run "pip install ./engine" on Linux, or "make install" for a local PostgreSQL'
)


@dataclass(frozen=True)
class Installation:
    bindir: Path
    # The folder of the wheel's files, which can be moved. None for a local PostgreSQL.
    bundle: Path | None = None


def has_extension(sharedir: Path) -> bool:
    return (sharedir / "extension" / f"dbt_state--{__version__}.sql").is_file()


def bundled_installation() -> Installation | None:
    package = importlib.util.find_spec(WHEEL_PACKAGE)
    if not package or not package.origin:
        return None
    bundle = Path(package.origin).parent
    layout = dict(line.split("=", 1) for line in (bundle / "layout").read_text().splitlines())
    return (
        Installation(bundle / layout["bindir"], bundle)
        if has_extension(bundle / layout["sharedir"])
        else None
    )


def local_installation() -> Installation | None:
    """That of the pg_config on the PATH, or of the one that PG_CONFIG names."""
    for pg_config in filter(None, [os.environ.get("PG_CONFIG"), "pg_config"]):
        try:
            folders = subprocess.check_output(
                [pg_config, "--bindir", "--sharedir"], text=True, stderr=subprocess.DEVNULL
            )
        except (OSError, subprocess.CalledProcessError):
            continue
        bindir, sharedir = map(Path, folders.splitlines())
        if has_extension(sharedir) and (bindir / "postgres").is_file():
            return Installation(bindir)
    return None


def find_installation() -> Installation | None:
    return bundled_installation() or local_installation()
