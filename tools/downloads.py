"""The copy of a notebook that a reader downloads: it installs the package, and needs neither nbdev nor Quarto."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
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


def with_jupyter_folds(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Drop Quarto's `:::` fences, which may span cells. What a callout folded, such as an answer, stays folded."""
    open_blocks: list[str | None] = []
    for cell in cells:
        if cell.cell_type == "code":
            if any(open_blocks):
                cell.metadata["jupyter"] = {"source_hidden": True, "outputs_hidden": True}
                cell.source = f"# {next(filter(None, open_blocks))}\n{cell.source}"  # the line that Jupyter still shows
            yield cell
            continue
        blocks = []
        for part in filter(None, map(str.strip, FENCE.split(cell.source))):
            if set(part) == {":"}:
                open_blocks.pop()
            elif FENCE.match(part):
                open_blocks.append(fold_title(part))
            elif title := next(filter(None, open_blocks), None):
                blocks.append(f"<details><summary>{title}</summary>\n\n{part}\n\n</details>")
            else:
                blocks.append(part)
        if blocks:
            yield new_markdown_cell("\n\n".join(blocks))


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
