"""Every built page, as a reader's browser shows it."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest

from tools.browser import PHONE, SITE, built_pages, serve, visit
from tools.notebooks import NBS, notebook_paths

PROSE = """() => {
    const copy = document.body.cloneNode(true);
    copy.querySelectorAll("pre, code, math, script, style, .dataframe").forEach(node => node.replaceWith(" "));
    return copy.textContent;
}"""
UNRENDERED = re.compile(r"\\[a-zA-Z]{2,}|\$\$|\$[^\s\d$][^$\n]*(?<! )\$|#\||:::|\]\(\S+\)")


def page_of(source):
    return source.with_suffix(".html").as_posix()


@cache
def anchors(file):
    return set(re.findall(r'\bid="([^"]+)"', file.read_text(encoding="utf-8")))


def broken_links(page, origin, site):
    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")):
        if link.startswith(origin):
            address = urlsplit(link)
            file = site / unquote(address.path).lstrip("/")
            file = file / "index.html" if file.is_dir() else file
            anchor = unquote(address.fragment).lstrip("/")  # slides put a slash first
            if not file.exists() or (anchor and anchor not in anchors(file)):
                yield f"broken link: {link}"


def page_faults(page, origin, site=SITE):
    yield from broken_links(page, origin, site)
    yield from (f"not rendered: {text}" for text in UNRENDERED.findall(page.evaluate(PROSE)))
    for figure in page.locator("img:not([alt]), img[alt=''], .plotly-figure[aria-label='']").all():
        yield f"no alt text: {figure.get_attribute('src')}"
    if (width := page.evaluate("document.documentElement.scrollWidth")) > PHONE["width"]:
        yield f"wider than a phone: {width} pixels"


def test_page_has_no_fault(opened, origin):
    assert [*page_faults(opened.at(PHONE), origin), *opened.faults] == []


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ('<a href="gone.html">x</a>', "broken link"),
        ('<a href="#gone">x</a>', "broken link"),
        (r"<p>$\alpha$</p>", "not rendered"),
        ('<img src="data:,">', "no alt text"),
        ('<div style="width: 900px">x</div>', "wider than a phone"),
        ("<script>undefinedName()</script>", "script error"),
        ("<script>console.error('went wrong')</script>", "went wrong"),
        ('<script src="{other}x.js"></script>', "request to another host"),
    ],
)
def test_each_fault_is_noticed(browser, tmp_path, body, fault):
    with serve(tmp_path) as own, serve(tmp_path) as other:
        (tmp_path / "page.html").write_text(body.format(other=other))
        with visit(browser, own, "page.html", PHONE) as (page, faults):
            assert any(fault in found for found in [*page_faults(page, own, tmp_path), *faults])


def test_every_source_is_a_page_in_the_sidebar(browser, origin):
    sources = notebook_paths() + [path.relative_to(NBS) for path in NBS.rglob("[!_]*.qmd")]
    with visit(browser, origin, "index.html") as (page, _):
        links = page.eval_on_selector_all("#quarto-sidebar .sidebar-item a[href]", "all => all.map(a => a.href)")
    listed = {re.sub(r"/$", "/index.html", link).removeprefix(origin) for link in links}
    assert listed == set(map(page_of, sources)) == set(built_pages())


def test_plotly_loads_only_where_it_draws():
    pages = [(SITE / path).read_text(encoding="utf-8") for path in built_pages()]
    assert ["assets/plotly.min.js" in page for page in pages] == ['class="plotly-figure"' in page for page in pages]
