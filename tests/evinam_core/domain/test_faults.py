"""The chosen rate is the real one, faults are found, and reasons name them and nothing else."""

import copy
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evinam_core import EviNAMRegressor, InputError, evaluate, load
from evinam_core.domain import lazy
from evinam_core.domain.mixture import GaussianMixture
from tests.evinam_core.domain.test_check import ORDINARY, people


def fitted(X):
    return EviNAMRegressor().fit(X, np.random.default_rng(0).normal(size=len(X)))


def wide(rng, n):
    return pd.DataFrame(np.exp(0.84 * (rng.normal(size=(n, 1)) + rng.normal(size=(n, 60)))))


def heavy(rng, n):
    return pd.DataFrame(
        rng.standard_cauchy((n, 12)) * (rng.random((n, 12)) < np.linspace(0.02, 1, 12))
    )


def labelled(rng, n):
    return pd.DataFrame({j: rng.zipf(1.6 + j / 4, n).astype(str) for j in range(15)})


def patchy(rng, n):
    X = pd.DataFrame(rng.normal(3, 1, (n, 30)))
    return X.mask(rng.random(X.shape) < 0.002)


@pytest.mark.parametrize("n", [200, 1000])
@pytest.mark.parametrize("draw", [wide, heavy, labelled, patchy])
def test_the_rate_holds_on_each_table_and_governs_every_flag(draw, n):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        p_values = fitted(draw(rng, n)).check_domain(draw(rng, 3000), 1e-9)["p_value"]
        assert (p_values <= 0.01).mean() <= 0.025
        assert (p_values <= 0.1).mean() <= 0.16
        assert p_values.min() > 0


def test_a_new_label_is_as_certain_as_training_makes_it():
    rng = np.random.default_rng(0)

    def p_value(labels):
        X = pd.DataFrame({"site": labels, "x": rng.normal(size=len(labels))})
        return fitted(X).check_domain(pd.DataFrame({"site": ["new"], "x": 0}))["p_value"].item()

    few, many = p_value(["a", "b"] * 20), p_value(["a", "b"] * 2000)
    assert many < 1e-4 < few < 0.01
    assert p_value(["a", "b"] * 100 + [f"once {i}" for i in range(8)]) > 0.01


@pytest.mark.parametrize(("n", "strays"), [(300, 1), (500, 4), (5000, 4), (5000, 100)])
def test_junk_zeros_do_not_excuse_a_wrong_unit(n, strays):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"depth": rng.normal(3.5, 0.5, n).round(2), "other": rng.normal(size=n)})
    inches = X[strays:].assign(depth=X["depth"] / 25.4)
    X.loc[: strays - 1, "depth"] = 0
    found = fitted(X).check_domain(inches)
    assert found["flagged"].all()
    assert found["reason"].str.startswith("depth is 0.").all()


@pytest.mark.parametrize("n", [300, 5000])
def test_impossible_values_are_flagged_however_skewed_the_column(n):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "lot": rng.lognormal(9, 1.5, n),
            "cellar": rng.lognormal(6, 1, n) * (rng.random(n) < 0.4),
            "renovated": rng.integers(1940, 2016, n) * (rng.random(n) < 0.05),
        }
    )
    model = fitted(X)
    for name, value in [("lot", -9), ("cellar", -1), ("renovated", 2300)]:
        found = model.check_domain(X[:200].assign(**{name: value}))
        assert found["flagged"].all()
        assert found["reason"].str.contains(f"{name} is").all()


def test_the_edge_of_a_range_is_no_combination_with_an_independent_column():
    X = pd.DataFrame(np.random.default_rng(0).uniform(size=(5000, 3)), columns=list("abc"))
    found = fitted(X).check_domain(X[:500].assign(a=X["a"].max()), 0.1, with_partner=True)
    assert found["partner"].isna().all()
    assert (found["p_value"] <= 0.01).mean() < 0.1


@pytest.fixture(scope="module")
def model():
    return EviNAMRegressor().fit(*people(2000))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"height": 17.2}, {"height"}),
        ({"age": -99, "badge": 900}, {"age", "badge"}),
        ({"job": "pilot", "weight": None}, {"job", "weight"}),
        ({"badge": 900, "height": 187, "weight": 57}, {"badge", "height", "weight"}),
        ({"start": 22.5, "height": 187, "weight": 57}, {"start", "job", "height", "weight"}),
    ],
)
def test_a_reason_names_every_fault_and_no_other_column(model, change, named):
    reason = model.check_domain(pd.DataFrame([ORDINARY | change]))["reason"].item()
    assert {name for name in ORDINARY if f"{name} is" in reason} == named


def test_a_new_cluster_is_found_though_its_columns_go_together_as_usual():
    rng = np.random.default_rng(0)
    corners = rng.choice([-1.0, 1.0], (20, 12))

    def around(centres, n):
        return pd.DataFrame(
            centres[rng.integers(len(centres), size=n)] + rng.normal(0, 0.2, (n, 12))
        )

    found = fitted(around(corners[5:], 550)).check_domain(around(corners[:5], 200))
    assert found["flagged"].mean() > 0.9


def test_declared_ranges_and_labels_overrule_training_and_are_saved(model):
    valid = {"age": (21.0, 110.0), "height": (100.0, 250.0), "job": ["baker", "pilot"]}
    declared = load(io.BytesIO(model.declaring(valid).to_bytes()))
    changes = [
        {"age": 90},
        {"height": 240},
        {"job": "Pilot"},
        {"age": 19},
        {"job": "guard", "start": 21},
    ]
    rows = pd.DataFrame([ORDINARY | change for change in changes])
    found = declared.check_domain(rows)
    assert declared.declared_ == valid
    assert model.check_domain(rows)["flagged"].tolist() == [True] * 3 + [False] * 2
    assert found["reason"].tolist() == [
        *[""] * 3,
        "age is 19, outside its valid range of 21 to 110.",
        "job is “guard”, which is not among its valid labels, “baker” and “pilot”.",
    ]
    assert found["p_value"][3:].tolist() == [0, 0]
    undone = declared.declaring(dict.fromkeys(valid))
    pd.testing.assert_frame_equal(undone.check_domain(rows), model.check_domain(rows))


def test_training_still_judges_a_side_that_was_not_declared(model):
    rows = pd.DataFrame([ORDINARY | {"age": age} for age in (-99, 100, 130)])
    assert model.declaring({"age": (None, 120)}).check_domain(rows)["reason"].tolist() == [
        "age is −99, below the training range of 18 to 65.",
        "",
        "age is 130, outside its valid range of 120 and below.",
    ]


@pytest.mark.parametrize(
    ("valid", "message"),
    [
        ({"age": (9, 1)}, "lowest"),
        ({"age": 5}, "lowest, highest"),
        ({"age": ("young", 5)}, "young"),
        ({"job": "baker"}, "a list"),
        ({"wage": (0, 1)}, "no feature"),
    ],
)
def test_a_bad_declaration_names_its_fault(model, valid, message):
    with pytest.raises(InputError, match=message):
        model.declaring(valid)


def test_no_training_row_is_in_a_file_or_a_pickle():
    X = pd.DataFrame(np.random.default_rng(0).standard_t(2, (800, 4)))
    model = fitted(X)
    assert X[0].to_numpy()[400].tobytes() not in pickle.dumps(copy.copy(model))
    combinations = model.domain_.combinations
    (rows,) = model.fitted_.layout.blocks([X[j].to_numpy() for j in X], model.fitted_.device)
    points = combinations.gaussian.embedding.of(rows).T
    means = combinations.mixture._margins[0][:, :, 0]
    for centres in (combinations.centres, means):
        assert (centres[:, None] - points).abs().amax(2).min() > 1e-3


def test_folds_do_not_fit_the_check(monkeypatch):
    monkeypatch.setattr(lazy, "fit_domain", lambda *_: pytest.fail("A fold fitted it."))
    assert evaluate(EviNAMRegressor(), *people(200)).better_than_chance


def test_the_mixtures_ratios_are_those_of_its_densities(model):
    mixture: GaussianMixture = model.domain_.combinations.mixture
    point = np.random.default_rng(0).normal(size=mixture.whitening.shape[1])
    roots, shifts = mixture.whitening[:, :, :-1].numpy(), mixture.whitening[:, :, -1].numpy()
    shares = np.exp(mixture.log_weights.numpy()) / np.linalg.det(roots)

    def gain(kept):
        """The mixture's log density of these dimensions, less the one Gaussian's."""
        densities = [
            share
            * stats.multivariate_normal(
                -(each @ shift)[kept], (each @ each.T)[np.ix_(kept, kept)]
            ).pdf(point[kept])
            for share, each, shift in zip(shares, np.linalg.inv(roots), shifts, strict=True)
        ]
        return np.log(sum(densities[1:]) / densities[0])

    every = list(range(len(point)))
    whole, own = mixture.dependence(mixture.whitening.new_tensor(point)[:, None])
    assert whole.item() == pytest.approx(sum(gain([j]) for j in every) - gain(every))
    assert own[0].item() == pytest.approx(gain([0]) + gain(every[1:]) - gain(every))


def test_a_later_date_is_ordinary_unless_its_year_is_far_off():
    model = fitted(pd.DataFrame({"day": pd.date_range("2021-01-01", periods=900)}))
    days = pd.to_datetime(["2024-06-01", "2040-06-01", "2062-06-01", "2203-06-01"])
    assert model.check_domain(pd.DataFrame({"day": days}))["flagged"].tolist() == [0, 0, 1, 1]
