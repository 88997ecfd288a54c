"""What Streamlit's Markdown does to text can only be seen in a browser."""

import string

import pytest
from playwright.sync_api import expect

from dashboard.widgets import ui

TEXTS = [
    "Life expectancy (years)",
    string.punctuation,
    *("`code` and ``more``", "a$b and c$d", "$$x$$", "a*b*c __d__ ~~e~~", "back\\slash\\"),
    *("http://127.0.0.1:1/a_b", "www.example.invalid", "me@example.invalid", "<http://a.invalid>"),
    *("a -> b <- c <-> d -- e >= f <= g ~= h", "a --> b", "---", "# Title", "1. one", "- item"),
    *(":smile: :+1:", ":red[x] :small[y]", ":material/home:", ":streamlit:", "12:30 a:b", "a: b:"),
    *("![x](/picture.png)", "[x](/link)", "<b>bold</b> &amp; &#65;", "| a | b |", "Größe 年齢 m²"),
    *("_a_ b_c _", "2) two", "> quote", "+ more", "a:(b) a:{c}", "R&D & co!", "50%, (m2)."),
]

APP = f"""
import streamlit as st
from dashboard.widgets import ui

for text in {TEXTS!r}:
    safe = ui.literal(text)
    with st.container(key=f"text{{hash(text)}}"):
        st.markdown(safe)
        st.markdown(f"**{{safe}}**")
        st.subheader(safe, anchor=False)
        st.button(safe)
if st.button("Fail"):
    raise KeyError("an internal detail")
"""


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "app.py").write_text(APP, encoding="utf-8")
    return serve(
        "from dashboard import app\nfrom dashboard.workspace import warmup\n"
        f"app.main, warmup.start = {str(folder / 'app.py')!r}, lambda: None"
    )


def test_any_text_appears_as_typed(server, visit):
    page = visit(server.url)
    expect(page.get_by_role("button", name="Fail")).to_be_visible()
    page.wait_for_load_state("networkidle")  # Emoji and mathematics load late.
    blocks = page.locator("[class*=st-key-text]")
    shown = [block.locator("p:visible, h3").all_inner_texts() for block in blocks.all()]
    assert shown == [[text] * 4 for text in TEXTS]
    expect(blocks.locator("a, img, code, em, li, .katex")).to_have_count(0)


def test_a_screen_reader_is_given_ordinary_names_without_backslashes():
    for name in ("sqft_living", "x-ege", "Area (m2)", "Profit & loss, in %", "St. John's: 1/2"):
        assert ui.literal(name) == name


def test_an_unexpected_error_is_calm_in_the_page_and_whole_in_the_log(server, visit):
    page = visit(server.url)
    page.get_by_role("button", name="Fail").click()
    expect(page.get_by_text("Something went wrong on this page")).to_be_visible()
    assert "KeyError" not in page.inner_text("body")
    assert "KeyError: 'an internal detail'" in server.log.read_text()
