"""Escape changes nothing, and what was typed counts without Enter."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import chart, go_to, press, sees, settle, take, upload
from tests.browser.test_analyst import loans


@pytest.fixture(scope="module")
def server(serve):
    return serve()


@pytest.fixture
def page(server, visit, tmp_path):
    """The Data page, with a table."""
    page = visit(f"{server.url}/data")
    # Scrolling closes a list, so the whole page is kept in view.
    page.set_viewport_size({"width": 1400, "height": 2000})
    loans(3).to_csv(tmp_path / "march.csv", index=False)
    upload(page, tmp_path / "march.csv")
    settle(page)
    return page


def train(page):
    page.locator(".st-key-data-train button").click()
    sees(page, "Pairs are")
    settle(page)


def unfold(page, label):
    """A fold scrolls while it opens, which closes any list inside it, so wait for its end."""
    fold = page.locator("details").filter(has=page.locator("summary").get_by_text(label))
    fold.locator("summary").first.click()
    expect(fold).to_have_attribute("open", "")
    page.wait_for_function(
        "fold => !fold.getAnimations().length && !fold.style.height", arg=fold.element_handle()
    )
    settle(page)


def choose(page, label, option):
    field = page.get_by_role("combobox", name=label, exact=True)
    field.hover()
    settle(page)
    field.fill(option)
    page.get_by_role("option", name=option).click()
    settle(page)


def escape_everywhere(page):
    """Press Escape in each list and number, whichever the page has, and give their labels."""
    settle(page)
    fields = page.locator(
        "input[role=combobox]:visible:enabled, input[type=number]:visible:enabled"
    )
    expect(fields.first).to_be_visible()
    state = "all => all.map(e => [e.value, e.closest('.stElementContainer').innerText])"
    before = fields.evaluate_all(state)
    for field in fields.all():
        field.focus()
        if field.get_attribute("role") == "combobox":
            field.press("ArrowDown")
            expect(page.get_by_role("listbox")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_role("listbox")).to_have_count(0)
        page.keyboard.press("Escape")
        expect(field).to_be_focused()
        field.blur()
    settle(page)
    assert fields.evaluate_all(state) == before
    return " ".join(fields.evaluate_all("all => all.map(e => e.ariaLabel)"))


def test_escape_changes_nothing_in_any_list(page):
    unfold(page, "Groups, time and weights")
    choose(page, "Weight the rows by", "Age")
    labels = escape_everywhere(page)
    assert all(label in labels for label in ("Name the rows by", "Features", "Weight the rows"))
    weights = page.get_by_role("combobox", name="Weight the rows by")
    weights.fill("Debt")
    page.keyboard.press("Escape")
    expect(weights).to_have_value("Age")
    page.locator(".st-key-data-weights").get_by_label("Clear value").click()
    expect(weights).to_have_value("")
    settle(page)

    train(page)
    unfold(page, "Options")
    assert "Random seed" in escape_everywhere(page)
    for name, last in (("Features", "Reference"), ("Rows", "Region"), ("Quality", "")):
        go_to(page, name)
        expect(page.get_by_label(last).first if last else page.locator("h3").first).to_be_visible()
        assert last in escape_everywhere(page)


def test_what_was_typed_counts_without_enter(page, tmp_path):
    unfold(page, "Merge labels, or mark")
    choose(page, "Column", "Region")
    choose(page, "Values", "Nord")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Mark as missing")).to_be_enabled()
    page.get_by_role("combobox", name="Call them").press_sequentially("North")
    page.locator("[class*=st-key-data-correct][class*=merge] button").click()
    sees(page, "is above the Train button")
    sees(page, "North")

    go_to(page, "Train")
    unfold(page, "Options")
    page.get_by_label("Random seed", exact=True).fill("7")
    page.locator("[data-testid=stBaseButton-primary]").first.click()
    sees(page, "Pairs are")
    # A refresh shows what the server has, which is the seed of the model.
    page.reload()
    unfold(page, "Options")
    expect(page.get_by_label("Random seed", exact=True)).to_have_value("7")

    go_to(page, "Out of domain")
    scatter, note = chart(page, "scatter"), page.get_by_label("Note", exact=True)
    note.fill("Ask the branch")
    settle(page)
    scatter.locator(".scatterlayer .point").first.hover(force=True)
    expect(scatter.locator(".hovertext")).to_have_count(1)
    page.mouse.down()
    page.mouse.up()
    sees(page, "1 selected row.")
    expect(note).to_have_value("")
    settle(page)

    page.get_by_label("How many", exact=True).fill("12")
    file = take(page, "CSV", tmp_path)
    assert file.name == "march-12-least-trustworthy.csv"
    assert list(pd.read_csv(file)["note"].fillna("")) == ["Ask the branch", *[""] * 11]

    press(page, "Explain its prediction")
    page.get_by_label("Age", exact=True).fill("400")
    chart(page, "waterfall").click()
    # While the page is redrawn, the old chart is still there beside the new.
    charts = page.locator(".st-key-waterfall .js-plotly-plot")
    expect(charts.filter(has_text="Age: 400")).to_be_visible()


def test_marks_follow_a_corrected_file_and_an_upload_can_be_removed(page, tmp_path):
    def screen(table, name):
        table.to_csv(tmp_path / name, index=False)
        page.locator("input[type=file]").set_input_files(tmp_path / name)
        expect(page.locator(".stMarkdownBadge").get_by_text(name)).to_be_visible()
        settle(page)

    train(page)
    go_to(page, "Out of domain")
    page.get_by_text("A new table").click()
    table = loans(3).head(200)
    table.loc[7, "Age"] = 400
    screen(table, "first.csv")
    page.get_by_text("Confirm flag").click()
    sees(page, "1 confirmed")
    press(page, "Upload another table")
    screen(table.replace({"Age": {400: 40}})[::-1], "second.csv")
    sees(page, "Marks followed 1 of 1 marked row")

    press(page, "Your uploads (2)")
    page.get_by_role("button", name="Show", exact=True).click()
    sees(page, "L3-7 (row 8)")
    settle(page)
    press(page, "Your uploads (2)")
    page.get_by_role("button", name="Remove").last.click()
    press(page, "Remove it")
    sees(page, "Your uploads (1)")
    sees(page, "Marks followed 1 of 1 marked row")
