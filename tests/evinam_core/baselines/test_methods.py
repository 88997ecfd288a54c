import pickle
from threading import Event

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import special, stats
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, TrainingCancelledError
from evinam_core import baselines as b
from evinam_core.baselines import METHODS
from evinam_core.baselines.dense import Dense
from evinam_core.baselines.variational import Variational
from evinam_core.diagnostics.scoring import score_held_out
from evinam_core.training.learned import heads

OTHERS = [name for name in METHODS if name not in ("evinam", "learned")]


def cases(task):
    return [name for name in OTHERS if METHODS[name].supports(task)]


def shops(n, seed):
    """Noise grows with size. Returns the table, the true mean and the true noise."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.uniform(0, 4, n),
            "town": rng.choice(["Ayr", "Bath", None], n),
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
        }
    )
    return X, 100 + 10 * np.sin(X["size"]) + 8 * (X["town"] == "Ayr"), 0.5 + X["size"]


@pytest.fixture(scope="module")
def data():
    X, mean, noise = shops(1500, 0)
    return X, mean + noise * np.random.default_rng(1).normal(size=len(X))


def labels(y):
    return pd.cut(y, [0, 100, 110, 200], labels=["low", "mid", "high"]).astype(str)


@pytest.mark.parametrize("name", cases("regression"))
def test_regressors_recover_the_mean_and_give_what_table_1_says(name, data):
    method, (new, mean, noise) = METHODS[name], shops(1000, 2)
    model = method.make("regression").fit(*data)
    assert np.abs(model.predict(new) - mean).mean() < 0.9
    y = mean + noise * np.random.default_rng(3).normal(size=len(new))
    assert 0.85 < score_held_out(model, new, y, data[1]).model["coverage"] < 0.95
    doubts = model.predict_uncertainty(new)
    assert doubts["epistemic"].notna().all() == method.epistemic
    assert doubts["aleatoric"].notna().all() == method.aleatoric
    if method.aleatoric:
        assert stats.spearmanr(doubts["aleatoric"], noise).statistic > 0.7
    assert hasattr(model, "shape") == method.additive
    if method.additive:
        shape = model.shape("size")
        truth = 10 * np.sin(shape["value"]) - 10 * np.sin(data[0]["size"]).mean()
        assert np.abs(shape["contribution"] - truth).mean() < 0.6
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(new), model.predict(new)
    )


@pytest.mark.parametrize("name", cases("classification"))
def test_classifiers_beat_the_class_rates(name, data):
    X, y = data[0], labels(data[1])
    model = METHODS[name].make("classification").fit(X[:1000], y[:1000])
    scores = score_held_out(model, X[1000:], y[1000:], y[:1000])
    assert scores.model["brier"] < 0.8 * scores.trivial["brier"]
    np.testing.assert_allclose(model.predict_proba(X).sum(1), 1)
    assert model.predict_uncertainty(X)["epistemic"].notna().all() == METHODS[name].epistemic


def test_nam_probabilities_are_a_softmax_of_the_sum_or_the_sum_itself(data):
    X, y = data[0], labels(data[1])
    for link_at, link in (("sum", lambda z: special.softmax(z, 1)), ("feature", lambda p: p)):
        model = b.NAMClassifier(link_at=link_at).fit(X, y)
        sums = np.column_stack([part.sum(axis=1) for part in model.parameter_parts(X).values()])
        np.testing.assert_allclose(link(sums), model.predict_proba(X), atol=1e-6)
    moves = sum(model.shape("size", label)["contribution"] for label in model.classes_)
    np.testing.assert_allclose(moves, 0, atol=1e-6)


@pytest.mark.parametrize("activation", ["softplus", "exp", "elu"])
def test_only_a_forwarded_scale_is_additive(activation, data):
    X = data[0]
    y = data[1] + 4 * (X["town"] == "Bath") * np.random.default_rng(4).normal(size=len(X))
    corners = pd.DataFrame({"size": [0.2, 3.8] * 2, "town": ["Ayr"] * 2 + ["Bath"] * 2, "age": 0})

    def interplay(values):
        return abs(np.asarray(values) @ [1, -1, -1, 1]) / np.ptp(values)

    for link_at in ("feature", "sum"):
        settings = {"link_at": link_at, "activation": activation}
        namlss = b.NAMLSSRegressor(**settings).fit(X, y)
        evinam = EviNAMRegressor(evidence="learned", **settings).fit(X, y)
        scale, beta = namlss.predict_uncertainty(corners)["aleatoric"], evinam.predict_uncertainty
        for values in (scale, beta(corners)["beta"]):
            assert (interplay(values) < 1e-5) == (link_at == "feature")
        np.testing.assert_allclose(
            namlss.parameter_parts(corners)["mu"].sum(axis=1), namlss.predict(corners)
        )
        why = evinam.explain(corners)
        np.testing.assert_allclose(why.prediction, evinam.predict(corners))
        np.testing.assert_allclose(why.aleatoric.total, beta(corners)["aleatoric"] ** 2)
        assert 0.8 < np.median(beta(X)["aleatoric"]) / np.median(scale) * 1.3 < 2
        if link_at == "feature":
            np.testing.assert_allclose(namlss.parameter_parts(corners)["sigma"].sum(axis=1), scale)
        else:
            assert (why.aleatoric.terms == 0).all(axis=None)


def test_amini_reads_the_nig_by_its_moments(data):
    row = b.DERRegressor(regulariser="amini").fit(*data).predict_uncertainty(data[0][:1]).iloc[0]
    variance = stats.invgamma(row["alpha"], scale=row["beta"]).mean()
    assert row["aleatoric"] ** 2 == pytest.approx(variance)
    assert row["epistemic"] ** 2 == pytest.approx(variance / row["nu"])


def test_the_weights_divergence_agrees_with_torch():
    generator = torch.Generator().manual_seed(0)
    network = Variational(Dense(3, heads.Gaussian(), generator, 4), 1.0, generator)
    normal = torch.distributions.Normal
    expected = sum(
        torch.distributions.kl_divergence(normal(mean, log.exp()), normal(0, 1)).sum()
        for mean, log in zip(network.network.parameters(), network.log_scales, strict=True)
    )
    torch.testing.assert_close(network.divergence(), expected)


def test_a_bayesian_network_is_less_sure_far_from_the_data():
    x = np.linspace(-2, 2, 200)
    y = x**3 + np.random.default_rng(0).normal(size=200)
    near, far = b.BNNRegressor().fit(x[:, None], y).predict_uncertainty([[0], [8]])["epistemic"]
    assert far > 3 * near


@pytest.mark.parametrize("name", ["ensnam", "bnn", "boosted"])
def test_progress_rises_to_one_and_a_fit_can_be_cancelled(name, data):
    seen, cancel = [], Event()
    X, y = data[0][:200], data[1][:200]
    model = METHODS[name].make("regression").fit(X, y, progress=seen.append)
    fractions = [point.fraction for point in seen]
    assert fractions == sorted(fractions) and fractions[-1] == 1
    cancel.set()
    with pytest.raises(TrainingCancelledError):
        clone(model).fit(X, y, cancel=cancel)


@pytest.mark.parametrize("name", ["nam", "dec", "boosted"])
def test_awkward_tables(name):
    X = pd.DataFrame({"x": np.arange(30.0), "empty": np.nan, "label": list("abc") * 10})
    model = METHODS[name].make("classification").fit(X, ["rare", *["a"] * 14, *["b"] * 15])
    odd = pd.DataFrame({"label": ["new", None], "x": [1e300, np.nan], "empty": [1.0, np.nan]})
    np.testing.assert_allclose(model.predict_proba(odd).sum(1), 1)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (b.NAMLSSRegressor(activation="relu"), "activation must be 'softplus' or 'exp' or 'elu'"),
        (b.EnsNAMRegressor(n_members=1), "n_members must be a whole number of at least 2"),
        (b.NAMRegressor(learning_rate="fast"), "learning_rate must be above 0"),
        (EviNAMClassifier(evidence="learned", link_at="sum"), "would not split by feature"),
    ],
)
def test_bad_settings_are_named(model, message, data):
    with pytest.raises(InputError, match=message):
        model.fit(data[0], data[1].round(-1))


@parametrize_with_checks(
    [
        b.NAMRegressor(max_steps=25),
        b.EnsNAMClassifier(n_members=2, max_steps=15),
        b.BNNRegressor(n_draws=3, max_steps=40),
        b.DECClassifier(max_steps=20),
        b.BoostedRegressor(),
    ],
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", [name for name in OTHERS if name != "boosted"])
def test_dense_networks_are_wider_by_default(name):
    method = METHODS[name]
    for task in filter(method.supports, ["regression", "classification"]):
        assert method.make(task).hidden_units == (32 if method.additive else 64)
