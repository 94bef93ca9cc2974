"""The playground, run in JupyterLab as a reader runs it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from tools.browser import visit
from tools.notebooks import ROOT, read

PATIENCE = 120_000  # milliseconds: a busy machine is slow to start a server and a kernel
TALL = {"width": 1280, "height": 20_000}  # JupyterLab draws only the cells in view
WORKING = {
    "X, y.mask(y.index < 3)": "Left out for want of a target: 3 of 506 rows.",
    "X, y.mask(y.index == 7)": "Left out for want of a target: 1 of 506 rows.",
    "X, y.to_frame()": "",
    "X, y.astype(str)": "",
    "X[:12], y[:12]": "",
}
FAILING = {
    "X, y.map('${}'.format)": "The target must be a number, but holds '$24.0'.",
    "X, y[:100]": "a value for each of X's 506 rows",
    "X[:2], y[:2]": "at least 4 rows",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A server of our own on the loopback interface, with the playground and a cell for each awkward table."""
    folder, notebook = tmp_path_factory.mktemp("lab"), read(Path("guides/06_playground.ipynb"))
    end = next(i for i, cell in enumerate(notebook.cells) if "## Exercises" in cell.source)
    notebook.cells[end:] = [new_code_cell(f"table_playground({table})") for table in WORKING | FAILING]
    nbformat.write(notebook, folder / "playground.ipynb")
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        "--LabApp.extension_manager=readonly",  # the default one asks PyPI
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    places = {name: str(folder / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")}
    environment = os.environ | places | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=environment) as server:
        try:
            deadline = time.monotonic() + PATIENCE / 1000
            while not list(folder.glob("JUPYTER_RUNTIME_DIR/*-open.html")):  # written after the server's details
                assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start."
                time.sleep(0.2)
            yield json.loads(next(folder.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")).read_text())
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def page(browser, lab):
    with visit(browser, lab["url"], f"lab/tree/playground.ipynb?token={lab['token']}", TALL) as (page, _):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        page.wait_for_function(f"{kernel}?.status === 'idle'", timeout=PATIENCE)
        page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
        expect(page.locator(".widget-vbox")).to_have_count(2 + len(WORKING | FAILING), timeout=PATIENCE)
        yield page


def output_of(page, code):
    return page.locator(".jp-CodeCell", has_text=code).locator(".widget-vbox")


def move(controls, name, key="ArrowRight"):
    controls.locator(".widget-slider", has_text=name).get_by_role("slider").press(key)


def assert_refits(controls, name, key="ArrowRight"):
    picture = controls.locator("img")
    expect(picture).to_have_js_property("naturalWidth", 700)
    pixels = """image => {
        const canvas = Object.assign(document.createElement("canvas"), {width: 700, height: 350});
        canvas.getContext("2d").drawImage(image, 0, 0);
        return canvas.toDataURL();
    }"""
    arguments = [picture.element_handle(), picture.evaluate(pixels)]
    move(controls, name, key)
    changed = f"([image, before]) => image.complete && image.naturalWidth && ({pixels})(image) !== before"
    controls.page.wait_for_function(changed, arg=arguments, polling=200, timeout=PATIENCE)


@pytest.mark.parametrize("name", ["rows", "noise", "hidden", "members", "seed"])
def test_each_slider_refits_the_toy_problem(page, name):
    assert_refits(output_of(page, "playground(toy"), name)


@pytest.mark.parametrize(("table", "note"), WORKING.items())
def test_an_awkward_table_is_drawn_and_follows_the_sliders(page, table, note):
    controls = output_of(page, f"table_playground({table})")
    assert_refits(controls, "seed")
    expect(controls.locator(".widget-html-content")).to_have_text(note)


@pytest.mark.parametrize(("table", "reason"), FAILING.items())
def test_a_failure_is_shown_beside_the_sliders_in_place_of_the_picture(page, table, reason):
    controls = output_of(page, f"table_playground({table})")
    expect(controls.locator(".widget-html-content")).to_contain_text(reason)
    expect(controls.locator("img")).to_be_hidden()


def test_no_cell_shows_an_error_or_a_warning(page):
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
