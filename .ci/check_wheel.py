"""Build the wheel, install it apart from the checkout, and use it from an empty folder.

It runs on this environment's dependencies, so only the build itself needs the package index.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parent.parent
PATIENCE_MS = 120_000
LIGHT_BACKGROUND = "rgb(252, 253, 252)"


def install(folder: Path) -> Path:
    """Build from a copy, so that nothing left by an earlier build can stand in for a lost file."""
    source, site = folder / "source", folder / "site"
    for name in run("git", "-C", ROOT, "ls-files", "-co", "--exclude-standard").splitlines():
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", folder, source)
    run(*pip, "install", "--no-deps", "--target", site, *folder.glob("*.whl"))
    for package in ("dashboard", "evinam_core"):
        for path in (source / package).rglob("*"):
            assert (site / path.relative_to(source)).exists(), f"The wheel lacks {path.name}."
    return site


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def check_dashboard(url: str) -> None:
    expect.set_options(timeout=PATIENCE_MS)
    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), None)
        page = playwright.chromium.launch(executable_path=path).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(url)
        expect(page.get_by_test_id("stApp")).to_have_css("background-color", LIGHT_BACKGROUND)
        expect(page.locator(".st-key-hero")).to_have_css("background-image", re.compile("gradient"))
        expect(page.get_by_test_id("stHeaderLogo")).not_to_have_js_property("naturalWidth", 0)
        page.get_by_role("button", name="See an example").click()
        expect(page.locator("[class*=st-key-shape-] .js-plotly-plot").first).to_contain_text("GDP")


def main(folder: Path) -> None:
    site = install(folder)
    os.environ["PYTHONPATH"] = str(site)
    os.environ["EVINAM_HOME"] = str(folder / "data")
    (folder / "empty").mkdir()
    os.chdir(folder / "empty")
    found = run(sys.executable, "-c", "import dashboard; print(dashboard.__file__)")
    assert Path(found).is_relative_to(site), f"{found} is not the wheel's."

    command = [site / "bin" / "evinam", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            announced = server.stdout.readline() + server.stdout.readline()
            check_dashboard(re.findall(r"http://\S+token=\w+", announced)[0])
        finally:
            server.kill()
    print("The wheel has every file, starts with its theme and logo, and trains a sample.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
        os.chdir(ROOT)
