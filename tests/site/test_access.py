"""The site by keyboard and by screen reader."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tools.browser import DESKTOP, PHONE, visit

OPTIONS = {"resultTypes": ["violations"], "preload": 0}  # preloading asks for style sheets at wrong addresses


def violations(page, context=None):
    found = Axe().run(page, context, OPTIONS).response["violations"]
    return [f"{rule['id']}: {node['html'][:120]}" for rule in found for node in rule["nodes"]]


def test_axe_finds_nothing_on_a_phone(opened):
    assert violations(opened.at(PHONE), {"exclude": ["code.sourceCode"]}) == []  # slow, and the same on each page


def test_axe_finds_nothing_in_the_sidebars_or_in_highlighted_code(browser, origin):
    with visit(browser, origin, "guides/04_saving.html", DESKTOP | {"width": 1600}) as (page, _):
        assert violations(page) == []


def test_keys_open_each_section_of_the_sidebar(browser, origin):
    with visit(browser, origin, "index.html") as (page, _):
        sections = page.locator(".sidebar-item-section").all()
        assert sections
        page.locator("#quarto-search input").focus()
        for section in sections:
            for _ in range(page.locator("#quarto-sidebar a:visible, #quarto-sidebar button").count()):
                page.keyboard.press("Tab")
                if section.locator(":focus").count():
                    break
            page.keyboard.press("Enter")
            expect(section.locator("ul.show a").first).to_be_visible()


def test_keys_open_an_answer(browser, origin):
    with visit(browser, origin, "paper/01_bootstrap.html") as (page, _):
        code = page.locator(".callout-tip pre").first
        expect(code).to_be_hidden()
        page.get_by_role("button", name="Answer").first.press("Enter")
        expect(code).to_be_visible()


def test_first_key_skips_the_sidebar(browser, origin):
    with visit(browser, origin, "guides/04_saving.html") as (page, _):
        for key in "Tab", "Enter", "Tab":
            page.keyboard.press(key)
        expect(page.locator("main :focus")).to_be_visible()
