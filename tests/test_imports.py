"""Imports run one way, as docs/architecture.md draws them."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# From the bottom up. A part of the library may import from lower layers only, and from itself.
LAYERS = [
    {"errors", "wording"},
    {"data", "files", "progress"},
    {"model", "inputs", "metrics", "ranking", "screening"},
    {"training", "explain", "settings", "scoring", "flags"},
    {"tabular", "structure", "quality", "export", "export_excel"},
    {"base"},
    {"estimators"},
    {"baselines", "model_file"},
    {"diagnostics", "lessons"},
    {"plots"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}
# ``model.save`` is part of the estimators' interface, and the workbook is one form of the export.
EXCEPTIONS = {("base", "model_file"), ("export", "export_excel"), ("export_excel", "export")}
LIBRARY = sorted(set((ROOT / "evinam_core").rglob("*.py")) - {ROOT / "evinam_core/__init__.py"})


def imports_of(path):
    """Every dotted name that the file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def faults(part, names):
    for top, *rest in names:
        if top in ("streamlit", "dashboard", "benchmarks", "tests"):
            yield top
        elif top == "plotly" and part not in ("plots", "data"):
            yield top  # The Gapminder sample comes with plotly.
        elif top == "evinam_core" and not may_import(part, rest[0]):
            yield rest[0]


def may_import(part, other):
    return other == part or (part, other) in EXCEPTIONS or HEIGHT.get(other, 99) < HEIGHT[part]


def test_the_library_imports_downward_only():
    found = {
        str(path.relative_to(ROOT)): wrong
        for path in LIBRARY
        if (wrong := set(faults(Path(path.relative_to(ROOT).parts[1]).stem, imports_of(path))))
    }
    assert not found


@pytest.mark.parametrize(
    ("part", "name"),
    [("data", "evinam_core.model"), ("explain", "evinam_core.training"), ("plots", "streamlit")],
)
def test_an_upward_import_is_noticed(part, name):
    assert list(faults(part, [name.split(".")]))


def test_pages_hold_no_mathematics():
    banned = [["torch"], ["scipy"], ["benchmarks"], ["evinam_core", "training"]]
    found = [
        (path.name, name)
        for path in (ROOT / "dashboard").rglob("*.py")
        for name in imports_of(path)
        if any(name[: len(start)] == start for start in banned)
    ]
    assert not found
