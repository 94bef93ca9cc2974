"""Lay out the site in _proc/ for Quarto: a page for each notebook, the copies to download, and the wheel.

No notebook is run. A page shows its notebook's code, exported cells included, and the stored outputs.
"""

import ast
import base64
import html
import io
import json
import re
import shutil
from importlib.resources import files
from itertools import takewhile
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook, new_output, new_raw_cell
from PIL import Image

from tools.api import api_entries, api_markdown, search_index
from tools.downloads import SITE_URL, WHEEL, install_command, standalone
from tools.environments import build_wheel
from tools.labs import is_lab, solution_version, student_version
from tools.notebooks import NBS, bare_source, directives, module_of, notebook_paths, read, visible_cells

PLOTLY = "application/vnd.plotly.v1+json"
WIDGET = "application/vnd.jupyter.widget-view+json"
API_PAGE = Path("reference/api.ipynb")
# Quotes in docstrings stay straight.
API_OPTIONS = {"body-classes": "api", "from": "markdown-smart+lists_without_preceding_blankline"}
STAGE = NBS.parent / "_proc"
MOST_IMPORTS_SHOWN = 2
NBDEV_DIRECTIVES = {"default_exp", "export", "exporti", "exports", "slow"}


def split_heading(notebook: NotebookNode) -> tuple[str, str, str]:
    """The title, the one-line description, and the rest of the first cell."""
    found = re.fullmatch(r"# (.+)\n*((?:>.*\n?)*)((?s:.*))", notebook.cells[0].source)
    if not found:
        raise ValueError(f"A notebook must start with '# Title', not {notebook.cells[0].source[:60]!r}.")
    return found[1], " ".join(line.lstrip("> ") for line in found[2].splitlines()), found[3].strip()


def has_download(path: Path, notebook: NotebookNode) -> bool:
    """The landing page is the README, and the benchmark pages read files of the repository."""
    has_code = any(cell.cell_type == "code" for cell in visible_cells(notebook))
    return has_code and path.parts[0] not in ("index.ipynb", "benchmarks")


def raw_html(markup: str) -> str:
    return f"\n````{{=html}}\n{markup}\n````\n"


def plotly_figure(figure: dict[str, object], options: dict[str, object]) -> str:
    """Markdown for a figure that assets/figures.js draws. Takes the caption and the alt text out of `options`."""
    data = json.dumps(figure, separators=(",", ":")).replace("<", "\\u003c")
    label = html.escape(str(options.pop("fig-alt", "")))
    script = f'<script type="application/json">{data}</script>'
    frame = raw_html(f'<div class="plotly-figure" role="figure" aria-label="{label}">{script}</div>')
    return f"{frame}\n::: {{.figure-caption}}\n{options.pop('fig-cap', '')}\n:::\n"


def static_output(output: NotebookNode, options: dict[str, object]) -> NotebookNode:
    """Given HTML, Plotly or widget output, Quarto would load scripts from other hosts. Give it Markdown instead."""
    data = output.get("data", {})
    if PLOTLY in data:
        markdown = plotly_figure(data[PLOTLY], options)
    elif WIDGET in data:
        markdown = "::: {.callout-note}\nThis output is live. Download the notebook and run it in Jupyter.\n:::"
    elif "text/html" in data:
        markdown = raw_html(data["text/html"])
    elif "text/markdown" in data:
        markdown = f"::: {{.prose}}\n\n{data['text/markdown']}\n\n:::"  # without the blank lines it is no paragraph
    else:
        if "image/png" in data:  # drawn with two dots to a pixel. Cleaning a notebook drops its own note of that
            width, height = Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).size
            output.metadata = {"image/png": {"width": width // 2, "height": height // 2}}
        return output
    return new_output("display_data", {"text/markdown": markdown})


def count_imports(cell: NotebookNode) -> int:
    """How many imports a cell holds, if it holds nothing else but nbdev's `_all_`."""
    if cell.cell_type != "code" or directives(cell).get("echo") is False:
        return 0
    statements = [line for line in ast.parse(bare_source(cell)).body if not ast.unparse(line).startswith("_all_ =")]
    return len(statements) if all(isinstance(line, ast.Import | ast.ImportFrom) for line in statements) else 0


def fold_imports(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Gather the imports in one fold, so that a chapter opens with its subject. A line or two later on is a lesson."""
    imports = [cell for cell in cells if count_imports(cell)]
    if not imports:
        return cells
    start = cells.index(imports[0])
    opening = list(takewhile(count_imports, cells[start:]))
    folded = [cell for cell in imports if cell in opening or count_imports(cell) > MOST_IMPORTS_SHOWN]
    if sum(map(count_imports, folded)) <= MOST_IMPORTS_SHOWN:
        return cells
    for cell in folded:
        cell.source = "#| code-fold: false\n" + re.sub(r"(?m)^#\| *code-.*\n", "", cell.source)
    top, bottom = raw_html('<details class="imports"><summary>Imports</summary>'), raw_html("</details>")
    rest = [cell for cell in cells[start:] if cell not in folded]
    return [*cells[:start], new_markdown_cell(top), *folded, new_markdown_cell(bottom), *rest]


def with_install_command(markdown: str) -> str:
    """Replace what an `.install` block says for the readers of the repository."""
    block = (
        f'::: {{.install data-built-for="{SITE_URL}"}}\n'
        f"Install it with Python 3.14 or later. The package is not on PyPI: this site serves [its wheel](/{WHEEL}).\n\n"
        f"```default\n{install_command()}\n```\n:::"
    )
    return re.sub(r"(?ms)^::: *\{\.install\}$.*?^:::$", block, markdown)


def for_quarto(cell: NotebookNode) -> NotebookNode:
    if cell.cell_type == "code":
        given = directives(cell)
        options = {name: value for name, value in given.items() if name not in NBDEV_DIRECTIVES}
        if any(name.startswith("export") for name in given):
            options["classes"] = "exported"
        cell.outputs = [static_output(output, options) for output in cell.outputs]
        header = "".join(f"#| {name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in options.items())
        cell.update(source=header + bare_source(cell), metadata={})
    else:
        cell.source = with_install_command(cell.source).replace(")'s ", ")’s ")  # Pandoc would open a quotation
    return cell


def page(path: Path, notebook: NotebookNode, downloads: dict[str, Path]) -> NotebookNode:
    title, description, opening = split_heading(notebook)
    top = "../" * (len(path.parts) - 1)
    notes = [
        f'[{label}]({top}{file.as_posix()}){{download="{file.name}" data-built-for="{SITE_URL}"}}'
        for label, file in downloads.items()
    ]
    if module := module_of(notebook):
        notes.append(f"[Cells with a blue edge are the source of `{module}`.]{{.exported-note}}")
    front_matter = {"title": title, "description": description} | (API_OPTIONS if path == API_PAGE else {})
    cells = [new_raw_cell(f"---\n{yaml.safe_dump(front_matter)}---")]
    if notes:
        cells.append(new_markdown_cell("::: {.page-notes}\n" + "\n".join(notes) + "\n:::"))
    cells += map(for_quarto, [new_markdown_cell(opening), *fold_imports(visible_cells(notebook)[1:])])
    if any(PLOTLY in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])):
        scripts = (f'<script defer src="{top}assets/{name}"></script>' for name in ("plotly.min.js", "figures.js"))
        cells.append(new_markdown_cell(raw_html("".join(scripts))))
    return new_notebook(cells=cells, metadata={"kernelspec": notebook.metadata.kernelspec})


def write(notebook: NotebookNode, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def stage_notebook(path: Path, notebook: NotebookNode, folder: Path) -> None:
    file = "downloads" / path
    copies = {}
    if is_lab(NBS / path):
        copies["Download the lab"] = file, student_version(notebook)
        copies["Download the solutions"] = file.with_stem(f"{path.stem}_solutions"), solution_version(notebook)
        notebook = student_version(notebook)
    elif has_download(path, notebook):
        copies["Download this notebook"] = file, notebook
    for file, version in copies.values():
        write(standalone(version, path), folder / file)
    write(page(path, notebook, {label: file for label, (file, _) in copies.items()}), folder / path)


def stage(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(NBS, folder, ignore=shutil.ignore_patterns("*.ipynb", ".*", "__pycache__"))
    (folder / "assets/plotly.min.js").write_bytes((files("plotly") / "package_data/plotly.min.js").read_bytes())
    notebooks = {path: read(path) for path in notebook_paths()}
    chapters = {module: (split_heading(nb)[0], path) for path, nb in notebooks.items() if (module := module_of(nb))}
    entries = api_entries(chapters)
    notebooks[API_PAGE].cells.append(new_markdown_cell(api_markdown(entries)))
    (folder / "assets/api.json").write_text(json.dumps(search_index(entries)), encoding="utf-8")
    for path, notebook in notebooks.items():
        stage_notebook(path, notebook, folder)
    build_wheel(folder / WHEEL.parent)


if __name__ == "__main__":
    stage(STAGE)
