"""The releases of dbt that the check runs."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fixtures.dbt2 import RELEASE as DBT2_RELEASE
from gate.files import check_out
from gate.shop import Shop
from gate.warehouse import Database
from harness.postgres import psql
from harness.real_dbt import ENVIRONMENT, NEWEST, install, install_dbt2

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Dbt:
    release: str
    environment: dict[str, str]

    def run(
        self, command: Sequence[str | Path], checkout: Path, database: Database
    ) -> subprocess.CompletedProcess[str]:
        """Run dbt, or a command that runs it, as a job in this checkout would.

        A commit may hold JOB_vars.yml and JOB.env, for the --vars and the variables of the job deploy or ci.
        """
        job = "ci" if command[1] == "ci" else "deploy"
        job_vars, job_env = checkout / f"{job}_vars.yml", checkout / f"{job}.env"
        flags = ["--vars", job_vars.read_text()] if job_vars.exists() else []
        variables = dict(line.split("=") for line in job_env.read_text().split()) if job_env.exists() else {}
        return subprocess.run(
            [*command[:2], *flags, *command[2:]],
            cwd=checkout,
            env=self.environment | variables | {"PGDATABASE": database.name},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )


def environment_with(folder: Path, **variables: str) -> dict[str, str]:
    path = f"{folder}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, **ENVIRONMENT, "DBT_PROFILES_DIR": ".", "PATH": path, **variables}


@contextmanager
def warm_dbt1(work: Path) -> Iterator[Dbt]:
    socket, shop, database = work / "dbt.socket", Shop(0, on_dbt2=False), Database("warming")
    database.create()
    database.run(shop.load(0))
    environment = environment_with(HERE / "bin", WARM_DBT_SOCKET=str(socket))
    with subprocess.Popen(
        [install().venv / "bin" / "python", HERE / "warm_dbt.py", socket],
        cwd=check_out(shop.files, work / "warming"),
        env=environment | {"PGDATABASE": database.name},
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        try:
            assert server.stdout
            if (line := server.stdout.readline()) != "ready\n":
                raise RuntimeError(f"dbt did not start: {line}{server.stdout.read()}")
            database.drop()
            yield Dbt(NEWEST, environment)
        finally:
            server.terminate()


def dbt2() -> Dbt:
    """It starts fast enough by itself, but connects only by TCP."""
    address = psql("SHOW listen_addresses")
    if not address:
        raise SystemExit("dbt 2 needs a server on TCP: set SERVER_OPTIONS='-c listen_addresses=127.0.0.2'")
    return Dbt(DBT2_RELEASE, environment_with(install_dbt2(DBT2_RELEASE).venv / "bin", PGHOST=address))
