"""How long each kind of long call goes on after statement_timeout."""

import re
import subprocess

from bench.measure import print_table
from bench.selection import MODEL_COUNTS, SIDES, parsed_project
from bench.table_workload import create_ci, create_narrow
from harness.postgres import PSQL, psql, read_file
from harness.real_dbt import install

MANIFESTS = "SELECT count(*) FROM pair, dbt_state_"
TABLES = "SELECT count(*) FROM dbt_state_"
CALLS = {
    "select": MANIFESTS + "select(prod, pr, repeat('+tag:*x*+ ', 9000))",
    "changes": MANIFESTS + "changes(prod, pr)",
    "columns": MANIFESTS + "columns(pr)",
    "drift": MANIFESTS + "drift(pr)",
    "report": MANIFESTS + "report(prod, pr, '*')",
    "save": MANIFESTS + "save('prod', prod)",
    "summary": TABLES + "diff_summary('prod', 'ci', '{id}')",
    "summary, key repeats": TABLES + "diff_summary('prod', 'ci', '{status}')",
    "diff": TABLES + "diff('prod', 'ci', '{id}')",
    "checksum": "SELECT dbt_state_checksum(prod) FROM prod",
}
TIMEOUTS_MS = [20, 100, 300, 1000, 3000]


def worst_delay(query: str) -> str:
    delays = []
    for timeout in TIMEOUTS_MS:
        script = f"SET statement_timeout = {timeout};\n\\timing on\n{query};"
        done = subprocess.run(PSQL, input=script, capture_output=True, encoding="utf-8")
        if done.returncode and "statement timeout" not in done.stderr:
            raise SystemExit(done.stderr)
        delays.append(float(re.findall(r"^Time: ([\d.]+) ms", done.stdout, re.M)[0]) - timeout)
    return f"{max(0, *delays):.0f} ms"


def run() -> None:
    files = [parsed_project(install(), MODEL_COUNTS[-1], side) / "target" / "manifest.json" for side in SIDES]
    psql(
        "".join(map(read_file, SIDES, files))
        + "CREATE TABLE pair (prod jsonb COMPRESSION lz4, pr jsonb COMPRESSION lz4);"
        + "INSERT INTO pair VALUES (:'prod', :'pr');"
        + create_narrow("prod")
        + create_ci("ci", "true")
    )
    delays = {name: worst_delay(query) for name, query in CALLS.items()}
    print_table("statement_timeout", [{"call": "longest overrun", **delays}])
    psql("DROP TABLE pair, prod, ci")
