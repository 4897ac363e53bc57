"""Reads the target of a dbt profile: where dbt connects, and where it builds."""

from dataclasses import dataclass, field
from pathlib import Path

from pg_dbt_state.messages import CommandError
from pg_dbt_state.project import Project, dbt_variable, mapping_at, read_yaml

# A key of dbt-postgres, and libpq's name for it.
LIBPQ_NAMES = {
    "host": "host",
    "port": "port",
    "user": "user",
    "pass": "password",
    "password": "password",
    "database": "dbname",
    "dbname": "dbname",
    "connect_timeout": "connect_timeout",
    "keepalives_idle": "keepalives_idle",
    "sslmode": "sslmode",
    "sslcert": "sslcert",
    "sslkey": "sslkey",
    "sslrootcert": "sslrootcert",
}


@dataclass(frozen=True)
class Target:
    """One output of a profile, with its Jinja evaluated. libpq has the connection's parameters."""

    name: str
    profiles_dir: Path
    schema: str
    role: str | None
    search_path: str | None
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

    profile_name = project.profile or dbt_variable("PROFILE") or project.setting("profile")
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
        rendered = project.render(output.get(key), f'{key} of target "{name}"')
        return None if rendered in ("", "None") else rendered

    if value("type") != "postgres":
        raise CommandError(f'target "{name}" is of type {value("type")}, and pg_dbt_state needs postgres')
    libpq = {libpq_name: text for key, libpq_name in LIBPQ_NAMES.items() if (text := value(key))}
    return Target(
        name=name,
        profiles_dir=folder,
        schema=value("schema") or "",
        role=value("role"),
        search_path=value("search_path"),
        libpq={"connect_timeout": "10"} | libpq,
    )
