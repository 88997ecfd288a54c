"""A teacher shows the lessons, and then ten students train at once on the same server."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from dashboard.pages.learn.catalogue import LESSONS
from tests.browser.steps import chart, download, follow, go_to, press, sees, settle

STUDENTS, ENDLESS = 10, 2

# The server has two slots. The fits of the first two students never end, and the others' begin only
# at the file "go", so that all ten are under way together.
CLASSROOM = f"""
import os, time
os.cpu_count = lambda: 2
from dashboard.workspace import jobs, training

train = training.train

def held(dataset, *, cancel, **settings):
    if int(dataset.title[0]) < {ENDLESS}:
        while time.thread_time() < jobs._TURN_ENDS[1]:
            pass
        while not cancel.wait(0.05):
            pass
    while not os.path.exists("go") and not cancel.wait(0.05):
        pass
    return train(dataset, cancel=cancel, **settings)

training.train = held
"""


def own_table(number):
    """Each student's column has a name and a slope of its own."""
    x, noise = np.random.default_rng(number).normal(size=(2, 200))
    table = pd.DataFrame({f"Dose{number}": x, "Result": number * x + noise / 10})
    data = table.to_csv(index=False).encode()
    return {"name": f"{number}.csv", "mimeType": "text/csv", "buffer": data}


def pick(page, lesson):
    page.locator(".st-key-lesson").get_by_text(lesson.title).click()


def teach(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    for lesson in LESSONS:
        pick(page, lesson)
        expect(chart(page, f"lesson-{lesson.name}")).to_be_in_viewport(ratio=0.99)
    settle(page)
    go_to(page, "Data")
    page.go_back()
    sees(page, LESSONS[-1].question)

    page.set_viewport_size({"width": 820, "height": 1100})
    page.wait_for_function("document.querySelector('.st-key-lesson-figure').offsetWidth > 700")
    expect(page.get_by_text("What to notice")).to_be_in_viewport(ratio=1)


def test_a_lesson_and_then_ten_students_at_once(serve, visit):
    server = serve(CLASSROOM)
    teacher = visit(f"{server.url}/learn")
    teach(teacher)

    students = []
    for number in range(STUDENTS):
        students.append(page := visit(f"{server.url}/data"))
        page.set_viewport_size({"width": 1100, "height": 500})  # Less for Chromium to paint.
        page.locator("input[type=file]").set_input_files(own_table(number))
        page.locator(".st-key-data-train button").click()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        follow(page, "Home")
        sees(page, f"You are working on {number}.csv")

    # Lessons go on answering while every slot is taken.
    follow(students[-1], "Learn")
    for page in (teacher, students[-1]):
        pick(page, LESSONS[2])
        chart(page, f"lesson-{LESSONS[2].name}")
    teacher.close()

    server.log.with_name("go").touch()
    for number, page in enumerate(students[ENDLESS:], start=ENDLESS):
        follow(page, "Features")
        shape = download(page, f"shape-Dose{number}").query("-1 < value < 1")
        slope = np.polyfit(shape["value"], shape["contribution"], 1)[0]
        assert slope == pytest.approx(number, abs=0.3)
        page.close()

    for number, page in enumerate(students[:ENDLESS]):
        go_to(page, "Train")
        sees(page, f"{number}.csv")
        press(page, "Cancel")
        sees(page, "Training was cancelled.")
    assert "Traceback" not in server.log.read_text()
