"""Fresh virtual environments, for the tests that install the package as a user would."""

import subprocess
import sys
from pathlib import Path

from tools.notebooks import ROOT

PINS = ROOT / "requirements/pins.txt"


def run(*command: str | Path, cwd: Path) -> str:
    """Run a program and return what it printed, which is also the message if it fails."""
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout}")
    return done.stdout


def install(folder: Path, *pip_arguments: str | Path, base_python: str = sys.executable) -> Path:
    """Make an environment of `base_python` in `folder`, install into it, and return its Python."""
    python = folder / "venv/bin/python"
    run(base_python, "-m", "venv", "venv", cwd=folder)
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", *pip_arguments, cwd=folder)
    return python


def build_wheel(folder: Path) -> Path:
    """Build the source distribution, and from that the wheel."""
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def run_alone(python: Path, notebook: Path, folder: Path) -> None:
    """Run a copy of a notebook in an empty folder, on the kernel of `python`'s environment."""
    (folder / notebook.name).write_bytes(notebook.read_bytes())
    run(python, python.with_name("jupyter-execute"), "--timeout=300", notebook.name, cwd=folder)
