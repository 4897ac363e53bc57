"""Runs in dbt's own Python, and takes one call of dbt 1 after another. program.py starts it.

Its arguments are dbt's program and the text with which to end a call's output. Each line of its input is a
call, as JSON. It imports nothing of this package, which that Python may lack.
"""

# ruff: noqa: E402
import sys

PROGRAM, END_OF_CALL = sys.argv[1:]
# As for dbt's own program, and before the dbt.py beside this file can pass for dbt.
if not getattr(sys.flags, "safe_path", False):
    sys.path[0] = PROGRAM.rpartition("/")[0]

import atexit
import gc
import json
import os
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

# At Python's default of 700, the collector would run all the time while dbt builds up its manifest.
ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000


def dump_at_once(obj: object, fp: IO[str], **options: Any) -> None:
    """It writes what json.dump does, but by the encoder in C. dbt dumps its manifest twice in each call."""
    fp.write(json.dumps(obj, **options))


def import_dbt() -> Callable[..., object]:
    from dbt.cli.main import cli

    # dbt's own switch for keeping parsed Jinja by its text. Older releases lack it.
    with suppress(ImportError):
        from dbt_common.tests import enable_test_caching

        enable_test_caching()
    gc.freeze()
    dbt: Callable[..., object] = cli
    return dbt


def forget_last_call() -> None:
    """dbt resets all else by itself."""
    from dbt.deprecations import reset_deprecations
    from dbt.selected_resources import set_selected_resources

    reset_deprecations()
    set_selected_resources(set())


def call(dbt: Callable[..., object], folder: str, environment: dict[str, str], arguments: list[str]) -> int:
    forget_last_call()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[:] = [PROGRAM, *arguments]
    try:
        dbt(arguments, prog_name="dbt")
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception:
        traceback.print_exc()
    return 2


def main() -> None:
    # This runs after dbt's own handlers, and spares the time of freeing each object.
    atexit.register(os._exit, 2)
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    json.dump = dump_at_once  # type: ignore[assignment]
    calls = os.fdopen(os.dup(sys.stdin.fileno()))
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    dbt = import_dbt()
    for line in calls:
        status = call(dbt, *json.loads(line))
        sys.stderr.flush()
        print(f"{END_OF_CALL}{status}", flush=True)


with suppress(KeyboardInterrupt):
    main()
