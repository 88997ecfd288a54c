"""`help()` is enough to use every public class, method and function."""

import inspect
import re

import pytest

import evinam_core
from evinam_core import EviNAMClassifier, EviNAMRegressor, baselines, metrics, plots
from evinam_core.data import concerns, openml_sets, roles, samples, split, tables
from evinam_core.diagnostics import advice, trial
from evinam_core.model import results
from evinam_core.plots.report import report
from evinam_core.progress import Progress
from tests import made_up

EXPORTED = [
    getattr(package, name)
    for package in (evinam_core, baselines, plots)
    for name in package.__all__
]
METRICS = [
    thing
    for name, thing in vars(metrics).items()
    if not name.startswith("_") and getattr(thing, "__module__", None) == metrics.__name__
]
RESULTS = [results.Explanation, results.Shares, results.Bands, results.Surface, Progress]
IN_THE_DOCS = [
    *(tables.read_with_notes, tables.Reading, tables.ReadOptions, tables.SetAsideWarning),
    *(roles.Roles, roles.suggest_roles, split.hold_out, split.Split, samples.Sample),
    *(openml_sets.search, openml_sets.describe, openml_sets.download, openml_sets.About),
    *(concerns.find_concerns, concerns.Concerns, trial.fit_and_score, advice.advise, report),
]


def with_methods(thing):
    """A function, or a class and the public methods that are ours and not scikit-learn's."""
    yield thing
    if inspect.isclass(thing):
        for name, method in inspect.getmembers(thing, inspect.isfunction):
            if not name.startswith("_") and method.__module__.startswith("evinam_core"):
                yield method


PUBLIC = {
    f"{each.__module__}.{each.__qualname__}": each
    for thing in filter(callable, EXPORTED + METRICS + RESULTS + IN_THE_DOCS)
    for each in with_methods(thing)
}


def entries(thing, *headings):
    """The names that these sections of the thing's own docstring describe."""
    parts = re.split(r"^(\w+)\n-+$", inspect.cleandoc(thing.__doc__ or ""), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    lines = "\n".join(sections.get(heading, "") for heading in headings).splitlines()
    heads = [line.partition(":")[0] for line in lines if not line.startswith(" ")]
    return set(re.findall(r"\w+", " ".join(heads)))


@pytest.mark.parametrize("name", PUBLIC)
def test_help_names_every_parameter_and_has_an_example(name):
    thing = PUBLIC[name]
    assert re.search(r"Examples\n\s*-+\n.*>>> ", thing.__doc__ or "", re.DOTALL)
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        parameters = {each for each in inspect.signature(thing).parameters if each[0] != "_"}
        assert parameters - {"self"} <= entries(thing, "Parameters", "Attributes")


@pytest.mark.parametrize("kind", [EviNAMRegressor, EviNAMClassifier])
def test_help_lists_every_fitted_attribute(kind):
    X, y = made_up.regression(100) if kind.task == "regression" else made_up.classification(100)
    fitted = {name for name in dir(kind().fit(X, y)) if re.fullmatch(r"[a-z]\w*_", name)}
    assert {"link_", "directions_", "pairs_", "held_out_"} <= fitted
    assert fitted | {"task", "shape_scale"} <= entries(kind, "Attributes")


def test_a_name_in_passing_is_not_a_description():
    def function(rows, level):
        """Uses level.

        Parameters
        ----------
        rows : int
            Not the level.
        """

    assert entries(function, "Parameters") == {"rows"}


def test_the_version_is_three_numbers():
    assert re.fullmatch(r"\d+\.\d+\.\d+", evinam_core.__version__)
