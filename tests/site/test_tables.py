"""Tables and printed output on a phone."""

import pytest
from playwright.sync_api import expect

from tools.browser import PHONE, visit

TABLE_FAULTS = """() => [...document.querySelectorAll("main table")].flatMap(table => {
    const box = table.parentElement, name = table.rows[0].textContent.replace(/\\s+/g, " ");
    if (table.scrollWidth <= Math.min(box.clientWidth, table.clientWidth) + 1) return [];
    const first = table.tBodies[0].rows[0].cells[0], before = first.getBoundingClientRect();
    box.scrollLeft = box.scrollWidth;
    const moved = first.getBoundingClientRect().left < before.left - 1;
    box.scrollLeft = 0;
    const hint = box.previousElementSibling;
    return [
        !(hint?.checkVisibility() && /scroll/i.test(hint.textContent)) && "no cue",
        moved && "first column scrolls away",
        before.width > 0.55 * box.clientWidth && "first column covers the others",
    ].filter(Boolean).map(fault => `${fault}: ${name}`);
})"""
CUT_OFF = "all => all.filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent)"


def test_a_table_that_is_cut_off_says_so_and_keeps_its_first_column(opened):
    assert opened.at(PHONE).evaluate(TABLE_FAULTS) == []


def test_printed_output_wraps(opened):
    assert opened.at(PHONE).eval_on_selector_all(".cell-output pre, .cell-output:has(> pre)", CUT_OFF) == []


@pytest.mark.parametrize(
    ("path", "column"), [("paper/14_verdict.html", "verdict"), ("paper/13_table1.html", "balancing")]
)
def test_the_column_that_matters_shows_without_scrolling(browser, origin, path, column):
    with visit(browser, origin, path, PHONE) as (page, _):
        heading = page.locator("main thead").get_by_text(column, exact=True).first
        expect(heading).to_be_visible()
        box = heading.bounding_box()
        assert box["x"] + box["width"] <= PHONE["width"]


def test_headings_stand_over_their_columns(browser, origin):
    with visit(browser, origin, "benchmarks/speed.html") as (page, _):
        expect(page.locator("thead th[colspan]").first).to_have_css("text-align", "center")
    with visit(browser, origin, "guides/02_forecasting.html") as (page, _):
        columns = page.locator("table", has_text="read_as")
        expect(columns.locator("thead tr")).to_have_count(1)  # the index's name has moved up
        for heading, side in {"column": "left", "read_as": "left", "features": "right"}.items():
            expect(columns.get_by_text(heading, exact=True)).to_have_css("text-align", side)
