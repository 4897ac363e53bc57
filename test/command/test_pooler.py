"""Behind a real PgBouncer in transaction mode, where all jobs share one server connection."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from command.support import MODELS, MODIFIED, PROGRAM, edit_models, read, run, use_roles, write, write_project
from harness.postgres import psql

SETTINGS = """
[databases]
* = host={host} port={port}
[pgbouncer]
unix_socket_dir = {folder}
listen_port = {port}
auth_type = trust
auth_file = {folder}/users.txt
ignore_startup_parameters = {ignored}
pool_mode = transaction
default_pool_size = 1
"""


@pytest.fixture
def pooler(request: pytest.FixtureRequest) -> Iterator[None]:
    """Its parameter names what it ignores in a client's startup packet. It refuses options by default."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed")
    # It refuses to run as root.
    user = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "users.txt").write_text('"postgres" ""\n"pooled_reader" ""\n')
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            SETTINGS.format(
                host=os.environ["PGHOST"],
                port=os.environ["PGPORT"],
                folder=folder,
                ignored=getattr(request, "param", ""),
            )
        )
        with subprocess.Popen([program, settings], user=user, stderr=subprocess.PIPE, text=True) as process:
            log = process.stderr or iter(())
            assert any("process up" in line for line in log)
            reader = threading.Thread(target=lambda: list(log))
            reader.start()
            try:
                os.environ["PGHOST"] = folder
                yield
            finally:
                process.kill()
                reader.join()


@pytest.mark.usefixtures("shop", "pooler")
def test_no_job_sees_anothers_manifest() -> None:
    unchanged = read("prod/manifest.json")
    unchanged["metadata"]["invocation_id"] = "another"
    write("unchanged/manifest.json", unchanged)

    def select(target_path: str) -> str:
        line = f"select --state prod {MODELS} --target-path {target_path}"
        return subprocess.check_output([PROGRAM, *line.split()], text=True)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(select, ["target", "unchanged"] * 2)) == [MODIFIED, ""] * 2


@pytest.mark.parametrize("database", ["warehouse", "plain_warehouse"])
def test_jobs_leave_nothing_in_the_session(database: str, request: pytest.FixtureRequest) -> None:
    request.getfixturevalue(database)
    request.getfixturevalue("pooler")
    session = """SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements), pg_my_temp_schema(),
                        current_user, array_agg(name || setting ORDER BY name) FROM pg_settings
                 WHERE name NOT LIKE '%.%'"""
    before = psql(session)
    write_project(orders={"sql": "select 1 as id"})
    run("deploy prod --target prod")
    edit_models(orders={"sql": "select 2 as id"})
    assert run("ci --env prod --since 2020-01-01", status=1).out.startswith("**Differences found")
    assert run("preview --env prod").out.startswith("**Differences found")
    run("clean --env prod")
    run("fetch prod state")
    assert psql(session) == before


@pytest.mark.usefixtures("warehouse", "pooler")
def test_settings_that_cannot_pass_the_pooler_are_rerun_under() -> None:
    write_project(spans={"sql": "select interval '1 day'::text as span"})
    run("deploy prod --target prod")
    key = "'{metadata,env,dbt_state.setting.IntervalStyle}'"
    psql(f"""UPDATE dbt_state_artifacts SET artifact = jsonb_set(artifact, {key}, '"iso_8601"')""")
    edit_models(spans={"sql": "select '1 day'::text as span"})
    assert run("ci --env prod", status=1).out.startswith("**Differences found")


@pytest.mark.usefixtures("warehouse", "pooler")
@pytest.mark.parametrize("pooler", ["", "options"], indirect=True)
def test_no_compile_writes_where_options_are_lost() -> None:
    psql("CREATE SCHEMA log; CREATE TABLE log.compiles (n int)")
    asker = {"sql": "select 1 as id", "asks": "SELECT 1"}
    write_project(writer=asker | {"asks": "INSERT INTO log.compiles VALUES (1)"}, asker=asker)
    run("deploy prod --target prod")
    edit_models(asker=asker | {"sql": "select 2 - 1 as id"})
    run("ci --env prod")
    run("preview --env prod --exit-code", status=1)

    # A role that cannot write needs no read-only session.
    psql("DROP ROLE IF EXISTS pooled_reader; CREATE ROLE pooled_reader LOGIN IN ROLE pg_read_all_data")
    use_roles(ci="pooled_reader")
    run("preview --env prod --exit-code")
    assert psql("SELECT count(*) FROM log.compiles") == "1"
