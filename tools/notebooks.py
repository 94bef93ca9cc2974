"""Reading the notebooks: their directives, their links, and the cells that a reader sees."""

import ast
import copy
import re
from collections.abc import Callable
from pathlib import Path
from symtable import symtable
from typing import NamedTuple

import nbformat
import yaml
from nbformat import NotebookNode

ROOT = Path(__file__).parent.parent
NBS = ROOT / "nbs"
FOLDED = "#| code-fold: true\n"

_DIRECTIVE = re.compile(r"^#\| *([\w-]+):? *(.*)\n?", re.MULTILINE)
_HIDING = re.compile(r"^#\| *(hide|echo)\b.*\n?", re.MULTILINE)
# Code and maths are matched first, so that `a[0](b)` is never taken for a link.
_CODE_OR_RELATIVE_LINK = re.compile(
    r"(?P<ticks>`+).*?(?P=ticks)|\$[^$\n]+\$|(?<=\]\()(?!\w+:)(?P<target>[^)\s]+)(?=\))", re.DOTALL
)


class Names(NamedTuple):
    defined: set[str]
    needed: set[str]


def notebook_paths() -> list[Path]:
    """Every notebook, relative to nbs/."""
    paths = (path.relative_to(NBS) for path in NBS.rglob("*.ipynb"))
    return sorted(path for path in paths if not any(part.startswith((".", "_")) for part in path.parts))


def read(path: Path) -> NotebookNode:
    return nbformat.read(NBS / path, as_version=4)


def directives(cell: NotebookNode) -> dict[str, object]:
    """A cell's `#| name: value` lines and its metadata. A bare name, such as `export`, has the value None."""
    return dict(cell.metadata) | {name: yaml.safe_load(value) for name, value in _DIRECTIVE.findall(cell.source)}


def bare_source(cell: NotebookNode) -> str:
    return _DIRECTIVE.sub("", cell.source)


def module_of(notebook: NotebookNode) -> str | None:
    """The full name of the module that a notebook exports, if it exports one."""
    names = (directives(cell).get("default_exp") for cell in notebook.cells)
    return next((f"balancing_nb.{name}" for name in names if name), None)


def names(cell: NotebookNode) -> Names:
    """What a cell defines, and what it needs from earlier cells."""
    table = symtable(bare_source(cell), "cell", "exec")
    defined = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned() or symbol.is_imported()}
    used = {node.id for node in ast.walk(ast.parse(bare_source(cell))) if isinstance(node, ast.Name)}
    return Names(defined, used - defined)


def visible_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Copies of the cells that a reader gets. Hidden code is folded instead if code that is shown needs it."""
    cells, needed = [], set()
    for cell in copy.deepcopy(notebook.cells[::-1]):
        options = directives(cell)
        if cell.cell_type == "code":
            hidden, own = "hide" in options or options.get("echo") is False, names(cell)
            if hidden and own.defined & needed:
                cell.source = FOLDED + _HIDING.sub("", cell.source)
                hidden, options = False, directives(cell)
            if not hidden:
                needed = (needed - own.defined) | own.needed
        if "hide" not in options and bare_source(cell).strip():
            cells.append(cell)
    return cells[::-1]


def replace_links(markdown: str, new_target: Callable[[str], str]) -> str:
    """Give each relative link, of a page or an image, a new target."""
    return _CODE_OR_RELATIVE_LINK.sub(lambda found: new_target(found[0]) if found["target"] else found[0], markdown)
