"""A teacher clicks points into the first lesson, and a student follows the link."""

from playwright.sync_api import expect


def test_clicked_points_travel_in_the_link(serve, visit):
    url = serve().url
    teacher = visit(f"{url}/learn?doubt-rows=200")
    teacher.set_viewport_size({"width": 1280, "height": 720})
    points, panel = teacher.get_by_label("Your points"), teacher.locator(".nsewdrag").first
    expect(teacher.get_by_text("What to notice")).to_be_in_viewport(ratio=1)

    def click(across, down):
        teacher.locator("[data-test-script-state=notRunning]").wait_for()
        teacher.wait_for_timeout(500)
        box = panel.bounding_box()
        x, y = box["x"] + across * box["width"], box["y"] + down * box["height"]
        teacher.mouse.move(x, y, steps=5)
        teacher.wait_for_timeout(500)  # plotly ignores a press at the moment the pointer arrives.
        teacher.mouse.click(x, y)

    click(1 / 2, 1 / 6)
    expect(points).to_have_value("0,50")
    click(5 / 6, 1 / 2)
    expect(points).to_have_value("0,50 3,0")
    click(5 / 6, 1 / 2)
    expect(points).to_have_value("0,50")

    teacher.get_by_role("button", name="Link").click()
    link = teacher.get_by_test_id("stCode")
    expect(link).to_have_text(f"{url}/learn?doubt-rows=200&doubt-points=0,50")
    student = visit(link.inner_text())
    expect(student.get_by_label("Your points")).to_have_value("0,50")
    expect(student.get_by_test_id("stSliderThumbValue").first).to_have_text("200")
    expect(student.locator(".legend", has_text="Yours")).to_be_visible()
