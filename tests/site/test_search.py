"""Finding things: the search box and the API page."""

import re

import pytest
from playwright.sync_api import expect

import balancing_nb
from tools.browser import PHONE, visit


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("save", r"guides/\d+_saving"),
        ("load a model", r"guides/\d+_saving"),
        ("groups", r"guides/|reference/api"),
        ("predict_interval", r"#BalancingRegressor\.predict_interval$"),
        ("fit", r"#BalancingRegressor\.fit$"),
        ("score()", r"#BalancingRegressor\.score$"),
        ("oob_rmse_", r"#BalancingRegressor$"),
        ("load_boston", r"#datasets\.load_boston$"),
        ("early stopping", r"paper/\d+_stopping"),
    ],
)
def test_first_result_is_where_a_user_wants_to_be(browser, origin, query, first):
    with visit(browser, origin, "reference/glossary.html") as (page, faults):
        page.locator("#quarto-search input").fill(query)
        page.locator(".search-result-link").first.click()
        page.wait_for_url(re.compile(first))
        expect(page.locator(":target" if "#" in page.url else "h1.title")).to_be_in_viewport()
    assert faults == []


def test_api_page_has_every_public_name_and_lays_out_its_sections(browser, origin):
    with visit(browser, origin, "reference/api.html") as (page, _):
        for name in [*balancing_nb.__all__, "BalancingRegressor.score", "datasets.load_boston", "plots"]:
            expect(page.locator(f"section[id='{name}']")).to_be_visible()
        expect(page.locator("#BalancingRegressor dt", has_text="n_estimators")).to_be_visible()
        assert "---" not in page.inner_text("main")


def test_api_page_has_a_table_of_contents_on_a_phone(browser, origin):
    with visit(browser, origin, "reference/api.html", PHONE) as (page, _):
        page.locator("main summary", has_text="On this page").click()
        page.locator(".contents").get_by_role("link", name="predict_interval").first.click()
        expect(page.locator("[id='BalancingRegressor.predict_interval'] h3")).to_be_in_viewport()
