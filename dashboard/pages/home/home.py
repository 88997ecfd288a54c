"""What EviNAM is, the shortest way to see it work, and the visitor's projects."""

import streamlit as st

from dashboard.pages.home import project_list
from dashboard.server import files
from dashboard.widgets import projects, session, ui
from dashboard.workspace import training
from dashboard.workspace.storage import STORAGE
from evinam_core.data.samples import SAMPLES

EXAMPLE = next(iter(SAMPLES.values()))
STEPS = (
    (ui.DATA, "table", "Bring a table", "A CSV, Excel or Parquet file, OpenML, or a sample."),
    (ui.TRAIN, "play_circle", "Train", "One button. Then a test on rows the model never saw."),
    (ui.FEATURES, "ssid_chart", "Read the shapes", "One curve per column shows what it adds."),
    (ui.ROWS, "waterfall_chart", "Explain a row", "Why this prediction, and what if it differed?"),
    (ui.DOMAIN, "flag", "Screen new rows", "Which predictions not to trust, and why."),
)


def show_example() -> None:
    ui.wait_for_libraries()
    workspace = desk.start_sample(EXAMPLE)
    if workspace.trained is None and not workspace.training:
        training.start_as_chosen(workspace)
    st.switch_page(ui.FEATURES)


def offer_a_start() -> None:
    with st.container(horizontal=True):
        example = st.button("See an example", type="primary", icon=":material/play_arrow:")
        if st.button("Use my own table", icon=":material/upload:"):
            st.switch_page(ui.DATA)
    st.caption(f"The example: {ui.literal(EXAMPLE.description)}")
    if example:
        show_example()


def offer_to_continue(title: str) -> None:
    with st.container(horizontal=True):
        if st.button("Continue", type="primary", icon=":material/arrow_forward:"):
            projects.load(desk)
            projects.resume(desk.workspace)
        if st.button("Choose other data", icon=":material/table:"):
            st.switch_page(ui.DATA)
    st.caption(f"You are working on {ui.strong(title)}.")


ui.fetch_chart_code()
desk = session.desk()
current, where = desk.current, ui.literal(STORAGE.sentence(session.visitor()))
with st.container(key="hero"):
    words, picture = st.columns([6, 5], gap="large", vertical_alignment="center")
    with words:
        st.title("See what drives a prediction, and how sure it is")
        st.container(key="pitch").markdown(
            "EviNAM learns from a table and shows all of its reasoning: one curve for each "
            "column, and the curves add up to the prediction. It also tells noise in the data "
            "from gaps in its own knowledge."
        )
        if current is None:
            offer_a_start()
        else:
            offer_to_continue(current.name)
    picture.image(files.ASSETS / "sketch.svg", width="stretch")

if entries := desk.projects():
    project_list.show(desk, entries, where)

steps = st.container(key="steps")
for page, icon, title, text in STEPS:
    card = steps.container(border=True, height="stretch")
    card.page_link(page, label=f"**{title}**", icon=f":material/{icon}:")
    card.markdown(text)

noise, gaps = st.columns(2, border=True)
noise.markdown(
    ':color[:material/blur_on:]{foreground="#E69F00"} **Noise in the data** (aleatoric)\n\n'
    "Rows that look alike still turn out differently. More rows will not shrink this; "
    "better columns might."
)
gaps.markdown(
    ':color[:material/help:]{foreground="#B05FC4"} **Gaps in the model\'s knowledge** (epistemic)'
    "\n\nThe model has seen few rows like this one, so it is less sure. More such rows will "
    "shrink this."
)
st.page_link(
    ui.LEARN, label="Learn how the two differ, in seven live lessons", icon=":material/school:"
)
st.caption(
    "EviNAM stands for Evidential Neural Additive Model. Your table stays on the computer that "
    "runs it. A curve shows what the model found in the data, which need not be a cause."
)
if not entries:
    st.caption(where)
    project_list.offer_a_file("tertiary")
