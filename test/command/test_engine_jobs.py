"""The commands on a warehouse without the extension, and with no database at all."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from command.support import (
    MODELS,
    MODIFIED,
    PROGRAM,
    blocking,
    edit_models,
    read,
    refusal,
    run,
    use_roles,
    wait_until,
    write,
    write_project,
)
from harness.paths import EXAMPLE
from harness.postgres import psql

DEPLOY = "deploy prod --target prod"
CI = "ci --env prod -o json"
SLEEPERS = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = 'plain'"


@pytest.fixture
def deployed(plain_warehouse: None) -> None:
    psql("""CREATE SCHEMA raw; CREATE TABLE raw.orders AS SELECT generate_series(1, 3) AS id;
            GRANT USAGE ON SCHEMA raw TO PUBLIC; GRANT ALL ON raw.orders TO PUBLIC""")
    write_project(
        orders={"sql": "select id from raw.orders"}, totals={"sql": "select sum(id) as total from {orders}"}
    )
    use_roles(prod="plain_deploy", ci="plain_ci")
    run(DEPLOY)


@pytest.mark.usefixtures("deployed")
def test_verdicts() -> None:
    assert run(CI).json["verdict"] == "no_changes"
    edit_models(orders={"sql": "select id * 1 as id from raw.orders"})
    assert run(CI).json["verdict"] == "no_data_differences"
    edit_models(orders={"sql": "select id as renamed from raw.orders"})
    assert ("broken", "model.tiny.totals") in blocking(run(CI, status=1).json)
    edit_models(orders={"sql": "select id + 1 as id from raw.orders"})
    assert ("data_differs", "model.tiny.totals") in blocking(run(CI, status=1).json)
    run(f"{CI} --accept orders+")
    assert run("clean --env prod --idle-days 0").out == "dropped schema ci_1\n"


@pytest.mark.usefixtures("deployed")
def test_moved_source_is_cleared_by_a_rerun() -> None:
    psql("INSERT INTO raw.orders VALUES (4)")
    edit_models(orders={"sql": "select id * 1 as id from raw.orders"})
    assert run(CI).json["passed"]
    assert not run(f"{CI} --no-rerun", status=1).json["passed"]


@pytest.mark.usefixtures("deployed")
@pytest.mark.parametrize(
    "limit",
    [
        "SELECT",
        "REVOKE TEMPORARY ON DATABASE plain FROM PUBLIC",
        "ALTER ROLE plain_reader SET default_transaction_read_only = on",
    ],
)
def test_preview_only_reads(limit: str) -> None:
    psql(f"""{limit}; CREATE FUNCTION raw.spoil() RETURNS int LANGUAGE sql SECURITY DEFINER
                      AS 'INSERT INTO raw.orders VALUES (9) RETURNING id'""")
    use_roles(ci="plain_reader")
    edit_models(orders={"sql": "select id + 1 as id from raw.orders"})
    assert ("data_differs", "model.tiny.totals") in blocking(run("preview --env prod -o json").json)
    edit_models(orders={"sql": "select raw.spoil() as id"})
    assert "cannot execute INSERT in a read-only transaction" in run("preview --env prod").out
    assert psql("SELECT count(*) FROM raw.orders") == "3"


@pytest.mark.usefixtures("deployed")
def test_rerun_timeout_cancels_in_the_warehouse() -> None:
    psql("INSERT INTO raw.orders VALUES (4)")
    is_rerun = "current_setting('transaction_read_only')::bool"
    edit_models(orders={"sql": f"select id + 1 as id from raw.orders, pg_sleep(600 * {is_rerun}::int)"})
    assert ("data_differs", "model.tiny.orders") in blocking(run(f"{CI} --rerun-timeout 1", status=1).json)
    assert psql(SLEEPERS) == "0"


@pytest.mark.usefixtures("deployed")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_preview_leaves_no_query_and_no_engine(number: int) -> None:
    edit_models(orders={"sql": "select id from raw.orders, pg_sleep(600)"})
    before = set(Path("/tmp").glob("pg_dbt_state-engine-*"))
    line = [PROGRAM, "preview", "--env", "prod"]
    with subprocess.Popen(line, env=os.environ | {"TMPDIR": "/tmp"}, start_new_session=True) as job:
        wait_until(lambda: psql(SLEEPERS) == "1")
        held = {entry.resolve() for entry in Path(f"/proc/{job.pid}/fd").iterdir()}
        [folder] = held & set(Path("/tmp").glob("pg_dbt_state-engine-*")) - before
        server = Path("/proc", (folder / "pid").read_text().strip())
        os.killpg(job.pid, number)
    wait_until(lambda: psql(SLEEPERS) == "0" and not folder.exists() and not server.exists())


@pytest.mark.usefixtures("plain_warehouse")
def test_who_may_read_the_store() -> None:
    psql("ALTER DEFAULT PRIVILEGES FOR ROLE plain_deploy GRANT ALL ON TABLES TO plain_ci, PUBLIC")
    write_project(orders={"sql": "select 1 as id"})
    use_roles(prod="plain_deploy", ci="plain_ci")
    assert "Beside its owner, it is granted to: plain_ci\n" in run(DEPLOY).err
    grants = psql("SELECT relacl[2:] FROM pg_class WHERE oid = 'dbt_state.artifacts'::regclass")
    assert grants == "{plain_ci=r/plain_deploy}"
    psql("REVOKE SELECT ON dbt_state.artifacts FROM plain_ci")
    assert "GRANT SELECT ON dbt_state.artifacts TO plain_ci" in run(CI, status=2).err


@pytest.mark.usefixtures("plain_warehouse")
def test_no_manifest_reaches_the_log() -> None:
    psql("ALTER DATABASE plain SET log_statement = 'all'")
    write_project(orders={"sql": "select 1 as id", "config": {"meta": {"token": "word_of_a_secret"}}})
    use_roles(prod="plain_deploy", ci="plain_ci")
    run(DEPLOY)
    edit_models(more={"sql": "select 2 as id"})
    run(f"{CI} --accept more")
    assert "word_of_a_secret" in psql("SELECT artifact FROM dbt_state.artifacts")
    log = Path(os.environ["PGHOST"], f"{os.environ['PGPORT']}.log").read_text(errors="replace")
    assert "COPY dbt_state.artifacts" in log and "word_of_a_secret" not in log


@pytest.mark.usefixtures("plain_warehouse")
def test_save_fetch_and_prune() -> None:
    manifest = read(EXAMPLE / "prod" / "manifest.json")
    assert "has no saved manifest" in refusal("fetch prod state")
    for number, environment in enumerate(["prod", "staging", "prod", "prod"], start=1):
        manifest["metadata"]["generated_at"] = f"2026-01-0{number}T00:00:00Z"
        write("manifest.json", manifest)
        assert run(f"save {environment} manifest.json").out.endswith(f"as artifact {number}\n")
    assert run("save prod manifest.json").out.endswith("as artifact 4\n")
    write("broken.json", "{")
    refusal(f"save prod {EXAMPLE}/prod/sources.json broken.json")
    assert run("prune prod --keep 2").out == "deleted 1 artifact\n"
    assert psql("SELECT array_agg(id ORDER BY id) FROM dbt_state.artifacts") == "{2,3,4}"
    run("fetch prod state")
    assert read("state/manifest.json") == manifest


@pytest.mark.usefixtures("deployed")
def test_history_outlasts_installing_and_removing_the_extension() -> None:
    def manifests(table: str) -> int:
        return int(psql(f"SELECT count(*) FROM {table} WHERE kind = 'manifest'"))

    psql("CREATE EXTENSION dbt_state")
    assert run(CI).json["verdict"] == "no_changes"
    psql(
        """GRANT SELECT, INSERT ON dbt_state_artifacts TO plain_deploy;
            GRANT SELECT ON dbt_state_artifacts TO plain_ci"""
    )
    assert run(CI).json["verdict"] == "no_changes"
    edit_models(more={"sql": "select 2 as id"})
    run(DEPLOY)
    assert manifests("dbt_state_artifacts") == 2
    assert run(CI).json["verdict"] == "no_changes"
    psql("DROP EXTENSION dbt_state")
    assert manifests("dbt_state.artifacts") == 2
    assert run(CI).json["verdict"] == "no_changes"


@pytest.mark.usefixtures("plain_warehouse")
def test_history_that_began_with_the_extension_is_kept_as_the_manual_says() -> None:
    psql("CREATE EXTENSION dbt_state")
    write_project(orders={"sql": "select 1 as id"})
    run(DEPLOY)
    psql("""CREATE SCHEMA dbt_state; CREATE TABLE dbt_state.artifacts AS TABLE dbt_state_artifacts;
            DROP EXTENSION dbt_state""")
    assert run(CI).json["verdict"] == "no_changes"
    run(DEPLOY)
    assert psql("SELECT count(*) FROM dbt_state.artifacts WHERE kind = 'manifest'") == "2"


@pytest.fixture
def no_database() -> None:
    shutil.copytree(EXAMPLE / "prod", "prod")
    shutil.copytree(EXAMPLE / "pr", "target")
    os.environ["PGHOST"] = "/nonexistent"


@pytest.mark.usefixtures("no_database")
def test_artifacts_need_no_database() -> None:
    assert run(f"select --state prod {MODELS}").out == MODIFIED
    assert "model.shop.returns" in run("changes --state prod").out
    assert run("check-tags --allowed none -o json", status=1).json
    audit = run("audit -o json")
    assert "going on without a database" in audit.err and "warn" in {row["severity"] for row in audit.json}
    assert "/nonexistent" in refusal("select --env prod")


@pytest.mark.usefixtures("no_database")
def test_project_on_another_warehouse() -> None:
    write_project()
    write("profiles.yml", {"tiny": {"target": "ci", "outputs": {"ci": {"type": "snowflake"}}}})
    for name in "PGHOST", "PGPORT", "PGUSER", "PGDATABASE":
        del os.environ[name]
    assert run(f"select --state prod {MODELS}").out == MODIFIED


@pytest.mark.usefixtures("plain_warehouse")
def test_no_engine() -> None:
    line = [PROGRAM, "fetch", "prod", "state"]
    done = subprocess.run(
        line, env=os.environ | {"PATH": "", "PG_CONFIG": ""}, capture_output=True, text=True
    )
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "pip install ./engine" in done.stderr
