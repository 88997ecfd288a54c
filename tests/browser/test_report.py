from playwright.sync_api import expect

from evinam_core import EviNAMClassifier
from evinam_core.plots.report import report
from tests import made_up

FEATURE = "</script><!--$a$"
LEVEL = "<i>**x**</i> &lt;"
TARGET = "<img src=x> {{ 7 }}"


def test_the_report_works_offline_and_shows_names_as_typed(browser, tmp_path):
    X, y = made_up.classification(400, 3)
    X = X[["wave", "city"]].rename(columns={"wave": FEATURE}).replace({"city": {"Oslo": LEVEL}})
    y = y.replace({"b": LEVEL}).rename(TARGET)
    model = EviNAMClassifier().fit(X, y)
    table = X.assign(**{TARGET: y})
    table.iloc[2, 0] = 99.0
    path = tmp_path / "report.html"
    path.write_text(report(model, table, table_name=TARGET), encoding="utf-8")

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
