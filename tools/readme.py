"""Write README.md, and the figures it shows, from nbs/index.ipynb and its stored outputs."""

import base64
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from posixpath import normpath

from nbformat import NotebookNode

from tools.notebooks import ROOT, bare_source, directives, read, replace_links, visible_cells

FIGURES = Path("nbs/_readme")


def prose(markdown: str) -> str:
    """Markdown as it must be one folder up, and without Quarto's `:::` fences."""
    markdown = re.sub(r"^:::.*\n?", "", markdown, flags=re.MULTILINE)
    return replace_links(markdown, lambda target: target if target.startswith("#") else normpath(f"nbs/{target}"))


def code_and_outputs(cell: NotebookNode) -> Iterator[str]:
    options = directives(cell)
    if options.get("echo", True) and not options.get("code-fold"):
        yield f"```python\n{bare_source(cell)}\n```"
    for number, output in enumerate(cell.outputs if options.get("output", True) else []):
        data = output.get("data", {})
        if "image/png" in data:
            figure = FIGURES / f"{cell.id}-{number}.png"
            (ROOT / FIGURES).mkdir(exist_ok=True)
            (ROOT / figure).write_bytes(base64.b64decode(data["image/png"]))
            yield f"![{options['fig-alt']}]({figure.as_posix()})\n\n*{options['fig-cap']}*"
        elif "text/markdown" in data:
            yield prose(data["text/markdown"])
        else:
            yield f"```text\n{(output.get('text') or data['text/plain']).rstrip()}\n```"


def main() -> None:
    shutil.rmtree(ROOT / FIGURES, ignore_errors=True)
    blocks = ["<!-- Written by `make readme` from nbs/index.ipynb. Edit that notebook. -->"]
    for cell in visible_cells(read(Path("index.ipynb"))):
        if cell.cell_type == "code":
            blocks.extend(code_and_outputs(cell))
        elif cell.cell_type == "markdown":
            blocks.append(prose(cell.source))
    (ROOT / "README.md").write_text("\n\n".join(block.strip() for block in blocks) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
