"""Finds and reads the CSV file of a seed."""

import csv
import json
from pathlib import Path

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.messages import CommandError
from pg_dbt_state.project import Mapping, Project, mapping_at


def seed_file(seed: Mapping, project: Project) -> Path | None:
    """The file of a manifest's seed, or None if the project does not have it."""
    package = str(seed.get("package_name"))
    if package == project.name:
        folders = [project.root]
    else:
        # dbt 2 gives a package's paths from the root project.
        folders = [project.packages_folder / package, project.root / (seed.get("root_path") or "")]
    files = (folder / str(seed.get("original_file_path")) for folder in folders)
    return next((file for file in files if file.is_file()), None)


def read_seed(file: Path, manifest: Artifact, project: Project, columns: list[str]) -> list[dict[str, str]]:
    """These columns of each row, trimmed. Raises CommandError if the file or one of them is missing."""
    delimiter = delimiter_of(file, manifest, project)
    try:
        with file.open(encoding="utf-8-sig", newline="") as stream:
            lines = list(csv.reader(stream, delimiter=delimiter, skipinitialspace=True))
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise CommandError(f"cannot read {file} as CSV in UTF-8: {error}") from None
    header = [name.strip().lower() for name in lines[0]] if lines else []
    for column in columns:
        if column not in header:
            cause = describe_separator(header, delimiter)
            raise CommandError(f"the CSV file has no column named {column} in its first line{cause}: {file}")
    rows = (dict(zip(header, line, strict=False)) for line in lines[1:] if line)
    return [{column: row.get(column, "").strip() for column in columns} for row in rows]


def describe_separator(header: list[str], delimiter: str) -> str:
    """A clause for a header that seems to have another delimiter, as a spreadsheet may save it, or ""."""
    others = [sign for sign in ",;\t|" if sign != delimiter and len(header) == 1 and sign in header[0]]
    return f", which has {json.dumps(others[0])} where {json.dumps(delimiter)} is expected" if others else ""


def delimiter_of(file: Path, manifest: Artifact, project: Project) -> str:
    """The delimiter in the config of the file's seed, or else a comma."""
    # dbt names a seed after its file. If several packages have that name, the seed of this very file wins.
    seeds = [
        node
        for node in manifest.nodes.values()
        if node.get("resource_type") == "seed" and node.get("name") == file.stem
    ]
    seeds.sort(key=lambda seed: (seed_file(seed, project) or Path()).resolve() != file.resolve())
    delimiter = mapping_at(seeds[0], "config").get("delimiter") if seeds else None
    if delimiter and (not isinstance(delimiter, str) or len(delimiter) > 1):
        raise CommandError(f"the delimiter of the seed {file.stem} must be one character")
    return delimiter or ","
