"""As much of dbt as the tests of the jobs need. test/live/end_to_end.py runs them with the real one.

models.json maps a name to its "sql", in which {other} is a ref, and to its "config". "schema" takes
the place of the naming macro, with {} for the target's schema and {NAME} for a variable.
"again" is the SQL of a top-up, and "by_target" has other SQL for some targets. "asks" is a statement that its
compile runs. "hook" runs after the model, and "late_hook" after its commit. "end_hook" runs after a build,
and leaves no result. "fails" lists the commands that end with an error.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import uuid
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

if sys.argv[1:] == ["--version"]:
    print(f"Core:\n  - installed: {os.environ.get('STAND_IN_RELEASE', '1.12.0')}")
    sys.exit()

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("which")
for flag in "--target", "--target-path", "--state", "--profiles-dir", "--project-dir":
    parser.add_argument(flag)
for flag in "--select", "--exclude":
    parser.add_argument(flag, nargs="+", default=[])
for flag in "--favor-state", "--full-refresh", "--no-introspect":
    parser.add_argument(flag, action="store_true")
given, _ = parser.parse_known_args()

models = json.loads(Path("models.json").read_bytes())
target = json.loads(Path(given.profiles_dir, "profiles.yml").read_bytes())["tiny"]["outputs"][given.target]
invocation = str(uuid.uuid4())

# What real code would have for these keys of a model.
JINJA = {"again": "{{ is_incremental() }}", "by_target": "{{ target.name }}", "asks": "{{ run_query() }}"}


def psql_error(statement: str) -> str:
    """As dbt does, it sends a search_path in the place of PGOPTIONS."""
    options = {"PGOPTIONS": f"-c search_path={target['search_path']}"} if "search_path" in target else {}
    command = ["psql", "-qXAt", "-d", target["dbname"], "-U", target["user"], "-c", statement]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | options)
    return done.stderr if done.returncode else ""


def psql(statement: str) -> bool:
    return not psql_error(statement)


def write_artifact(name: str, version: str, **members: object) -> None:
    metadata = {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{version}.json",
        "dbt_version": "1.12.0",
        "generated_at": datetime.now(timezone.utc).isoformat(),
        "invocation_id": invocation,
        "project_name": "tiny",
        "adapter_type": "postgres",
    }
    Path(given.target_path).mkdir(exist_ok=True)
    Path(given.target_path, name).write_text(json.dumps({"metadata": metadata, **members}))


def is_told_to_refresh(name: str) -> bool:
    """It finds just what the command writes into the project's file."""
    settings = Path(given.project_dir, "dbt_project.yml").read_text()
    return bool(re.search(rf"^ +{name}:\n +\+full_refresh: true", settings, re.MULTILINE))


def parse(name: str, model: dict[str, Any]) -> dict[str, Any]:
    schema = model.get("schema", "{}").format(target["schema"], **os.environ)
    alias = model.get("alias", name)
    config = {"enabled": True, "materialized": "table"} | model.get("config", {})
    config = ({"full_refresh": True} if is_told_to_refresh(name) else {}) | config
    config |= {"post-hook": [{"sql": model["late_hook"]}]} if "late_hook" in model else {}
    code = model["sql"] + "".join(f" /* {model[key]} */" for key in ("again", "hook") if key in model)
    code += "".join(f" {{# {key} #}}{jinja}" for key, jinja in JINJA.items() if key in model)
    code += "".join(f" {{{{ {value!r} }}}}" for key in JINJA if (value := model.get(key)))
    written = (
        {"schema": re.sub(r"{(\w+)}", r"{{ env_var('\1') }}", model["schema"])}
        if re.search(r"{\w", model.get("schema", ""))
        else {}
    )
    return {
        "unique_id": f"model.tiny.{name}",
        "resource_type": "model",
        "package_name": "tiny",
        "name": name,
        "alias": alias,
        "fqn": ["tiny", name],
        "original_file_path": f"models/{name}.sql",
        "language": "sql",
        "database": target["dbname"],
        "schema": schema,
        "relation_name": f'"{target["dbname"]}"."{schema}"."{alias}"',
        "raw_code": code,
        "checksum": {"name": "sha256", "checksum": hashlib.sha256(code.encode()).hexdigest()},
        "config": config,
        "unrendered_config": config | written,
        "depends_on": {"nodes": [f"model.tiny.{ref}" for ref in re.findall(r"{(\w+)}", model["sql"])]},
    }


def read_state(name: str) -> Any:
    return json.loads(Path(given.state, name).read_bytes())


def matches(term: str, node: dict[str, Any]) -> bool:
    if term == "result:success":
        return any(
            result["unique_id"] == node["unique_id"] for result in read_state("run_results.json")["results"]
        )
    if term == "state:modified":
        return bool(
            read_state("manifest.json")["nodes"].get(node["unique_id"], {}).get("raw_code")
            != node["raw_code"]
        )
    if term == "state:modified.body+":
        parents = [parent.rpartition(".")[2] for parent in node["depends_on"]["nodes"]]
        return matches("state:modified", node) or any(
            matches(term, parse(name, models[name])) for name in parents if name in models
        )
    return term in ("fqn:*", node["name"])


def selected_names(nodes: dict[str, Any]) -> list[str]:
    return [
        name
        for name, node in nodes.items()
        if any(matches(term, node) for term in given.select or ["fqn:*"]) and name not in given.exclude
    ]


def build(name: str, node: dict[str, Any], failed: set[str]) -> dict[str, Any]:
    if failed.intersection(node["depends_on"]["nodes"]):
        failed.add(node["unique_id"])
        return {"unique_id": node["unique_id"], "status": "skipped"}
    model, relation = models[name], node["relation_name"]
    kind = {"view": "VIEW", "materialized_view": "MATERIALIZED VIEW"}.get(
        node["config"]["materialized"], "TABLE"
    )
    statement = (
        f"DROP {kind} IF EXISTS {relation} CASCADE; CREATE {kind} {relation} AS {node['compiled_code']}"
    )
    if not given.full_refresh and not node["config"].get("full_refresh"):
        if "again" in model and psql(f"TABLE {relation}"):
            statement = f"INSERT INTO {relation} {model['again']}"
        elif kind == "MATERIALIZED VIEW" and psql(f"TABLE {relation}"):
            statement = f"REFRESH MATERIALIZED VIEW {relation}"
    succeeded = psql(f'CREATE SCHEMA IF NOT EXISTS "{node["schema"]}"; {statement}; {model.get("hook", "")}')
    if not succeeded or ("late_hook" in model and not psql(model["late_hook"])):
        failed.add(node["unique_id"])
    return {
        "unique_id": node["unique_id"],
        "status": "error" if node["unique_id"] in failed else "success",
        "adapter_response": {"code": "INSERT" if statement.startswith("INSERT") else "SELECT"},
    }


def write_manifest(nodes: dict[str, Any]) -> None:
    write_artifact(
        "manifest.json", "manifest/v12", nodes={node["unique_id"]: node for node in nodes.values()}
    )


def compile_error(model: dict[str, Any]) -> str:
    if given.which == "compile" and "compile" in model.get("fails", []):
        return "relation does not exist"
    if "asks" in model and given.no_introspect:
        return "connection never acquired"
    return psql_error(model["asks"]) if "asks" in model else ""


def sql_of(name: str, node: dict[str, Any]) -> str:
    model = models[name]
    if (
        given.which == "compile"
        and "again" in model
        and not given.full_refresh
        and psql(f"TABLE {node['relation_name']}")
    ):
        return str(model["again"])
    return str(model.get("by_target", {}).get(given.target, model["sql"]))


def main() -> int:
    with Path("calls.log").open("a") as log:
        print(json.dumps(sys.argv[1:]), file=log)
    if given.which == "deps":
        return 0
    failing = {command for model in models.values() for command in model.get("fails", [])}
    if "parse" in failing or given.which in failing - {"compile"}:
        print("Compilation Error in a model")
        return 2
    nodes = {name: parse(name, model) for name, model in models.items()}
    write_manifest(nodes)
    selected = [] if given.which == "parse" else selected_names(nodes)
    if given.which == "ls":
        print(*(json.dumps({"unique_id": nodes[name]["unique_id"]}) for name in selected), sep="\n")
        selected = []
    relations = {name: node["relation_name"] for name, node in nodes.items()}
    if given.favor_state:
        deferred = read_state("manifest.json")["nodes"].values()
        relations |= {
            node["name"]: node["relation_name"] for node in deferred if node["name"] not in selected
        }
    for name in selected:
        if error := compile_error(models[name]):
            print(f"Database Error in model {name} (models/{name}.sql)\n  {error}")
            return 2
        nodes[name] |= {"compiled": True, "compiled_code": sql_of(name, nodes[name]).format(**relations)}
    write_manifest(nodes)
    if given.which in ("parse", "ls"):
        return 0
    failed: set[str] = set()
    results = [build(name, nodes[name], failed) for name in selected if given.which == "build"]
    write_artifact("run_results.json", "run-results/v6", args={"which": given.which}, results=results)
    for hook in (model["end_hook"] for model in models.values() if results and "end_hook" in model):
        if error := psql_error(hook):
            print(f"Database Error\n  {error.removeprefix('ERROR:').strip()}")
            return 2
    return int(bool(failed))


sys.exit(main())
