"""Every chart downloads as a picture that a journal can scale."""

from xml.etree import ElementTree

from playwright.sync_api import expect

from evinam_core import EviNAMRegressor
from evinam_core.plots.report import report
from tests import made_up
from tests.browser.steps import chart, go_to, press, sees, settle

SVG = "{http://www.w3.org/2000/svg}"


def save_picture(plot):
    """Press a chart's download button. Gives the file's name, and the texts in the picture."""
    plot.scroll_into_view_if_needed()
    plot.hover()
    with plot.page.expect_download() as file:
        plot.get_by_role("button", name="Download plot").click()
    picture = ElementTree.parse(file.value.path()).getroot()
    assert picture.tag == f"{SVG}svg"
    assert abs(float(picture.get("width")) - plot.bounding_box()["width"]) < 2
    assert picture.findall(f".//{SVG}path")
    # Traces that are drawn with WebGL would be embedded as a bitmap.
    assert not picture.findall(f".//{SVG}image")
    texts = {"".join(text.itertext()) for text in picture.iter(f"{SVG}text")}
    return file.value.suggested_filename, texts


def test_the_pages_charts_download_as_vectors(serve, visit):
    page = visit(serve().url)
    press(page, "See an example")
    sees(page, "Effects against a reference")
    settle(page)
    name, texts = save_picture(chart(page, "effects"))
    assert name == "evinam-effects.svg"
    assert "reference" in texts
    save_picture(chart(page, "thumbnail-0"))
    for title in ("Features", "Rows", "Out of domain", "Quality"):
        go_to(page, title)
        settle(page)
        plots = page.locator(".js-plotly-plot:visible")
        expect(plots.first).to_be_visible()
        expect(plots.filter(has_not=page.locator("[data-title^='Download plot']"))).to_have_count(0)
        expect(plots.locator("canvas")).to_have_count(0)
    save_picture(chart(page, "predicted-against-actual"))


def test_the_reports_charts_download_as_vectors(browser, tmp_path):
    path = tmp_path / "report.html"
    model = EviNAMRegressor().fit(*made_up.regression(300))
    path.write_text(report(model), encoding="utf-8")
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        page.get_by_role("link", name="Effects").click()
        name, texts = save_picture(plot := page.locator(".effects-of .js-plotly-plot"))
        frame, numbers = plot.bounding_box(), plot.locator(".y2tick text").last.bounding_box()
        assert numbers["x"] + numbers["width"] <= frame["x"] + frame["width"]
    assert name == "evinam-Difference-in-price.svg"
    assert {"city", "Oslo", "reference"} <= texts
