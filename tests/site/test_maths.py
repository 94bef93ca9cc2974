"""Equations, in Chromium and in Firefox."""

import re

import pytest

from tools.browser import PHONE, SITE, built_pages, evaluate_in_firefox, visit

# Of a document: the fonts that it shipped for its equations, and the gap after each name, such as "log", in ems.
MEASURE = """async document => {
    const style = element => document.defaultView.getComputedStyle(element), math = document.querySelector("math");
    const fonts = await document.fonts.load(`1em ${style(math).fontFamily}`);
    const gaps = [...document.querySelectorAll("mrow:has(> mi:first-child + mo:last-child)")].flatMap(name => {
        const next = name.nextElementSibling;
        if (!name.textContent.endsWith("\\u2061") || !next || ["mo", "mspace"].includes(next.localName)) return [];
        const gap = next.getBoundingClientRect().left - name.firstElementChild.getBoundingClientRect().right;
        return [gap / parseFloat(style(name).fontSize)];
    });
    return { fonts: fonts.map(font => font.status), gaps };
}"""


@pytest.fixture(scope="module")
def path():
    return next(path for path in built_pages() if r"\log \det" in (SITE / path).read_text(encoding="utf-8"))


def assert_well_set(measured):
    assert measured["fonts"] == ["loaded"]
    assert 0.1 < min(measured["gaps"]) <= max(measured["gaps"]) < 0.4


def test_chromium_uses_the_sites_font_and_keeps_names_apart(browser, origin, path):
    with visit(browser, origin, path) as (page, _):
        assert_well_set(page.evaluate(f"({MEASURE})(document)"))


def test_firefox_uses_the_sites_font_and_keeps_names_apart(path):
    assert_well_set(evaluate_in_firefox(path, MEASURE))


def test_every_equation_has_the_sites_font(opened):
    families = opened.at(PHONE).eval_on_selector_all("math", "all => all.map(one => getComputedStyle(one).fontFamily)")
    assert all(family.startswith('"Site Math"') for family in families)


def test_no_line_opens_with_the_comma_of_an_equation_or_a_percent_sign(opened):
    page = opened.at(PHONE)
    following = page.eval_on_selector_all(
        "math:not([display='block'])",
        "all => all.filter(one => !one.closest('.unbroken')).map(one => one.nextSibling?.data ?? '')",
    )
    assert [text for text in following if text.startswith((",", ".", ":"))] == []
    assert [text for text in page.locator("main p").all_inner_texts() if re.search(r"\d %", text)] == []


def test_a_tilde_is_wide_enough_to_see(browser, origin):
    with visit(browser, origin, "reference/symbols.html") as (page, _):
        widths = [tilde.bounding_box()["width"] for tilde in page.locator("mo[accent]", has_text="~").all()]
    assert min(widths) > 5
