"""The code on the pages: all there, and all in view."""

import re
import subprocess
import sys
from pathlib import Path

from tools.browser import DESKTOP
from tools.labs import is_lab
from tools.notebooks import NBS, bare_source, directives, read, visible_cells

# Only a line that is longer than ruff allows may wrap.
BROKEN_LINES = """lines => lines.filter(line => {
    const pre = line.closest("pre"), range = document.createRange();
    range.selectNodeContents(line);
    const { right, height } = range.getBoundingClientRect();
    const wraps = height > 2 * parseFloat(getComputedStyle(line).fontSize) && line.textContent.length <= 120;
    return right > pre.parentElement.getBoundingClientRect().right || wraps;
}).map(line => line.textContent)"""


def test_no_line_loses_its_end_on_a_laptop(opened):
    assert opened.at(DESKTOP).eval_on_selector_all("main pre.sourceCode > code > span", BROKEN_LINES) == []


def test_imports_are_folded_once(opened):
    assert opened.page.locator("summary", has_text=re.compile("^Imports$")).count() <= 1


def test_page_shows_its_exported_code(opened):
    source = Path(opened.path).with_suffix(".ipynb")
    cells = visible_cells(read(source)) if (NBS / source).exists() and not is_lab(source) else []
    shown = opened.page.locator(".exported pre.sourceCode").all_text_contents()
    exported = [bare_source(cell) for cell in cells if "export" in directives(cell)]
    assert sorted(map(str.split, shown)) == sorted(map(str.split, exported))


def test_page_defines_every_name_that_its_code_uses(opened):
    code = "\n".join(opened.page.locator(".cell-code pre").all_text_contents())
    options = ["--isolated", "--target-version=py314", "--select=F821", "--config=builtins=['display']"]
    ruff = [sys.executable, "-m", "ruff", "check", *options, "-"]
    done = subprocess.run(ruff, input=code, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
