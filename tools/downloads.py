"""The copy of a notebook that a reader downloads: it installs the package, and needs neither nbdev nor Quarto."""

import os
import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urljoin

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import balancing_nb
from tools.notebooks import bare_source, directives, replace_links, visible_cells

# Where the site will be served. In a browser, assets/site.js replaces it with where the site really is.
SITE_URL = os.environ.get("SITE_URL", "http://localhost:8000").rstrip("/") + "/"
WHEEL = PurePosixPath(f"downloads/balancing_nb-{balancing_nb.__version__}-py3-none-any.whl")

FENCE = re.compile(r"^(:::.*)$", re.MULTILINE)
ANCHORED_SPAN = re.compile(r"\[([^\[\]]*)\]\{#[^{}]*\}")
HEADING_ANCHOR = re.compile(r" +\{#[^{}]*\}$", re.MULTILINE)
GUESTS = ["shap"]  # packages that a page shows at work, and that no extra brings


def install_command(extra: str = "") -> str:
    return f'pip install "balancing_nb{extra} @ {SITE_URL}{WHEEL}"'


def plain_markdown(markdown: str, path: Path) -> str:
    """Without Quarto's anchors, and with links that lead to the site."""

    def address(target: str) -> str:
        return re.sub(r"\.(ipynb|qmd)(?=#|$)", ".html", urljoin(SITE_URL + path.as_posix(), target))

    return replace_links(HEADING_ANCHOR.sub("", ANCHORED_SPAN.sub(r"\1", markdown)), address)


def fold_title(fence: str) -> str | None:
    """The title of the folded callout that this line opens, if it opens one."""
    found = re.search(r'title="(.*?)"', fence)
    return found[1] if found and 'collapse="true"' in fence else None


class Piece(NamedTuple):
    cell: NotebookNode
    fold: str | None  # the title of the folded callout around it


def pieces(cells: list[NotebookNode]) -> Iterator[Piece]:
    """The cells, cut at Quarto's `:::` fences. What a fence opens may span cells."""
    open_blocks: list[str | None] = []
    for cell in cells:
        if cell.cell_type == "code":
            yield Piece(cell, next(filter(None, open_blocks), None))
            continue
        for part in filter(None, map(str.strip, FENCE.split(cell.source))):
            if set(part) == {":"}:
                open_blocks.pop()
            elif FENCE.match(part):
                open_blocks.append(fold_title(part))
            else:
                yield Piece(new_markdown_cell(part), next(filter(None, open_blocks), None))


def as_markdown(cell: NotebookNode) -> str:
    """Prose as it is, and code as a listing with what it printed."""
    if cell.cell_type != "code":
        return cell.source
    shown = (output.get("data") or {"text/plain": output.text} for output in cell.outputs)
    printed = [data["text/plain"].rstrip() for data in shown if "image/png" not in data]
    quoted = [f"> ```text\n{text}\n```".replace("\n", "\n> ") for text in printed]  # Jupyter sets a quotation apart
    return "\n\n".join([f"```python\n{cell.source}\n```", *quoted])


def with_jupyter_folds(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """What a callout folded stays folded. An answer becomes text, since Jupyter unfolds the output of what it runs."""
    for title, inside in groupby(pieces(cells), attrgetter("fold")):
        if title == "Answer":
            answer = "\n\n".join(as_markdown(piece.cell) for piece in inside)
            yield new_markdown_cell(f"<details><summary>{title}</summary>\n\n{answer}\n\n</details>")
            continue
        for cell, _ in inside:
            if title and cell.cell_type == "code":
                cell.metadata["jupyter"] = {"source_hidden": True}
                cell.source = f"# {title}\n{cell.source}"  # the line that Jupyter still shows
            yield cell


def standalone(notebook: NotebookNode, path: Path) -> NotebookNode:
    """The download of the page at `path`."""
    guests = "".join(f" {name}" for name in GUESTS if any(f"import {name}\n" in cell.source for cell in notebook.cells))
    cells = [new_code_cell(f"%{install_command('[course]')}{guests} --quiet")]
    for cell in visible_cells(notebook):
        caption = directives(cell).get("fig-cap")
        cell.source = bare_source(cell)
        cells += [cell, new_markdown_cell(f"*{caption}*")] if caption else [cell]
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = plain_markdown(cell.source, path)
    return new_notebook(cells=list(with_jupyter_folds(cells)), metadata=notebook.metadata)
