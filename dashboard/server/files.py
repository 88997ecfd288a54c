"""Where the settings and the pictures are."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A checkout has them at its top. Building a wheel copies them into the package (see setup.py).
_ROOT = PACKAGE if (PACKAGE / "assets").is_dir() else PACKAGE.parent

ASSETS = _ROOT / "assets"
CONFIG = _ROOT / ".streamlit" / "config.toml"
