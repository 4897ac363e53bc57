"""A commit as a mapping from path to text, and the edits that make one commit from another."""

import difflib
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random

Files = dict[str, str]

# Changes the files in place. Where it has a choice, the generator makes it.
Edit = Callable[[Files, Random], object]


def find(files: Files, name: str) -> str:
    """The path of the one file with this name, which may leave out the folders and ".sql"."""
    if name in files:
        return name
    (path,) = (path for path in files if Path(path).name in (name, f"{name}.sql"))
    return path


def replace(name: str, old: str, *choices: str) -> Edit:
    """Replace the first occurrence of old by one of the choices."""

    def edit(files: Files, rng: Random) -> None:
        path = find(files, name)
        if old not in files[path]:
            raise ValueError(f"{old!r} is not in {path}")
        files[path] = files[path].replace(old, rng.choice(choices), 1)

    return edit


def rewrite(name: str, change: Callable[[str], str]) -> Edit:
    return lambda files, _: files.update({find(files, name): change(files[find(files, name)])})


def append(name: str, *choices: str) -> Edit:
    return one_of(*(rewrite(name, lambda text, more=more: f"{text}{more}\n") for more in choices))  # type: ignore[misc]


def configure(name: str, settings: str) -> Edit:
    """Add a call of config() to a model."""
    return append(name, f"{{{{ config({settings}) }}}}")


def write(path: str, text: str) -> Edit:
    return lambda files, _: files.update({path: text + "\n"})


def delete(name: str) -> Edit:
    return lambda files, _: files.pop(find(files, name))


def move(name: str, path: str) -> Edit:
    return lambda files, _: files.update({path: files.pop(find(files, name))})


def one_of(*edits: Edit) -> Edit:
    return lambda files, rng: rng.choice(edits)(files, rng)


def edited(files: Files, edits: Iterable[Edit], seed: str) -> Files:
    """A copy of the files with the edits made. The same seed makes the same choices."""
    copy, rng = dict(files), Random(seed)
    for edit in edits:
        edit(copy, rng)
    return copy


def check_out(files: Files, folder: Path) -> Path:
    """Make the folder a fresh checkout, with its package where dbt deps would put it."""
    shutil.rmtree(folder, ignore_errors=True)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    (folder / "dbt_packages").mkdir()
    for package in folder.glob("vendor/*"):
        (folder / "dbt_packages" / package.name).symlink_to(package)
    return folder


def patch(old: Files, new: Files) -> str:
    """A unified diff to read, with long lines cut short."""
    lines: list[str] = []
    for path in sorted(old | new):
        sides = (files.get(path, "").splitlines() for files in (old, new))
        lines += difflib.unified_diff(next(sides), next(sides), path, path, n=1, lineterm="")
    return "".join(line[:200] + "\n" for line in lines)
