"""Copy the top-level settings and pictures into the wheel. All else is in pyproject.toml."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

PATTERNS = (".streamlit/config.toml", "assets/*.svg", "assets/*.css", "assets/*.js")


class BuildWithAssets(build_py):
    def run(self) -> None:
        super().run()
        for source in (path for pattern in PATTERNS for path in Path().glob(pattern)):
            target = Path(self.build_lib, "dashboard", source)
            self.mkpath(str(target.parent))
            self.copy_file(str(source), str(target))


setup(cmdclass={"build_py": BuildWithAssets})
