"""Imports run one way, as docs/architecture.md draws them."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# From the bottom up. A part of the library may import from lower layers only, and from itself.
LAYERS = [
    {"errors", "ranks"},
    {"metrics", "progress", "records"},
    {"text"},
    {"data"},
    {"model"},
    {"training", "explain"},
    {"domain"},
    {"model_file", "export"},
    {"estimators"},
    {"baselines"},
    {"diagnostics", "lessons"},
    {"plots"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}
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
    return other == part or HEIGHT.get(other, 99) < HEIGHT[part]


def test_the_library_imports_downward_only():
    found = {
        str(path.relative_to(ROOT)): wrong
        for path in LIBRARY
        if (wrong := set(faults(Path(path.relative_to(ROOT).parts[1]).stem, imports_of(path))))
    }
    assert not found


def test_no_import_runs_in_a_circle():
    modules = {
        path.relative_to(ROOT)
        .with_suffix("")
        .parts[: -1 if path.stem == "__init__" else None]: path
        for package in ("evinam_core", "dashboard", "benchmarks")
        for path in (ROOT / package).rglob("*.py")
    }

    def home(name):
        """The module that a dotted name is, or is defined in."""
        return next(
            (tuple(name[:n]) for n in range(len(name), 0, -1) if tuple(name[:n]) in modules), None
        )

    graph = {module: set(map(home, imports_of(path))) for module, path in modules.items()}
    assert set(TopologicalSorter(graph).static_order()) >= modules.keys()


def test_every_folder_has_its_place_in_the_architecture():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    folders = {
        path.parent for top in ("evinam_core", "dashboard") for path in (ROOT / top).rglob("*.py")
    }
    assert not [folder for folder in folders if f"{folder.name}/`" not in page]


@pytest.mark.parametrize(
    ("part", "name"),
    [("data", "evinam_core.model"), ("explain", "evinam_core.training"), ("plots", "streamlit")],
)
def test_an_upward_import_is_noticed(part, name):
    assert list(faults(part, [name.split(".")]))


def test_the_dashboard_leaves_torch_scipy_and_training_to_the_library():
    banned = [["torch"], ["scipy"], ["benchmarks"], ["evinam_core", "training"]]
    found = [
        (path.name, name)
        for path in (ROOT / "dashboard").rglob("*.py")
        for name in imports_of(path)
        if any(name[: len(start)] == start for start in banned)
    ]
    assert not found


def test_the_workspace_loads_neither_streamlit_nor_the_pages():
    paths = sorted((ROOT / "dashboard" / "workspace").rglob("*.py"))
    # This also sees imports inside functions. The library's own are checked above.
    assert not [
        (path.name, name)
        for path in paths
        for name in imports_of(path)
        if name[0] == "streamlit" or (name[0] == "dashboard" and name[1] != "workspace")
    ]
    modules = ", ".join(".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths)
    script = f"import sys, {modules}; assert 'streamlit' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
