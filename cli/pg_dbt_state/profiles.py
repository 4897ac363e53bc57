"""Reads the target of a dbt profile: where dbt connects, and where it builds."""

from dataclasses import dataclass, field
from pathlib import Path

from pg_dbt_state.messages import CommandError, warn
from pg_dbt_state.project import Project, dbt_variable, mapping_at, read_yaml

# A key of dbt-postgres, and libpq's name for it. dbt passes these on even if they are empty, which keeps
# libpq from taking them from its own variables.
LIBPQ_NAMES = {
    "host": "host",
    "port": "port",
    "user": "user",
    "pass": "password",
    "password": "password",
    "database": "dbname",
    "dbname": "dbname",
    "connect_timeout": "connect_timeout",
    "sslcert": "sslcert",
    "sslkey": "sslkey",
    "sslrootcert": "sslrootcert",
}
# dbt leaves these out if they are empty or 0.
OPTIONAL_LIBPQ_NAMES = ("application_name", "keepalives_idle", "sslmode")


@dataclass(frozen=True)
class Target:
    """One output of a profile, with its Jinja evaluated. libpq has the connection's parameters."""

    name: str
    profiles_dir: Path
    schema: str
    # As it follows SET ROLE, so with its quotes if it has any.
    role: str | None
    search_path: str | None
    retries: int
    libpq: dict[str, str] = field(repr=False)


def find_profiles(project: Project) -> Path | None:
    """The folder that holds profiles.yml, or None. A folder that was named and has none is an error."""
    if named := project.profiles_dir or dbt_variable("PROFILES_DIR"):
        if not Path(named, "profiles.yml").is_file():
            raise CommandError(f"the profiles folder {named} has no profiles.yml")
        return Path(named)
    folders = Path(), Path.home() / ".dbt", project.root
    return next((folder for folder in folders if (folder / "profiles.yml").is_file()), None)


def read_target(project: Project) -> Target:
    """The target that dbt would use. Raises CommandError if there is none, or it is not for Postgres."""
    if not project.exists:
        raise CommandError("there is no dbt_project.yml in this folder or above it; pass --project-dir")
    folder = find_profiles(project)
    if folder is None:
        raise CommandError("there is no profiles.yml in this folder or in ~/.dbt; pass --profiles-dir")
    file = folder / "profiles.yml"

    profile_name = project.profile_name
    if not profile_name:
        raise CommandError("dbt_project.yml names no profile; pass --profile")
    profile = mapping_at(read_yaml(file), profile_name)
    if not profile:
        raise CommandError(f'{file} has no profile "{profile_name}"')

    name = (
        project.target or dbt_variable("TARGET") or project.render(profile.get("target"), f"target in {file}")
    )
    name = name or "default"
    outputs = mapping_at(profile, "outputs")
    output = mapping_at(outputs, name)
    if not output:
        known = ", ".join(map(str, outputs))
        raise CommandError(f'profile "{profile_name}" has no target "{name}"; its targets are: {known}')

    def value(key: str) -> str | None:
        try:
            rendered = project.render(output.get(key), f'{key} of target "{name}"')
            # That is how Jinja prints a template that gives none.
            return None if rendered == "None" != output.get(key) else rendered
        except CommandError as error:
            if key != "password":
                raise
            if "env_var" in str(output[key]):
                warn(f"{error}; like dbt, pg_dbt_state takes the password as it is written")
            return str(output[key])

    if value("type") != "postgres":
        raise CommandError(f'target "{name}" is of type {value("type")}, and pg_dbt_state needs postgres')
    libpq = {"connect_timeout": "10"}
    libpq |= {own: text for key, own in LIBPQ_NAMES.items() if (text := value(key)) is not None}
    libpq |= {key: text for key in OPTIONAL_LIBPQ_NAMES if (text := value(key)) and text != "0"}
    if search_path := value("search_path"):
        # dbt sends it as the connection's options, and so loses those of PGOPTIONS.
        libpq["options"] = ""
    retries = value("retries") or "1"
    if not retries.isdecimal():
        raise CommandError(f'retries of target "{name}" must be a whole number')
    return Target(
        name=name,
        profiles_dir=folder,
        schema=value("schema") or "",
        role=value("role") or None,
        search_path=search_path or None,
        retries=int(retries),
        libpq=libpq,
    )
