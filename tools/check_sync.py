"""Fail if `make export` would change anything, or if a module has no notebook. Works on a temporary copy."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.notebooks import ROOT

FOLDERS = ["nbs", "balancing_nb", "tools"]
FILES = ["pyproject.toml", "README.md"]
LITTER = ["__pycache__", ".ipynb_checkpoints"]


def contents(root: Path) -> dict[Path, bytes]:
    paths = [root / name for name in FILES] + [path for name in FOLDERS for path in (root / name).rglob("*")]
    kept = (path for path in paths if path.is_file() and set(LITTER).isdisjoint(path.parts))
    # On Windows the tools write other line endings than git may have checked out.
    return {path.relative_to(root): path.read_bytes().replace(b"\r\n", b"\n") for path in kept}


def export_afresh(root: Path, copy: Path) -> None:
    """Copy the project without its modules, and export them again."""
    for name in FOLDERS:
        shutil.copytree(root / name, copy / name, ignore=shutil.ignore_patterns(*LITTER))
    for name in FILES:
        shutil.copy(root / name, copy / name)
    for module in list((copy / "balancing_nb").rglob("*.py")):
        if module.name != "__init__.py":
            module.unlink()
    programs = Path(sys.executable).parent
    for command in [programs / "nbdev-clean"], [sys.executable, "-m", "tools.readme"], [programs / "nbdev-export"]:
        subprocess.run(command, cwd=copy, check=True)


def faults(root: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as copy:
        export_afresh(root, Path(copy))
        found, wanted = contents(root), contents(Path(copy))
    stale = [
        f"{path.as_posix()} is out of date: run `make export`." for path in wanted if found.get(path) != wanted[path]
    ]
    orphans = [f"{path.as_posix()} comes from no notebook." for path in found if path not in wanted]
    return sorted(stale + orphans)


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or None)
