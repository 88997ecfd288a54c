import numpy as np
import pytest
import torch
from scipy import integrate, stats

from evinam_core.training.learned import losses


def tensors(*values):
    return [torch.tensor(value, dtype=torch.float64) for value in values]


def test_the_nig_likelihood_is_scipys_student_t():
    rng = np.random.default_rng(0)
    y, gamma = rng.normal(0, 5, (2, 200))
    nu, excess, beta = rng.lognormal(0, 2, (3, 200))
    alpha = 1 + excess
    scale = np.sqrt(beta * (1 + nu) / (alpha * nu))
    expected = -stats.t.logpdf(y, 2 * alpha, gamma, scale)
    np.testing.assert_allclose(losses.nig_nll(*tensors(y, gamma, nu, alpha, beta)), expected)


def test_the_nig_likelihood_integrates_the_variance_out():
    y, gamma, nu, alpha, beta = 1.7, 0.2, 0.8, 2.5, 1.3

    def density(variance):
        spread = np.sqrt(variance * (1 + 1 / nu))
        return stats.norm.pdf(y, gamma, spread) * stats.invgamma.pdf(variance, alpha, scale=beta)

    expected = -np.log(integrate.quad(density, 0, np.inf)[0])
    assert float(losses.nig_nll(*tensors(y, gamma, nu, alpha, beta))) == pytest.approx(expected)


@pytest.mark.parametrize("y", [7.0, -5.0])
def test_the_regularisers_match_worked_values(y):
    # The error is 6, w² = 4·2/(2·1) = 4, and the total evidence is 2·1 + 2 = 4.
    y, gamma, nu, alpha, beta = tensors(y, 1.0, 1.0, 2.0, 4.0)
    assert float(losses.meinert_penalty(y, gamma, nu, alpha, beta)) == pytest.approx(12)
    assert float(losses.meinert_penalty(y, gamma, nu, alpha, beta, power=2)) == pytest.approx(36)
    assert float(losses.amini_penalty(y, gamma, nu, alpha)) == pytest.approx(24)


def test_the_dirichlet_risk_is_the_expected_squared_error():
    alpha, one_hot = [2.0, 5.0, 1.5], [0.0, 1.0, 0.0]
    expected = ((stats.dirichlet.mean(alpha) - one_hot) ** 2 + stats.dirichlet.var(alpha)).sum()
    assert float(losses.dirichlet_risk(*tensors([alpha], [one_hot]))) == pytest.approx(expected)


def test_the_dirichlet_penalty_ignores_evidence_for_the_true_class():
    # The uniform Dirichlet over three classes has density 2.
    expected = -stats.dirichlet.entropy([2.0, 1.0, 1.5]) - np.log(2)
    penalty = losses.dirichlet_penalty(*tensors([[2.0, 5.0, 1.5]], [[0.0, 1.0, 0.0]]))
    assert float(penalty) == pytest.approx(expected)
