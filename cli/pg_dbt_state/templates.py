"""The Jinja that dbt allows in profiles.yml and dbt_project.yml."""

import datetime
import hashlib
import itertools
import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

import yaml
from jinja2.sandbox import SandboxedEnvironment

from pg_dbt_state.messages import CommandError

# They tell dbt which type to give the result. Here every result is text.
TYPE_FILTERS = ("as_bool", "as_native", "as_number", "as_text")
# The default of a call of var() or env_var() that gives none.
REQUIRED = object()


def render(template: str, variables: Mapping[str, Any], origin: str) -> str:
    """variables are what var() reads. A failure raises CommandError, which names origin."""

    def reader(values: Mapping[str, Any], noun: str) -> Callable[..., Any]:
        def read(name: str, default: Any = REQUIRED) -> Any:
            if name not in values and default is REQUIRED:
                raise CommandError(f"{origin} needs the {noun} {name}, which is not set")
            return values.get(name, default)

        return read

    environment = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
    environment.filters.update(dict.fromkeys(TYPE_FILTERS, lambda value: value))
    try:
        return environment.from_string(template).render(
            env_var=reader(os.environ, "environment variable"),
            var=reader(variables, "var"),
            fromjson=json.loads,
            tojson=json.dumps,
            fromyaml=lambda text: yaml.load(text, yaml.CSafeLoader),
            toyaml=yaml.safe_dump,
            set=set,
            zip=zip,
            local_md5=lambda text: hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(),
            modules={"datetime": datetime, "itertools": itertools, "re": re},
        )
    except CommandError:
        raise
    except Exception as error:
        # Its message can quote the template, and that can be a password.
        raise CommandError(f"cannot evaluate the Jinja of {origin} ({type(error).__name__})") from None
