"""Digests of the environment variables that a project reads, to tell whether CI has production's values."""

import hashlib
import json
import os
import re

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.digests import jinja_in
from pg_dbt_state.profiles import Target
from pg_dbt_state.project import mapping_at

PREFIX = "dbt_state.env."
ENV_VAR_CALL = re.compile(r"""\benv_var\s*\(\s*\\?["']([^"'\\]+)""")
# The members of a node that hold its Jinja. A description is not among them, as it may quote a profile.
TEMPLATES = ("macro_sql", "raw_code", "config", "unrendered_config", "test_metadata")


def names_read(manifest: Artifact) -> set[str]:
    """The variables that the project's own text names. The profile is no part of that."""
    resources = [*manifest.nodes.values()]
    for collection in "macros", "sources":
        resources += mapping_at(manifest.document, collection).values()
    templates = [resource.get(key) for resource in resources for key in TEMPLATES]
    # The Jinja of vars and sources is recorded there.
    templates.append(mapping_at(manifest.metadata, "env"))
    return set(ENV_VAR_CALL.findall(jinja_in(templates)))


def with_environment(manifest: Artifact, target: Target) -> Artifact:
    values = {
        name: os.environ.get(name) for name in names_read(manifest) if not name.startswith("DBT_ENV_SECRET")
    }
    values |= dict.fromkeys(["target.database", "target.dbname"], target.libpq.get("dbname"))
    return manifest.with_env(
        {
            PREFIX + name: hashlib.sha256(json.dumps([name, value]).encode()).hexdigest()
            for name, value in values.items()
        }
    )
