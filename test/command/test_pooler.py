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

from command.support import MODELS, MODIFIED, PROGRAM, edit_models, read, run, write, write_project
from harness.postgres import psql

SETTINGS = """
[databases]
* = host={host} port={port} user=postgres
[pgbouncer]
unix_socket_dir = {folder}
listen_port = {port}
auth_type = any
pool_mode = transaction
default_pool_size = 1
"""


@pytest.fixture
def pooler() -> Iterator[None]:
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed")
    # It refuses to run as root.
    user = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            SETTINGS.format(host=os.environ["PGHOST"], port=os.environ["PGPORT"], folder=folder)
        )
        with subprocess.Popen([program, settings], user=user, stderr=subprocess.PIPE, text=True) as process:
            try:
                log = process.stderr or iter(())
                assert any("process up" in line for line in log)
                threading.Thread(target=lambda: list(log), daemon=True).start()
                os.environ["PGHOST"] = folder
                yield
            finally:
                process.kill()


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


@pytest.mark.usefixtures("warehouse", "pooler")
def test_jobs_leave_nothing_in_the_session() -> None:
    session = """SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements), pg_my_temp_schema(),
                        current_user, array_agg(name || setting ORDER BY name) FROM pg_settings
                 WHERE name NOT LIKE '%.%'"""
    before = psql(session)
    write_project(orders={"sql": "select 1 as id"})
    run("deploy prod --target prod")
    edit_models(orders={"sql": "select 2 as id"})
    assert run("ci --env prod --since 2020-01-01", status=1).out.startswith("**Differences found")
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
