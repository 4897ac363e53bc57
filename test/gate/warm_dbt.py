"""Runs inside dbt's environment, in a project: warm_dbt.py SOCKET

Starting dbt takes longer than building a small project. This runs dbt once, so that its modules are
imported and its own caches are full, and then forks a copy of itself for each call of bin/dbt.
"""

import gc
import json
import multiprocessing
import os
import signal
import socket
import sys
import traceback

from dbt.cli.main import cli, dbtRunner
from dbt_common.tests import enable_test_caching


def run_dbt(arguments: list[str]) -> int:
    try:
        cli(arguments, prog_name="dbt")
    except SystemExit as ending:
        return int(ending.code or 0)
    except BaseException:
        traceback.print_exc()
    return 2


def become_caller(connection: socket.socket) -> list[str]:
    """Take over the caller's streams, folder and environment, and return its arguments."""
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    folder, environment, arguments = json.loads(connection.makefile().readline())
    sys.argv[:] = arguments
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    return sys.argv[1:]


def serve(connection: socket.socket) -> None:
    status = run_dbt(become_caller(connection))
    sys.stdout.flush()
    sys.stderr.flush()
    connection.sendall(bytes([status]))


def main() -> None:
    # dbt's own switch for keeping parsed Jinja, by its text.
    enable_test_caching()
    # The static parser starts threads that a fork would wait for forever, so leave that to each fork.
    warming = dbtRunner().invoke(["build", "--target", "prod", "--quiet", "--no-static-parser"])
    if not warming.success:
        sys.exit(f"dbt build failed: {warming.exception}")
    gc.freeze()
    gc.disable()
    # An orderly exit releases dbt's semaphores.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())

    listener = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
    print("ready", flush=True)
    while True:
        connection, _ = listener.accept()
        with connection:
            multiprocessing.get_context("fork").Process(target=serve, args=[connection]).start()


if __name__ == "__main__":
    main()
