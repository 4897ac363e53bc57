"""Virtual environments under build/."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from harness.paths import BUILD


def environment(name: str, *installs: Sequence[str]) -> Path:
    """Make it once, with one pip install for each list of arguments."""
    venv = BUILD / "venv" / name
    if not (venv / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        for arguments in installs:
            pip = [str(venv / "bin" / "pip"), "install", "-qq", "--disable-pip-version-check"]
            subprocess.run([*pip, *arguments], check=True)
        (venv / "ready").touch()
    return venv
