"""Gathers the files of the engine's wheel, from the PostgreSQL of Debian or Ubuntu and this checkout.

The server finds its other files relative to its own, so their folders keep their layout.
"""

import os
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = "pg_dbt_state_engine"
NOBODY = 65534

# Every system that the wheel's tag admits has these.
SYSTEM_LIBRARIES = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|resolv|gcc_s)\.so")

# These servers look for time zones at a fixed path. Another of that length leads into the data folder.
SYSTEM_ZONES = "/usr/share/zoneinfo"
OWN_ZONES = ".//////////zoneinfo"


def output_of(*line: str | Path, **options: Any) -> str:
    return str(subprocess.check_output(line, text=True, **options)).strip()


def find_pg_config() -> str:
    """Debian's own pg_config is a wrapper, which may pick a version that has no server."""
    servers = sorted(Path("/usr/lib/postgresql").glob("1[4-8]/bin/postgres"))
    if not shutil.which("dpkg-query") or not servers:
        raise SystemExit(
            "The engine's wheel is made of the PostgreSQL of Debian or Ubuntu: run scripts/install-packages. "
            'Elsewhere, run "make install" for a local PostgreSQL, which then serves as the engine.'
        )
    return os.environ.get("PG_CONFIG") or str(servers[-1].with_name("pg_config"))


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pg_config = find_pg_config()
        self.bindir, self.libdir, self.sharedir = map(
            Path, output_of(self.pg_config, "--bindir", "--pkglibdir", "--sharedir").splitlines()
        )
        # The files of the distribution that it has taken.
        self.taken: list[Path] = []

    def place_of(self, path: Path) -> Path:
        return self.folder / path.relative_to("/")

    def take(self, source: Path, place: Path | None = None) -> Path:
        place = place or self.place_of(source)
        place.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, place, ignore=shutil.ignore_patterns("right", "posix", "localtime"))
        else:
            shutil.copy(source, place)
        self.taken.append(source)
        return place

    def add_server(self) -> None:
        server = self.take(self.bindir / "postgres")
        server.write_bytes(
            server.read_bytes().replace(f"{SYSTEM_ZONES}\0".encode(), f"{OWN_ZONES}\0".encode())
        )
        self.take(Path(SYSTEM_ZONES), self.folder / "zoneinfo")
        self.take(self.libdir / "plpgsql.so")
        self.take(self.sharedir / "timezonesets")
        for file in (self.sharedir / "extension").glob("plpgsql*"):
            self.take(file)
        for name, path in re.findall(r"(\S+) => (/\S+)", output_of("ldd", self.bindir / "postgres")):
            if not SYSTEM_LIBRARIES.match(name):
                self.take(Path(path).resolve(), self.folder / "libraries" / name)

    def add_extension(self) -> None:
        jobs = f"-j{os.cpu_count()}"
        output_of(
            "make", "-C", ROOT, jobs, "install", f"PG_CONFIG={self.pg_config}", f"DESTDIR={self.folder}"
        )
        output_of("strip", "--strip-debug", self.place_of(self.libdir / "dbt_state.so"))
        # Its code is compiled into the extension.
        self.taken.append(Path("/usr/include/xxhash.h"))

    def add_template(self) -> None:
        """What initdb makes, with only the first of its databases."""
        user: dict[str, Any] = (
            {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        )
        options = [
            "--no-sync",
            "--auth=trust",
            "--username=dbt_state_engine",
            "--encoding=UTF8",
            "--no-locale",
        ]
        with tempfile.TemporaryDirectory(dir="/tmp") as work:
            data = Path(work)
            if user:
                os.chown(data, NOBODY, NOBODY)
            output_of(
                self.bindir / "initdb", *options, "--wal-segsize=1", data, cwd="/", env={"TZ": "UTC"}, **user
            )
            for database in (data / "base").iterdir():
                if database.name != "1":
                    shutil.rmtree(database)
            with tarfile.open(self.folder / "template.tar", "w") as archive:
                archive.add(data, ".")

    def add_licences(self) -> None:
        """Each package's own statement, and the texts that those refer to."""
        licences = self.folder / "licences"
        shutil.copytree("/usr/share/common-licenses", licences / "common-licenses")
        shutil.copy(ROOT / "LICENSE", licences / "dbt_state")
        lines = [
            "This wheel has files of these packages. The distribution publishes the source of each.",
            f"In the program postgres, the path {SYSTEM_ZONES} is replaced. All else is unchanged.",
            platform.freedesktop_os_release()["PRETTY_NAME"],
        ]
        for package in sorted({package_of(path) for path in self.taken}):
            name = package.partition(":")[0]
            shutil.copy(f"/usr/share/doc/{name}/copyright", licences / name)
            lines.append(
                output_of("dpkg-query", "-Wf", "${Package}: ${source:Package} ${source:Version}", package)
            )
        (licences / "README").write_text("\n".join(lines) + "\n")

    def add_layout(self) -> None:
        (self.folder / "__init__.py").write_text('"""The files of pg_dbt_state\'s engine."""\n')
        (self.folder / "layout").write_text(
            f"bindir={self.bindir.relative_to('/')}\nsharedir={self.sharedir.relative_to('/')}\n"
        )


def package_of(path: Path) -> str:
    """A package may list a file of /usr/lib under /lib."""
    pattern = "*" + str(path).removeprefix("/usr")
    return output_of("dpkg-query", "--search", pattern).partition(": ")[0].split(", ")[0]


class BundleHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.work = tempfile.TemporaryDirectory()
        bundle = Bundle(Path(self.work.name))
        bundle.add_server()
        bundle.add_extension()
        bundle.add_template()
        bundle.add_licences()
        bundle.add_layout()
        glibc = platform.libc_ver()[1].replace(".", "_")
        build_data["tag"] = f"py3-none-manylinux_{glibc}_{platform.machine()}"
        build_data["pure_python"] = False
        build_data["force_include"][self.work.name] = PACKAGE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.work.cleanup()
