"""The figures that matplotlib drew."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tools.browser import DESKTOP, PHONE, visit
from tools.labs import is_lab
from tools.notebooks import NBS, directives, read, visible_cells

SIZES = "all => all.map(image => ({ source: image.src, dots: image.naturalWidth, pixels: image.width }))"

CLIPPED = """images => images.filter(image => {
    const own = image.getBoundingClientRect();
    for (let box = image.parentElement; box; box = box.parentElement) {
        const { left, right } = box.getBoundingClientRect();
        const clips = box === document.body || getComputedStyle(box).overflowX !== "visible";
        if (clips && (own.left < left - 1 || own.right > right + 1)) return true;
    }
}).map(image => image.src)"""


def test_figures_are_whole_on_a_phone(opened):
    assert opened.at(PHONE).eval_on_selector_all("main .cell img", CLIPPED) == []


def test_each_figure_has_a_caption(opened):
    source = Path(opened.path).with_suffix(".ipynb")
    if not (NBS / source).exists() or is_lab(source):
        pytest.skip("Slides and labs leave out figures of their sources.")
    captions = opened.page.locator(".cell figcaption, .cell .figure-caption").all_text_contents()
    n_figures = opened.page.locator(".cell img, .plotly-figure").count()
    n_promised = sum("fig-cap" in directives(cell) for cell in visible_cells(read(source)))
    assert len([caption for caption in captions if caption.strip()]) == n_figures
    assert n_figures == n_promised, "Run the notebook, and save its outputs."


def test_figures_have_two_dots_to_a_pixel(opened):
    sizes = opened.at(DESKTOP).eval_on_selector_all("main .cell img", SIZES)
    blurred = [size["source"] for size in sizes if size["dots"] < 1.99 * max(size["pixels"], PHONE["width"])]
    assert blurred == [], "Run the notebook in the environment that `make` sets up, and save its outputs."


def test_a_figure_fills_a_phone_and_a_tap_enlarges_it(browser, origin):
    with visit(browser, origin, "paper/09_balancing.html", PHONE) as (page, faults):
        figure, enlarged = page.locator("main figure img").first, page.locator("dialog img")
        assert figure.bounding_box()["width"] == pytest.approx(PHONE["width"], abs=1)
        figure.click()
        assert enlarged.bounding_box()["width"] > 1.8 * PHONE["width"]
        page.get_by_role("button", name="Close").click()
        expect(enlarged).to_have_count(0)
        page.keyboard.press("Enter")
        expect(enlarged).to_be_visible()
    assert faults == []
