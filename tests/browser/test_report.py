import pytest
from playwright.sync_api import expect

from evinam_core import EviNAMClassifier
from evinam_core.plots.report import report
from tests import made_up
from tests.browser import firefox
from tests.browser.conftest import installed

FEATURE = "</script><!--$a$"
LEVEL = "<i>**x**</i> &lt;"
TARGET = "<img src=x> {{ 7 }}"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    X, y = made_up.classification(400, 3)
    X = X[["wave", "city"]].rename(columns={"wave": FEATURE}).replace({"city": {"Oslo": LEVEL}})
    y = y.replace({"b": LEVEL}).rename(TARGET)
    model = EviNAMClassifier().fit(X, y)
    table = X.assign(**{TARGET: y})
    table.iloc[2, 0] = 99.0
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(report(model, table, table_name=TARGET), encoding="utf-8")
    return path


def test_the_report_works_offline_and_shows_names_as_typed(browser, path):
    with browser.new_context(offline=True) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(path.as_uri())
        expect(page.locator("h1")).to_have_text(f"What drives {TARGET}")
        expect(page.locator("#verdict")).to_contain_text("on the 400 rows with a known target")
        first = page.locator("table.rows td")
        expect(first.first).to_have_text("3")
        expect(first.nth(3)).to_contain_text(f"{FEATURE} is 99")

        expect(page.locator("option")).to_have_text([LEVEL, "a", "c"])
        page.select_option("select", index=2)
        shown = page.locator(".outcome:visible")
        expect(shown.locator("h3")).to_contain_text(f"{TARGET} = c")
        expect(shown.locator(".js-plotly-plot")).to_have_count(3)
        assert {FEATURE, LEVEL} <= set(shown.locator("svg text").all_text_contents())
    assert (requests, errors) == ([path.as_uri()], [])


def test_the_report_draws_its_charts_in_firefox(path, tmp_path):
    with firefox.running(installed("firefox-esr", "firefox"), tmp_path) as page:
        page.send("Navigate", url=path.as_uri())
        assert page.evaluate("navigator.onLine") is False
        assert page.texts("h1") == [f"What drives {TARGET}"]
        assert page.texts("option") == [LEVEL, "a", "c"]

        page.click("option:nth-child(3)")
        shown = ".outcome:not([hidden])"
        assert page.texts(f"{shown} h3") == [f"What matters most for {TARGET} = c"]
        charts = f"{shown} .js-plotly-plot"
        firefox.wait_for(lambda: len(page.texts(f"{charts} .cartesianlayer")) == 3, "three charts")
        assert {FEATURE, LEVEL} <= set(page.texts(f"{charts} text"))
        for mark in (".barlayer .point", ".scatterlayer .js-line"):
            width = f"document.querySelector('{charts} {mark}').getBoundingClientRect().width"
            assert page.evaluate(width) > 50
