import pytest

from benchmarks import ablation
from benchmarks.simulations import SIMULATIONS


@pytest.mark.parametrize("name", ablation.ABLATIONS)
def test_an_ablation_changes_something_and_puts_it_back(name):
    def now():
        return [getattr(owner, attribute) for owner, attribute, _ in ablation.ABLATIONS[name]]

    before = now()
    with ablation.without(name):
        assert all(new != old for new, old in zip(now(), before, strict=True))
    assert now() == before


def test_a_simulation_shows_what_a_correction_is_for():
    with ablation.without("wrong target values"):
        harmed = SIMULATIONS["wrong targets"].measure(0)
    assert harmed["error"] > 3 * SIMULATIONS["wrong targets"].measure(0)["error"]
