import numpy as np

from evinam_core.diagnostics.hand_off import hand_off_curve


def test_hand_off_drops_the_most_doubtful_rows():
    doubts, errors = np.random.default_rng(0).random((2, 333))
    curve = hand_off_curve(doubts, errors)
    by_doubt = errors[np.argsort(doubts)]
    expected = [by_doubt[: 333 - handed].mean() for handed in curve["rows_handed_off"]]
    np.testing.assert_allclose(curve["error"], expected)
    np.testing.assert_allclose(curve["error_at_random"], errors.mean())


def test_equal_doubts_gain_nothing_from_a_sorted_table():
    np.testing.assert_allclose(hand_off_curve(np.ones(50), np.arange(50.0))["error"], 24.5)
