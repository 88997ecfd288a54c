import numpy as np

from evinam_core.plots.training import loss_curve


def test_a_long_curve_is_thinned_and_keeps_its_ends():
    losses = 1 / np.arange(1, 100_001)
    (line,) = loss_curve(losses.tolist()).data
    assert len(line.x) <= 500
    assert (line.x[0], line.x[-1]) == (1, 100_000)
    np.testing.assert_allclose(line.y, 1 / line.x)


def test_a_curve_may_be_empty():
    assert len(loss_curve([]).data[0].x) == 0
