"""Each test gets a folder to work in, and a database. The command runs in this process, which is faster."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.paths import EXAMPLE, ROOT
from harness.postgres import psql

pytest.register_assert_rewrite("command.support")


@pytest.fixture(autouse=True)
def workplace(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    before = dict(os.environ)
    for name in before:
        if name.startswith(("DBT_", "PG_DBT_STATE_", "GITHUB_")):
            del os.environ[name]
    os.environ.update(HOME=str(tmp_path / "home"), COLUMNS="120")
    monkeypatch.chdir(tmp_path)
    yield
    os.environ.clear()
    os.environ.update(before)


def pytest_configure() -> None:
    """Roles belong to a whole server, so each worker has one to itself, from PGPORT upwards."""
    if worker := os.environ.get("PYTEST_XDIST_WORKER"):
        os.environ["PGPORT"] = str(int(os.environ["PGPORT"]) + int(worker.removeprefix("gw")))
    else:
        use_local_engine()


def use_local_engine() -> None:
    """The engine is the test's own installation, and starts as its server does, such as with sanitizers."""
    folder = Path(os.environ["PGHOST"]).parent
    bindir, sharedir = subprocess.check_output(["pg_config", "--bindir", "--sharedir"], text=True).split()
    (folder / "initdb").unlink(missing_ok=True)
    (folder / "initdb").symlink_to(Path(bindir, "initdb"))
    (folder / "pg_config").write_text(f"#!/bin/sh\necho {folder}; echo {sharedir}\n")
    (folder / "pg_config").chmod(0o755)
    os.environ["PG_CONFIG"] = str(folder / "pg_config")


@pytest.fixture(scope="session")
def shop_database() -> Iterator[None]:
    """The example's tables, with the extension in a schema that needs quoting."""
    psql("CREATE DATABASE shop", "-d", "postgres")
    extension = 'CREATE SCHEMA "CI 100%s"; CREATE EXTENSION dbt_state SCHEMA "CI 100%s"'
    load = ["psql", "-qX", "-v", "ON_ERROR_STOP=1", "shop", "-c", extension, "-f", "examples/shop/load.sql"]
    subprocess.run(load, cwd=ROOT, check=True)
    yield
    psql("DROP DATABASE shop WITH (FORCE)", "-d", "postgres")


@pytest.fixture
def shop(shop_database: None) -> None:
    """The example's artifacts in prod/ and target/, and an empty store."""
    os.environ["PGDATABASE"] = "shop"
    psql('TRUNCATE "CI 100%s".dbt_state_artifacts RESTART IDENTITY')
    shutil.copytree(EXAMPLE / "prod", "prod")
    shutil.copytree(EXAMPLE / "pr", "target", ignore=shutil.ignore_patterns("run_results.json"))


@pytest.fixture(scope="session")
def jobs_database() -> Iterator[None]:
    psql("CREATE DATABASE jobs", "-d", "postgres")
    psql("CREATE EXTENSION dbt_state", "-d", "jobs")
    yield
    psql("DROP DATABASE jobs WITH (FORCE)", "-d", "postgres")


@pytest.fixture
def warehouse(jobs_database: None) -> None:
    """A database with nothing but the extension."""
    os.environ["PGDATABASE"] = "jobs"
    psql("""SET client_min_messages = warning; TRUNCATE dbt_state_artifacts RESTART IDENTITY;
            SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace
            WHERE nspname !~ '^(pg_|public$|information_schema$)' \\gexec""")


@pytest.fixture
def plain_warehouse() -> Iterator[None]:
    """A database without the extension, with the tutorial's roles and a role that only reads."""
    roles = "plain_deploy, plain_ci, plain_reader"
    psql("""CREATE DATABASE plain; CREATE ROLE plain_deploy LOGIN; CREATE ROLE plain_ci LOGIN;
             CREATE ROLE plain_reader LOGIN IN ROLE pg_read_all_data;
             GRANT CREATE ON DATABASE plain TO plain_deploy, plain_ci;
             \\c plain
             ALTER DEFAULT PRIVILEGES FOR ROLE plain_deploy GRANT USAGE ON SCHEMAS TO plain_ci;
             ALTER DEFAULT PRIVILEGES FOR ROLE plain_deploy GRANT SELECT ON TABLES TO plain_ci;""")
    server = dict(os.environ)
    os.environ["PGDATABASE"] = "plain"
    yield
    os.environ.update(server)
    psql(f"DROP DATABASE plain WITH (FORCE); DROP ROLE {roles}")
