"""The figures that move, on their own page and on the landing page."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tools.browser import DESKTOP, PHONE, visit
from tools.notebooks import read
from tools.stage_site import PLOTLY

PAGES = ["explore.html", "index.html"]
TURNED = {"width": PHONE["height"], "height": PHONE["width"]}
DRAWING = "figure => [...figure.querySelectorAll('.trace path')].map(path => path.getAttribute('d')).join()"
FITS = (
    "() => [...document.querySelectorAll('.plotly-figure')].every(figure => figure.layout.width === figure.clientWidth)"
)
TEXT_FAULTS = """figure => {
    const frame = figure.getBoundingClientRect();
    const texts = [...figure.querySelectorAll("svg text")].map(text => ({text, box: text.getBoundingClientRect()}));
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    return texts.filter(({text, box}) => box.width && (
        parseFloat(getComputedStyle(text).fontSize) < 12
        || box.left < frame.left - 1 || box.right > frame.right + 1
        || texts.some(other => other.text !== text && overlap(box, other.box))
    )).map(({text}) => text.textContent);
}"""


def figures_and_controls(page):
    pairs = list(zip(page.locator(".plotly-figure").all(), page.locator(".figure-controls").all(), strict=True))
    assert pairs
    return pairs


def stored_figures(name):
    outputs = (output for cell in read(Path(name)).cells for output in cell.get("outputs", []))
    return [json.loads(output.data[PLOTLY]["layout"]["meta"]) for output in outputs if PLOTLY in output.get("data", {})]


@pytest.mark.parametrize("path", PAGES)
def test_each_control_is_named_and_moves_its_figure_by_keyboard(browser, origin, path):
    with visit(browser, origin, path) as (page, faults):
        for figure, controls in figures_and_controls(page):
            inputs = controls.locator("input[type=range], input:checked")
            inputs.first.focus()
            for control in inputs.all():
                expect(control).to_be_focused()
                assert control.evaluate("input => input.labels[0].innerText.trim()")
                before = figure.evaluate(DRAWING)
                page.keyboard.press("ArrowRight")
                page.wait_for_function(f"([f, d]) => ({DRAWING})(f) !== d", arg=[figure.element_handle(), before])
                page.keyboard.press("Tab")
    assert faults == []


def test_the_mean_stays_while_the_draws_change(browser, origin):
    with visit(browser, origin, "explore.html") as (page, _):
        _, controls = figures_and_controls(page)[0]
        said = []
        for draw in range(10):
            controls.get_by_role("slider", name="draw").fill(str(draw))
            said.append(controls.get_by_role("status").inner_text().split(", and "))
        weights = controls.get_by_role("slider", name="weights")
        weights.press("Home")
        expect(weights).to_have_attribute("aria-valuetext", "bagging")
        expect(controls.get_by_role("status")).to_contain_text("100% of bagging's on average, and 100% on this draw")
    means, single = map(set, zip(*said, strict=True))
    assert len(means) == 1 and len(single) > 5


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_figures_are_legible_and_no_code_shows(browser, origin, size):
    with visit(browser, origin, "explore.html", size) as (page, _):
        expect(page.locator("main pre:visible")).to_have_count(0)
        for figure, controls in figures_and_controls(page):
            assert figure.evaluate(TEXT_FAULTS) == []
            slider = controls.get_by_role("slider").first.bounding_box()
            assert slider["y"] + slider["height"] - figure.bounding_box()["y"] < size["height"]


def test_the_triangle_keeps_its_size_when_the_phone_is_turned(browser, origin):
    with visit(browser, origin, "explore.html", PHONE) as (page, _):
        outline = page.locator(".plotly-figure").nth(1).locator(".scatterlayer .js-line").first
        before = outline.bounding_box()["width"]
        for size in [TURNED, PHONE] * 2:
            page.set_viewport_size(size)
            page.wait_for_function(FITS)
        assert outline.bounding_box()["width"] == pytest.approx(before, abs=1) and before > PHONE["width"] / 2


def test_the_landing_page_has_the_current_first_figure():
    is_current = stored_figures("index.ipynb") == stored_figures("explore.ipynb")[:1]
    assert is_current, "Run index.ipynb after explore.ipynb, and save its outputs."
